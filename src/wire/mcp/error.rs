//! Why a server gave no answer. That is the test's own fault, never the agent's.

#![cfg_attr(not(feature = "mcp"), allow(dead_code))]

use std::sync::Arc;
use std::time::Duration;

#[derive(Debug, Clone, thiserror::Error)]
pub enum ServerError {
    #[error("the MCP server `{0}` could not be started: {1}")]
    Unstartable(String, Arc<std::io::Error>),
    #[error("the MCP server cannot be set up: {0}")]
    Setup(String),
    #[error("the MCP server gave no answer to {what} within {} s (its timeout)", limit.as_secs_f64())]
    TimedOut { what: String, limit: Duration },
    /// In the SDK's words and the server's last ones.
    #[error("the MCP server broke off: {0}")]
    Protocol(String),
    #[error(
        "the recording has `{0}` from a server that is gone, and the new one gives another value; record the scenario anew with --mode record"
    )]
    OtherIds(String),
}
