//! Pieces of JSON that several formats spell alike.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::format::{Request, RequestError};
use super::message::{Message, Reply};
use crate::base::support::json::{as_text, items, text};
use crate::base::tools::{Tool, ToolCall, ToolResult};

/// Kinds of entry that only find or drive other tools.
const PLUMBING: [&str; 5] = ["tool_search", "programmatic_tool_calling", "namespace", "mcp", "clock"];
const MOST_PIECES: usize = 32;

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

/// Lays the fields of `changes` that are not null over an object.
pub fn overlay(object: &mut Value, changes: &Value) {
    if let Some(object) = object.as_object_mut() {
        object.extend(fields(changes).map(|(key, value)| (key.clone(), value.clone())));
    }
}

/// An object without these keys, in itself and in the objects that are fewer than `levels` below it.
pub fn without(object: &Value, keys: &[&str], levels: usize) -> Value {
    let Some(fields) = object.as_object().filter(|_| levels > 0) else { return object.clone() };
    let kept = fields.iter().filter(|(key, _)| !keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key, without(value, keys, levels - 1))).collect()
}

pub fn set_or_remove(object: &mut Value, key: &str, value: Option<Value>) {
    let Some(fields) = object.as_object_mut() else { return };
    match value {
        Some(value) => fields.insert(key.to_owned(), value),
        None => fields.shift_remove(key),
    };
}

pub fn into_fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}

/// Adds an item of a streamed list.
pub fn push(list: &mut Value, item: &Value) {
    match list {
        Value::Array(so_far) => so_far.push(item.clone()),
        other => *other = json!([item]),
    }
}

/// A text as a stream would bring it: in several pieces, so that a client has to join them.
pub fn pieces(text: &str) -> Vec<&str> {
    let length = (text.len() / MOST_PIECES).max(8).min(text.len().div_ceil(2));
    let mut pieces = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let end = (length..rest.len()).find(|end| rest.is_char_boundary(*end)).unwrap_or(rest.len());
        pieces.push(&rest[..end]);
        rest = &rest[end..];
    }
    pieces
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

/// Claude rejects a least length above one.
pub fn without_least_lengths(schema: &Value) -> Value {
    with(schema, json!({"properties": without(&schema["properties"], &["minItems"], 2)}))
}

/// For a format whose body names the model and asks for a stream.
pub fn target_from_body(request: &mut Request) {
    if !request.target.names_model() {
        request.target.model = text(&request.body["model"]).to_owned();
    }
    request.target.is_streamed = request.body["stream"] == true;
}

/// Servers take `2.0` and `"2"` for 2.
pub fn is_above_one(count: &Value) -> bool {
    crate::base::support::json::as_text(count).parse::<f64>().is_ok_and(|count| count > 1.0)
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

/// One of the provider's own kinds, whoever runs it. It has no schema.
pub fn built_in_tool(name: &str) -> Tool {
    Tool { input_schema: json!({"type": "object"}), ..Tool::named(name) }
}

/// The tool of an entry that has only a `type`, such as `web_search_preview_2025_03_11`.
pub fn tool_of_type(entry: &Value) -> Option<Tool> {
    let kind = entry["type"].as_str().filter(|kind| !is_plumbing(kind))?;
    let is_of_name = |word: &&str| !["preview", "use", "toolset"].contains(word) && !word.starts_with(char::is_numeric);
    Some(built_in_tool(&kind.split('_').take_while(is_of_name).collect::<Vec<_>>().join("_")))
}

pub fn is_plumbing(kind: &str) -> bool {
    PLUMBING.iter().any(|plumbing| kind.starts_with(plumbing))
}

/// The arguments of a call to a tool that takes free text.
pub fn free_text(input: &Value) -> Value {
    json!({"input": input})
}

/// A JSON pointer to each item of the list at this one.
pub fn places(body: &Value, list: &str) -> Vec<String> {
    (0..body.pointer(list).map_or(0, |list| items(list).len())).map(|index| format!("{list}/{index}")).collect()
}

/// A JSON pointer to whatever stands at `inner` in a block of a message.
pub fn places_in_messages(body: &Value, inner: &str) -> Vec<String> {
    let mut places = Vec::new();
    for (position, message) in items(&body["messages"]).iter().enumerate() {
        let blocks = items(&message["content"]).iter().enumerate().filter(|(_, block)| block.pointer(inner).is_some());
        places.extend(blocks.map(|(index, _)| format!("/messages/{position}/content/{index}{inner}")));
    }
    places
}

/// Writes the tool's descriptions into the definition, if it has any.
pub fn describe(definition: &mut Value, tool: &Tool, schema_key: &str) {
    if definition["name"] != tool.name {
        return;
    }
    definition["description"] = tool.description.as_str().into();
    if definition[schema_key].is_object() {
        definition[schema_key] = tool.input_schema.clone();
    }
}

/// Removes some of the calls among the items of the list at this JSON pointer.
pub fn remove_calls(
    response: &mut Value,
    list: &str,
    is_call: impl Fn(&Value) -> bool,
    is_gone: &mut dyn FnMut() -> bool,
) {
    if let Some(items) = response.pointer_mut(list).and_then(Value::as_array_mut) {
        items.retain(|item| !(is_call(item) && is_gone()));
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

/// Edits the text of a message. False if nothing is left of it, which providers reject.
pub fn edit_words(message: &mut Value, edit: impl Fn(&str) -> String) -> bool {
    let is_left = |words: &mut String| {
        *words = edit(words);
        !words.trim().is_empty()
    };
    match message.get_mut("content") {
        Some(Value::String(words)) => is_left(words),
        Some(Value::Array(parts)) => {
            parts.retain_mut(
                |part| if let Some(Value::String(words)) = part.get_mut("text") { is_left(words) } else { true },
            );
            !parts.is_empty()
        }
        _ => true,
    }
}

/// Removes the system messages that open a conversation, and returns them.
pub fn take_opening_system(messages: &mut Value) -> Vec<Value> {
    let Some(messages) = messages.as_array_mut() else { return Vec::new() };
    let opening = messages.iter().take_while(|message| is_system(message) && message["tools"].is_null()).count();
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
