//! Google's Gemini API, `generateContent`.

mod stream;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Number, Value, json};

use super::address::{MODEL, Target};
use super::format::{Format, Item, Memory, Request, RequestError};
use super::message::{HostedCall, Message, Reply};
use super::parts::{self, Addressed, Ids, items_mut, sendable, tokens, words};
use super::provider::{Connection, Provider};
use super::request::merge_key;
use super::{chat, sse};
use crate::base::support::json::{as_text, items, parse_foreign, text, to_bytes};
use crate::base::support::text::pattern;
use crate::base::tools::{Tool, ToolCall, ToolResult, camel_case};
use crate::evaluate::transcript::{Prompt, Stop, Usage};

const SIDE_ACTIONS: [&str; 5] = ["embedContent", "batchEmbedContents", "countTokens", "computeTokens", "predict"];
/// Google's word for a call that no model made, and that so has no signature.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub const PROVIDER: Provider = Provider {
    prefix: "gemini",
    format: &Gemini,
    imitates: &[(&chat::Chat, &AS_CHAT)],
    usual_address: "https://generativelanguage.googleapis.com",
    read_address: str::to_owned,
    version_path: "/v1beta",
    credentials: |connection: &Connection<'_>| Vec::from_iter(connection.key_as("x-goog-api-key")),
    cache_read_factor: 0.1,
    ..AS_CHAT
};

/// Its imitation of Chat Completions.
const AS_CHAT: Provider = Provider {
    prefix: "gemini",
    usual_address: "https://generativelanguage.googleapis.com/v1beta/openai",
    address_variables: &["GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"],
    key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    account_headers: &[],
    headers_variable: None,
    ..chat::PROVIDER
};

pub struct Gemini;

