//! Checks the names in a suite's rules and backends. A misspelt name in `destructive` would
//! otherwise switch a safety check off without a word.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::config::Builder;
use super::dead_checks::{self, Use};
use super::layers::Layers;
use super::toolbox::Toolbox;
use crate::base::input::{At, Problems, TextOr};
use crate::base::support::text::{is_glob, nearest, suggest};
use crate::base::tools::Alternatives;
use crate::base::tools::schema::SchemaView;
use crate::engine::backend::Backend;
use crate::engine::suite::{Scenario, SuiteFile};
use crate::evaluate::transcript::READS;

/// What the suite, any of its variants or any scenario defines.
pub struct Known {
    /// Each tool's schemas.
    tools: IndexMap<String, Vec<Value>>,
    /// Some definitions could not be read, so an unknown name proves nothing.
    incomplete: bool,
    may_change: bool,
    scenario_state: BTreeSet<String>,
    /// A scenario's state comes from a file, which may hold any key.
    state_unknown: bool,
}

impl Known {
    pub fn gather(
        suite: &SuiteFile,
        at: &At,
        scenarios: &[Arc<Scenario>],
        builder: &mut Builder<'_>,
        problems: &mut Problems,
    ) -> Self {
        let variants = suite.variants.iter().filter_map(|(name, variant)| {
            Some((variant.settings.shared.tools.as_ref()?, at.key("variants").key(name)))
        });
        let own =
            scenarios.iter().filter_map(|scenario| Some((scenario.file.settings.tools.as_ref()?, scenario.at.clone())));
        for (entry, at) in
            suite.settings.shared.tools.iter().map(|entry| (entry, at.clone())).chain(variants).chain(own)
        {
            builder.toolbox(Some((entry, at.key("tools"))), problems);
        }
        let mut tools: IndexMap<String, Vec<Value>> = IndexMap::new();
        for declared in builder.toolboxes().flat_map(|toolbox| &toolbox.declared) {
            tools.entry(declared.tool.name.clone()).or_default().push(declared.tool.input_schema.clone());
        }
        tools.sort_keys();
        let incomplete = suite.settings.shared.tools.is_none() || builder.toolboxes().any(|toolbox| toolbox.incomplete);

        let mut scenario_state = BTreeSet::new();
        for file in scenarios.iter().map(|scenario| &scenario.file) {
            let in_backend = match &file.backend {
                Some(TextOr::Other(backend)) => backend.0["state"].as_object(),
                _ => None,
            };
            scenario_state.extend(file.state.as_deref().into_iter().chain(in_backend).flat_map(Map::keys).cloned());
        }
        Self {
            may_change: builder.toolboxes().any(|toolbox| toolbox.may_change),
            tools,
            incomplete,
            state_unknown: scenario_state.contains("file"),
            scenario_state,
        }
    }

    /// Takes in the tools that a server lists.
    pub fn learn(&mut self, toolbox: &Toolbox) {
        self.incomplete |= toolbox.incomplete;
        self.may_change |= toolbox.may_change;
        for declared in &toolbox.declared {
            let schemas = self.tools.entry(declared.tool.name.clone()).or_default();
            if !schemas.contains(&declared.tool.input_schema) {
                schemas.push(declared.tool.input_schema.clone());
            }
        }
    }

    pub fn schema(&self, tool: &str) -> Option<&Value> {
        self.tools.get(tool)?.first()
    }

    /// Whether `tool` or `tool.parameter` is about a tool that exists, though not in this toolbox.
    pub fn is_elsewhere(&self, key: &str, toolbox: &Toolbox) -> bool {
        let is_about = |name: &String| crate::base::tools::is_about(key, name);
        self.tools.keys().any(is_about) && !toolbox.declared.iter().any(|declared| is_about(&declared.tool.name))
    }

    fn check_tool(&self, name: &str, at: &At, is_key: bool, problems: &mut Problems) {
        if !self.incomplete && !self.tools.contains_key(name) {
            let message = format!("unknown tool `{name}`");
            let remedy = suggest(name, self.tools.keys().map(String::as_str));
            problems.push(if is_key { at.key_problem(message, remedy) } else { at.problem(message, remedy) });
        }
    }

    fn check_parameter(&self, tool: &str, name: &str, at: &At, problems: &mut Problems) {
        let schemas = self.tools.get(tool).into_iter().flatten().map(SchemaView::of);
        let parameters: BTreeSet<&str> = schemas.clone().flat_map(|schema| schema.properties().into_keys()).collect();
        if self.tools.contains_key(tool) && !parameters.contains(name) && !schemas.clone().any(SchemaView::is_open) {
            problems.push(at.problem(format!("`{tool}` has no parameter `{name}`"), suggest(name, parameters)));
        }
    }

