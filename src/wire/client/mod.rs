//! Asks a provider for a model's reply, over HTTP.

pub mod endpoint;
mod error;
pub mod failure;
pub mod headers;
mod http;
mod model;
mod remote;
pub mod response;
mod traffic;
mod volatile;

use std::sync::Arc;
use std::time::Instant;

pub use error::{Miss, ModelError};
#[cfg(feature = "mcp")]
pub use http::http_client;
pub use http::{Connections, is_loopback, parse_address};
pub use model::{Model, ModelSettings};
pub use remote::{Client, RemoteModel};
pub use traffic::{Limits, Traffic};

use crate::evaluate::transcript::{Step, Usage};
use crate::wire::formats::{Message, Reply, ShownPrompt};

/// A model with its prompt and tools, for one conversation.
pub trait ChatModel: Send {
    fn prompt(&self) -> &Arc<ShownPrompt>;

    /// Shows it these tools from now on.
    fn offer(&mut self, _tools: &Arc<Vec<crate::base::tools::Tool>>) {}

    /// Nothing without a price.
    fn cost(&self, usage: Usage) -> Option<f64>;

    fn reply(&mut self, history: &[Message]) -> impl Future<Output = Result<Completion, ModelError>> + Send;
}

#[derive(Clone)]
pub struct Completion {
    pub reply: Arc<Reply>,
    pub is_replayed: bool,
    /// A replayed reply has it only if its recording is timed.
    pub latency_ms: Option<u64>,
}

impl Completion {
    /// A reply that has just arrived for a request made at `started`.
    pub fn fresh(reply: Reply, started: Instant) -> Self {
        Self { reply: Arc::new(reply), is_replayed: false, latency_ms: Some(started.elapsed().as_millis() as u64) }
    }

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
