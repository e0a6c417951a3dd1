//! What a wire format must be able to do. The client, the proxy and the recording keys all go through this.

use std::collections::HashMap;

use reqwest::Url;
use serde_json::{Map, Number, Value, json};

use super::address::Target;
use super::errors::error_in;
use super::message::{Message, Reply};
use super::provider::Provider;
use super::sse;
use crate::base::tools::{Tool, ToolCall, ToolResult};
use crate::evaluate::transcript::Prompt;

pub trait Format: Sync {
    /// As people know it: "Chat Completions".
    fn name(&self) -> &'static str;

    /// The provider whose own format it is.
    fn provider(&self) -> &'static Provider;

    // The address and the headers.

    /// What a path says about a request. Nothing if the path is not one of this format's.
    fn target(&self, path: &str) -> Option<Target>;

    /// The path of the harness's own requests, below the provider's address.
    fn route(&self) -> &'static str;

    /// A header that only this format's clients send.
    fn own_header(&self) -> Option<&'static str> {
        None
    }

    /// What a request needs beside its credentials. `params` are what the user set for it.
    fn headers(&self, _params: &Map<String, Value>) -> Vec<(&'static str, &'static str)> {
        Vec::new()
    }

    // From typed messages to a body.

    /// The key of a request's list of messages.
    fn conversation_key(&self) -> &'static str;

    /// A request without its conversation.
    fn write_prompt(&self, prompt: &Prompt) -> Map<String, Value>;

    fn write_conversation(&self, prompt: &Prompt, history: &[Message]) -> Vec<Value>;

    /// Changes one of the harness's own requests for the server that gets it.
    fn adapt_to(&self, _url: &Url, _body: &mut Value) {}

    // From a body to typed messages.

    /// Nothing if the body is no reply in this format.
    fn read_reply(&self, body: &Value) -> Option<Reply>;

    /// Brings an agent's request into its usual form, or says why its calls could not all be seen.
    fn admit(&self, request: &mut Request, memory: &Memory) -> Result<(), RequestError>;

    /// The key of the system prompt, where that is not among the messages.
    fn system_key(&self) -> Option<&'static str>;

    /// The system prompt, with every later system message.
    fn read_system(&self, body: &Value) -> String;

    fn tools_key(&self) -> &'static str {
        "tools"
    }

    /// A JSON pointer to each entry that may define a tool, those that the conversation adds included.
    fn tool_places(&self, body: &Value) -> Vec<String>;

    /// Its schema is as it is written. Nothing if the entry is no tool.
    fn read_tool(&self, entry: &Value) -> Option<Tool>;

    /// Whether the provider calls an MCP server by itself, where nothing can be held back.
    fn has_remote_tools(&self, _body: &Value) -> bool {
        false
    }

    fn read_conversation(&self, body: &Value) -> Vec<Item>;

    // Edits to a request.

    fn set_model(&self, body: &mut Value, model: &str) {
        body["model"] = model.into();
    }

    /// Replaces what comes before the conversation. Later system messages stay.
    fn set_system(&self, body: &mut Value, system: &str);

    /// Writes back the descriptions of a tool that `read_tool` gave.
    fn write_tool(&self, entry: &mut Value, tool: &Tool);

    fn set_token_limit(&self, body: &mut Value, limit: u32);

    fn set_temperature(&self, body: &mut Value, temperature: &Number) {
        body["temperature"] = temperature.clone().into();
    }

    /// Where the format has a switch for it.
    fn allow_one_call(&self, _body: &mut Value) {}

    /// The key of a message's blocks, where results are blocks of one message and not a message each.
    fn blocks_key(&self) -> Option<&'static str> {
        None
    }

    /// Changes what the message or block of a result says.
    fn set_result(&self, unit: &mut Value, result: &ToolResult);

    /// Takes calls out of a response. `is_gone` is asked of each call for the agent in turn.
    fn remove_calls(&self, response: &mut Value, is_gone: &mut dyn FnMut() -> bool);

    /// Takes out of a replayed response what refers to things that the provider may no longer have.
    fn forget_stored(&self, _response: &mut Value) {}

    /// Makes the provider report token counts in a stream.
    fn ask_for_usage(&self, _body: &mut Value) {}

    // Recordings.

    /// The conversation without what differs from run to run. It is part of recording keys, so it never changes.
    fn conversation_essence(&self, body: &Value) -> Value;

    /// Takes out of a response or an event what only repeats its request.
    fn strip_echo(&self, _sent: &mut Value) {}

    fn restore_echo(&self, _sent: &mut Value, _request: &Request) {}

    /// Notes what the provider would remember of a response.
    fn remember(&self, _response: &Value, _request: &Request, _is_replayed: bool, _memory: &mut Memory) {}

    // Streams, and errors for the agent's client.

    fn stream_type(&self, _target: &Target) -> &'static str {
        sse::CONTENT_TYPE
    }

    fn read_events(&self, stream: &[u8]) -> Vec<Value> {
        sse::events(stream)
    }

    fn write_events(&self, events: &[Value], _target: &Target) -> Vec<u8> {
        sse::named(events).into()
    }

    fn error_in_event(&self, event: &Value) -> Option<Value> {
        let is_error = event["type"] == "error";
        error_in(event).or(error_in(&event["response"])).or(is_error.then_some(event)).cloned()
    }

    /// A stream without such an event was cut off.
    fn is_last_event(&self, event: &Value) -> bool;

    /// Whether the event is there only because of `ask_for_usage`.
    fn is_unasked(&self, _event: &Value, _request: &Request) -> bool {
        false
    }

    /// The response that the events add up to, with every call that a client could find in them.
    fn assemble(&self, events: &[Value]) -> Value;

    /// The events that a provider might send for this response.
    fn emit(&self, response: &Value) -> Vec<Value>;

    /// An error in a shape from which this format's SDKs take the message.
    fn error_body(&self, _status: u16, message: &str) -> Value {
        json!({"type": "error", "error": {"type": "harness_error", "message": message}})
    }
}

