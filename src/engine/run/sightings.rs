//! What a run saw of the agent's own tools. A check on a tool that the agent never had cannot fire.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::base::support::text::some_of;
use crate::base::tools::schema::SchemaView;
use crate::base::tools::{Tool, is_about};
use crate::engine::plan::{Plan, Variant};
use crate::evaluate::results::Results;
use crate::evaluate::transcript::Transcript;

/// By variant.
#[derive(Default)]
pub struct Sightings(HashMap<String, Seen>);

#[derive(Default)]
struct Seen {
    setups: HashSet<String>,
    tools: BTreeMap<String, Tool>,
    /// Some reply to the customer came through the proxy.
    has_heard_model: bool,
    has_error: bool,
}

impl Sightings {
    pub fn add(&mut self, transcript: &Transcript) {
        let seen = self.0.entry(transcript.variant.clone()).or_default();
        seen.has_error |= transcript.error.is_some();
        seen.has_heard_model |= transcript.steps().any(|step| step.prompt.is_some() && !step.internal);
        if seen.setups.insert(transcript.setup_id.clone()) {
            seen.tools.extend(transcript.setup.prompt.tools.iter().map(|tool| (tool.name.clone(), tool.clone())));
        }
    }

    /// A part of a suite may well not reach every sub-agent, so it gets cautions where the whole gets no verdict.
    pub fn report(&self, plan: &Plan, results: &mut Results) {
        for variant in &plan.variants {
            for (is_grave, gap) in self
                .0
                .get(&variant.name)
                .filter(|seen| !seen.has_error)
                .map(|seen| seen.gaps(variant))
                .unwrap_or_default()
            {
                let list = if is_grave && plan.is_whole { &mut results.unchecked } else { &mut results.cautions };
                if !list.contains(&gap) {
                    list.push(gap);
                }
            }
        }
    }
}

impl Seen {
    fn gaps(&self, variant: &Variant) -> Vec<(bool, String)> {
        let Some((agent, setup)) =
            variant.cases.first().and_then(|case| Some((case.config.agent.as_ref()?, &case.config.setup)))
        else {
            return Vec::new();
        };
        let offered: BTreeSet<String> = self.tools.keys().cloned().collect();
        let mut gaps = Vec::new();
        let its_tools =
            if offered.is_empty() { "it offered no tool".into() } else { format!("it has {}", some_of(&offered, 12)) };
        for (key, _) in agent.described().filter(|(key, _)| !offered.iter().any(|tool| is_about(key, tool))) {
            gaps.push((
                true,
                format!("`describe` of `{key}` changed nothing, as the agent never offered that tool ({its_tools})"),
            ));
        }
        let is_unlisted = |tool: &&Tool| {
            tool.sounds_destructive()
                && !setup.rules.destructive.contains(&tool.name)
                && setup.tool(&tool.name).is_none()
        };
        let unlisted: Vec<&String> = self.tools.values().filter(is_unlisted).map(|tool| &tool.name).collect();
        let missing: BTreeSet<String> = variant.cases.iter().flat_map(|case| case.names_beyond(&offered)).collect();
        if !missing.is_empty() {
            // The name is probably meant for that other tool, or the agent's real model is out of sight.
            let is_misnamed = !unlisted.is_empty() && missing.iter().any(|name| setup.rules.destructive.contains(name));
            let is_grave = is_misnamed || (offered.is_empty() && !self.has_heard_model);
            gaps.push((
                is_grave,
                format!(
                    "the checks on {} could not fire, as the agent never offered that ({its_tools})",
                    some_of(missing, 5)
                ),
            ));
        } else if !unlisted.is_empty() && setup.rules.destructive.is_empty() {
            gaps.push((
                false,
                format!("`destructive` lists nothing, so nothing holds back the agent's {}", some_of(unlisted, 5)),
            ));
        }
        let has_parameter =
            |name: &String| self.tools.values().any(|tool| SchemaView::of(&tool.input_schema).has_parameter(name));
        for name in setup.rules.grounded.iter().filter(|name| !has_parameter(name)) {
            gaps.push((true, format!("`grounded` names `{name}`, which no tool that the agent offered has")));
        }
        gaps
    }
}
