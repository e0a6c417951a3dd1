//! The Model Context Protocol. Only this folder knows its SDK.

mod client;
mod server;

pub use client::{Server, list_tools};
pub use server::{ToolHost, answer_http, serve_stdio};
