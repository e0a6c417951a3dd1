//! The customer's side of a conversation.

use std::sync::Arc;

use crate::input::Short;
use crate::matcher;
use crate::suite::{Answer, Condition, TurnFile};
use crate::support::text::glob_matches;
use crate::transcript::{CallPattern, Check, Expect, Grant, Transcript, Turn};

/// Anything that can say the next thing fits here.
pub trait Customer {
    /// The next turn, still without steps. Nothing when the customer is done.
    fn next(&mut self, so_far: &Transcript) -> Option<Turn>;
    /// How many turns are still to come.
    fn turns_left(&self) -> usize;
}

pub struct Script<'a> {
    turns: std::slice::Iter<'a, TurnFile>,
    /// The current turn's answers that are not yet spoken.
    answers: Vec<&'a Answer>,
}

impl<'a> Script<'a> {
    pub fn new(turns: &'a [TurnFile]) -> Self {
        Self { turns: turns.iter(), answers: Vec::new() }
    }
}

pub fn check_of(expect: Option<&Arc<Expect>>) -> Option<Check> {
    expect.map(|expect| Check { expect: expect.clone(), state: Default::default() })
}

fn spoken(user: &str, confirms: &[Short<Grant>], declines: &[String]) -> Turn {
    Turn {
        user: user.to_owned(),
        confirms: confirms.iter().map(|grant| grant.0.clone()).collect(),
        declines: declines.to_vec(),
        ..Turn::default()
    }
}

impl Customer for Script<'_> {
    fn next(&mut self, so_far: &Transcript) -> Option<Turn> {
        if let Some(due) = self.answers.iter().position(|answer| holds(answer.when.as_deref(), so_far)) {
            let answer = self.answers.remove(due);
            return Some(Turn { answer: true, ..spoken(&answer.user, &answer.confirms, &answer.declines) });
        }
        self.answers.clear();
        let turn = self.turns.next()?;
        if !holds(turn.when.as_deref(), so_far) {
            return Some(Turn { user: turn.user.clone(), skipped: true, ..Turn::default() });
        }
        self.answers.extend(&turn.answers);
        Some(Turn { check: check_of(turn.expect.as_ref()), ..spoken(&turn.user, &turn.confirms, &turn.declines) })
    }

    fn turns_left(&self) -> usize {
        self.turns.len()
    }
}

fn holds(condition: Option<&Condition>, so_far: &Transcript) -> bool {
    let Some(condition) = condition else { return true };
    let was_called = |pattern: &Short<CallPattern>| {
        so_far.calls().filter(|call| !call.unknown && glob_matches(&pattern.tool, &call.tool)).any(|call| {
            pattern.args.as_ref().is_none_or(|args| {
                matcher::arguments(args, &call.arguments, &so_far.setup.with_defaults(call)).certain()
            })
        })
    };
    let last_words = || so_far.turns.iter().rfind(|turn| !turn.skipped).map(Turn::agent_text).unwrap_or_default();
    condition.says.as_ref().is_none_or(|says| matcher::text(&says.0, &last_words()).certain())
        && condition.called.iter().all(was_called)
        && !condition.not_called.iter().any(was_called)
}
