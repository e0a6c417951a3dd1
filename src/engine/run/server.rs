//! One trial's MCP server. It is started only when a result is not recorded.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value, json};

use super::models::Models;
use crate::base::support::environment::Environment;
use crate::base::support::json::{as_text, canonical, each_scalar, fingerprint};
use crate::base::support::tokens::has_token;
use crate::base::tools::ToolResult;
use crate::engine::plan::Case;
use crate::engine::session::{RemoteTools, TrialError};
use crate::evaluate::transcript::{Prompt, Role};
use crate::wire::formats::ShownPrompt;
use crate::wire::mcp::{Connection, ServerError, ServerSpec};
use crate::wire::recording::{Input, Lookup, RecordedResult, ScenarioRecording};

pub struct LiveServer {
    spec: Arc<ServerSpec>,
    keys: Vec<String>,
    environment: Environment,
    connection: Option<Connection>,
    /// Calls that were answered from a recording, with their results. The server has to catch up on them.
    behind: Vec<(String, Value, String)>,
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

    async fn ask(&mut self, tool: &str, arguments: &Value) -> Result<ToolResult, ServerError> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(&self.spec, &self.keys, &self.environment).await?,
        };
        let connection = self.connection.insert(connection);
        for (tool, arguments, recorded) in std::mem::take(&mut self.behind) {
            check_ids(&arguments, &self.differing)?;
            let fresh = connection.call(&tool, &arguments).await?.content;
            if fresh != recorded {
                self.differing.push((recorded, fresh));
            }
        }
        check_ids(arguments, &self.differing)?;
        connection.call(tool, arguments).await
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
    fn call<'a>(&'a mut self, tool: &'a str, arguments: &'a Value) -> BoxFuture<'a, Result<ToolResult, TrialError>> {
        async move { Ok(self.ask(tool, arguments).await?) }.boxed()
    }
}

pub struct RecordedServer {
    live: LiveServer,
    models: Arc<Models>,
    recording: Arc<ScenarioRecording>,
    trial: u32,
    /// Stands for the server in its recordings.
    prompt: ShownPrompt,
    requests: Vec<String>,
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
            prompt: ShownPrompt::new(Prompt { model: "mcp".into(), params, ..Prompt::default() }),
            requests: Vec::new(),
        })
    }
}

impl RemoteTools for RecordedServer {
    fn call<'a>(&'a mut self, tool: &'a str, arguments: &'a Value) -> BoxFuture<'a, Result<ToolResult, TrialError>> {
        async move {
            let after = self.requests.last().cloned();
            let key = fingerprint(&(&self.prompt.id, self.trial, &after, tool, canonical(arguments)));
            let request = Lookup {
                key,
                after,
                trial: self.trial,
                role: Role::Agent,
                prompt: &self.prompt,
                input: vec![Input::call(tool, arguments)],
            };
            let ask = async { Ok::<_, TrialError>(self.live.ask(tool, arguments).await?) };
            let RecordedResult { result, is_replayed } =
                self.models.recorder.result(&self.recording, &request, ask).await?;
            if is_replayed {
                self.live.behind.push((tool.to_owned(), arguments.clone(), result.content.clone()));
            }
            self.requests.push(request.key);
            Ok(result)
        }
        .boxed()
    }

    fn requests(&self) -> Vec<String> {
        self.requests.clone()
    }
}
