//! Planning for the user's own agent, whose tools are known only once it runs.

use std::sync::Arc;

use super::layers::Layers;
use crate::base::input::{At, Problem, Problems};
use crate::base::tools::{Tool, is_slip_for};
use crate::engine::agent::AgentSpec;
use crate::engine::backend::Backend;
use crate::engine::session::DESTRUCTIVE;
use crate::evaluate::transcript::{Confirmation, Prompt, Rules};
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
        (prompt, rules): (&Prompt, &Rules),
        descriptions: indexmap::IndexMap<String, String>,
        problems: &mut Problems,
    ) -> Option<Self> {
        if let Some((Confirmation::Approval, at)) = layers.confirmation()
            && !layers.has_agent()
            && backend.server.is_none()
        {
            problems.push(at.problem(
                "`approval` tests a gate of your own, and this suite has none",
                "set `agent` or an MCP backend, or write `gate`",
            ));
        }
        let (file, at) = layers.agent()?;
        let spec = AgentSpec::compile(file, &at, problems)?;
        let mut ruled = Vec::new();
        if let Some((names, at)) = layers.destructive() {
            ruled.extend(names.iter().enumerate().map(|(index, name)| (name.tool.clone(), at.item(index))));
        }
        let guarded = ruled.iter().map(|(name, _)| name).chain(layers.confirmed).cloned().collect();
        refuse_what_needs_serving(layers, &prompt.tools, problems);
        let simulates = |tool: &str| spec.tools.simulates(tool, rules);
        for (tool, program) in backend.tools.iter().filter(|(_, program)| !program.is_only_a_mark()) {
            if let Some(at) = &program.at
                && !simulates(tool)
                && prompt.tools.iter().all(|served| served.name != *tool)
            {
                let remedy = format!("add `simulate: [{tool}]` to `agent`, or remove it");
                problems.push(
                    at.key_problem(format!("nothing uses this backend, as the agent runs its own `{tool}`"), remedy),
                );
            }
        }
        if let Some(tool) = rules.destructive.iter().find(|tool| simulates(tool))
            && rules.confirmation == Confirmation::Approval
            && spec.named().is_none()
        {
            let message = format!("the agent never gets a call to `{tool}`, so its approval cannot be tested");
            problems.push(
                at.key("simulate").key_problem(
                    message,
                    "leave it out of `simulate`, and point its function at test data or serve it",
                ),
            );
        }
        let named = file.simulate.iter().enumerate().filter(|(_, name)| *name != DESTRUCTIVE);
        ruled.extend(named.map(|(index, name)| (name.clone(), at.key("simulate").item(index))));
        ruled.extend(
            file.recorded.iter().enumerate().map(|(index, name)| (name.clone(), at.key("recorded").item(index))),
        );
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
        Some(Self { proxy: ProxySettings::new(model, changes, spec.masks.clone()), spec, ruled })
    }

    /// The keys of `describe`, and where each is.
    pub fn described(&self) -> impl Iterator<Item = (&String, At)> {
        self.proxy.changes.describe.iter().flat_map(|(written, at)| written.keys().map(|key| (key, at.key(key))))
    }
}

fn needs_serving(key: &str, at: &At) -> Problem {
    at.key_problem(format!("`{key}` works only on tools that the suite serves, and the agent runs its own"), SERVE_IT)
}

fn refuse_what_needs_serving(layers: Layers<'_>, served: &[Tool], problems: &mut Problems) {
    if !served.is_empty() {
        return;
    }
    let places =
        [layers.rename().map(|(_, at)| at), layers.distractors().map(|(_, at)| at), layers.shuffle().map(|(_, at)| at)];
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
