//! What a wire format must be able to do. The client, the proxy and the recording keys all go through this.

use std::collections::HashMap;

use reqwest::Url;
use serde_json::{Map, Number, Value, json};

use super::message::{Message, Reply};
use super::provider::{Connection, Provider};
use super::sse;
use crate::base::tools::{Tool, ToolCall, ToolResult};
use crate::evaluate::transcript::Prompt;

pub trait Format: Sync {
    /// As people know it: "Chat Completions".
    fn name(&self) -> &'static str;

    /// The provider whose own format it is.
    fn provider(&self) -> &'static Provider;

    // The address and the credentials.

    /// What a path says about a request. Nothing if the path is not one of this format's.
    fn target(&self, path: &str) -> Option<Target>;

    /// The path of a request, below the provider's address.
    fn route(&self, target: &Target) -> String;

    /// The headers that carry the key. They are made for each request.
    fn credentials(&self, connection: &Connection<'_>) -> Vec<(&'static str, String)> {
        Vec::from_iter(connection.authorization())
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

    /// The tools that the agent runs.
    fn read_tools(&self, body: &Value) -> Result<Vec<Tool>, RequestError>;

    fn read_conversation(&self, body: &Value) -> Vec<Item>;

    // Edits to a request.

    fn set_model(&self, body: &mut Value, model: &str) {
        body["model"] = model.into();
    }

    /// Replaces what comes before the conversation. Later system messages stay.
    fn set_system(&self, body: &mut Value, system: &str);

    /// Writes back the descriptions of a tool that `read_tools` gave.
    fn set_tool(&self, body: &mut Value, tool: &Tool);

    fn set_token_limit(&self, body: &mut Value, limit: u32);

    fn set_temperature(&self, body: &mut Value, temperature: &Number) {
        body["temperature"] = temperature.clone().into();
    }

    fn allow_one_call(&self, body: &mut Value);

    /// Makes the provider report token counts in a stream.
    fn ask_for_usage(&self, _body: &mut Value) {}

    // Recordings.

    /// The conversation without what differs from run to run. It is part of recording keys, so it never changes.
    fn conversation_essence(&self, body: &Value) -> Value;

    /// Takes out of a response what only repeats its request.
    fn strip_echo(&self, _response: &mut Value) {}

    /// Puts that back, and notes what the provider would remember of the response.
    fn deliver(&self, _response: &mut Value, _request: &Request, _is_replayed: bool, _memory: &mut Memory) {}

    // Streams, and errors for the agent's client.

    fn stream_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn read_events(&self, stream: &[u8]) -> Vec<Value> {
        sse::events(stream)
    }

    /// The response that the events add up to. Nothing if the stream was cut off.
    fn assemble(&self, events: &[Value]) -> Option<Value>;

    /// The response as a stream.
    fn emit(&self, response: &Value, request: &Request) -> Vec<u8>;

    /// An error in a shape from which this format's SDKs take the message.
    fn error_body(&self, message: &str) -> Value {
        json!({"type": "error", "error": {"type": "harness_error", "message": message}})
    }
}

/// Which model a request is for, and how the reply should come. Some formats say it in the address, others in the body.
#[derive(Debug, Clone, Default)]
pub struct Target {
    pub model: String,
    pub is_streamed: bool,
}

/// A request of the agent's own client.
pub struct Request {
    pub format: &'static dyn Format,
    pub target: Target,
    /// Always an object.
    pub body: Value,
}

/// A part of the conversation in an agent's request.
pub enum Item {
    User(String),
    /// A reply of the model starts or goes on.
    Reply,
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
    /// By a response's id: the conversation up to and including it.
    pub(super) conversations: HashMap<String, Vec<Value>>,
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
