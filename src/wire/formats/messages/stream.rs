//! Anthropic Messages, streamed.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::base::support::json::{as_text, items, parse_foreign, text};
use crate::wire::formats::parts::{append, fields, overlay, pieces, push, with};

/// The keys of a message that are known only at its end.
const AT_THE_END: [&str; 4] = ["stop_reason", "stop_sequence", "stop_details", "container"];

struct Block {
    content: Value,
    /// The JSON text of its input.
    input: String,
    is_whole: bool,
}

impl Block {
    fn of(content: &Value, is_whole: bool) -> Self {
        Self { content: with(content, json!({})), input: String::new(), is_whole }
    }

    fn add(&mut self, delta: &Value) {
        for (key, piece) in fields(delta) {
            match (key.as_str(), piece) {
                ("type", _) => {}
                ("partial_json", _) => self.input += text(piece),
                ("citation", _) => push(&mut self.content["citations"], piece),
                (_, Value::String(piece)) => append(&mut self.content[key], piece),
                _ => self.content[key] = piece.clone(),
            }
        }
    }

    fn finished(mut self) -> Value {
        if !self.input.trim().is_empty() {
            self.content["input"] = parse_foreign(&self.input).unwrap_or(Value::String(self.input));
        }
        self.content
    }
}

pub fn assemble(events: &[Value]) -> Value {
    let mut message = json!({});
    let mut usage = json!({});
    let mut blocks: Vec<Block> = Vec::new();
    let mut latest = HashMap::new();
    for event in events {
        let index = event["index"].as_u64();
        let open = latest.get(&index).and_then(|position: &usize| blocks.get_mut(*position));
        match (text(&event["type"]), open) {
            ("message_start", _) => {
                // A gateway may start over. A call that it had finished can still be run by the client.
                blocks.retain(|block| block.is_whole && block.content["type"] == "tool_use");
                latest.clear();
                message = with(&event["message"], json!({}));
                overlay(&mut usage, &message["usage"]);
                blocks.extend(items(&message["content"]).iter().map(|block| Block::of(block, true)));
            }
            ("content_block_start", _) => {
                latest.insert(index, blocks.len());
                blocks.push(Block::of(&event["content_block"], false));
            }
            ("content_block_delta", Some(block)) => block.add(&event["delta"]),
            ("content_block_stop", Some(block)) => block.is_whole = true,
            ("message_delta", _) => {
                overlay(&mut message, &event["delta"]);
                overlay(&mut message, &json!({"context_management": event["context_management"]}));
                overlay(&mut usage, &event["usage"]);
            }
            _ => {}
        }
    }
    with(&message, json!({"content": blocks.into_iter().map(Block::finished).collect::<Value>(), "usage": usage}))
}

/// The block as it is announced, and the deltas that fill it in.
fn in_pieces(block: &Value) -> (Value, Vec<Value>) {
    let mut empty = with(block, json!({}));
    let mut deltas = Vec::new();
    if let Some(citations) = block["citations"].as_array() {
        empty["citations"] = json!([]);
        deltas.extend(citations.iter().map(|citation| json!({"type": "citations_delta", "citation": citation})));
    }
    for key in ["text", "thinking"].into_iter().filter(|key| block[key].is_string()) {
        empty[key] = "".into();
        deltas.extend(
            pieces(text(&block[key])).into_iter().map(|piece| json!({"type": format!("{key}_delta"), key: piece})),
        );
    }
    if block["signature"].is_string() {
        empty["signature"] = "".into();
        deltas.push(json!({"type": "signature_delta", "signature": block["signature"]}));
    }
    if block["type"] == "compaction" {
        empty["content"] = Value::Null;
        deltas.push(with(block, json!({"type": "compaction_delta"})));
    }
    if let Some(input) = block.get("input") {
        empty["input"] = json!({});
        let delta = |piece: &str| json!({"type": "input_json_delta", "partial_json": piece});
        deltas.extend(pieces(&as_text(input)).into_iter().map(delta));
    }
    (empty, deltas)
}

pub fn emit(message: &Value) -> Vec<Value> {
    let mut opening = with(message, json!({"content": [], "stop_reason": null, "stop_sequence": null}));
    let mut ending = json!({"stop_reason": null, "stop_sequence": null});
    for key in AT_THE_END.into_iter().filter(|key| message.get(key).is_some()) {
        opening[key] = Value::Null;
        ending[key] = message[key].clone();
    }
    let mut events = vec![json!({"type": "message_start", "message": opening})];
    for (index, block) in items(&message["content"]).iter().enumerate() {
        let (empty, deltas) = in_pieces(block);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let mut last = json!({"type": "message_delta", "delta": ending, "usage": message["usage"]});
    overlay(&mut last, &json!({"context_management": message["context_management"]}));
    events.extend([last, json!({"type": "message_stop"})]);
    events
}
