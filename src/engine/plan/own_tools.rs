//! Holds a case against the tools that the user's own agent turns out to have.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::case::{Case, CaseConfig};
use super::own_agent::slip;
use super::validate;
use crate::base::input::{Problem, Problems};
use crate::base::support::text::{glob_matches, is_glob};
use crate::base::tools::{Renaming, Tool, Validator};
use crate::engine::session::OfferedTools;
use crate::evaluate::transcript::Setup;

impl Case {
    fn with_config(&self, config: CaseConfig) -> Self {
        Self { config: Arc::new(config), ..self.clone() }
    }

    /// The first mistake in the suite that the agent's own tools, which `seen` holds, bring to light.
    pub fn vet(&self, seen: Arc<Setup>) -> Result<(), Problem> {
        let Some(agent) = &self.config.agent else { return Ok(()) };
        if seen.prompt.tools.len() <= self.config.tools.shown.len() {
            return Ok(());
        }
        let mut problems = Problems::default();
        let described = agent.described().map(|(key, at)| (key.split('.').next().unwrap_or_default().to_owned(), at));
        for (name, at) in agent.ruled.iter().cloned().chain(described).filter(|(name, _)| seen.tool(name).is_none()) {
            problems.extend(slip(&name, seen.prompt.tools.iter().map(|tool| tool.name.as_str()), &at));
        }

        validate::scenario(
            &self.with_config(CaseConfig { setup: seen, ..(*self.config).clone() }),
            None,
            &mut problems,
        );
        problems.sorted().first().map_or(Ok(()), |&first| Err(first.clone()))
    }

    /// The tools that its checks can only be about by name, and that are not among these.
    pub fn names_beyond(&self, offered: &BTreeSet<String>) -> Vec<String> {
        let ruled = self.config.agent.iter().flat_map(|agent| &agent.ruled).map(|(name, _)| name);
        let forbidden = self
            .scenario
            .expects()
            .flat_map(|expect| expect.never.iter().map(|never| &never.tool).chain(expect.max_calls.keys()));
        let is_offered = |name: &String| {
            offered.contains(name) || (is_glob(name) && offered.iter().any(|tool| glob_matches(name, tool)))
        };
        ruled.chain(forbidden).filter(|name| !is_offered(name)).cloned().collect()
    }

    /// As if the suite served these tools too, without a backend.
    pub fn also_serving(&self, tools: &[Tool]) -> Self {
        let mut setup = (*self.config.setup).clone();
        let old = &self.config.tools;
        let mut shown = old.shown.to_vec();
        let mut own_names = old.own_names.clone();
        let mut validators = old.validators.clone();
        for tool in tools {
            if shown.iter().all(|known| known.name != tool.name) {
                setup.observe(tool);
                shown.push(tool.clone());
                own_names.push(tool.name.clone());
                validators.push(Validator::compile(&tool.input_schema).ok());
            }
        }
        let renaming = Renaming::for_more(&old.renaming, shown.len());
        let tools = Arc::new(OfferedTools {
            shown: Arc::new(shown),
            own_names,
            renaming,
            validators,
            secrets: old.secrets.clone(),
        });
        self.with_config(CaseConfig { setup: Arc::new(setup), tools, ..(*self.config).clone() })
    }
}
