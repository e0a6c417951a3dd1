//! Tool definitions: reading them, validating arguments against them, rewording and linting them.

mod alternatives;
mod call;
mod dialects;
mod edit;
mod effects;
mod example;
mod flaw;
mod formats;
pub mod lint;
mod reach;
pub mod schema;
mod validate;

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use alternatives::Alternatives;
pub use call::{ToolCall, ToolResult, read_arguments};
pub use dialects::{camel_case, to_json_schema};
pub use edit::{Renaming, describe, is_about};
pub use effects::is_slip_for;
pub use example::example;
pub use formats::{Declared, has_schema, read_definitions, read_file};
pub use validate::Validator;

use crate::base::input::{Problem, Problems};
use crate::base::support::is_default;

/// A tool as a model is shown it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    pub input_schema: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    pub strict: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub input_examples: Vec<Value>,
}

/// What the suite's tools look like to an MCP client.
pub struct Listing {
    pub tools: Vec<Tool>,
    /// For each tool: its `annotations` and `outputSchema`.
    #[cfg_attr(not(feature = "mcp"), expect(dead_code, reason = "only MCP has them"))]
    pub extras: Vec<Value>,
}

impl Tool {
    /// One of which only the name is known.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            description: String::new(),
            input_schema: Value::Null,
            strict: false,
            input_examples: Vec::new(),
        }
    }
}

/// Whether every provider takes this as a tool's name.
pub fn is_portable_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(is_name_character)
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The compiled schema of each tool. A schema that does not compile is a problem at its definition.
pub fn compile_all(tools: &[Declared], problems: &mut Problems) -> IndexMap<String, Validator> {
    let compile = |declared: &Declared| {
        let compiled = Validator::compile(&declared.tool.input_schema).map_err(|flaw| {
            let message = format!("the schema of `{}` is invalid: {}", declared.tool.name, flaw.cause);
            declared.schema_at.pointer(&flaw.pointer).problem(message, flaw.remedy)
        });
        Some((declared.tool.name.clone(), problems.keep(compiled)?))
    };
    tools.iter().filter_map(compile).collect()
}

/// Two tools of one name would make every verdict about that name ambiguous.
pub fn check_unique(tools: &[Declared], problems: &mut Problems) {
    let mut seen = std::collections::HashSet::new();
    for twin in tools.iter().filter(|declared| !seen.insert(&declared.tool.name)) {
        let message = format!("two tools are named `{}` (duplicate-name)", twin.tool.name);
        problems.push(twin.at.key("name").problem(message, "rename or remove one of them"));
    }
}

/// Tool definitions that are fit to use.
pub fn read_checked(path: &Path, problems: &mut Problems) -> Vec<Declared> {
    let read = read_file(path, problems);
    let declared = problems.keep(read).unwrap_or_default();
    check_unique(&declared, problems);
    compile_all(&declared, problems);
    if declared.is_empty() && problems.is_empty() {
        problems.push(Problem::new("the file defines no tool", "give a list of tool definitions").in_file(path));
    }
    declared
}
