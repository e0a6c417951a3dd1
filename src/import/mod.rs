//! Other people's files: logs into transcripts and scenarios, tool lists into suites.

pub mod bfcl;
pub mod consent;
pub mod judge;
mod log;
#[cfg(feature = "mcp")]
pub mod mcp;
mod messages;
mod outcome;
mod records;
pub mod regression;
pub mod scaffold;

pub use log::{Reader, Reading};
