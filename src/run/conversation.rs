//! The conversation loop: the customer speaks, and the agent answers.

use super::agent::{Agent, TurnEnd};
use super::customer::{Customer, Move, Utterance};
use super::session::ToolSession;
use crate::suite::TurnFile;
use crate::transcript::{Check, Turn};

pub async fn run_conversation(
    session: &ToolSession,
    agent: &mut impl Agent,
    customer: &mut impl Customer,
) -> Result<(), String> {
    let mut script = session.case().scenario.file.turns.iter();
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
        };
        let message = turn.user.clone();
        session.begin_turn(turn).await;
        let end = agent.answer(&message, session).await?;
        session.end_turn().await;
        if end == TurnEnd::Looped {
            break;
        }
    }
    session.end_conversation(script.len()).await;
    Ok(())
}

fn spoken(utterance: Utterance) -> Turn {
    let Utterance { words, confirms, declines, needs_no_question } = utterance;
    Turn {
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
