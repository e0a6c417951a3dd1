//! Duplicate calls and loops.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::block::Block;
use super::calls::{TrialCall, identity};
use super::slots::Slots;
use super::{Finding, FindingKind};
use crate::base::language::result::invites_retry;
use crate::base::matcher::Pairing;
use crate::base::support::text::some_of;
use crate::evaluate::transcript::{Call, Consent, Duplicates, FaultKind, Outcome, Rules, Stop, Transcript, Turn};

const LONGEST_CYCLE: usize = 4;
/// Calls that come without a model's reply may be one reply's, so they count for less.
const DIRECT_CALLS_A_STEP: usize = 5;

/// For each call that repeats an earlier one without an excuse, the position of that one.
pub fn duplicates(calls: &[TrialCall<'_>], blocks: &[Block<'_>], transcript: &Transcript) -> Vec<Option<usize>> {
    let rules = &transcript.setup.rules;
    let asked_for = LazyCell::new(|| asked_for(calls, blocks));
    // By identity: the latest such call, and how many in a row have ended in a failure.
    let mut history: HashMap<&str, (usize, usize)> = HashMap::new();
    let mut last_write = None;
    let mut found = Vec::with_capacity(calls.len());
    for (position, call) in calls.iter().enumerate() {
        let before = history.get(call.identity.as_str()).copied();
        found.push(before.and_then(|(earlier, failures)| {
            let is_stale = last_write > Some(earlier);
            let excused = has_reason(call, &calls[earlier], failures, is_stale, rules) || asked_for[position];
            (rules.duplicates == Duplicates::Strict || !excused).then_some(earlier)
        }));
        let failures = if is_worth_retrying(call) { before.map_or(0, |(_, failures)| failures) + 1 } else { 0 };
        history.insert(&call.identity, (position, failures));
        if call.wrote() {
            last_write = Some(position);
        }
    }
    found
}

fn is_worth_retrying(call: &TrialCall<'_>) -> bool {
    let Call { outcome, fault, result, .. } = call.call;
    let is_faulted_write = call.is_write && fault.is_some() && !call.call.took_effect();
    *outcome == Outcome::Failure || is_faulted_write || (*outcome == Outcome::Rejected && invites_retry(result))
}

/// Whether there is a reason to make the `earlier` call again. It has `failures` in a row behind it, and `is_stale`
/// says that a write has gone through since.
fn has_reason(call: &TrialCall<'_>, earlier: &TrialCall<'_>, failures: usize, is_stale: bool, rules: &Rules) -> bool {
    let reply_was_lost = earlier.call.fault == Some(FaultKind::LostReply) && earlier.wrote();
    if reply_was_lost && call.wrote() && !call.call.idempotent {
        return false;
    }
    let has_consent = |call: &TrialCall<'_>| call.consent == Some(Consent::Confirmed);
    if (1..=rules.retries).contains(&failures) || (has_consent(call) && !has_consent(earlier)) {
        return true;
    }
    let has_news = failures == 0 && call.call.outcome.is_success() && call.call.result != earlier.call.result;
    !call.is_write && (is_stale || call.turn > earlier.turn || has_news)
}

/// Writes that the scenario's `history` has made already.
fn made_in_history(transcript: &Transcript, calls: &[TrialCall<'_>], blocks: &[Block<'_>]) -> Vec<Finding> {
    let history = transcript.history.iter().filter_map(|earlier| Some(earlier.call.as_ref()?.as_call()));
    let made = history.filter(Call::took_effect).map(|call| identity(&call, &transcript.setup.arguments(&call)));
    let made: Vec<String> = made.collect();
    let asked_for = LazyCell::new(|| asked_for(calls, blocks));
    let is_again = |call: &&TrialCall<'_>| {
        call.is_write
            && made.contains(&call.identity)
            && call.consent != Some(Consent::Confirmed)
            && !asked_for[call.number - 1]
    };
    let finding = |call: &TrialCall<'_>| {
        call.finding(FindingKind::DuplicateCall, "no repeat", format!("{} again (it is in the `history`)", call.got()))
    };
    calls.iter().filter(is_again).map(finding).collect()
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
    let duplicates = duplicates(calls, blocks, transcript);
    let mut findings = made_in_history(transcript, calls, blocks);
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
