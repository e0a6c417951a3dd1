//! Other people's logs as transcripts, in three layers: a file yields records and spans, those of one conversation are
//! joined, and their messages yield turns.

mod catalog;
mod dialect;
mod error;
mod hosted;
mod item;
mod join;
mod logged;
mod pages;
mod passage;
mod printed;
mod reader;

mod spans;
mod stray;
mod timeline;
mod trace;

pub use catalog::Reading;
pub use logged::Logged;
pub use reader::Reader;
pub use spans::Format;
