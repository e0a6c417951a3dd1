//! Stands between an agent's own client and its provider: changes requests in passing, records and replays.

mod detours;
mod error;
mod forward;
mod headers;
mod masks;
mod pending;
mod response;
mod settings;
mod tool_lists;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::sync::{Mutex as Queue, MutexGuard};

pub use error::ProxyError;
pub use headers::STAND_IN_KEY;
pub use masks::MASKED;
use masks::Masks;
pub use pending::{Outgoing, Pending};
pub use response::WireResponse;
pub use settings::{Changes, ProxySettings, SeenPrompt};
use tool_lists::{Cut, ToolList};

use crate::base::support::json::{as_text, brief, canonical, canonical_with, fingerprint};
use crate::base::support::lock;
use crate::base::support::secrets::Secrets;
use crate::base::tools::{ToolCall, ToolResult};
use crate::evaluate::transcript::Role;
use crate::wire::client::{Client, Completion, Model, ModelError};
use crate::wire::formats::{Format, Memory, RawResponse, Reply, Request, Target, mask_credentials};
use crate::wire::recording::{Input, Lookup, Mode, Recorder, ScenarioRecording};

/// For one trial. Its requests may overlap.
pub struct Proxy<'a> {
    upstream: Upstream<'a>,
    settings: &'a ProxySettings,
    masks: Masks<'a>,
    secrets: &'a Secrets,
    progress: Mutex<Progress>,
    detours: Mutex<detours::Detours>,
    /// Under a limit on cost a trial has one request under way, so that an agent that fans out cannot outrun it.
    paying: Queue<()>,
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
    /// How often each request was answered. Equal ones take turns, so one that the agent gave up on leaves no gap.
    counts: HashMap<String, Arc<Queue<usize>>>,
    /// The keys of the requests for a reply that were answered.
    answered: Vec<String>,
    side_calls: Vec<String>,
    /// Requests that failed and have not succeeded since.
    failed: IndexMap<String, ModelError>,
}

