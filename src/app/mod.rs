//! The commands, and what they write.

pub mod audit;
pub mod cli;
pub mod experiment;
pub mod report;
pub mod scaffold;
pub mod workflow;
