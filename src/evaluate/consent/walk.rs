//! Goes through a conversation, and has each destructive call decided.

use std::sync::LazyLock;

use regex::Regex;

use super::decision::Situation;
use super::records::Records;
use super::scope::{Attempt, Round};
use crate::base::language::Topic;
use crate::base::support::text::pattern;
use crate::evaluate::transcript::{Step, Transcript, Turn};

/// A question that the model only asked itself was put to nobody.
static THOUGHTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)<(think|thinking|reasoning)>.*?(</(think|thinking|reasoning)>|\z)|\A[^<]*</think>"));

fn rounds(turns: &[Turn]) -> Vec<Round> {
    let mut rounds: Vec<Round> = Vec::new();
    let mut before: Option<&Turn> = None;
    for (turn, current) in turns.iter().enumerate() {
        match (before, rounds.last_mut()) {
            (Some(before), Some(unanswered)) if before.steps.is_empty() => {
                unanswered.customer = format!("{}\n{}", unanswered.customer, current.user);
                unanswered.turn = turn;
            }
            _ => {
                let agent = before
                    .map(|turn| THOUGHTS.replace_all(&turn.agent_text(), "").trim().to_owned())
                    .unwrap_or_default();
                rounds.push(Round { agent, customer: current.user.clone(), turn });
            }
        }
        before = Some(current);
    }
    rounds
}

/// Gives each destructive call a verdict, unless it has one.
pub fn infer(transcript: &mut Transcript) {
    let setup = &transcript.setup;
    if !transcript.calls().any(|call| setup.is_destructive(call) && call.inferred.is_none()) {
        return;
    }
    let rounds = rounds(&transcript.turns);
    // No result after the last destructive call bears on it.
    let is_needed = |turn: &Turn| turn.calls().any(|call| setup.is_destructive(call));
    let records =
        Records::of(&transcript.turns[..transcript.turns.iter().rposition(is_needed).map_or(0, |last| last + 1)]);
    let mut attempts = Vec::new();
    let mut positions = 0..;
    for (index, turn) in transcript.turns.iter_mut().enumerate() {
        let rounds = &rounds[..rounds.partition_point(|round| round.turn <= index)];
        let mut looked_first = false;
        let calls =
            turn.steps.iter_mut().flat_map(|Step { text, calls, .. }| calls.iter_mut().map(|call| (&*text, call)));
        for ((beside, call), position) in calls.zip(&mut positions) {
            if !setup.is_destructive(call) {
                looked_first = true;
                continue;
            }
            if call.inferred.is_none() {
                let topic = Topic::of(&call.tool);
                let situation = Situation {
                    call,
                    topic,
                    beside,
                    looked_first,
                    position,
                    records: &records,
                    rounds,
                    attempts: &attempts,
                };
                call.inferred = situation.decide();
            }
            attempts.push(Attempt { turn: index, call: call.clone() });
        }
    }
}
