//! Anthropic Messages.

mod stream;

use serde_json::{Map, Value, json};

use super::address::{Target, fixed_target};
use super::format::{Format, Item, Memory, Request, RequestError};
use super::message::{HostedCall, Message, Reply};
use super::parts::{self, Addressed, Ids, sendable, tokens, words};
use super::provider::{Connection, Provider};
use super::request::merge_key;
use super::{chat, key};
use crate::base::support::json::{as_text, items, text};
use crate::base::tools::{Tool, ToolCall, ToolResult};
use crate::evaluate::transcript::{Prompt, Stop, Usage};

const ROUTE: &str = "/messages";
/// The API demands a limit, and thinking counts towards it.
const MAX_TOKENS: u32 = 8192;

/// The kinds of call that the provider runs.
const HOSTED: [&str; 2] = ["server_tool_use", "mcp_tool_use"];

pub const PROVIDER: Provider = Provider {
    prefix: "anthropic",
    format: &Messages,
    usual_address: "https://api.anthropic.com",
    address_variables: &["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"],
    version_path: "/v1",
    key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    credentials: |connection: &Connection<'_>| match connection.key_variable {
        "ANTHROPIC_AUTH_TOKEN" => Vec::from_iter(connection.authorization()),
        _ => Vec::from_iter(connection.key_as("x-api-key")),
    },
    account_headers: &[],
    headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
    cache_read_factor: 0.1,
    ..chat::PROVIDER
};

pub struct Messages;

