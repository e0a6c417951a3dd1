//! The many kinds of call among the items of a response.

use serde_json::{Value, json};

use crate::base::support::json::{as_text, items, text};
use crate::base::tools::{ToolCall, ToolResult};
use crate::wire::formats::message::{HostedCall, Reply};
use crate::wire::formats::parts::{free_text, without, words};

/// They only find or drive other tools, whose calls are seen.
const PLUMBING: [&str; 3] = ["tool_search_call", "program", "clock_call"];
/// Some servers give these a `call_id` too, as if the agent had to answer them.
const HOSTED: [&str; 7] = [
    "web_search_call",
    "x_search_call",
    "file_search_call",
    "code_interpreter_call",
    "code_execution_call",
    "image_generation_call",
    "mcp_call",
];
/// Tools without a definition that the agent runs, each with the key of its arguments.
const BUILT_IN: [(&str, &str); 4] =
    [("shell", "action"), ("local_shell", "action"), ("apply_patch", "operation"), ("computer", "action")];

/// Nothing if the item is no call of a kind that an agent runs.
pub fn read_call(item: &Value) -> Option<ToolCall> {
    let id = text(&item["call_id"]);
    match text(&item["type"]).strip_suffix("_call")? {
        "function" => Some(ToolCall::new(id, text(&item["name"]), &item["arguments"])),
        "custom_tool" => Some(ToolCall::new(id, text(&item["name"]), &free_text(&item["input"]))),
        kind => {
            let (_, key) = BUILT_IN.into_iter().find(|(name, _)| *name == kind)?;
            Some(ToolCall::new(
                id,
                kind,
                &item.get(key).cloned().unwrap_or_else(|| json!({"actions": item["actions"]})),
            ))
        }
    }
}

/// The id of the call that the item answers, and its result.
pub fn read_result(item: &Value) -> Option<(&str, ToolResult)> {
    text(&item["type"]).strip_suffix("_call_output")?;
    let said = words(&item["output"]);
    let content = if said.is_empty() && !items(&item["output"]).is_empty() { as_text(&item["output"]) } else { said };
    let id = text(item.get("call_id").unwrap_or(&item["id"]));
    Some((id, ToolResult { content, is_error: item["status"] == "failed" }))
}

/// Sorts the calls in a response into those for the agent, and those that the provider has run.
pub fn sort_into(reply: &mut Reply, output: &[Value]) {
    for item in output.iter().filter(|item| !PLUMBING.contains(&text(&item["type"]))) {
        let kind = text(&item["type"]);
        let id = item["call_id"].as_str();
        let result = output.iter().filter_map(read_result).find(|(answered, _)| Some(*answered) == id);
        let is_hosted = HOSTED.contains(&kind) || item["execution"] == "server" || result.is_some();
        let is_for_agent = id.is_some() && !is_hosted;
        match (read_call(item), result) {
            (Some(call), Some((_, result))) => reply.hosted.push(HostedCall { call, result }),
            (Some(call), None) => reply.calls.push(call),
            (None, _) if kind.ends_with("_output") => {}
            (None, _) if is_for_agent => reply.unreadable = Some(kind.to_owned()),
            (None, _) => reply.hosted.extend(kind.strip_suffix("_call").map(|kind| read_hosted(kind, item))),
        }
    }
}

fn read_hosted(kind: &str, item: &Value) -> HostedCall {
    let outputs = ["output", "outputs", "results", "error"];
    let rest = without(&without(item, &outputs, 1), &["id", "type", "status", "result"], 1);
    let arguments = item.get("arguments").or(item.get("action")).unwrap_or(&rest);
    let content = outputs.into_iter().map(|key| &item[key]).find(|given| !given.is_null());
    let is_error = item["status"] == "failed" || !item["error"].is_null();
    let result = ToolResult { content: content.map(as_text).unwrap_or_default(), is_error };
    HostedCall { result, ..HostedCall::new(item["name"].as_str().unwrap_or(kind), arguments) }
}
