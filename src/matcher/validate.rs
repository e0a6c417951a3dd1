//! Finds matchers that could never work, before they silently match nothing or everything.

use serde_json::Value;

use super::{OPERATORS, is_operator, pattern};
use crate::input::{At, Problems};
use crate::support::text::suggest;

const TEXT_OPERATORS: [&str; 6] = ["$contains", "$regex", "$one_of", "$not", "$exact", "$absent"];

pub fn check(matcher: &Value, at: &At, problems: &mut Problems) {
    match matcher {
        Value::Array(list) => list.iter().enumerate().for_each(|(index, item)| check(item, &at.item(index), problems)),
        Value::Object(entries) => {
            for (key, operand) in entries {
                let at = at.key(key);
                if !is_operator(key) || check_operand(key, operand, &OPERATORS, &at, problems) {
                    check(operand, &at, problems);
                }
            }
        }
        _ => {}
    }
}

/// For a matcher on the agent's words.
pub fn check_text(matcher: &Value, at: &At, problems: &mut Problems) {
    let empty = || at.problem("an empty matcher checks nothing", "write the words to look for, or remove it");
    match matcher {
        Value::Null => problems.push(empty()),
        Value::String(words) if words.trim().is_empty() => problems.push(empty()),
        Value::Array(list) if list.is_empty() => problems.push(empty()),
        Value::Object(entries) if entries.is_empty() => problems.push(empty()),
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(index, item)| check_text(item, &at.item(index), problems))
        }
        Value::Object(entries) => {
            for (key, operand) in entries {
                let at = at.key(key);
                if check_operand(key, operand, &TEXT_OPERATORS, &at, problems) {
                    check_text(operand, &at, problems);
                }
            }
        }
        Value::Number(number) if number.is_f64() => {
            problems.push(at.problem("a decimal number loses its spelling here", "put it in quotes"));
        }
        _ => {}
    }
}

/// True if the operand holds further matchers.
fn check_operand(operator: &str, operand: &Value, known: &[&str], at: &At, problems: &mut Problems) -> bool {
    if !known.contains(&operator) {
        problems
            .push(at.key_problem(format!("unknown operator `{operator}`"), suggest(operator, known.iter().copied())));
        return false;
    }
    let is_template = operand.as_str().is_some_and(|text| text.contains("{{"));
    let needs = match (operator, operand) {
        ("$exact", _)
        | ("$like", Value::String(_))
        | ("$absent", Value::Bool(_))
        | ("$min" | "$max", Value::Number(_) | Value::String(_)) => return false,
        ("$regex" | "$one_of" | "$unordered", _) if is_template => return false,
        ("$regex", Value::String(source)) => {
            if let Err(cause) = pattern::compile(source) {
                problems.push(
                    at.problem(format!("invalid regex: {cause}"), "escape brackets and other symbols with a backslash"),
                );
            } else if source.contains('\u{8}') {
                problems.push(at.problem("in double quotes, `\\b` is a backspace", "put the regex in single quotes"));
            }
            return false;
        }
        ("$regex", _) => "a pattern in quotes",
        ("$like", _) => "text in quotes",
        ("$absent", _) => "true or false",
        ("$min" | "$max", _) => "a number",
        ("$one_of", Value::Array(options)) if !options.is_empty() => return true,
        ("$unordered", Value::Array(_)) => return true,
        ("$one_of" | "$unordered", _) => "a list of values",
        ("$contains", _) if operand.is_null() || operand == "" => "something to look for",
        _ => return true,
    };
    problems.push(at.problem(format!("`{operator}` needs {needs}"), format!("write {needs} here")));
    false
}
