//! Recorded replies: a file for each variant and scenario, and each prompt stored once.

mod journal;
mod miss;
mod mode;
mod prune;
mod recorded;
mod recorder;
mod store;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use mode::Mode;
pub use prune::{Pruned, Used, prune, recorded_trials};
pub use recorded::Recorded;
pub use recorder::{AskError, Recorder, Request};
pub use store::{ScenarioRecording, Store};

use super::{Message, Reply, ToolCall, ToolResult};
use crate::base::input::{FORMAT_VERSION, Problem, StoredError, read_stored};
use crate::base::support::files::{cannot, safe_path, write_via};
use crate::base::support::is_default;
use crate::base::support::json::pretty;
use crate::base::support::text::shorten;
use crate::evaluate::transcript::{Prompt, Role};

/// No variant's name starts with an underscore.
const PROMPTS: &str = "_prompts";
/// The tools that each MCP server listed.
const SERVERS: &str = "_servers";
const LONGEST_INPUT: usize = 2000;

const DAMAGED: &str = "restore it from git, or replace it with `harness run --mode record`";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Recording {
    version: u32,
    variant: String,
    scenario: String,
    replies: Vec<Exchange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub trial: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    /// A fingerprint of the prompt, the trial's number and the whole conversation so far.
    pub request: String,
    pub prompt: String,
    /// The request before this one in the conversation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Option<String>,
    /// What the reply answers. For readers and for explaining a miss; never played back.
    pub input: Vec<Input>,
    pub reply: Arc<Reply>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// `customer`, or the name of the tool that gave this result.
    from: String,
    pub(super) text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    is_error: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredPrompt {
    version: u32,
    #[serde(flatten)]
    prompt: Prompt,
}

impl Input {
    pub(super) fn customer(text: String) -> Self {
        Self { from: "customer".into(), text, is_error: false }
    }

    pub(super) fn result(tool: String, result: ToolResult) -> Self {
        Self { from: tool, text: result.content, is_error: result.is_error }
    }
    pub fn question(text: String) -> Self {
        Self { from: "question".into(), text, is_error: false }
    }

    /// A call that a server is asked to answer.
    pub fn call(tool: &str, arguments: &serde_json::Value) -> Self {
        Self { from: "call".into(), text: format!("{tool} {arguments}"), is_error: false }
    }

    /// What is new since the model's last reply. In a first request that is everything, a scenario's `history` too.
    pub fn news_in(history: &[Message], is_first: bool) -> Vec<Self> {
        let last = history.iter().rposition(|message| matches!(message, Message::Agent(_))).filter(|_| !is_first);
        let (mut inputs, mut calls) = (Vec::new(), &[][..]);
        for message in &history[last.unwrap_or(0)..] {
            match message {
                Message::User(text) => inputs.push(Self::customer(text.clone())),
                Message::Results(results) => {
                    inputs.extend(
                        calls
                            .iter()
                            .zip(results)
                            .map(|(call, result): (&ToolCall, _)| Self::result(call.name.clone(), result.clone())),
                    );
                }
                Message::Agent(reply) => {
                    calls = &reply.calls[..];
                    if is_first {
                        let made = calls.iter().map(|call| format!("\n{} {}", call.name, call.arguments));
                        inputs.push(Self {
                            from: "history".into(),
                            text: reply.text.clone() + &made.collect::<String>(),
                            is_error: false,
                        });
                    }
                }
            }
        }
        inputs
    }

    fn is_long(&self) -> bool {
        self.text.len() >= LONGEST_INPUT
    }

    pub fn abridged(&self) -> Self {
        Self { from: self.from.clone(), text: shorten(&self.text, LONGEST_INPUT).into_owned(), is_error: self.is_error }
    }
}

fn recording_path(folder: &Path, variant: &str, scenario: &str) -> PathBuf {
    folder.join(format!("{}/{}.json", safe_path(variant), safe_path(scenario)))
}

pub fn listing_path(folder: &Path, server: &str) -> PathBuf {
    folder.join(format!("{SERVERS}/{server}.json"))
}

fn prompt_path(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{PROMPTS}/{}.json", safe_path(id)))
}

/// Nothing if there is no such file.
fn read_optional<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>, StoredError> {
    match std::fs::read(path) {
        Ok(bytes) => read_stored(&bytes, path, "recording", DAMAGED).map(Some),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(StoredError::Unavailable(Problem::new(
            cannot("read", path, &error).to_string(),
            "check the recordings' folder",
        ))),
    }
}

impl Recording {
    fn empty(variant: &str, scenario: &str) -> Self {
        Self {
            version: FORMAT_VERSION,
            variant: variant.to_owned(),
            scenario: scenario.to_owned(),
            replies: Vec::new(),
        }
    }

    /// Adds what is new. An old reply always stands, and with it the conversation that follows from it.
    fn absorb(&mut self, new: Vec<Exchange>) {
        let mut known: std::collections::HashMap<String, Arc<Reply>> =
            self.replies.iter().map(|old| (old.request.clone(), old.reply.clone())).collect();
        let mut dead_ends: HashSet<String> = HashSet::new();
        for exchange in new {
            let orphaned = exchange.after.as_ref().is_some_and(|after| dead_ends.contains(after));
            match known.get(&exchange.request) {
                Some(old) if old.substance() == exchange.reply.substance() => {}
                None if !orphaned => {
                    known.insert(exchange.request.clone(), exchange.reply.clone());
                    self.replies.push(exchange);
                }
                _ => drop(dead_ends.insert(exchange.request)),
            }
        }
        self.replies.sort_by_key(|exchange| exchange.trial);
        // Generated ids would make every re-recording a change. They stay only where a signature may cover them.
        for trial in self.replies.chunk_by_mut(|a, b| a.trial == b.trial) {
            if trial.iter().all(|exchange| exchange.reply.echo.is_none() && exchange.reply.response.is_none()) {
                for call in trial.iter_mut().flat_map(|exchange| &mut Arc::make_mut(&mut exchange.reply).calls) {
                    call.id.clear();
                }
            }
        }
    }

    fn save(&self, folder: &Path, path: &Path) -> std::io::Result<()> {
        write_via(folder, path, |out| out.write_all(pretty(self).as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::wire::model::ToolCall;

    fn exchange(trial: u32, request: &str, after: Option<&str>, reply: Reply) -> Exchange {
        Exchange {
            role: Role::Agent,
            trial,
            request: request.into(),
            prompt: "p".into(),
            after: after.map(Into::into),
            input: Vec::new(),
            reply: Arc::new(reply),
        }
    }

    #[test]
    fn a_half_made_recording_leaves_the_old_one_as_it_was() {
        let says = |text: &str| Reply { text: text.into(), ..Reply::default() };
        let mut recording = Recording::empty("v", "s");
        recording.absorb(vec![exchange(1, "a", None, says("old")), exchange(1, "b", Some("a"), says("old"))]);
        let before = recording.clone();
        recording.absorb(vec![
            exchange(1, "a", None, says("new")),
            exchange(1, "c", Some("a"), says("new")),
            exchange(1, "d", Some("c"), says("new")),
        ]);
        assert_eq!(recording, before);
    }

    proptest! {
        #![proptest_config(crate::base::support::seeded())]

        #[test]
        fn any_reply_survives_the_file(text in any::<String>(), name in any::<String>(), float in -1e300..1e300f64, id in any::<u64>(), raw in any::<bool>()) {
            let arguments = if raw { json!(text) } else { json!({"z": float, "id": id, &name: [text]}) };
            let reply = Reply { text, calls: vec![ToolCall { id: "generated".into(), name: name.clone(), arguments }], ..Reply::default() };
            let folder = tempfile::tempdir().unwrap();
            let path = recording_path(folder.path(), "v", &name);
            let mut recording = Recording::empty("v", &name);
            recording.absorb(vec![exchange(1, "a", None, reply.clone())]);
            recording.save(folder.path(), &path).unwrap();
            let read: Recording = read_optional(&path).unwrap().unwrap();
            prop_assert!(path.canonicalize().unwrap().starts_with(folder.path().canonicalize().unwrap()));
            prop_assert_eq!(crate::base::support::json::fingerprint(&read.replies[0].reply.substance()), crate::base::support::json::fingerprint(&reply.substance()));
            prop_assert_eq!(pretty(&read), std::fs::read_to_string(&path).unwrap());
        }
    }
}
