//! One reply from a provider, over HTTP, with retries.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;

use super::endpoint::Endpoint;
use super::failure::{Cause, LONGEST_WAIT, Next};
use super::{ChatModel, Completion, Connections, Model, ModelError, Traffic};
use crate::base::support::environment::Environment;
use crate::base::support::lock;
use crate::base::tools::Tool;
use crate::evaluate::transcript::{Prompt, Usage};
use crate::wire::formats::{Message, Reply, ShownPrompt};

/// For a server that has not answered once in this run.
const RECONNECTS: u32 = 2;

/// What all of a run's requests share.
pub struct Client {
    pub traffic: Arc<Traffic>,
    pub connections: Connections,
    environment: Environment,
    /// By the model's fingerprint.
    endpoints: Mutex<HashMap<String, Arc<Endpoint>>>,
}

impl Client {
    pub fn new(traffic: Arc<Traffic>, environment: Environment) -> Self {
        Self { traffic, connections: Connections::default(), environment, endpoints: Mutex::default() }
    }

    pub fn endpoint(&self, model: &Arc<Model>) -> Result<Arc<Endpoint>, ModelError> {
        let mut endpoints = lock(&self.endpoints);
        if let Some(endpoint) = endpoints.get(&model.fingerprint) {
            return Ok(endpoint.clone());
        }
        let endpoint = Endpoint::of(model, &self.environment, &self.connections);
        let endpoint = Arc::new(endpoint.map_err(|error| self.traffic.stop(error))?);
        endpoints.insert(model.fingerprint.clone(), endpoint.clone());
        Ok(endpoint)
    }

    /// Books a reply, and stops a run whose cost cannot be known.
    pub fn paid_for(&self, reply: &Reply, model: &Model, endpoint: &Endpoint) {
        self.traffic.succeeded(model.cost(reply.usage));
        let is_uncounted = reply.usage.input == 0 && reply.usage.output == 0 && reply.unparsed_call.is_none();
        if self.traffic.limits.max_cost.is_some() && is_uncounted {
            self.traffic.stop(ModelError::NoTokenCounts { endpoint: endpoint.to_string() });
        }
    }

    /// Waits until the request may be made again, or says why it will not be.
    async fn before_retry(&self, cause: Cause, endpoint: &Endpoint, retries: u32) -> Result<(), ModelError> {
        let traffic = &self.traffic;
        let next = cause.next();
        let allowed = match next {
            Next::GiveUp => return Err(endpoint.failure(&endpoint.own_target(), cause, 0)),
            Next::StopRun => return Err(traffic.stop(endpoint.failure(&endpoint.own_target(), cause, 0))),
            Next::Reconnect if !traffic.has_succeeded() => traffic.limits.max_retries.min(RECONNECTS),
            _ => traffic.limits.max_retries,
        };
        if retries >= allowed {
            let error = endpoint.failure(&endpoint.own_target(), cause, retries);
            return Err(if next == Next::Reconnect || traffic.is_hopeless() { traffic.stop(error) } else { error });
        }
        let wait = cause.wait().unwrap_or_else(|| backoff(retries));
        let error = endpoint.failure(&endpoint.own_target(), cause, 0);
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
    pub prompt: Arc<ShownPrompt>,
}

impl ChatModel for RemoteModel<'_> {
    fn prompt(&self) -> &Arc<ShownPrompt> {
        &self.prompt
    }

    fn offer(&mut self, tools: &Arc<Vec<Tool>>) {
        if !Arc::ptr_eq(tools, &self.prompt.prompt.tools) {
            self.prompt = Arc::new(ShownPrompt::new(Prompt { tools: tools.clone(), ..self.prompt.prompt.clone() }));
        }
    }

    fn cost(&self, usage: Usage) -> Option<f64> {
        self.model.cost(usage)
    }

    async fn reply(&mut self, history: &[Message]) -> Result<Completion, ModelError> {
        let Self { client, model, ref prompt } = *self;
        let endpoint = client.endpoint(model)?;
        let mut retries = 0;
        loop {
            client.traffic.admit().await?;
            let started = Instant::now();
            let body = endpoint.body(prompt, history);
            let response = endpoint.send(&model.target(), body, HeaderMap::new(), client.traffic.limits.timeout).await;
            let reply = response.and_then(|response| response.reply(&response.body(&endpoint.secrets)?, model));
            match reply {
                Ok(reply) => {
                    client.paid_for(&reply, model, &endpoint);
                    return Ok(Completion::fresh(reply, started));
                }
                Err(cause) => client.before_retry(cause, &endpoint, retries).await?,
            }
            retries += 1;
        }
    }
}

/// Doubles from a quarter of a second to eight, a little less at random so that workers spread out.
fn backoff(retries: u32) -> Duration {
    let jitter = 0.75 + (RandomState::new().hash_one(retries) % 256) as f64 / 1024.0;
    Duration::from_secs_f64(0.25 * f64::from(1u32 << retries.min(5)) * jitter)
}
