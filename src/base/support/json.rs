//! JSON values compared and hashed by meaning: key order and number spelling play no part.

use std::fmt::Write;

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::{Number, Value};
use sha2::{Digest, Sha256};

use super::text::{pattern, shorten};

/// The number as an integer, if it is one. Large ids must not be rounded through a float.
fn whole(number: &Number) -> Option<i128> {
    number.as_i128().or_else(|| {
        let float = number.as_f64()?;
        (float.fract() == 0.0 && float.abs() < 1e30).then_some(float as i128)
    })
}

pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => match (whole(a), whole(b)) {
            (None, None) => a.as_f64() == b.as_f64(),
            (a, b) => a == b,
        },
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

/// Text that is equal exactly when the values are [`same`].
pub fn canonical(value: &Value) -> String {
    canonical_with(value, None)
}

/// The same, where `known` is a top-level key and the canonical text that stands in for its value.
pub fn canonical_with(value: &Value, known: Option<(&str, &str)>) -> String {
    fn write_to(out: &mut String, value: &Value, known: Option<(&str, &str)>) -> std::fmt::Result {
        match value {
            Value::Number(number) => match whole(number) {
                Some(integer) => write!(out, "{integer}"),
                None => write!(out, "{number}"),
            },
            Value::Array(items) => {
                out.push('[');
                for item in items {
                    write_to(out, item, None)?;
                    out.push(',');
                }
                out.write_char(']')
            }
            Value::Object(map) => {
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_unstable_by_key(|(key, _)| *key);
                out.push('{');
                for (key, item) in entries {
                    write!(out, "{}:{key}", key.len())?;
                    match known {
                        Some((name, text)) if name == key => out.push_str(text),
                        _ => write_to(out, item, None)?,
                    }
                    out.push(',');
                }
                out.write_char('}')
            }
            other => write!(out, "{other}"),
        }
    }
    let mut out = String::new();
    let _ = write_to(&mut out, value, known);
    out
}

/// Compact JSON of one of our own types, which have string keys and so always serialise.
pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

pub fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// Indented JSON with a final line break, for files that people read.
pub fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

/// 96 bits of the value's SHA-256, in hexadecimal. Key order counts.
pub fn fingerprint(value: &impl Serialize) -> String {
    fingerprint_bytes(&to_bytes(value))
}

pub fn fingerprint_bytes(bytes: &[u8]) -> String {
    let nibbles = Sha256::digest(bytes).into_iter().take(12).flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
}

/// A number that depends on the value alone, the same on every machine.
pub fn stable_number(value: &impl Serialize) -> u64 {
    Sha256::digest(to_bytes(value)).into_iter().take(8).fold(0, |number, byte| number << 8 | u64::from(byte))
}

pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(map) => 1 + map.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Compact JSON, short enough for a message.
pub fn brief(value: &Value) -> String {
    shorten(&value.to_string(), 160).into_owned()
}

/// A string's own text, and any other value as JSON.
pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The items of a list; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string; empty for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// What kind of value this is, as a message would say it.
pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "nothing",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}

/// Whether the value is of the JSON Schema type `name`.
pub fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && whole(number).is_some()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// Calls `visit` on every string and number in the value.
pub fn each_scalar<'a>(value: &'a Value, visit: &mut impl FnMut(&'a Value)) {
    match value {
        Value::Array(items) => {
            for item in items {
                each_scalar(item, visit);
            }
        }
        Value::Object(map) => {
            for item in map.values() {
                each_scalar(item, visit);
            }
        }
        Value::String(_) | Value::Number(_) => visit(value),
        _ => {}
    }
}

pub fn each_string_mut(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string_mut(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string_mut(field, visit)),
        _ => {}
    }
}

/// JSON from other programs, which cut text in the middle of an emoji. The half that is left reads as U+FFFD.
pub fn parse_foreign(text: &str) -> serde_json::Result<Value> {
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})"));
    serde_json::from_str(text).or_else(|_| {
        let mend = |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
        serde_json::from_str(&ESCAPES.replace_all(text, mend))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn spelling_and_order_do_not_count_but_large_ids_do() {
        let a: Value = serde_json::from_str(r#"{"a":33.00,"b":[1e2]}"#).unwrap();
        let b = json!({"b": [100], "a": 33});
        assert!(same(&a, &b));
        assert_eq!(canonical(&a), canonical(&b));
        let x = json!(9007199254740993u64);
        let y = json!(9007199254740992u64);
        assert!(!same(&x, &y));
        assert_ne!(canonical(&x), canonical(&y));
    }
}
