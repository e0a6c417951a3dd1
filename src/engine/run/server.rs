//! One trial's MCP server, and the recording of its results.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value, json};

use super::models::Models;
use crate::base::support::environment::Environment;
use crate::base::support::json::{as_text, canonical, each_scalar, each_string_mut, fingerprint};
use crate::base::support::tokens::has_token;
use crate::base::tools::ToolResult;
use crate::engine::plan::Case;
use crate::engine::session::{RemoteTools, TrialError};
use crate::evaluate::transcript::edits::Edit;
use crate::evaluate::transcript::{Prompt, Role};
use crate::wire::client::{Miss, ModelError};
use crate::wire::formats::ShownPrompt;
use crate::wire::mcp::{Answered, Connection, ServerError, ServerSpec};
use crate::wire::recording::{Input, Lookup, RecordedResult, ScenarioRecording, ServedResult};

/// It is started at its first call.
pub struct LiveServer {
    spec: Arc<ServerSpec>,
    keys: Vec<String>,
    environment: Environment,
    connection: Option<Connection>,
    /// Calls that were answered from a recording, with their results. The server has to catch up on them.
    behind: Vec<(String, Value, bool, String)>,
    /// Recorded results, each with the other one that the server gave when it caught up.
    differing: Vec<(String, String)>,
}

impl LiveServer {
    pub fn new(spec: &Arc<ServerSpec>, keys: &[String], environment: &Environment) -> Self {
        let spec = spec.clone();
        let keys = keys.to_vec();
        let environment = environment.clone();
        Self { spec, keys, environment, connection: None, behind: Vec::new(), differing: Vec::new() }
    }

    async fn ask(&mut self, tool: &str, arguments: &Value, approves: bool) -> Result<Answered, ServerError> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(&self.spec, &self.keys, &self.environment).await?,
        };
        let connection = self.connection.insert(connection);
        for (tool, arguments, approves, recorded) in std::mem::take(&mut self.behind) {
            check_ids(&arguments, &self.differing)?;
            let fresh = connection.call(&tool, &arguments, approves).await?.served.result.content;
            if fresh != recorded {
                self.differing.push((recorded, fresh));
            }
        }
        check_ids(arguments, &self.differing)?;
        connection.call(tool, arguments, approves).await
    }
}

/// A new timestamp does no harm. An id that only the recording knows would have the agent blamed for a rejection.
fn check_ids(arguments: &Value, differing: &[(String, String)]) -> Result<(), ServerError> {
    let mut stale = None;
    each_scalar(arguments, &mut |scalar| {
        let token = as_text(scalar);
        if differing.iter().any(|(recorded, fresh)| has_token(recorded, &token) && !has_token(fresh, &token)) {
            stale = Some(token);
        }
    });
    stale.map_or(Ok(()), |token| Err(ServerError::OtherIds(token)))
}

impl RemoteTools for LiveServer {
    fn call<'a>(
        &'a mut self,
        tool: &'a str,
        arguments: &'a Value,
        approves: bool,
    ) -> BoxFuture<'a, Result<ServedResult, TrialError>> {
        async move { Ok(self.ask(tool, arguments, approves).await?.served) }.boxed()
    }
}

pub struct RecordedServer {
    live: LiveServer,
    models: Arc<Models>,
    recording: Arc<ScenarioRecording>,
    trial: u32,
    /// What the server's results depend on beside its calls.
    context: ShownPrompt,
    requests: Vec<String>,
    /// From a masked value that the model was given, to the one that this server knows it by.
    live_values: HashMap<String, String>,
}

impl RecordedServer {
    pub fn of(case: &Case, recording: &Arc<ScenarioRecording>, trial: u32, models: &Arc<Models>) -> Option<Self> {
        let spec = case.backend.server.as_ref()?;
        // Each variant has a server of its own, whose ids another's calls would not find.
        let about = [
            ("server", json!(spec.fingerprint)),
            ("tools", json!(case.config.toolbox.fingerprint())),
            ("variant", json!(recording.variant)),
        ];
        let params = Map::from_iter(about.map(|(key, value)| (key.to_owned(), value)));
        Some(Self {
            live: LiveServer::new(spec, &case.config.tools.secrets, &models.environment),
            models: models.clone(),
            recording: recording.clone(),
            trial,
            context: ShownPrompt::new(Prompt { model: "mcp".into(), params, ..Prompt::default() }),
            requests: Vec::new(),
            live_values: HashMap::new(),
        })
    }

