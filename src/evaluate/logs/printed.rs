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
    if !said.ends_with([')', ']']) {
        return None;
    }
    let starts: Vec<usize> = OPENING.find_iter(said).map(|opening| opening.start()).collect();
    if *starts.first()? > 1 {
        return None;
    }
    let ends = starts.iter().skip(1).copied().chain([said.len()]);
    Some(starts.iter().zip(ends).map(|(start, end)| call(&said[*start..end])).collect())
}

fn call(printed: &str) -> Value {
    let mut call = json!({});
    for field in FIELD.captures_iter(printed) {
        let quoted = field.get(2).or(field.get(3)).map_or("", |found| found.as_str());
        let pieces = quoted.split(r"\\").map(|piece| piece.replace(r"\'", "'").replace(r"\n", "\n"));
        call[&field[1]] = pieces.collect::<Vec<_>>().join(r"\").into();
    }
    if call["arguments"].is_null() { json!({}) } else { call }
}
