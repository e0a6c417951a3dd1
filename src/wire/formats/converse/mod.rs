//! Amazon Bedrock's Converse API.

mod signature;
mod stream;

use std::collections::HashMap;

use serde_json::{Map, Number, Value, json};

use super::address::{MODEL, Target};
use super::chat;
use super::format::{Format, Item, Memory, Request, RequestError};
use super::message::{HostedCall, Message, Reply};
use super::parts::{self, Addressed, Ids, sendable, tokens, words};
use super::provider::Provider;
use super::request::merge_key;
use crate::base::support::json::{as_text, items, text};
use crate::base::tools::{Tool, ToolCall, ToolResult};
use crate::evaluate::transcript::{Prompt, Usage};
pub use signature::region_in;

pub const PROVIDER: Provider = Provider {
    prefix: "bedrock",
    format: &Converse,
    usual_address: "https://bedrock-runtime.{region}.amazonaws.com",
    address_variables: &[
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        "AWS_BEDROCK_RUNTIME_ENDPOINT",
        "ANTHROPIC_BEDROCK_BASE_URL",
    ],
    region_variables: &["AWS_REGION", "AWS_DEFAULT_REGION"],
    key_variables: &["AWS_BEARER_TOKEN_BEDROCK", signature::SECRET],
    account_variables: &[signature::SECRET, signature::KEY_ID, signature::SESSION, "AWS_SECURITY_TOKEN"],
    credentials: signature::credentials,
    account_headers: &[],
    headers_variable: None,
    cache_read_factor: 0.1,
    ..chat::PROVIDER
};

pub struct Converse;

