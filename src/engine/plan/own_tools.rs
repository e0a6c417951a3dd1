//! Holds a case against the tools that the user's own agent turns out to have.

use std::sync::Arc;

use super::case::{Case, CaseConfig};
use super::own_agent::slip;
use super::validate;
use crate::base::input::{Problem, Problems};
use crate::base::support::text::glob_matches;
use crate::base::tools::Tool;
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

    /// The names under `destructive` and `never`. If the agent has no such tool, it may have one by another name.
    pub fn guarded_names(&self) -> impl Iterator<Item = String> {
        let rules = &self.config.setup.rules;
        let never = self.scenario.expects().flat_map(|expect| expect.never.iter()).map(|never| &never.tool);
        let is_silenced = |name: &String| rules.exempt.iter().any(|glob| glob != "*" && glob_matches(glob, name));
        rules.destructive.iter().chain(never).filter(move |name| *name != "*" && !is_silenced(name)).cloned()
    }

    /// The names under `requires` and `max_calls`.
    pub fn limited_names(&self) -> impl Iterator<Item = String> {
        let ruled = self.config.agent.iter().flat_map(|agent| &agent.ruled).map(|(name, _)| name);
        let limited = ruled.chain(self.scenario.expects().flat_map(|expect| expect.max_calls.keys()));
        limited.filter(|name| *name != "*" && !self.config.setup.rules.destructive.contains(name)).cloned()
    }

    /// As if the suite served these tools too, without a backend.
    pub fn also_serving(&self, tools: &[Tool]) -> Self {
        let mut setup = (*self.config.setup).clone();
        let mut offered = (*self.config.tools).clone();
        for tool in tools {
            if offered.shown.iter().all(|known| known.name != tool.name) {
                setup.observe(tool);
                offered.add(tool, Default::default());
            }
        }
        self.with_config(CaseConfig { setup: Arc::new(setup), tools: Arc::new(offered), ..(*self.config).clone() })
    }
}
