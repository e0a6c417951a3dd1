//! Which results a model gets with the API's error flag, where nobody else has said.
//!
//! The flag is part of recording keys, so these rules never change. No verdict depends on them: `result` gives those.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::support::text::{pattern, shorten};

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(\S*(error|exception)|an error occurred|traceback|failed|unable to|could not|fout|mislukt|time-?out|http 5\d\d",
        r"|(request|connection|service) (timed out|failed|refused|unavailable)|5\d\d (bad|service|internal|gateway))",
    ))
});
static TRANSIENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"time-?out|timed out|unavailable|rate.limit|too (many requests|busy)|try (again|once more)|connection",
        r"|internal server|gateway|temporar|tijdelijk|\b(429|50[0234]) (too|service|server|bad|internal)",
    ))
});

fn opening(result: &str) -> String {
    shorten(result.trim(), 400).to_lowercase()
}

/// For a result in a scenario's `history`.
pub fn in_history(result: &str) -> bool {
    let Ok(data) = serde_json::from_str::<Value>(result) else { return OPENING.is_match(&opening(result)) };
    let has_error = !matches!(&data["error"], Value::Null | Value::Bool(false)) && data["error"] != "";
    has_error || data["success"] == false || data["isError"] == true || data["status"] == "error"
}

/// For a result of an MCP server that did not set `isError`.
pub fn from_server(result: &str) -> bool {
    result.trim_start().starts_with(['{', '[']) && in_history(result) && !TRANSIENT.is_match(&opening(result))
}
