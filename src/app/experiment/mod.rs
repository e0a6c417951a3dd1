//! Experiments that suggest changes. They run variants made in memory, and each round depends on the last one's
//! results.

pub mod ablate;
mod bench;
pub mod explore;
pub mod generate;
mod lab;
pub mod optimize;
pub mod sequential;
#[cfg(test)]
mod simulation;
mod targets;

pub use bench::{Halt, Subject};
pub use lab::{Lab, Progress};
