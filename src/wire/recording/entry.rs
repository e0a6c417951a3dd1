//! One entry of a recording: what was asked, and the answer.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::input::Input;
use crate::base::support::is_default;
use crate::base::tools::ToolResult;
use crate::evaluate::transcript::Role;
use crate::wire::formats::Reply;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub trial: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    /// A fingerprint of the prompt, the trial's number and the whole conversation so far.
    pub request: String,
    pub prompt: String,
    /// The request before this one in the conversation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Option<String>,
    /// What was new in the request. It is for readers and for explaining a miss, and is never played back.
    pub input: Vec<Input>,
    #[serde(flatten)]
    pub answer: Answer,
    /// Only where a check needs it, since it would change with every recording.
    #[serde(default, skip_serializing_if = "is_default")]
    pub latency_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// A model's.
    Reply(Arc<Reply>),
    /// An MCP server's.
    Result(ServedResult),
    /// The body of a provider's response, such as embeddings.
    #[serde(serialize_with = "on_one_line")]
    SideCall(Arc<Value>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ServedResult {
    #[serde(flatten)]
    pub result: ToolResult,
    /// How the call changed the server's tools.
    #[serde(default, skip_serializing_if = "is_default")]
    pub listing: Option<Value>,
    /// The server asked the customer before it answered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_asked: bool,
    /// It has only the text of a result that had structured content too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_of_version_1: bool,
}

fn on_one_line<S: Serializer>(body: &Value, out: S) -> Result<S::Ok, S::Error> {
    serde_json::value::to_raw_value(body).unwrap_or_default().serialize(out)
}

impl Answer {
    pub fn reply(&self) -> Option<&Arc<Reply>> {
        match self {
            Self::Reply(reply) => Some(reply),
            Self::Result(_) | Self::SideCall(_) => None,
        }
    }

    pub fn is_side_call(&self) -> bool {
        matches!(self, Self::SideCall(_))
    }

    /// Whether the conversation goes on in the same way after both.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Reply(ours), Self::Reply(theirs)) => ours.substance() == theirs.substance(),
            _ => self == other,
        }
    }

    /// Whether they differ only in what a provider makes up each time: ids, times, signatures and where a stream is cut.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Reply(ours), Self::Reply(theirs)) => {
                let ending =
                    |reply: &Reply| (reply.stop, reply.unparsed_call.clone(), reply.usage.input, reply.usage.output);
                let is_old = |reply: &Reply| reply.response.as_ref().is_some_and(|raw| raw.is_of_version_1);
                self.is_like(other)
                    && is_old(ours) == is_old(theirs)
                    && ending(ours) == ending(theirs)
                    && kinds_in(ours) == kinds_in(theirs)
            }
            (Self::SideCall(ours), Self::SideCall(theirs)) => {
                let lasting = |body: &Value| {
                    let fields = body.as_object().into_iter().flatten();
                    fields
                        .filter(|(key, _)| *key != "id" && !key.starts_with("created"))
                        .map(|(_, value)| value.clone())
                        .collect::<Vec<_>>()
                };
                ours == theirs || (ours.is_object() && lasting(ours) == lasting(theirs))
            }
            _ => self == other,
        }
    }
}

/// The keys and the `type`s anywhere in what the provider sent.
fn kinds_in(reply: &Reply) -> BTreeSet<&str> {
    let sent = reply.response.iter().flat_map(|raw| raw.events.iter().chain([&raw.body]));
    let mut unread: Vec<&Value> = sent.chain(&reply.echo).collect();
    let mut kinds = BTreeSet::new();
    while let Some(value) = unread.pop() {
        kinds.extend(value["type"].as_str().filter(|kind| *kind != "ping"));
        unread.extend(value.as_array().into_iter().flatten());
        for (key, field) in value.as_object().into_iter().flatten() {
            kinds.insert(key.as_str());
            unread.push(field);
        }
    }
    kinds
}

impl Entry {
    /// Version 1 has a `reply` for a server's result too, with a `response` to mark an error.
    pub(super) fn migrate_from_version_1(&mut self) {
        if let ([only], Answer::Reply(reply)) = (&self.input[..], &self.answer)
            && only.is_call()
            && is_default(&reply.usage)
        {
            let result = ToolResult { content: reply.text.clone(), is_error: reply.response.is_some() };
            self.answer =
                Answer::Result(ServedResult { result, listing: None, has_asked: false, is_of_version_1: true });
        }
        if let Answer::Reply(reply) = &mut self.answer
            && let Some(raw) = &mut Arc::make_mut(reply).response
        {
            raw.is_of_version_1 = true;
        }
    }
}
