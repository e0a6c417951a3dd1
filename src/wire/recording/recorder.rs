//! Decides for each request whether a recording or the model answers it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::entry::{Answer, Entry, ServedResult};
use super::input::Input;
use super::miss::explain_miss;
use super::mode::Mode;
use super::store::{ScenarioRecording, Store};
use crate::base::support::lock;
use crate::evaluate::transcript::{Prompt, Role};
use crate::wire::client::{Completion, Miss, ModelError, Traffic};
use crate::wire::formats::ShownPrompt;

pub struct Recorder {
    pub mode: Mode,
    pub store: Store,
    traffic: Arc<Traffic>,
    /// This run's replies, so that variants that ask the same pay once.
    asked: Mutex<HashMap<Asked, Arc<OnceCell<Obtained>>>>,
    /// Ids of prompts that one variant alone shows. Nobody will ask for their replies again, so they are not held.
    unshared: HashSet<String>,
    /// The command that records what a replay misses.
    rerecord_command: String,
}

#[derive(PartialEq, Eq, Hash)]
struct Asked {
    scenario: String,
    request: String,
}

#[derive(Clone)]
struct Obtained {
    answer: Answer,
    is_replayed: bool,
    latency_ms: Option<u64>,
}

/// A tool's result, from its server or from a recording.
pub struct RecordedResult {
    pub result: ServedResult,
    pub is_replayed: bool,
}

/// Why whatever is being recorded gave no answer.
pub trait AskError: From<ModelError> + Sized {
    fn of_model(self) -> Result<ModelError, Self>;
}

impl AskError for ModelError {
    fn of_model(self) -> Result<ModelError, Self> {
        Ok(self)
    }
}

/// A request as a recording knows it.
pub struct Lookup<'a> {
    /// Stands for everything that the reply depends on.
    pub key: String,
    /// The key of the request before it in the conversation.
    pub after: Option<String>,
    pub trial: u32,
    pub role: Role,
    pub prompt: &'a ShownPrompt,
    pub input: Vec<Input>,
}

impl Lookup<'_> {
    fn answered_by(&self, answer: Answer, latency_ms: Option<u64>) -> Entry {
        Entry {
            trial: self.trial,
            role: self.role,
            request: self.key.clone(),
            prompt: self.prompt.id.clone(),
            after: self.after.clone(),
            input: self.input.iter().map(Input::abridged).collect(),
            answer,
            latency_ms,
        }
    }
}

impl Recorder {
    pub fn new(
        mode: Mode,
        store: Store,
        traffic: Arc<Traffic>,
        unshared: HashSet<String>,
        rerecord_command: String,
    ) -> Self {
        Self { mode, store, traffic, asked: Mutex::default(), unshared, rerecord_command }
    }

    /// A model's reply. `ask` is awaited only if the mode and the recordings call for it.
    pub async fn reply(
        &self,
        recording: &ScenarioRecording,
        request: &Lookup<'_>,
        ask: impl Future<Output = Result<Completion, ModelError>>,
    ) -> Result<Completion, ModelError> {
        let ask = async {
            let Completion { reply, is_replayed, latency_ms } = ask.await?;
            Ok::<_, ModelError>(Obtained { answer: Answer::Reply(reply), is_replayed, latency_ms })
        };
        match self.obtain(recording, request, ask).await? {
            Obtained { answer: Answer::Reply(reply), is_replayed, latency_ms } => {
                Ok(Completion { reply, is_replayed, latency_ms })
            }
            _ => Err(self.missed(Miss::NoRecording)),
        }
    }

    /// The same for a tool's result.
    pub async fn result<E: AskError>(
        &self,
        recording: &ScenarioRecording,
        request: &Lookup<'_>,
        ask: impl Future<Output = Result<ServedResult, E>>,
    ) -> Result<RecordedResult, E> {
        let ask =
            async { Ok::<_, E>(Obtained { answer: Answer::Result(ask.await?), is_replayed: false, latency_ms: None }) };
        match self.obtain(recording, request, ask).await? {
            Obtained { answer: Answer::Result(result), is_replayed, .. } => Ok(RecordedResult { result, is_replayed }),
            _ => Err(self.missed(Miss::NoRecording).into()),
        }
    }

