//! Pieces of JSON that several formats spell alike.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::format::{Request, RequestError, Target};
use super::message::{Message, Reply};
use crate::base::support::json::{as_text, items, text};
use crate::base::tools::{Tool, ToolCall, ToolResult};

/// Tools that the provider runs by itself, and that change nothing of the user's.
const HOSTED: [&str; 7] =
    ["web_search", "web_fetch", "file_search", "code_interpreter", "code_execution", "image_generation", "tool_search"];

pub fn is_hosted(tool: &Value) -> bool {
    HOSTED.iter().any(|hosted| text(&tool["type"]).starts_with(hosted))
}

pub fn tokens(count: &Value) -> u64 {
    count.as_u64().unwrap_or(0)
}

/// The words of a message or a result, whether they are a string or in parts.
pub fn words(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::Array(parts) => {
            parts.iter().filter_map(|part| part["text"].as_str().or(part.as_str())).collect::<Vec<_>>().join("\n")
        }
        other => as_text(other),
    }
}

/// The fields of an object that are not null.
pub fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

/// `object` with the fields of `changes` laid over it.
pub fn with(object: &Value, changes: Value) -> Value {
    let mut changed = object.as_object().cloned().unwrap_or_default();
    if let Value::Object(changes) = changes {
        changed.extend(changes);
    }
    changed.into()
}

/// Adds a piece of a streamed text.
pub fn append(whole: &mut Value, piece: &str) {
    match whole {
        Value::String(so_far) => so_far.push_str(piece),
        other => *other = piece.into(),
    }
}

/// Servers reject a history with arguments that do not parse. The result tells the model what was wrong.
pub fn sendable(call: &ToolCall) -> Value {
    if call.arguments.is_object() { call.arguments.clone() } else { json!({}) }
}

/// For a format whose path says nothing about the model. Clients disagree on whether `/v1` belongs to the base URL.
pub fn fixed_target(path: &str, route: &str) -> Option<Target> {
    (path.trim_start_matches("/v1").trim_end_matches('/') == route).then(Target::default)
}

/// For a format whose body names the model and asks for a stream.
pub fn target_from_body(request: &mut Request) {
    request.target.model = text(&request.body["model"]).to_owned();
    request.target.is_streamed = request.body["stream"] == true;
}

/// Refuses a request that sets one of these keys. Each comes with what to do instead.
pub fn refuse_keys(body: &Value, keys: &[(&str, &'static str)]) -> Result<(), RequestError> {
    for (key, remedy) in keys {
        if !matches!(body[key], Value::Null | Value::Bool(false)) && body[key] != json!([]) {
            return Err(RequestError::Unsupported { what: format!("`{key}`"), remedy });
        }
    }
    Ok(())
}

pub fn read_tool(definition: &Value, schema_key: &str) -> Option<Tool> {
    let schema = Some(&definition[schema_key]).filter(|schema| schema.is_object());
    Some(Tool {
        name: definition["name"].as_str()?.to_owned(),
        description: text(&definition["description"]).to_owned(),
        input_schema: schema.cloned().unwrap_or_else(|| json!({"type": "object"})),
        strict: definition["strict"] == true,
        input_examples: items(&definition["input_examples"]).to_vec(),
    })
}

pub fn unsupported_tool(entry: &Value) -> RequestError {
    let what = format!("a tool of type `{}`", text(&entry["type"]));
    RequestError::Unsupported { what, remedy: "offer it as a function" }
}

/// Writes the tool's descriptions into the definition, if that is the tool's.
pub fn describe(definition: &mut Value, tool: &Tool, schema_key: &str) {
    if definition["name"] != tool.name {
        return;
    }
    definition["description"] = tool.description.as_str().into();
    if definition[schema_key].is_object() {
        definition[schema_key] = tool.input_schema.clone();
    }
}

/// The items of a list under a key; none if there is no such list.
pub fn items_mut<'a>(object: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

pub fn is_system(message: &Value) -> bool {
    message["role"] == "system" || message["role"] == "developer"
}

/// The system prompt under its own key, and then each system message.
pub fn system_text(apart: &Value, messages: &Value) -> String {
    let in_messages = items(messages).iter().filter(|message| is_system(message)).map(|message| &message["content"]);
    let parts = [apart].into_iter().chain(in_messages).map(words);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Removes the system messages that open a conversation, and returns them.
pub fn take_opening_system(messages: &mut Value) -> Vec<Value> {
    let Some(messages) = messages.as_array_mut() else { return Vec::new() };
    let opening = messages.iter().take_while(|message| is_system(message)).count();
    messages.drain(..opening).collect()
}

/// A message with the ids under which its calls are sent.
pub enum Addressed<'a> {
    User(&'a str),
    Agent(&'a Reply, Vec<String>),
    Results(&'a [ToolResult], Vec<String>),
}

/// Whether a server accepts a call's id again in a later reply.
#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    UniqueInReply,
    UniqueInConversation,
}

/// Some servers send no id or one for all calls, and a recording keeps none. Such a call gets a made-up id.
pub fn with_ids(history: &[Message], rule: Ids) -> Vec<Addressed<'_>> {
    let mut used = HashSet::new();
    let mut latest = Vec::new();
    let mut addressed = Vec::new();
    for (position, message) in history.iter().enumerate() {
        match message {
            Message::User(said) => addressed.push(Addressed::User(said)),
            Message::Results(results) => addressed.push(Addressed::Results(results, latest.clone())),
            Message::Agent(reply) => {
                if rule == Ids::UniqueInReply {
                    used.clear();
                }
                latest.clear();
                for (index, call) in reply.calls.iter().enumerate() {
                    let is_usable = !call.id.is_empty() && used.insert(&call.id);
                    // Nine alphanumerics suit every server.
                    latest.push(if is_usable { call.id.clone() } else { format!("c{position:05}{index:03}") });
                }
                addressed.push(Addressed::Agent(reply, latest.clone()));
            }
        }
    }
    addressed
}
