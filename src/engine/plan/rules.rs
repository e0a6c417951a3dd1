//! The rules that a scenario's trials are held to.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::layers::{Layers, value};
use super::toolbox::Toolbox;
use crate::base::input::Problems;
use crate::engine::backend::Backend;
use crate::evaluate::score::FindingKind;
use crate::evaluate::transcript::Rules;

const MAX_STEPS: usize = 12;

pub fn of(layers: Layers<'_>, toolbox: &Toolbox, backend: &Backend, problems: &mut Problems) -> Rules {
    let mut rules = Rules::default();
    let mut always = Vec::new();
    if let Some((entries, _)) = layers.destructive() {
        always.extend(entries.iter().filter(|entry| entry.args.is_none()).map(|entry| &entry.tool));
        let mut destructive_when: IndexMap<String, Vec<Value>> = IndexMap::new();
        for entry in entries.iter().filter(|entry| !always.contains(&&entry.tool)) {
            destructive_when.entry(entry.tool.clone()).or_default().extend(entry.args.clone());
        }
        rules.destructive = entries.iter().map(|entry| entry.tool.clone()).collect();
        rules.destructive_when = destructive_when;
    }
    rules.writes = writes(toolbox, backend, &always, layers.has_agent());
    if let Some((requires, _)) = layers.requires() {
        for (tool, needed) in requires {
            rules.requires.insert(tool.clone(), needed.iter().map(|needed| needed.0.clone()).collect());
        }
    }
    if let Some((kinds, at)) = layers.tolerate() {
        if let Some(index) = kinds.iter().position(|kind| *kind == FindingKind::Unconfirmed) {
            let remedy = "remove it; `confirmation: gate` blocks such calls instead";
            problems.push(at.item(index).problem("`unconfirmed` can never be tolerated", remedy));
        }
        rules.tolerate = kinds.iter().map(ToString::to_string).collect();
    }
    rules.grounded = layers.grounded().map(|(names, _)| names.to_vec()).unwrap_or_default();
    rules.confirmation = value(layers.confirmation()).unwrap_or(rules.confirmation);
    rules.duplicates = value(layers.duplicates()).unwrap_or(rules.duplicates);
    rules.retries = value(layers.retries()).unwrap_or(rules.retries);
    rules.max_steps = Some(value(layers.max_steps()).unwrap_or(MAX_STEPS));
    rules
}

/// `destructive` are the tools that are so with any arguments. With an agent, they may be its own.
fn writes(toolbox: &Toolbox, backend: &Backend, destructive: &[&String], has_agent: bool) -> Vec<String> {
    let mut writes = IndexSet::new();
    for declared in &toolbox.declared {
        let name = &declared.tool.name;
        let by_backend = match backend.tools.get(name) {
            Some(program) => program.writes,
            None => backend.server.is_some() && declared.may_write(),
        };
        if declared.writes || destructive.contains(&name) || by_backend {
            writes.insert(name);
        }
    }
    if has_agent {
        writes.extend(destructive);
    }
    writes.into_iter().cloned().collect()
}
