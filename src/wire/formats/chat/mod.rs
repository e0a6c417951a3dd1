//! OpenAI Chat Completions, and the servers that imitate it.

mod stream;

use reqwest::Url;
use serde_json::{Map, Value, json};

use super::address::{Target, fixed_target};
use super::ending::says_bad_call;
use super::format::{Format, Item, Memory, Request, RequestError};
use super::message::{HostedCall, Message, Reply};
use super::parts::{self, Addressed, Ids, sendable, tokens, with, words};
use super::provider::{Connection, Provider};
use super::request::merge_key;
use super::{key, openai, sse};
use crate::base::support::json::{as_text, items, text};
use crate::base::tools::{Tool, ToolCall, ToolResult};
use crate::evaluate::transcript::{Prompt, Stop, Usage};

const ROUTE: &str = "/chat/completions";
/// Fields that the server which sent them wants back, on a message or on a call.
const ECHOED: [&str; 5] = ["reasoning_content", "reasoning", "reasoning_details", "extra_content", "thought_signature"];

pub const PROVIDER: Provider = Provider {
    prefix: "openai",
    format: &Chat,
    imitates: &[],
    usual_address: "https://api.openai.com/v1",
    address_variables: &["OPENAI_BASE_URL"],
    region_variables: &[],
    read_address: str::to_owned,
    version_path: "",
    key_variables: &["OPENAI_API_KEY"],
    account_variables: &[],
    needs_key: true,
    takes_agents_token: false,
    credentials: |connection: &Connection<'_>| Vec::from_iter(connection.authorization()),
    account_headers: &[("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")],
    headers_variable: Some("OPENAI_CUSTOM_HEADERS"),
    usual_jobs: 8,
    cache_read_factor: 1.0,
    // Only the models that charge for a write to the cache report one.
    cache_write_factor: 1.25,
};

pub struct Chat;

