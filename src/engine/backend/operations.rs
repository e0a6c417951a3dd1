//! What the operations find and answer. Models are shown it, so it is frozen.

use serde_json::{Value, json};

use super::program::Operation;
use super::{Answer, Trouble};
use crate::base::language::result::ending_of_value;
use crate::base::support::json::{as_text, each_scalar};
use crate::evaluate::transcript::Outcome;

/// The failure that a result reports, if it reports one.
pub fn failure_in(result: &Value, is_write: bool) -> Option<Answer> {
    let outcome = Outcome::from(ending_of_value(result, false, is_write));
    if outcome.is_success() {
        return None;
    }
    if result["success"] == false {
        return Some(Answer::Data(result.clone(), outcome));
    }
    Some(Answer::ErrorData(result.clone(), outcome))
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
