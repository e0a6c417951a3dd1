//! Replies that are not whole, and scripts that did not get to test what they say.

use super::{Finding, FindingKind};
use crate::base::support::text::one_line;
use crate::evaluate::transcript::{Step, Stop, Transcript};

pub fn findings(transcript: &Transcript) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut number = 0;
    for turn in &transcript.turns {
        for step in &turn.steps {
            number += 1;
            // A classifier is cut off on purpose. What the customer got to see must be whole.
            let is_unheard = transcript.setup.is_side_call(step)
                && (step.words().len() < 20 || !turn.spoken().contains(step.words()));
            if !is_unheard {
                found.extend(ended_badly(step, number));
            }
            if transcript.setup.prompt.one_call_per_reply && step.calls.len() > 1 {
                let actual = format!("got {}", step.calls.len());
                found.push(Finding::new(FindingKind::ParallelCalls, number, "at most one call in a reply", actual));
            }
        }
        let is_aside = |step: &&Step| transcript.setup.is_side_call(step) && !turn.spoken().is_empty();
        if turn.steps.iter().rfind(|step| !is_aside(step)).is_some_and(is_silent) {
            let last_call = turn.steps.iter().flat_map(|step| &step.calls).next_back();
            let actual = match last_call
                .filter(|call| call.fault.is_some() && turn.steps.last().is_some_and(|step| step.direct))
            {
                Some(call) => format!(
                    "the agent's code gave up when {} failed; have it pass a tool's error on to the model",
                    call.tool
                ),
                None => "the turn ended without any".to_owned(),
            };
            found.push(Finding::new(FindingKind::EmptyReply, number, "words for the customer", actual));
        }
        if turn.check_skipped {
            found.push(Finding::new(
                FindingKind::CheckSkipped,
                number.max(1),
                format!("the turn \"{}\" to be spoken and checked", one_line(&turn.user, 60)),
                "its `when` did not hold (if it may be left out, write `optional: true` on it)",
            ));
        }
    }
    found
}

fn ended_badly(step: &Step, number: usize) -> Option<Finding> {
    let (kind, expected, actual) = match (step.stop, &step.stop_reason) {
        (Stop::Truncated, Some(reason)) => (
            FindingKind::Truncated,
            "a whole reply",
            format!("it ended for the unknown reason `{}`", one_line(reason, 80)),
        ),
        (Stop::Truncated, None) => {
            (FindingKind::Truncated, "a whole reply", "it was cut off (raise `max_tokens` if it needs more)".into())
        }
        (Stop::Refused, _) => (FindingKind::Refused, "an answer", "the model or its provider refused".into()),
        (Stop::Finished | Stop::Paused, _) => return None,
    };
    Some(Finding::new(kind, number, expected, actual))
}

/// A reply that ended in another way has a finding of its own. A stray token such as `</s>` is no word.
fn is_silent(step: &Step) -> bool {
    let is_token = |text: &str| {
        text.starts_with('<') && text.ends_with('>') && text.matches('>').count() == 1 && !text.contains(' ')
    };
    let spoken = Some(step.spoken()).filter(|text| !is_token(text)).unwrap_or_default();
    step.calls.is_empty()
        && step.stop == Stop::Finished
        && step.unparsed_call.is_none()
        && !spoken.contains(char::is_alphanumeric)
}

/// A scenario that did not get to test what it says has not passed.
pub fn not_reached(transcript: &Transcript, judged_any: bool) -> Vec<Finding> {
    let last_step = transcript.steps().count().max(1);
    let mut found = Vec::new();
    for fault in &transcript.faults_not_reached {
        let expected = format!("the agent to meet {fault}");
        found.push(Finding::new(
            FindingKind::FaultNotReached,
            last_step,
            expected,
            "it never fired, so that was not tested",
        ));
    }
    if transcript.unfinished {
        let actual = "the customer's `max_turns` ran out first";
        found.push(Finding::new(FindingKind::Unfinished, last_step, "the conversation to come to an end", actual));
    }
    let loop_would_pass = FindingKind::Loop.is_tolerated_by(&transcript.setup.rules);
    let (expected, actual) = match transcript.turns_not_reached {
        0 if !judged_any && !transcript.imported => ("a check to be judged", "every turn that has one was skipped"),
        1.. if loop_would_pass => ("the later turns to be judged", "a loop ended the trial before them"),
        _ => return found,
    };
    found.push(Finding::new(FindingKind::NothingChecked, last_step, expected, actual));
    found
}