impl Format for Gemini {
    fn name(&self) -> &'static str {
        "Gemini"
    }

    fn provider(&self) -> &'static Provider {
        &PROVIDER
    }

    fn target(&self, path: &str) -> Option<Target> {
        static PATH: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(/v1(?:beta|alpha)?)/models(?:/([^/:]+)(?::([A-Za-z]+))?)?$"));
        let parts = PATH.captures(path)?;
        let part = |index| parts.get(index).map_or("", |found| found.as_str());
        let (route, is_side_call) = match (part(2), part(3)) {
            ("", _) => ("/models".to_owned(), true),
            (_, "") => (format!("/models/{MODEL}"), true),
            (_, action @ ("generateContent" | "streamGenerateContent")) => (format!("/models/{MODEL}:{action}"), false),
            (_, action) => (SIDE_ACTIONS.contains(&action).then(|| format!("/models/{MODEL}:{action}"))?, true),
        };
        let is_streamed = part(3) == "streamGenerateContent";
        Some(Target { prefix: part(1).to_owned(), is_streamed, is_side_call, ..Target::of_model(part(2), route) })
    }

    fn route(&self) -> &'static str {
        "/models/{model}:generateContent"
    }

    fn own_header(&self) -> Option<&'static str> {
        Some("x-goog-api-key")
    }

    fn conversation_key(&self) -> &'static str {
        "contents"
    }

    fn write_prompt(&self, prompt: &Prompt) -> Map<String, Value> {
        let mut body = json!({});
        if !prompt.tools.is_empty() {
            let declare = |tool: &Tool| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.input_schema});
            body["tools"] = json!([{"functionDeclarations": prompt.tools.iter().map(declare).collect::<Value>()}]);
        }
        if let Some(schema) = &prompt.answer_schema {
            body["generationConfig"] = json!({"responseMimeType": "application/json", "responseJsonSchema": schema});
        }
        self.set_system(&mut body, &prompt.system);
        parts::into_fields(body)
    }

    fn write_conversation(&self, _: &Prompt, history: &[Message]) -> Vec<Value> {
        let mut contents = Vec::new();
        let mut calls = &[][..];
        for message in parts::with_ids(history, Ids::UniqueInReply) {
            let (role, parts) = match message {
                Addressed::User(said) => ("user", vec![json!({"text": said})]),
                Addressed::Agent(reply, _) => {
                    calls = &reply.calls[..];
                    ("model", write_reply(reply))
                }
                Addressed::Results(results, _) => ("user", calls.iter().zip(results).map(write_result).collect()),
            };
            if !parts.is_empty() {
                contents.push(json!({"role": role, "parts": parts}));
            }
        }
        contents
    }

    fn read_reply(&self, body: &Value) -> Option<Reply> {
        let candidate = &body["candidates"][0];
        let is_blocked = body["promptFeedback"]["blockReason"].is_string();
        if !candidate.is_object() && !is_blocked {
            return None;
        }
        let parts = items(&candidate["content"]["parts"]);
        let usage = &body["usageMetadata"];
        let sum = |keys: [&str; 2]| tokens(&usage[keys[0]]).saturating_add(tokens(&usage[keys[1]]));
        let is_signed = parts.iter().any(|part| part["thoughtSignature"].is_string());
        let reply = Reply {
            text: parts.iter().filter(|part| part["thought"] != true).map(|part| text(&part["text"])).collect(),
            calls: parts.iter().filter_map(|part| part.get("functionCall")).map(read_call).collect(),
            hosted: read_hosted(candidate),
            unreadable: unread_call(body).map(str::to_owned),
            stop: if is_blocked { Stop::Refused } else { Stop::Finished },
            echo: is_signed.then(|| parts.into()),
            usage: Usage {
                input: sum(["promptTokenCount", "toolUsePromptTokenCount"]),
                output: sum(["candidatesTokenCount", "thoughtsTokenCount"]),
                cache_read: tokens(&usage["cachedContentTokenCount"]),
                cache_write: 0,
            },
            ..Reply::default()
        };
        Some(reply.ended_by(text(&candidate["finishReason"])))
    }

    /// The API takes each key in two spellings, and a single item for a list.
    fn admit(&self, request: &mut Request, _: &Memory) -> Result<(), RequestError> {
        let body = &mut request.body;
        to_camel_case(body);
        for (list, inner_list) in [("contents", "parts"), ("tools", "functionDeclarations")] {
            to_list(body, list);
            for item in items_mut(body, list) {
                to_camel_case(item);
                to_list(item, inner_list);
                items_mut(item, inner_list).for_each(to_camel_case);
            }
        }
        body.get_mut("generationConfig").map(to_camel_case);
        if parts::is_above_one(&body["generationConfig"]["candidateCount"]) {
            return Err(RequestError::Unsupported { what: "`candidateCount` above 1".into(), remedy: "ask for one" });
        }
        parts::refuse_keys(body, &[("cachedContent", "turn context caching off for the test")])
    }

    fn system_key(&self) -> Option<&'static str> {
        Some("systemInstruction")
    }

    fn read_system(&self, body: &Value) -> String {
        let instruction = &body["systemInstruction"];
        let parts = instruction.get("parts").unwrap_or(instruction);
        words(parts.get("text").unwrap_or(parts))
    }

    fn tool_places(&self, body: &Value) -> Vec<String> {
        let of_entry = |entry: String| {
            let declared = parts::places(body, &format!("{entry}/functionDeclarations"));
            let keys = body.pointer(&entry).and_then(Value::as_object).into_iter().flat_map(Map::keys);
            let is_hosted = keys.into_iter().any(|key| key != "functionDeclarations");
            declared.into_iter().chain(is_hosted.then_some(entry))
        };
        parts::places(body, "/tools").into_iter().flat_map(of_entry).collect()
    }

    fn read_tool(&self, entry: &Value) -> Option<Tool> {
        if entry.get("name").is_some() {
            return parts::read_tool(entry, schema_key(entry));
        }
        let kind = entry.as_object()?.keys().find(|key| *key != "functionDeclarations")?;
        Some(parts::built_in_tool(&to_snake_case(kind)))
    }

    fn write_tool(&self, entry: &mut Value, tool: &Tool) {
        parts::describe(entry, tool, schema_key(entry));
    }

    fn has_remote_tools(&self, body: &Value) -> bool {
        items(&body["tools"]).iter().any(|entry| entry.get("mcpServers").is_some())
    }

    fn read_conversation(&self, body: &Value) -> Vec<Item> {
        // Most calls have no id, and are answered in order.
        let key = |part: &Value| part.get("id").map_or_else(|| as_text(&part["name"]), as_text);
        let mut read = Vec::new();
        for content in items(&body["contents"]) {
            let is_reply = content["role"] == "model";
            let said =
                items(&content["parts"]).iter().filter(|part| part["thought"] != true).map(|part| text(&part["text"]));
            read.push(if is_reply { Item::Reply(said.collect()) } else { Item::User(words(&content["parts"])) });
            for part in items(&content["parts"]) {
                if let Some(call) = part.get("functionCall") {
                    read.push(Item::Call(ToolCall { id: key(call), ..read_call(call) }));
                }
                if let Some(response) = part.get("functionResponse") {
                    read.push(Item::Result { call_id: key(response), result: read_result(&response["response"]) });
                }
            }
        }
        read
    }

    fn set_model(&self, _: &mut Value, _: &str) {}

    fn set_system(&self, body: &mut Value, system: &str) {
        let instruction = (!system.trim().is_empty()).then(|| json!({"parts": [{"text": system}]}));
        parts::set_or_remove(body, "systemInstruction", instruction);
    }

    fn set_token_limit(&self, body: &mut Value, limit: u32) {
        merge_key(body, "generationConfig", &json!({"maxOutputTokens": limit}));
    }

    fn set_temperature(&self, body: &mut Value, temperature: &Number) {
        merge_key(body, "generationConfig", &json!({"temperature": temperature}));
    }

    fn blocks_key(&self) -> Option<&'static str> {
        Some("parts")
    }

    fn set_result(&self, part: &mut Value, result: &ToolResult) {
        let key = if result.is_error { "error" } else { "output" };
        parts::set_or_remove(&mut part["functionResponse"], "response", Some(json!({key: result.content})));
    }

    fn remove_calls(&self, response: &mut Value, is_gone: &mut dyn FnMut() -> bool) {
        parts::remove_calls(
            response,
            "/candidates/0/content/parts",
            |part| part.get("functionCall").is_some(),
            is_gone,
        );
    }

    fn conversation_essence(&self, body: &Value) -> Value {
        let mut essence: Vec<(&str, Value)> = Vec::new();
        for content in items(&body["contents"]) {
            let role = content["role"].as_str().unwrap_or("user");
            let start = essence.len();
            for part in items(&content["parts"]).iter().filter(|part| part["thought"] != true) {
                // Clients differ in whether they join the pieces of a streamed text.
                match (essence.last_mut(), part["text"].as_str()) {
                    (_, Some("")) => {}
                    (Some(("model", Value::String(so_far))), Some(more)) if role == "model" => *so_far += more,
                    (_, Some(words)) => essence.push((role, words.into())),
                    (_, None) => essence.push((role, parts::without(part, &["id", "thoughtSignature"], 2))),
                }
            }
            essence[start..].sort_by_key(|(_, part)| text(&part["functionResponse"]["name"]).to_owned());
        }
        json!(essence)
    }

    fn stream_type(&self, target: &Target) -> &'static str {
        if is_sse(target) { sse::CONTENT_TYPE } else { "application/json" }
    }

    fn read_events(&self, stream: &[u8]) -> Vec<Value> {
        match parse_foreign(&String::from_utf8_lossy(stream)) {
            Ok(Value::Array(events)) => events,
            _ => sse::events(stream),
        }
    }

    fn write_events(&self, events: &[Value], target: &Target) -> Vec<u8> {
        if is_sse(target) { sse::unnamed(events).into() } else { to_bytes(&events) }
    }

    fn is_last_event(&self, event: &Value) -> bool {
        event["candidates"][0]["finishReason"].is_string() || event["promptFeedback"]["blockReason"].is_string()
    }

    fn assemble(&self, events: &[Value]) -> Value {
        stream::assemble(events)
    }

    fn emit(&self, response: &Value) -> Vec<Value> {
        stream::emit(response)
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        json!({"error": {"code": status, "message": message, "status": "FAILED_PRECONDITION"}})
    }
}

