//! One reply from a provider, over HTTP, with retries.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::{Endpoint, Response};
use super::failure::{Cause, LONGEST_WAIT, MAX_RESPONSE_DEPTH, Next};
use super::providers::errors::{error_in, unparsed_call_in};
use super::providers::{self, api};
use super::{ChatModel, Completion, Connections, Message, Model, ModelError, Reply, ShownPrompt, Traffic};
use crate::base::support::environment::Environment;
use crate::base::support::json::{as_text, depth, parse_foreign};
use crate::base::support::lock;
use crate::base::support::text::one_line;
use crate::evaluate::transcript::Usage;

/// For a server that has not answered once in this run.
const RECONNECTS: u32 = 2;

/// What all of a run's requests share.
pub struct Client {
    pub traffic: Arc<Traffic>,
    pub connections: Connections,
    environment: Environment,
    /// By the model's address in memory, which holding on to the model keeps from being used again.
    endpoints: Mutex<HashMap<usize, Connected>>,
}

type Connected = (Arc<Model>, Arc<Endpoint>);

impl Client {
    pub fn new(traffic: Arc<Traffic>, environment: Environment) -> Self {
        Self { traffic, connections: Connections::default(), environment, endpoints: Mutex::default() }
    }

    pub(super) fn endpoint(&self, model: &Arc<Model>) -> Result<Arc<Endpoint>, ModelError> {
        let mut endpoints = lock(&self.endpoints);
        if let Some((_, endpoint)) = endpoints.get(&Arc::as_ptr(model).addr()) {
            return Ok(endpoint.clone());
        }
        let endpoint = Endpoint::of(model, &self.environment, &self.connections);
        let endpoint = Arc::new(endpoint.map_err(|error| self.traffic.stop(error))?);
        endpoints.insert(Arc::as_ptr(model).addr(), (model.clone(), endpoint.clone()));
        Ok(endpoint)
    }

    /// Books a reply, and stops a run whose cost cannot be known.
    pub(super) fn paid_for(&self, reply: &Reply, model: &Model, endpoint: &Endpoint) {
        self.traffic.succeeded(model.cost(reply.usage));
        let is_uncounted = reply.usage.input == 0 && reply.usage.output == 0 && reply.unparsed_call.is_none();
        if self.traffic.limits.max_cost.is_some() && is_uncounted {
            self.traffic.stop(ModelError::NoTokenCounts { endpoint: endpoint.to_string() });
        }
    }

    /// Waits until the request may be made again, or says why it will not be.
    async fn before_retry(&self, cause: Cause, endpoint: &Endpoint, retries: u32) -> Result<(), ModelError> {
        let (traffic, next) = (&self.traffic, cause.next());
        let allowed = match next {
            Next::GiveUp => return Err(endpoint.failure(cause, 0)),
            Next::StopRun => return Err(traffic.stop(endpoint.failure(cause, 0))),
            Next::Reconnect if !traffic.has_succeeded() => traffic.limits.max_retries.min(RECONNECTS),
            _ => traffic.limits.max_retries,
        };
        if retries >= allowed {
            let error = endpoint.failure(cause, retries);
            return Err(if next == Next::Reconnect || traffic.is_hopeless() { traffic.stop(error) } else { error });
        }
        let wait = cause.wait().unwrap_or_else(|| backoff(retries));
        let error = endpoint.failure(cause, 0);
        if wait > LONGEST_WAIT {
            return Err(traffic.stop(error));
        }
        tracing::debug!("retry {} in {:.2} s: {error}", retries + 1, wait.as_secs_f64());
        traffic.wait(wait, next == Next::SlowDown, &error).await;
        Ok(())
    }
}

pub struct RemoteModel<'a> {
    pub client: &'a Client,
    pub model: &'a Arc<Model>,
    pub prompt: &'a Arc<ShownPrompt>,
}

impl ChatModel for RemoteModel<'_> {
    fn prompt(&self) -> &Arc<ShownPrompt> {
        self.prompt
    }

    fn cost(&self, usage: Usage) -> Option<f64> {
        self.model.cost(usage)
    }

    async fn reply(&mut self, history: &[Message]) -> Result<Completion, ModelError> {
        let Self { client, model, prompt } = *self;
        let endpoint = client.endpoint(model)?;
        let mut retries = 0;
        loop {
            client.traffic.admit().await?;
            let started = Instant::now();
            let body = api::request(model.provider.api, &endpoint.opening(model, prompt), history);
            let response = endpoint.post(body, HeaderMap::new(), client.traffic.limits.timeout).await;
            match response.and_then(|response| read(&response, model, &endpoint)) {
                Ok(reply) => {
                    client.paid_for(&reply, model, &endpoint);
                    return Ok(Completion {
                        reply: Arc::new(reply),
                        latency_ms: Some(started.elapsed().as_millis() as u64),
                    });
                }
                Err(cause) => client.before_retry(cause, &endpoint, retries).await?,
            }
            retries += 1;
        }
    }
}

/// The body as JSON, or else as a string, without keys. Also says whether it is JSON that was cut off.
pub(super) fn parse(response: &Response, endpoint: &Endpoint) -> Result<(Value, bool), Cause> {
    let parsed = parse_foreign(&response.text);
    let cut_off = parsed.as_ref().is_err_and(serde_json::Error::is_eof);
    // serde_json has no kind of error for its own limit.
    let too_deep = parsed
        .as_ref()
        .map_or_else(|error| error.to_string().contains("recursion limit"), |body| depth(body) > MAX_RESPONSE_DEPTH);
    if too_deep {
        return Err(Cause::TooDeep);
    }
    let mut body = parsed.unwrap_or_else(|_| response.text.as_str().into());
    endpoint.secrets.mask_body(&mut body);
    Ok((body, cut_off))
}

fn read(response: &Response, model: &Model, endpoint: &Endpoint) -> Result<Reply, Cause> {
    let (body, cut_off) = parse(response, endpoint)?;
    read_body(response, &body, cut_off, model)
}

pub(super) fn read_body(response: &Response, body: &Value, cut_off: bool, model: &Model) -> Result<Reply, Cause> {
    if !(200..300).contains(&response.status) || error_in(body).is_some() {
        // Asking again until the model gets it right would hide that it did not.
        let unparsed =
            unparsed_call_in(body).ok_or_else(|| Cause::of_response(response.status, &response.headers, body))?;
        return Ok(Reply { unparsed_call: Some(unparsed), ..Reply::default() });
    }
    model.provider.api.read(body).ok_or_else(|| {
        let start = one_line(&as_text(body), 120);
        if cut_off {
            Cause::CutOff
        } else if providers::is_reply_of_any(body) || start.starts_with('<') {
            Cause::OtherFormat { model: model.name.clone(), start }
        } else {
            Cause::NoReply { start }
        }
    })
}

/// Doubles from a quarter of a second to eight, a little less at random so that workers spread out.
fn backoff(retries: u32) -> Duration {
    let jitter = 0.75 + (RandomState::new().hash_one(retries) % 256) as f64 / 1024.0;
    Duration::from_secs_f64(0.25 * f64::from(1u32 << retries.min(5)) * jitter)
}
