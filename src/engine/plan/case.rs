//! A scenario under a variant, ready to be played.

use std::ops::Range;
use std::sync::Arc;

use super::own_agent::AgentConfig;
use super::roles::Roles;
use super::toolbox::Toolbox;
use crate::base::support::files::shown;
use crate::engine::backend::Backend;
use crate::engine::judge::Judge;
use crate::engine::session::{OfferedTools, ToolSession};
use crate::engine::suite::Scenario;
use crate::evaluate::results::Thresholds;
use crate::evaluate::transcript::{Setup, Transcript};
use crate::wire::client::Model;
use crate::wire::formats::ShownPrompt;
use crate::wire::recording::Unlike;

/// What the scenarios with the same settings share.
#[derive(Clone)]
pub struct CaseConfig {
    pub setup: Arc<Setup>,
    pub setup_id: String,
    pub model: Arc<Model>,
    /// As it goes over the wire.
    pub prompt: Arc<ShownPrompt>,
    pub tools: Arc<OfferedTools>,
    pub toolbox: Arc<Toolbox>,
    pub agent: Option<Arc<AgentConfig>>,
    pub roles: Roles,
}

#[derive(Clone)]
pub struct Variant {
    pub name: String,
    pub trials: u32,
    pub thresholds: Thresholds,
    pub cases: Vec<Case>,
    pub unlike: Unlike,
}

/// A scenario under a variant.
#[derive(Clone)]
pub struct Case {
    pub scenario: Arc<Scenario>,
    pub config: Arc<CaseConfig>,
    /// The config's backend with the scenario's own state and tools.
    pub backend: Arc<Backend>,
    /// For an agent of the user's own.
    pub vars: Arc<serde_json::Value>,
    /// The numbers of its trials, where a round runs only some of them.
    pub only_trials: Option<Range<u32>>,
}

impl Variant {
    pub fn trials_of(&self, case: &Case) -> Range<u32> {
        case.only_trials.clone().unwrap_or(1..self.trials + 1)
    }
}

impl Case {
    pub fn session(&self, variant: &str, trial: u32) -> ToolSession {
        let Self { scenario, config, backend, .. } = self;
        let transcript = Transcript {
            scenario: scenario.id.clone(),
            variant: variant.to_owned(),
            trial,
            name: scenario.file.name.clone(),
            tags: scenario.file.tags.to_vec(),
            group: scenario.file.group.clone(),
            history: scenario.file.history.clone(),
            file: shown(scenario.at.file()),
            setup_id: config.setup_id.clone(),
            setup: config.setup.clone(),
            ..Transcript::default()
        };
        ToolSession::new(transcript, config.tools.clone(), backend.clone(), &scenario.file.faults).checking(
            scenario
                .file
                .turns
                .iter()
                .filter_map(|turn| turn.expect.clone())
                .chain(scenario.file.expect.clone())
                .collect(),
        )
    }

    /// Whether tools may turn up that the suite does not know of: an agent's own, or those that a server adds.
    pub fn may_see_more_tools(&self) -> bool {
        self.config.agent.is_some() || self.config.toolbox.may_change
    }

    /// Whether even a replay of it has to run the user's own code: an agent, or a tool that is a program.
    pub fn replay_runs_code(&self) -> bool {
        self.config.agent.is_some() || self.backend.tools.values().any(|program| program.is_real())
    }

    /// The judge, if this case has anything for it.
    pub fn judge(&self) -> Option<&Arc<Judge>> {
        let has_criteria = self.scenario.expects().any(|expect| expect.for_judge().next().is_some());
        if has_criteria { self.config.roles.judge.as_ref() } else { None }
    }

    /// The models that a trial asks beside the agent's.
    pub fn other_models(&self) -> impl Iterator<Item = &Arc<Model>> {
        let customer = self.scenario.file.customer.as_ref().and(self.config.roles.customer.as_ref());
        customer.into_iter().chain(self.judge().map(|judge| &judge.model.model))
    }
}