/// Without that, a stream is one JSON list.
fn is_sse(target: &Target) -> bool {
    target.query.contains("alt=sse")
}

fn schema_key(declaration: &Value) -> &'static str {
    if declaration["parametersJsonSchema"].is_object() { "parametersJsonSchema" } else { "parameters" }
}

/// Only this object's own keys: those below it may be the user's.
fn to_camel_case(object: &mut Value) {
    let Some(fields) = object.as_object_mut() else { return };

    *fields = std::mem::take(fields).into_iter().map(|(key, value)| (camel_case(&key), value)).collect();
}

fn to_snake_case(key: &str) -> String {
    crate::base::language::name_words(key).join("_")
}

fn to_list(object: &mut Value, key: &str) {
    if let Some(single) = object.get_mut(key).filter(|value| value.is_object()) {
        *single = json!([single.take()]);
    }
}

fn read_call(call: &Value) -> ToolCall {
    ToolCall::new(text(&call["id"]), text(&call["name"]), &call["args"])
}

/// One that a client may well run, where Google itself puts none.
fn unread_call(body: &Value) -> Option<&'static str> {
    let has =
        |candidate: &Value, key: &str| items(&candidate["content"]["parts"]).iter().any(|part| part[key].is_object());
    let candidates = items(&body["candidates"]);
    let in_snake_case = candidates.iter().any(|candidate| has(candidate, "function_call"));
    let in_another = candidates.iter().skip(1).any(|candidate| has(candidate, "functionCall"));
    in_snake_case.then_some("function_call").or(in_another.then_some("second candidate"))
}

