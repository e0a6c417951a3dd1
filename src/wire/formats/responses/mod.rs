//! OpenAI Responses, without server-side state.

mod calls;
mod memory;
mod stream;

use serde_json::{Map, Value, json};

use super::address::{Target, fixed_target};
use super::format::{Format, Item, Memory, Request, RequestError};
use super::message::{Message, Reply};
use super::parts::{self, Addressed, Ids, sendable, tokens, words};
use super::provider::Provider;
use super::{chat, key, openai};
use crate::base::support::json::{items, text};
use crate::base::tools::{Tool, ToolResult};
use crate::evaluate::transcript::{Prompt, Stop, Usage};

const ROUTE: &str = "/responses";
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
        fixed_target(path, ROUTE, &["/responses/input_tokens", "/responses/compact"])
    }

    fn route(&self) -> &'static str {
        ROUTE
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
        let mut input: Vec<Value> = Vec::new();
        for message in parts::with_ids(history, Ids::UniqueInConversation) {
            match message {
                Addressed::User(said) => input.push(json!({"role": "user", "content": said})),
                Addressed::Agent(reply, ids) => input.extend(write_reply(reply, &ids)),
                Addressed::Results(results, ids) => {
                    for (result, id) in results.iter().zip(ids) {
                        let is_free_text =
                            input.iter().rev().any(|item| item["call_id"] == id && item["type"] == "custom_tool_call");
                        let kind = if is_free_text { "custom_tool_call_output" } else { "function_call_output" };
                        input.push(json!({"type": kind, "call_id": id, "output": result.content}));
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
        memory::spell_out(request, memory)
    }

    fn system_key(&self) -> Option<&'static str> {
        Some("instructions")
    }

    fn read_system(&self, body: &Value) -> String {
        parts::system_text(&body["instructions"], &body["input"])
    }

    /// `additional_tools` and `tool_search_output` have a list of their own, and so has a namespace.
    fn tool_places(&self, body: &Value) -> Vec<String> {
        let adds_tools = |(_, item): &(usize, &Value)| item["tools"].is_array() && item["type"] != "mcp_list_tools";
        let added = items(&body["input"]).iter().enumerate().filter(adds_tools);
        let lists = ["/tools".to_owned()].into_iter().chain(added.map(|(index, _)| format!("/input/{index}/tools")));
        let with_members = |entry: String| [parts::places(body, &format!("{entry}/tools")), vec![entry]].concat();
        lists.flat_map(|list| parts::places(body, &list)).flat_map(with_members).collect()
    }

    fn read_tool(&self, entry: &Value) -> Option<Tool> {
        openai::read_tool(entry)
    }

    fn has_remote_tools(&self, body: &Value) -> bool {
        self.tool_places(body).iter().any(|place| body.pointer(place).is_some_and(|entry| entry["type"] == "mcp"))
    }

    fn read_conversation(&self, body: &Value) -> Vec<Item> {
        let mut read = Vec::new();
        for item in items(&body["input"]) {
            match text(&item["role"]) {
                "user" => read.push(Item::User(words(&item["content"]))),
                "assistant" => read.push(Item::Reply(words(&item["content"]))),
                _ => {
                    read.extend(
                        calls::read_call(item)
                            .into_iter()
                            .flat_map(|call| [Item::Reply(String::new()), Item::Call(call)]),
                    );
                    read.extend(
                        calls::read_result(item).map(|(id, result)| Item::Result { call_id: id.to_owned(), result }),
                    );
                }
            }
        }
        read
    }

    fn set_system(&self, body: &mut Value, system: &str) {
        parts::take_opening_system(&mut body["input"]);
        body["instructions"] = system.into();
    }

    fn write_tool(&self, entry: &mut Value, tool: &Tool) {
        openai::write_tool(entry, tool);
    }

    fn set_token_limit(&self, body: &mut Value, limit: u32) {
        openai::set_token_limit(body, limit, "max_output_tokens");
    }

    fn allow_one_call(&self, body: &mut Value) {
        openai::allow_one_call(body);
    }

    fn set_result(&self, item: &mut Value, result: &ToolResult) {
        item["output"] = result.content.as_str().into();
    }

    fn remove_calls(&self, response: &mut Value, is_gone: &mut dyn FnMut() -> bool) {
        let results = items(&response["output"]).iter().filter_map(calls::read_result);
        let answered: Vec<String> = results.map(|(id, _)| id.to_owned()).collect();
        let is_for_agent = |item: &Value| calls::read_call(item).is_some_and(|call| !answered.contains(&call.id));
        parts::remove_calls(response, "/output", is_for_agent, is_gone);
    }

    fn forget_stored(&self, response: &mut Value) {
        let kept = items(&response["output"]).iter().map(memory::without_stored_state).filter(|item| !item.is_null());
        *response = parts::with(response, json!({"output": kept.collect::<Value>()}));
    }

    fn conversation_essence(&self, body: &Value) -> Value {
        key::essence(&body["input"])
    }

    fn strip_echo(&self, sent: &mut Value) {
        set_echo(sent, None);
    }

    fn restore_echo(&self, sent: &mut Value, request: &Request) {
        set_echo(sent, Some(request));
    }

    fn remember(&self, response: &Value, request: &Request, is_replayed: bool, memory: &mut Memory) {
        memory::remember(request, response, is_replayed, memory);
    }

    fn is_last_event(&self, event: &Value) -> bool {
        stream::is_last(event)
    }

    fn assemble(&self, events: &[Value]) -> Value {
        stream::assemble(events)
    }

    fn emit(&self, response: &Value) -> Vec<Value> {
        stream::emit(response)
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
        let (commentary, rest): (Vec<&Value>, Vec<&Value>) =
            of_type("message").partition(|message| message["phase"] == "commentary");
        let mut reply = Reply {
            text: of_type("message").map(words).collect::<Vec<_>>().join("\n"),
            conclusion: (!commentary.is_empty() && !rest.is_empty()).then(|| rest.into_iter().map(words).collect()),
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
        calls::sort_into(&mut reply, output);
        Some(if refused { reply } else { reply.ended_by(text(&body["incomplete_details"]["reason"])) })
    }
}

/// Sets what a response, or the one in an event, repeats of this request.
fn set_echo(sent: &mut Value, request: Option<&Request>) {
    let response = if sent["response"].is_object() { &mut sent["response"] } else { sent };
    if let Some(echoed) = response.get_mut("tools") {
        let tools = request.filter(|request| request.body.get("tools").is_some());
        *echoed = tools.map_or(json!([]), |request| request.written_tools().clone());
    }
    if let Some(echoed) = response.get_mut("instructions") {
        *echoed = request.map(|request| request.body["instructions"].clone()).unwrap_or_default();
    }
}

fn write_reply(reply: &Reply, ids: &[String]) -> Vec<Value> {
    let mut output = reply.echo.as_ref().map_or_else(|| rebuild(reply), |echo| items(echo).to_vec());
    let calls = output.iter_mut().filter(|item| calls::read_call(item).is_some());
    for ((item, call), id) in calls.zip(&reply.calls).zip(ids) {
        item["call_id"] = id.as_str().into();
        if item["type"] == "function_call"
            && !serde_json::from_str::<Value>(text(&item["arguments"])).is_ok_and(|arguments| arguments.is_object())
        {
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
