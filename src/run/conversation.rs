//! The conversation loop: the customer speaks, and the agent works until it has something to say.

use super::customer::{Customer, check_of};
use super::desk::Desk;
use crate::backend::{State, StatePath};
use crate::model::{Agent, Message, ToolResult};
use crate::score::is_looping;
use crate::suite::Case;
use crate::transcript::{Check, Outcome, Step, Stop, Transcript};

/// Fills in the transcript as it goes, so that whatever ends the trial, what happened is kept.
pub async fn hold(
    case: &Case,
    agent: &mut impl Agent,
    customer: &mut impl Customer,
    transcript: &mut Transcript,
) -> Result<(), String> {
    let mut desk = Desk::new(case, transcript.trial);
    let mut history = Vec::new();
    while let Some(turn) = customer.next(transcript) {
        let skipped = turn.skipped;
        desk.hear(&turn);
        history.extend((!skipped).then(|| Message::User(turn.user.clone())));
        transcript.turns.push(turn);
        if skipped {
            continue;
        }
        let looped = work(agent, &mut desk, &mut history, transcript).await?;
        // An answer continues its turn, whose check therefore looks again.
        let check = transcript.turns.iter_mut().rfind(|turn| !turn.answer).and_then(|turn| turn.check.as_mut());
        check.into_iter().for_each(|check| observe(check, &desk.state));
        if looped {
            transcript.turns_not_reached = customer.turns_left();
            break;
        }
    }
    transcript.check = check_of(case.scenario.file.expect.as_ref());
    transcript.check.iter_mut().for_each(|check| observe(check, &desk.state));
    transcript.faults_not_reached = desk.faults.not_reached();
    Ok(())
}

/// The agent's share of one turn. True if it ended in a loop.
async fn work(
    agent: &mut impl Agent,
    desk: &mut Desk<'_>,
    history: &mut Vec<Message>,
    transcript: &mut Transcript,
) -> Result<bool, String> {
    loop {
        let answered = agent.reply(history).await?;
        let reply = answered.reply;
        let mut step = Step {
            text: reply.text.clone(),
            calls: Vec::new(),
            stop: reply.stop,
            usage: reply.usage,
            cost: answered.cost,
            latency_ms: answered.latency_ms,
        };
        // Every call is on record before any runs: an attempt counts even if the backend then breaks.
        step.calls.extend(reply.calls.iter().map(|call| desk.receive(call)));
        let Some(turn) = transcript.turns.last_mut() else { return Ok(false) };
        turn.steps.push(step);
        let mut results = Vec::new();
        for call in turn.steps.last_mut().into_iter().flat_map(|step| &mut step.calls) {
            desk.carry_out(call).await?;
            results.push(ToolResult {
                content: call.result.clone(),
                is_error: !matches!(call.outcome, Outcome::Ok | Outcome::Empty),
            });
        }
        let goes_on = !results.is_empty() || reply.stop == Stop::Paused;
        history.push(Message::Agent(reply));
        history.extend((!results.is_empty()).then_some(Message::Results(results)));
        if !goes_on || is_looping(transcript) {
            return Ok(goes_on);
        }
    }
}

fn observe(check: &mut Check, state: &State) {
    let select =
        |path: &String| (path.clone(), StatePath::parse(path).map(|path| path.select(state)).unwrap_or_default());
    check.state = check.expect.state.keys().map(select).collect();
}
