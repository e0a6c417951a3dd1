//! OpenAI Responses, without server-side state.

use serde_json::{Map, Value, json};

use super::Provider;
use super::api::{Api, sendable, tokens};
use super::openai_chat::{self, function, output_tokens, tool_settings};
use crate::base::support::json::{items, text};
use crate::evaluate::transcript::{Prompt, Stop, Usage, read_arguments};
use crate::wire::model::{Reply, ToolCall, ToolResult};

pub const PROVIDER: Provider =
    Provider { prefix: "openai-responses", api: &Responses, route: "/responses", ..openai_chat::PROVIDER };

struct Responses;

impl Api for Responses {
    fn reply_key(&self) -> &'static str {
        "output"
    }
    fn settings(&self, prompt: &Prompt) -> Map<String, Value> {
        let mut body = tool_settings(prompt, |tool| {
            let mut flat = function(tool);
            flat["type"] = "function".into();
            // Left out, it is switched on, and every optional argument becomes required.
            flat["strict"] = tool.strict.into();
            flat
        });
        body.insert("store".into(), false.into());
        // Nothing is stored, so reasoning can only be sent back in full.
        body.insert("include".into(), json!(["reasoning.encrypted_content"]));
        if let Some(schema) = &prompt.answer_schema {
            body.insert(
                "text".into(),
                json!({"format": {"type": "json_schema", "name": "answer", "strict": true, "schema": schema}}),
            );
        }
        if !prompt.system.is_empty() {
            body.insert("instructions".to_owned(), prompt.system.as_str().into());
        }
        body
    }

    fn token_limit_key(&self, _: &reqwest::Url) -> &'static str {
        "max_output_tokens"
    }

    fn conversation_key(&self) -> &'static str {
        "input"
    }

    fn reply(&self, reply: &Reply, ids: &[String]) -> Vec<Value> {
        let rebuild = || {
            let words = (!reply.text.is_empty())
                .then(|| json!({"type": "message", "role": "assistant", "content": reply.text}));
            words
                .into_iter()
                .chain(reply.calls.iter().map(|call| json!({"type": "function_call", "name": call.name})))
                .collect()
        };
        let mut output: Vec<Value> = reply.echo.as_ref().map_or_else(rebuild, |echo| items(echo).to_vec());
        for ((item, call), id) in
            output.iter_mut().filter(|item| item["type"] == "function_call").zip(&reply.calls).zip(ids)
        {
            item["call_id"] = id.as_str().into();
            if !serde_json::from_str::<Value>(text(&item["arguments"])).is_ok_and(|arguments| arguments.is_object()) {
                item["arguments"] = sendable(call).to_string().into();
            }
        }
        // Reasoning that was cut off before the item it led to is rejected.
        while output.pop_if(|last| last["type"] == "reasoning").is_some() {}
        output
    }

    fn results(&self, results: &[ToolResult], ids: &[String]) -> Vec<Value> {
        results
            .iter()
            .zip(ids)
            .map(|(result, id)| json!({"type": "function_call_output", "call_id": id, "output": result.content}))
            .collect()
    }

    fn read(&self, body: &Value) -> Option<Reply> {
        let output =
            body["output"].as_array().filter(|_| matches!(text(&body["status"]), "completed" | "incomplete" | ""))?;
        let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        let words = |message: &Value| {
            items(&message["content"])
                .iter()
                .flat_map(|part| [text(&part["text"]), text(&part["refusal"])])
                .collect::<String>()
        };
        let refused =
            of_type("message").flat_map(|message| items(&message["content"])).any(|part| part["type"] == "refusal");
        let call = |item: &Value| ToolCall {
            id: text(&item["call_id"]).to_owned(),
            name: text(&item["name"]).to_owned(),
            arguments: read_arguments(&item["arguments"]),
        };
        let is_plain = |(position, item): (usize, &Value)| {
            (item["type"] == "function_call" && item["namespace"].is_null())
                || (item["type"] == "message" && position == 0 && item["phase"].is_null())
        };
        let usage = &body["usage"];
        let reply = Reply {
            text: of_type("message").map(words).collect::<Vec<_>>().join("\n"),
            calls: of_type("function_call").map(call).collect(),
            stop: match text(&body["status"]) {
                _ if refused => Stop::Refused,
                "incomplete" => Stop::Truncated,
                _ => Stop::Finished,
            },
            echo: (!output.iter().enumerate().all(is_plain)).then(|| output.clone().into()),
            usage: Usage {
                input: tokens(&usage["input_tokens"]),
                output: output_tokens(usage, "input_tokens", "output_tokens"),
                cache_read: tokens(&usage["input_tokens_details"]["cached_tokens"]),
                cache_write: tokens(&usage["input_tokens_details"]["cache_write_tokens"]),
            },
            ..Reply::default()
        };
        Some(if refused { reply } else { reply.ended_by(text(&body["incomplete_details"]["reason"])) })
    }
}
