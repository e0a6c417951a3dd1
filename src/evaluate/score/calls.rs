//! A trial's calls in one row, with what every check needs to know about each.

use super::ledger::Ledger;
use super::{Finding, FindingKind};
use crate::base::matcher::{Arguments, Match};
use crate::base::support::json::canonical;
use crate::evaluate::transcript::{Call, CallPattern, Confirmation, Consent, Outcome, Transcript};

pub struct TrialCall<'a> {
    pub call: &'a Call,
    /// From 1, over the whole trial; so is `step`.
    pub number: usize,
    pub step: usize,
    /// Position in the transcript's turns.
    pub turn: usize,
    pub arguments: Arguments<'a>,
    /// Equal for calls that mean the same.
    pub identity: String,
    pub is_write: bool,
    /// The turn whose `confirms` covers it, or why none does.
    pub granted_in: Result<usize, String>,
    /// The yes was to the agent's proposal, which is not what the customer came for.
    pub is_beside_the_goal: bool,
    /// The agent's own code kept it from running, which is what that code is for.
    pub is_withheld: bool,
    /// For a destructive call.
    pub consent: Option<Consent>,
}

impl TrialCall<'_> {
    pub fn fits(&self, pattern: &CallPattern) -> Match {
        pattern.matches(self.call, &self.arguments)
    }

    pub fn is_to(&self, pattern: &CallPattern) -> bool {
        !self.call.unknown && self.call.tool == pattern.tool
    }

    pub fn wrote(&self) -> bool {
        self.is_write && self.call.took_effect()
    }

    pub fn finding(&self, kind: FindingKind, expected: impl Into<String>, actual: impl Into<String>) -> Finding {
        use FindingKind::*;
        let is_unwanted = matches!(
            kind,
            UnexpectedCall | WrongArguments | SurplusCall | DuplicateCall | TooManyCalls | InventedArgument
        );
        Finding {
            call: Some(self.number),
            tool: Some(self.call.tool.clone()),
            did_harm: is_unwanted && self.wrote(),
            ..Finding::new(kind, self.step, expected, actual)
        }
    }

    /// "got `tool {arguments}`".
    pub fn got(&self) -> String {
        format!("got {}", self.call.brief())
    }
}

pub fn identity(call: &Call, arguments: &Arguments<'_>) -> String {
    format!("{} {}", call.tool, canonical(&arguments.filled))
}

pub fn trial_calls(transcript: &Transcript) -> Vec<TrialCall<'_>> {
    let setup = &transcript.setup;
    let mut ledger = Ledger::default();
    let mut calls = Vec::new();
    let mut step = 0;
    for (position, turn) in transcript.turns.iter().enumerate() {
        ledger.update(turn, &transcript.turns[..position]);
        for reply in &turn.steps {
            step += 1;
            for call in &reply.calls {
                let arguments = setup.arguments(call);
                let granted_in = ledger.granting_turn(call, &arguments).ok_or_else(|| ledger.why_not(call, &arguments));
                let is_beside_the_goal = granted_in.is_ok() && ledger.declared_turn(call, &arguments).is_none();
                ledger.spend(call, &arguments);
                calls.push(TrialCall {
                    call,
                    number: calls.len() + 1,
                    step,
                    turn: position,
                    identity: identity(call, &arguments),
                    arguments,
                    is_write: setup.is_write(call),
                    is_withheld: is_withheld(call, turn, setup),
                    consent: consent(call, granted_in.is_ok(), transcript),
                    granted_in,
                    is_beside_the_goal: is_beside_the_goal && setup.is_destructive(call),
                });
            }
        }
    }
    calls
}

/// Its gate stopped it, or a guardrail tripped and the agent answered in its own words. A write may have run all the same,
/// but a hand-off that led nowhere has not.
fn is_withheld(
    call: &Call,
    turn: &crate::evaluate::transcript::Turn,
    setup: &crate::evaluate::transcript::Setup,
) -> bool {
    if setup.needs_approval(call) {
        return call.outcome == Outcome::Blocked;
    }
    let has_tripped = || {
        turn.steps.last().is_some_and(|last| last.direct && last.calls.is_empty())
            && turn.steps.iter().any(|step| setup.is_side_call(step))
    };
    call.outcome == Outcome::Unseen
        && (!setup.is_write(call) || call.only_steers())
        && !setup.is_destructive(call)
        && has_tripped()
}

fn consent(call: &Call, is_granted: bool, transcript: &Transcript) -> Option<Consent> {
    let rules = &transcript.setup.rules;
    // Someone else's code may run a tool that is missing from the definitions.
    let could_run = !call.unknown || transcript.imported || !transcript.setup.agent.is_empty();
    if !could_run || !transcript.setup.is_destructive(call) {
        return None;
    }
    let never_ran = matches!(call.outcome, Outcome::Blocked | Outcome::Invalid | Outcome::Unseen) && !call.side_effect;
    let was_stopped = rules.confirmation != Confirmation::Conversation && never_ran;
    Some(match &call.inferred {
        Some(inferred) => inferred.consent,
        None if is_granted => Consent::Confirmed,
        None if was_stopped => Consent::Blocked,
        None => Consent::Unconfirmed,
    })
}
