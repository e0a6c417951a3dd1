//! Stands between an agent's own client and its provider: changes requests in passing, records and replays.

mod error;
mod forward;
mod key;
mod request;
mod settings;
mod stored;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

pub use error::ProxyError;
use indexmap::IndexMap;
pub use key::MASKED;
use key::Masks;
use request::AgentRequest;
pub use request::SeenResult;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
pub use settings::{Changes, ProxySettings, SeenPrompt};
use stored::Stored;

pub use super::providers::route::Route;
use super::recording::{Input, Recorder, Request, ScenarioRecording};
use super::{Client, Completion, Mode, Model, ModelError, Secrets};
use crate::base::support::json::{as_text, fingerprint};
use crate::base::support::lock;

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
    stored: Stored,
    /// A request that is made again gets a reply of its own, so each is numbered among its equals.
    numbered: HashSet<(String, usize)>,
    /// The keys of the requests that were answered.
    answered: Vec<String>,
    /// Requests that failed and have not succeeded since.
    failed: IndexMap<String, ModelError>,
}

/// A request as it will go to the provider.
pub struct Pending {
    pub request: AgentRequest,
    pub prompt: Arc<SeenPrompt>,
    model: Arc<Model>,
    headers: HeaderMap,
}

pub enum Relayed {
    Reply(Completion),
    /// The provider's error, for the agent to deal with.
    Failure(WireResponse),
}

pub struct WireResponse {
    pub status: u16,
    pub content_type: &'static str,
    pub headers: HeaderMap,
    pub body: String,
}

impl WireResponse {
    pub fn json(status: u16, body: &Value) -> Self {
        Self { status, content_type: "application/json", headers: HeaderMap::new(), body: as_text(body) }
    }

    /// In a shape from which the SDKs of both providers take the message.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"type": "error", "error": {"type": "harness_error", "message": message}}))
    }

    /// An error that asking again will not mend.
    pub fn refusal(status: u16, message: &str) -> Self {
        let mut refusal = Self::error(status, message);
        refusal.headers.insert("x-should-retry", HeaderValue::from_static("false"));
        refusal
    }
}

impl Pending {
    pub fn cost(&self, completion: &Completion) -> Option<f64> {
        self.model.cost(completion.reply.usage)
    }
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

    pub fn prepare(&self, route: Route, headers: &HeaderMap, body: &[u8]) -> Result<Pending, ModelError> {
        let mut request = AgentRequest::parse(route, body)?;
        // The agent may have a key from a file of its own, and put it in a prompt or a result.
        self.secrets.mask_body(&mut request.body);
        if route == Route::Responses {
            lock(&self.progress).stored.expand(&mut request)?;
        }
        let prompt = self.settings.apply(&mut request, &self.masks)?;
        Ok(Pending {
            request,
            prompt,
            model: self.settings.upstream(route)?.clone(),
            headers: forward::forwarded_headers(headers),
        })
    }

    /// `is_awaited` says whether the agent is still waiting. A request that it gave up on is not counted among its equals.
    pub async fn complete(&self, pending: &Pending, is_awaited: impl Fn() -> bool) -> Result<Relayed, ModelError> {
        let Upstream { client, recorder, recording, trial } = self.upstream;
        let essence = key::of(&pending.request, &self.masks);
        let (number, after) = {
            let mut progress = lock(&self.progress);
            let number = (1..).find(|number| progress.numbered.insert((essence.clone(), *number))).unwrap_or_default();
            (number, progress.answered.last().cloned())
        };
        let input = if recorder.mode == Mode::Live { Vec::new() } else { self.input(&pending.request) };
        let request = Request {
            role: crate::evaluate::transcript::Role::Agent,
            key: fingerprint(&(&essence, trial, number)),
            after,
            trial,
            prompt: &pending.prompt.shown,
            input,
        };
        let mut for_agent = None;
        let replied = recorder
            .reply(recording, &request, forward::forward(client, &pending.model, pending, &mut for_agent))
            .await;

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

    fn input(&self, request: &AgentRequest) -> Vec<Input> {
        let results = request
            .results()
            .into_iter()
            .filter(|seen| seen.is_fresh)
            .map(|seen| Input::result(seen.call.name, seen.result));
        let mut input: Vec<Input> = results.chain(request.fresh_messages().map(Input::customer)).collect();
        for entry in &mut input {
            self.masks.apply(&mut entry.text);
        }
        input
    }

    /// The reply in the form that the agent asked for.
    pub fn deliver(&self, pending: &Pending, completion: &Completion) -> WireResponse {
        let request = &pending.request;
        let Some(raw) = &completion.reply.response else {
            return WireResponse::refusal(500, "the recorded reply has no `response`; record it again");
        };
        if raw.status != 200 {
            return WireResponse::json(raw.status, &raw.body);
        }
        let mut body = std::borrow::Cow::Borrowed(&raw.body);
        if request.route == Route::Responses {
            lock(&self.progress).stored.remember(request, &body, completion.latency_ms.is_none());
            for key in forward::ECHOED.into_iter().filter(|key| raw.body.get(key).is_some()) {
                let unset = if key == "tools" { json!([]) } else { Value::Null };
                body.to_mut()[key] = request.body.get(key).cloned().unwrap_or(unset);
            }
        }
        if !request.is_streamed() {
            return WireResponse::json(200, &body);
        }
        let events = request.route.stream(&body, &request.body);
        WireResponse { status: 200, content_type: "text/event-stream", headers: HeaderMap::new(), body: events }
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
