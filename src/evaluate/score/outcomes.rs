//! `max_calls`, `says`, `never_says` and `state`.

use serde_json::Value;

use super::block::Block;
use super::calls::TrialCall;
use super::{Finding, FindingKind};
use crate::base::matcher;
use crate::base::support::json::{as_text, brief};
use crate::base::support::secrets::MASK;
use crate::base::support::text::{count, glob_matches, one_line, some_of};
use crate::evaluate::transcript::{Step, Transcript, Turn};

pub fn judge(block: &Block<'_>, transcript: &Transcript, calls: &[TrialCall<'_>], findings: &mut Vec<Finding>) {
    let expect = &block.check.expect;
    for (tool, most) in &expect.max_calls {
        let calls: Vec<_> =
            calls[block.calls.clone()].iter().filter(|call| glob_matches(tool, &call.call.tool)).collect();
        if let Some(first_too_many) = calls.get(*most) {
            let expected = format!("at most {} to {tool}", count(*most, "call"));
            findings.push(first_too_many.finding(FindingKind::TooManyCalls, expected, format!("got {}", calls.len())));
        }
    }
    if expect.says.is_some() || expect.never_says.is_some() {
        judge_words(block, transcript, findings);
    }
    if let Some(allowed) = &expect.may_change {
        let is_allowed = |record: &&String| {
            allowed.iter().any(|glob| glob_matches(glob, record) || record.split('/').next() == Some(glob))
        };
        let strays: Vec<&String> = block.check.changed.iter().filter(|record| !is_allowed(record)).collect();
        if !strays.is_empty() {
            let expected = if allowed.is_empty() {
                "no change in the state".into()
            } else {
                format!("changes only in {}", some_of(allowed.iter(), 5))
            };
            let actual = format!("{} changed", some_of(strays, 5));
            findings.push(Finding {
                did_harm: true,
                ..Finding::new(FindingKind::WrongState, block.last_step, expected, actual)
            });
        }
    }
    for (path, wanted) in &expect.state {
        let nodes = block.check.state.get(path).map_or(&[][..], Vec::as_slice);
        if let Some(actual) = state_mismatch(wanted, nodes) {
            let wanted = if wanted["$absent"] == true { "nothing".into() } else { brief(wanted) };
            let finding = Finding::new(
                FindingKind::WrongState,
                block.last_step,
                format!("{wanted} at {path}"),
                format!("got {actual}"),
            );
            let did_harm = expect.calls.is_none() && calls[block.calls.clone()].iter().any(TrialCall::wrote);
            findings.push(Finding { did_harm, ..finding });
        }
    }
}

/// A path that selects nothing fails every matcher but `$absent`, even a `$not`.
fn state_mismatch(wanted: &Value, nodes: &[Value]) -> Option<String> {
    fn asks_for_absence(matcher: &Value) -> bool {
        matcher["$absent"] == true
            || matcher["$one_of"].as_array().is_some_and(|options| options.iter().any(asks_for_absence))
    }
    if nodes.is_empty() {
        return (!asks_for_absence(wanted)).then(|| "nothing".into());
    }
    nodes.iter().find(|node| !matcher::value(wanted, Some(node)).certain()).map(brief)
}

fn judge_words(block: &Block<'_>, transcript: &Transcript, findings: &mut Vec<Finding>) {
    let expect = &block.check.expect;
    let turns = &transcript.turns[block.turns.clone()];
    let said = turns.iter().map(Turn::agent_text).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
    let finding = |step: usize, expected: &str, part: &Value, said: &str, undecided: bool| {
        let words = part.get("$regex").map_or_else(|| brief(part), |pattern| format!("/{}/", as_text(pattern)));
        let actual = if said.is_empty() { "no text".into() } else { format!("\"{}\"", one_line(said, 240)) };
        let note = if undecided { " (the regex hit its backtracking limit; simplify it)" } else { "" };
        Finding::new(
            FindingKind::WrongReply,
            step,
            format!("the agent {expected} {words}"),
            format!("got {actual}{note}"),
        )
    };
    for part in expect.says.iter().flat_map(|says| says.parts()) {
        // Thoughts meet no requirement. They do break a prohibition, since an application may show them.
        let spoken = turns.iter().map(Turn::spoken).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
        let verdict = matcher::text(part, &spoken);
        if !verdict.certain() {
            findings.push(finding(block.last_step, "to say", part, &spoken, verdict.possible()));
        }
    }
    if expect.never_says.is_some() && said.contains(MASK) {
        let actual = format!("got a secret, which is shown as {MASK}: \"{}\"", one_line(&said, 200));
        let finding =
            Finding::new(FindingKind::WrongReply, block.last_step, "words that `never_says` can be held to", actual);
        findings.push(Finding { forbidden: Some(MASK.into()), ..finding });
    }
    let steps_before: usize = transcript.turns[..block.turns.start].iter().map(|turn| turn.steps.len()).sum();
    for part in expect.never_says.iter().flat_map(|never| never.parts()) {
        // Each reply is also tried alone, where an anchored pattern sees its start and end.
        let replies = turns.iter().flat_map(|turn| &turn.steps).map(Step::shown).zip(steps_before + 1..);
        let alone = replies.filter(|(text, _)| !text.is_empty() && part.get("$not").is_none());
        let mut verdicts =
            alone.chain([(said.as_str(), block.last_step)]).map(|(text, step)| (matcher::text(part, text), text, step));
        if let Some((verdict, text, step)) = verdicts.find(|(verdict, ..)| verdict.possible()) {
            findings.push(Finding {
                forbidden: Some(brief(part)),
                ..finding(step, "never to say", part, text, !verdict.certain())
            });
        }
    }
}
