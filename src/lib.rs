//! Tests tool-using agents: scripted customers talk to a model that has your tool definitions and
//! a simulated backend, and each conversation is scored for tool selection, argument validity,
//! repeats and consent.
//!
//! Most people use the `harness` command. This library runs the same suites from a Rust test, and
//! lets a closure stand behind a tool:
//!
//! ```
//! use tool_harness::{Mode, Suite};
//!
//! let report = Suite::new("starter").mode(Mode::Replay).run()?;
//! report.assert_passed();
//! # Ok::<(), tool_harness::Error>(())
//! ```
//!
//! See [`Suite::tool`] for the closure, and `examples/closure_tool` for a whole program.

#![warn(missing_docs)]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::print_stdout, clippy::print_stderr))]

mod agent;
mod api;
mod audit;
mod backend;
mod cli;
mod compare;
mod consent;
mod customer;
mod diff;
mod experiment;
mod gateway;
mod input;
mod judge;
mod logs;
mod matcher;
mod mcp;
mod model;
mod plan;
mod report;
mod results;
mod run;
mod scaffold;
mod score;
mod session;
mod suite;
mod support;
mod tools;
mod transcript;
mod verdict;
mod workflow;

pub use api::{Error, Report, Suite, Trial};
/// The binary's entry point. Not part of the API.
#[doc(hidden)]
pub use cli::main as command_line;
pub use model::Mode;
pub use score::{Finding, FindingKind, Status};
