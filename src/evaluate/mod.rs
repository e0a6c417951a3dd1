//! From transcripts to findings, statistics and a verdict. It runs no agent and asks no model.

pub mod compare;
pub mod consent;
pub mod diff;
pub mod logs;
pub mod results;
pub mod score;
pub mod transcript;
pub mod verdict;
