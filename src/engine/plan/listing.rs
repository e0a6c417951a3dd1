//! The tools that an MCP backend lists. They are kept beside the recordings, so that a replay needs no server.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::input::{At, Problem, SourceFile, read_up_to};
use crate::base::support::environment::Environment;
use crate::base::support::interrupt;
use crate::base::support::json::pretty;
use crate::wire::mcp::{Connection, ServerError, ServerSpec};
use crate::wire::recording::{Mode, VERSION, listing_path};

/// Where a server's tools come from.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum ToolSource {
    /// Nothing that is recorded has to fit them.
    Afresh,
    Server,
    /// The server is asked only if nothing is stored.
    #[default]
    StoredFirst,
    /// Only a server that runs in every mode is asked.
    Stored,
}

impl ToolSource {
    pub fn under(mode: Mode) -> Self {
        match mode {
            Mode::Replay => Self::Stored,
            Mode::Auto => Self::Server,
            Mode::Record | Mode::Live => Self::Afresh,
        }
    }
}

pub struct Listing {
    pub tools: Value,
    /// In the text that is or will be stored.
    pub at: At,
    /// Where to store it, if it is fresh.
    pub unsaved: Option<PathBuf>,
}

/// Starts the server, lists its tools and stops it. It has a thread of its own, so that it can be called anywhere.
pub fn list_live(spec: &ServerSpec, keys: &[String]) -> Result<Value, ServerError> {
    let list = || {
        // The server is stopped from this thread, while another closes its input.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| ServerError::Setup(error.to_string()))?;
        let listing = async { Connection::open(spec, keys, &Environment::read()).await?.list_tools().await };
        runtime
            .block_on(interrupt::unless_requested(listing))
            .unwrap_or(Err(ServerError::Setup("it was interrupted".into())))
    };
    std::thread::scope(|scope| scope.spawn(list).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn list(spec: &ServerSpec, keys: &[String], source: ToolSource, recordings: &Path) -> Result<Listing, Problem> {
    let path = listing_path(recordings, &spec.fingerprint);
    let stored = std::fs::read(&path).ok();
    let source = if source == ToolSource::Stored && spec.runs_in_every_mode() { ToolSource::Server } else { source };
    let listing: Value = match (source, &stored) {
        (ToolSource::StoredFirst | ToolSource::Stored, Some(bytes)) => {
            read_up_to(VERSION, bytes, &path, "recording", "restore it from git, or remove it")?
        }
        (ToolSource::Stored, None) => {
            return Err(spec.at.key_problem("this server's tools are not recorded", "run once with --mode auto"));
        }
        _ => {
            let remedy =
                "check that it starts by hand; with `recorded: true`, or at a `url`, --mode replay needs no server";
            let listed = list_live(spec, keys).map_err(|error| spec.at.key_problem(error.to_string(), remedy))?;
            // Version 1 has only the tools, and its recordings were made without the server's instructions.
            let as_version_1 = json!({"version": 1, "tools": listed["tools"]});
            let is_recorded_so =
                stored.as_deref().and_then(|bytes| serde_json::from_slice(bytes).ok()) == Some(as_version_1.clone());
            if is_recorded_so && source != ToolSource::Afresh {
                as_version_1
            } else {
                let fields = listed.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value.clone()));
                [("version", VERSION.into())].into_iter().chain(fields).collect()
            }
        }
    };
    let text = pretty(&listing);
    let unsaved = (stored.as_deref() != Some(text.as_bytes())).then(|| path.clone());
    Ok(Listing { at: At::root(SourceFile::new(&path, text)), tools: listing, unsaved })
}
