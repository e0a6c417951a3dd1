//! What OpenAI's two formats have in common.

use serde_json::{Map, Value, json};

use super::format::RequestError;
use super::parts::{describe, is_hosted, items_mut, read_tool, tokens, unsupported_tool};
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

pub fn read_tools(body: &Value) -> Result<Vec<Tool>, RequestError> {
    let mut tools = Vec::new();
    for entry in items(&body["tools"]).iter().filter(|entry| !is_hosted(entry)) {
        if entry["type"] != "function" {
            return Err(unsupported_tool(entry));
        }
        // Chat Completions wraps a definition in `function`.
        let definition = entry.get("function").unwrap_or(entry);
        tools.push(read_tool(definition, "parameters").ok_or_else(|| unsupported_tool(entry))?);
    }
    Ok(tools)
}

pub fn set_tool(body: &mut Value, tool: &Tool) {
    for entry in items_mut(body, "tools") {
        let definition = if entry.get("function").is_some() { &mut entry["function"] } else { entry };
        describe(definition, tool, "parameters");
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
    if body["n"].as_u64() > Some(1) {
        return Err(RequestError::Unsupported { what: "`n` above 1".into(), remedy: "ask for one choice" });
    }
    Ok(())
}
