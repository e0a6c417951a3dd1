//! Stands between an agent's own client and its provider: changes requests in passing, records and replays.

mod error;
mod forward;
mod masks;
mod pending;
mod response;
mod settings;

use std::collections::HashSet;
use std::sync::Mutex;

use indexmap::IndexMap;
use reqwest::header::HeaderMap;

pub use error::ProxyError;
pub use masks::MASKED;
use masks::Masks;
pub use pending::Pending;
pub use response::WireResponse;
pub use settings::{Changes, ProxySettings, SeenPrompt};

use crate::base::support::json::{canonical, fingerprint};
use crate::base::support::lock;
use crate::base::support::secrets::Secrets;
use crate::evaluate::transcript::Role;
use crate::wire::client::{Client, Completion, ModelError};
use crate::wire::formats::{Format, Memory, Request, Target};
use crate::wire::recording::{Input, Lookup, Mode, Recorder, ScenarioRecording};

/// For one trial. Its requests may overlap.
pub struct Proxy<'a> {
    upstream: Upstream<'a>,
    settings: &'a ProxySettings,
    masks: Masks<'a>,
    secrets: &'a Secrets,
    progress: Mutex<Progress>,
}

/// Where one trial's replies come from.
#[derive(Clone, Copy)]
pub struct Upstream<'a> {
    pub client: &'a Client,
    pub recorder: &'a Recorder,
    pub recording: &'a ScenarioRecording,
    pub trial: u32,
}

#[derive(Default)]
struct Progress {
    memory: Memory,
    /// A request that is made again gets a reply of its own, so each is numbered among its equals.
    numbered: HashSet<(String, usize)>,
    /// The keys of the requests that were answered.
    answered: Vec<String>,
    /// Requests that failed and have not succeeded since.
    failed: IndexMap<String, ModelError>,
}

pub enum Relayed {
    Reply(Completion),
    /// The provider's error, for the agent to deal with.
    Failure(WireResponse),
}

impl<'a> Proxy<'a> {
    /// `incidental` is text that must play no part in a recording.
    pub fn new(
        upstream: Upstream<'a>,
        settings: &'a ProxySettings,
        incidental: Vec<String>,
        secrets: &'a Secrets,
    ) -> Self {
        let masks = Masks { patterns: &settings.masks, literals: incidental };
        Self { upstream, settings, masks, secrets, progress: Mutex::default() }
    }

    pub fn prepare(
        &self,
        format: &'static dyn Format,
        target: Target,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Pending, ProxyError> {
        let mut request = Request::parse(format, target, body)?;
        // The agent may have a key from a file of its own, and put it in a prompt or a result.
        self.secrets.mask_body(&mut request.body);
        request.admit(&lock(&self.progress).memory)?;
        let prompt = self.settings.apply(&mut request, &self.masks)?;
        let model = self.settings.upstream(format)?.clone();
        Ok(Pending { request, prompt, model, headers: forward::forwarded_headers(headers) })
    }

    /// Stands for all that the reply depends on. Recordings are found by it, so its make-up never changes.
    fn essence(&self, request: &Request) -> String {
        let mut essence = request.essence();
        self.masks.apply_within(&mut essence);
        fingerprint(&(request.format.provider().prefix, canonical(&essence)))
    }

    /// `is_awaited` says whether the agent is still waiting. A request that it gave up on is not counted among its equals.
    pub async fn complete(&self, pending: &Pending, is_awaited: impl Fn() -> bool) -> Result<Relayed, ModelError> {
        let Upstream { client, recorder, recording, trial } = self.upstream;
        let essence = self.essence(&pending.request);
        let (number, after) = {
            let mut progress = lock(&self.progress);
            let number = (1..).find(|number| progress.numbered.insert((essence.clone(), *number))).unwrap_or_default();
            (number, progress.answered.last().cloned())
        };
        let input = if recorder.mode == Mode::Live { Vec::new() } else { self.input(&pending.request) };
        let request = Lookup {
            role: Role::Agent,
            key: fingerprint(&(&essence, trial, number)),
            after,
            trial,
            prompt: &pending.prompt.shown,
            input,
        };
        let mut for_agent = None;
        let replied = recorder.reply(recording, &request, forward::forward(client, pending, &mut for_agent)).await;

        let mut progress = lock(&self.progress);
        if replied.is_err() || !is_awaited() {
            progress.numbered.remove(&(essence.clone(), number));
        }
        match (replied, for_agent) {
            (Ok(completion), _) => {
                progress.failed.shift_remove(&essence);
                progress.answered.push(request.key);
                Ok(Relayed::Reply(completion))
            }
            (Err(error), Some(response)) => {
                progress.failed.insert(essence, error);
                Ok(Relayed::Failure(response))
            }
            (Err(ModelError::RecordingMiss { miss, rerecord_command }), None) => {
                Err(ModelError::RecordingMiss { miss: miss.maybe_unmasked(), rerecord_command })
            }
            (Err(error), None) => Err(error),
        }
    }

    fn input(&self, request: &Request) -> Vec<Input> {
        let (results, news) = request.results_and_news();
        let fresh = results.into_iter().filter(|seen| seen.is_fresh);
        let mut input: Vec<Input> = fresh.map(|seen| Input::result(seen.call.name, seen.result)).collect();
        input.extend(news.into_iter().map(Input::customer));
        for entry in &mut input {
            self.masks.apply(&mut entry.text);
        }
        input
    }

    /// The reply in the form that the agent asked for.
    pub fn deliver(&self, pending: &Pending, completion: &Completion) -> WireResponse {
        let request = &pending.request;
        let Some(raw) = &completion.reply.response else {
            return WireResponse::refusal(request.format, 500, "the recorded reply has no `response`; record it again");
        };
        if raw.status != 200 {
            return WireResponse::json(raw.status, &raw.body);
        }
        let format = request.format;
        let mut body = raw.body.clone();
        format.deliver(&mut body, request, completion.is_replayed, &mut lock(&self.progress).memory);
        if request.target.is_streamed {
            WireResponse::new(200, format.stream_type(), format.emit(&body, request))
        } else {
            WireResponse::json(200, &body)
        }
    }

    /// A failure of the provider that the agent did not get past. What it said then is no evidence of anything.
    pub fn standing_failure(&self) -> Option<ModelError> {
        lock(&self.progress).failed.values().next().cloned()
    }

    /// The keys of the requests that were answered.
    pub fn requests(&self) -> Vec<String> {
        lock(&self.progress).answered.clone()
    }
}
