//! Where replies come from: a provider, or a recording of one. Only this folder knows a wire format.

mod client;
mod endpoint;
mod failure;
pub mod recording;
mod settings;
mod source;
mod traffic;
mod wire;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use settings::{Model, ModelSettings};
pub use source::{Mode, Source};
pub use traffic::{Halt, Limits, Traffic};
#[cfg(feature = "mcp")]
pub use {client::http_client, endpoint::parse_address};

use crate::support::is_default;
use crate::support::json::fingerprint;
use crate::transcript::{Prompt, Step, Stop, UnparsedCall, Usage};

/// The agent's side of a conversation. Anything that can produce the next reply fits here.
pub trait Agent {
    /// An error means that there is no reply to judge, never that the agent did badly.
    fn reply(&mut self, history: &[Message]) -> impl Future<Output = Result<Answered, String>> + Send;
}

pub struct Answered {
    pub reply: Arc<Reply>,
    pub cost: Option<f64>,
    pub latency_ms: Option<u64>,
}

impl Answered {
    /// The reply as a transcript has it, still without its calls.
    pub fn step(&self) -> Step {
        let reply = &self.reply;
        Step {
            text: reply.text.clone(),
            stop: reply.stop,
            stop_reason: reply.stop_reason.clone(),
            unparsed_call: reply.unparsed_call.clone(),
            usage: reply.usage,
            cost: self.cost,
            latency_ms: self.latency_ms,
            ..Step::default()
        }
    }
}

pub enum Message {
    User(String),
    Agent(Arc<Reply>),
    /// One for each call of the reply before it, in order.
    Results(Vec<ToolResult>),
}

pub struct ToolResult {
    pub content: String,
    pub is_error: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub calls: Vec<ToolCall>,
    #[serde(skip_serializing_if = "is_default")]
    pub stop: Stop,
    /// The provider's word for a stop that we do not know.
    #[serde(skip_serializing_if = "is_default")]
    pub stop_reason: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub unparsed_call: Option<UnparsedCall>,
    /// What the provider wants back verbatim and cannot be rebuilt from the rest: thinking, signatures.
    #[serde(skip_serializing_if = "is_default")]
    pub echo: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Usage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    pub name: String,
    /// An object, or the model's text where that is not one.
    pub arguments: Value,
}

impl Reply {
    /// What the reply adds to the conversation, without generated ids.
    fn substance(&self) -> (&str, Vec<(&str, &Value)>) {
        (&self.text, self.calls.iter().map(|call| (call.name.as_str(), &call.arguments)).collect())
    }
}

/// A prompt as one model is shown it.
pub struct Shown {
    pub prompt: Prompt,
    pub id: String,
    /// The part of the request body that never changes.
    opening: OnceLock<Vec<u8>>,
}

impl Shown {
    pub fn new(prompt: Prompt) -> Self {
        Self { id: fingerprint(&prompt), prompt, opening: OnceLock::new() }
    }
}
