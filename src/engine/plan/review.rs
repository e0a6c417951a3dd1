//! Lint rules that need the whole suite: coverage, backends and the list of destructive tools.

use std::collections::{HashMap, HashSet};

use super::case::Variant;
use super::planned::Plan;
use crate::base::tools::lint::{self, Lint, Rule, Subject};

/// Lints the given variants' tools. One finding stands for all the variants that share it.
pub fn review(plan: &Plan, is_linted: impl Fn(&Variant) -> bool) -> Vec<Lint> {
    let mut lints = Vec::new();
    for variant in plan.variants.iter().filter(|variant| is_linted(variant)) {
        let mut seen = HashSet::new();
        let covered: HashSet<&str> = variant.cases.iter().flat_map(|case| case.scenario.expected_tools()).collect();
        for case in variant.cases.iter().filter(|case| seen.insert(&case.config.toolbox.source)) {
            let setup = &case.config.setup;
            let tools: Vec<Subject<'_>> = {
                let declared: HashMap<&String, _> =
                    case.config.toolbox.declared.iter().map(|one| (&one.tool.name, one)).collect();
                setup.prompt.tools.iter().filter_map(|tool| Some((tool, *declared.get(&tool.name)?))).collect()
            };
            lints.extend(lint::definitions(&tools, Some(&setup.prompt.model)));
            for (tool, declared) in tools {
                let name = &tool.name;
                let mut add = |rule: Rule, message: &str| {
                    lints.push(Lint::new(rule, name, &declared.at, format!("`{name}` {message}")))
                };
                // A server that says "not destructive" has answered the question.
                let writes = declared
                    .hints
                    .filter(|hints| hints.are_stated)
                    .map_or(declared.seems_to_write() || setup.rules.writes.contains(name), |hints| hints.destructive);
                if writes && !setup.rules.destructive.contains(name) {
                    add(Rule::UnlistedWrite, "changes something, and is not listed as destructive");
                }
                if !covered.contains(name.as_str()) {
                    add(Rule::UncoveredTool, "is expected by no scenario");
                }
                if !case.backend.tools.contains_key(name) && case.backend.server.is_none() {
                    add(Rule::NoBackend, "has no backend");
                }
            }
        }
    }
    let mut seen = HashSet::new();
    lints.retain(|lint| seen.insert((lint.message.clone(), lint.file.clone(), lint.line)));
    lints
}