impl Format for Messages {
    fn name(&self) -> &'static str {
        "Messages"
    }

    fn provider(&self) -> &'static Provider {
        &PROVIDER
    }

    fn target(&self, path: &str) -> Option<Target> {
        fixed_target(path, ROUTE, &["/messages/count_tokens", "/models"])
    }

    fn route(&self) -> &'static str {
        ROUTE
    }

    fn own_header(&self) -> Option<&'static str> {
        Some("anthropic-version")
    }

    fn headers(&self, params: &Map<String, Value>) -> Vec<(&'static str, &'static str)> {
        // The newer version rejects every sampling parameter; the older leaves that to the model.
        let samples = ["temperature", "top_p", "top_k"].iter().any(|name| params.contains_key(*name));
        vec![("anthropic-version", if samples { "2023-06-01" } else { "2026-10-21" })]
    }

    fn conversation_key(&self) -> &'static str {
        "messages"
    }

    fn write_prompt(&self, prompt: &Prompt) -> Map<String, Value> {
        let cache = json!({"type": "ephemeral"});
        let mut body = Map::from_iter([("max_tokens".to_owned(), MAX_TOKENS.into())]);
        // `Tool` is stored in this API's own shape.
        let mut tools: Vec<Value> = prompt.tools.iter().map(crate::base::support::json::to_value).collect();
        if let Some(last) = tools.last_mut() {
            last["cache_control"] = cache.clone();
            body.insert("tools".into(), tools.into());
            if prompt.one_call_per_reply {
                body.insert("tool_choice".into(), json!({"type": "auto", "disable_parallel_tool_use": true}));
            }
        }
        if let Some(schema) = prompt.answer_schema.as_ref().map(parts::without_least_lengths) {
            body.insert("output_config".into(), json!({"format": {"type": "json_schema", "schema": schema}}));
        }
        if !prompt.system.trim().is_empty() {
            body.insert("system".into(), json!([{"type": "text", "text": prompt.system, "cache_control": cache}]));
        }
        body
    }

    fn write_conversation(&self, _: &Prompt, history: &[Message]) -> Vec<Value> {
        let write = |message| match message {
            Addressed::User(said) => Some(json!({"role": "user", "content": said})),
            Addressed::Agent(reply, ids) => write_reply(reply, &ids),
            Addressed::Results(results, ids) => {
                let blocks: Value = results.iter().zip(&ids).map(|(result, id)| write_result(result, id)).collect();
                Some(json!({"role": "user", "content": blocks}))
            }
        };
        parts::with_ids(history, Ids::UniqueInConversation).into_iter().filter_map(write).collect()
    }

    fn admit(&self, request: &mut Request, _: &Memory) -> Result<(), RequestError> {
        parts::target_from_body(request);
        parts::refuse_keys(&request.body, &[("thread", "send the whole history instead")])
    }

    fn system_key(&self) -> Option<&'static str> {
        Some("system")
    }

    fn read_system(&self, body: &Value) -> String {
        parts::system_text(&body["system"], &body["messages"])
    }

    fn tool_places(&self, body: &Value) -> Vec<String> {
        [parts::places(body, "/tools"), parts::places_in_messages(body, "/tool/definition")].concat()
    }

    /// Anthropic's own kinds of tool, such as `bash`, are called like any other.
    fn read_tool(&self, entry: &Value) -> Option<Tool> {
        if parts::is_plumbing(text(&entry["type"])) {
            return None;
        }
        parts::read_tool(entry, "input_schema").or_else(|| parts::tool_of_type(entry))
    }

    fn has_remote_tools(&self, body: &Value) -> bool {
        !items(&body["mcp_servers"]).is_empty()
    }

    fn read_conversation(&self, body: &Value) -> Vec<Item> {
        let mut read = Vec::new();
        for message in items(&body["messages"]) {
            match text(&message["role"]) {
                "user" => read.push(Item::User(words(&message["content"]))),
                "assistant" => read.push(Item::Reply(words(&message["content"]))),
                _ => {}
            }
            for block in items(&message["content"]) {
                match text(&block["type"]) {
                    "tool_use" => read.push(Item::Call(read_call(block))),
                    "tool_result" if block["status"] != "running" => {
                        let is_error = block["is_error"] == true || block["status"] == "failed";
                        let result = ToolResult { content: words(&block["content"]), is_error };
                        read.push(Item::Result { call_id: text(&block["tool_use_id"]).to_owned(), result });
                    }
                    _ => {}
                }
            }
        }
        read
    }

    fn set_system(&self, body: &mut Value, system: &str) {
        parts::take_opening_system(&mut body["messages"]);
        body["system"] = system.into();
    }

    fn write_tool(&self, entry: &mut Value, tool: &Tool) {
        parts::describe(entry, tool, "input_schema");
    }

    fn set_token_limit(&self, body: &mut Value, limit: u32) {
        body["max_tokens"] = limit.into();
    }

    fn allow_one_call(&self, body: &mut Value) {
        let kind = body["tool_choice"]["type"].as_str().unwrap_or("auto");
        if kind != "none" && !items(&body["tools"]).is_empty() {
            let choice = json!({"type": kind, "disable_parallel_tool_use": true});
            merge_key(body, "tool_choice", &choice);
        }
    }

    fn blocks_key(&self) -> Option<&'static str> {
        Some("content")
    }

    fn set_result(&self, block: &mut Value, result: &ToolResult) {
        *block = write_result(result, text(&block["tool_use_id"]));
    }

    fn remove_calls(&self, response: &mut Value, is_gone: &mut dyn FnMut() -> bool) {
        parts::remove_calls(response, "/content", |block| block["type"] == "tool_use", is_gone);
    }

    fn conversation_essence(&self, body: &Value) -> Value {
        key::essence(&body["messages"])
    }

    fn is_last_event(&self, event: &Value) -> bool {
        event["type"] == "message_stop"
    }

    fn assemble(&self, events: &[Value]) -> Value {
        stream::assemble(events)
    }

    fn emit(&self, response: &Value) -> Vec<Value> {
        stream::emit(response)
    }

    fn read_reply(&self, body: &Value) -> Option<Reply> {
        let content = body["content"].as_array()?;
        let of_type = |kind: &'static str| content.iter().filter(move |block| block["type"] == kind);
        // Output that broke a strict schema must not run. As text, its arguments count as invalid.
        let discarded = body["stop_reason"] == "schema_enforcement_failed";
        let call = |block: &Value| {
            let mut call = read_call(block);
            if discarded {
                call.arguments = as_text(&block["input"]).into();
            }
            call
        };
        let is_unknown_call = |kind: &&str| kind.ends_with("_use") && *kind != "tool_use" && !HOSTED.contains(kind);
        let mut reply = Reply {
            text: of_type("text").map(|block| text(&block["text"])).collect(),
            calls: of_type("tool_use").map(call).collect(),

            hosted: read_hosted(content),
            unreadable: content.iter().map(|block| text(&block["type"])).find(is_unknown_call).map(str::to_owned),
            usage: read_usage(&body["usage"]),
            ..Reply::default()
        };
        if !discarded {
            reply = reply.ended_by(text(&body["stop_reason"]));
        } else if reply.calls.is_empty() {
            reply.stop = Stop::Truncated;
        }
        reply.echo = (rebuild(&reply) != *content).then(|| content.clone().into());
        Some(reply)
    }
}

