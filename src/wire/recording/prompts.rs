//! The prompts of a recordings' folder. Each is stored once, and so is each list of tools, which many prompts share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::{VERSION, read_optional};
use crate::base::support::files::{safe_path, walk, write_durably};
use crate::base::support::json::{fingerprint, pretty, to_value};
use crate::base::tools::Tool;
use crate::evaluate::transcript::Prompt;

/// No variant's name starts with an underscore.
pub const PROMPTS: &str = "_prompts";
pub const TOOLS: &str = "_tools";

#[derive(Serialize, Deserialize)]
struct StoredTools {
    version: u32,
    tools: Arc<Vec<Tool>>,
}

pub fn path(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{PROMPTS}/{}.json", safe_path(id)))
}

fn tools_path(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{TOOLS}/{}.json", safe_path(id)))
}

pub fn save(folder: &Path, id: &str, prompt: &Prompt) -> io::Result<()> {
    let mut stored = serde_json::json!({"version": VERSION});
    for (key, value) in to_value(&Prompt { tools: Arc::default(), ..prompt.clone() }).as_object().into_iter().flatten()
    {
        stored[key] = value.clone();
    }
    if !prompt.tools.is_empty() {
        let tools_id = fingerprint(&prompt.tools);
        let file = tools_path(folder, &tools_id);
        if !file.exists() {
            write_durably(folder, &file, &pretty(&StoredTools { version: VERSION, tools: prompt.tools.clone() }))?;
        }
        stored["tools"] = tools_id.into();
    }
    write_durably(folder, &path(folder, id), &pretty(&stored))
}

/// The file that holds a stored prompt's tools. In version 1, they stand in the prompt itself.
fn tools_of(folder: &Path, stored: &Value) -> Option<PathBuf> {
    Some(tools_path(folder, stored["tools"].as_str()?))
}

pub fn read(folder: &Path, file: &Path) -> Option<Prompt> {
    let mut stored: Value = read_optional(file).ok()??;
    let Some(tools) = tools_of(folder, &stored) else { return serde_json::from_value(stored).ok() };
    stored["tools"] = Value::Array(Vec::new());
    Some(Prompt { tools: read_optional::<StoredTools>(&tools).ok()??.tools, ..serde_json::from_value(stored).ok()? })
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    walk(&folder.join(PROMPTS), &|_| false).unwrap_or_default()
}

/// The files of the prompts that are not needed, and of the tools that only they have.
pub fn unused(folder: &Path, is_needed: impl Fn(&PathBuf) -> bool) -> Vec<PathBuf> {
    let (kept, mut unused): (Vec<PathBuf>, Vec<PathBuf>) = files(folder).into_iter().partition(is_needed);
    unused.retain(|file| read(folder, file).is_some());
    let shared = |file: &PathBuf| tools_of(folder, &read_optional(file).ok()??);
    let shared: std::collections::HashSet<PathBuf> = kept.iter().filter_map(shared).collect();
    let lists = walk(&folder.join(TOOLS), &|_| false).unwrap_or_default().into_iter();
    unused.extend(lists.filter(|file| !shared.contains(file) && read_optional::<StoredTools>(file).is_ok()));
    unused
}
