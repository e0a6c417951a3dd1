//! What the Responses API would remember between requests. A replayed reply was never stored upstream, so the proxy
//! remembers it, and spells out every reference.

use serde_json::Value;

use crate::base::support::json::{items, text};
use crate::wire::formats::format::{Memory, RequestError};

pub fn spell_out(body: &mut Value, memory: &Memory) -> Result<(), RequestError> {
    let unknown = |id: &str| RequestError::UnknownReference(id.to_owned());
    let Some(given) = body["input"].as_array_mut().map(std::mem::take) else { return Ok(()) };
    let previous = body.as_object_mut().and_then(|body| body.shift_remove("previous_response_id"));
    let mut input = match previous.as_ref().and_then(Value::as_str) {
        Some(id) => memory.conversations.get(id).ok_or_else(|| unknown(id))?.clone(),
        None => Vec::new(),
    };
    for item in given {
        let is_reference = item["type"] == "item_reference"
            || (item["type"].is_null() && item["role"].is_null() && item["id"].is_string());
        let id = text(&item["id"]);
        input.push(if is_reference { memory.items.get(id).ok_or_else(|| unknown(id))?.clone() } else { item });
    }
    input.retain(|item| !item.is_null());
    body["input"] = input.into();
    Ok(())
}

pub fn remember(request: &Value, response: &Value, is_replayed: bool, memory: &mut Memory) {
    let mut conversation = items(&request["input"]).to_vec();
    for item in items(&response["output"]) {
        let kept = if is_replayed { without_stored_state(item) } else { item.clone() };
        memory.items.insert(text(&item["id"]).to_owned(), kept.clone());
        conversation.push(kept);
    }
    memory.conversations.insert(text(&response["id"]).to_owned(), conversation);
}

/// The provider may have forgotten the item's id by now. Null for reasoning of which nothing else is left.
fn without_stored_state(item: &Value) -> Value {
    match item.as_object().cloned() {
        _ if item["type"] == "reasoning" && item["encrypted_content"].is_null() => Value::Null,
        Some(mut fields) if item["type"] == "message" || item["type"] == "function_call" => {
            fields.shift_remove("id");
            fields.into()
        }
        _ => item.clone(),
    }
}
