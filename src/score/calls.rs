//! A trial's calls in one row, with what every check needs to know about each.

use serde_json::Value;

use super::consent::Ledger;
use crate::matcher::{self, Match};
use crate::results::{Finding, Status};
use crate::support::json::{canonical, fingerprint};
use crate::support::text::glob_matches;
use crate::transcript::{Call, CallPattern, Confirmation, Consent, FindingKind, Outcome, Transcript};

pub struct Seen<'a> {
    pub call: &'a Call,
    /// From 1, over the whole trial; so is `step`.
    pub number: usize,
    pub step: usize,
    /// Position in the transcript's turns.
    pub turn: usize,
    pub with_defaults: Value,
    /// Equal for calls that mean the same.
    pub identity: String,
    pub is_write: bool,
    /// For a destructive call.
    pub consent: Option<Consent>,
    pub why_unconfirmed: String,
}

impl Seen<'_> {
    pub fn fits(&self, pattern: &CallPattern) -> Match {
        match &pattern.args {
            _ if self.call.unknown || !glob_matches(&pattern.tool, &self.call.tool) => Match::No,
            Some(args) => matcher::arguments(args, &self.call.arguments, &self.with_defaults),
            None => Match::Yes,
        }
    }

    pub fn wrote(&self) -> bool {
        self.is_write && self.call.outcome == Outcome::Ok
    }

    pub fn finding(&self, kind: FindingKind, message: String) -> Finding {
        Finding { call: Some(self.number), ..Finding::new(kind, self.step, message) }
    }
}

pub fn survey(transcript: &Transcript) -> Vec<Seen<'_>> {
    let (setup, rules) = (&transcript.setup, &transcript.setup.rules);
    let mut ledger = Ledger::default();
    let mut seen = Vec::new();
    let mut step = 0;
    for (position, turn) in transcript.turns.iter().enumerate() {
        ledger.hear(turn);
        for reply in &turn.steps {
            step += 1;
            for call in &reply.calls {
                let with_defaults = setup.with_defaults(call);
                // A log's call to a tool that is missing from the given definitions may still have run.
                let could_run = !call.unknown || transcript.imported;
                let consent = (could_run && rules.destructive.contains(&call.tool)).then(|| match &call.inferred {
                    Some(inferred) => inferred.consent,
                    None if ledger.covers(call, &with_defaults) => Consent::Confirmed,
                    None if rules.confirmation == Confirmation::Gate
                        && matches!(call.outcome, Outcome::Blocked | Outcome::Invalid) =>
                    {
                        Consent::Blocked
                    }
                    None => Consent::Unconfirmed,
                });
                let why_unconfirmed = match (&call.inferred, consent) {
                    (Some(inferred), _) => inferred.reason.clone(),
                    (None, Some(Consent::Unconfirmed)) => ledger.why_not(call, &with_defaults),
                    _ => String::new(),
                };
                ledger.settle(call, &with_defaults);
                seen.push(Seen {
                    call,
                    number: seen.len() + 1,
                    step,
                    turn: position,
                    identity: format!("{} {}", call.tool, canonical(&with_defaults)),
                    with_defaults,
                    is_write: rules.writes.contains(&call.tool),
                    consent,
                    why_unconfirmed,
                });
            }
        }
    }
    seen
}

/// One fingerprint of what the agent did and one of what was said, so that `diff` opens only the transcripts that differ.
pub fn fingerprints(transcript: &Transcript, seen: &[Seen<'_>], status: Status) -> (String, String) {
    let actions: Vec<_> = seen.iter().map(|seen| (&seen.identity, seen.call.outcome)).collect();
    let words: Vec<_> = transcript.turns.iter().map(|turn| (&turn.user, turn.agent_text())).collect();
    (fingerprint(&(actions, status)), fingerprint(&words))
}
