//! What a run saw of the agent's own tools. A check on a tool that the agent never had cannot fire.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::base::support::text::some_of;
use crate::base::tools::schema::SchemaView;
use crate::base::tools::{Tool, is_about};
use crate::engine::plan::{Plan, Variant};
use crate::evaluate::results::{Results, Sighting};
use crate::evaluate::transcript::Transcript;
use crate::wire::recording::Store;

/// By variant.
#[derive(Default)]
pub struct Sightings(HashMap<String, Seen>);

#[derive(Default, Clone)]
struct Seen {
    setups: HashSet<String>,
    systems: HashSet<String>,
    models: BTreeSet<String>,
    tools: BTreeMap<String, Tool>,
    has_error: bool,
}

impl Sightings {
    pub fn add(&mut self, transcript: &Transcript) {
        let seen = self.0.entry(transcript.variant.clone()).or_default();
        seen.has_error |= transcript.error.is_some();
        if seen.setups.insert(transcript.setup_id.clone()) {
            seen.systems.extend(transcript.setup.seen.values().map(|prompt| prompt.system.clone()));
            seen.models.extend(transcript.setup.seen.values().map(|prompt| prompt.model.clone()));
            seen.add_tools(&transcript.setup.prompt.tools);
        }
    }

    pub fn report(&self, plan: &Plan, results: &mut Results) {
        for variant in &plan.variants {
            let Some(seen) = self.0.get(&variant.name).filter(|seen| !seen.has_error) else { continue };
            let mut seen = seen.clone();
            if !plan.is_whole {
                seen.add_recorded(plan);
            }
            seen.report(variant, results);
        }
    }
}

impl Seen {
    fn add_tools(&mut self, tools: &[Tool]) {
        self.tools.extend(tools.iter().map(|tool| (tool.name.clone(), tool.clone())));
    }

    /// A part of a suite may not reach every sub-agent, so the recordings stand in for the rest. A recorded prompt
    /// whose text this run saw is no other sub-agent: it has the tools as they were before an edit.
    fn add_recorded(&mut self, plan: &Plan) {
        for prompt in Store::new(&plan.recordings).all_prompts() {
            if !self.systems.contains(&prompt.system) {
                self.add_tools(&prompt.tools);
            }
        }
    }

    fn report(&self, variant: &Variant, results: &mut Results) {
        let Some(config) = variant.cases.first().map(|case| &case.config) else { return };
        let described = config.agent.iter().flat_map(|agent| agent.described());
        let sighting = Sighting {
            offered: self.tools.keys().cloned().collect(),
            needed: variant.cases.iter().flat_map(|case| case.guarded_names()).collect(),
        };
        let its_tools = sighting.its_tools();
        let mut unchecked = Vec::new();
        let is_replaced = self
            .models
            .iter()
            .any(|seen| seen.split_once('/').map(|(_, id)| id) == config.model.name.split_once('/').map(|(_, id)| id));
        if let Some(old) = config.model.replaces()
            && !is_replaced
        {
            unchecked.push(format!(
                "`replaces: {old}` changed nothing, as the agent asked only for {}",
                some_of(&self.models, 5)
            ));
        }
        for (key, _) in described.filter(|(key, _)| !self.tools.keys().any(|tool| is_about(key, tool))) {
            unchecked.push(format!("`describe` of `{key}` changed nothing, as the agent never offered that tool"));
        }
        let has_parameter =
            |name: &String| self.tools.values().any(|tool| SchemaView::of(&tool.input_schema).has_parameter(name));
        for name in config.setup.rules.grounded.iter().filter(|name| !has_parameter(name)) {
            unchecked.push(format!("`grounded` names `{name}`, which no tool that the agent offered has"));
        }
        unchecked.retain(|gap| !results.unchecked.contains(gap));
        results.unchecked.extend(unchecked);

        let limited = variant.cases.iter().flat_map(|case| case.limited_names());
        let idle: BTreeSet<String> =
            limited.filter(|name| !sighting.has(name) && !sighting.needed.contains(name)).collect();
        let caution = format!(
            "the checks on {} could not fire, as the agent never offered that ({its_tools})",
            some_of(&idle, 5)
        );
        if !idle.is_empty() && !results.cautions.contains(&caution) {
            results.cautions.push(caution);
        }
        results.sightings.insert(variant.name.clone(), sighting);
    }
}
