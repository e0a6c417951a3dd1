//! Which variants a selection names, and which scenarios its filters, tags and variants pick.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::listing::ToolSource;
use crate::base::input::{At, Problem};
use crate::base::support::text::{count, suggest};
use crate::base::tools::Tool;
use crate::engine::backend::Native;
use crate::engine::suite::file::VariantFile;
use crate::engine::suite::{Scenario, Suite};
use crate::evaluate::results::{DEFAULT_VARIANT, Shard};

/// Which part of a suite to run, and what the caller overrides.
#[derive(Clone, Default)]
pub struct Selection {
    pub paths: Vec<PathBuf>,
    pub variants: Vec<String>,
    pub all_variants: bool,
    pub filters: Vec<String>,
    pub tags: Vec<String>,
    pub shard: Option<Shard>,
    pub trials: Option<u32>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// The port of fixed endpoints for the suite's agent.
    pub listen: Option<u16>,
    /// Tools that a Rust caller supplies. They replace the suite's tools of the same name.
    pub native: Vec<(Tool, Native)>,
    pub tool_source: ToolSource,
}

/// Whether a `--filter` picks this id: as a glob, as the id itself, or as a folder above it.
pub fn filter_picks(filter: &str, id: &str) -> bool {
    crate::base::support::text::glob_matches(filter, id)
        || id.strip_prefix(filter.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'))
}

/// A variant to plan, from the suite's file or made in memory.
#[derive(Clone)]
pub struct VariantSpec {
    pub name: String,
    /// Nothing for the suite itself.
    pub file: Option<VariantFile>,
    /// Where its mistakes are shown, and what its paths are relative to.
    pub at: At,
}

/// The suite's variants that the selection names, in the suite's order. Unsound names join the suite's problems.
pub fn variants(suite: &mut Suite, selection: &Selection) -> Vec<VariantSpec> {
    let written = &suite.file.variants;
    let at = suite.at.key("variants");
    let mut taken = HashSet::from([DEFAULT_VARIANT.to_owned()]);
    for name in written.keys() {
        let is_word =
            name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if !is_word || !taken.insert(name.to_lowercase()) {
            let remedy =
                "use letters, digits, `-`, `_` and `.`, and a name that is free; the suite itself is `default`";
            suite.problems.push(at.key(name).key_problem(format!("`{name}` cannot be a variant's name"), remedy));
        }
    }
    let all: Vec<&str> = [DEFAULT_VARIANT].into_iter().chain(written.keys().map(String::as_str)).collect();
    for name in selection.variants.iter().filter(|name| !all.contains(&name.as_str())) {
        suite.problems.push(
            Problem::new(format!("unknown variant `{name}`"), suggest(name, all.iter().copied())).in_file(at.file()),
        );
    }
    let is_chosen = |name: &&str| {
        selection.all_variants
            || selection.variants.iter().any(|named| named == name)
            || (selection.variants.is_empty() && *name == DEFAULT_VARIANT)
    };
    let spec = |name: &str| VariantSpec { name: name.to_owned(), file: written.get(name).cloned(), at: at.key(name) };
    all.into_iter().filter(is_chosen).map(spec).collect()
}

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
