//! Text that plays no part in a recording's key.

use regex::Regex;
use serde_json::Value;

use crate::base::support::json::each_string_mut;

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
        each_string_mut(value, &mut |text| self.apply(text));
    }
}
