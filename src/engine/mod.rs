//! From a suite's files to transcripts.

pub mod agent;
pub mod backend;
pub mod customer;
pub mod judge;
pub mod plan;
pub mod run;
pub mod session;
pub mod suite;
