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
    /// Only an agent's own requests have such tools, and its replies are read afresh from their `response`.
    #[serde(skip)]
    pub hosted: Vec<HostedCall>,
    /// The kind of a call for the agent that we cannot read.
    #[serde(skip)]
    pub unreadable: Option<String>,
    /// The end of `text`, where the provider marks what comes before it as commentary.
    #[serde(skip_serializing_if = "is_default")]
    pub conclusion: Option<String>,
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

/// A call that the provider has run by itself, such as a search of the web.
#[derive(Debug, Clone, PartialEq)]
pub struct HostedCall {
    pub call: ToolCall,
    pub result: ToolResult,
}

impl HostedCall {
    pub(super) fn new(tool: &str, arguments: &Value) -> Self {
        Self { call: ToolCall::new("", tool, arguments), result: ToolResult::default() }
    }
}

/// A provider's whole response. Its status is an error's only where that reports a malformed call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RawResponse {
    pub status: u16,
    /// Null for a stream.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Value,
    #[serde(default, skip_serializing_if = "is_default", with = "super::runs")]
    pub events: Vec<Value>,
    /// Version 1 answered no call at the proxy, and its recordings go on accordingly.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_of_version_1: bool,
}

impl RawResponse {
    pub fn whole(status: u16, body: Value) -> Self {
        Self { status, body, events: Vec::new(), is_of_version_1: false }
    }

    /// The body, or what the events add up to.
    pub fn assembled(&self, format: &dyn super::Format) -> Value {
        if self.events.is_empty() { self.body.clone() } else { format.assemble(&self.events) }
    }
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
