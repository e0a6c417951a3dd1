//! Text that differs from run to run. It plays no part in a recording's key, and a recorded reply has a placeholder for it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::base::support::json::each_string_mut;
use crate::base::support::text::pattern;

pub const MASKED: &str = "[masked]";
/// Keys of a response whose text is the provider's own, whatever it looks like.
const OPAQUE: [&str; 7] = ["id", "call_id", "toolUseId", "model", "signature", "thoughtSignature", "encrypted_content"];
/// Keys of a response below which the model's own values stand.
const ARGUMENTS: [&str; 2] = ["input", "args"];

#[derive(Clone)]
pub struct Masks<'a> {
    pub patterns: Vec<&'a Regex>,
    /// What the harness itself makes up for each trial.
    pub literals: Vec<String>,
}

impl Masks<'_> {
    pub fn apply(&self, text: &mut String) {
        self.take_out(text, &mut Vec::new());
    }

    /// Returns what was masked. Two requests with one key have their values in the same positions.
    pub fn apply_within(&self, value: &mut Value) -> Vec<String> {
        let mut values = Vec::new();
        each_string_mut(value, &mut |text| self.take_out(text, &mut values));
        values
    }

    fn take_out(&self, text: &mut String, values: &mut Vec<String>) {
        for literal in &self.literals {
            if text.contains(literal) {
                values.extend(text.matches(literal).map(str::to_owned));
                *text = text.replace(literal, MASKED);
            }
        }
        for pattern in &self.patterns {
            if pattern.is_match(text) {
                values.extend(pattern.find_iter(text).map(|found| found.as_str().to_owned()));
                *text = pattern.replace_all(text, MASKED).into_owned();
            }
        }
    }

    /// Puts placeholders where a response repeats one of its request's `values`.
    pub fn hide(&self, response: &mut Value, values: &[String]) {
        match response {
            Value::String(text) => self.hide_in(text, values),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide(item, values)),
            Value::Object(fields) => {
                for (key, field) in fields.iter_mut().filter(|(key, _)| !OPAQUE.contains(&key.as_str())) {
                    if ARGUMENTS.contains(&key.as_str()) {
                        each_string_mut(field, &mut |text| self.hide_in(text, values));
                    } else {
                        self.hide(field, values);
                    }
                }
            }
            _ => {}
        }
    }

    fn hide_in(&self, text: &mut String, values: &[String]) {
        let of_literals = self.literals.iter().flat_map(|literal| text.match_indices(literal));
        let of_patterns = self.patterns.iter().flat_map(|pattern| pattern.find_iter(text));
        let mut found: Vec<(usize, &str)> =
            of_literals.chain(of_patterns.map(|found| (found.start(), found.as_str()))).collect();
        found.sort_unstable();
        let mut hidden = String::new();
        let mut end = 0;
        for (start, value) in found {
            if let Some(position) = values.iter().position(|known| known == value)
                && start >= end
            {
                hidden += &format!("{}[masked:{position}]", &text[end..start]);
                end = start + value.len();
            }
        }
        if end > 0 {
            *text = hidden + &text[end..];
        }
    }
}

/// Puts this run's values in place of the placeholders.
pub fn reveal(response: &mut Value, values: &[String]) {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[masked:([0-9]+)\]"));
    let value = |found: &Captures<'_>| {
        let position: Option<usize> = found[1].parse().ok();
        position.and_then(|position| values.get(position)).map_or(&found[0], String::as_str).to_owned()
    };
    each_string_mut(response, &mut |text| {
        if text.contains("[masked:") {
            *text = PLACEHOLDER.replace_all(text, value).into_owned();
        }
    });
}
