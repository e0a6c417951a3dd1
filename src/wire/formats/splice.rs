//! Puts into an agent's request what its model has been through without the agent knowing.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};

use super::format::{Format, Item, Request};
use super::message::{Message, Reply};
use crate::base::support::json::{canonical, items, same};
use crate::base::tools::{ToolCall, ToolResult};
use crate::evaluate::transcript::Prompt;

/// A text of more bytes is unlikely to stand twice in a conversation, as "Yes." may.
const TELLING: usize = 20;

/// A reply of the model, with a result for each of its calls that the agent did not get.
#[derive(Clone)]
pub struct Answered {
    pub reply: Arc<Reply>,
    pub results: Vec<Option<ToolResult>>,
}

/// What led up to one reply that the agent got.
pub struct Detour {
    /// The last that the agent had sent. It tells equal replies apart.
    pub after: String,
    /// Of these the agent got nothing.
    pub hidden: Vec<Answered>,
    /// Of this one it got the text, and the calls without a result.
    pub last: Answered,
}

/// A reply in a conversation, as the agent has kept it.
struct Kept {
    messages: Range<usize>,
    text: String,
    calls: Vec<ToolCall>,
    after: String,
}

impl Answered {
    /// The messages of the reply, and then what stands for each result: a message, or a block of one.
    fn written(&self, format: &dyn Format) -> (Vec<Value>, Vec<Value>) {
        let reply = Message::Agent(self.reply.clone());
        let own = format.write_conversation(&Prompt::default(), std::slice::from_ref(&reply)).len();
        let results = self.results.iter().map(|result| result.clone().unwrap_or_default()).collect();
        let mut messages = format.write_conversation(&Prompt::default(), &[reply, Message::Results(results)]);
        let results = messages.split_off(own.min(messages.len()));
        let blocks = |key: &str| results.iter().flat_map(|message| items(&message[key])).cloned().collect();
        (messages, format.blocks_key().map_or_else(|| results.clone(), blocks))
    }

    fn as_messages(&self, format: &dyn Format) -> Vec<Value> {
        let (reply, results) = self.written(format);
        let results =
            format.blocks_key().map_or_else(|| results.clone(), |key| vec![json!({"role": "user", key: results})]);
        [reply, results].concat()
    }
}

impl Detour {
    /// Nothing if it did not lead to this reply. Else how sure that is.
    fn fit(&self, kept: &Kept) -> Option<(bool, bool, bool)> {
        let Answered { reply, results } = &self.last;
        let given: Vec<&ToolCall> =
            reply.calls.iter().zip(results).filter(|(_, result)| result.is_none()).map(|(call, _)| call).collect();
        let follows = kept.after == self.after;
        let is_same_call = |(ours, theirs): (&&ToolCall, &ToolCall)| {
            ours.name == theirs.name && (ours.id == theirs.id || same(&ours.arguments, &theirs.arguments))
        };
        let has_same_id =
            given.iter().zip(&kept.calls).any(|(ours, theirs)| !ours.id.is_empty() && ours.id == theirs.id);
        let is_same = given.len() == kept.calls.len() && given.iter().zip(&kept.calls).all(is_same_call);
        // Clients join the parts of a text in their own ways.
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        let (written, stored) = (letters(&reply.text), letters(&kept.text));
        let is_verbatim = written == stored;
        // The agent may store a reply with a signature, or in other words. What came before it then has to be telling.
        let is_edited =
            follows && (self.after.len() > TELLING || stored.contains(&written) || written.contains(&stored));
        let fits = match given[..] {
            [] => is_edited || (is_verbatim && (follows || kept.after.is_empty() || written.len() > TELLING)),
            _ => follows || has_same_id,
        };
        (is_same && fits).then_some((is_verbatim, follows, has_same_id))
    }
}

impl Request {
    fn items_of(&self, message: &Value) -> Vec<Item> {
        self.format.read_conversation(&json!({self.format.conversation_key(): [message]}))
    }

    /// Also returns the last that was said or returned to the model.
    fn kept_replies(&self) -> (Vec<Kept>, String) {
        let messages = items(&self.body[self.format.conversation_key()]);
        let mut replies: Vec<Kept> = Vec::new();
        let mut last = String::new();
        for (position, message) in messages.iter().enumerate() {
            let items = self.items_of(message);
            if message["type"] == "reasoning" || items.iter().any(|item| matches!(item, Item::Reply(_))) {
                match replies.last_mut() {
                    Some(reply) if reply.messages.end == position => reply.messages.end += 1,
                    _ => replies.push(Kept {
                        messages: position..position + 1,
                        text: String::new(),
                        calls: Vec::new(),
                        after: last.clone(),
                    }),
                }
            }
            for item in items {
                match (item, replies.last_mut()) {
                    (Item::Reply(text), Some(reply)) => reply.text += &text,
                    (Item::Call(call), Some(reply)) => reply.calls.push(call),
                    (Item::User(said), _) if !said.is_empty() => last = said,
                    (Item::Result { result, .. }, _) => last = result.content,
                    _ => {}
                }
            }
        }
        (replies, last)
    }

