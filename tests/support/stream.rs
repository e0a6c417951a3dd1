//! A scripted reply as a provider streams it, in pieces of three characters.

use serde_json::{Value, json};

use super::Api;

pub fn pieces(text: &Value) -> Vec<String> {
    let text = text.as_str().map_or_else(|| text.to_string(), str::to_owned);
    text.chars().collect::<Vec<_>>().chunks(3).map(String::from_iter).collect()
}

fn listed(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

pub fn events(api: Api, body: &Value) -> String {
    let mut events = Vec::new();
    match api {
        Api::Chat => {
            let chunk = |choices: Value| json!({"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": choices});
            let choice = &body["choices"][0];
            let delta = |delta: Value| chunk(json!([{"index": 0, "delta": delta}]));
            events.extend(
                pieces(&choice["message"]["content"])
                    .iter()
                    .map(|text| delta(json!({"role": "assistant", "content": text}))),
            );
            for (index, call) in listed(&choice["message"]["tool_calls"]) {
                let opening = json!({"index": index, "id": call["id"], "type": "function", "function": {"name": call["function"]["name"]}});
                let rest = pieces(&call["function"]["arguments"])
                    .into_iter()
                    .map(|text| json!({"index": index, "function": {"arguments": text}}));
                events.extend([opening].into_iter().chain(rest).map(|part| delta(json!({"tool_calls": [part]}))));
            }
            events.push(chunk(json!([{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}])));
            events.push(json!({"choices": [], "usage": body["usage"]}));
            return events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>() + "data: [DONE]\n\n";
        }
        Api::Gemini => return super::clouds::gemini_events(body),
        Api::Converse => unreachable!("its stream is not text"),
        Api::Anthropic => {
            let message = json!({"id": "msg", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": {"input_tokens": 50, "output_tokens": 1}});
            events.extend([json!({"type": "message_start", "message": message}), json!({"type": "ping"})]);
            for (index, block) in listed(&body["content"]) {
                let (field, kind, key, empty) = match block["type"] == "text" {
                    true => ("text", "text_delta", "text", json!("")),
                    false => ("input", "input_json_delta", "partial_json", json!({})),
                };
                let mut opening = block.clone();
                opening[field] = empty;
                events.push(json!({"type": "content_block_start", "index": index, "content_block": opening}));
                let delta = |text: String| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, key: text}});
                events.extend(pieces(&block[field]).into_iter().map(delta));
                events.push(json!({"type": "content_block_stop", "index": index}));
            }
            events.push(json!({"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": {"output_tokens": 10}}));
            events.push(json!({"type": "message_stop"}));
        }
        Api::Responses => {
            let begun = json!({"id": body["id"], "created_at": 0, "model": "m", "status": "in_progress", "output": []});
            events.push(json!({"type": "response.created", "response": begun}));
            for (index, item) in listed(&body["output"]) {
                let mut opened = item.clone();
                let words = opened.pointer_mut("/content/0/text").map(|text| std::mem::replace(text, "".into()));
                events.push(json!({"type": "response.output_item.added", "output_index": index, "item": opened}));
                events.extend(words.map(|words| json!({"type": "response.output_text.delta", "item_id": item["id"], "output_index": index, "content_index": 0, "delta": words})));
                events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
            }
            events.push(json!({"type": format!("response.{}", body["status"].as_str().unwrap()), "response": body}));
        }
    }
    events.iter().map(|event| format!("event: {}\r\ndata: {event}\r\n\r\n", event["type"].as_str().unwrap())).collect()
}
