//! Decides for each request whether a recording or the model answers it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::miss::explain_miss;
use super::{Exchange, Input, Mode, ScenarioRecording, Store};
use crate::base::support::lock;
use crate::evaluate::transcript::Role;
use crate::wire::model::{Completion, ModelError, Reply, ShownPrompt, Traffic};

pub struct Recorder {
    pub mode: Mode,
    pub store: Store,
    traffic: Arc<Traffic>,
    /// This run's replies, so that variants that ask the same pay once.
    asked: Mutex<HashMap<Asked, Arc<OnceCell<Completion>>>>,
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
pub struct Request<'a> {
    /// Stands for everything that the reply depends on.
    pub key: String,
    /// The key of the request before it in the conversation.
    pub after: Option<String>,
    pub trial: u32,
    pub role: Role,
    pub prompt: &'a ShownPrompt,
    pub input: Vec<Input>,
}

impl Request<'_> {
    fn answered_by(&self, reply: &Arc<Reply>) -> Exchange {
        Exchange {
            trial: self.trial,
            role: self.role,
            request: self.key.clone(),
            prompt: self.prompt.id.clone(),
            after: self.after.clone(),
            input: self.input.iter().map(Input::abridged).collect(),
            reply: reply.clone(),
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

    /// Awaits `ask` only if the mode and the recordings call for it.
    pub async fn reply<E: AskError>(
        &self,
        recording: &ScenarioRecording,
        request: &Request<'_>,
        ask: impl Future<Output = Result<Completion, E>>,
    ) -> Result<Completion, E> {
        if self.mode == Mode::Live {
            return ask.await;
        }
        if let Some(reply) = self.find(recording, request)? {
            tracing::debug!("recording hit {}", request.key);
            return Ok(Completion { reply, latency_ms: None });
        }
        let miss = || explain_miss(&self.store, recording, request.prompt, &request.answered_by(&Arc::default()));
        if self.mode != Mode::Record {
            tracing::debug!("recording miss {}: {}", request.key, miss());
        }
        if self.mode == Mode::Replay {
            return Err(
                ModelError::RecordingMiss { miss: miss(), rerecord_command: self.rerecord_command.clone() }.into()
            );
        }
        let completion = if self.unshared.contains(&request.prompt.id) {
            ask.await
        } else {
            let asked = Asked { scenario: recording.scenario.clone(), request: request.key.clone() };
            let shared = lock(&self.asked).entry(asked).or_default().clone();
            shared.get_or_try_init(|| ask).await.cloned()
        };
        let is_surprise =
            || self.mode == Mode::Auto && self.traffic.halted().is_some() && self.store.has_recording(recording);
        let completion = completion.map_err(|error| match error.of_model() {
            Ok(error) if is_surprise() => ModelError::AfterMiss { error: Box::new(error), miss: miss() }.into(),
            Ok(error) => error.into(),
            Err(other) => other,
        })?;
        self.keep(recording, request, &completion.reply)?;
        let is_in_its_place =
            |old: &&Exchange| (old.trial, old.role, &old.after) == (request.trial, request.role, &request.after);
        if self.mode == Mode::Auto
            && !self.traffic.has_superseded()
            && self.store.exchanges(recording).iter().any(is_in_its_place)
        {
            self.traffic.superseded();
        }
        Ok(completion)
    }

    fn find(&self, recording: &ScenarioRecording, request: &Request<'_>) -> Result<Option<Arc<Reply>>, ModelError> {
        if self.mode == Mode::Record {
            return Ok(None);
        }
        if let Some(own) = self.store.find(recording, &request.key).map_err(ModelError::UnreadableRecording)? {
            return Ok(Some(own));
        }
        let borrowed = self.store.find_in_other_variants(recording, &request.prompt.id, &request.key);
        if let Some(reply) = borrowed.as_ref().filter(|_| self.mode == Mode::Auto) {
            self.keep(recording, request, reply)?;
        }
        Ok(borrowed)
    }

    fn keep(&self, recording: &ScenarioRecording, request: &Request<'_>, reply: &Arc<Reply>) -> Result<(), ModelError> {
        self.store
            .add(recording, request.prompt, request.answered_by(reply))
            .map_err(|error| self.traffic.stop(error.into()))
    }
}
