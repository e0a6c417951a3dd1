//! A list of messages without what differs from run to run. It is part of recording keys, so it never changes.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::base::support::json::{items, text};
use crate::base::tools::read_arguments;

/// For the formats of OpenAI and Anthropic.
pub fn essence(messages: &Value) -> Value {
    Ordinals::default().list(items(messages))
}

/// Numbers the ids of calls in the order in which they appear.
#[derive(Default)]
struct Ordinals<'a> {
    latest: HashMap<&'a str, usize>,
    calls: usize,
}

impl<'a> Ordinals<'a> {
    fn list(&mut self, parts: &'a [Value]) -> Value {
        // Thinking comes from the model, signed anew each time, and clients differ in what of it they echo.
        let is_thinking = |part: &&Value| matches!(text(&part["type"]), "reasoning" | "thinking" | "redacted_thinking");
        let mut parts: Vec<Value> =
            parts.iter().filter(|part| !is_thinking(part)).map(|part| self.part(part)).collect();
        // Tools that run side by side finish in any order.
        for results in parts.chunk_by_mut(|a, b| a["answers"].is_number() && b["answers"].is_number()) {
            results.sort_by_key(|result| result["answers"].as_u64());
        }
        parts.into()
    }

    fn part(&mut self, part: &'a Value) -> Value {
        let Some(fields) = part.as_object() else { return part.clone() };
        let mut kept = Map::new();
        let is_call = matches!(text(&part["type"]), "function_call" | "tool_use") || fields.contains_key("function");
        if is_call {
            self.calls += 1;
            self.latest.insert(text(part.get("call_id").unwrap_or(&part["id"])), self.calls);
        }
        for (key, value) in fields {
            let (key, value) = match (key.as_str(), value) {
                ("id" | "status" | "index" | "extra_content" | "thought_signature", _) | (_, Value::Null) => continue,
                ("call_id", _) if is_call => continue,
                (_, Value::Array(list)) if list.is_empty() => continue,
                ("call_id" | "tool_call_id" | "tool_use_id", id) => {
                    ("answers", self.latest.get(text(id)).copied().into())
                }
                ("arguments", written) => ("arguments", read_arguments(written)),
                ("content" | "tool_calls", Value::Array(parts)) => (key.as_str(), self.list(parts)),
                ("function", inner) => ("function", self.part(inner)),
                (key, other) => (key, other.clone()),
            };
            kept.insert(key.to_owned(), value);
        }
        kept.into()
    }
}
