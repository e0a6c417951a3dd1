//! The Model Context Protocol. Only this folder knows its SDK.

#[cfg_attr(not(feature = "mcp"), path = "absent.rs")]
mod client;
#[cfg(feature = "mcp")]
mod elicitation;
mod error;
#[cfg(feature = "mcp")]
mod launch;
#[cfg(feature = "mcp")]
mod server;

mod settings;

pub use client::Connection;
pub use error::ServerError;
#[cfg(feature = "mcp")]
pub use server::{ToolHost, answer_http, serve_stdio};
pub use settings::{ServerFile, ServerSpec};

/// What came of a call.
#[derive(Clone)]
pub struct Answered {
    pub served: crate::wire::recording::ServedResult,
    /// The result as version 1 of recordings has it: without structured content beside text, or a link's name.
    pub as_version_1: String,
}

/// What a trial's own folder is called in all that a model or a recording sees.
#[cfg(feature = "mcp")]
const SCRATCH: &str = "/scratch";