impl Format for Converse {
    fn name(&self) -> &'static str {
        "Bedrock Converse"
    }

    fn provider(&self) -> &'static Provider {
        &PROVIDER
    }

    fn target(&self, path: &str) -> Option<Target> {
        let (model, action) = path.strip_prefix("/model/")?.rsplit_once('/')?;
        let is_side_call = match action {
            "converse" | "converse-stream" => false,
            "count-tokens" => true,
            "invoke" if model.contains("embed") || model.contains("rerank") => true,
            _ => return None,
        };
        let target = Target::of_model(model, format!("/model/{MODEL}/{action}"));
        Some(Target { is_streamed: action == "converse-stream", is_side_call, ..target })
    }

    fn route(&self) -> &'static str {
        "/model/{model}/converse"
    }

    fn conversation_key(&self) -> &'static str {
        "messages"
    }

    fn write_prompt(&self, prompt: &Prompt) -> Map<String, Value> {
        let mut body = json!({});
        let specify = |tool: &Tool| {
            let mut entry = json!({"toolSpec": {"name": tool.name, "inputSchema": {"json": {}}}});
            self.write_tool(&mut entry, tool);
            parts::set_or_remove(&mut entry["toolSpec"], "strict", tool.strict.then_some(true.into()));
            entry
        };
        if !prompt.tools.is_empty() {
            body["toolConfig"] = json!({"tools": prompt.tools.iter().map(specify).collect::<Value>()});
        }
        if let Some(schema) = &prompt.answer_schema {
            let schema = json!({"name": "answer", "schema": parts::without_least_lengths(schema).to_string()});
            body["outputConfig"] = json!({"textFormat": {"type": "json_schema", "structure": {"jsonSchema": schema}}});
        }
        self.set_system(&mut body, &prompt.system);
        parts::into_fields(body)
    }

    /// The roles have to take turns.
    fn write_conversation(&self, _: &Prompt, history: &[Message]) -> Vec<Value> {
        let mut messages: Vec<(&str, Vec<Value>)> = Vec::new();
        for message in parts::with_ids(history, Ids::UniqueInConversation) {
            let (role, blocks) = match message {
                Addressed::User(said) => ("user", vec![json!({"text": said})]),
                Addressed::Agent(reply, ids) => ("assistant", write_reply(reply, &ids)),
                Addressed::Results(results, ids) => ("user", results.iter().zip(&ids).map(write_result).collect()),
            };
            match messages.last_mut() {
                Some((last, content)) if *last == role => content.extend(blocks),
                _ if blocks.is_empty() => {}
                _ => messages.push((role, blocks)),
            }
        }
        messages.into_iter().map(|(role, content)| json!({"role": role, "content": content})).collect()
    }

    fn read_reply(&self, body: &Value) -> Option<Reply> {
        let content = body["output"]["message"]["content"].as_array()?;
        let said = |block: &Value| words(block.get("text").unwrap_or(&block["citationsContent"]["content"]));
        let (hosted, own): (Vec<&Value>, Vec<&Value>) =
            content.iter().filter_map(|block| block.get("toolUse")).partition(|call| is_hosted(call));
        let with_result = |call: &Value| {
            let mut results = content.iter().map(|block| &block["toolResult"]);
            let result = results.find(|result| result["toolUseId"] == call["toolUseId"]);
            HostedCall { call: read_call(call), result: result.map(read_result).unwrap_or_default() }
        };
        let is_plain = |block: &Value| block.get("text").is_some() || block.get("toolUse").is_some();
        let usage = &body["usage"];
        let cache_read = tokens(&usage["cacheReadInputTokens"]);
        let cache_write = tokens(&usage["cacheWriteInputTokens"]);
        let reply = Reply {
            text: content.iter().map(said).collect(),
            echo: (!hosted.is_empty() || !content.iter().all(is_plain)).then(|| content.clone().into()),
            calls: own.into_iter().map(read_call).collect(),
            hosted: hosted.into_iter().map(with_result).collect(),
            usage: Usage {
                input: tokens(&usage["inputTokens"]).saturating_add(cache_read).saturating_add(cache_write),
                output: tokens(&usage["outputTokens"]),
                cache_read,
                cache_write,
            },
            ..Reply::default()
        };
        Some(reply.ended_by(text(&body["stopReason"])))
    }

    fn admit(&self, _: &mut Request, _: &Memory) -> Result<(), RequestError> {
        Ok(())
    }

    fn system_key(&self) -> Option<&'static str> {
        Some("system")
    }

    fn tools_key(&self) -> &'static str {
        "toolConfig"
    }

    fn read_system(&self, body: &Value) -> String {
        parts::system_text(&body["system"], &body["messages"])
    }

    fn tool_places(&self, body: &Value) -> Vec<String> {
        let mut places = parts::places(body, "/toolConfig/tools");
        places.extend(parts::places_in_messages(body, "/toolAddition/tool"));
        places
    }

    fn read_tool(&self, entry: &Value) -> Option<Tool> {
        if let Some(name) = entry["systemTool"]["name"].as_str() {
            return Some(parts::built_in_tool(name));
        }
        let spec = &entry["toolSpec"];
        parts::read_tool(&parts::with(spec, json!({"json": spec["inputSchema"]["json"]})), "json")
    }

    fn write_tool(&self, entry: &mut Value, tool: &Tool) {
        let Some(spec) = entry.get_mut("toolSpec") else { return };
        // An empty description is invalid.
        parts::set_or_remove(spec, "description", (!tool.description.is_empty()).then(|| json!(tool.description)));
        parts::set_or_remove(spec, "inputSchema", Some(json!({"json": tool.input_schema})));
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
                read.extend(block.get("toolUse").filter(|call| !is_hosted(call)).map(read_call).map(Item::Call));
                if let Some(result) = block.get("toolResult") {
                    read.push(Item::Result { call_id: as_text(&result["toolUseId"]), result: read_result(result) });
                }
            }
        }
        read
    }

    fn set_model(&self, _: &mut Value, _: &str) {}

    fn set_system(&self, body: &mut Value, system: &str) {
        parts::set_or_remove(body, "system", (!system.trim().is_empty()).then(|| json!([{"text": system}])));
    }

    fn set_token_limit(&self, body: &mut Value, limit: u32) {
        merge_key(body, "inferenceConfig", &json!({"maxTokens": limit}));
    }

    fn set_temperature(&self, body: &mut Value, temperature: &Number) {
        merge_key(body, "inferenceConfig", &json!({"temperature": temperature}));
    }

    fn blocks_key(&self) -> Option<&'static str> {
        Some("content")
    }

    fn set_result(&self, block: &mut Value, result: &ToolResult) {
        *block = write_result((result, &as_text(&block["toolResult"]["toolUseId"])));
    }

    fn remove_calls(&self, response: &mut Value, is_gone: &mut dyn FnMut() -> bool) {
        let is_for_agent = |block: &Value| block.get("toolUse").is_some_and(|call| !is_hosted(call));
        parts::remove_calls(response, "/output/message/content", is_for_agent, is_gone);
    }

    fn conversation_essence(&self, body: &Value) -> Value {
        let mut ordinals = HashMap::new();
        let mut essence = Vec::new();
        for message in items(&body["messages"]) {
            let mut blocks = Vec::new();
            for block in items(&message["content"]) {
                if let Some(call) = block.get("toolUse") {
                    ordinals.insert(text(&call["toolUseId"]), (essence.len(), blocks.len()));
                }
                if block.get("reasoningContent").is_none() && block.get("cachePoint").is_none() {
                    let answers = block.get("toolResult").and_then(|result| ordinals.get(text(&result["toolUseId"])));
                    blocks.push((answers.copied(), parts::without(block, &["toolUseId"], 2)));
                }
            }
            // Tools that run side by side finish in any order.
            blocks.sort_by_key(|(answers, _)| *answers);
            essence.push(json!([message["role"], blocks]));
        }
        essence.into()
    }

    fn stream_type(&self, _: &Target) -> &'static str {
        "application/vnd.amazon.eventstream"
    }

    fn read_events(&self, stream: &[u8]) -> Vec<Value> {
        stream::read_frames(stream)
    }

    fn write_events(&self, events: &[Value], _: &Target) -> Vec<u8> {
        stream::write_frames(events)
    }

    fn error_in_event(&self, event: &Value) -> Option<Value> {
        let (kind, error) = parts::fields(event).find(|(kind, _)| stream::is_exception(kind))?;
        Some(json!({"type": kind, "message": error["message"]}))
    }

    fn is_last_event(&self, event: &Value) -> bool {
        event.get("messageStop").is_some()
    }

    fn assemble(&self, events: &[Value]) -> Value {
        stream::assemble(events)
    }

    fn emit(&self, response: &Value) -> Vec<Value> {
        stream::emit(response)
    }

    fn error_body(&self, _: u16, message: &str) -> Value {
        json!({"message": message})
    }
}

