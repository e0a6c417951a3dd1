//! What the tests and the benchmark share: a loopback server, a scripted model, and a temporary project.
#![allow(dead_code, unused_imports, reason = "each test program uses its own part")]

mod agent;
mod client;
pub mod clouds;
mod model;
mod project;
pub mod retail;
mod server;
mod stream;

pub use agent::{AgentCode, OwnAgent, agent_at, endpoint};
pub use client::{Answer, send};
pub use model::{Api, Chat, model, reply, scripted};
pub use project::{Output, Project, TOOLS, interrupt};
pub use server::{Request, Response, Server};