/// A request of the agent's own client.
pub struct Request {
    pub format: &'static dyn Format,
    pub target: Target,
    /// An object, or null for a side call without a body.
    pub body: Value,
    /// Its tools, where the body has only a placeholder for them.
    pub kept_tools: Option<std::sync::Arc<super::KeptTools>>,
    /// The position of the remembered exchange that it goes on from.
    pub(super) continues: Option<usize>,
    /// What it adds to that, as the agent sent it.
    pub(super) added: Vec<Value>,
}

/// A part of the conversation in an agent's request.
pub enum Item {
    User(String),
    /// A reply of the model starts or goes on, with these words.
    Reply(String),
    Call(ToolCall),
    Result {
        call_id: String,
        result: ToolResult,
    },
}

/// What a provider would remember between the requests of one conversation.
#[derive(Default)]
pub struct Memory {
    /// By its id: a part of an earlier response.
    pub(super) items: HashMap<String, Value>,
    /// By a response's id: its position among the exchanges.
    pub(super) responses: HashMap<String, usize>,
    pub(super) exchanges: Vec<Exchange>,
}

/// What one request and its response added to a conversation.
pub(super) struct Exchange {
    pub after: Option<usize>,
    pub items: Vec<Value>,
}

/// A request that cannot be passed on with every call in sight.
#[derive(Debug, Clone, thiserror::Error)]
pub enum RequestError {
    #[error("the agent's request is not a JSON object, or is nested too deeply")]
    NotJson,
    #[error("the agent's request to {format} has no list of `{key}`")]
    NoConversation { format: &'static str, key: &'static str },
    #[error("the agent's request uses {what}, with which the proxy cannot see every call; {remedy}")]
    Unsupported { what: String, remedy: &'static str },
    #[error(
        "the agent refers to the stored item `{0}`, which no reply of this trial holds; start each conversation afresh"
    )]
    UnknownReference(String),
}
