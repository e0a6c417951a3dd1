//! A request of the agent's own client, in any of the three APIs.

use serde_json::{Map, Value, json};

use super::ProxyError;
use crate::base::support::json::{as_text, depth, items, parse_foreign, text};
use crate::base::tools::Tool;
use crate::evaluate::transcript::read_arguments;
use crate::wire::model::failure::MAX_RESPONSE_DEPTH;
use crate::wire::model::providers::route::Route;
use crate::wire::model::{ToolCall, ToolResult};

/// Tools that the provider runs by itself, and that change nothing of the user's.
const HOSTED: [&str; 7] =
    ["web_search", "web_fetch", "file_search", "code_interpreter", "code_execution", "image_generation", "tool_search"];

/// Keys with which calls could be made unseen, and what to do about each.
const UNSUPPORTED: [(&str, &str); 4] = [
    ("conversation", "send the history, or chain with `previous_response_id`"),
    ("background", "turn it off for the test"),
    ("functions", "send them as `tools`"),
    ("mcp_servers", "connect the agent to the server itself, or to HARNESS_MCP_URL"),
];

pub struct AgentRequest {
    pub route: Route,
    /// An object, whose conversation is a list.
    pub(super) body: Value,
}

/// A result that the agent passed to its model.
pub struct SeenResult {
    pub call: ToolCall,
    pub result: ToolResult,
    /// No reply of the model comes after it.
    pub is_fresh: bool,
}

/// The words of a message or a result, whether they are a string or in parts.
pub(super) fn words(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::Array(parts) => {
            parts.iter().filter_map(|part| part["text"].as_str().or(part.as_str())).collect::<Vec<_>>().join("\n")
        }
        other => as_text(other),
    }
}

fn is_system(message: &Value) -> bool {
    message["role"] == "system" || message["role"] == "developer"
}

fn is_reply(message: &Value) -> bool {
    message["role"] == "assistant" || message["type"] == "function_call"
}

/// Chat Completions wraps a definition in `function`.
fn definition(entry: &Value) -> &Value {
    entry.get("function").unwrap_or(entry)
}

impl AgentRequest {
    pub fn parse(route: Route, bytes: &[u8]) -> Result<Self, ProxyError> {
        let is_usable = |body: &Value| body.is_object() && depth(body) <= MAX_RESPONSE_DEPTH;
        let body = parse_foreign(&String::from_utf8_lossy(bytes)).ok().filter(is_usable).ok_or(ProxyError::NotJson)?;
        let mut request = Self { route, body };
        let key = request.conversation_key();
        match &request.body[key] {
            Value::Array(_) => {}
            Value::Null if route == Route::Responses => request.body[key] = json!([]),
            Value::String(said) if route == Route::Responses => {
                request.body[key] = json!([{"role": "user", "content": said}])
            }
            _ => return Err(ProxyError::NoConversation(route, key)),
        }
        let is_set = |key: &str| {
            !matches!(request.body[key], Value::Null | Value::Bool(false)) && request.body[key] != json!([])
        };
        if let Some((key, remedy)) = UNSUPPORTED.into_iter().find(|(key, _)| is_set(key)) {
            return Err(ProxyError::Unsupported { what: format!("`{key}`"), remedy });
        }
        if request.body["n"].as_u64() > Some(1) {
            return Err(ProxyError::Unsupported { what: "`n` above 1".into(), remedy: "ask for one choice" });
        }
        Ok(request)
    }

