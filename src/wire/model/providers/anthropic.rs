//! Anthropic Messages.

use serde_json::{Map, Value, json};

use super::api::{Api, sendable, tokens};
use super::{Connection, Provider};
use crate::base::support::json::{as_text, items, text};
use crate::evaluate::transcript::{Prompt, Stop, Usage, read_arguments};
use crate::wire::model::{Reply, ToolCall, ToolResult};

/// The API demands a limit, and thinking counts towards it.
const MAX_TOKENS: u32 = 8192;

const TOKEN_VARIABLE: &str = "ANTHROPIC_AUTH_TOKEN";

pub const PROVIDER: Provider = Provider {
    prefix: "anthropic",
    api: &Messages,
    usual_address: "https://api.anthropic.com",
    address_variable: "ANTHROPIC_BASE_URL",
    read_address: str::to_owned,
    route: "/v1/messages",
    key_variables: &["ANTHROPIC_API_KEY", TOKEN_VARIABLE],
    needs_key: true,
    headers,
    headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
    usual_jobs: 8,
    cache_price_factors: (0.1, 1.25),
};

fn headers(connection: &Connection<'_>) -> Vec<(&'static str, String)> {
    let key = match connection.key_variable {
        TOKEN_VARIABLE => connection.authorization(),
        _ => connection.key.map(|key| ("x-api-key", key.to_owned())),
    };
    // The newer version rejects every sampling parameter; the older leaves that to the model.
    let samples = ["temperature", "top_p", "top_k"].iter().any(|name| connection.params.contains_key(*name));
    key.into_iter()
        .chain([("anthropic-version", if samples { "2023-06-01" } else { "2026-10-21" }.to_owned())])
        .collect()
}

struct Messages;

impl Api for Messages {
    fn reply_key(&self) -> &'static str {
        "content"
    }
    fn settings(&self, prompt: &Prompt) -> Map<String, Value> {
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

    fn token_limit_key(&self, _: &reqwest::Url) -> &'static str {
        "max_tokens"
    }

    fn conversation_key(&self) -> &'static str {
        "messages"
    }

    fn reply(&self, reply: &Reply, ids: &[String]) -> Vec<Value> {
        let mut content = reply.echo.as_ref().map_or_else(|| rebuild(reply), |echo| items(echo).to_vec());
        // Blank text blocks and empty messages are rejected, even the model's own.
        content.retain(|block| block["type"] != "text" || !text(&block["text"]).trim().is_empty());
        for ((block, call), id) in
            content.iter_mut().filter(|block| block["type"] == "tool_use").zip(&reply.calls).zip(ids)
        {
            block["id"] = id.as_str().into();
            block["input"] = sendable(call);
        }
        if content.is_empty() { Vec::new() } else { vec![json!({"role": "assistant", "content": content})] }
    }

    fn results(&self, results: &[ToolResult], ids: &[String]) -> Vec<Value> {
        let block = |(result, id): (&ToolResult, &String)| {
            let mut block = json!({"type": "tool_result", "tool_use_id": id});
            // An error flag on empty content is rejected.
            if !result.content.trim().is_empty() {
                block["content"] = result.content.as_str().into();
                if result.is_error {
                    block["is_error"] = true.into();
                }
            }
            block
        };
        vec![json!({"role": "user", "content": results.iter().zip(ids).map(block).collect::<Value>()})]
    }

    fn read(&self, body: &Value) -> Option<Reply> {
        let content = body["content"].as_array()?;
        let of_type = |kind: &'static str| content.iter().filter(move |block| block["type"] == kind);
        // Output that broke a strict schema must not run. As text, its arguments count as invalid.
        let discarded = body["stop_reason"] == "schema_enforcement_failed";
        let call = |block: &Value| ToolCall {
            id: text(&block["id"]).to_owned(),
            name: text(&block["name"]).to_owned(),
            arguments: if discarded { as_text(&block["input"]).into() } else { read_arguments(&block["input"]) },
        };
        let usage = &body["usage"];
        let (cache_read, cache_write) =
            (tokens(&usage["cache_read_input_tokens"]), tokens(&usage["cache_creation_input_tokens"]));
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

fn rebuild(reply: &Reply) -> Vec<Value> {
    let words = (!reply.text.is_empty()).then(|| json!({"type": "text", "text": reply.text}));
    let calls = reply
        .calls
        .iter()
        .map(|call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}));
    words.into_iter().chain(calls).collect()
}
