//! What the tool results say about an id, so that "the Visa ending in 7447" can stand for `credit_card_4421486`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use serde_json::Value;

use crate::base::language::lists::CARD_ENDING;
use crate::base::support::json::{each_scalar, parse_foreign};
use crate::base::support::text::pattern;
use crate::base::support::tokens::{form, has_token};
use crate::evaluate::transcript::Turn;

/// How many ids of a kind are weighed against one another, the latest first.
const MOST_RIVALS: usize = 200;
const MOST_TRAITS: usize = 60;

/// One value of one result.
pub struct Entry {
    /// The key that it stands under.
    pub key: String,
    pub value: String,
    /// The other values of its record.
    traits: Rc<Vec<String>>,
    pub turn: usize,
    /// The call's position in the conversation.
    pub call: usize,
}

pub static ENDING: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?:{}|[*x•]{{2}}) ?([0-9]{{4}})\b", *CARD_ENDING)));

impl Entry {
    /// The text has "ending in 7447" or "the 7447 card", and those digits are in its record or end its id.
    pub fn ends_as_said(&self, text: &str) -> bool {
        let digits: Vec<&String> = self.traits.iter().filter(|name| name.len() == 4 && text.contains(*name)).collect();
        let is_card = self.value.contains("card");
        let is_its = |said: &str| digits.iter().any(|own| *own == said) || (is_card && self.value.ends_with(said));
        let is_bare = |own: &&String| is_card && own.chars().all(|c| c.is_ascii_digit()) && has_token(text, own);
        self.traits.len() < 10
            && (is_card || !digits.is_empty())
            && (digits.iter().any(is_bare) || ENDING.captures_iter(text).any(|found| is_its(&found[1])))
    }
    /// Which of its traits the text has.
    pub fn traits_in(&self, text: &str) -> HashSet<&str> {
        let is_there =
            |name: &&str| *name != self.value && (has_token(text, name) || has_token(text, &[name, "s"].concat()));
        self.traits.iter().map(String::as_str).filter(|name| text.contains(name)).filter(is_there).collect()
    }
}

#[derive(Default)]
pub struct Records {
    entries: Vec<Entry>,
    /// The positions of the entries, by value and by key.
    by_value: std::collections::HashMap<String, Vec<usize>>,
    by_key: std::collections::HashMap<String, Vec<usize>>,
}

impl Records {
    pub fn of(turns: &[Turn]) -> Self {
        let mut records = Self::default();
        let calls = turns
            .iter()
            .enumerate()
            .flat_map(|(turn, of)| of.steps.iter().flat_map(|step| &step.calls).map(move |call| (turn, call)));
        for (position, (turn, call)) in calls.enumerate() {
            match parse_foreign(&call.result) {
                Ok(result) => records.add(&result, &call.tool, &Rc::default(), (turn, position)),
                Err(_) => records.add_prose(&call.result, &call.tool, (turn, position)),
            }
        }
        records
    }

    fn add(&mut self, value: &Value, key: &str, traits: &Rc<Vec<String>>, place: (usize, usize)) {
        match value {
            Value::Object(fields) => {
                let mut traits = Vec::new();
                each_scalar(value, &mut |scalar| {
                    if traits.len() == MOST_TRAITS {
                        return;
                    }
                    let name = plain(scalar);
                    if name != "yes" && (3..=40).contains(&name.len()) {
                        traits.push(if name.contains('_') { name.replace('_', " ") } else { name });
                    }
                });
                let traits = Rc::new(traits);
                fields.iter().for_each(|(key, inner)| self.add(inner, key, &traits, place));
            }
            Value::Array(members) => members.iter().for_each(|member| self.add(member, key, &Rc::default(), place)),
            Value::Null | Value::Bool(_) => {}
            scalar => {
                let value = plain(scalar);
                let at = self.entries.len();
                self.by_value.entry(value.clone()).or_default().push(at);
                match self.by_key.get_mut(key) {
                    Some(positions) => positions.push(at),
                    None => drop(self.by_key.insert(key.to_owned(), vec![at])),
                }
                self.entries.push(Entry {
                    key: key.to_owned(),
                    value,
                    traits: traits.clone(),
                    turn: place.0,
                    call: place.1,
                });
            }
        }
    }

    /// In a result that is text, each line is a record.
    fn add_prose(&mut self, result: &str, tool: &str, place: (usize, usize)) {
        for line in result.lines() {
            let words =
                line.split(|c: char| !c.is_alphanumeric() && !"-_@.".contains(c)).map(|word| word.trim_matches('.'));
            let (ids, traits): (Vec<&str>, Vec<&str>) = words
                .filter(|word| word.len() > 2)
                .partition(|word| word.contains(char::is_numeric) || word.contains('@'));
            let traits = Rc::new(traits.into_iter().take(MOST_TRAITS).map(str::to_lowercase).collect());
            ids.into_iter().for_each(|id| self.add(&id.into(), &format!("{tool} {}", form(id)), &traits, place));
        }
    }

    /// Where the value stands in the results of the calls before this one.
    pub fn with(&self, value: &str, before: usize) -> impl Iterator<Item = &Entry> {
        self.latest(self.by_value.get(value), before)
    }

    /// What stands under the key in the results of the calls before this one.
    pub fn under(&self, key: &str, before: usize) -> impl Iterator<Item = &Entry> {
        self.latest(self.by_key.get(key), before)
    }

    /// The other values that stand under the same key.
    pub fn rivals(&self, value: &str, before: usize) -> Vec<&Entry> {
        let keys: indexmap::IndexSet<&str> = self.with(value, before).map(|entry| entry.key.as_str()).collect();
        keys.into_iter()
            .flat_map(|key| self.latest(self.by_key.get(key), before))
            .filter(|entry| entry.value != value)
            .collect()
    }

    /// The values in the result of one call.
    pub fn of_call(&self, call: usize) -> &[Entry] {
        let start = |call: usize| self.entries.partition_point(|entry| entry.call < call);
        &self.entries[start(call)..start(call + 1)]
    }

    fn latest<'a>(&'a self, positions: Option<&'a Vec<usize>>, before: usize) -> impl Iterator<Item = &'a Entry> {
        let positions =
            positions.map_or(&[][..], |all| &all[..all.partition_point(|at| self.entries[*at].call < before)]);
        positions.iter().rev().take(MOST_RIVALS).map(|at| &self.entries[*at])
    }
}

/// A value as people write it: lower case, without a `#`, and a number without its sign or a needless fraction.
pub fn plain(value: &Value) -> String {
    match value.as_f64() {
        Some(number) if value.is_f64() => ((number.abs() * 100.0).round() / 100.0).to_string(),
        _ => value
            .as_str()
            .map_or_else(|| Cow::Owned(value.to_string()), Cow::Borrowed)
            .trim()
            .trim_start_matches(['#', '-'])
            .to_lowercase(),
    }
}
