//! Chat models: a provider over HTTP, or a recording of one. Only this folder knows a wire format.

mod client;
mod endpoint;
mod error;
mod failure;
mod headers;
mod http;
mod message;
mod providers;
pub mod proxy;
pub mod recording;
mod secrets;
mod settings;
mod structured;
mod traffic;

use std::sync::Arc;

pub use client::{Client, RemoteModel};
pub use error::{Miss, ModelError};
#[cfg(feature = "mcp")]
pub use http::http_client;
pub use http::{Connections, is_loopback, parse_address};
pub use message::{Message, RawResponse, Reply, ShownPrompt, ToolCall, ToolResult};
pub use recording::Mode;
pub use secrets::Secrets;
pub use settings::{Model, ModelSettings};
pub use structured::{Asker, Question, RoleModel};
pub use traffic::{Limits, Traffic};

use crate::evaluate::transcript::{Step, Usage};

/// A model with its prompt and tools, for one conversation.
pub trait ChatModel: Send {
    fn prompt(&self) -> &Arc<ShownPrompt>;

    /// Nothing without a price.
    fn cost(&self, usage: Usage) -> Option<f64>;

    fn reply(&mut self, history: &[Message]) -> impl Future<Output = Result<Completion, ModelError>> + Send;
}

#[derive(Clone)]
pub struct Completion {
    pub reply: Arc<Reply>,
    /// Nothing for a replayed reply.
    pub latency_ms: Option<u64>,
}

impl Completion {
    /// The reply as a transcript has it, still without its calls.
    pub fn step(&self, cost: Option<f64>) -> Step {
        let reply = &self.reply;
        Step {
            text: reply.text.clone(),
            stop: reply.stop,
            stop_reason: reply.stop_reason.clone(),
            unparsed_call: reply.unparsed_call.clone(),
            usage: reply.usage,
            cost,
            latency_ms: self.latency_ms,
            ..Step::default()
        }
    }
}
