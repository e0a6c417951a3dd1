//! Calls that a provider made to an MCP server. Frameworks log them as one of the provider's own tools, with the real
//! tool's name inside.

use serde_json::{Value, json};

use super::item::{decoded, first, first_text};
use crate::base::support::json::text;

/// The call as an ordinary one, if the part is such a call.
pub fn mcp_call(part: &Value) -> Option<Value> {
    let name = first(part, &["tool_name", "name"]).as_str()?;
    let call = |tool: &Value, arguments: &Value| json!({"id": first_text(part, &["tool_call_id", "id"]), "name": tool, "arguments": arguments});
    // pydantic-ai's.
    if name.starts_with("mcp_server") {
        let given = decoded(first(part, &["args", "arguments"]));
        return (given["action"] == "call_tool").then(|| call(&given["tool_name"], &given["tool_args"]));
    }
    if part["type"] != "server_tool_call" {
        return None;
    }
    // LangChain's.
    if name == "remote_mcp" {
        return Some(call(&part["extras"]["tool_name"], part.get("args").unwrap_or(&part["extras"]["arguments"])));
    }
    // OpenTelemetry's.
    let details = &part["server_tool_call"];
    let kind = text(&details["type"]);
    let tool = details.get("tool_name").or(details.get("name")).unwrap_or(&part["name"]);
    (kind.starts_with("mcp") && !kind.contains("list"))
        .then(|| call(tool, first(details, &["arguments", "input", "args"])))
}

/// What such a call came to, and whether that is an error.
pub fn result(part: &Value) -> (&Value, bool) {
    let inner = first(part, &["server_tool_call_response", "content", "output"]);
    let error = [inner, &part["extras"]].map(|holder| &holder["error"]).into_iter().find(|error| !error.is_null());
    let output = Some(first(inner, &["output", "response", "result", "content"])).filter(|output| !output.is_null());
    (error.or(output).unwrap_or(inner), error.is_some() || part["status"] == "error" || inner["is_error"] == true)
}
