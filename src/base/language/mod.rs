//! Every guess about what words mean. The words themselves are in `data/`, a file for each human language.

pub mod ask;
pub mod clauses;
pub mod code;
mod data;
pub mod error_flag;
mod foreign;
pub mod lines;
pub mod lists;
pub mod question;
pub mod reply;
pub mod result;
pub mod sentences;
mod topic;
mod verbs;
pub mod wording;

pub use data::{number_words, participle};
pub use foreign::is_foreign;
pub use topic::Topic;
pub use verbs::{Effect, effect_of, is_verb, name_words};

/// "Yes", "Confirm", "Go ahead".
#[cfg(feature = "mcp")]
pub fn is_plain_yes(words: &str) -> bool {
    reply::reply(words, &Topic::of("")).is_yes()
}
