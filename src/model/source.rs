//! Decides for each request whether a recording or the provider answers it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::client::Client;
use super::recording::{self, Exchange, Input, Store, Tape};
use super::{Agent, Answered, Message, Model, Reply, Shown, Traffic};
use crate::support::json::fingerprint;
use crate::support::lock;

/// Where the model's replies come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Replay what fits, ask the model for the rest, and record it.
    Auto,
    /// Never open a connection or write a recording.
    Replay,
    /// Ask the model for everything, and replace the selected scenarios' recordings.
    Record,
    /// Ask the model for everything, and leave the recordings alone.
    Live,
}

impl Mode {
    pub(crate) fn records(self) -> bool {
        matches!(self, Self::Auto | Self::Record)
    }
}

impl Default for Mode {
    /// `Replay` when the environment variable `CI` is set, and otherwise `Auto`.
    fn default() -> Self {
        let in_ci = std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
        if in_ci { Self::Replay } else { Self::Auto }
    }
}

type Pending = Arc<OnceCell<(Arc<Reply>, u64)>>;

pub struct Source {
    mode: Mode,
    client: Client,
    pub store: Store,
    /// By scenario and request: this run's replies, so that variants that ask the same pay once.
    asked: Mutex<HashMap<(String, String), Pending>>,
    /// Ids of prompts that one variant alone shows. Nobody will ask for their replies again, so they are not held.
    unshared: HashSet<String>,
    /// The command that records what a replay misses.
    mend: String,
}

impl Source {
    pub fn new(mode: Mode, store: Store, traffic: Arc<Traffic>, unshared: HashSet<String>, mend: String) -> Self {
        Self { mode, client: Client::new(traffic), store, asked: Mutex::default(), unshared, mend }
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn traffic(&self) -> &Traffic {
        &self.client.traffic
    }

    pub fn agent<'a>(&'a self, tape: &'a Tape, model: &'a Model, shown: &'a Shown, trial: u32) -> Recorded<'a> {
        Recorded { source: self, tape, model, shown, trial, previous: None, requests: Vec::new(), miss: None }
    }
}

/// One trial's agent.
pub struct Recorded<'a> {
    source: &'a Source,
    tape: &'a Tape,
    model: &'a Model,
    shown: &'a Shown,
    trial: u32,
    previous: Option<(String, Arc<Reply>)>,
    /// The requests that were answered.
    pub requests: Vec<String>,
    /// Why the recording did not serve, the first time it did not.
    pub miss: Option<String>,
}

impl Agent for Recorded<'_> {
    async fn reply(&mut self, history: &[Message]) -> Result<Answered, String> {
        let (reply, latency_ms) = match self.source.mode {
            Mode::Live => self.ask(history).await.map(|(reply, latency)| (reply, Some(latency)))?,
            _ => self.replay_or_record(history).await?,
        };
        Ok(Answered { cost: self.model.cost(reply.usage), reply, latency_ms })
    }
}

impl Recorded<'_> {
    async fn ask(&self, history: &[Message]) -> Result<(Arc<Reply>, u64), String> {
        let (reply, latency) = self.source.client.ask(self.model, self.shown, history).await?;
        Ok((Arc::new(reply), latency.as_millis() as u64))
    }

    async fn replay_or_record(&mut self, history: &[Message]) -> Result<(Arc<Reply>, Option<u64>), String> {
        let Source { mode, store, asked, unshared, .. } = self.source;
        let input = Input::since_last_reply(history);
        // Each key takes in the one before it, and so stands for the whole conversation.
        let before = self.previous.as_ref().map(|(request, reply)| (request, reply.substance()));
        let request = fingerprint(&(&self.shown.id, self.trial, before, &input));
        let after = self.previous.take().map(|(request, _)| request);
        let exchange = |reply: &Arc<Reply>| Exchange {
            trial: self.trial,
            request: request.clone(),
            prompt: self.shown.id.clone(),
            after: after.clone(),
            input: input.iter().map(Input::abridged).collect(),
            reply: reply.clone(),
        };
        let keep = |reply: &Arc<Reply>| {
            store
                .add(self.tape, self.shown, exchange(reply))
                .map_err(|error| self.source.traffic().stop(error.to_string()))
        };

        let own = if *mode == Mode::Record { None } else { store.find(self.tape, &request)? };
        let found = if let Some(reply) = own {
            (reply, None)
        } else if let Some(reply) =
            (*mode != Mode::Record).then(|| store.find_in_other_variants(self.tape, &request)).flatten()
        {
            if *mode == Mode::Auto {
                keep(&reply)?;
            }
            (reply, None)
        } else {
            let explain = || recording::explain_miss(store, self.tape, self.shown, &exchange(&Arc::default()));
            if *mode == Mode::Replay {
                let why = explain();
                let message = format!("{why}\nto record it: {}", self.source.mend);
                self.miss = Some(why);
                return Err(message);
            }
            let answer = if unshared.contains(&self.shown.id) {
                self.ask(history).await
            } else {
                let pending = lock(asked).entry((self.tape.scenario.clone(), request.clone())).or_default().clone();
                pending.get_or_try_init(|| self.ask(history)).await.cloned()
            };
            // Someone who expected a replay needs to know why the model was needed at all.
            let is_surprise =
                || *mode == Mode::Auto && self.source.traffic().halted().is_some() && store.has_recording(self.tape);
            let (reply, latency) = answer.map_err(|error| {
                if is_surprise() { format!("{error}\nthe model is needed because {}", explain()) } else { error }
            })?;
            keep(&reply)?;
            (reply, Some(latency))
        };
        self.requests.push(request.clone());
        self.previous = Some((request, found.0.clone()));
        Ok(found)
    }
}
