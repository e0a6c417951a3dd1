//! One entry of a recording: what was asked, and the answer.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::input::Input;
use crate::base::support::is_default;
use crate::base::tools::ToolResult;
use crate::evaluate::transcript::Role;
use crate::wire::formats::{RawResponse, Reply};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredEntry", into = "StoredEntry")]
pub struct Entry {
    pub trial: u32,
    pub role: Role,
    /// A fingerprint of the prompt, the trial's number and the whole conversation so far.
    pub request: String,
    pub prompt: String,
    /// The request before this one in the conversation.
    pub after: Option<String>,
    /// What was new in the request. It is for readers and for explaining a miss, and is never played back.
    pub input: Vec<Input>,
    pub answer: Answer,
    /// Only where a check needs it, since it would change with every recording.
    pub latency_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// A model's.
    Reply(Arc<Reply>),
    /// An MCP server's.
    Result(ToolResult),
}

impl Answer {
    pub fn reply(&self) -> Option<&Arc<Reply>> {
        match self {
            Self::Reply(reply) => Some(reply),
            Self::Result(_) => None,
        }
    }

    /// Whether the conversation goes on in the same way after both.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Reply(ours), Self::Reply(theirs)) => ours.substance() == theirs.substance(),
            _ => self == other,
        }
    }
}

/// An entry in a file of version 1, which has a `reply` for either kind of answer.
#[derive(Serialize, Deserialize)]
struct StoredEntry {
    trial: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    role: Role,
    request: String,
    prompt: String,
    #[serde(default, skip_serializing_if = "is_default")]
    after: Option<String>,
    input: Vec<Input>,
    reply: Arc<Reply>,
    #[serde(default, skip_serializing_if = "is_default")]
    latency_ms: Option<u64>,
}

impl From<StoredEntry> for Entry {
    fn from(StoredEntry { trial, role, request, prompt, after, input, reply, latency_ms }: StoredEntry) -> Self {
        let is_result = matches!(&input[..], [only] if only.is_call()) && is_default(&reply.usage);
        let answer = if is_result {
            Answer::Result(ToolResult { content: reply.text.clone(), is_error: reply.response.is_some() })
        } else {
            Answer::Reply(reply)
        };
        Self { trial, role, request, prompt, after, input, answer, latency_ms }
    }
}

impl From<Entry> for StoredEntry {
    fn from(Entry { trial, role, request, prompt, after, input, answer, latency_ms }: Entry) -> Self {
        let reply = match answer {
            Answer::Reply(reply) => reply,
            Answer::Result(ToolResult { content, is_error }) => {
                let response = is_error.then(|| RawResponse { status: 200, body: json!({"isError": true}) });
                Arc::new(Reply { text: content, response, ..Reply::default() })
            }
        };
        Self { trial, role, request, prompt, after, input, reply, latency_ms }
    }
}