/// Compaction, an advisor and a fallback are paid for, and stand only among the `iterations`.
fn read_usage(usage: &Value) -> Usage {
    let total = |key: &str| {
        let in_iterations = items(&usage["iterations"]).iter().map(|iteration| tokens(&iteration[key]));
        in_iterations.fold(0, u64::saturating_add).max(tokens(&usage[key]))
    };
    let cache_read = total("cache_read_input_tokens");
    let cache_write = total("cache_creation_input_tokens");
    let input = total("input_tokens").saturating_add(cache_read).saturating_add(cache_write);
    Usage { input, output: total("output_tokens"), cache_read, cache_write }
}

fn read_hosted(content: &[Value]) -> Vec<HostedCall> {
    let is_hosted =
        |block: &&Value| HOSTED.contains(&text(&block["type"])) && !text(&block["name"]).starts_with("tool_search");
    let with_result = |block: &Value| {
        let answer = content.iter().find(|other| other["tool_use_id"] == block["id"]).unwrap_or_default();
        let is_error = answer["is_error"] == true || text(&answer["content"]["type"]).ends_with("_error");
        // The parts of code execution are called by names of their own.
        let name = text(&block["name"]);
        let name = if name.ends_with("_code_execution") { "code_execution" } else { name };
        HostedCall {
            result: ToolResult { content: words(&answer["content"]), is_error },
            ..HostedCall::new(name, &block["input"])
        }
    };
    content.iter().filter(is_hosted).map(with_result).collect()
}

fn read_call(block: &Value) -> ToolCall {
    if let Some(toolset) = block["toolset_name"].as_str() {
        return ToolCall::new(text(&block["id"]), toolset, &json!({"action": block["name"], "input": block["input"]}));
    }
    ToolCall::new(text(&block["id"]), text(&block["name"]), &block["input"])
}

/// Nothing for a reply with nothing in it, since the API rejects an empty message.
fn write_reply(reply: &Reply, ids: &[String]) -> Option<Value> {
    let mut content = reply.echo.as_ref().map_or_else(|| rebuild(reply), |echo| items(echo).to_vec());
    // Blank text blocks are rejected, even the model's own.
    content.retain(|block| block["type"] != "text" || !text(&block["text"]).trim().is_empty());
    let calls = content.iter_mut().filter(|block| block["type"] == "tool_use");
    for ((block, call), id) in calls.zip(&reply.calls).zip(ids) {
        block["id"] = id.as_str().into();
        block["input"] = sendable(call);
    }
    (!content.is_empty()).then(|| json!({"role": "assistant", "content": content}))
}

fn write_result(result: &ToolResult, id: &str) -> Value {
    let mut block = json!({"type": "tool_result", "tool_use_id": id});
    // An error flag on empty content is rejected.
    if !result.content.trim().is_empty() {
        block["content"] = result.content.as_str().into();
        if result.is_error {
            block["is_error"] = true.into();
        }
    }
    block
}

fn rebuild(reply: &Reply) -> Vec<Value> {
    let words = (!reply.text.is_empty()).then(|| json!({"type": "text", "text": reply.text}));
    let calls = reply
        .calls
        .iter()
        .map(|call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}));
    words.into_iter().chain(calls).collect()
}
