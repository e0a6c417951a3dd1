//! The `agent` key as it is written, and made ready to use.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::sync::Arc;

use super::Named;
use super::service::Service;
use super::templates::{self, AT_THE_START};
use crate::base::input::{At, OneOrMany, Problems, compile_masks, compile_pattern};
use crate::base::support::text::{one_line, shell_word};
use crate::engine::backend::Template;
use crate::engine::session::{AgentError, OwnTools};
use crate::evaluate::transcript::Outcome;

const USUAL_TIMEOUT: f64 = 120.0;

/// Your own agent, in place of the built-in loop.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentFile {
    /// A program and its arguments, started for each trial in this file's folder.
    #[schemars(length(min = 1))]
    pub command: Option<Vec<String>>,
    /// An agent in Python, as `module:name`: a framework's, a function that makes one, or one from a message to a reply.
    python: Option<String>,
    /// The same in Node: the file that exports it.
    node: Option<String>,
    /// Its name there; `default` unless set.
    export: Option<String>,
    /// Tools of a `python` or `node` agent that run when recording, and are answered from the recording on a replay.
    #[serde(default)]
    pub recorded: OneOrMany<String>,
    /// A service that gets a POST for each message of the customer.
    pub(super) url: Option<String>,
    /// The body for `url`: a template over what a message holds, and `history`, `ui_messages`, `kept` and `env`.
    pub(super) request: Option<Value>,
    /// Headers for `url`, as templates: `Bearer {{ env.TOKEN }}`.
    #[serde(default)]
    pub(super) headers: IndexMap<String, String>,
    /// Where the text is in the response from `url`; `$.reply` unless set.
    pub(super) reply: Option<String>,
    /// Where the calls to approve are in that response; `$.approvals` unless set.
    pub(super) approvals: Option<String>,
    /// Where the agent's real data is in it; `$.state` unless set.
    pub(super) state: Option<String>,
    /// Values in it that later requests need, as `{{ kept.NAME }}`: `{thread: $.thread.id}`.
    #[serde(default)]
    pub(super) keep: IndexMap<String, String>,
    /// Tools that the suite's `backend` answers, so that the agent's functions do not run: names, globs or `$destructive`.
    #[serde(default)]
    pub simulate: OneOrMany<String>,
    #[serde(default)]
    outcomes: OutcomesFile,
    /// One process of `command` takes conversation after conversation.
    #[serde(default)]
    reuse: bool,
    /// Seconds for one turn; 120 unless set.
    #[schemars(range(min = 0.001, max = 86_400))]
    timeout: Option<f64>,
    /// Regular expressions for text that plays no part in a recording's key, such as the time.
    #[serde(default)]
    mask: OneOrMany<String>,
}

impl AgentFile {
    fn named(&self, at: &At, problems: &mut Problems) -> Option<Named> {
        if let Some(name) = &self.python {
            let is_path = |path: &str| {
                path.split('.').all(|word| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_'))
            };
            if !name
                .split_once(':')
                .is_some_and(|(module, name)| is_path(module) && is_path(name) && !module.ends_with(".py"))
            {
                problems
                    .push(at.key("python").problem("this names no module and agent", "write it like shop.agent:agent"));
            }
            if self.reuse {
                problems.push(at.key("reuse").key_problem("`python` imports its libraries once anyway", "remove it"));
            }
            return Some(Named::Python(name.clone()));
        }
        let file = self.node.clone()?;
        if !at.resolve(&file).is_file() {
            problems.push(at.key("node").problem("there is no such file", "give its path from this file's folder"));
        }
        Some(Named::Node { file, export: self.export.clone().unwrap_or("default".into()) })
    }
}

/// Regular expressions for the results of the agent's own tools. They outrank the harness's reading of a result.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct OutcomesFile {
    rejected: OneOrMany<String>,
    failure: OneOrMany<String>,
    empty: OneOrMany<String>,
    ok: OneOrMany<String>,
}

impl OutcomesFile {
    fn compile(&self, at: &At, problems: &mut Problems) -> Vec<(Outcome, Regex)> {
        let mut patterns = Vec::new();
        for (outcome, written) in [
            (Outcome::Rejected, &self.rejected),
            (Outcome::Failure, &self.failure),
            (Outcome::Empty, &self.empty),
            (Outcome::Ok, &self.ok),
        ] {
            let compile = |(index, source): (usize, &String)| {
                problems.keep(compile_pattern(source, &at.key(&outcome.to_string()).item(index)))
            };
            patterns.extend(written.iter().enumerate().filter_map(compile).map(|pattern| (outcome, pattern)));
        }
        patterns
    }
}

pub(super) struct Command {
    /// In place of `words`.
    named: Option<Named>,
    /// Each with its template, if it reads a variable.
    words: Vec<(String, Option<Template>)>,
    pub folder: PathBuf,
    pub is_reused: bool,
}

