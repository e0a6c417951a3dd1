//! Consent in a log, which has no script to declare it: read by rules, and by a judge where they cannot tell.

mod actions;
mod ask;
mod judge;
mod phrases;
mod reply;
mod rules;
mod scope;
mod sentences;
#[cfg(test)]
mod tests;
mod topic;

pub use judge::Judge;
pub use rules::infer;
