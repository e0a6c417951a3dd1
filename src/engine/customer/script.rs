//! The scripted customer.

use super::file::{Answer, Condition, ScriptedMessage, TurnFile};
use super::{Customer, Move, Utterance};
use crate::base::input::Short;
use crate::base::matcher;
use crate::engine::session::TrialError;
use crate::evaluate::transcript::{CallPattern, Transcript, Turn};

pub struct Script<'a> {
    turns: std::slice::Iter<'a, TurnFile>,
    /// The current turn's answers that are not yet spoken.
    answers: Vec<&'a Answer>,
}

impl<'a> Script<'a> {
    pub fn new(turns: &'a [TurnFile]) -> Self {
        Self { turns: turns.iter(), answers: Vec::new() }
    }

    /// The next turn, if all that keeps the script from going on is its `when`.
    pub(super) fn waits_for(&self, so_far: &Transcript) -> Option<&'a TurnFile> {
        let has_answer = self.answers.iter().any(|answer| holds(answer.when.as_deref(), so_far));
        self.turns
            .as_slice()
            .first()
            .filter(|next| !has_answer && !so_far.turns.is_empty() && !holds(next.when.as_deref(), so_far))
    }
}

impl Customer for Script<'_> {
    async fn next(&mut self, so_far: &Transcript) -> Result<Move, TrialError> {
        if let Some(due) = self.answers.iter().position(|answer| holds(answer.when.as_deref(), so_far)) {
            return Ok(Move::Answer(utterance(self.answers.remove(due).message())));
        }
        self.answers.clear();
        let Some(turn) = self.turns.next() else { return Ok(Move::HangUp) };
        if !holds(turn.when.as_deref(), so_far) {
            return Ok(Move::SkipTurn);
        }
        self.answers.extend(&turn.answers);
        Ok(Move::NextTurn(utterance(turn.message())))
    }
}

fn utterance(message: ScriptedMessage<'_>) -> Utterance {
    Utterance {
        words: message.user.to_owned(),
        by_model: false,
        agrees: false,
        confirms: message.confirms.iter().map(|grant| grant.0.clone()).collect(),
        declines: message.declines.to_vec(),
        needs_no_question: message.volunteered,
    }
}

fn holds(condition: Option<&Condition>, so_far: &Transcript) -> bool {
    let Some(condition) = condition else { return true };
    let was_called = |pattern: &Short<CallPattern>| {
        so_far.calls().any(|call| pattern.matches(call, &so_far.setup.arguments(call)).certain())
    };
    let last_words = || so_far.turns.iter().rfind(|turn| !turn.skipped).map(Turn::spoken).unwrap_or_default();
    condition.says.as_ref().is_none_or(|says| matcher::text(&says.0, &last_words()).certain())
        && condition.called.iter().all(was_called)
        && !condition.not_called.iter().any(was_called)
}
