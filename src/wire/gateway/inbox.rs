//! Requests on their way from the server to the task that runs their trial. When that ends, so does the work on them.

use axum::body::Bytes;
use axum::http::HeaderMap;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::base::tools::{Listing, ToolCall, ToolResult};
use crate::wire::formats::{Format, Target};
use crate::wire::proxy::WireResponse;

pub enum Asked {
    Model {
        format: &'static dyn Format,
        target: Target,
        headers: HeaderMap,
        body: Bytes,
        answer: oneshot::Sender<WireResponse>,
    },
    /// Why a request got no further. The agent may carry on without it, and then shows nothing of how it really does.
    Refused(String),
    Wrapper(FromWrapper, oneshot::Sender<Value>),
    ListTools(oneshot::Sender<Listing>),
    CallTool(ToolCall, oneshot::Sender<ToolResult>),
}

/// What a wrapper round one of the agent's own functions says.
#[derive(serde::Deserialize)]
#[serde(untagged)]
pub enum FromWrapper {
    Names {
        wrapped: Vec<String>,
    },
    Before {
        tool: String,
        args: Value,
        /// Another tool has called it.
        #[serde(default)]
        nested: bool,
    },
    After {
        ran: usize,
        result: String,
        raised: bool,
    },
}

pub type Inbox = mpsc::UnboundedReceiver<Asked>;

#[derive(Clone)]
#[cfg_attr(not(feature = "mcp"), expect(dead_code, reason = "only MCP has instructions"))]
pub struct Mailbox {
    sender: mpsc::UnboundedSender<Asked>,
    instructions: std::sync::Arc<str>,
}

/// `instructions` are those of the MCP server behind the tools.
pub fn channel(instructions: &str) -> (Mailbox, Inbox) {
    let (sender, inbox) = mpsc::unbounded_channel();
    (Mailbox { sender, instructions: instructions.into() }, inbox)
}

impl Mailbox {
    pub(super) fn refuse(&self, status: u16, why: String) -> (u16, String) {
        let _ = self.sender.send(Asked::Refused(why.clone()));
        (status, why)
    }

    /// Nothing if the trial ends first.
    pub(super) async fn ask<T>(&self, request: impl FnOnce(oneshot::Sender<T>) -> Asked) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.sender.send(request(answer)).ok()?;
        answered.await.ok()
    }
}

#[cfg(feature = "mcp")]
impl crate::wire::mcp::ToolHost for Mailbox {
    async fn list(&self) -> Option<Listing> {
        self.ask(Asked::ListTools).await
    }

    fn instructions(&self) -> &str {
        &self.instructions
    }

    async fn call(&self, call: ToolCall) -> Option<ToolResult> {
        self.ask(|answer| Asked::CallTool(call, answer)).await
    }
}
