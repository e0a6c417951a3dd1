//! OpenAI Chat Completions, and the servers that imitate it.

use serde_json::{Map, Value, json};

use super::api::{Api, sendable, tokens};
use super::ending::says_bad_call;
use super::{Connection, Provider};
use crate::base::support::json::{as_text, items, text};
use crate::base::tools::Tool;
use crate::evaluate::transcript::{Prompt, Stop, Usage, read_arguments};
use crate::wire::model::{Reply, ToolCall, ToolResult};

/// Fields that the server which sent them wants back, on a message or on a call.
const ECHOED: [&str; 5] = ["reasoning_content", "reasoning", "reasoning_details", "extra_content", "thought_signature"];

pub const PROVIDER: Provider = Provider {
    prefix: "openai",
    api: &ChatCompletions,
    usual_address: "https://api.openai.com/v1",
    address_variable: "OPENAI_BASE_URL",
    read_address: str::to_owned,
    route: "/chat/completions",
    key_variables: &["OPENAI_API_KEY"],
    needs_key: true,
    headers,
    headers_variable: Some("OPENAI_CUSTOM_HEADERS"),
    usual_jobs: 8,
    // Only the models that charge for a write to the cache report one.
    cache_price_factors: (1.0, 1.25),
};

fn headers(connection: &Connection<'_>) -> Vec<(&'static str, String)> {
    let account = [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")];
    let account = account.map(|(header, variable)| Some((header, connection.environment.text(variable)?.to_owned())));
    connection.authorization().into_iter().chain(account.into_iter().flatten()).collect()
}

struct ChatCompletions;

/// Some servers count reasoning in the total alone, and it is paid for as output.
pub fn output_tokens(usage: &Value, input_key: &str, output_key: &str) -> u64 {
    let beyond_input =
        usage[input_key].is_number().then(|| tokens(&usage["total_tokens"]).saturating_sub(tokens(&usage[input_key])));
    tokens(&usage[output_key]).max(beyond_input.unwrap_or(0))
}

/// A tool as both OpenAI APIs describe it.
pub fn function(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": tool.description, "parameters": tool.input_schema})
}

/// The `tools` of either OpenAI API, and the switch that goes with them.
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

impl Api for ChatCompletions {
    fn reply_key(&self) -> &'static str {
        "choices"
    }
    fn settings(&self, prompt: &Prompt) -> Map<String, Value> {
        let mut body = tool_settings(prompt, |tool| {
            let mut function = function(tool);
            if tool.strict {
                function["strict"] = true.into();
            }
            json!({"type": "function", "function": function})
        });
        if let Some(schema) = &prompt.answer_schema {
            let format =
                json!({"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}});
            body.insert("response_format".into(), format);
        }
        body
    }

    /// OpenAI's own API and Azure's want `max_completion_tokens`; most other servers know only `max_tokens`.
    fn token_limit_key(&self, url: &reqwest::Url) -> &'static str {
        let is_openai_itself =
            url.host_str().is_some_and(|host| host.ends_with(".openai.com") || host.ends_with(".azure.com"));
        if is_openai_itself { "max_completion_tokens" } else { "max_tokens" }
    }

    fn conversation_key(&self) -> &'static str {
        "messages"
    }

    fn preamble(&self, prompt: &Prompt) -> Option<Value> {
        (!prompt.system.is_empty()).then(|| json!({"role": "system", "content": prompt.system}))
    }

    fn ids_may_repeat(&self) -> bool {
        true
    }

    fn reply(&self, reply: &Reply, ids: &[String]) -> Vec<Value> {
        let echo = reply.echo.as_ref().unwrap_or(&Value::Null);
        let with_extras = |mut ours: Value, extras: &Value| {
            for (key, value) in extras.as_object().into_iter().flatten() {
                ours[key] = value.clone();
            }
            ours
        };
        // Some servers reject a message with nothing in it, and others two of the customer's in a row.
        let content = match (reply.text.trim().is_empty(), reply.calls.is_empty()) {
            (false, _) => reply.text.as_str().into(),
            (true, false) => Value::Null,
            (true, true) => "…".into(),
        };
        let mut message = with_extras(json!({"role": "assistant", "content": content}), &echo["message"]);
        if !reply.calls.is_empty() {
            let call = |(index, (call, id)): (usize, (&ToolCall, &String))| {
                let function = json!({"name": call.name, "arguments": sendable(call).to_string()});
                with_extras(json!({"id": id, "type": "function", "function": function}), &echo["calls"][index])
            };
            message["tool_calls"] = reply.calls.iter().zip(ids).enumerate().map(call).collect();
        }
        vec![message]
    }

    fn results(&self, results: &[ToolResult], ids: &[String]) -> Vec<Value> {
        results
            .iter()
            .zip(ids)
            .map(|(result, id)| json!({"role": "tool", "tool_call_id": id, "content": result.content}))
            .collect()
    }

    fn read(&self, body: &Value) -> Option<Reply> {
        let choice = &body["choices"][0];
        let message = &choice["message"];
        if !matches!(message["tool_calls"], Value::Null | Value::Array(_)) {
            return None;
        }
        let call = |id: &Value, function: &Value| ToolCall {
            id: text(id).to_owned(),
            name: text(&function["name"]).to_owned(),
            arguments: read_arguments(&function["arguments"]),
        };
        let listed = items(&message["tool_calls"]);
        let mut calls: Vec<ToolCall> = listed.iter().map(|listed| call(&listed["id"], &listed["function"])).collect();
        if calls.is_empty() && !text(&message["function_call"]["name"]).is_empty() {
            calls.push(call(&Value::Null, &message["function_call"]));
        }
        let refusal = text(&message["refusal"]);
        let parts =
            items(&message["content"]).iter().filter(|part| part["type"] == "text").map(|part| text(&part["text"]));

        let mut on_message = extras(message);
        on_message.extend(
            message
                .get("content")
                .filter(|content| !items(content).is_empty())
                .map(|parts| ("content".to_owned(), parts.clone())),
        );
        let on_calls: Vec<_> = listed.iter().map(extras).collect();
        let has_extras = !on_message.is_empty() || on_calls.iter().any(|extras| !extras.is_empty());
        let usage = &body["usage"];
        let reply = Reply {
            text: parts.chain([text(&message["content"]), refusal]).collect(),
            calls,
            stop: if refusal.is_empty() { Stop::Finished } else { Stop::Refused },
            echo: has_extras.then(|| json!({"message": on_message, "calls": on_calls})),
            usage: Usage {
                input: tokens(&usage["prompt_tokens"]),
                output: output_tokens(usage, "prompt_tokens", "completion_tokens"),
                cache_read: tokens(&usage["prompt_tokens_details"]["cached_tokens"]),
                cache_write: tokens(&usage["prompt_tokens_details"]["cache_write_tokens"]),
            },
            ..Reply::default()
        };
        // A gateway may smooth over what its provider said.
        let native = Some(&choice["native_finish_reason"]).filter(|native| says_bad_call(text(native)));
        let reason = native.unwrap_or(&choice["finish_reason"]);
        let reply = reply.ended_by(&if reason.is_null() { String::new() } else { as_text(reason) });
        // A filter may leave no message at all.
        let is_explained = reply.stop == Stop::Refused || reply.unparsed_call.is_some();
        (message.is_object() || (message.is_null() && is_explained)).then_some(reply)
    }
}

fn extras(object: &Value) -> Map<String, Value> {
    ECHOED.into_iter().filter(|key| !object[key].is_null()).map(|key| (key.to_owned(), object[key].clone())).collect()
}
