//! OpenAI Responses, without server-side state.

mod memory;
mod stream;

use serde_json::{Map, Value, json};

use super::format::{Format, Item, Memory, Request, RequestError, Target};
use super::message::{Message, Reply};
use super::parts::{self, Addressed, Ids, sendable, tokens, words};
use super::provider::Provider;
use super::{chat, key, openai};
use crate::base::support::json::{items, text};
use crate::base::tools::{Tool, ToolCall, ToolResult};
use crate::evaluate::transcript::{Prompt, Stop, Usage};

const ROUTE: &str = "/responses";
/// The keys of a response that only repeat its request.
const ECHOED: [&str; 2] = ["tools", "instructions"];
const UNSUPPORTED: [(&str, &str); 2] = [
    ("conversation", "send the history, or chain with `previous_response_id`"),
    ("background", "turn it off for the test"),
];

pub const PROVIDER: Provider = Provider { prefix: "openai-responses", format: &Responses, ..chat::PROVIDER };

pub struct Responses;

impl Format for Responses {
    fn name(&self) -> &'static str {
        "Responses"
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

    fn conversation_key(&self) -> &'static str {
        "input"
    }

    fn write_prompt(&self, prompt: &Prompt) -> Map<String, Value> {
        let mut body = openai::tool_settings(prompt, |tool| {
            let mut flat = openai::function(tool);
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

    fn write_conversation(&self, _: &Prompt, history: &[Message]) -> Vec<Value> {
        let mut input = Vec::new();
        for message in parts::with_ids(history, Ids::UniqueInConversation) {
            match message {
                Addressed::User(said) => input.push(json!({"role": "user", "content": said})),
                Addressed::Agent(reply, ids) => input.extend(write_reply(reply, &ids)),
                Addressed::Results(results, ids) => {
                    for (result, id) in results.iter().zip(ids) {
                        input.push(json!({"type": "function_call_output", "call_id": id, "output": result.content}));
                    }
                }
            }
        }
        input
    }

    fn admit(&self, request: &mut Request, memory: &Memory) -> Result<(), RequestError> {
        parts::target_from_body(request);
        let body = &mut request.body;
        parts::refuse_keys(body, &UNSUPPORTED)?;
        openai::refuse_choices(body)?;
        match &body["input"] {
            Value::Null => body["input"] = json!([]),
            Value::String(said) => body["input"] = json!([{"role": "user", "content": said}]),
            _ => {}
        }
        memory::spell_out(body, memory)
    }

    fn system_key(&self) -> Option<&'static str> {
        Some("instructions")
    }

    fn read_system(&self, body: &Value) -> String {
        parts::system_text(&body["instructions"], &body["input"])
    }

    fn read_tools(&self, body: &Value) -> Result<Vec<Tool>, RequestError> {
        openai::read_tools(body)
    }

    fn read_conversation(&self, body: &Value) -> Vec<Item> {
        let mut read = Vec::new();
        for item in items(&body["input"]) {
            match (text(&item["type"]), text(&item["role"])) {
                (_, "user") => read.push(Item::User(words(&item["content"]))),
                (_, "assistant") => read.push(Item::Reply),
                ("function_call", _) => read.extend([Item::Reply, Item::Call(read_call(item))]),
                ("function_call_output", _) => {
                    let result = ToolResult { content: words(&item["output"]), is_error: false };
                    read.push(Item::Result { call_id: text(&item["call_id"]).to_owned(), result });
                }
                _ => {}
            }
        }
        read
    }

    fn set_system(&self, body: &mut Value, system: &str) {
        parts::take_opening_system(&mut body["input"]);
        body["instructions"] = system.into();
    }

    fn set_tool(&self, body: &mut Value, tool: &Tool) {
        openai::set_tool(body, tool);
    }

    fn set_token_limit(&self, body: &mut Value, limit: u32) {
        openai::set_token_limit(body, limit, "max_output_tokens");
    }

    fn allow_one_call(&self, body: &mut Value) {
        openai::allow_one_call(body);
    }

    fn conversation_essence(&self, body: &Value) -> Value {
        key::essence(&body["input"])
    }

    fn strip_echo(&self, response: &mut Value) {
        for key in ECHOED {
            if let Some(echoed) = response.get_mut(key) {
                *echoed = Value::Null;
            }
        }
    }

    fn deliver(&self, response: &mut Value, request: &Request, is_replayed: bool, memory: &mut Memory) {
        memory::remember(&request.body, response, is_replayed, memory);
        for key in ECHOED {
            let unset = if key == "tools" { json!([]) } else { Value::Null };
            if let Some(echoed) = response.get_mut(key) {
                *echoed = request.body.get(key).cloned().unwrap_or(unset);
            }
        }
    }

    fn assemble(&self, events: &[Value]) -> Option<Value> {
        stream::assemble(events)
    }

    fn emit(&self, response: &Value, _: &Request) -> Vec<u8> {
        stream::emit(response).into()
    }

    fn read_reply(&self, body: &Value) -> Option<Reply> {
        if !matches!(text(&body["status"]), "completed" | "incomplete" | "") {
            return None;
        }
        let output = body["output"].as_array()?;
        let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        let words = |message: &Value| {
            items(&message["content"])
                .iter()
                .flat_map(|part| [text(&part["text"]), text(&part["refusal"])])
                .collect::<String>()
        };
        let refused =
            of_type("message").flat_map(|message| items(&message["content"])).any(|part| part["type"] == "refusal");

        let is_plain = |(position, item): (usize, &Value)| {
            (item["type"] == "function_call" && item["namespace"].is_null())
                || (item["type"] == "message" && position == 0 && item["phase"].is_null())
        };
        let usage = &body["usage"];
        let reply = Reply {
            text: of_type("message").map(words).collect::<Vec<_>>().join("\n"),
            calls: of_type("function_call").map(read_call).collect(),
            stop: match text(&body["status"]) {
                _ if refused => Stop::Refused,
                "incomplete" => Stop::Truncated,
                _ => Stop::Finished,
            },
            echo: (!output.iter().enumerate().all(is_plain)).then(|| output.clone().into()),
            usage: Usage {
                input: tokens(&usage["input_tokens"]),
                output: openai::output_tokens(usage, "input_tokens", "output_tokens"),
                cache_read: tokens(&usage["input_tokens_details"]["cached_tokens"]),
                cache_write: tokens(&usage["input_tokens_details"]["cache_write_tokens"]),
            },
            ..Reply::default()
        };
        Some(if refused { reply } else { reply.ended_by(text(&body["incomplete_details"]["reason"])) })
    }
}

fn read_call(item: &Value) -> ToolCall {
    ToolCall::new(text(&item["call_id"]), text(&item["name"]), &item["arguments"])
}

fn write_reply(reply: &Reply, ids: &[String]) -> Vec<Value> {
    let mut output = reply.echo.as_ref().map_or_else(|| rebuild(reply), |echo| items(echo).to_vec());
    let calls = output.iter_mut().filter(|item| item["type"] == "function_call");
    for ((item, call), id) in calls.zip(&reply.calls).zip(ids) {
        item["call_id"] = id.as_str().into();
        if !serde_json::from_str::<Value>(text(&item["arguments"])).is_ok_and(|arguments| arguments.is_object()) {
            item["arguments"] = sendable(call).to_string().into();
        }
    }
    // Reasoning that was cut off before the item it led to is rejected.
    while output.pop_if(|last| last["type"] == "reasoning").is_some() {}
    output
}

fn rebuild(reply: &Reply) -> Vec<Value> {
    let mut output = Vec::new();
    if !reply.text.is_empty() {
        output.push(json!({"type": "message", "role": "assistant", "content": reply.text}));
    }
    output.extend(reply.calls.iter().map(|call| json!({"type": "function_call", "name": call.name})));
    output
}
