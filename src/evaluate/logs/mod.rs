//! Other people's logs as transcripts, in three layers: a file yields records and spans, those of one conversation are
//! joined, and their messages yield turns.

mod catalog;
mod dialect;
mod error;
mod item;
mod join;
mod passage;
mod reader;

mod spans;
mod stray;
mod timeline;
mod trace;

pub use catalog::Reading;
pub use reader::Reader;
pub use spans::Format;