pub enum Relayed<T> {
    Answer(T),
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
        let patterns = settings.masks.iter().chain(&upstream.recording.suite_folder).collect();
        let masks = Masks { patterns, literals: incidental };
        Self {
            upstream,
            settings,
            masks,
            secrets,
            progress: Mutex::default(),
            detours: Mutex::default(),
            paying: Queue::default(),
        }
    }

    fn read(&self, format: &'static dyn Format, target: Target, body: &[u8]) -> Result<Request, ProxyError> {
        let mut request = Request::parse(format, target, body)?;
        // The agent may have a key from a file of its own, and put it in a prompt or a result.
        self.secrets.mask_body(&mut request.body);
        request.admit(&lock(&self.progress).memory)?;
        Ok(request)
    }

    /// Nothing unless an earlier request had the same tools.
    fn read_around_tools(
        &self,
        format: &'static dyn Format,
        target: Target,
        cut: &Cut<'_>,
    ) -> Option<(Request, Arc<Model>, Arc<ToolList>)> {
        let known = self.settings.tool_lists.find(cut)?;
        let mut request = self.read(format, target, &cut.without_tools()).ok()?;
        request.kept_tools = Some(known.sent.clone());
        let model = self.settings.upstream(&request).ok()?;
        known.holds_for(&request, &model).then(|| (request, model, known.list.clone()))
    }

    pub fn prepare(
        &self,
        format: &'static dyn Format,
        target: Target,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Pending, ProxyError> {
        let cut = Cut::of(body, format);
        let shortcut = cut.as_ref().and_then(|cut| self.read_around_tools(format, target.clone(), cut));
        let (mut request, model, known) = match shortcut {
            Some((request, model, list)) => (request, model, Some(list)),
            None => {
                let request = self.read(format, target, body)?;
                let model = self.settings.upstream(&request)?;
                (request, model, None)
            }
        };
        let (prompt, tools) = self.settings.apply(&mut request, &model, &self.masks, known)?;
        if let Some(cut) = cut.filter(|_| request.kept_tools.is_none()) {
            self.settings.tool_lists.keep(&cut, &request, &model, &tools);
        }
        Ok(Pending {
            tools,
            last_said: String::new(),
            hidden: Vec::new(),
            outgoing: Outgoing { headers: headers::for_provider(headers, model.provider), request, model },
            prompt,
        })
    }

    pub fn prepare_side_call(
        &self,
        format: &'static dyn Format,
        target: Target,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Outgoing, ProxyError> {
        let request = self.read(format, target, body)?;
        let model = self.settings.upstream(&request)?;
        Ok(Outgoing { headers: headers::for_provider(headers, model.provider), request, model })
    }

    async fn turn_to_pay(&self) -> Option<MutexGuard<'_, ()>> {
        self.upstream.client.traffic.limits.max_cost?;
        Some(self.paying.lock().await)
    }

    /// Dropping the future gives the request up.
    pub async fn complete(&self, pending: &Pending) -> Result<Relayed<Completion>, ModelError> {
        let Upstream { client, recorder, recording, trial } = self.upstream;
        let request = &pending.outgoing.request;
        let tools = pending.tools.canonical.as_deref();
        let mut said = if tools.is_some() { request.essence_without_tools() } else { request.essence() };
        said.as_object_mut().map(mask_credentials);
        let (essence, values) = essence(request.format, said, tools, &self.masks);
        let count = lock(&self.progress).counts.entry(essence.clone()).or_default().clone();
        let mut count = count.lock().await;
        let key = |essence: &String| fingerprint(&(essence, trial, *count + 1));
        let in_version_1 = || {
            let masks = Masks { patterns: self.settings.masks.iter().collect(), ..self.masks.clone() };
            key(&self::essence(request.format, request.essence(), None, &masks).0)
        };
        let lookup = Lookup {
            role: Role::Agent,
            key: recorder.known_key(recording, key(&essence), in_version_1),
            after: lock(&self.progress).answered.last().cloned(),
            trial,
            prompt: &pending.prompt.shown,
            input: if recorder.mode == Mode::Live { Vec::new() } else { self.input(request) },
        };
        let mut for_agent = None;
        let ask = async {
            let _turn = self.turn_to_pay().await;
            let completion = forward::reply(client, &pending.outgoing, &mut for_agent).await?;
            let hides = recorder.mode != Mode::Live && !values.is_empty();
            Ok(if hides {
                reread(completion, request.format, |body| self.masks.hide(body, &values))
            } else {
                completion
            })
        };
        let replied = recorder.reply(recording, &lookup, ask).await;
        if replied.is_ok() {
            *count += 1;
            lock(&self.progress).answered.push(lookup.key);
        }
        let replied = replied.map(|completion| reread(completion, request.format, |body| masks::reveal(body, &values)));
        self.relay(essence, replied, for_agent)
    }

    /// Equal side calls get one answer, in all of a scenario's trials.
    pub async fn side_call(&self, outgoing: &Outgoing) -> Result<WireResponse, ModelError> {
        let Upstream { client, recorder, recording, .. } = self.upstream;
        let Request { format, target, body, .. } = &outgoing.request;
        let mut masked = body.clone();
        self.masks.apply_within(&mut masked);
        let key = fingerprint(&(format.name(), target.label(), &target.model, &target.query, canonical(&masked)));
        let mut for_agent = None;
        let ask = async {
            let _turn = self.turn_to_pay().await;
            forward::side_call(client, outgoing, &mut for_agent).await
        };
        let answered = recorder.side_call(recording, &key, &target.label(), brief(&masked), ask).await;
        lock(&self.progress).side_calls.push(key.clone());
        Ok(match self.relay(key, answered, for_agent)? {
            Relayed::Answer(body) => WireResponse::json(200, &body),
            Relayed::Failure(response) => response,
        })
    }

    /// Records the `fresh` result of one of the agent's own tools. Without one: the recorded result, unless it has to run.
    pub async fn own_result(
        &self,
        call: &ToolCall,
        repeat: usize,
        fresh: Option<&ToolResult>,
    ) -> Result<Option<ToolResult>, ModelError> {
        let Upstream { recorder, recording, trial, .. } = self.upstream;
        let mut arguments = call.arguments.clone();
        self.masks.apply_within(&mut arguments);
        let key = fingerprint(&("tool", &call.name, canonical(&arguments), trial, repeat));
        if fresh.is_none() && recorder.asks_for(recording, &key) {
            return Ok(None);
        }
        let ask = async {
            Ok(json!({"result": fresh.map(|fresh| &fresh.content), "raised": fresh.map(|fresh| fresh.is_error)}))
        };
        let stored = recorder.side_call(recording, &key, &call.name, brief(&arguments), ask).await?;
        lock(&self.progress).side_calls.push(key);
        Ok(Some(ToolResult { content: as_text(&stored["result"]), is_error: stored["raised"] == true }))
    }

    /// Takes out what differs from run to run.
    pub fn mask(&self, text: &mut String) {
        self.masks.apply(text);
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets
    }

    fn relay<T>(
        &self,
        request: String,
        answered: Result<T, ModelError>,
        for_agent: Option<WireResponse>,
    ) -> Result<Relayed<T>, ModelError> {
        let failed = &mut lock(&self.progress).failed;
        match (answered, for_agent) {
            (Ok(answer), _) => {
                failed.shift_remove(&request);
                Ok(Relayed::Answer(answer))
            }
            (Err(error), Some(response)) => {
                failed.insert(request, error);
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

    /// A failure of the provider that the agent did not get past. What it said then is no evidence of anything.
    pub fn standing_failure(&self) -> Option<ModelError> {
        lock(&self.progress).failed.values().next().cloned()
    }

    /// The keys of the recorded requests that it made.
    pub fn requests(&self) -> Vec<String> {
        let progress = lock(&self.progress);
        [&progress.answered[..], &progress.side_calls].concat()
    }
}

/// Stands for all that the reply depends on, and comes with what was masked. Recordings are found by it, so its make-up
/// never changes. `tools` is their canonical text, if the essence leaves them out.
fn essence(format: &dyn Format, mut essence: Value, tools: Option<&str>, masks: &Masks<'_>) -> (String, Vec<String>) {
    let values = masks.apply_within(&mut essence);
    (
        fingerprint(&(
            format.provider().prefix,
            canonical_with(&essence, tools.map(|text| (format.tools_key(), text))),
        )),
        values,
    )
}

/// Reads the reply afresh from its response, after an edit. A stream that this changes is made anew when it is sent.
fn reread(completion: Completion, format: &dyn Format, edit: impl Fn(&mut Value)) -> Completion {
    let Some(raw) = completion.reply.response.as_ref().filter(|_| completion.reply.unparsed_call.is_none()) else {
        return completion;
    };
    let before = raw.assembled(format);
    let mut body = before.clone();
    edit(&mut body);
    let Some(reply) = format.read_reply(&body) else { return completion };
    let response = Some(if body == before { raw.clone() } else { RawResponse::whole(raw.status, body) });
    Completion { reply: Arc::new(Reply { response, echo: None, ..reply }), ..completion }
}