    async fn answer(&mut self, tool: &str, arguments: &Value, approves: bool) -> Result<ServedResult, TrialError> {
        let Self { live, models, recording, live_values, .. } = self;
        let after = self.requests.last().cloned();
        let mut lookup = Lookup {
            key: fingerprint(&(&self.context.id, self.trial, &after, tool, canonical(arguments))),
            after,
            trial: self.trial,
            role: Role::Agent,
            prompt: &self.context,
            input: vec![Input::call(tool, arguments)],
        };
        if !approves {
            lookup.key = fingerprint(&(&lookup.key, "denied"));
        }
        if !live.spec.runs_in_every_mode() || !models.runs_real_tools {
            let ask = async { Ok::<_, TrialError>(live.ask(tool, arguments, approves).await?.served) };
            let RecordedResult { result, is_replayed } = models.recorder.result(recording, &lookup, ask).await?;
            // A server at a `url` outlives the trial, so what was recorded has happened there already.
            if is_replayed && live.spec.written.url.is_none() {
                live.behind.push((tool.to_owned(), arguments.clone(), approves, result.result.content.clone()));
            }
            self.requests.push(lookup.key);
            return Ok(result);
        }

        let mut sent = arguments.clone();
        each_string_mut(&mut sent, &mut |text| {
            if let Some(known_as) = live_values.get(text) {
                text.clone_from(known_as);
            }
        });
        let Answered { served: fresh, as_version_1 } = live.ask(tool, &sent, approves).await?;
        let spec = &live.spec;
        let masked = |content: &str| spec.masked(content, recording.suite_folder.as_ref());
        let essence = |served: &ServedResult| (masked(&served.result.content), served.result.is_error);
        let replay = async |lookup: &Lookup<'_>| {
            let recorded = models.recorder.result(recording, lookup, async { Ok::<_, ModelError>(fresh.clone()) });
            recorded.await.map(|recorded| recorded.result)
        };
        let mut result = replay(&lookup).await?;
        let is_as_recorded = match result.is_of_version_1 {
            true => essence(&result) == (masked(&as_version_1), fresh.result.is_error),
            false => {
                essence(&result) == essence(&fresh)
                    && (&result.listing, result.has_asked) == (&fresh.listing, fresh.has_asked)
            }
        };
        if !is_as_recorded {
            // The old entry stays, for the day that the change to the server is undone.
            lookup.key = fingerprint(&(&lookup.key, essence(&fresh), &fresh.listing, fresh.has_asked));
            result = replay(&lookup).await.map_err(|error| changed(error, tool, &result.result, &fresh.result))?;
        }
        live_values.extend(spec.masked_values(&result.result.content).zip(spec.masked_values(&fresh.result.content)));
        self.requests.push(lookup.key);
        Ok(result)
    }
}

/// Says of a miss that the server is what changed.
fn changed(error: ModelError, tool: &str, recorded: &ToolResult, fresh: &ToolResult) -> ModelError {
    let ModelError::RecordingMiss { rerecord_command, .. } = error else { return error };
    let edit = Edit::between(format!("the server's result of `{tool}`"), &recorded.content, &fresh.content);
    ModelError::RecordingMiss { miss: Miss::ServerChanged(edit), rerecord_command }
}

impl RemoteTools for RecordedServer {
    fn call<'a>(
        &'a mut self,
        tool: &'a str,
        arguments: &'a Value,
        approves: bool,
    ) -> BoxFuture<'a, Result<ServedResult, TrialError>> {
        self.answer(tool, arguments, approves).boxed()
    }

    fn requests(&self) -> Vec<String> {
        self.requests.clone()
    }
}
