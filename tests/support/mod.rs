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

/// Holds the page of measurements to a figure that a test has measured.
#[track_caller]
pub fn assert_published(figures: &str) {
    let docs = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/measurements.md")).unwrap();
    assert!(docs.contains(figures), "docs/measurements.md should hold {figures}");
}
