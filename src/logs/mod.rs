//! Other people's logs as transcripts: a file yields records, and a record's messages yield turns.

mod error;
mod messages;
mod reader;
pub mod records;

pub use reader::{Reader, Reading};
