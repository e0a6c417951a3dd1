//! Planning for the user's own agent, whose tools are known only once it runs.

use std::sync::Arc;

use super::layers::Layers;
use crate::base::input::{At, Problem, Problems};
use crate::base::tools::{Tool, is_slip_for};
use crate::engine::agent::AgentSpec;
use crate::engine::backend::Backend;
use crate::evaluate::transcript::{Confirmation, Prompt};
use crate::wire::client::Model;
use crate::wire::proxy::{Changes, ProxySettings};

const SERVE_IT: &str =
    "remove it, or list the tools under `tools` and have the agent call them at HARNESS_TOOLS_URL or HARNESS_MCP_URL";

pub struct AgentConfig {
    pub spec: AgentSpec,
    pub proxy: ProxySettings,
    /// The tools that the suite's rules name, and where.
    pub(super) ruled: Vec<(String, At)>,
}

impl AgentConfig {
    /// `prompt` is the suite's own, with the tools that it serves.
    pub(super) fn of(
        layers: Layers<'_>,
        model: &Arc<Model>,
        backend: &Backend,
        prompt: &Prompt,
        descriptions: indexmap::IndexMap<String, String>,
        problems: &mut Problems,
    ) -> Option<Self> {
        let (file, at) = layers.agent()?;
        let mut ruled = Vec::new();
        if let Some((names, at)) = layers.destructive() {
            ruled.extend(names.iter().enumerate().map(|(index, name)| (name.tool.clone(), at.item(index))));
        }
        let guarded = ruled.iter().map(|(name, _)| name).chain(layers.confirmed).cloned().collect();
        refuse_what_needs_serving(layers, backend, &prompt.tools, &ruled, problems);
        if let Some((requires, at)) = layers.requires() {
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
            system: layers.system().map(|_| prompt.system.clone()),
            describe: layers.describe().map(|(_, at)| (descriptions, at)),
            omit: layers.omit().map(|(omitted, _)| omitted.clone()).unwrap_or_default(),
            one_call_per_reply: prompt.one_call_per_reply,
            guarded,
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
    backend: &Backend,
    served: &[Tool],
    destructive: &[(String, At)],
    problems: &mut Problems,
) {
    if let Some((Confirmation::Gate, at)) = layers.confirmation()
        && (served.is_empty() || destructive.iter().any(|(name, _)| served.iter().all(|tool| tool.name != *name)))
    {
        problems.push(needs_serving("confirmation: gate", &at));
    }
    if !served.is_empty() {
        return;
    }
    let only_marks = !backend.tools.is_empty() && backend.tools.values().all(|program| program.is_only_a_mark());
    let places = [
        if only_marks { None } else { layers.backend().map(|(_, at)| at) },
        layers.rename().map(|(_, at)| at),
        layers.distractors().map(|(_, at)| at),
        layers.shuffle().map(|(_, at)| at),
        layers.results().map(|(_, at)| at),
        layers.errors().map(|(_, at)| at),
    ];
    for at in places.iter().flatten() {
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