/// A result has to be an object, so clients wrap any other in one.
fn read_result(response: &Value) -> ToolResult {
    let keys: Vec<&str> = parts::fields(response).map(|(key, _)| key.as_str()).collect();
    let content = match keys[..] {
        [key @ ("output" | "result" | "content" | "return_value" | "error")] => &response[key],
        ["name", "content"] => &response["content"],
        _ => response,
    };
    ToolResult { content: as_text(content), is_error: keys == ["error"] }
}

fn read_hosted(candidate: &Value) -> Vec<HostedCall> {
    let mut hosted = Vec::new();
    for part in items(&candidate["content"]["parts"]) {
        if let Some(code) = part.get("executableCode") {
            hosted.push(HostedCall::new("code_execution", code));
        } else if let Some(call) = part.get("toolCall") {
            hosted.push(HostedCall::new(&text(&call["toolType"]).to_lowercase(), &call["args"]));
        } else if let (Some(result), Some(last)) = (part.get("codeExecutionResult"), hosted.last_mut()) {
            last.result =
                ToolResult { content: as_text(&result["output"]), is_error: result["outcome"] != "OUTCOME_OK" };
        }
    }
    // A search that is not shown as a call leaves only its traces.
    let grounding = &candidate["groundingMetadata"];
    for (tool, traces) in [
        ("google_search", &grounding["webSearchQueries"]),
        ("retrieval", &grounding["retrievalQueries"]),
        ("url_context", &candidate["urlContextMetadata"]["urlMetadata"]),
    ] {
        if !items(traces).is_empty() && !hosted.iter().any(|known| known.call.name.starts_with(tool)) {
            hosted.push(HostedCall::new(tool, &json!({"queries": traces})));
        }
    }
    for (tool, source) in [("file_search", "retrievedContext"), ("google_maps", "maps")] {
        let is_known = |known: &HostedCall| known.call.name.starts_with(tool) || known.call.name == "retrieval";
        if items(&grounding["groundingChunks"]).iter().any(|chunk| chunk[source].is_object())
            && !hosted.iter().any(is_known)
        {
            hosted.push(HostedCall::new(tool, &json!({})));
        }
    }
    hosted
}

fn write_reply(reply: &Reply) -> Vec<Value> {
    if let Some(Value::Array(signed)) = &reply.echo {
        return signed.clone();
    }
    let words = (!reply.text.is_empty()).then(|| json!({"text": reply.text}));
    let call = |(index, call): (usize, &ToolCall)| {
        let mut part = json!({"functionCall": {"name": call.name, "args": sendable(call)}});
        parts::set_or_remove(&mut part["functionCall"], "id", (!call.id.is_empty()).then(|| json!(call.id)));
        // It comes from a scenario's `history`, or was recorded in another format.
        let is_foreign = reply.usage == Usage::default() || reply.echo.is_some();
        parts::set_or_remove(&mut part, "thoughtSignature", (index == 0 && is_foreign).then(|| json!(UNSIGNED)));
        part
    };
    words.into_iter().chain(reply.calls.iter().enumerate().map(call)).collect()
}

fn write_result((call, result): (&ToolCall, &ToolResult)) -> Value {
    let key = if result.is_error { "error" } else { "output" };
    let mut response = json!({"name": call.name, "response": {key: result.content}});
    parts::set_or_remove(&mut response, "id", (!call.id.is_empty()).then(|| json!(call.id)));
    json!({"functionResponse": response})
}
