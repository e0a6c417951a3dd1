//! Consent in a log, which has no script to declare it.
//!
//! `language` says what a question asks and what a reply answers. `decision` finds the yes for a call, `scope` whether
//! that yes is still free for it, and `evidence` whether the call's values are the ones that were agreed to.

mod decision;
mod evidence;
mod prices;
mod records;
mod scope;
mod terms;
#[cfg(test)]
mod tests;
mod walk;

pub use walk::infer;
