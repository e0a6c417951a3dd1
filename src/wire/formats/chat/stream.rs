//! Chat Completions, streamed.

use serde_json::{Map, Value, json};

use crate::base::support::json::{items, text};
use crate::wire::formats::parts::{append, fields, with};

const DONE: &str = "[DONE]";
/// Fields that arrive whole, and that some servers repeat in every chunk.
const WHOLE: [&str; 5] = ["role", "id", "type", "name", "index"];

fn merge(into: &mut Map<String, Value>, delta: &Value) {
    for (key, piece) in fields(delta).filter(|(key, _)| *key != "tool_calls") {
        match (into.entry(key).or_insert(Value::Null), piece) {
            (whole, Value::String(piece)) if !WHOLE.contains(&key.as_str()) => append(whole, piece),
            (Value::String(_), Value::String(piece)) if piece.is_empty() => {}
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

pub fn assemble(events: &[Value]) -> Option<Value> {
    let mut response = Map::new();
    let mut choice = Map::new();
    let mut message = Map::from_iter([("role".to_owned(), "assistant".into()), ("content".to_owned(), Value::Null)]);
    let mut calls: Vec<Map<String, Value>> = Vec::new();
    for chunk in events {
        response.extend(fields(chunk).map(|(key, value)| (key.clone(), value.clone())));
        let part = &chunk["choices"][0];
        choice.extend(fields(part).filter(|(key, _)| *key != "delta").map(|(key, value)| (key.clone(), value.clone())));
        merge(&mut message, &part["delta"]);
        for delta in items(&part["delta"]["tool_calls"]) {
            let position = calls.iter().rposition(|call| continues(call, delta)).unwrap_or_else(|| {
                calls.push(Map::new());
                calls.len() - 1
            });
            merge(&mut calls[position], delta);
        }
    }
    if !choice.contains_key("finish_reason") && !events.iter().any(|event| event == DONE) {
        return None;
    }
    for call in &mut calls {
        call.shift_remove("index");
    }
    if !calls.is_empty() {
        message.insert("tool_calls".into(), calls.into());
    }
    choice.insert("message".into(), message.into());
    Some(with(&response.into(), json!({"object": "chat.completion", "choices": [choice]})))
}

pub fn emit(response: &Value, with_usage: bool) -> String {
    let choice = &response["choices"][0];
    let mut delta = with(&choice["message"], json!({}));
    let calls = items(&choice["message"]["tool_calls"]).iter().enumerate();
    if calls.len() > 0 {
        delta["tool_calls"] = calls.map(|(index, call)| with(call, json!({"index": index}))).collect();
    }
    let chunk = |choices: Value, usage: &Value| {
        format!(
            "data: {}\n\n",
            with(response, json!({"object": "chat.completion.chunk", "choices": choices, "usage": usage}))
        )
    };
    let reason = Some(text(&choice["finish_reason"])).filter(|reason| !reason.is_empty()).unwrap_or("stop");
    let mut stream = chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]), &Value::Null);
    stream += &chunk(json!([{"index": 0, "delta": {}, "finish_reason": reason}]), &Value::Null);
    if with_usage && response["usage"].is_object() {
        stream += &chunk(json!([]), &response["usage"]);
    }
    format!("{stream}data: {DONE}\n\n")
}
