//! Converse, streamed in AWS's binary frames. An event is `{NAME: payload}`, as the SDKs give it.

use std::collections::BTreeMap;

use aws_smithy_eventstream::frame::{read_message_from, write_message_to};
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use serde_json::{Value, json};

use crate::base::support::json::{as_text, items, parse_foreign, text, to_bytes};
use crate::wire::formats::parts::{append, fields, overlay, pieces, push, with, without};

pub fn is_exception(name: &str) -> bool {
    name.ends_with("Exception")
}

/// As far as the frames are whole.
pub fn read_frames(mut stream: &[u8]) -> Vec<Value> {
    let event = |frame: Message| {
        let is_name = |header: &&Header| [":event-type", ":exception-type"].contains(&header.name().as_str());
        let name = frame.headers().iter().find(is_name).and_then(|header| header.value().as_string().ok());
        let payload = parse_foreign(&String::from_utf8_lossy(frame.payload())).unwrap_or_default();
        json!({name.map_or("unknownException", |name| name.as_str()): payload})
    };
    std::iter::from_fn(|| read_message_from(&mut stream).ok()).map(event).collect()
}

pub fn write_frames(events: &[Value]) -> Vec<u8> {
    let mut stream = Vec::new();
    for (name, payload) in events.iter().flat_map(fields) {
        let (kind, name_header) =
            if is_exception(name) { ("exception", ":exception-type") } else { ("event", ":event-type") };
        let headers = [(name_header, name.as_str()), (":content-type", "application/json"), (":message-type", kind)];
        let headers = headers.map(|(name, value)| Header::new(name, HeaderValue::String(value.to_owned().into())));
        // Only a name or a payload beyond the limits of a response would not fit.
        let _ = write_message_to(&Message::new_from_parts(headers.into(), to_bytes(payload)), &mut stream);
    }
    stream
}

pub fn assemble(events: &[Value]) -> Value {
    let mut response = json!({});
    let mut blocks: Vec<Value> = Vec::new();
    let mut latest = BTreeMap::new();
    for (name, event) in events.iter().flat_map(fields) {
        let index = event["contentBlockIndex"].as_u64();
        if name == "contentBlockStart" || (name == "contentBlockDelta" && !latest.contains_key(&index)) {
            latest.insert(index, blocks.len());
            blocks.push(with(&event["start"], json!({})));
        }
        match name.as_str() {
            "contentBlockDelta" => add(&mut blocks[latest[&index]], &event["delta"]),
            "messageStop" | "metadata" => overlay(&mut response, event),
            _ => {}
        }
    }
    let content: Value = blocks.into_iter().filter(|block| *block != json!({})).map(finished).collect();
    with(&without(&response, &["p"], 1), json!({"output": {"message": {"role": "assistant", "content": content}}}))
}

fn add(block: &mut Value, delta: &Value) {
    // A server may start a block in a shape of its own, and indexing into that would panic.
    fn inner<'a>(object: &'a mut Value, key: &str) -> &'a mut Value {
        if !object[key].is_object() {
            object[key] = json!({});
        }
        &mut object[key]
    }
    for (kind, piece) in fields(delta) {
        match kind.as_str() {
            "text" => append(&mut block["text"], text(piece)),
            "citation" => push(&mut block["citations"], piece),
            "toolUse" => append(&mut inner(block, kind)["input"], text(&piece["input"])),
            "toolResult" => items(piece).iter().for_each(|part| push(&mut inner(block, "toolResult")["content"], part)),
            "reasoningContent" if piece.get("redactedContent").is_none() => {
                for (key, words) in fields(piece) {
                    append(&mut inner(inner(block, kind), "reasoningText")[key], text(words));
                }
            }
            _ => overlay(inner(block, kind), piece),
        }
    }
}

fn finished(mut block: Value) -> Value {
    if let Some(call) = block.get_mut("toolUse") {
        let input = match text(&call["input"]).trim() {
            "" => json!({}),
            written => parse_foreign(written).unwrap_or_else(|_| written.into()),
        };
        *call = with(call, json!({"input": input}));
    }
    match block.get("citations") {
        Some(citations) => json!({"citationsContent": {"content": [{"text": block["text"]}], "citations": citations}}),
        None => block,
    }
}

/// What starts the block, if anything does, and its deltas.
fn in_pieces(block: &Value) -> (Option<Value>, Vec<Value>) {
    let Some((kind, body)) = fields(block).next() else { return (None, Vec::new()) };
    let said = |words: &Value| pieces(text(words)).into_iter().map(|piece| json!({"text": piece})).collect::<Vec<_>>();
    match kind.as_str() {
        "text" => (None, said(body)),
        "toolUse" => {
            let input = as_text(&body["input"]);
            let deltas = pieces(&input).into_iter().map(|piece| json!({"toolUse": {"input": piece}}));
            (Some(without(block, &["input"], 2)), deltas.collect())
        }
        "toolResult" => (Some(without(block, &["content"], 2)), vec![json!({"toolResult": body["content"]})]),
        "citationsContent" => {
            let citations = items(&body["citations"]).iter().map(|citation| json!({"citation": citation}));
            (None, items(&body["content"]).iter().flat_map(|part| said(&part["text"])).chain(citations).collect())
        }
        "reasoningContent" if body["reasoningText"].is_object() => {
            let delta = |(key, words): (&String, &Value)| json!({"reasoningContent": {key: words}});
            (None, fields(&body["reasoningText"]).map(delta).collect())
        }
        _ => (None, vec![block.clone()]),
    }
}

pub fn emit(response: &Value) -> Vec<Value> {
    let mut events = vec![json!({"messageStart": {"role": "assistant"}})];
    for (index, block) in items(&response["output"]["message"]["content"]).iter().enumerate() {
        let (start, deltas) = in_pieces(block);
        events.extend(start.map(|start| json!({"contentBlockStart": {"contentBlockIndex": index, "start": start}})));
        events.extend(
            deltas.iter().map(|delta| json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}})),
        );
        events.push(json!({"contentBlockStop": {"contentBlockIndex": index}}));
    }
    let at_the_stop = ["stopReason", "additionalModelResponseFields"];
    let stop: Value = fields(response)
        .filter(|(key, _)| at_the_stop.contains(&key.as_str()))
        .map(|(key, value)| (key, value.clone()))
        .collect();
    events.push(json!({"messageStop": stop}));
    events.push(json!({"metadata": without(&without(response, &at_the_stop, 1), &["output"], 1)}));
    events
}
