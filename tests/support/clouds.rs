//! The scripted model's side of Gemini and Bedrock Converse.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use serde_json::{Value, json};

use super::stream::pieces;

/// A call's id, name and the JSON text of its arguments.
pub type Call = (String, String, String);

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn object(arguments: &str) -> Value {
    serde_json::from_str(arguments).unwrap_or(arguments.into())
}

/// The messages of either API, as Chat Completions has them.
pub fn as_chat(body: &Value) -> Vec<Value> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut messages = Vec::new();
    for message in list(body.get("contents").unwrap_or(&body["messages"])) {
        if message["role"] != "user" {
            messages.push(json!({"role": "assistant"}));
            continue;
        }
        for part in list(message.get("parts").unwrap_or(&message["content"])) {
            let response = &part["functionResponse"]["response"];
            let block = &part["toolResult"]["content"][0];
            let results = [&response["output"], &response["error"], response, &block["text"], &block["json"]];
            messages.push(match results.into_iter().find(|result| !result.is_null()) {
                Some(result) => json!({"role": "tool", "content": text(result)}),
                None => json!({"role": "user", "content": part["text"]}),
            });
        }
    }
    messages
}

pub fn gemini(text: &str, calls: Vec<Call>, stop: usize) -> Value {
    let words = (!text.is_empty()).then(|| json!({"text": text}));
    let call = |(_, name, arguments): Call| json!({"functionCall": {"name": name, "args": object(&arguments)}, "thoughtSignature": "c2lnbmVk"});
    let content =
        json!({"role": "model", "parts": words.into_iter().chain(calls.into_iter().map(call)).collect::<Value>()});
    let reason = ["STOP", "MAX_TOKENS", "SAFETY"][stop];
    let usage =
        json!({"promptTokenCount": 50, "candidatesTokenCount": 4, "thoughtsTokenCount": 6, "totalTokenCount": 60});
    json!({"candidates": [{"content": content, "finishReason": reason, "index": 0}], "usageMetadata": usage})
}

pub fn gemini_events(body: &Value) -> String {
    let event = |part: Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]});
    let mut events = Vec::new();
    for part in list(&body["candidates"][0]["content"]["parts"]) {
        match part.get("text") {
            Some(text) => events.extend(pieces(text).into_iter().map(|text| event(json!({"text": text})))),
            None => events.push(event(part.clone())),
        }
    }
    let mut last = body.clone();
    last["candidates"][0]["content"]["parts"] = json!([{"text": ""}]);
    events.into_iter().chain([last]).map(|event| format!("data: {event}\r\n\r\n")).collect()
}

pub fn converse(text: &str, calls: Vec<Call>, stop: usize) -> Value {
    let reason = [if calls.is_empty() { "end_turn" } else { "tool_use" }, "max_tokens", "content_filtered"][stop];
    let words = (!text.is_empty()).then(|| json!({"text": text}));
    let call =
        |(id, name, arguments): Call| json!({"toolUse": {"toolUseId": id, "name": name, "input": object(&arguments)}});
    let content: Value = words.into_iter().chain(calls.into_iter().map(call)).collect();
    let usage = json!({"inputTokens": 50, "outputTokens": 10, "totalTokens": 60});
    json!({"output": {"message": {"role": "assistant", "content": content}}, "stopReason": reason, "usage": usage, "metrics": {"latencyMs": 1}})
}

pub fn converse_events(body: &Value) -> Vec<Value> {
    let mut events = vec![json!({"messageStart": {"role": "assistant"}})];
    for (index, block) in list(&body["output"]["message"]["content"]).iter().enumerate() {
        let delta = |delta: Value| json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}});
        if let Some(call) = block.get("toolUse") {
            let start = json!({"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}});
            events.push(json!({"contentBlockStart": {"contentBlockIndex": index, "start": start}}));
            events.extend(pieces(&call["input"]).into_iter().map(|input| delta(json!({"toolUse": {"input": input}}))));
        } else {
            events.extend(pieces(&block["text"]).into_iter().map(|text| delta(json!({"text": text}))));
        }
        events.push(json!({"contentBlockStop": {"contentBlockIndex": index}}));
    }
    events.push(json!({"messageStop": {"stopReason": body["stopReason"]}}));
    events.push(json!({"metadata": {"usage": body["usage"], "metrics": body["metrics"]}}));
    events
}

/// Events of the form `{NAME: payload}`, in AWS's binary frames.
pub fn frames(events: &[Value]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, payload) in events.iter().flat_map(|event| event.as_object().unwrap()) {
        let kind = if name.ends_with("Exception") { "exception" } else { "event" };
        let headers = [
            (":message-type".into(), kind),
            (format!(":{kind}-type"), name),
            (":content-type".into(), "application/json"),
        ];
        let headers = headers.map(|(name, value)| Header::new(name, HeaderValue::String(value.to_owned().into())));
        write_message_to(&Message::new_from_parts(headers.into(), payload.to_string()), &mut bytes).unwrap();
    }
    bytes
}
