//! What the operations find and answer. Models are shown it, so it is frozen.

use serde_json::{Value, json};

use super::program::Operation;
use super::{Answer, Trouble};
use crate::base::support::json::{as_text, each_scalar};
use crate::evaluate::transcript::Outcome;

/// The refusal that a result amounts to, or else the result back. A record with an `error` among its fields is data.
pub fn as_refusal(result: Value) -> Result<Answer, Value> {
    const ABOUT_ERRORS: [&str; 9] =
        ["error", "message", "code", "status", "type", "reason", "detail", "details", "suggestion"];
    if result["success"] == false {
        return Ok(Answer::Data(result, Outcome::Rejected));
    }
    let has_error = !matches!(result["error"], Value::Null | Value::Bool(false)) && result["error"] != "";
    let is_only_error = (has_error || result["status"] == "error")
        && result.as_object().is_some_and(|fields| fields.keys().all(|key| ABOUT_ERRORS.contains(&key.as_str())));
    if is_only_error || result["isError"] == true || result["is_error"] == true || result["ok"] == false {
        Ok(Answer::ErrorData(result))
    } else {
        Err(result)
    }
}

pub fn answer_of(operation: &Operation, produced: Value) -> Answer {
    let result = match (operation, produced) {
        (Operation::Command(_) | Operation::Native(_), as_is) => as_is,
        (Operation::Search { .. }, Value::Array(found)) if found.is_empty() => return Answer::Trouble(Trouble::Empty),
        (Operation::Search { .. }, Value::Array(found)) => {
            let count = found.len();
            json!({"success": true, "results": found, "count": count})
        }
        (Operation::Delete(_), record) => json!({"success": true, "deleted": record}),
        (_, Value::Object(fields)) => [("success".to_owned(), true.into())].into_iter().chain(fields).collect(),
        (_, value) => json!({"success": true, "value": value}),
    };
    Answer::Data(result, Outcome::Ok)
}

/// The records that hold every word of the query.
pub fn search<'a>(records: impl Iterator<Item = &'a Value>, query: &str, fields: &[String], limit: usize) -> Value {
    let query = query.to_lowercase();
    let words: Vec<&str> =
        query.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty()).collect();
    let has_words = |record: &&Value| {
        let mut content = String::new();
        let mut add = |scalar: &Value| content.extend([&as_text(scalar).to_lowercase(), " "]);
        match fields {
            _ if words.is_empty() => {}
            [] => each_scalar(record, &mut add),
            _ => {
                for field in fields {
                    each_scalar(field.split('.').fold(*record, |value, key| &value[key]), &mut add);
                }
            }
        }
        words.iter().all(|word| content.contains(singular(word)))
    };
    records.filter(has_words).take(limit).cloned().collect()
}

/// So that "laptops" finds "Laptop". Part of what models are shown, and so frozen.
fn singular(word: &str) -> &str {
    let stem = word.strip_suffix("es").filter(|stem| ["ch", "sh", "x", "ss"].iter().any(|end| stem.ends_with(end)));
    stem.or_else(|| word.strip_suffix('s')).filter(|stem| stem.len() >= 3).unwrap_or(word)
}
