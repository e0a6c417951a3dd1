//! Gemini, streamed. Each event is a response with the next parts.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::base::support::json::{items, text};
use crate::base::support::text::pattern;
use crate::wire::formats::MAX_DEPTH;
use crate::wire::formats::parts::{append, overlay, pieces, with, without};

pub fn assemble(events: &[Value]) -> Value {
    let mut response = json!({});
    let mut candidate = json!({});
    let mut parts: Vec<Value> = Vec::new();
    for event in events {
        overlay(&mut response, event);
        overlay(&mut candidate, &event["candidates"][0]);
        for part in items(&event["candidates"][0]["content"]["parts"]) {
            add(&mut parts, part);
        }
    }
    if response.get("candidates").is_some() {
        candidate["content"] = json!({"role": "model", "parts": parts});
        let others = events.iter().flat_map(|event| items(&event["candidates"]).iter().skip(1).cloned());
        response["candidates"] = [candidate].into_iter().chain(others).collect();
    }
    response
}

fn add(parts: &mut Vec<Value>, part: &Value) {
    let call = &part["functionCall"];
    let goes_on = |last: &&mut Value| {
        last["text"].is_string() && last["thought"] == part["thought"] && last["thoughtSignature"].is_null()
    };
    if let (Some(piece), Some(last)) = (part["text"].as_str(), parts.last_mut().filter(goes_on)) {
        append(&mut last["text"], piece);
        return overlay(last, &without(part, &["text"], 1));
    }
    // Vertex can send a call's arguments value by value, in parts without a name.
    if !call.is_object() || call["name"].is_string() {
        parts.push(without(part, &["partialArgs", "willContinue"], 2));
    }
    let Some(open) = parts.iter_mut().rev().find_map(|part| part.get_mut("functionCall")?.as_object_mut()) else {
        return;
    };
    for piece in items(&call["partialArgs"]) {
        let Some(value) = place(open.entry("args").or_insert(json!({})), text(&piece["jsonPath"])) else { continue };
        match piece["stringValue"].as_str() {
            Some(words) => append(value, words),
            None => *value = piece.get("numberValue").unwrap_or(&piece["boolValue"]).clone(),
        }
    }
}

/// The value at a path such as `$.lines[0].sku`, which is made if it is not there.
fn place<'a>(root: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    static STEP: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\[([0-9]+)\]|\.([^.\[]+)|\[['"](.*?)['"]\]"#));
    STEP.captures_iter(path).take(MAX_DEPTH).try_fold(root, |value, step| {
        let Some(key) = step.get(2).or(step.get(3)) else {
            if value.is_null() {
                *value = json!([]);
            }
            let list = value.as_array_mut()?;
            let index: usize = step[1].parse().ok()?;
            if index == list.len() {
                list.push(Value::Null);
            }
            return list.get_mut(index);
        };
        if value.is_null() {
            *value = json!({});
        }
        Some(value.as_object_mut()?.entry(key.as_str()).or_insert(Value::Null))
    })
}

pub fn emit(response: &Value) -> Vec<Value> {
    let candidate = &response["candidates"][0];
    let mut parts = Vec::new();
    for part in items(&candidate["content"]["parts"]) {
        let mut pieces = pieces(text(&part["text"]));
        let last = pieces.pop().map_or(part.clone(), |last| with(part, json!({"text": last})));
        let unsigned = without(part, &["thoughtSignature"], 1);
        parts.extend(pieces.into_iter().map(|piece| with(&unsigned, json!({"text": piece}))));
        parts.push(last);
    }
    let Some(last) = parts.pop() else { return vec![response.clone()] };
    let content = |part: Value| json!({"content": {"role": "model", "parts": [part]}});
    let event = |candidate: Value| with(response, json!({"candidates": [candidate]}));
    let earlier = parts.into_iter().map(|part| without(&event(content(part)), &["usageMetadata"], 1));
    earlier.chain([event(with(candidate, content(last)))]).collect()
}
