//! The rules that a scenario's trials are held to.

use indexmap::IndexMap;
use serde_json::Value;

use super::layers::{Layers, value};
use super::toolbox::Toolbox;
use crate::base::input::Problems;
use crate::base::tools::lint::Rule;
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
    always.extend(layers.confirmed);
    rules.destructive.extend(layers.confirmed.iter().cloned());
    rules.exempt = exempt(layers);
    rules.allow =
        layers.allow().iter().flat_map(|(allowed, _)| allowed.iter()).map(|pattern| pattern.0.clone()).collect();
    classify(&mut rules, toolbox, backend, &always);
    if layers.has_agent() {
        // The agent's own tools are not in the toolbox.
        let is_own = |name: &&String| toolbox.declared.iter().all(|declared| declared.tool.name != **name);
        rules.writes.extend(always.into_iter().filter(is_own).cloned());
        let writing =
            backend.tools.iter().filter(|(name, program)| program.writes && !rules.destructive.contains(name));
        rules.writes.extend(writing.map(|(name, _)| name).filter(is_own).cloned().collect::<Vec<_>>());
        let is_seen_to_read = |name: &str, program: &crate::engine::backend::Program| {
            !program.writes
                && !program.is_real()
                && !crate::base::tools::Tool::named(name).sounds_like_write()
                && !rules.writes.iter().any(|write| write == name)
        };
        let marked = backend
            .tools
            .iter()
            .filter(|(name, program)| program.only_reads || is_seen_to_read(name, program))
            .map(|(name, _)| name);
        let marked: Vec<String> = marked.filter(is_own).cloned().collect();
        rules.reads.extend(marked);
    }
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

/// Globs for the tools that are left out of `destructive` on purpose.
fn exempt(layers: Layers<'_>) -> Vec<String> {
    if layers.destructive().is_some_and(|(entries, _)| entries.is_empty()) {
        return vec!["*".into()];
    }
    let rule: &str = Rule::UnlistedWrite.into();
    let silenced = layers.silence.iter().map(|entry| entry.split_once(':').unwrap_or((entry, "*")));
    silenced.filter(|(name, _)| *name == rule).map(|(_, tool)| tool.trim().to_owned()).collect()
}

/// Sorts the suite's tools into writes and reads. A simulated tool with a write's name and no effect is neither.
/// `destructive` are the tools that are so with any arguments.
fn classify(rules: &mut Rules, toolbox: &Toolbox, backend: &Backend, destructive: &[&String]) {
    for declared in &toolbox.declared {
        let name = &declared.tool.name;
        let program = backend.tools.get(name);
        let is_marked_read = program.is_some_and(|program| program.only_reads);
        let is_seen_to_read = program.is_some_and(|program| !program.is_real()) && !declared.seems_to_write();
        let reads = is_marked_read || is_seen_to_read || declared.seems_to_read();
        let is_seen_to_write = declared.writes || program.is_some_and(|program| program.writes);
        if destructive.contains(&name) || is_seen_to_write || (backend.is_real(name) && !reads) {
            rules.writes.push(name.clone());
        } else if reads && !rules.destructive.contains(name) {
            rules.reads.push(name.clone());
        }
        if declared.is_marked_or_named_destructive() {
            rules.suspect(name);
        }
    }
}
