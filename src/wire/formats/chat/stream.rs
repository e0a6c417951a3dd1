//! Chat Completions, streamed.

use serde_json::{Map, Value, json};

use crate::base::support::json::{items, text};
use crate::wire::formats::parts::{append, fields, overlay, pieces, with, without};

pub const DONE: &str = "[DONE]";
/// Fields that arrive whole, and that some servers repeat in every chunk.
const WHOLE: [&str; 5] = ["role", "id", "type", "name", "index"];

fn merge(into: &mut Map<String, Value>, delta: &Value) {
    let as_part = |words: &str| json!({"type": "text", "text": words});
    for (key, piece) in fields(delta).filter(|(key, _)| *key != "tool_calls") {
        match (into.entry(key).or_insert(Value::Null), piece) {
            (Value::String(_) | Value::Array(_), Value::String(piece)) if piece.is_empty() => {}
            // Mistral goes from parts to plain text and back.
            (Value::Array(parts), Value::String(piece)) => parts.push(as_part(piece)),
            (whole @ Value::String(_), Value::Array(more)) => {
                let so_far = (whole != "").then(|| as_part(text(whole)));
                *whole = so_far.into_iter().chain(more.iter().cloned()).collect();
            }
            (whole, Value::String(piece)) if !WHOLE.contains(&key.as_str()) => append(whole, piece),
            (Value::Object(whole), Value::Object(_)) => merge(whole, piece),
            (Value::Array(whole), Value::Array(more)) => whole.extend(more.iter().cloned()),
            (whole, piece) => *whole = piece.clone(),
        }
    }
}

/// Some servers leave `index` out, or give every call the same one.
fn continues(call: &Map<String, Value>, delta: &Value) -> bool {
    let agrees =
        |key: &str| delta[key].is_null() || delta[key] == "" || call.get(key).is_none_or(|own| *own == delta[key]);
    agrees("index") && agrees("id")
}

pub fn assemble(events: &[Value]) -> Value {
    let mut response = json!({});
    let mut choice = Map::new();
    let mut message = Map::from_iter([("role".to_owned(), "assistant".into()), ("content".to_owned(), Value::Null)]);
    let mut calls: Vec<Map<String, Value>> = Vec::new();
    for chunk in events {
        overlay(&mut response, chunk);
        for part in items(&chunk["choices"]) {
            let settled = fields(part).filter(|(key, _)| *key != "delta" && *key != "logprobs");
            choice.extend(settled.map(|(key, value)| (key.clone(), value.clone())));
            merge(&mut choice, &json!({"logprobs": part["logprobs"]}));
            merge(&mut message, &part["delta"]);
            for delta in items(&part["delta"]["tool_calls"]) {
                let position = calls.iter().rposition(|call| continues(call, delta)).unwrap_or_else(|| {
                    calls.push(Map::new());
                    calls.len() - 1
                });
                merge(&mut calls[position], delta);
            }
        }
    }
    for call in &mut calls {
        call.shift_remove("index");
    }
    if !calls.is_empty() {
        message.insert("tool_calls".into(), calls.into());
    }
    choice.insert("message".into(), message.into());
    with(&response, json!({"object": "chat.completion", "choices": [choice]}))
}

pub fn emit(response: &Value) -> Vec<Value> {
    let choice = &response["choices"][0];
    let message = &choice["message"];
    let words = pieces(text(&message["content"]));
    let mut opening = without(message, &["tool_calls"], 1);
    if !words.is_empty() {
        opening["content"] = "".into();
    }
    let mut deltas = vec![opening];
    deltas.extend(words.into_iter().map(|piece| json!({"content": piece})));
    for (index, call) in items(&message["tool_calls"]).iter().enumerate() {
        let arguments = pieces(text(&call["function"]["arguments"]));
        let mut opening = with(call, json!({"index": index}));
        if !arguments.is_empty() {
            opening["function"]["arguments"] = "".into();
        }
        let rest = arguments.into_iter().map(|piece| json!({"index": index, "function": {"arguments": piece}}));
        deltas.extend([opening].into_iter().chain(rest).map(|part| json!({"tool_calls": [part]})));
    }
    let chunk = |choices: Value, usage: &Value| {
        with(response, json!({"object": "chat.completion.chunk", "choices": choices, "usage": usage}))
    };
    let of_delta = |delta: Value| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]), &Value::Null);
    let mut events: Vec<Value> = deltas.into_iter().map(of_delta).collect();
    let reason = Some(text(&choice["finish_reason"])).filter(|reason| !reason.is_empty()).unwrap_or("stop");
    let ending = with(&without(choice, &["message"], 1), json!({"index": 0, "delta": {}, "finish_reason": reason}));
    events.push(chunk(json!([ending]), &Value::Null));
    if response["usage"].is_object() {
        events.push(chunk(json!([]), &response["usage"]));
    }
    events.push(DONE.into());
    events
}
