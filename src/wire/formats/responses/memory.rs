//! What the Responses API would remember between requests. A replayed reply was never stored upstream, so the proxy
//! remembers it, and spells out every reference.

use serde_json::Value;

use crate::base::support::json::{items, text};
use crate::wire::formats::format::{Exchange, Memory, Request, RequestError};

pub fn spell_out(request: &mut Request, memory: &Memory) -> Result<(), RequestError> {
    let body = &mut request.body;
    let unknown = |id: &str| RequestError::UnknownReference(id.to_owned());
    let Some(given) = body["input"].as_array_mut().map(std::mem::take) else { return Ok(()) };
    let previous = body.as_object_mut().and_then(|body| body.shift_remove("previous_response_id"));
    let mut input = Vec::new();
    if let Some(id) = previous.as_ref().and_then(Value::as_str) {
        let last = *memory.responses.get(id).ok_or_else(|| unknown(id))?;
        let chain: Vec<usize> =
            std::iter::successors(Some(last), |position| memory.exchanges[*position].after).collect();
        input.extend(chain.into_iter().rev().flat_map(|position| memory.exchanges[position].items.clone()));
        request.continues = Some(last);
    }
    let inherited = input.len();
    for item in given {
        let is_reference = item["type"] == "item_reference"
            || (item["type"].is_null() && item["role"].is_null() && item["id"].is_string());
        let id = text(&item["id"]);
        input.push(if is_reference { memory.items.get(id).ok_or_else(|| unknown(id))?.clone() } else { item });
    }
    input.retain(|item| !item.is_null());
    request.added = input[inherited..].to_vec();
    body["input"] = input.into();
    Ok(())
}

pub fn remember(request: &Request, response: &Value, is_replayed: bool, memory: &mut Memory) {
    let mut added = request.added.clone();
    for item in items(&response["output"]) {
        let kept = if is_replayed { without_stored_state(item) } else { item.clone() };
        memory.items.insert(text(&item["id"]).to_owned(), kept.clone());
        added.push(kept);
    }
    added.retain(|item| !item.is_null());
    // Nobody can go on from a response that was not stored.
    if request.body["store"] != false {
        memory.responses.insert(text(&response["id"]).to_owned(), memory.exchanges.len());
        memory.exchanges.push(Exchange { after: request.continues, items: added });
    }
}

/// The provider may have forgotten the item's id by now. Null for reasoning of which nothing else is left.
pub fn without_stored_state(item: &Value) -> Value {
    match item.as_object().cloned() {
        _ if item["type"] == "reasoning" && item["encrypted_content"].is_null() => Value::Null,
        Some(mut fields) if item["type"] == "message" || item["type"] == "function_call" => {
            fields.shift_remove("id");
            fields.into()
        }
        _ => item.clone(),
    }
}
