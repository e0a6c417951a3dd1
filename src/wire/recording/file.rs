//! The files in a recordings' folder.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::entry::{Answer, Entry};
use crate::base::input::{Problem, StoredError, read_up_to};
use crate::base::support::files::{cannot, safe_path, write_durably};
use crate::base::support::json::pretty;
/// Of all the files in the folder.
pub const VERSION: u32 = 2;
/// The tools that each MCP server listed.
const SERVERS: &str = "_servers";

const DAMAGED: &str = "restore it from git, or replace it with `harness run --mode record`";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub version: u32,
    pub variant: String,
    pub scenario: String,
    pub replies: Vec<Entry>,
}

pub fn recording_path(folder: &Path, variant: &str, scenario: &str) -> PathBuf {
    folder.join(format!("{}/{}.json", safe_path(variant), safe_path(scenario)))
}

pub fn listing_path(folder: &Path, server: &str) -> PathBuf {
    folder.join(format!("{SERVERS}/{server}.json"))
}

/// Nothing if there is no such file.
pub fn read_optional<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>, StoredError> {
    match std::fs::read(path) {
        Ok(bytes) => read_up_to(VERSION, &bytes, path, "recording", DAMAGED).map(Some).map_err(|error| match error {
            StoredError::Conflicted(mut problem) => {
                problem.remedy = "run with `--mode auto`, which records this file again, or take one side whole".into();
                StoredError::Conflicted(problem)
            }
            other => other,
        }),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(StoredError::Unavailable(Problem::new(
            cannot("read", path, &error).to_string(),
            "check the recordings' folder",
        ))),
    }
}

impl Recording {
    /// In today's form, whichever version is stored. Nothing if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, StoredError> {
        let Some(mut recording) = read_optional::<Self>(path)? else { return Ok(None) };
        if recording.version == 1 {
            recording.replies.iter_mut().for_each(Entry::migrate_from_version_1);
            recording.version = VERSION;
        }
        Ok(Some(recording))
    }

    /// Takes back each trial of the old recording that was answered in the same way again, so that no byte of it changes.
    pub fn keep_unchanged(&mut self, old: &Self) {
        let before: HashMap<&String, &Entry> = old.replies.iter().map(|entry| (&entry.request, entry)).collect();
        let is_same = |entry: &Entry| {
            before
                .get(&entry.request)
                .is_some_and(|old| old.latency_ms == entry.latency_ms && old.answer.is_same(&entry.answer))
        };
        // A side call's request may hold an id from any trial.
        if self.replies.iter().any(|entry| entry.answer.is_side_call() && !before.contains_key(&entry.request)) {
            return;
        }
        let mut replies = Vec::new();
        for trial in self.replies.chunk_by(|a, b| a.trial == b.trial) {
            if trial.iter().all(is_same) {
                let asked: HashSet<&String> = trial.iter().map(|entry| &entry.request).collect();
                replies.extend(old.replies.iter().filter(|entry| asked.contains(&entry.request)).cloned());
            } else {
                replies.extend_from_slice(trial);
            }
        }
        replies.sort_by_key(|entry| entry.trial);
        self.replies = replies;
    }

    pub fn empty(variant: &str, scenario: &str) -> Self {
        Self { version: VERSION, variant: variant.to_owned(), scenario: scenario.to_owned(), replies: Vec::new() }
    }

    /// Adds what is new. An old reply always stands, and with it the conversation that follows from it.
    pub fn absorb(&mut self, new: Vec<Entry>) {
        let mut known: HashMap<String, Answer> =
            self.replies.iter().map(|old| (old.request.clone(), old.answer.clone())).collect();
        let mut dead_ends: HashSet<String> = HashSet::new();
        for entry in new {
            let orphaned = entry.after.as_ref().is_some_and(|after| dead_ends.contains(after));
            match known.get(&entry.request) {
                Some(old) if old.is_like(&entry.answer) => {}
                None if !orphaned => {
                    known.insert(entry.request.clone(), entry.answer.clone());
                    self.replies.push(entry);
                }
                _ => {
                    dead_ends.insert(entry.request);
                }
            }
        }
        self.replies.sort_by_key(|entry| entry.trial);
        for trial in self.replies.chunk_by_mut(|a, b| a.trial == b.trial) {
            forget_call_ids(trial);
        }
    }

    pub fn save(&self, folder: &Path, path: &Path) -> std::io::Result<()> {
        write_durably(folder, path, &pretty(self))
    }
}

/// Generated ids would make every re-recording a change. They stay only where a signature may cover them.
fn forget_call_ids(trial: &mut [Entry]) {
    let mut replies = trial.iter().filter_map(|entry| entry.answer.reply());
    if replies.any(|reply| reply.echo.is_some() || reply.response.is_some()) {
        return;
    }
    for entry in trial {
        if let Answer::Reply(reply) = &mut entry.answer {
            Arc::make_mut(reply).calls.iter_mut().for_each(|call| call.id.clear());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::base::tools::ToolCall;
    use crate::evaluate::transcript::Role;
    use crate::wire::formats::Reply;

    fn entry(trial: u32, request: &str, after: Option<&str>, reply: Reply) -> Entry {
        Entry {
            role: Role::Agent,
            trial,
            request: request.into(),
            prompt: "p".into(),
            after: after.map(Into::into),
            input: Vec::new(),
            answer: Answer::Reply(Arc::new(reply)),
            latency_ms: None,
        }
    }

    #[test]
    fn a_half_made_recording_leaves_the_old_one_as_it_was() {
        let says = |text: &str| Reply { text: text.into(), ..Reply::default() };
        let mut recording = Recording::empty("v", "s");
        recording.absorb(vec![entry(1, "a", None, says("old")), entry(1, "b", Some("a"), says("old"))]);
        let before = recording.clone();
        recording.absorb(vec![
            entry(1, "a", None, says("new")),
            entry(1, "c", Some("a"), says("new")),
            entry(1, "d", Some("c"), says("new")),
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
            recording.absorb(vec![entry(1, "a", None, reply.clone())]);
            recording.save(folder.path(), &path).unwrap();
            let read: Recording = read_optional(&path).unwrap().unwrap();
            prop_assert!(path.canonicalize().unwrap().starts_with(folder.path().canonicalize().unwrap()));
            prop_assert_eq!(crate::base::support::json::fingerprint(&read.replies[0].answer.reply().unwrap().substance()), crate::base::support::json::fingerprint(&reply.substance()));
            prop_assert_eq!(pretty(&read), std::fs::read_to_string(&path).unwrap());
        }
    }
}
