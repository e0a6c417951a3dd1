//! What is allowed, and yet probably checks less than its author thinks.

use indexmap::{IndexMap, IndexSet};

use super::Variant;
use crate::support::text::some_of;

pub fn cautions(variant: &Variant) -> Vec<String> {
    let mut found: IndexMap<String, IndexSet<&str>> = IndexMap::new();
    let mut filled: IndexMap<&String, bool> = IndexMap::new();
    for case in &variant.cases {
        let (scenario, destructive) = (&case.scenario, &case.stage.setup.rules.destructive);
        let mut add = |caution: String| found.entry(caution).or_default().insert(&scenario.id);
        if scenario.expects().any(|expect| !expect.allow.is_empty() && expect.calls.is_none()) {
            add("`allow` without `calls` restricts nothing; add `calls: []` to forbid other tools".into());
        }
        let grants =
            scenario.file.turns.iter().flat_map(|turn| {
                turn.confirms.iter().chain(turn.answers.iter().flat_map(|answer| answer.confirms.iter()))
            });
        for grant in grants.filter(|grant| !destructive.contains(&grant.tool)) {
            add(format!(
                "`{}` is confirmed but not listed under `destructive`, so its consent is not checked",
                grant.tool
            ));
        }
        for (name, _) in case.backend.tools.values().flat_map(|program| &program.collections) {
            *filled.entry(name).or_default() |= case.backend.state.tables().contains_key(name);
        }
    }
    let in_scenarios = found.into_iter().map(|(caution, scenarios)| format!("{}: {caution}", some_of(scenarios, 3)));
    let unfilled = filled.into_iter().filter(|(_, is_filled)| !is_filled);
    in_scenarios
        .chain(unfilled.map(|(name, _)| {
            format!("the backend uses `{name}`, which the state does not have; it starts out as an empty list")
        }))
        .collect()
}
