//! Consent in a log, which has no script to declare it: read by rules.

mod actions;
mod ask;

mod evidence;
mod language;
mod phrases;
mod records;
mod reply;
mod rules;
mod scope;
mod sentences;
#[cfg(test)]
mod tests;
mod topic;

pub use rules::infer;
