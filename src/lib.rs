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

mod api;
mod app;
mod base;
mod engine;
mod evaluate;
mod wire;

pub use api::{Error, Report, Suite, Trial};
/// The binary's entry point. Not part of the API.
#[doc(hidden)]
pub use app::cli::main as command_line;
pub use evaluate::score::{Finding, FindingKind, Status};
pub use wire::recording::Mode;
