//! The conversation loop: the customer speaks, and the agent answers.

use crate::engine::agent::{Agent, TurnEnd};
use crate::engine::customer::{Customer, Move, TurnFile, Utterance};
use crate::engine::session::{ToolSession, TrialError};
use crate::engine::suite::ScenarioFile;
use crate::evaluate::transcript::{Check, Turn};

/// The scenario supplies the checks, whoever plays the customer.
pub async fn run_conversation(
    scenario: &ScenarioFile,
    session: &ToolSession,
    agent: &mut impl Agent,
    customer: &mut impl Customer,
) -> Result<(), TrialError> {
    let mut script = scenario.turns.iter();
    loop {
        let next = customer.next(&*session.transcript().await).await?;
        let turn = match next {
            Move::NextTurn(utterance) => {
                let check = script.next().and_then(|scripted| scripted.expect.as_ref()).map(Check::of);
                Turn { check, ..spoken(utterance) }
            }
            Move::Answer(utterance) => Turn { answer: true, ..spoken(utterance) },
            Move::SkipTurn => {
                session.begin_turn(skipped(script.next())).await;
                continue;
            }
            Move::HangUp => break,
            Move::OutOfTurns => {
                session.transcript().await.unfinished = true;
                continue;
            }
            Move::Lapse(utterance, lapse) => {
                if let Some(utterance) = utterance {
                    session.begin_turn(Turn { answer: !scenario.turns.is_empty(), ..spoken(utterance) }).await;
                }
                return Err(TrialError::OutOfCharacter(lapse));
            }
        };
        let message = turn.user.clone();
        session.begin_turn(turn).await;
        let end = agent.answer(&message, session).await?;
        session.end_turn().await?;
        if end == TurnEnd::CutOff {
            break;
        }
    }
    agent.hang_up(session).await?;
    session.end_turn().await?;
    session.end_conversation(scenario.expect.as_ref(), script.len()).await
}

fn spoken(utterance: Utterance) -> Turn {
    let Utterance { words, confirms, declines, needs_no_question, by_model, agrees } = utterance;
    Turn {
        by_model,
        agrees,
        user: words,
        needs_no_question: needs_no_question && !confirms.is_empty(),
        confirms,
        declines,
        ..Turn::default()
    }
}

fn skipped(scripted: Option<&TurnFile>) -> Turn {
    Turn {
        user: scripted.map(|turn| turn.user.clone()).unwrap_or_default(),
        skipped: true,
        check_skipped: scripted
            .is_some_and(|turn| !turn.optional && (turn.expect.is_some() || !turn.confirms.is_empty())),
        ..Turn::default()
    }
}
