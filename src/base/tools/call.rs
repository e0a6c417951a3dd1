//! A call to a tool and its result, as they travel between a model, an agent and a backend.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::support::is_default;
use crate::base::support::json::depth;

/// Stored files nest arguments a few levels down, and must stay within what JSON readers take.
const MAX_ARGUMENT_DEPTH: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    pub name: String,
    /// An object, or the model's text where that is not one.
    pub arguments: Value,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub content: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
}

impl ToolCall {
    /// `arguments` are as any provider or log gives them.
    pub fn new(id: &str, name: &str, arguments: &Value) -> Self {
        Self { id: id.to_owned(), name: name.to_owned(), arguments: read_arguments(arguments) }
    }
}

/// Reads an object, its JSON text, or a blank that stands for no arguments. Anything else stays text.
pub fn read_arguments(given: &Value) -> Value {
    let usable = |value: &Value| value.is_object() && depth(value) <= MAX_ARGUMENT_DEPTH;
    match given {
        Value::Null => Value::Object(Default::default()),
        Value::String(text) if matches!(text.trim(), "" | "null") => Value::Object(Default::default()),
        Value::String(text) => serde_json::from_str(text).ok().filter(usable).unwrap_or_else(|| given.clone()),
        _ if usable(given) => given.clone(),
        other => other.to_string().into(),
    }
}
