//! Finds whatever looks like a call, anywhere in a record. One that was not read makes the record unreadable.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::error::RecordError;
use super::hosted;
use super::item::{decoded, first, first_text};
use super::timeline::Timeline;
use crate::base::support::json::{items, text};
use crate::base::tools::read_arguments;

/// Calls that a benchmark expects, and that nobody made.
const EXPECTED: [&str; 6] = [
    "evaluation_criteria",
    "action_checks",
    "initialization_actions",
    "ground_truth",
    "expected_tools",
    "expectedTools",
];
/// A provider's own tools, and ADK's request for approval.
const NOT_THE_AGENTS: [&str; 5] =
    ["server_tool", "builtin-tool", "web_search_call", "tool_search", "adk_request_confirmation"];

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    id: String,
    tool: String,
    /// `None` if they cannot be read as an object.
    arguments: Option<Value>,
}

pub fn calls_in(record: &Value) -> Vec<Sighting> {
    calls_under("", record)
}

/// The calls in `part`, which is the value of `key` in its record.
pub fn calls_under(key: &str, part: &Value) -> Vec<Sighting> {
    let mut found = Vec::new();
    if !EXPECTED.contains(&key) {
        walk(part, key, true, &mut found);
    }
    found
}

/// `format` is what the record looks like.
pub fn check(sightings: &[Sighting], timeline: &Timeline, format: &'static str) -> Result<(), RecordError> {
    let stray = sightings.iter().find(|seen| !timeline.has_call(&seen.id, &seen.tool, seen.arguments.as_ref()));
    stray.map_or(Ok(()), |seen| {
        Err(RecordError::StrayCall(crate::base::support::text::one_line(&seen.tool, 80), format))
    })
}

/// `reads_text` is off where a string is someone's words or a tool's data, and not the record's own structure.
fn walk(value: &Value, key: &str, reads_text: bool, found: &mut Vec<Sighting>) {
    match value {
        Value::String(inner) if reads_text && inner.contains(['{']) => {
            let unpacked = decoded(value);
            if !unpacked.is_string() {
                walk(&unpacked, key, true, found);
            }
        }
        Value::Array(list) => list.iter().for_each(|item| walk(item, key, reads_text, found)),
        Value::Object(fields) => walk_map(value, fields, key, reads_text, found),
        _ => {}
    }
}

fn walk_map(value: &Value, fields: &Map<String, Value>, key: &str, reads_text: bool, found: &mut Vec<Sighting>) {
    let kind = text(first(value, &["type", "part_kind"]));
    if let Some(call) = hosted::mcp_call(value) {
        return found.extend(sighting(&call, "tool_call", ""));
    }
    // In tau2 the simulated customer has tools of its own, and its message keeps the model's raw reply too.
    let is_the_customers =
        value["requestor"] == "user" || (value["role"] == "user" && value["tool_calls"][0]["requestor"] == "user");
    if is_the_customers || NOT_THE_AGENTS.iter().any(|own| kind.starts_with(own) || value["name"] == *own) {
        return;
    }
    let seen = sighting(value, key, kind);
    let is_call = seen.is_some();
    found.extend(seen.filter(|seen| !found.contains(seen)));
    let is_message = value["role"].is_string()
        || ["text", "result", "return", "_output", "response", "human", "system", "tool", "ai"]
            .iter()
            .any(|end| kind.ends_with(end));
    for (name, inner) in fields.iter().filter(|(name, _)| !EXPECTED.contains(&name.as_str())) {
        let is_content = ["content", "text", "value", "output", "result", "response"].contains(&name.as_str());
        if !(is_call && ["arguments", "args", "input", "parameters"].contains(&name.as_str())) {
            walk(
                inner,
                name,
                reads_text
                    && !(is_message && is_content)
                    && !name.ends_with("esponse_data")
                    && name != "toolResult"
                    && name != "functionResponse",
                found,
            );
        }
    }
}

fn sighting(value: &Value, key: &str, kind: &str) -> Option<Sighting> {
    let has_call_id = value["toolCallId"].is_string();
    let in_type = kind
        .strip_prefix("tool-")
        .filter(|name| has_call_id && !["call", "result", "error", "approval-request"].contains(name));
    let tool = first(value, &["toolName", "tool_name", "name", "tool", "function_name", "function"])
        .as_str()
        .or(in_type)
        .filter(|name| !name.is_empty())?;
    let given = first(
        value,
        &["arguments", "args", "input", "inputParameters", "tool_input", "tool_args", "tool_parameters", "parameters"],
    );
    let says_call = |word: &str| {
        let word = word.to_lowercase().replace(['_', '-'], "");
        ["toolcall", "functioncall", "tooluse", "toolscalled", "toolinvocation", "mcpcall"]
            .iter()
            .any(|sign| word.contains(sign))
            && !["output", "result", "response", "chunk", "delta"].iter().any(|sign| word.contains(sign))
    };
    let is_definition = !value["description"].is_null() || given["properties"].is_object() || !items(given).is_empty();
    let has_arguments =
        ["arguments", "args", "tool_input", "tool_args", "tool_parameters"].iter().any(|key| !value[key].is_null())
            || (has_call_id && !given.is_null());
    let is_call = in_type.is_some()
        || says_call(kind)
        || (says_call(key) && !given.is_null())
        || (has_arguments && !is_definition);
    let arguments = Some(read_arguments(given)).filter(|arguments| arguments.is_object() && !given.is_null());
    is_call.then(|| Sighting {
        id: first_text(value, &["call_id", "tool_call_id", "toolCallId", "toolUseId", "id"]),
        tool: tool.to_owned(),
        arguments,
    })
}
