//! Answers what the user's own agent asks of its endpoints, and keeps the session's record of it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::wrappers::Wrappers;
use crate::base::input::Problem;
use crate::engine::session::{Delivery, ToolSession, TrialError};
use crate::evaluate::transcript::{Setup, Step};
use crate::wire::client::ModelError;
use crate::wire::gateway::Asked;
use crate::wire::proxy::{Pending, Proxy, ProxyError, Relayed, WireResponse};

/// A guardrail races the agent that it guards, and on a replay the loser may get further than it did when recorded. Its
/// request is no miss if the agent gives it up, or the trial ends, within this time.
const RACE: Duration = Duration::from_secs(2);

/// Holds the suite against the tools that the agent turns out to have.
pub type Vet<'a> = &'a (dyn Fn(Arc<Setup>) -> Result<(), Problem> + Sync);

/// `Break` cuts the agent off, which ends the trial.
pub type Handled = Result<ControlFlow<()>, TrialError>;

pub async fn handle(
    asked: Asked,
    session: &ToolSession,
    proxy: &Proxy<'_>,
    wrappers: &Wrappers<'_>,
    vet: Vet<'_>,
) -> Handled {
    match asked {
        Asked::Wrapper(said, answer) => match wrappers.answer(said, session, proxy).await? {
            Some(told) => drop(answer.send(told)),
            None => return Ok(ControlFlow::Break(())),
        },
        Asked::ListTools(answer) => drop(answer.send(session.list_tools().await)),
        Asked::CallTool(call, answer) => {
            let (result, is_direct) = session.serve(call).await?;
            // With a model in sight, the next request to it is the place to stop.
            let is_held_back = session.transcript().await.held_back;
            if is_held_back || (is_direct && session.is_over().await) {
                return Ok(ControlFlow::Break(()));
            }
            let _ = answer.send(result);
        }
        Asked::Refused(why) => return Err(ProxyError::Refused(why).into()),
        Asked::Model { format, target, headers, body, mut answer } => {
            let relaying = async {
                if target.is_side_call {
                    let outgoing = proxy.prepare_side_call(format, target, &headers, &body)?;
                    return Ok(ControlFlow::Continue(proxy.side_call(&outgoing).await?));
                }
                let relayed = relay(proxy.prepare(format, target, &headers, &body)?, session, proxy, vet).await;
                if matches!(relayed, Err(TrialError::Model(ModelError::RecordingMiss { .. })))
                    && session.has_toolless_prompt().await
                {
                    tokio::time::sleep(RACE).await;
                }
                relayed
            };
            // A reply that the agent no longer waits for is none of its steps.
            let relayed = tokio::select! {
                biased;
                relayed = relaying => relayed,
                () = answer.closed() => return Ok(ControlFlow::Continue(())),
            };
            let (response, handled) = match relayed {
                Ok(ControlFlow::Continue(response)) => (response, Ok(ControlFlow::Continue(()))),
                Ok(ControlFlow::Break(why)) => (WireResponse::refusal(format, 400, why), Ok(ControlFlow::Break(()))),
                Err(error) => (WireResponse::refusal(format, 400, &error.to_string()), Err(error)),
            };
            let _ = answer.send(response);
            return handled;
        }
    }
    Ok(ControlFlow::Continue(()))
}

async fn relay(
    mut pending: Pending,
    session: &ToolSession,
    proxy: &Proxy<'_>,
    vet: Vet<'_>,
) -> Result<ControlFlow<&'static str, WireResponse>, TrialError> {
    if let Some(setup) = session.see_prompt(&pending.prompt).await {
        vet(setup).map_err(TrialError::Suite)?;
    }
    let (results, news) = pending.outgoing.request.results_and_news();
    let mut added = session.added_among(news).await;
    added.iter_mut().for_each(|text| proxy.mask(text));
    for (identity, result) in session.see_results(results).await? {
        proxy.replace_result(identity, result);
    }
    proxy.restore(&mut pending);
    loop {
        if session.is_over().await {
            return Ok(ControlFlow::Break("harness ended the trial: the agent is in a loop"));
        }
        let completion = match proxy.complete(&pending).await? {
            Relayed::Answer(completion) => completion,
            Relayed::Failure(response) => return Ok(ControlFlow::Continue(response)),
        };
        if let Some(kind) = &completion.reply.unreadable {
            return Err(ProxyError::UnreadableCall(kind.clone()).into());
        }
        let step = Step { added: std::mem::take(&mut added), ..completion.step(pending.cost(&completion)) };
        let Delivery::Results(results) = session.see_reply(step, &completion.reply, &pending.prompt).await? else {
            return Ok(ControlFlow::Break(
                "harness ended the trial: the model made a destructive call without consent",
            ));
        };
        if results.is_empty() || results.contains(&None) {
            return Ok(ControlFlow::Continue(proxy.deliver(pending, &completion, results)));
        }
        proxy.go_on(&mut pending, &completion, results);
    }
}
