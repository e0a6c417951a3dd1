//! Which entries of `calls` a call could stand for, found without trying each.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;

use super::calls::TrialCall;
use crate::base::matcher::is_operator;
use crate::base::support::json::canonical;
use crate::evaluate::transcript::CallPattern;

/// An argument's name and plain value.
type Literal<'a> = (&'a str, String);

pub struct Slots<'a> {
    /// The positions of entries that are equal.
    groups: Vec<Vec<usize>>,
    /// Groups that only a call with this argument can fit.
    by_literal: HashMap<Literal<'a>, Vec<usize>>,
    loose: Vec<usize>,
}

fn literals(arguments: &Value) -> impl Iterator<Item = Literal<'_>> {
    let named = arguments.as_object().into_iter().flatten().filter(|(name, _)| !is_operator(name));
    named.filter_map(|(name, value)| match value {
        Value::String(text) => Some((name.as_str(), text.trim_end_matches('\n').to_owned())),
        Value::Number(_) => Some((name.as_str(), canonical(value))),
        _ => None,
    })
}

impl<'a> Slots<'a> {
    pub fn of(patterns: &[&'a CallPattern]) -> Self {
        let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
        let mut uses: HashMap<Literal<'a>, usize> = HashMap::new();
        for (slot, pattern) in patterns.iter().enumerate() {
            groups.entry(format!("{pattern:?}")).or_default().push(slot);
            for literal in pattern.args.iter().flat_map(literals) {
                *uses.entry(literal).or_default() += 1;
            }
        }
        let mut slots = Self { groups: groups.into_values().collect(), by_literal: HashMap::new(), loose: Vec::new() };
        for (group, members) in slots.groups.iter().enumerate() {
            match patterns[members[0]].args.iter().flat_map(literals).min_by_key(|literal| uses[literal]) {
                Some(rarest) => slots.by_literal.entry(rarest).or_default().push(group),
                None => slots.loose.push(group),
            }
        }
        slots
    }

    /// In order. `fits` must imply that the entry describes the call, and be the same for equal entries.
    pub fn fitting(&self, call: &TrialCall<'_>, fits: impl Fn(usize) -> bool) -> Vec<usize> {
        let by_literal: &HashMap<Literal<'_>, _> = &self.by_literal;
        let keyed = literals(&call.arguments.filled).filter_map(|literal| by_literal.get(&literal)).flatten();
        let groups = keyed.chain(&self.loose).map(|group| &self.groups[*group]);
        let mut found: Vec<usize> = groups.filter(|members| fits(members[0])).flatten().copied().collect();
        found.sort_unstable();
        found
    }
}