impl Command {
    fn compile(words: &[String], file: &AgentFile, at: &At, problems: &mut Problems) -> Self {
        let compile = |(index, word): (usize, &String)| {
            // Other braces are the program's own.
            let reads = |name: &&str| word.split("{{").skip(1).any(|tag| tag.trim_start().starts_with(name));
            let template =
                || templates::compile(&word.as_str().into(), &AT_THE_START, &at.key("command").item(index), problems);
            (word.clone(), AT_THE_START.iter().any(reads).then(template).flatten())
        };
        let words = words.iter().enumerate().map(compile).collect();
        Self { named: file.named(at, problems), words, folder: at.resolve("."), is_reused: file.reuse }
    }

    /// `doors` is where the adapters are.
    pub fn fill_in(
        &self,
        variables: &Map<String, Value>,
        state: &Value,
        doors: &Path,
    ) -> Result<Vec<String>, AgentError> {
        if let Some(named) = &self.named {
            return Ok(named.command(doors));
        }
        let scope = std::cell::LazyCell::new(|| templates::scope_of(variables, state));
        let fill = |(word, template): &(String, Option<Template>)| {
            template.as_ref().map_or_else(|| Ok(word.clone()), |template| template.text(&scope.0, &scope.1))
        };
        self.words
            .iter()
            .map(fill)
            .collect::<Result<_, _>>()
            .map_err(|cause| AgentError::Template { key: "command".into(), cause })
    }
}

pub struct AgentSpec {
    pub tools: Arc<OwnTools>,
    pub(super) reached_by: ReachedBy,

    pub(super) timeout: Duration,
    pub masks: Vec<Regex>,
}

pub(super) enum ReachedBy {
    Command(Command),
    Url(Box<Service>),
}

impl AgentSpec {
    pub fn compile(file: &AgentFile, at: &At, problems: &mut Problems) -> Option<Self> {
        let masks = compile_masks(&file.mask, &at.key("mask"), problems);
        let adapters = file.python.iter().chain(&file.node).count();
        for (key, needed, is_astray) in [
            ("export", "`node`", file.export.is_some() && file.node.is_none()),
            ("recorded", "`python` or `node`", !file.recorded.is_empty() && adapters == 0),
        ] {
            if is_astray {
                problems.push(at.key(key).key_problem(format!("`{key}` only goes with {needed}"), "remove it"));
            }
        }
        let reached_by = match (&file.command, &file.url, adapters) {
            (Some(_), None, 0) | (None, None, 1) => {
                let words = file.command.as_deref().unwrap_or_default();
                let given = [
                    ("request", file.request.is_some()),
                    ("headers", !file.headers.is_empty()),
                    ("reply", file.reply.is_some()),
                    ("approvals", file.approvals.is_some()),
                    ("state", file.state.is_some()),
                    ("keep", !file.keep.is_empty()),
                ];
                for (key, _) in given.into_iter().filter(|(_, is_given)| *is_given) {
                    problems.push(at.key(key).key_problem(format!("`{key}` only goes with `url`"), "remove it"));
                }
                ReachedBy::Command(Command::compile(words, file, at, problems))
            }
            (None, Some(url), 0) => ReachedBy::Url(Box::new(Service::compile(url, file, at, problems)?)),
            _ => {
                let remedy = "write `python: shop.agent:agent`, `command: [java, -jar, agent.jar]` or `url: http://127.0.0.1:8000/chat`";
                return problems
                    .keep(Err(at.key_problem("an agent has one of `python`, `node`, `command` and `url`", remedy)));
            }
        };
        let tools = OwnTools {
            simulate: file.simulate.to_vec(),
            recorded: file.recorded.to_vec(),
            outcomes: file.outcomes.compile(&at.key("outcomes"), problems),
        };
        Some(Self {
            tools: Arc::new(tools),
            reached_by,

            timeout: Duration::from_secs_f64(file.timeout.unwrap_or(USUAL_TIMEOUT)),
            masks,
        })
    }

    /// If an adapter stands before it.
    pub fn named(&self) -> Option<&Named> {
        match &self.reached_by {
            ReachedBy::Command(command) => command.named.as_ref(),
            ReachedBy::Url(_) => None,
        }
    }

    /// Its name, its command, or its address without credentials.
    pub fn label(&self) -> String {
        match &self.reached_by {
            ReachedBy::Command(Command { named: Some(named), .. }) => named.label(),
            ReachedBy::Command(Command { words, .. }) => {
                one_line(&words.iter().map(|(word, _)| shell_word(word)).collect::<Vec<_>>().join(" "), 200)
            }
            ReachedBy::Url(service) => service.address(),
        }
    }
}
