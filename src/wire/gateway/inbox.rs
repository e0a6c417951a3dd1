//! Requests on their way from the server to the task that runs their trial. When that ends, so does the work on them.

use axum::body::Bytes;
use axum::http::HeaderMap;
use tokio::sync::{mpsc, oneshot};

use crate::base::tools::{Tool, ToolCall, ToolResult};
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
    ListTools(oneshot::Sender<Vec<Tool>>),
    CallTool(ToolCall, oneshot::Sender<ToolResult>),
}

pub type Inbox = mpsc::UnboundedReceiver<Asked>;

#[derive(Clone)]
pub struct Mailbox(mpsc::UnboundedSender<Asked>);

pub fn channel() -> (Mailbox, Inbox) {
    let (sender, inbox) = mpsc::unbounded_channel();
    (Mailbox(sender), inbox)
}

impl Mailbox {
    /// Nothing if the trial ends first.
    pub(super) async fn ask<T>(&self, request: impl FnOnce(oneshot::Sender<T>) -> Asked) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.0.send(request(answer)).ok()?;
        answered.await.ok()
    }
}

#[cfg(feature = "mcp")]
impl crate::wire::mcp::ToolHost for Mailbox {
    async fn list(&self) -> Option<Vec<Tool>> {
        self.ask(Asked::ListTools).await
    }

    async fn call(&self, call: ToolCall) -> Option<ToolResult> {
        self.ask(|answer| Asked::CallTool(call, answer)).await
    }
}