fn is_hosted(call: &Value) -> bool {
    call["type"] == "server_tool_use"
}

fn read_call(call: &Value) -> ToolCall {
    ToolCall::new(text(&call["toolUseId"]), text(&call["name"]), &call["input"])
}

fn read_result(result: &Value) -> ToolResult {
    let blocks = items(&result["content"]).iter().filter_map(|block| block.get("text").or(block.get("json")));
    ToolResult { content: blocks.map(as_text).collect::<Vec<_>>().join("\n"), is_error: result["status"] == "error" }
}

fn write_reply(reply: &Reply, ids: &[String]) -> Vec<Value> {
    let rebuilt = || {
        let calls = reply.calls.iter().map(|call| json!({"toolUse": {"name": call.name}}));
        [json!({"text": reply.text})].into_iter().chain(calls).collect()
    };
    let mut content: Vec<Value> = reply.echo.as_ref().map_or_else(rebuilt, |echo| items(echo).to_vec());
    // Blank text blocks are rejected, even the model's own.
    content.retain(|block| block["text"].as_str().is_none_or(|words| !words.trim().is_empty()));
    let uses = content.iter_mut().filter_map(|block| block.get_mut("toolUse")).filter(|call| !is_hosted(call));
    for ((used, call), id) in uses.zip(&reply.calls).zip(ids) {
        // A name that the model made up has to fit the API's pattern too.
        let fit = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let name: String = text(&used["name"]).chars().map(fit).take(64).collect();
        *used = parts::with(used, json!({"toolUseId": id, "name": name, "input": sendable(call)}));
    }
    content
}

fn write_result((result, id): (&ToolResult, &String)) -> Value {
    let words = if result.content.trim().is_empty() { "…" } else { &result.content };
    let mut block = json!({"toolUseId": id, "content": [{"text": words}]});
    parts::set_or_remove(&mut block, "status", result.is_error.then(|| json!("error")));
    json!({"toolResult": block})
}
