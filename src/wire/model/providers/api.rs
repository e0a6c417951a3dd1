//! A wire format: it builds a request and reads a reply, and never touches the network.

use std::collections::HashSet;

use reqwest::Url;
use serde_json::{Map, Number, Value, json};

use crate::base::support::json::to_bytes;
use crate::evaluate::transcript::Prompt;
use crate::wire::model::message::{Message, Reply, ToolCall, ToolResult};

/// What the user set for the request.
pub struct RequestSettings<'a> {
    pub model_id: &'a str,
    pub max_tokens: Option<u32>,
    pub temperature: Option<&'a Number>,
    pub params: &'a Map<String, Value>,
}

pub trait Api: Sync {
    /// The key of the list that a reply consists of.
    fn reply_key(&self) -> &'static str;
    /// The request without its conversation.
    fn settings(&self, prompt: &Prompt) -> Map<String, Value>;
    fn token_limit_key(&self, url: &Url) -> &'static str;
    fn conversation_key(&self) -> &'static str;
    /// What comes before the customer's first message.
    fn preamble(&self, _prompt: &Prompt) -> Option<Value> {
        None
    }
    /// Whether a call's id may come back in a later reply.
    fn ids_may_repeat(&self) -> bool {
        false
    }
    fn reply(&self, reply: &Reply, ids: &[String]) -> Vec<Value>;
    fn results(&self, results: &[ToolResult], ids: &[String]) -> Vec<Value>;
    /// Nothing if the body is no reply in this format.
    fn read(&self, body: &Value) -> Option<Reply>;
}

pub fn request(format: &dyn Api, opening: &[u8], history: &[Message]) -> Vec<u8> {
    let mut body = opening.to_vec();
    let mut used: HashSet<String> = HashSet::new();
    let mut ids = Vec::new();
    for (position, message) in history.iter().enumerate() {
        let items = match message {
            Message::User(text) => vec![json!({"role": "user", "content": text})],
            Message::Results(results) => format.results(results, &ids),
            Message::Agent(reply) => {
                if format.ids_may_repeat() {
                    used.clear();
                }
                // Some servers send no id or one for all, and a recording keeps none. Nine alphanumerics suit every server.
                let usable =
                    |(index, call): (usize, &ToolCall)| match !call.id.is_empty() && used.insert(call.id.clone()) {
                        true => call.id.clone(),
                        false => format!("c{position:05}{index:03}"),
                    };
                ids = reply.calls.iter().enumerate().map(usable).collect();
                format.reply(reply, &ids)
            }
        };
        for item in items {
            let _ = serde_json::to_writer(&mut body, &item);
            body.push(b',');
        }
    }
    body.pop_if(|last| *last == b',');
    body.extend(b"]}");
    body
}

/// The body up to the first message.
pub fn opening(format: &dyn Api, settings: &RequestSettings<'_>, prompt: &Prompt, url: &Url) -> Vec<u8> {
    let mut body = Map::from_iter([("model".to_owned(), settings.model_id.into())]);
    body.extend(format.settings(prompt));
    if let Some(limit) = settings.max_tokens {
        body.insert(format.token_limit_key(url).to_owned(), limit.into());
    }
    if let Some(temperature) = settings.temperature {
        body.insert("temperature".to_owned(), temperature.clone().into());
    }
    for (key, value) in settings.params {
        match (body.get_mut(key), value) {
            (Some(Value::Object(ours)), Value::Object(theirs)) => ours.extend(theirs.clone()),
            // For a server that refuses one of the harness's own keys.
            (Some(_), Value::Null) => drop(body.shift_remove(key)),
            _ => drop(body.insert(key.clone(), value.clone())),
        }
    }
    let mut bytes = to_bytes(&body);
    bytes.pop();
    bytes.extend(format!(",\"{}\":[", format.conversation_key()).as_bytes());
    if let Some(preamble) = format.preamble(prompt) {
        bytes.extend(to_bytes(&preamble));
        bytes.push(b',');
    }
    bytes
}

/// Servers reject a history with arguments that do not parse. The result tells the model what was wrong.
pub fn sendable(call: &ToolCall) -> Value {
    if call.arguments.is_object() { call.arguments.clone() } else { json!({}) }
}

pub fn tokens(count: &Value) -> u64 {
    count.as_u64().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;

    /// JSON made of the words that the readers look for, in any arrangement.
    fn body() -> impl Strategy<Value = Value> {
        const KEYS: [&str; 18] = [
            "content",
            "choices",
            "message",
            "output",
            "tool_calls",
            "function",
            "type",
            "name",
            "arguments",
            "input",
            "id",
            "text",
            "usage",
            "input_tokens",
            "status",
            "stop_reason",
            "reasoning",
            "extra_content",
        ];
        const WORDS: [&str; 10] = [
            "tool_use",
            "function_call",
            "text",
            "message",
            "reasoning",
            "completed",
            "incomplete",
            "{}",
            "{\"a\":",
            "",
        ];
        let leaf = prop_oneof![
            Just(Value::Null),
            Just(json!(u64::MAX)),
            Just(json!(-1.5)),
            prop::sample::select(&WORDS[..]).prop_map(Value::from)
        ];
        let object = |inner: BoxedStrategy<Value>| {
            prop::collection::vec((prop::sample::select(&KEYS[..]), inner), 0..9).prop_map(Value::from_iter)
        };
        let part = leaf.prop_recursive(3, 40, 4, move |inner| {
            prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
        });
        let parts = prop::collection::vec((part, prop::sample::select(&WORDS[..5])), 0..4).prop_map(|parts| {
            let typed = |(mut part, kind): (Value, &str)| {
                part.as_object_mut().map(|fields| fields.insert("type".into(), kind.into()));
                part
            };
            parts.into_iter().map(typed).collect::<Value>()
        });
        parts.prop_map(|parts| json!({"content": parts, "output": parts, "usage": parts[0], "choices": [{"message": {"content": parts, "tool_calls": parts}}]}))
    }

    proptest! {
        #![proptest_config(crate::base::support::seeded())]

        #[test]
        fn whatever_is_read_can_be_sent_back_as_valid_json(body in body()) {
            for provider in crate::wire::model::providers::PROVIDERS {
                let settings = RequestSettings { model_id: "m", max_tokens: None, temperature: None, params: &Map::new() };
                let reply = Arc::new(provider.api.read(&body).unwrap());
                let results = reply.calls.iter().map(|_| ToolResult { content: String::new(), is_error: true }).collect();
                let history = [Message::User("Hi".into()), Message::Agent(reply), Message::Results(results)];
                let opening = opening(provider.api, &settings, &Prompt::default(), &"http://localhost".parse().unwrap());
                let sent = request(provider.api, &opening, &history);
                prop_assert!(serde_json::from_slice::<Value>(&sent).is_ok());
            }
        }
    }
}
