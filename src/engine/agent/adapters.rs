//! The front doors for Python and Node. Their source is part of the binary, so they need no package to be installed.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::Keys;
use super::process::Process;
use crate::base::support::environment::Environment;
use crate::base::support::json::parse_foreign;
use crate::wire::gateway::Endpoints;

macro_rules! sources {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $folder, "/", $name)))),+]
    };
}

const PYTHON: &[(&str, &str)] = sources!("python":
    "tool_harness/__init__.py",
    "tool_harness/_calls.py",
    "tool_harness/_door.py",
    "tool_harness/_forks.py",
    "tool_harness/_launch.py",
    "tool_harness/_scenarios.py",
    "tool_harness/_adapters/__init__.py",
    "tool_harness/_adapters/adk.py",
    "tool_harness/_adapters/function.py",
    "tool_harness/_adapters/langgraph.py",
    "tool_harness/_adapters/openai_agents.py",
    "tool_harness/_adapters/pydantic_ai.py",
    "tool_harness/_adapters/strands.py"
);
const NODE: &[(&str, &str)] = sources!("node":
    "launch.mjs", "door.mjs", "calls.mjs", "adapters/function.mjs", "adapters/openai-agents.mjs", "adapters/vercel.mjs"
);

/// The user's agent, by the name that it has in its language.
#[derive(Debug, Clone)]
pub enum Named {
    /// `module:attribute`.
    Python(String),
    Node {
        file: String,
        export: String,
    },
}

impl Named {
    pub fn language(&self) -> &'static str {
        match self {
            Self::Python(_) => "python",
            Self::Node { .. } => "node",
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Python(name) => name.clone(),
            Self::Node { file, export } => format!("{file}:{export}"),
        }
    }

    /// `doors` is the folder from [`unpack`].
    pub(super) fn command(&self, doors: &Path) -> Vec<String> {
        let path = |name: &str| doors.join(name).to_string_lossy().into_owned();
        match self {
            Self::Python(name) => {
                let python = if cfg!(windows) { "python" } else { "python3" };
                vec![python.into(), "-I".into(), "-S".into(), path("tool_harness/_launch.py"), name.clone()]
            }
            Self::Node { file, export } => vec!["node".into(), path("launch.mjs"), file.clone(), export.clone()],
        }
    }

    /// Loads the agent, without a key or a way to its provider. Each tool also says whether it `needs_approval`.
    pub async fn list_tools(&self, folder: &Path, keys: &Keys, environment: &Environment) -> io::Result<Value> {
        let doors = unpack()?;
        let mut process =
            Process::start(&self.command(doors.path()), folder, &Endpoints::at(0, ""), keys, environment)?;
        let said = process.ask(&json!({"list_tools": true})).await;
        let mut log = process.stop().await;
        keys.secrets.mask_message(&mut log);
        let listed = said.ok().and_then(|said| parse_foreign(&said.reply?).ok());
        listed.ok_or_else(|| io::Error::other(format!("{} could not be loaded:\n{}", self.label(), log.trim_end())))
    }
}

pub fn unpack() -> io::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("harness").tempdir()?;
    for (name, source) in PYTHON.iter().chain(NODE) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
        std::fs::write(path, source)?;
    }
    Ok(folder)
}