    pub fn last_said(&self) -> String {
        self.kept_replies().1
    }

    /// Puts each detour before the reply that it led to. One whose reply the agent has dropped stays out.
    pub fn splice(&mut self, detours: &[Arc<Detour>]) {
        let format = self.format;
        let mut replies = self.kept_replies().0;
        let Some(messages) = self.body[format.conversation_key()].as_array_mut() else { return };
        let mut placed = Vec::new();
        for detour in detours.iter().rev() {
            let fits = replies.iter().enumerate().filter_map(|(index, kept)| Some((detour.fit(kept)?, index)));
            placed.extend(fits.max().map(|(_, index)| (replies.remove(index).messages, detour)));
        }
        placed.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
        for (place, detour) in placed {
            if detour.last.results.iter().any(Option::is_some) {
                complete(format, messages, place.clone(), &detour.last);
            }
            messages
                .splice(place.start..place.start, detour.hidden.iter().flat_map(|hidden| hidden.as_messages(format)));
        }
    }

    /// Goes on from a reply of which the agent gets nothing.
    pub fn append(&mut self, answered: &Answered) {
        if let Some(messages) = self.body[self.format.conversation_key()].as_array_mut() {
            messages.extend(answered.as_messages(self.format));
        }
        // A model that is made to call this very tool would call it for ever.
        for (owner, key) in
            [("", "tool_choice"), ("/toolConfig", "toolChoice"), ("/toolConfig", "functionCallingConfig")]
        {
            let Some(fields) = self.body.pointer_mut(owner).and_then(Value::as_object_mut) else { continue };
            let choice = fields.get(key).map(Value::to_string).unwrap_or_default();
            if answered.reply.calls.iter().any(|call| choice.contains(&json!(call.name).to_string())) {
                fields.shift_remove(key);
            }
        }
    }

    /// Gives the model other results than the agent's. Each comes with the `identity` of the one that it replaces.
    pub fn replace_results(&mut self, replacements: &HashMap<String, ToolResult>) {
        let format = self.format;
        let mut seen = self.results_and_news().0.into_iter().peekable();
        let mut messages = self.body[format.conversation_key()].take();
        for message in messages.as_array_mut().into_iter().flatten() {
            let units: Vec<&mut Value> = match format.blocks_key() {
                Some(key) => super::parts::items_mut(message, key).collect(),
                None => vec![message],
            };
            for unit in units {
                let alone =
                    format.blocks_key().map_or_else(|| unit.clone(), |key| json!({"role": "user", key: [unit]}));
                let is_its = |id: &str| {
                    self.items_of(&alone)
                        .iter()
                        .any(|item| matches!(item, Item::Result { call_id, .. } if call_id == id))
                };
                let Some(result) = seen.next_if(|result| is_its(&result.call.id)) else { continue };
                if let Some(replacement) = replacements.get(&result.identity) {
                    format.set_result(unit, replacement);
                }
            }
        }
        self.body[format.conversation_key()] = messages;
    }
}

/// Makes a reply whole again, and adds the results that the agent has not got among its own, in the order of the calls.
fn complete(format: &dyn Format, messages: &mut Vec<Value>, place: Range<usize>, answered: &Answered) {
    let (reply, results) = answered.written(format);
    let (units, first) = match format.blocks_key() {
        Some(key) => (messages.get_mut(place.end).and_then(|next| next.get_mut(key)?.as_array_mut()), 0),
        None => (Some(&mut *messages), place.end),
    };
    let Some(units) = units else { return };
    for (index, result) in
        results.into_iter().enumerate().filter(|(index, _)| answered.results.get(*index).is_some_and(Option::is_some))
    {
        units.insert((first + index).min(units.len()), result);
    }
    messages.splice(place, reply);
}

/// The same for a result in each later request, although ids may be missing or used again.
pub(super) fn identity(call: &ToolCall, counts: &mut HashMap<String, usize>) -> String {
    let call = format!("{} {} {}", call.id, call.name, canonical(&call.arguments));
    let count = counts.entry(call.clone()).or_default();
    *count += 1;
    format!("{call} {count}")
}
