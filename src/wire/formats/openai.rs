//! What OpenAI's two formats have in common.

use serde_json::{Map, Value, json};

use super::format::RequestError;
use super::parts::{self, describe, tokens};
use crate::base::support::json::items;
use crate::base::tools::Tool;
use crate::evaluate::transcript::Prompt;

const TOKEN_LIMIT_KEYS: [&str; 3] = ["max_completion_tokens", "max_output_tokens", "max_tokens"];

/// Some servers count reasoning in the total alone, and it is paid for as output.
pub fn output_tokens(usage: &Value, input_key: &str, output_key: &str) -> u64 {
    let stated = tokens(&usage[output_key]);
    if !usage[input_key].is_number() {
        return stated;
    }
    stated.max(tokens(&usage["total_tokens"]).saturating_sub(tokens(&usage[input_key])))
}

pub fn function(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": tool.description, "parameters": tool.input_schema})
}

/// The `tools`, and the switch that goes with them.
pub fn tool_settings(prompt: &Prompt, shape: impl Fn(&Tool) -> Value) -> Map<String, Value> {
    let mut body = Map::new();
    if !prompt.tools.is_empty() {
        body.insert("tools".into(), prompt.tools.iter().map(shape).collect());
        if prompt.one_call_per_reply {
            body.insert("parallel_tool_calls".to_owned(), false.into());
        }
    }
    body
}

/// Chat Completions wraps a definition in the name of its kind.
fn wrapper(entry: &Value) -> Option<&'static str> {
    ["function", "custom"].into_iter().find(|kind| entry[kind].is_object())
}

pub fn read_tool(entry: &Value) -> Option<Tool> {
    let definition = wrapper(entry).map_or(entry, |kind| &entry[kind]);
    match entry["type"].as_str().or(wrapper(entry)) {
        Some("function") | None => parts::read_tool(definition, "parameters"),
        Some("custom") => {
            let input_schema = json!({"type": "object", "properties": parts::free_text(&json!({"type": "string"}))});
            Some(Tool { input_schema, ..parts::read_tool(definition, "parameters")? })
        }
        Some(_) => parts::tool_of_type(entry),
    }
}

pub fn write_tool(entry: &mut Value, tool: &Tool) {
    match wrapper(entry) {
        Some(kind) => describe(&mut entry[kind], tool, "parameters"),
        None => describe(entry, tool, "parameters"),
    }
}

/// Under the key that the request already uses, or else under `usual_key`.
pub fn set_token_limit(body: &mut Value, limit: u32, usual_key: &str) {
    let own_key = TOKEN_LIMIT_KEYS.into_iter().find(|key| !body[key].is_null());
    body[own_key.unwrap_or(usual_key)] = limit.into();
}

pub fn allow_one_call(body: &mut Value) {
    if !items(&body["tools"]).is_empty() {
        body["parallel_tool_calls"] = false.into();
    }
}

/// Only the first of several choices would be scored.
pub fn refuse_choices(body: &Value) -> Result<(), RequestError> {
    if super::parts::is_above_one(&body["n"]) {
        return Err(RequestError::Unsupported { what: "`n` above 1".into(), remedy: "ask for one choice" });
    }
    Ok(())
}
