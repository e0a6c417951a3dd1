//! Serves an agent's requests for as long as the harness is waiting for it.

use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::requests::{Vet, handle};
use super::wrappers::Wrappers;
use crate::engine::session::{AgentError, ToolSession, TrialError, WAITING_FOR_OTHERS};
use crate::wire::gateway::Opening;
use crate::wire::proxy::Proxy;

/// How long a service that was cut off gets to wind up, so that its last requests do not fall into the next trial.
const WIND_UP: Duration = Duration::from_secs(2);

pub struct Desk<'a> {
    pub opening: Opening,
    pub proxy: Proxy<'a>,
    pub wrappers: Wrappers<'a>,
    pub vet: Vet<'a>,
    pub timeout: Duration,
    pub is_service: bool,
}

impl Desk<'_> {
    pub fn is_closed(&self) -> bool {
        self.opening.inbox.is_closed()
    }

    /// Nothing if the agent was cut off, which closes the desk.
    pub async fn attend<T>(
        &mut self,
        session: &ToolSession,
        awaited: impl Future<Output = Result<T, AgentError>>,
    ) -> Result<Option<T>, TrialError> {
        let Self { opening, proxy, wrappers, vet, timeout, is_service } = self;
        let mut awaited = pin!(awaited);
        let mut running = FuturesUnordered::new();
        let mut answer = None;
        let mut deadline = pin!(tokio::time::sleep(*timeout));
        let cut_short = loop {
            // Requests that are under way when the answer comes still belong to this turn.
            if running.is_empty() && opening.inbox.is_empty() && answer.is_some() {
                return Ok(answer);
            }
            tokio::select! {
                biased;
                () = &mut deadline => {
                    let waiting_for = match (running.is_empty(), *is_service) {
                        (false, _) => WAITING_FOR_OTHERS,
                        (true, true) => "it should answer the POST",
                        (true, false) => "it should print {\"reply\": \"…\"} on a line of its own, and flush",
                    };
                    return Err(AgentError::TimedOut { limit: *timeout, waiting_for }.into());
                }
                Some(handled) = running.next() => match handled {
                    Ok(ControlFlow::Continue(())) => {}
                    other => break other,
                },
                Some(asked) = opening.inbox.recv() => running.push(handle(asked, session, proxy, wrappers, *vet)),
                said = &mut awaited, if answer.is_none() => answer = Some(said?),
            }
        };
        drop(running);
        opening.inbox.close();
        while opening.inbox.try_recv().is_ok() {}
        if *is_service && answer.is_none() {
            let _ = tokio::time::timeout(WIND_UP, awaited).await;
        }
        cut_short.map(|_| None)
    }
}
