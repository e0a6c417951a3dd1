//! OpenAI Responses, streamed.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::support::json::{items, text};
use crate::wire::formats::parts::{pieces, with};

pub fn is_last(event: &Value) -> bool {
    matches!(text(&event["type"]), "response.completed" | "response.incomplete" | "response.failed")
}

pub fn assemble(events: &[Value]) -> Value {
    let response = events.iter().rfind(|event| is_last(event)).map_or(&Value::Null, |last| &last["response"]);
    let mut streamed = BTreeMap::new();
    for event in events.iter().filter(|event| text(&event["type"]).starts_with("response.output_item.")) {
        streamed.insert((event["output_index"].as_u64(), text(&event["item"]["call_id"])), &event["item"]);
    }
    // Some servers leave out of the last event what they have sent before it, and a client may run such a call.
    let mut output: Vec<&Value> = items(&response["output"]).iter().collect();
    let is_missing = |item: &&Value| {
        let is_call = item["call_id"].is_string();
        output.is_empty() || (is_call && output.iter().all(|known| known["call_id"] != item["call_id"]))
    };
    let missing: Vec<&Value> = streamed.into_values().filter(is_missing).collect();
    output.extend(missing);
    with(response, json!({"output": output}))
}

/// The events that fill in one text, which is `key` of `owner`.
fn filling(kind: &str, owner: &Value, key: &str, more: Value) -> Vec<Value> {
    let delta = |piece: &str| json!({"type": format!("response.{kind}.delta"), "delta": piece});
    let done = json!({"type": format!("response.{kind}.done"), key: owner[key]});
    pieces(text(&owner[key])).into_iter().map(delta).chain([done]).map(|event| with(&event, more.clone())).collect()
}

fn of_part((index, part): (usize, &Value)) -> Vec<Value> {
    let (frame, kind, key, place) = match text(&part["type"]) {
        "summary_text" => ("reasoning_summary_part", "reasoning_summary_text", "text", "summary_index"),
        "reasoning_text" => ("content_part", "reasoning_text", "text", "content_index"),
        "refusal" => ("content_part", "refusal", "refusal", "content_index"),
        _ => ("content_part", "output_text", "text", "content_index"),
    };
    let mut empty = with(part, json!({key: ""}));
    if let Some(annotations) = empty.get_mut("annotations") {
        *annotations = json!([]);
    }
    let annotated = |(index, annotation): (usize, &Value)| json!({"type": "response.output_text.annotation.added", "annotation_index": index, "annotation": annotation});
    let mut events = vec![json!({"type": format!("response.{frame}.added"), "part": empty})];
    events.extend(items(&part["annotations"]).iter().enumerate().map(annotated));
    events.extend(filling(kind, part, key, if kind == "output_text" { json!({"logprobs": []}) } else { json!({}) }));
    events.push(json!({"type": format!("response.{frame}.done"), "part": part}));
    events.iter().map(|event| with(event, json!({place: index}))).collect()
}

/// The item as it is announced, and the events that fill it in.
fn in_pieces(item: &Value) -> (Value, Vec<Value>) {
    let in_one_text = |kind: &str, key: &str| {
        (with(item, json!({"status": "in_progress", key: ""})), filling(kind, item, key, json!({"name": item["name"]})))
    };
    let of_parts = |key: &str| items(&item[key]).iter().enumerate().flat_map(of_part).collect::<Vec<_>>();
    match text(&item["type"]) {
        "function_call" => in_one_text("function_call_arguments", "arguments"),
        "custom_tool_call" => in_one_text("custom_tool_call_input", "input"),
        "code_interpreter_call" => in_one_text("code_interpreter_call_code", "code"),
        "message" => (with(item, json!({"status": "in_progress", "content": []})), of_parts("content")),
        "reasoning" => {
            (with(item, json!({"summary": [], "content": []})), [of_parts("summary"), of_parts("content")].concat())
        }
        _ => (item.clone(), Vec::new()),
    }
}

pub fn emit(response: &Value) -> Vec<Value> {
    let opening = with(response, json!({"status": "in_progress", "output": [], "usage": null}));
    let mut events = vec![json!({"type": "response.created", "response": opening})];
    for (index, item) in items(&response["output"]).iter().enumerate() {
        let (announced, pieces) = in_pieces(item);
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": announced}));
        events.extend(pieces.iter().map(|event| with(event, json!({"output_index": index, "item_id": item["id"]}))));
        events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    }
    let ending = if response["status"] == "incomplete" { "response.incomplete" } else { "response.completed" };
    events.push(json!({"type": ending, "response": response}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = number.into();
    }
    events
}