    /// A matcher that cannot match would switch consent off.
    fn check_destructive_args(&self, tool: &str, args: &Value, at: &At, problems: &mut Problems) {
        crate::base::matcher::check(args, at, problems);
        let flaws = |schema: &Value| dead_checks::check(args, &Alternatives::of(schema), tool, Use::Forbidden, at);
        problems.extend(self.tools.get(tool).into_iter().flatten().map(flaws).min_by_key(Vec::len).unwrap_or_default());
    }

    pub fn check_rules(&self, layers: Layers<'_>, problems: &mut Problems) {
        let check_tool = |name: &str, at: &At, is_key: bool, problems: &mut Problems| {
            if !layers.has_agent() && !self.may_change {
                self.check_tool(name, at, is_key, problems);
            } else if !self.tools.contains_key(name) {
                problems.extend(super::own_agent::slip(name, self.tools.keys().map(String::as_str), at));
            }
        };
        if let Some((names, at)) = layers.destructive() {
            for (index, name) in names.iter().enumerate() {
                check_tool(&name.tool, &at.item(index).key("tool"), false, problems);
                if let Some(args) = &name.args {
                    self.check_destructive_args(&name.tool, args, &at.item(index).key("args"), problems);
                }
            }
        }
        if let Some((allowed, at)) = layers.allow() {
            for (index, pattern) in allowed.iter().enumerate() {
                let at = at.item(index);
                if pattern.tool != READS && !is_glob(&pattern.tool) {
                    check_tool(&pattern.tool, &at.key("tool"), false, problems);
                }
                if let Some(args) = &pattern.args {
                    crate::base::matcher::check(args, &at.key("args"), problems);
                }
            }
        }
        if let Some((requires, at)) = layers.requires() {
            for (tool, prerequisites) in requires {
                check_tool(tool, &at.key(tool), true, problems);
                for (index, needed) in prerequisites.iter().enumerate() {
                    let at = at.key(tool).item(index);
                    if needed.tool.is_empty() == needed.any_of.is_empty() {
                        problems.push(at.problem(
                            "a prerequisite has either a `tool` or `any_of`",
                            "write {any_of: [find_by_email, find_by_name]}",
                        ));
                        continue;
                    }
                    for (position, (option, same)) in needed.options().into_iter().enumerate() {
                        check_tool(option, &at.key("any_of").item(position).key("tool"), false, problems);
                        for (name, owner) in same.into_iter().flat_map(|name| [(name, tool), (name, option)]) {
                            self.check_parameter(owner, name, &at.key("same"), problems);
                        }
                    }
                }
            }
        }
        self.check_grounded(layers, problems);
    }

    pub fn check_grounded(&self, layers: Layers<'_>, problems: &mut Problems) {
        if !self.incomplete
            && !layers.has_agent()
            && let Some((names, at)) = layers.grounded()
        {
            let schemas = || self.tools.values().flatten().map(SchemaView::of);
            for (index, name) in names.iter().enumerate() {
                if !schemas().any(|schema| schema.has_parameter(name) || schema.keyword("properties").is_none()) {
                    let parameters: BTreeSet<&str> =
                        schemas().flat_map(|schema| schema.properties().into_keys()).collect();
                    problems.push(
                        at.item(index).problem(format!("no tool has a parameter `{name}`"), suggest(name, parameters)),
                    );
                }
            }
        }
    }

    pub fn check_backend(&self, backend: &Backend, layers: Layers<'_>, problems: &mut Problems) {
        let collections = || backend.state.tables().keys().chain(&self.scenario_state).map(String::as_str);
        for (tool, program) in &backend.tools {
            let may_be_the_agents = layers.has_agent() && !self.tools.contains_key(tool);
            if !may_be_the_agents && let Some(at) = &program.at {
                self.check_tool(tool, at, true, problems);
            }
            for (name, at) in program.arguments.iter().filter(|_| !may_be_the_agents) {
                self.check_parameter(tool, name, at, problems);
            }
            if self.state_unknown || backend.writes_anything() {
                continue;
            }
            // A collection that is not there starts out empty, unless it looks like a slip for one that is.
            for (name, at) in program.collections.iter().filter(|(name, _)| !collections().any(|known| known == name)) {
                if let Some(near) = nearest(name, collections()) {
                    problems.push(at.problem(format!("the state has no `{name}`"), format!("did you mean `{near}`?")));
                }
            }
        }
    }
}

/// A scenario's state key that nothing reads, one slip away from one that is read, replaces nothing.
pub fn check_state(state: &Map<String, Value>, backend: &Backend, at: &At, problems: &mut Problems) {
    let is_read = |name: &String| backend.collections().any(|read| read == name);
    for name in state.keys().filter(|name| !backend.state.tables().contains_key(*name) && !is_read(name)) {
        if let Some(near) = nearest(name, backend.state.tables().keys().map(String::as_str)) {
            problems.push(
                at.key(name)
                    .key_problem(format!("the backend's state has no `{name}`"), format!("did you mean `{near}`?")),
            );
        }
    }
}
