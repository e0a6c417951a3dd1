//! Anthropic Messages.

mod stream;

use serde_json::{Map, Value, json};

use super::format::{Format, Item, Memory, Request, RequestError, Target};
use super::key;
use super::message::{Message, Reply};
use super::parts::{self, Addressed, Ids, sendable, tokens, words};
use super::provider::{Connection, Provider};
use super::request::merge_key;
use crate::base::support::json::{as_text, items, text};
use crate::base::tools::{Tool, ToolCall, ToolResult};
use crate::evaluate::transcript::{Prompt, Stop, Usage};

const ROUTE: &str = "/messages";
/// The API demands a limit, and thinking counts towards it.
const MAX_TOKENS: u32 = 8192;

/// A key in one of these is sent as a bearer token.
const TOKEN_VARIABLES: [&str; 2] = ["ANTHROPIC_AUTH_TOKEN", "OLLAMA_API_KEY"];

pub const PROVIDER: Provider = Provider {
    prefix: "anthropic",
    format: &Messages,
    imitates: &[],
    usual_address: "https://api.anthropic.com",
    address_variable: "ANTHROPIC_BASE_URL",
    read_address: str::to_owned,
    version_path: "/v1",
    key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    needs_key: true,
    account_headers: &[],
    headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
    usual_jobs: 8,
    cache_read_factor: 0.1,
    cache_write_factor: 1.25,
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
        parts::fixed_target(path, ROUTE)
    }

    fn route(&self, _: &Target) -> String {
        ROUTE.into()
    }

    fn credentials(&self, connection: &Connection<'_>) -> Vec<(&'static str, String)> {
        let key = if TOKEN_VARIABLES.contains(&connection.key_variable) {
            connection.authorization()
        } else {
            connection.key.map(|key| ("x-api-key", key.to_owned()))
        };
        // The newer version rejects every sampling parameter; the older leaves that to the model.
        let samples = ["temperature", "top_p", "top_k"].iter().any(|name| connection.params.contains_key(*name));
        let version = if samples { "2023-06-01" } else { "2026-10-21" };
        key.into_iter().chain([("anthropic-version", version.to_owned())]).collect()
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
        if let Some(mut schema) = prompt.answer_schema.clone() {
            // It rejects a least length above one.
            let fields = schema["properties"].as_object_mut().into_iter().flat_map(Map::values_mut);
            for field in fields.filter_map(Value::as_object_mut) {
                field.shift_remove("minItems");
            }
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
        let remedy = "connect the agent to the server itself, or to HARNESS_MCP_URL";
        parts::refuse_keys(&request.body, &[("mcp_servers", remedy)])
    }

    fn system_key(&self) -> Option<&'static str> {
        Some("system")
    }

    fn read_system(&self, body: &Value) -> String {
        parts::system_text(&body["system"], &body["messages"])
    }

    /// Anthropic's own kinds of tool, such as `bash`, are called like any other.
    fn read_tools(&self, body: &Value) -> Result<Vec<Tool>, RequestError> {
        let mut tools = Vec::new();
        for entry in items(&body["tools"]).iter().filter(|entry| !parts::is_hosted(entry)) {
            if text(&entry["type"]).starts_with("mcp") {
                return Err(parts::unsupported_tool(entry));
            }
            tools.push(parts::read_tool(entry, "input_schema").ok_or_else(|| parts::unsupported_tool(entry))?);
        }
        Ok(tools)
    }

    fn read_conversation(&self, body: &Value) -> Vec<Item> {
        let mut read = Vec::new();
        for message in items(&body["messages"]) {
            match text(&message["role"]) {
                "user" => read.push(Item::User(words(&message["content"]))),
                "assistant" => read.push(Item::Reply),
                _ => {}
            }
            for block in items(&message["content"]) {
                match text(&block["type"]) {
                    "tool_use" => read.push(Item::Call(read_call(block))),
                    "tool_result" => {
                        let is_error = block["is_error"] == true;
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

    fn set_tool(&self, body: &mut Value, tool: &Tool) {
        for definition in parts::items_mut(body, "tools") {
            parts::describe(definition, tool, "input_schema");
        }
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

    fn conversation_essence(&self, body: &Value) -> Value {
        key::essence(&body["messages"])
    }

    fn assemble(&self, events: &[Value]) -> Option<Value> {
        stream::assemble(events)
    }

    fn emit(&self, response: &Value, _: &Request) -> Vec<u8> {
        stream::emit(response).into()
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
        let usage = &body["usage"];
        let cache_read = tokens(&usage["cache_read_input_tokens"]);
        let cache_write = tokens(&usage["cache_creation_input_tokens"]);
        let mut reply = Reply {
            text: of_type("text").map(|block| text(&block["text"])).collect(),
            calls: of_type("tool_use").map(call).collect(),

            usage: Usage {
                input: tokens(&usage["input_tokens"]).saturating_add(cache_read).saturating_add(cache_write),
                output: tokens(&usage["output_tokens"]),
                cache_read,
                cache_write,
            },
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

fn read_call(block: &Value) -> ToolCall {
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
