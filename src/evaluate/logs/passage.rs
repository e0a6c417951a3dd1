//! A request with its response, or a whole conversation, out of whatever it is wrapped in.

use serde_json::Value;

use super::dialect::{Items, Speaker, is_message, result_text};
use super::error::RecordError;
use super::item::{Item, decoded, first, first_text};
use crate::base::support::json::{as_text, items};

const LISTS: [&str; 12] = [
    "messages",
    "traj",
    "input",
    "conversation",
    "items",
    "contents",
    "conversations",
    "events",
    "history",
    "chat_history",
    "all_messages",
    "prompt",
];

#[derive(Default)]
pub struct Passage {
    pub input: Vec<Item>,
    pub output: Vec<Item>,
    /// The definitions that it carries.
    pub tools: Value,
    pub model: String,
    pub response_id: String,
    /// The stored response or conversation that it goes on from.
    pub continues: String,
}

impl Passage {
    /// A list of messages, or an object that holds one, perhaps as a request with its response.
    pub fn of_record(record: &Value) -> Result<Self, RecordError> {
        let wrapped = ["request", "body", "input", "inputs"].map(|key| decoded(&record[key]));
        let is_request = |value: &&Value| {
            value.is_object()
                && !is_message(value)
                && (value["body"].is_object() || LISTS.iter().any(|key| !value[key].is_null()))
        };
        let request = wrapped.iter().map(|value| &**value).find(is_request).unwrap_or(record);
        let mut passage = Self::default();
        if !passage.read_request(request)? {
            return Err(RecordError::NoConversation);
        }
        passage.read_response(first(record, &["response", "output", "outputs", "completion"]))?;
        if passage.output.is_empty()
            && ["choices", "candidates", "message", "content"]
                .iter()
                .any(|key| !record[key].is_null() && !record[key].is_string())
        {
            passage.read_response(record)?;
        }
        if passage.tools.is_null() {
            passage.tools = decoded(&record["tools"]).into_owned();
        }
        if passage.response_id.is_empty() && record["object"] == "response" {
            passage.response_id = first_text(record, &["id"]);
        }
        Ok(passage)
    }

    /// Returns false if the value holds no messages and no prompt.
    pub fn read_request(&mut self, request: &Value) -> Result<bool, RecordError> {
        let request = decoded(request);
        let request = Some(first(&request, &["body", "inputs"])).filter(|inner| inner.is_object()).unwrap_or(&request);
        let config = first(request, &["config", "toolConfig"]);
        let mut read = Items::default();
        let system = [request, config]
            .map(|holder| first(holder, &["system", "instructions", "systemInstruction", "system_instruction"]));
        read.0.extend(
            system
                .into_iter()
                .find(|system| !system.is_null())
                .map(|system| Item::System(result_text(system.get("parts").unwrap_or(system)))),
        );
        let candidates = LISTS.map(|key| decoded(&request[key]));
        let mut lists = candidates.iter().map(|list| &**list).chain([request]).filter_map(Value::as_array);
        let said = [&request["input"], &request["prompt"], &request["contents"], request]
            .into_iter()
            .find(|said| said.is_string() || is_message(said));
        match (lists.clone().find(|list| !list.is_empty()).or(lists.next()), said) {
            (Some(messages), _) => {
                let usual =
                    |message: &Value| (message["parts"].is_array() || message.is_string()).then_some(Speaker::Customer);
                messages.iter().try_for_each(|message| read.message(message, usual(message)))?;
            }
            (None, Some(said)) => read.message(said, Some(Speaker::Customer))?,
            (None, None) => return Ok(false),
        }
        self.input.extend(read.0);
        self.tools = [&request["tools"], &config["tools"], &request["functions"]]
            .into_iter()
            .find(|tools| !tools.is_null())
            .map(|tools| decoded(tools).into_owned())
            .unwrap_or_default();
        self.model = [first(request, &["model", "modelId"]), &request["model"]["modelId"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or_default()
            .to_owned();
        let stored = first(request, &["previous_response_id", "conversation"]);
        self.continues = stored.as_str().or(stored["id"].as_str()).unwrap_or_default().to_owned();
        Ok(true)
    }

    pub fn read_response(&mut self, response: &Value) -> Result<(), RecordError> {
        let unpacked = decoded(response);
        if self.response_id.is_empty() && unpacked["output"].is_array() {
            self.response_id = first_text(&unpacked, &["id"]);
        }
        if self.tools.is_null() && !items(&unpacked["tools"]).is_empty() {
            self.tools = unpacked["tools"].clone();
        }
        let mut read = Items::default();
        if !unwrap(&unpacked, &mut read)? && !response.is_null() {
            read.0.push(Item::Reply(as_text(response)));
        }
        self.output.extend(read.0);
        // A graph's output is its whole state, the input too.
        if self.output.iter().any(|item| matches!(item, Item::Customer(_))) {
            self.input.retain(|item| matches!(item, Item::System(_)));
            self.input.append(&mut self.output);
        }
        Ok(())
    }

    pub fn has_content(&self) -> bool {
        self.input.iter().chain(&self.output).any(|item| match item {
            Item::Customer(text) | Item::Reply(text) | Item::Words(text) => !text.is_empty() && text != "__REDACTED__",
            Item::Call { .. } => true,
            _ => false,
        })
    }
}

/// Reads the messages in a response. Says whether it is one, as opposed to an answer that happens to be JSON.
fn unwrap(response: &Value, read: &mut Items) -> Result<bool, RecordError> {
    if let Value::Array(list) = response {
        let is_parts =
            list.iter().any(|part| !is_message(part) && part["type"].is_string() && part["message"].is_null());
        if is_parts {
            return read.message(&serde_json::json!({"content": response}), Some(Speaker::Agent)).map(|()| true);
        }
        return list.iter().try_fold(list.is_empty(), |found, item| Ok(unwrap(item, read)? || found));
    }
    let has_own_output = response["type"] == "mcp_call";
    if is_message(response) && (has_own_output || response["output"].is_null()) && response["message"].is_null() {
        return read.message(response, Some(Speaker::Agent)).map(|()| true);
    }
    // Only the first choice is read. `stray` reports a call in any other.
    let wrapped = [
        &response["choices"][0],
        &response["candidates"][0],
        &response["generations"][0],
        &response["response"]["messages"],
        &response["steps"],
        &response["messages"],
        &response["message"],
        &response["body"],
        &response["output"],
        &response["outputs"],
        response.get("content").filter(|content| content["parts"].is_array()).unwrap_or(&Value::Null),
    ];
    for inner in wrapped.into_iter().map(decoded).filter(|inner| inner.is_object() || inner.is_array()) {
        if unwrap(&inner, read)? {
            return Ok(true);
        }
    }
    if ["content", "tool_calls", "toolCalls", "function_call", "text"].iter().any(|key| !response[key].is_null()) {
        return read.message(response, Some(Speaker::Agent)).map(|()| true);
    }
    response.get("response").map_or(Ok(false), |inner| unwrap(inner, read))
}
