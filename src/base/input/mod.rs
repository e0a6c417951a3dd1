//! Reading files that people wrote: encodings, YAML and JSON, positions, and all mistakes at once.

mod decode;
mod forms;
mod masks;
mod position;
mod problem;
pub mod records;
mod scanner;
mod shape;
mod syntax;
mod versioned;

use std::path::Path;

use serde_json::Value;

pub use decode::{open_text, read_text};
pub use forms::{OneOrMany, Short, TextOr};
pub use masks::{compile_masks, compile_pattern};
pub use position::{At, Node, SourceFile};
pub use problem::{Problem, Problems};
pub use shape::{Shape, schema_of};
pub use syntax::{parse_json, parse_own_yaml, parse_yaml, to_flow_yaml, to_yaml};
pub use versioned::{FORMAT_VERSION, StoredError, check_version, read_stored, read_up_to};

/// A YAML or JSON file's content, and the way back to its lines.
pub fn read(path: &Path) -> Result<(Value, At), Problem> {
    let source = SourceFile::new(path, read_text(path)?);
    let value = syntax::parse(&source)?;
    Ok((value, At::root(source)))
}
