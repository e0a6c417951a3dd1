//! The Model Context Protocol. Only this folder knows its SDK.

mod client;

pub use client::{Server, list_tools};
