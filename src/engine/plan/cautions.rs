//! What is allowed, and yet probably checks less than its author thinks.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::case::Variant;
use super::select::VariantSpec;
use crate::base::support::files::shown;
use crate::base::support::json::to_value;
use crate::base::support::text::some_of;

pub fn cautions(variant: &Variant) -> Vec<String> {
    let mut filled: IndexMap<&String, bool> = IndexMap::new();
    let mut files = HashSet::new();
    let mut cut_short = Vec::new();
    for case in &variant.cases {
        let at = &case.scenario.at;
        if files.insert(at.file()) && at.file().extension().is_some_and(|ending| ending == "yaml" || ending == "yml") {
            let lines = at.file_text().lines().enumerate().filter(|(_, line)| is_cut_by_comment(line));
            cut_short.extend(lines.map(|(index, _)| format!("{}:{}", shown(at.file()), index + 1)));
        }

        for name in case.backend.collections() {
            *filled.entry(name).or_default() |= case.backend.state.tables().contains_key(name);
        }
    }

    let unfilled = filled.into_iter().filter(|(_, is_filled)| !is_filled);
    let comments = (!cut_short.is_empty()).then(|| {
        format!("{}: YAML reads ` #` as a comment and drops the rest; put the text in quotes", some_of(cut_short, 3))
    });
    comments
        .into_iter()
        .chain(unfilled.map(|(name, _)| {
            format!("the backend uses `{name}`, which the state does not have; it starts out as an empty list")
        }))
        .collect()
}

/// Where a variant replaces what a scenario set for itself, its side of a comparison differs by more than its edit.
pub fn overridden(variant: &Variant, spec: &VariantSpec) -> Vec<String> {
    let Some(file) = &spec.file else { return Vec::new() };
    let set_by_variant = to_value(&file.settings.shared);
    let mut scenarios: IndexMap<String, Vec<&str>> = IndexMap::new();
    for case in &variant.cases {
        let own = to_value(&case.scenario.file.settings);
        for (key, value) in own.as_object().into_iter().flatten() {
            if !value.is_null() && !set_by_variant[key].is_null() && set_by_variant[key] != *value {
                scenarios.entry(key.clone()).or_default().push(&case.scenario.id);
            }
        }
    }
    let caution = |(key, scenarios): (String, Vec<&str>)| {
        format!(
            "the variant `{}` replaces the own `{key}` of {}, which confounds a comparison there; leave them out with the variant's `scenarios` or `tags`",
            variant.name,
            some_of(scenarios, 3)
        )
    };
    scenarios.into_iter().map(caution).collect()
}

/// `user: Cancel order #17`. A comment that is meant as one has a space after its `#`.
fn is_cut_by_comment(line: &str) -> bool {
    let Some((before, after)) = line.split_once(" #") else { return false };
    let is_unquoted = |value: &str| !value.is_empty() && !value.starts_with(['"', '\'', '|', '>', '[', '{']);
    after.starts_with(char::is_alphanumeric)
        && before
            .trim_start_matches([' ', '-'])
            .split_once(": ")
            .is_some_and(|(key, value)| ["user", "says", "never_says"].contains(&key) && is_unquoted(value.trim()))
}
