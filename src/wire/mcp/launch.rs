//! A server's process, with a scratch folder of its own and without the providers' keys.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use tokio::io::AsyncReadExt;
use tokio::process::{ChildStdin, ChildStdout};

use super::ServerError;
use super::settings::{ServerSpec, variables_in};
use crate::base::support::environment::Environment;
use crate::base::support::secrets::{Secrets, is_secret_name};
use crate::base::support::text::one_line;
use crate::base::support::{lock, process};

const LOG_BYTES: usize = 2048;

/// Dropping it stops the server, and removes its folder.
pub struct Launched {
    _child: process::Child,
    _folder: tempfile::TempDir,
    pub scratch: String,
    /// The secrets that `env` gave it.
    pub given: Vec<String>,
    log: Arc<Mutex<Vec<u8>>>,
    log_reader: tokio::task::JoinHandle<()>,
}

pub fn launch(
    spec: &ServerSpec,
    keys: &[String],
    environment: &Environment,
) -> Result<(Launched, (ChildStdout, ChildStdin)), ServerError> {
    let program = spec.written.command.first().cloned().unwrap_or_default();
    let unstartable = |error: std::io::Error| ServerError::Unstartable(one_line(&program, 100), error.into());
    let folder = tempfile::tempdir().map_err(unstartable)?;
    let scratch = folder.path().canonicalize().map_err(unstartable)?.to_string_lossy().into_owned();
    if let Some(files) = &spec.files {
        copy_folder(files, folder.path()).map_err(unstartable)?;
    }
    let mut given = Vec::new();
    let fill = |text: &String| {
        let unusable = |error: minijinja::Error| ServerError::Setup(error.to_string());
        let mut read = BTreeMap::new();
        for name in variables_in(text).map_err(unusable)?.iter().filter_map(|name| name.strip_prefix("env.")) {
            let value = environment.text(name).ok_or_else(|| ServerError::Setup(format!("{name} is not set")))?;

            read.insert(name.to_owned(), value.to_owned());
        }
        let variables = minijinja::context! { scratch => scratch.as_str(), env => read };
        minijinja::Environment::new().render_str(text, variables).map_err(unusable)
    };
    let words = spec.written.command.iter().map(fill).collect::<Result<Vec<_>, _>>()?;
    let mut command = process::command(&words, &spec.folder).map_err(unstartable)?;
    let secrets = Secrets::new(keys.iter().filter_map(|name| environment.text(name)).map(str::to_owned));
    let copies = environment.texts().filter(|(_, value)| secrets.real().iter().any(|key| value.contains(key)));
    for name in keys.iter().map(String::as_str).chain(copies.map(|(name, _)| name)) {
        command.env_remove(name);
    }
    for (name, value) in &spec.written.env {
        let value = fill(value)?;
        command.env(name, &value);
        if is_secret_name(name) {
            given.push(value);
        }
    }
    command.env("HARNESS_SCRATCH", &scratch);
    let mut child = process::spawn(command).map_err(unstartable)?;
    let (Some(stdout), Some(stdin), Some(mut stderr)) =
        (child.0.stdout().take(), child.0.stdin().take(), child.0.stderr().take())
    else {
        return Err(unstartable(std::io::ErrorKind::BrokenPipe.into()));
    };
    let log = Arc::new(Mutex::new(Vec::new()));
    let kept = log.clone();
    let log_reader = tokio::spawn(async move {
        let mut chunk = [0; LOG_BYTES];
        while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
            let mut log = lock(&kept);
            log.extend(&chunk[..length]);
            let excess = log.len().saturating_sub(LOG_BYTES);
            log.drain(..excess);
        }
    });
    Ok((Launched { _child: child, _folder: folder, scratch, given, log, log_reader }, (stdout, stdin)))
}

impl Launched {
    /// The end of its stderr.
    pub async fn last_words(&mut self) -> String {
        if !self.log_reader.is_finished() {
            let _ = tokio::time::timeout(std::time::Duration::from_millis(200), &mut self.log_reader).await;
        }
        String::from_utf8_lossy(&lock(&self.log)).trim().to_owned()
    }
}

fn copy_folder(from: &Path, to: &Path) -> std::io::Result<()> {
    for entry in walkdir::WalkDir::new(from).min_depth(1).follow_links(true) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from).unwrap_or(Path::new("")));
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(copy)?;
        } else {
            std::fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
