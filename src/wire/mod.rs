//! How the harness talks to models, to an agent's own client and to MCP servers, and how it records that.

pub mod client;
pub mod formats;
pub mod gateway;
pub mod mcp;
pub mod proxy;
pub mod recording;
