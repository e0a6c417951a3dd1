//! OpenAI Responses, streamed.

use serde_json::{Value, json};

use crate::base::support::json::{items, text};
use crate::wire::formats::parts::with;
use crate::wire::formats::sse::named;

pub fn assemble(events: &[Value]) -> Option<Value> {
    let is_last = |event: &&Value| {
        matches!(text(&event["type"]), "response.completed" | "response.incomplete" | "response.failed")
    };
    let response = &events.iter().rfind(is_last)?["response"];
    // Some servers leave out of the last event what they have sent before it.
    let done = events.iter().filter(|event| event["type"] == "response.output_item.done").map(|event| &event["item"]);
    let output: Vec<&Value> = match items(&response["output"]) {
        [] => done.collect(),
        whole => whole.iter().collect(),
    };
    response.is_object().then(|| with(response, json!({"output": output})))
}

/// The item as it is announced, and the events that fill it in.
fn in_pieces(item: &Value) -> (Value, Vec<Value>) {
    match text(&item["type"]) {
        "function_call" => {
            let arguments = &item["arguments"];
            let events = vec![
                json!({"type": "response.function_call_arguments.delta", "delta": arguments}),
                json!({"type": "response.function_call_arguments.done", "name": item["name"], "arguments": arguments}),
            ];
            (with(item, json!({"status": "in_progress", "arguments": ""})), events)
        }
        "message" => {
            let of_part = |(index, part): (usize, &Value)| {
                let (kind, key) =
                    if part["type"] == "refusal" { ("refusal", "refusal") } else { ("output_text", "text") };
                [
                    json!({"type": "response.content_part.added", "part": with(part, json!({key: ""}))}),
                    json!({"type": format!("response.{kind}.delta"), "delta": part[key], "logprobs": []}),
                    json!({"type": format!("response.{kind}.done"), key: part[key], "logprobs": []}),
                    json!({"type": "response.content_part.done", "part": part}),
                ]
                .map(|event| with(&event, json!({"content_index": index})))
            };
            let events = items(&item["content"]).iter().enumerate().flat_map(of_part).collect();
            (with(item, json!({"status": "in_progress", "content": []})), events)
        }
        _ => (item.clone(), Vec::new()),
    }
}

pub fn emit(response: &Value) -> String {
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
    named(&events)
}