    pub(super) fn conversation_key(&self) -> &'static str {
        self.route.provider().api.conversation_key()
    }

    pub(super) fn conversation(&self) -> &[Value] {
        items(&self.body[self.conversation_key()])
    }

    pub(super) fn is_streamed(&self) -> bool {
        self.body["stream"] == true
    }

    /// Where the API keeps the system prompt, if not among the messages.
    pub(super) fn system_key(&self) -> Option<&'static str> {
        match self.route {
            Route::Chat => None,
            Route::Responses => Some("instructions"),
            Route::Messages => Some("system"),
        }
    }

    /// With every later system or developer message.
    pub(super) fn system(&self) -> String {
        let in_messages =
            self.conversation().iter().filter(|message| is_system(message)).map(|message| &message["content"]);
        let parts = self.system_key().map(|key| &self.body[key]).into_iter().chain(in_messages).map(words);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// Replaces what comes before the conversation. Later system messages are part of it, and stay.
    pub(super) fn set_system(&mut self, system: &str) {
        let (system_key, conversation_key) = (self.system_key(), self.conversation_key());
        if let Some(messages) = self.body[conversation_key].as_array_mut() {
            let opening = messages.iter().take_while(|message| is_system(message)).count();
            let role = messages[..opening].first().map_or("system".into(), |first| first["role"].clone());
            let message =
                (system_key.is_none() && !system.is_empty()).then(|| json!({"role": role, "content": system}));
            messages.splice(..opening, message);
        }
        if let Some(key) = system_key {
            self.body[key] = system.into();
        }
    }

    fn schema_key(&self) -> &'static str {
        if self.route == Route::Messages { "input_schema" } else { "parameters" }
    }

    /// The tools that the agent runs.
    pub(super) fn tools(&self) -> Result<Vec<Tool>, ProxyError> {
        let mut tools = Vec::new();
        for entry in items(&self.body["tools"]) {
            let (kind, definition) = (text(&entry["type"]), definition(entry));
            if HOSTED.iter().any(|hosted| kind.starts_with(hosted)) {
                continue;
            }
            // Anthropic's own kinds of tool, such as `bash`, are called like any other.
            let is_function = kind == "function" || (self.route == Route::Messages && !kind.starts_with("mcp"));
            let Some(name) = definition["name"].as_str().filter(|_| is_function) else {
                let (what, remedy) = (format!("a tool of type `{kind}`"), "offer it as a function");
                return Err(ProxyError::Unsupported { what, remedy });
            };
            let schema = Some(&definition[self.schema_key()]).filter(|schema| schema.is_object());
            tools.push(Tool {
                name: name.to_owned(),
                description: text(&definition["description"]).to_owned(),
                input_schema: schema.cloned().unwrap_or_else(|| json!({"type": "object"})),
                strict: definition["strict"] == true,
                input_examples: items(&definition["input_examples"]).to_vec(),
            });
        }
        Ok(tools)
    }

    /// Writes back the descriptions in a tool that `tools` gave.
    pub(super) fn set_tool(&mut self, tool: &Tool) {
        let schema_key = self.schema_key();
        let entries = self.body["tools"].as_array_mut().into_iter().flatten();
        for entry in entries.filter(|entry| definition(entry)["name"] == tool.name) {
            let definition = if entry.get("function").is_some() { &mut entry["function"] } else { entry };
            definition["description"] = tool.description.as_str().into();
            if definition[schema_key].is_object() {
                definition[schema_key] = tool.input_schema.clone();
            }
        }
    }

    /// Maps are merged, one level deep.
    pub(super) fn set(&mut self, key: &str, value: &Value) {
        match (&mut self.body[key], value) {
            (Value::Object(theirs), Value::Object(ours)) => theirs.extend(ours.clone()),
            (theirs, ours) => *theirs = ours.clone(),
        }
    }

    pub(super) fn set_token_limit(&mut self, limit: u32) {
        let own = ["max_completion_tokens", "max_output_tokens", "max_tokens"]
            .into_iter()
            .find(|key| !self.body[key].is_null());
        let usual = if self.route == Route::Responses { "max_output_tokens" } else { "max_tokens" };
        self.body[own.unwrap_or(usual)] = limit.into();
    }

    pub(super) fn allow_one_call(&mut self) {
        match self.route {
            _ if items(&self.body["tools"]).is_empty() || self.body["tool_choice"]["type"] == "none" => {}
            Route::Messages => {
                let kind = self.body["tool_choice"]["type"].as_str().unwrap_or("auto").to_owned();
                self.set("tool_choice", &json!({"type": kind, "disable_parallel_tool_use": true}));
            }
            Route::Chat | Route::Responses => self.body["parallel_tool_calls"] = false.into(),
        }
    }

    /// The settings beside the prompt, the tools and the conversation, sorted.
    pub(super) fn params(&self) -> Map<String, Value> {
        let apart = [Some("model"), Some("tools"), Some(self.conversation_key()), self.system_key()];
        let mut params: Map<String, Value> = (self.body.as_object().into_iter().flatten())
            .filter(|(key, value)| !value.is_null() && !apart.contains(&Some(key)) && !super::key::is_incidental(key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        params.sort_keys();
        params
    }

    fn since_last_reply(&self) -> usize {
        self.conversation().iter().rposition(is_reply).map_or(0, |last| last + 1)
    }

    /// What was said in the user's role since the model last replied.
    pub(super) fn fresh_messages(&self) -> impl Iterator<Item = String> {
        let messages =
            self.conversation()[self.since_last_reply()..].iter().filter(|message| message["role"] == "user");
        messages.map(|message| words(&message["content"])).filter(|said| !said.is_empty())
    }

    /// Each with the call that it answers, where the request holds that.
    pub fn results(&self) -> Vec<SeenResult> {
        let fresh_from = self.since_last_reply();
        let (mut open, mut results) = (Vec::<ToolCall>::new(), Vec::new());
        for (position, message) in self.conversation().iter().enumerate() {
            for part in [message].into_iter().chain(items(&message["tool_calls"])).chain(items(&message["content"])) {
                let id = ["tool_call_id", "tool_use_id", "call_id", "id"].iter().find_map(|key| part[key].as_str());
                let id = id.unwrap_or_default().to_owned();
                let (kind, function) = (text(&part["type"]), definition(part));
                if kind == "function_call" || kind == "tool_use" || part.get("function").is_some() {
                    let arguments = read_arguments(function.get("arguments").unwrap_or(&function["input"]));
                    open.push(ToolCall { id, name: text(&function["name"]).to_owned(), arguments });
                } else if (kind == "function_call_output" || kind == "tool_result" || part["role"] == "tool")
                    && let Some(asked) = open.iter().position(|call| call.id == id)
                {
                    let content = words(part.get("output").unwrap_or(&part["content"]));
                    let result = ToolResult { content, is_error: part["is_error"] == true };
                    results.push(SeenResult { call: open.remove(asked), result, is_fresh: position >= fresh_from });
                }
            }
        }
        results
    }
}
