//! Tests tool-using agents.

mod backend;
mod cli;
mod compare;
mod diff;
mod input;
mod matcher;
mod model;
mod report;
mod results;
mod run;
mod score;
mod suite;
mod support;
mod tools;
mod transcript;
mod verdict;

#[doc(hidden)]
pub use cli::main as command_line;
