//! What is done with a request in the same way for every format.

use reqwest::Url;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Number, Value};

use super::MAX_DEPTH;
use super::address::Target;
use super::format::{Format, Item, Memory, Request, RequestError};
use super::parts::{self, with};
use crate::base::support::json::{depth, items, parse_foreign, to_bytes};
use crate::base::support::secrets::{MASK, is_secret_name};
use crate::base::tools::{Tool, ToolCall, ToolResult, to_json_schema};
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
    /// Tells it from every other result, in this request and the later ones.
    pub identity: String,
}

/// The value of a request's key for tools, ready to be sent with later requests.
pub struct KeptTools {
    value: Value,
    text: Box<RawValue>,
}

impl KeptTools {
    pub fn of(request: &Request) -> Option<Self> {
        let value = request.written_tools().clone();
        Some(Self { text: to_raw_value(&value).ok()?, value })
    }
}

impl RequestSettings<'_> {
    fn apply(&self, format: &dyn Format, body: &mut Value, is_named_in_address: bool) {
        let has_place_for_model = !is_named_in_address || body.get("model").is_some();
        if !self.model_id.is_empty() && has_place_for_model {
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
    settings.apply(format, &mut body, false);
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
    matches!(
        key,
        "stream"
            | "stream_options"
            | "user"
            | "metadata"
            | "safety_identifier"
            | "store"
            | "requestMetadata"
            | "labels"
    ) || key.starts_with("prompt_cache_")
}

/// Masks what a provider is given to log in elsewhere, among a request's settings.
pub fn mask_credentials(settings: &mut Map<String, Value>) {
    fn within(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(within),
            Value::Object(fields) => {
                for (key, value) in fields {
                    let is_credential = is_secret_name(key) || key == "authorization" || key == "connection_string";
                    if is_credential && value.is_string() { *value = MASK.into() } else { within(value) }
                }
            }
            _ => {}
        }
    }
    let logs_in = |(key, _): &(&String, &mut Value)| matches!(key.as_str(), "mcp_servers" | "data_sources");
    settings.iter_mut().filter(logs_in).for_each(|(_, value)| within(value));
}

impl Request {
    pub fn parse(format: &'static dyn Format, target: Target, bytes: &[u8]) -> Result<Self, RequestError> {
        let is_bare = target.is_side_call && bytes.is_empty();
        let body = parse_foreign(&String::from_utf8_lossy(bytes)).unwrap_or_default();
        if !(body.is_object() || is_bare) || depth(&body) > MAX_DEPTH {
            return Err(RequestError::NotJson);
        }
        Ok(Self { format, target, body, kept_tools: None, continues: None, added: Vec::new() })
    }

    pub fn admit(&mut self, memory: &Memory) -> Result<(), RequestError> {
        let format = self.format;
        if self.target.is_side_call {
            // Compaction and counting may refer to an earlier response too.
            let refers = self.target.route.starts_with("/responses");
            return if refers && self.body.is_object() { format.admit(self, memory) } else { Ok(()) };
        }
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
        settings.apply(self.format, &mut self.body, self.target.names_model());
        for (key, value) in settings.params {
            merge_key(&mut self.body, key, value);
        }
    }

    /// The value of its key for tools.
    pub fn written_tools(&self) -> &Value {
        self.kept_tools.as_ref().map_or(&self.body[self.format.tools_key()], |kept| &kept.value)
    }

    /// Some formats can add tools within the conversation.
    pub fn has_its_tools_together(&self) -> bool {
        let key = self.format.tools_key();
        self.format.tool_places(&self.body).iter().all(|place| place.split('/').nth(1) == Some(key))
    }

