//! What a proxied request is recorded under: all of it as parsed, but for what differs from run to run. Frozen.

use std::collections::HashMap;

use regex::Regex;
use serde_json::{Map, Value};

use super::request::AgentRequest;
use crate::base::support::json::{canonical, fingerprint, text};
use crate::evaluate::transcript::read_arguments;

pub const MASKED: &str = "[masked]";

/// Keys of a request that do not bear on its reply.
pub fn is_incidental(key: &str) -> bool {
    matches!(key, "stream" | "stream_options" | "user" | "metadata" | "safety_identifier" | "store")
        || key.starts_with("prompt_cache_")
}

/// Text that plays no part in a key.
pub struct Masks<'a> {
    pub patterns: &'a [Regex],
    /// What the harness itself makes up for each trial.
    pub literals: Vec<String>,
}

impl Masks<'_> {
    pub fn apply(&self, text: &mut String) {
        for literal in &self.literals {
            if text.contains(literal) {
                *text = text.replace(literal, MASKED);
            }
        }
        for pattern in self.patterns {
            if pattern.is_match(text) {
                *text = pattern.replace_all(text, MASKED).into_owned();
            }
        }
    }

    pub fn apply_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.apply(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply_within(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.apply_within(field)),
            _ => {}
        }
    }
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

pub fn of(request: &AgentRequest, masks: &Masks<'_>) -> String {
    let mut essence = Value::Object(request.params());
    essence[request.conversation_key()] = Ordinals::default().list(request.conversation());
    for key in ["model", "tools"].into_iter().chain(request.system_key()) {
        essence[key] = request.body[key].clone();
    }
    masks.apply_within(&mut essence);
    fingerprint(&(request.route.provider().prefix, canonical(&essence)))
}
