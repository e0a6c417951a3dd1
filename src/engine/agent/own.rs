//! The user's own agent: it gets the customer's message, and its requests are served until it replies.

use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};

use super::file::ReachedBy;
use super::process::Process;
use super::requests::{Vet, handle};
use super::service::Service;
use super::{Agent, AgentSpec, Keys, TurnEnd};
use crate::base::support::environment::Environment;
use crate::engine::session::{AgentError, ToolSession, TrialError};
use crate::wire::client::Connections;
use crate::wire::gateway::{Gateway, Opening};
use crate::wire::proxy::{Proxy, ProxySettings, Upstream};

/// How long a service that was cut off gets to wind up, so that its last requests do not fall into the next trial.
const WIND_UP: Duration = Duration::from_secs(2);

/// What all of a run's own agents share.
pub struct Surroundings {
    pub gateway: Gateway,
    pub keys: Keys,
    pub environment: Environment,
}

pub struct OwnAgent<'a> {
    link: Link<'a>,
    opening: Opening,
    proxy: Proxy<'a>,
    vet: Vet<'a>,
    surroundings: &'a Surroundings,
    timeout: Duration,
    /// New in every run, since a service may remember the last one.
    conversation: String,
    /// As chat messages, for a service that keeps none.
    history: Vec<Value>,
}

enum Link<'a> {
    Process(Process),
    Service(&'a Service, &'a Connections),
}

impl<'a> OwnAgent<'a> {
    pub fn start(
        spec: &'a AgentSpec,
        settings: &'a ProxySettings,
        upstream: Upstream<'a>,
        surroundings: &'a Surroundings,
        vet: Vet<'a>,
        instructions: &str,
    ) -> Result<Self, AgentError> {
        let Surroundings { gateway, keys, environment } = surroundings;
        let opening = gateway.open(instructions);
        let conversation = uuid::Uuid::new_v4().to_string();
        let link = match &spec.reached_by {
            ReachedBy::Url(service) => Link::Service(service, &upstream.client.connections),
            ReachedBy::Command { words, folder } => Link::Process(
                Process::start(words, folder, &opening.endpoints, keys, environment)
                    .map_err(|cause| AgentError::Unstartable { command: spec.label(), cause: cause.into() })?,
            ),
        };
        let incidental = vec![conversation.clone(), opening.endpoints.anthropic.clone()];
        let proxy = Proxy::new(upstream, settings, incidental, &keys.secrets);
        Ok(Self { link, opening, proxy, vet, surroundings, timeout: spec.timeout, conversation, history: Vec::new() })
    }

    /// For a conversation that ran to its end: whether it is one that can be judged.
    pub async fn hang_up(&mut self, session: &ToolSession) -> Result<(), TrialError> {
        if let Link::Process(process) = &mut self.link
            && !self.opening.inbox.is_closed()
        {
            self.opening.inbox.close();
            process.hang_up().await?;
        }
        if session.has_seen_anything().await { Ok(()) } else { Err(AgentError::NothingSeen.into()) }
    }

    /// Returns the keys of the recorded requests that it made.
    pub async fn stop(self, session: &ToolSession) -> Vec<String> {
        if let Link::Process(process) = self.link {
            let mut log = process.stop().await;
            self.surroundings.keys.secrets.mask_message(&mut log);
            session.transcript().await.log = log;
        }
        self.proxy.requests()
    }

    /// Nothing if the agent was cut off.
    async fn exchange(&mut self, message: &Value, session: &ToolSession) -> Result<Option<String>, TrialError> {
        let Self { link, opening, proxy, vet, surroundings, history, timeout, .. } = self;
        let is_service = matches!(link, Link::Service(..));
        let mut asking = pin!(async {
            match link {
                Link::Process(process) => process.ask(message).await,
                Link::Service(service, connections) => {
                    service.ask(message, history, &surroundings.environment, connections).await
                }
            }
        });
        let mut running = FuturesUnordered::new();
        let mut reply = None;
        let mut deadline = pin!(tokio::time::sleep(*timeout));
        let cut_short = loop {
            // Requests that are under way when the reply comes still belong to this turn.
            if running.is_empty()
                && opening.inbox.is_empty()
                && let Some(reply) = reply
            {
                return Ok(Some(reply));
            }
            tokio::select! {
                biased;
                () = &mut deadline => {
                    let waiting_for = match (running.is_empty(), is_service) {
                        (false, _) => "it was waiting for the model or a tool",
                        (true, true) => "it should answer the POST",
                        (true, false) => "it should print {\"reply\": \"…\"} on a line of its own, and flush",
                    };
                    return Err(AgentError::TimedOut { limit: *timeout, waiting_for }.into());
                }
                Some(handled) = running.next() => match handled {
                    Ok(ControlFlow::Continue(())) => {}
                    other => break other,
                },
                Some(asked) = opening.inbox.recv() => running.push(handle(asked, session, proxy, *vet)),
                said = &mut asking, if reply.is_none() => reply = Some(said?),
            }
        };
        drop(running);
        opening.inbox.close();
        while opening.inbox.try_recv().is_ok() {}
        if is_service && reply.is_none() {
            let _ = tokio::time::timeout(WIND_UP, asking).await;
        }
        cut_short.map(|_| None)
    }
}

impl Agent for OwnAgent<'_> {
    async fn answer(&mut self, user: &str, session: &ToolSession) -> Result<TurnEnd, TrialError> {
        let message = json!({"conversation": self.conversation, "user": user, "endpoints": self.opening.endpoints});
        self.history.push(json!({"role": "user", "content": user}));
        let exchanged = self.exchange(&message, session).await;
        if let (Ok(Some(_)) | Err(TrialError::Agent(_)), Some(failure)) = (&exchanged, self.proxy.standing_failure()) {
            return Err(failure.into());
        }
        let Some(mut reply) = exchanged? else { return Ok(TurnEnd::CutOff) };
        self.surroundings.keys.secrets.mask_text(&mut reply);
        self.history.push(json!({"role": "assistant", "content": reply}));
        session.see_answer(reply).await;
        Ok(TurnEnd::Answered)
    }
}