    /// The same for a side call, which belongs to no one trial. `summary` is what a recording shows of it.
    pub async fn side_call(
        &self,
        recording: &ScenarioRecording,
        key: &str,
        route: &str,
        summary: String,
        ask: impl Future<Output = Result<serde_json::Value, ModelError>>,
    ) -> Result<Arc<serde_json::Value>, ModelError> {
        let miss = || self.missed(Miss::NoSideCall(format!("{route} {summary}")));
        let prompt = &ShownPrompt::new(Prompt { model: route.to_owned(), ..Prompt::default() });
        let input = vec![Input::question(summary.clone())];
        let request = Lookup { key: key.to_owned(), after: None, trial: 1, role: Role::Agent, prompt, input };
        let ask = async {
            Ok(Obtained { answer: Answer::SideCall(ask.await?.into()), is_replayed: false, latency_ms: None })
        };
        match self.obtain(recording, &request, ask).await {
            Ok(Obtained { answer: Answer::SideCall(body), .. }) => Ok(body),
            Ok(_) | Err(ModelError::RecordingMiss { .. }) => Err(miss()),
            Err(error) => Err(error),
        }
    }

    /// Whether the answer has to be had from its source.
    pub fn asks_for(&self, recording: &ScenarioRecording, key: &str) -> bool {
        matches!(self.mode, Mode::Record | Mode::Live) || (self.mode != Mode::Replay && !self.store.has(recording, key))
    }

    /// The key under which to look a request up. Version 1 had the suite's folder in its keys, as `former` has.
    pub fn known_key(&self, recording: &ScenarioRecording, key: String, former: impl FnOnce() -> String) -> String {
        if matches!(self.mode, Mode::Record | Mode::Live) || self.store.has(recording, &key) {
            return key;
        }
        Some(former()).filter(|former| self.store.has(recording, former)).unwrap_or(key)
    }

    fn missed(&self, miss: Miss) -> ModelError {
        ModelError::RecordingMiss { miss, rerecord_command: self.rerecord_command.clone() }
    }

    async fn obtain<E: AskError>(
        &self,
        recording: &ScenarioRecording,
        request: &Lookup<'_>,
        ask: impl Future<Output = Result<Obtained, E>>,
    ) -> Result<Obtained, E> {
        if self.mode == Mode::Live {
            return ask.await;
        }
        if let Some(Entry { answer, latency_ms, .. }) = self.find(recording, request)? {
            tracing::debug!("recording hit {}", request.key);
            return Ok(Obtained { answer, is_replayed: true, latency_ms });
        }
        let wanted = || request.answered_by(Answer::Reply(Arc::default()), None);
        let miss = || explain_miss(&self.store, recording, request.prompt, &wanted());
        if self.mode != Mode::Record {
            tracing::debug!("recording miss {}: {}", request.key, miss());
        }
        if self.mode == Mode::Replay {
            return Err(self.missed(miss()).into());
        }
        let obtained = if self.unshared.contains(&request.prompt.id) {
            ask.await
        } else {
            let asked = Asked { scenario: recording.scenario.clone(), request: request.key.clone() };
            let shared = lock(&self.asked).entry(asked).or_default().clone();
            shared.get_or_try_init(|| ask).await.cloned()
        };
        let is_surprise =
            || self.mode == Mode::Auto && self.traffic.halted().is_some() && self.store.has_recording(recording);
        let obtained = obtained.map_err(|error| match error.of_model() {
            Ok(error) if is_surprise() => ModelError::AfterMiss { error: Box::new(error), miss: miss() }.into(),
            Ok(error) => error.into(),
            Err(other) => other,
        })?;
        let latency_ms = if recording.is_timed { obtained.latency_ms } else { None };
        self.keep(recording, request, request.answered_by(obtained.answer.clone(), latency_ms))?;
        let is_in_its_place = |old: &&Entry| {
            !old.answer.is_side_call()
                && (old.trial, old.role, &old.after) == (request.trial, request.role, &request.after)
        };
        if self.mode == Mode::Auto
            && !self.traffic.has_superseded()
            && self.store.entries(recording).iter().any(is_in_its_place)
        {
            self.traffic.superseded();
        }
        Ok(obtained)
    }

    fn find(&self, recording: &ScenarioRecording, request: &Lookup<'_>) -> Result<Option<Entry>, ModelError> {
        if self.mode == Mode::Record {
            return Ok(None);
        }
        if let Some(own) = self.store.find(recording, &request.key).map_err(ModelError::UnreadableRecording)? {
            return Ok(Some(own));
        }
        let borrowed = self.store.find_in_other_variants(recording, &request.prompt.id, &request.key);
        if self.mode == Mode::Auto
            && let Some(entry) = &borrowed
        {
            self.keep(recording, request, request.answered_by(entry.answer.clone(), entry.latency_ms))?;
        }
        Ok(borrowed)
    }

    fn keep(&self, recording: &ScenarioRecording, request: &Lookup<'_>, entry: Entry) -> Result<(), ModelError> {
        self.store.add(recording, request.prompt, entry).map_err(|error| self.traffic.stop(error.into()))
    }
}
