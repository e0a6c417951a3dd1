//! A tool backed by a program: JSON in, JSON out, no shell, and limits on time and output.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::Request;
use super::template::MAX_RESULT_BYTES;
use crate::support::text::one_line;

pub struct Command {
    pub words: Vec<String>,
    /// The folder of the file that names the command, where it runs.
    pub folder: PathBuf,
    pub limit: Duration,
}

/// Stops the command's own children too, however the call ends.
struct ProcessGroup(#[cfg_attr(not(unix), expect(dead_code))] Option<u32>);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

impl Command {
    pub async fn run(&self, request: &Request<'_>) -> Result<Value, String> {
        let name = self.words.join(" ");
        let seconds = self.limit.as_secs_f64();
        let finished = tokio::time::timeout(self.limit, self.converse(request)).await;
        let result =
            finished.unwrap_or_else(|_| Err(format!("did not finish within {seconds} s (`timeout`) and was stopped")));
        result.map_err(|cause| format!("the command `{}` {cause}", one_line(&name, 80)))
    }

    async fn converse(&self, request: &Request<'_>) -> Result<Value, String> {
        let unstartable = |error: std::io::Error| format!("could not be started: {error}");
        let (program, arguments) = self.words.split_first().ok_or("is empty")?;
        let program = if program.contains('/') {
            std::path::absolute(self.folder.join(program)).map_err(unstartable)?
        } else {
            program.into()
        };
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).current_dir(&self.folder).env("HARNESS_TOOL", request.tool).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in request.secrets {
            command.env_remove(name);
        }
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn().map_err(unstartable)?;
        let _group = ProcessGroup(child.id());

        let stdin = child.stdin.take();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A command that needs no input may exit without reading it.
                let _ = stdin.write_all(format!("{}\n", request.args).as_bytes()).await;
            }
            Ok(())
        };
        let ((), output, complaints) = tokio::try_join!(feed, drain(child.stdout.take()), drain(child.stderr.take()))?;
        let status = child.wait().await.map_err(|error| format!("was lost: {error}"))?;
        if !status.success() {
            let last_words = complaints.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed no error");
            return Err(format!("ended with {status}: {}", one_line(last_words, 300)));
        }
        crate::input::parse_json(&output)
            .map_err(|problem| format!("printed \"{}\" ({})", one_line(&output, 120), problem.message))
    }
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>) -> Result<String, String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_RESULT_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .await
            .map_err(|error| format!("could not be read: {error}"))?;
    }
    if bytes.len() > MAX_RESULT_BYTES {
        return Err("printed more than the limit of 16 MiB and was stopped".into());
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
