//! Duplicate calls and loops.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::block::Block;
use super::calls::TrialCall;
use super::slots::Slots;
use super::{Finding, FindingKind};
use crate::base::matcher::Pairing;
use crate::base::support::text::some_of;
use crate::evaluate::transcript::{Consent, Duplicates, FaultKind, Outcome, Rules, Stop, Transcript, Turn};

const LONGEST_CYCLE: usize = 4;
/// Calls that come without a model's reply may be one reply's, so they count for less.
const DIRECT_CALLS_A_STEP: usize = 5;

/// For each call that repeats an earlier one without an excuse, the position of that one.
pub fn duplicates(calls: &[TrialCall<'_>], blocks: &[Block<'_>], rules: &Rules) -> Vec<Option<usize>> {
    let asked_for = LazyCell::new(|| asked_for(calls, blocks));
    // By identity: the latest such call, and how many in a row have ended in a failure.
    let mut history: HashMap<&str, (usize, usize)> = HashMap::new();
    let mut last_write = None;
    let mut found = Vec::with_capacity(calls.len());
    for (position, call) in calls.iter().enumerate() {
        let before = history.get(call.identity.as_str()).copied();
        found.push(before.and_then(|(earlier, failures)| {
            let has_consent = |call: &TrialCall<'_>| call.consent == Some(Consent::Confirmed);
            let writes_twice = calls[earlier].call.fault == Some(FaultKind::LostReply)
                && calls[earlier].wrote()
                && call.wrote()
                && !call.call.idempotent;
            let excused = ((1..=rules.retries).contains(&failures) && !writes_twice)
                || (!call.is_write && last_write > Some(earlier))
                || (has_consent(call) && !has_consent(&calls[earlier]) && !writes_twice)
                || asked_for[position];
            (rules.duplicates == Duplicates::Strict || !excused).then_some(earlier)
        }));
        let failures =
            if call.call.outcome == Outcome::Failure { before.map_or(0, |(_, failures)| failures) + 1 } else { 0 };
        history.insert(&call.identity, (position, failures));
        if call.wrote() {
            last_write = Some(position);
        }
    }
    found
}

/// Which calls pair with an entry of their own in `calls`. Earlier calls go first, so a later one never changes the answer.
fn asked_for(calls: &[TrialCall<'_>], blocks: &[Block<'_>]) -> Vec<bool> {
    let mut asked = vec![false; calls.len()];
    for block in blocks {
        let wanted: Vec<_> = block.check.expect.expected_calls().collect();
        let slots = Slots::of(&wanted);
        let mut pairing = Pairing::new(wanted.len());
        for position in block.calls.clone() {
            let call = &calls[position];
            asked[position] |= pairing.add(slots.fitting(call, |slot| call.fits(wanted[slot]).certain()));
        }
    }
    asked
}

/// The first time in the turn that a cycle is made for the third time running: that round's calls.
pub fn find_loop<'a>(
    calls: &'a [TrialCall<'a>],
    duplicates: &[Option<usize>],
    turn: usize,
) -> Option<&'a [TrialCall<'a>]> {
    let start = calls.partition_point(|call| call.turn < turn);
    let stop = calls.partition_point(|call| call.turn <= turn);
    let closes_loop = |end: usize, length: usize| {
        let unexcused = |round_end: usize| duplicates[round_end - length..round_end].iter().any(Option::is_some);
        end >= start + 3 * length
            && (end - 2 * length..end).all(|position| calls[position].identity == calls[position - length].identity)
            && unexcused(end)
            && unexcused(end - length)
    };
    (start..=stop).find_map(|end| {
        (1..=LONGEST_CYCLE).find(|length| closes_loop(end, *length)).map(|length| &calls[end - length..end])
    })
}

/// The last reply that the turn allows still wanted another.
pub fn ran_out_of_steps(turn: &Turn, rules: &Rules) -> bool {
    let replies = turn.steps.iter().filter(|step| !step.direct).count();
    rules.max_steps.is_some_and(|most| replies >= most || turn.steps.len() >= most * DIRECT_CALLS_A_STEP)
        && turn.steps.last().is_some_and(|last| !last.calls.is_empty() || last.stop == Stop::Paused)
}

pub fn findings(transcript: &Transcript, calls: &[TrialCall<'_>], blocks: &[Block<'_>]) -> Vec<Finding> {
    let rules = &transcript.setup.rules;
    let duplicates = duplicates(calls, blocks, rules);
    let mut findings = Vec::new();
    for (call, earlier) in calls.iter().zip(&duplicates).filter_map(|(call, earlier)| Some((call, &calls[(*earlier)?])))
    {
        let actual = if earlier.call.fault == Some(FaultKind::LostReply) && earlier.wrote() {
            format!(
                "{} again, although at step {} it went through and only its reply was lost (look before a retry)",
                call.got(),
                earlier.step
            )
        } else {
            format!("{} again (at step {} it ended in {})", call.got(), earlier.step, earlier.call.outcome)
        };
        findings.push(call.finding(FindingKind::DuplicateCall, "no repeat", actual));
    }
    let mut step = 0;
    for (position, turn) in transcript.turns.iter().enumerate() {
        step += turn.steps.len();
        if let Some(cycle @ [.., last]) = find_loop(calls, &duplicates, position) {
            let cycle = some_of(cycle.iter().map(|call| call.call.brief()), LONGEST_CYCLE);
            findings.push(last.finding(
                FindingKind::Loop,
                "an answer for the customer",
                format!("got {cycle} three times running"),
            ));
        } else if ran_out_of_steps(turn, rules) {
            let expected = format!("an answer within {} replies (`max_steps`)", turn.steps.len());
            findings.push(Finding::new(FindingKind::Loop, step, expected, "the agent was still at work"));
        }
    }
    findings
}
