//! A conversation as a chat model has it, whatever the provider.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::support::is_default;
use crate::base::support::json::fingerprint;
use crate::base::tools::{ToolCall, ToolResult};
use crate::evaluate::transcript::{Prompt, Stop, UnparsedCall, Usage};

pub enum Message {
    User(String),
    Agent(Arc<Reply>),
    /// One for each call of the reply before it, in order.
    Results(Vec<ToolResult>),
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
    /// For an agent's own client, which may read any part of it.
    #[serde(skip_serializing_if = "is_default")]
    pub response: Option<RawResponse>,
}

/// A provider's whole response. Its status is an error's only where that reports a malformed call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RawResponse {
    pub status: u16,
    pub body: Value,
}

impl Reply {
    /// What the reply adds to the conversation, without generated ids.
    pub fn substance(&self) -> (&str, Vec<(&str, &Value)>) {
        (&self.text, self.calls.iter().map(|call| (call.name.as_str(), &call.arguments)).collect())
    }
}

/// A prompt as one model is shown it.
pub struct ShownPrompt {
    pub prompt: Prompt,
    pub id: String,
}

impl ShownPrompt {
    pub fn new(prompt: Prompt) -> Self {
        Self { id: fingerprint(&prompt), prompt }
    }
}
