//! Calls that an instrumentation logged as text, the way Python prints an SDK's object.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::base::support::text::pattern;

static OPENING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Z]\w*(ToolCall|ToolUseBlock|McpCall)\([a-z_]+="));
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\b(arguments|call_id|id|name)=(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")"#));

/// Nothing unless the text is such objects. A call whose fields cannot be read has no name.
pub fn calls(said: &str) -> Option<Vec<Value>> {
    static OBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[?[A-Z]\w*\([a-z_]+="));
    let said = said.trim();
    if !said.ends_with([')', ']']) || !OBJECT.is_match(said) {
        return None;
    }
    let starts: Vec<usize> = OPENING.find_iter(said).map(|opening| opening.start()).collect();
    starts.first()?;
    let ends = starts.iter().skip(1).copied().chain([said.len()]);
    Some(starts.iter().zip(ends).map(|(start, end)| call(&said[*start..end])).collect())
}

fn call(printed: &str) -> Value {
    let mut call = json!({});
    for field in FIELD.captures_iter(printed) {
        let quoted = field.get(2).or(field.get(3)).map_or("", |found| found.as_str());
        let pieces = quoted.split(r"\\").map(|piece| piece.replace(r"\'", "'").replace(r"\n", "\n"));
        // What comes later belongs to the next object.
        if call[&field[1]].is_null() {
            call[&field[1]] = pieces.collect::<Vec<_>>().join(r"\").into();
        }
    }
    if call["arguments"].is_null() { json!({}) } else { call }
}
