//! The `agent` key as it is written, and made ready to use.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::service::Service;
use crate::base::input::{At, OneOrMany, Problems, compile_masks};
use crate::base::support::text::{one_line, shell_word};

const USUAL_TIMEOUT: f64 = 120.0;

/// Your own agent, in place of the built-in loop.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentFile {
    /// A program and its arguments, started for each trial in this file's folder.
    #[schemars(length(min = 1))]
    pub command: Option<Vec<String>>,
    /// A service that gets a POST for each message of the customer.
    pub(super) url: Option<String>,
    /// The body for `url`: a template over `user`, `conversation`, `history`, `endpoints` and `env`.
    pub(super) request: Option<Value>,
    /// Headers for `url`, as templates: `Bearer {{ env.TOKEN }}`.
    #[serde(default)]
    pub(super) headers: IndexMap<String, String>,
    /// Where the text is in the response from `url`; `$.reply` unless set.
    pub(super) reply: Option<String>,
    /// Seconds for one turn; 120 unless set.
    #[schemars(range(min = 0.001, max = 86_400))]
    timeout: Option<f64>,
    /// Regular expressions for text that plays no part in a recording's key, such as the time.
    #[serde(default)]
    mask: OneOrMany<String>,
}

pub struct AgentSpec {
    pub(super) reached_by: ReachedBy,
    pub(super) timeout: Duration,
    pub masks: Vec<Regex>,
}

pub(super) enum ReachedBy {
    Command { words: Vec<String>, folder: PathBuf },
    Url(Box<Service>),
}

impl AgentSpec {
    pub fn compile(file: &AgentFile, at: &At, problems: &mut Problems) -> Option<Self> {
        let masks = compile_masks(&file.mask, &at.key("mask"), problems);
        let reached_by = match (&file.command, &file.url) {
            (Some(words), None) => {
                let given = [
                    ("request", file.request.is_some()),
                    ("headers", !file.headers.is_empty()),
                    ("reply", file.reply.is_some()),
                ];
                for (key, _) in given.into_iter().filter(|(_, is_given)| *is_given) {
                    problems.push(at.key(key).key_problem(format!("`{key}` only goes with `url`"), "remove it"));
                }
                ReachedBy::Command { words: words.clone(), folder: at.resolve(".") }
            }
            (None, Some(url)) => ReachedBy::Url(Box::new(Service::compile(url, file, at, problems)?)),
            _ => {
                let remedy = "write `command: [python3, agent.py]`, or `url: http://127.0.0.1:8000/chat`";
                return problems.keep(Err(at.key_problem("an agent has either a `command` or a `url`", remedy)));
            }
        };
        Some(Self { reached_by, timeout: Duration::from_secs_f64(file.timeout.unwrap_or(USUAL_TIMEOUT)), masks })
    }

    /// Its command, or its address without credentials.
    pub fn label(&self) -> String {
        match &self.reached_by {
            ReachedBy::Command { words, .. } => {
                one_line(&words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "), 200)
            }
            ReachedBy::Url(service) => service.address(),
        }
    }
}
