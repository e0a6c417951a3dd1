//! Says what to change: variants made in memory, run round after round, with each round chosen by the last.

pub mod ablate;
mod bench;
pub mod generate;
mod lab;
pub mod optimize;
pub mod sequential;
#[cfg(test)]
mod simulation;
mod targets;

pub use bench::{Halt, Subject};
pub use lab::{Lab, Progress};
