//! Terms that hold for some of a call's entries only, where the call gives all of them one value.

use serde_json::Value;

use super::records::{Records, plain};
use super::scope::Round;
use crate::base::support::json::items;
use crate::base::support::tokens::has_token;

/// The key of such a value, if the agent last put one entry to the customer with it and another entry with its rival: one
/// flight in business and one in economy, for a call with a single `cabin`.
pub fn split_in<'a>(arguments: &'a Value, rounds: &[Round], records: &Records, position: usize) -> Option<&'a String> {
    let fields = arguments.as_object()?;
    let entries: Vec<String> = fields.values().flat_map(items).filter_map(identity).collect();
    let named_in = |text: &str| entries.iter().filter(|entry| has_token(text, entry)).count();
    let proposal = &rounds.iter().rfind(|round| entries.len() > 1 && named_in(&round.agent) > 1)?.agent;
    let parts: Vec<String> = list_items(proposal).into_iter().filter(|part| named_in(part) > 0).collect();
    let is_split = |(key, value): &(&String, &Value)| {
        let own = plain(value);
        let rivals: Vec<&str> =
            records.under(key, position).map(|entry| entry.value.as_str()).filter(|other| *other != own).collect();
        let says = |part: &String, word: &str| has_token(part, &word.replace('_', " "));
        let has_rival = |part: &String| rivals.iter().any(|rival| says(part, rival));
        let with_own: Vec<&String> = parts.iter().filter(|part| says(part, &own)).collect();
        let is_only_with_rival = |entry: &&String| {
            !with_own.iter().any(|part| has_token(part, entry))
                && parts.iter().any(|part| has_token(part, entry) && has_rival(part))
        };
        !with_own.is_empty() && entries.iter().any(|entry| is_only_with_rival(&entry))
    };
    let is_word = |(_, value): &(&String, &Value)| value.as_str().is_some_and(|text| !text.contains(char::is_numeric));
    fields.iter().filter(is_word).find(is_split).map(|(key, _)| key)
}

/// An entry's first value that looks like an id.
fn identity(entry: &Value) -> Option<String> {
    let is_id = |text: &&str| text.contains(char::is_numeric) && text.contains(char::is_alphabetic);
    entry.as_object()?.values().filter_map(Value::as_str).find(is_id).map(str::to_lowercase)
}

/// Each line that is not indented, with the indented ones below it.
fn list_items(text: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for line in text.to_lowercase().lines() {
        match parts.last_mut() {
            Some(part) if line.starts_with([' ', '\t']) => *part += line,
            _ => parts.push(line.to_owned()),
        }
    }
    parts
}