impl Format for Chat {
    fn name(&self) -> &'static str {
        "Chat Completions"
    }

    fn provider(&self) -> &'static Provider {
        &PROVIDER
    }

    fn target(&self, path: &str) -> Option<Target> {
        fixed_target(path, ROUTE, &["/embeddings", "/moderations", "/models"])
    }

    fn route(&self) -> &'static str {
        ROUTE
    }

    fn conversation_key(&self) -> &'static str {
        "messages"
    }

    fn write_prompt(&self, prompt: &Prompt) -> Map<String, Value> {
        let mut body = openai::tool_settings(prompt, |tool| {
            let mut function = openai::function(tool);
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

    fn write_conversation(&self, prompt: &Prompt, history: &[Message]) -> Vec<Value> {
        let mut messages = Vec::new();
        if !prompt.system.is_empty() {
            messages.push(json!({"role": "system", "content": prompt.system}));
        }
        for message in parts::with_ids(history, Ids::UniqueInReply) {
            match message {
                Addressed::User(said) => messages.push(json!({"role": "user", "content": said})),
                Addressed::Agent(reply, ids) => messages.push(write_reply(reply, &ids)),
                Addressed::Results(results, ids) => {
                    for (result, id) in results.iter().zip(ids) {
                        messages.push(json!({"role": "tool", "tool_call_id": id, "content": result.content}));
                    }
                }
            }
        }
        messages
    }

    /// OpenAI's own API and Azure's want `max_completion_tokens`; most other servers know only `max_tokens`.
    fn adapt_to(&self, url: &Url, body: &mut Value) {
        let host = url.host_str().unwrap_or_default();
        if (host.ends_with(".openai.com") || host.ends_with(".azure.com"))
            && let Some(limit) = body.as_object_mut().and_then(|fields| fields.shift_remove("max_tokens"))
        {
            body["max_completion_tokens"] = limit;
        }
    }

    fn admit(&self, request: &mut Request, _: &Memory) -> Result<(), RequestError> {
        parts::target_from_body(request);
        openai::refuse_choices(&request.body)?;
        parts::refuse_keys(&request.body, &[("functions", "send them as `tools`")])
    }

    fn system_key(&self) -> Option<&'static str> {
        None
    }

    fn read_system(&self, body: &Value) -> String {
        parts::system_text(&Value::Null, &body["messages"])
    }

    fn tool_places(&self, body: &Value) -> Vec<String> {
        parts::places(body, "/tools")
    }

    fn read_tool(&self, entry: &Value) -> Option<Tool> {
        openai::read_tool(entry)
    }

    fn read_conversation(&self, body: &Value) -> Vec<Item> {
        let mut read = Vec::new();
        for message in items(&body["messages"]) {
            match text(&message["role"]) {
                "user" => read.push(Item::User(words(&message["content"]))),
                "assistant" => {
                    read.push(Item::Reply(words(&message["content"])));
                    read.extend(items(&message["tool_calls"]).iter().map(read_call).map(Item::Call));
                }
                "tool" => {
                    let result = ToolResult { content: words(&message["content"]), is_error: false };
                    read.push(Item::Result { call_id: text(&message["tool_call_id"]).to_owned(), result });
                }
                _ => {}
            }
        }
        read
    }

    fn set_system(&self, body: &mut Value, system: &str) {
        let replaced = parts::take_opening_system(&mut body["messages"]);
        let role = replaced.first().map_or("system", |first| text(&first["role"]));
        if !system.is_empty()
            && let Some(messages) = body["messages"].as_array_mut()
        {
            messages.insert(0, json!({"role": role, "content": system}));
        }
    }

    fn write_tool(&self, entry: &mut Value, tool: &Tool) {
        openai::write_tool(entry, tool);
    }

    fn set_token_limit(&self, body: &mut Value, limit: u32) {
        openai::set_token_limit(body, limit, "max_tokens");
    }

    fn allow_one_call(&self, body: &mut Value) {
        openai::allow_one_call(body);
    }

    fn set_result(&self, message: &mut Value, result: &ToolResult) {
        message["content"] = result.content.as_str().into();
    }

    fn remove_calls(&self, response: &mut Value, is_gone: &mut dyn FnMut() -> bool) {
        parts::remove_calls(response, "/choices/0/message/tool_calls", |_| true, is_gone);
    }

    fn ask_for_usage(&self, body: &mut Value) {
        merge_key(body, "stream_options", &json!({"include_usage": true}));
    }

    fn conversation_essence(&self, body: &Value) -> Value {
        key::essence(&body["messages"])
    }

    fn write_events(&self, events: &[Value], _: &Target) -> Vec<u8> {
        sse::unnamed(events).into()
    }

    fn is_last_event(&self, event: &Value) -> bool {
        event == stream::DONE || !event["choices"][0]["finish_reason"].is_null()
    }

    fn is_unasked(&self, event: &Value, request: &Request) -> bool {
        let is_only_usage = event["usage"].is_object() && items(&event["choices"]).is_empty();
        is_only_usage && request.body["stream_options"]["include_usage"] != true
    }

    fn assemble(&self, events: &[Value]) -> Value {
        stream::assemble(events)
    }

    fn emit(&self, response: &Value) -> Vec<Value> {
        stream::emit(response)
    }

    fn read_reply(&self, body: &Value) -> Option<Reply> {
        let choice = &body["choices"][0];
        let message = &choice["message"];
        if !matches!(message["tool_calls"], Value::Null | Value::Array(_)) {
            return None;
        }
        let listed = items(&message["tool_calls"]);
        let mut calls: Vec<ToolCall> = listed.iter().map(read_call).collect();
        let legacy = &message["function_call"];
        if calls.is_empty() && !text(&legacy["name"]).is_empty() {
            calls.push(ToolCall::new("", text(&legacy["name"]), &legacy["arguments"]));
        }
        let refusal = text(&message["refusal"]);
        let parts =
            items(&message["content"]).iter().filter(|part| part["type"] == "text").map(|part| text(&part["text"]));

        let mut on_message = extras(message);
        if !items(&message["content"]).is_empty() {
            on_message.insert("content".to_owned(), message["content"].clone());
        }
        let on_calls: Vec<_> = listed.iter().map(extras).collect();
        let has_extras = !on_message.is_empty() || on_calls.iter().any(|extras| !extras.is_empty());
        let unknown_kind = listed.iter().find(|call| is_of_unknown_kind(call)).map(|call| as_text(&call["type"]));
        let calls_in_another =
            items(&body["choices"]).iter().skip(1).any(|other| !items(&other["message"]["tool_calls"]).is_empty());
        let usage = &body["usage"];
        let reply = Reply {
            text: parts.chain([text(&message["content"]), refusal]).collect(),
            calls,
            hosted: read_hosted(message),
            unreadable: unknown_kind.or(calls_in_another.then(|| "second choice".to_owned())),
            stop: if refusal.is_empty() { Stop::Finished } else { Stop::Refused },
            echo: has_extras.then(|| json!({"message": on_message, "calls": on_calls})),
            usage: Usage {
                input: tokens(&usage["prompt_tokens"]),
                output: openai::output_tokens(usage, "prompt_tokens", "completion_tokens"),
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

/// Groq lists what it ran. Of OpenAI's search there are only citations.
fn read_hosted(message: &Value) -> Vec<HostedCall> {
    let read = |run: &Value| HostedCall::new(run["name"].as_str().unwrap_or(text(&run["type"])), &run["arguments"]);
    let mut hosted: Vec<HostedCall> = items(&message["executed_tools"]).iter().map(read).collect();
    if hosted.is_empty() && items(&message["annotations"]).iter().any(|note| note["type"] == "url_citation") {
        hosted.push(HostedCall::new("web_search", &json!({})));
    }
    hosted
}

fn is_of_unknown_kind(listed: &Value) -> bool {
    !matches!(text(&listed["type"]), "" | "function" | "custom") && listed["function"].is_null()
}

fn read_call(listed: &Value) -> ToolCall {
    if let Some(custom) = listed.get("custom").filter(|custom| !text(&custom["name"]).is_empty()) {
        return ToolCall::new(text(&listed["id"]), text(&custom["name"]), &parts::free_text(&custom["input"]));
    }
    let function = &listed["function"];
    ToolCall::new(text(&listed["id"]), text(&function["name"]), &function["arguments"])
}

fn write_reply(reply: &Reply, ids: &[String]) -> Value {
    let echo = reply.echo.as_ref().unwrap_or(&Value::Null);
    // Some servers reject a message with nothing in it, and others two of the customer's in a row.
    let content = match (reply.text.trim().is_empty(), reply.calls.is_empty()) {
        (false, _) => reply.text.as_str().into(),
        (true, false) => Value::Null,
        (true, true) => "…".into(),
    };
    let mut message = with(&json!({"role": "assistant", "content": content}), echo["message"].clone());
    if !reply.calls.is_empty() {
        let call = |(index, (call, id)): (usize, (&ToolCall, &String))| {
            let function = json!({"name": call.name, "arguments": sendable(call).to_string()});
            with(&json!({"id": id, "type": "function", "function": function}), echo["calls"][index].clone())
        };
        message["tool_calls"] = reply.calls.iter().zip(ids).enumerate().map(call).collect();
    }
    message
}

/// The fields that the server wants back.
fn extras(object: &Value) -> Map<String, Value> {
    ECHOED.into_iter().filter(|key| !object[key].is_null()).map(|key| (key.to_owned(), object[key].clone())).collect()
}
