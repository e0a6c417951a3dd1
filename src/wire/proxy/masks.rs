//! Text that plays no part in a recording's key.

use regex::Regex;
use serde_json::Value;

pub const MASKED: &str = "[masked]";

pub struct Masks<'a> {
    pub patterns: &'a [Regex],
    /// What the harness itself makes up for each trial.
    pub literals: Vec<String>,
}

impl Masks<'_> {
    pub fn apply(&self, text: &mut String) {
        for literal in &self.literals {
            if text.contains(literal) {
                *text = text.replace(literal, MASKED);
            }
        }
        for pattern in self.patterns {
            if pattern.is_match(text) {
                *text = pattern.replace_all(text, MASKED).into_owned();
            }
        }
    }

    pub fn apply_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.apply(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply_within(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.apply_within(field)),
            _ => {}
        }
    }
}
