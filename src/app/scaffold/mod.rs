//! Makes the files of new suites and scenarios: from nothing, from tools, from logs and from BFCL. It writes none.

pub mod bfcl;
pub mod regression;
pub mod requests;
pub mod schemas;
mod starters;
pub mod tau2;
mod wishes;

pub use starters::{DEFAULT_MODEL, File, around, around_agent, around_named, around_server, starter, suite};
