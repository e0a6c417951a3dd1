//! Anthropic Messages, streamed.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::support::json::{as_text, items, parse_foreign, text};
use crate::wire::formats::parts::{append, fields, with};
use crate::wire::formats::sse::named;

/// Fields of a block that arrive in pieces, under a delta of their name.
const IN_PIECES: [&str; 3] = ["text", "thinking", "signature"];

pub fn assemble(events: &[Value]) -> Option<Value> {
    let mut message = events.iter().find(|event| event["type"] == "message_start")?["message"].as_object()?.clone();
    let mut usage = with(message.get("usage").unwrap_or_default(), json!({}));
    // Each with the JSON text of its input.
    let mut blocks: BTreeMap<Option<u64>, (Value, String)> = BTreeMap::new();
    for event in events {
        let index = event["index"].as_u64();
        let delta = &event["delta"];
        match text(&event["type"]) {
            "content_block_start" => {
                drop(blocks.insert(index, (with(&event["content_block"], json!({})), String::new())))
            }
            "content_block_delta" => {
                let (block, input) = blocks.get_mut(&index)?;
                *input += text(&delta["partial_json"]);
                for key in IN_PIECES.into_iter().filter(|key| delta[key].is_string()) {
                    append(&mut block[key], text(&delta[key]));
                }
                if let Some(citation) = delta.get("citation") {
                    block["citations"] = items(&block["citations"]).iter().chain([citation]).cloned().collect();
                }
            }
            "message_delta" => {
                message.extend(fields(delta).map(|(key, value)| (key.clone(), value.clone())));
                for (key, count) in fields(&event["usage"]) {
                    usage[key] = count.clone();
                }
            }
            _ => {}
        }
    }
    let finished = |(mut block, input): (Value, String)| {
        if !input.trim().is_empty() {
            block["input"] = parse_foreign(&input).unwrap_or(Value::String(input));
        }
        block
    };
    let content: Vec<Value> = blocks.into_values().map(finished).collect();
    let is_whole = events.iter().any(|event| event["type"] == "message_stop");
    is_whole.then(|| with(&message.into(), json!({"content": content, "usage": usage})))
}

pub fn emit(message: &Value) -> String {
    let opening = with(message, json!({"content": [], "stop_reason": null, "stop_sequence": null}));
    let mut events = vec![json!({"type": "message_start", "message": opening})];
    for (index, block) in items(&message["content"]).iter().enumerate() {
        let mut empty = with(block, json!({}));
        let mut deltas = Vec::new();
        for key in IN_PIECES.into_iter().filter(|key| block[key].is_string()) {
            empty[key] = "".into();
            deltas.push(json!({"type": format!("{key}_delta"), key: block[key]}));
        }
        if let Some(input) = block.get("input") {
            empty["input"] = json!({});
            deltas.push(json!({"type": "input_json_delta", "partial_json": as_text(input)}));
        }
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let ending = json!({"stop_reason": message["stop_reason"], "stop_sequence": message["stop_sequence"]});
    events.push(json!({"type": "message_delta", "delta": ending, "usage": message["usage"]}));
    events.push(json!({"type": "message_stop"}));
    named(&events)
}
