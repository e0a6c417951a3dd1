//! What the Responses API would remember between requests. A replayed reply was never stored upstream, so the proxy
//! remembers it, and spells out every reference.

use std::collections::HashMap;

use serde_json::Value;

use super::ProxyError;
use super::request::AgentRequest;
use crate::base::support::json::{items, text};

#[derive(Default)]
pub struct Stored {
    items: HashMap<String, Value>,
    /// By a response's id: the conversation up to and including it.
    conversations: HashMap<String, Vec<Value>>,
}

impl Stored {
    pub fn expand(&self, request: &mut AgentRequest) -> Result<(), ProxyError> {
        let unknown = |id: &str| ProxyError::UnknownReference(id.to_owned());
        let previous = request.body.as_object_mut().and_then(|body| body.shift_remove("previous_response_id"));
        let mut input = match previous.as_ref().and_then(Value::as_str) {
            Some(id) => self.conversations.get(id).ok_or_else(|| unknown(id))?.clone(),
            None => Vec::new(),
        };
        for item in request.body["input"].as_array_mut().map(std::mem::take).unwrap_or_default() {
            let is_reference = item["type"] == "item_reference"
                || (item["type"].is_null() && item["role"].is_null() && item["id"].is_string());
            let id = text(&item["id"]);
            input.push(if is_reference { self.items.get(id).ok_or_else(|| unknown(id))?.clone() } else { item });
        }
        input.retain(|item| !item.is_null());
        request.body["input"] = input.into();
        Ok(())
    }

    pub fn remember(&mut self, request: &AgentRequest, response: &Value, is_replayed: bool) {
        let mut conversation = request.conversation().to_vec();
        for item in items(&response["output"]) {
            let kept = if is_replayed { without_stored_state(item) } else { item.clone() };
            self.items.insert(text(&item["id"]).to_owned(), kept.clone());
            conversation.push(kept);
        }
        self.conversations.insert(text(&response["id"]).to_owned(), conversation);
    }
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