    /// Its body, or an edited copy of that, as it is sent.
    pub fn bytes_of(&self, body: &Value) -> Vec<u8> {
        #[derive(serde::Serialize)]
        #[serde(untagged)]
        enum Field<'a> {
            Parsed(&'a Value),
            Written(&'a RawValue),
        }
        let (Some(kept), Some(fields)) = (&self.kept_tools, body.as_object()) else { return to_bytes(body) };
        let mut fields: indexmap::IndexMap<&str, Field<'_>> =
            fields.iter().map(|(key, value)| (key.as_str(), Field::Parsed(value))).collect();
        fields.insert(self.format.tools_key(), Field::Written(&kept.text));
        to_bytes(&fields)
    }

    /// A name that stands twice, as in two namespaces, takes the arguments of either.
    pub fn tools(&self) -> Vec<Tool> {
        let mut tools = indexmap::IndexMap::<String, Tool>::new();
        for place in self.format.tool_places(&self.body) {
            let Some(mut tool) = self.body.pointer(&place).and_then(|entry| self.format.read_tool(entry)) else {
                continue;
            };
            to_json_schema(&mut tool.input_schema);
            match tools.get_mut(&tool.name) {
                Some(twin) if twin.input_schema == tool.input_schema => {}
                Some(twin) => twin.input_schema = serde_json::json!({"anyOf": [twin.input_schema, tool.input_schema]}),
                None => drop(tools.insert(tool.name.clone(), tool)),
            }
        }
        tools.into_values().collect()
    }

    /// `edit` gets each tool as it is written, and says whether it changed its descriptions.
    pub fn edit_tools<E>(&mut self, edit: impl Fn(&mut Tool) -> Result<bool, E>) -> Result<(), E> {
        for place in self.format.tool_places(&self.body) {
            let Some(entry) = self.body.pointer_mut(&place) else { continue };
            if let Some(mut tool) = self.format.read_tool(entry)
                && edit(&mut tool)?
            {
                self.format.write_tool(entry, &tool);
            }
        }
        Ok(())
    }

    /// Edits the system prompt, and each later system message where it stands.
    pub fn edit_system(&mut self, edit: impl Fn(&str) -> String) {
        let key = self.format.conversation_key();
        let opening = items(&self.body[key]).iter().take_while(|message| parts::is_system(message)).count();
        let mut later = self.body[key].as_array_mut().map(|messages| messages.split_off(opening)).unwrap_or_default();
        let whole = self.format.read_system(&self.body);
        let edited = edit(&whole);
        if edited != whole {
            self.format.set_system(&mut self.body, &edited);
        }
        later.retain_mut(|message| !parts::is_system(message) || parts::edit_words(message, &edit));
        if let Some(messages) = self.body[key].as_array_mut() {
            messages.append(&mut later);
        }
    }

    /// The keys that hold the model, the tools and the system prompt.
    fn prompt_keys(&self) -> impl Iterator<Item = &'static str> {
        ["model", self.format.tools_key()].into_iter().chain(self.format.system_key())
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
        let mut essence = self.essence_without_tools();
        essence[self.format.tools_key()] = self.written_tools().clone();
        essence
    }

    /// The same with a null for the tools.
    pub fn essence_without_tools(&self) -> Value {
        let mut essence = Value::Object(self.params());
        essence[self.format.conversation_key()] = self.format.conversation_essence(&self.body);
        for key in self.prompt_keys() {
            essence[key] = if key == self.format.tools_key() { Value::Null } else { self.body[key].clone() };
        }
        if self.target.names_model() && essence["model"].is_null() {
            essence["model"] = self.target.model.as_str().into();
        } else if self.target.names_model() && essence["model"] != self.target.model.as_str() {
            essence["deployment"] = self.target.model.as_str().into();
        }
        essence
    }

    /// Each result with the call that it answers, and what was said in the user's role since the model last replied.
    pub fn results_and_news(&self) -> (Vec<SeenResult>, Vec<String>) {
        let mut open = Vec::<ToolCall>::new();
        let mut results = Vec::<SeenResult>::new();
        let mut counts = Default::default();
        let mut stale = 0;
        let mut news = Vec::new();
        for item in self.format.read_conversation(&self.body) {
            match item {
                Item::User(said) if said.is_empty() => {}
                Item::User(said) => news.push(said),
                Item::Reply(_) => {
                    news.clear();
                    stale = results.len();
                }
                Item::Call(call) => open.push(call),
                Item::Result { call_id, result } => {
                    if let Some(asked) = open.iter().position(|call| call.id == call_id) {
                        let call = open.remove(asked);
                        results.push(SeenResult {
                            identity: super::splice::identity(&call, &mut counts),
                            call,
                            result,
                            is_fresh: false,
                        });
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
