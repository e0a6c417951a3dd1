//! Which scenarios the filters, tags and variants pick.

use std::sync::Arc;

use super::file::VariantFile;
use super::{Scenario, Selection, filter_picks};
use crate::input::Problem;
use crate::support::text::{count, suggest};

fn is_picked(filters: &[String], scenario: &Scenario) -> bool {
    filters.iter().any(|filter| filter_picks(filter, &scenario.id))
}

fn is_tagged(tags: &[String], scenario: &Scenario) -> bool {
    tags.iter().any(|tag| scenario.file.tags.contains(tag))
}

pub fn covers(variant: &VariantFile, scenario: &Scenario) -> bool {
    (variant.scenarios.is_empty() && variant.tags.is_empty())
        || is_picked(&variant.scenarios, scenario)
        || is_tagged(&variant.tags, scenario)
}

pub fn is_selected(selection: &Selection, scenario: &Scenario) -> bool {
    (selection.filters.is_empty() || is_picked(&selection.filters, scenario))
        && (selection.tags.is_empty() || is_tagged(&selection.tags, scenario))
}

pub fn nothing_selected(selection: &Selection, scenarios: &[Arc<Scenario>]) -> Problem {
    let mut tags: Vec<&str> =
        scenarios.iter().flat_map(|scenario| scenario.file.tags.iter()).map(String::as_str).collect();
    tags.sort_unstable();
    tags.dedup();
    let remedy = match (selection.tags.iter().find(|tag| !tags.contains(&tag.as_str())), selection.filters.first()) {
        _ if scenarios.is_empty() => "add a YAML, JSON or CSV file with a scenario under this path".into(),
        (Some(tag), _) => format!("no scenario has the tag `{tag}`; {}", suggest(tag, tags)),
        (None, Some(filter)) if !scenarios.iter().any(|scenario| is_picked(&selection.filters, scenario)) => format!(
            "a filter is an id, a folder or a glob; {}",
            suggest(filter, scenarios.iter().map(|scenario| scenario.id.as_str()))
        ),
        (None, _) => "a scenario must fit --filter, --tag, and the variant's own `scenarios` or `tags`".into(),
    };
    Problem::new(format!("no scenario selected, of {} found", count(scenarios.len(), "scenario")), remedy)
}

/// Beside one that picks something, a mistyped filter or tag would go unseen.
pub fn idle_filters(selection: &Selection, scenarios: &[Arc<Scenario>]) -> Vec<String> {
    let filters = selection.filters.iter().filter(|filter| !scenarios.iter().any(|one| filter_picks(filter, &one.id)));
    let tags = selection.tags.iter().filter(|tag| !scenarios.iter().any(|one| one.file.tags.contains(tag)));
    let named = filters.map(|filter| format!("--filter {filter}")).chain(tags.map(|tag| format!("--tag {tag}")));
    named.map(|option| format!("{option} matches no scenario")).collect()
}
