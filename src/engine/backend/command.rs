//! A tool backed by a program: JSON in, JSON out, no shell, and limits on time and output.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::error::{CommandError, StepError};
use super::file::StateAccess;
use super::template::MAX_RESULT_BYTES;
use super::{Request, State};
use crate::base::support::process;
use crate::base::support::text::one_line;

pub struct Command {
    pub words: Vec<String>,
    /// The folder of the file that names the command, where it runs.
    pub folder: PathBuf,
    pub limit: Duration,
    pub access: Option<StateAccess>,
}

impl Command {
    pub async fn run(&self, request: &Request<'_>, state: &mut State) -> Result<Value, StepError> {
        let input = match self.access {
            None => format!("{}\n", request.args),
            Some(_) => format!("{}\n", json!({"args": request.args, "state": state.content(), "trial": request.trial})),
        };
        let finished = tokio::time::timeout(self.limit, self.converse(request, &input)).await;
        let result =
            finished.unwrap_or(Err(CommandError::TimedOut(self.limit))).and_then(|printed| match self.access {
                Some(StateAccess::Write) => take_state(printed, state),
                _ => Ok(printed),
            });
        result.map_err(|cause| StepError::Command { command: one_line(&self.words.join(" "), 80), cause })
    }

    async fn converse(&self, request: &Request<'_>, input: &str) -> Result<Value, CommandError> {
        let unstartable = |error: std::io::Error| CommandError::Unstartable(error.into());
        let mut command = process::command(&self.words, &self.folder).map_err(unstartable)?;
        command
            .env("HARNESS_TOOL", request.tool)
            .env("HARNESS_SCENARIO", request.scenario)
            .env("HARNESS_TRIAL", request.trial.to_string());
        for name in request.secrets {
            command.env_remove(name);
        }
        let mut child = process::spawn(command).map_err(unstartable)?;
        let stdin = child.0.stdin().take();
        let stdout = child.0.stdout().take();
        let stderr = child.0.stderr().take();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A command that needs no input may exit without reading it.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
            Ok(())
        };
        let ((), output, complaints) = tokio::try_join!(feed, drain(stdout), drain(stderr))?;
        let status = child.wait().await.map_err(|error| CommandError::Unreadable(error.into()))?;
        if !status.success() {
            let last_words = complaints.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed no error");
            return Err(CommandError::Failed { status, last_words: one_line(last_words, 300) });
        }
        crate::base::input::parse_json(&output)
            .map_err(|problem| CommandError::NotJson { output: one_line(&output, 120), cause: problem.message })
    }
}

/// The keys of the printed `state` replace the trial's own. Returns the result.
fn take_state(printed: Value, state: &mut State) -> Result<Value, CommandError> {
    let Value::Object(mut fields) = printed else { return Err(CommandError::NoState) };
    let result = fields.shift_remove("result").ok_or(CommandError::NoState)?;
    match fields.shift_remove("state") {
        _ if !fields.is_empty() => return Err(CommandError::NoState),
        None => {}
        Some(Value::Object(mut new)) => {
            new.retain(|name, content| state.tables().get(name).is_none_or(|table| table.content() != *content));
            *state = state.with(new);
        }
        Some(_) => return Err(CommandError::NoState),
    }
    Ok(result)
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>) -> Result<String, CommandError> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        let read = pipe.take(MAX_RESULT_BYTES as u64 + 1).read_to_end(&mut bytes).await;
        read.map_err(|error| CommandError::Unreadable(error.into()))?;
    }
    if bytes.len() > MAX_RESULT_BYTES {
        return Err(CommandError::TooLarge);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
