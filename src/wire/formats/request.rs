//! What is done with a request in the same way for every format.

use reqwest::Url;
use serde_json::{Map, Number, Value};

use super::MAX_DEPTH;
use super::format::{Format, Item, Memory, Request, RequestError, Target};
use super::parts::with;
use crate::base::support::json::{depth, parse_foreign};
use crate::base::tools::{ToolCall, ToolResult};
use crate::evaluate::transcript::Prompt;

/// What the user set for a model's requests.
pub struct RequestSettings<'a> {
    /// Empty where the agent chooses its own model.
    pub model_id: &'a str,
    pub max_tokens: Option<u32>,
    pub temperature: Option<&'a Number>,
    pub params: &'a Map<String, Value>,
}

/// A result that the agent passed to its model.
pub struct SeenResult {
    pub call: ToolCall,
    pub result: ToolResult,
    /// No reply of the model comes after it.
    pub is_fresh: bool,
}

impl RequestSettings<'_> {
    fn apply(&self, format: &dyn Format, body: &mut Value) {
        if !self.model_id.is_empty() {
            format.set_model(body, self.model_id);
        }
        if let Some(limit) = self.max_tokens {
            format.set_token_limit(body, limit);
        }
        if let Some(temperature) = self.temperature {
            format.set_temperature(body, temperature);
        }
    }
}

/// Sets a key of a body. Two maps are merged, one level deep.
pub(super) fn merge_key(body: &mut Value, key: &str, value: &Value) {
    match (&mut body[key], value) {
        (Value::Object(old), Value::Object(new)) => old.extend(new.clone()),
        (old, new) => *old = new.clone(),
    }
}

/// One of the harness's own requests, without its conversation.
pub fn opening(format: &dyn Format, settings: &RequestSettings<'_>, prompt: &Prompt, url: &Url) -> Value {
    let mut body = Value::Object(Map::new());
    format.set_model(&mut body, settings.model_id);
    let mut body = with(&body, format.write_prompt(prompt).into());
    settings.apply(format, &mut body);
    format.adapt_to(url, &mut body);
    for (key, value) in settings.params {
        // A null removes one of the harness's own keys, for a server that refuses it.
        match body.as_object_mut() {
            Some(fields) if value.is_null() && fields.contains_key(key) => drop(fields.shift_remove(key)),
            _ => merge_key(&mut body, key, value),
        }
    }
    body
}

/// Keys of a request that do not bear on its reply.
fn is_incidental(key: &str) -> bool {
    matches!(key, "stream" | "stream_options" | "user" | "metadata" | "safety_identifier" | "store")
        || key.starts_with("prompt_cache_")
}

impl Request {
    pub fn parse(format: &'static dyn Format, target: Target, bytes: &[u8]) -> Result<Self, RequestError> {
        let body = parse_foreign(&String::from_utf8_lossy(bytes)).map_err(|_| RequestError::NotJson)?;
        if !body.is_object() || depth(&body) > MAX_DEPTH {
            return Err(RequestError::NotJson);
        }
        Ok(Self { format, target, body })
    }

    pub fn admit(&mut self, memory: &Memory) -> Result<(), RequestError> {
        let format = self.format;
        format.admit(self, memory)?;
        match self.body[format.conversation_key()] {
            Value::Array(_) => Ok(()),
            _ => Err(RequestError::NoConversation { format: format.name(), key: format.conversation_key() }),
        }
    }

    pub fn apply(&mut self, settings: &RequestSettings<'_>) {
        if !settings.model_id.is_empty() {
            self.target.model = settings.model_id.to_owned();
        }
        settings.apply(self.format, &mut self.body);
        for (key, value) in settings.params {
            merge_key(&mut self.body, key, value);
        }
    }

    /// The keys that hold the model, the tools and the system prompt.
    fn prompt_keys(&self) -> impl Iterator<Item = &'static str> {
        ["model", "tools"].into_iter().chain(self.format.system_key())
    }

    /// The settings beside the prompt and the conversation, sorted.
    pub fn params(&self) -> Map<String, Value> {
        let mut params = Map::new();
        for (key, value) in self.body.as_object().into_iter().flatten() {
            let is_apart = key == self.format.conversation_key() || self.prompt_keys().any(|apart| apart == key);
            if !is_apart && !value.is_null() && !is_incidental(key) {
                params.insert(key.clone(), value.clone());
            }
        }
        params.sort_keys();
        params
    }

    /// All that the reply depends on. It is part of recording keys, so it never changes.
    pub fn essence(&self) -> Value {
        let mut essence = Value::Object(self.params());
        essence[self.format.conversation_key()] = self.format.conversation_essence(&self.body);
        for key in self.prompt_keys() {
            essence[key] = self.body[key].clone();
        }
        essence
    }

    /// Each result with the call that it answers, and what was said in the user's role since the model last replied.
    pub fn results_and_news(&self) -> (Vec<SeenResult>, Vec<String>) {
        let mut open = Vec::<ToolCall>::new();
        let mut results = Vec::<SeenResult>::new();
        let mut stale = 0;
        let mut news = Vec::new();
        for item in self.format.read_conversation(&self.body) {
            match item {
                Item::User(said) if said.is_empty() => {}
                Item::User(said) => news.push(said),
                Item::Reply => {
                    news.clear();
                    stale = results.len();
                }
                Item::Call(call) => open.push(call),
                Item::Result { call_id, result } => {
                    if let Some(asked) = open.iter().position(|call| call.id == call_id) {
                        results.push(SeenResult { call: open.remove(asked), result, is_fresh: false });
                    }
                }
            }
        }
        for seen in &mut results[stale..] {
            seen.is_fresh = true;
        }
        (results, news)
    }
}
