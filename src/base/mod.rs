//! What knows nothing of a conversation: files, text, human languages, tool definitions and matchers.

pub mod input;
pub mod language;
pub mod matcher;
pub mod support;
pub mod tools;
