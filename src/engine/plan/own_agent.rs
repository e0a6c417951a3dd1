//! Planning for the user's own agent, whose tools are known only once it runs.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::config::Layers;
use super::{Case, CaseConfig, validate};
use crate::base::input::{At, Problem, Problems};
use crate::base::support::text::{glob_matches, is_glob};
use crate::base::tools::{Renaming, Tool, Validator, is_slip_for};
use crate::engine::agent::AgentSpec;
use crate::engine::session::OfferedTools;
use crate::evaluate::transcript::{Confirmation, Prompt, Setup};
use crate::wire::model::Model;
use crate::wire::model::proxy::{Changes, ProxySettings};

const SERVE_IT: &str =
    "remove it, or list the tools under `tools` and have the agent call them at HARNESS_TOOLS_URL or HARNESS_MCP_URL";

pub struct AgentConfig {
    pub spec: AgentSpec,
    pub proxy: ProxySettings,
    /// The tools that the suite's rules name, and where.
    ruled: Vec<(String, At)>,
}

impl AgentConfig {
    /// `prompt` is the suite's own, with the tools that it serves.
    pub(super) fn of(
        layers: Layers<'_>,
        model: &Arc<Model>,
        prompt: &Prompt,
        descriptions: indexmap::IndexMap<String, String>,
        problems: &mut Problems,
    ) -> Option<Self> {
        let (file, at) = layers.get("agent", |settings| &settings.agent)?;
        let mut ruled = Vec::new();
        if let Some((names, at)) = layers.get("destructive", |settings| &settings.destructive) {
            ruled.extend(names.iter().enumerate().map(|(index, name)| (name.tool.clone(), at.item(index))));
        }
        refuse_what_needs_serving(layers, &prompt.tools, &ruled, problems);
        if let Some((requires, at)) = layers.get("requires", |settings| &settings.requires) {
            for (tool, needed) in requires {
                ruled.extend(
                    needed
                        .iter()
                        .flat_map(|needed| needed.options())
                        .map(|(name, _)| name)
                        .chain([tool])
                        .map(|name| (name.clone(), at.key(tool))),
                );
            }
        }
        let changes = Changes {
            system: layers.shared("system", |settings| &settings.system).map(|_| prompt.system.clone()),
            describe: layers.get("describe", |settings| &settings.describe).map(|(_, at)| (descriptions, at)),
            omit: layers.get("", |settings| &settings.omit).map(|(omitted, _)| omitted.clone()).unwrap_or_default(),
            one_call_per_reply: prompt.one_call_per_reply,
        };
        let spec = AgentSpec::compile(file, &at, problems)?;
        Some(Self { proxy: ProxySettings::new(model, changes, spec.masks.clone()), spec, ruled })
    }

    /// The keys of `describe`, and where each is.
    pub fn described(&self) -> impl Iterator<Item = (&String, At)> {
        self.proxy.changes.describe.iter().flat_map(|(written, at)| written.keys().map(|key| (key, at.key(key))))
    }
}

pub(super) fn needs_serving(key: &str, at: &At) -> Problem {
    at.key_problem(format!("`{key}` works only on tools that the suite serves, and the agent runs its own"), SERVE_IT)
}

fn refuse_what_needs_serving(
    layers: Layers<'_>,
    served: &[Tool],
    destructive: &[(String, At)],
    problems: &mut Problems,
) {
    if let Some((Confirmation::Gate, at)) = layers.shared("confirmation", |settings| &settings.confirmation)
        && (served.is_empty() || destructive.iter().any(|(name, _)| served.iter().all(|tool| tool.name != *name)))
    {
        problems.push(needs_serving("confirmation: gate", &at));
    }
    let places = [
        layers.get("backend", |settings| &settings.backend).map(|(_, at)| at),
        layers.get("rename", |settings| &settings.rename).map(|(_, at)| at),
        layers.get("distractors", |settings| &settings.distractors).map(|(_, at)| at),
        layers.get("shuffle", |settings| &settings.shuffle).map(|(_, at)| at),
        layers.get("results", |settings| &settings.results).map(|(_, at)| at),
        layers.get("errors", |settings| &settings.errors).map(|(_, at)| at),
    ];
    for at in places.iter().flatten().filter(|_| served.is_empty()) {
        problems.push(needs_serving(at.name().unwrap_or_default(), at));
    }
}

/// For a name that no known tool has, and that may yet be one of the agent's own.
pub(super) fn slip<'a>(name: &str, known: impl IntoIterator<Item = &'a str>, at: &At) -> Option<Problem> {
    let meant = known.into_iter().find(|known| is_slip_for(name, known))?;
    Some(at.problem(
        format!("the agent has no tool `{name}`"),
        format!("did you mean `{meant}`? If it has both, list `{name}` under `tools`"),
    ))
}

impl Case {
    fn with_config(&self, config: CaseConfig) -> Self {
        Self { config: Arc::new(config), ..self.clone() }
    }

    /// The first mistake in the suite that the agent's own tools, which `seen` holds, bring to light.
    pub fn vet(&self, seen: Arc<Setup>) -> Result<(), Problem> {
        let Some(agent) =
            self.config.agent.as_ref().filter(|_| seen.prompt.tools.len() > self.config.tools.shown.len())
        else {
            return Ok(());
        };
        let mut problems = Problems::default();
        let described = agent.described().map(|(key, at)| (key.split('.').next().unwrap_or_default().to_owned(), at));
        for (name, at) in agent.ruled.iter().cloned().chain(described).filter(|(name, _)| seen.tool(name).is_none()) {
            problems.extend(slip(&name, seen.prompt.tools.iter().map(|tool| tool.name.as_str()), &at));
        }
        let version = seen.rules.version;
        validate::scenario(
            &self.with_config(CaseConfig { setup: seen, ..(*self.config).clone() }),
            None,
            &mut problems,
        );
        let suspects = problems.take_suspects();
        problems
            .sorted()
            .into_iter()
            .cloned()
            .chain(suspects.into_iter().filter(|_| version >= 2))
            .next()
            .map_or(Ok(()), Err)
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
        let (mut setup, old) = ((*self.config.setup).clone(), &self.config.tools);
        let (mut shown, mut own_names, mut validators) =
            (old.shown.to_vec(), old.own_names.clone(), old.validators.clone());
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
