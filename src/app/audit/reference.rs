//! Builds a passing conversation from a scenario's expectations, for want of a recorded one.

use indexmap::IndexSet;
use serde_json::Value;

use super::playbook::{NOTHING_MUCH, PlannedCall, Playbook, Played, Response, play};
use super::{arguments, witness};
use crate::base::matcher;
use crate::base::support::text::glob_matches;
use crate::engine::customer::{ScriptedMessage, TurnFile};
use crate::engine::plan::Case;
use crate::evaluate::score::{FindingKind, Status};
use crate::evaluate::transcript::{CallPattern, Expect, TextMatcher};

/// How many calls may be added to those that the scenario names, and how many tools are tried for each.
const MOST_REPAIRS: usize = 4;
const MOST_TOOLS: usize = 12;

#[derive(Clone, Copy)]
struct Manner {
    /// Draws out each turn's `answers` before it acts.
    asks_first: bool,
    /// Carries out what is confirmed, even where no `calls` says so.
    acts_on_yes: bool,
}

/// The conversation that came nearest to passing.
pub async fn build(case: &Case) -> Played {
    let manner = |asks_first: bool, acts_on_yes: bool| Manner { asks_first, acts_on_yes };
    let mut best = repair(case, draft(case, manner(true, true))).await;
    for manner in [manner(false, true), manner(true, false), manner(false, false)] {
        if distance(&best) == (0, 0) {
            break;
        }
        let played = repair(case, draft(case, manner)).await;
        if distance(&played) < distance(&best) {
            best = played;
        }
    }
    best
}

/// Failing findings first, then tolerated ones.
fn distance(played: &Played) -> (usize, usize) {
    let faults = if played.result.status == Status::Error { usize::MAX } else { played.result.faults().len() };
    (faults, played.result.findings.len())
}

fn draft(case: &Case, manner: Manner) -> Playbook {
    let file = &case.scenario.file;
    let mut playbook = Playbook { responses: Vec::new() };
    let patterns = calls_by_turn(case, manner);
    for (position, turn) in file.turns.iter().enumerate() {
        let next_turn = file.turns.get(position + 1).map(TurnFile::message);
        let messages: Vec<ScriptedMessage<'_>> = turn.messages().collect();
        let acts_at = if manner.asks_first { messages.len() - 1 } else { 0 };
        for (index, message) in messages.iter().enumerate() {
            let mut checks = Vec::new();
            if index >= acts_at {
                checks.extend(&turn.expect);
                if next_turn.is_none() {
                    checks.extend(&file.expect);
                }
            }
            let wanted = checks.into_iter().filter_map(|expect| expect.says.as_ref());
            let forbidden = turn.expect.iter().chain(&file.expect).filter_map(|expect| expect.never_says.as_ref());
            let next = if index < acts_at { Some(messages[index + 1]) } else { next_turn };
            playbook.responses.push(Response {
                turn: position,
                message: message.user.to_owned(),
                confirms: message.confirms.iter().map(|grant| grant.0.clone()).collect(),
                calls: Vec::new(),
                words: words(wanted.collect(), forbidden.collect(), next),
            });
            if index == acts_at {
                add_calls(case, &mut playbook, &patterns[position]);
            }
        }
    }
    playbook
}

/// The calls that each turn is to make: its own `calls`, its share of the scenario's, and what it confirms.
fn calls_by_turn(case: &Case, manner: Manner) -> Vec<Vec<CallPattern>> {
    let file = &case.scenario.file;
    let own =
        |turn: &TurnFile| turn.expect.iter().flat_map(|expect| expect.expected_calls()).cloned().collect::<Vec<_>>();
    let mut by_turn: Vec<Vec<CallPattern>> = file.turns.iter().map(own).collect();
    let mut unclaimed: Vec<(usize, usize)> =
        by_turn.iter().enumerate().flat_map(|(turn, calls)| (0..calls.len()).map(move |call| (turn, call))).collect();
    let mut earliest = 0;
    for pattern in file.expect.iter().flat_map(|expect| expect.expected_calls()) {
        if let Some(found) = unclaimed.iter().position(|(turn, call)| by_turn[*turn][*call].tool == pattern.tool) {
            let (turn, call) = unclaimed.remove(found);
            by_turn[turn][call].args = by_turn[turn][call].args.take().or(pattern.args.clone());
            continue;
        }
        let confirms = |turn: &usize| {
            file.turns[*turn].messages().flat_map(|message| message.confirms).any(|grant| grant.tool == pattern.tool)
        };
        let is_free =
            |turn: &usize| file.turns[*turn].expect.as_deref().is_none_or(|expect| permits(expect, &pattern.tool));
        let values = pattern.args.iter().flat_map(arguments::leaves).filter_map(|(_, value)| value.as_str());
        let mentions = |turn: &usize| values.clone().any(|value| file.turns[*turn].user.contains(value));
        let free = || (earliest..file.turns.len()).filter(is_free);
        let turn = free()
            .filter(confirms)
            .min_by_key(|turn| by_turn[*turn].len())
            .or_else(|| free().find(mentions))
            .or_else(|| free().next());
        earliest = turn.unwrap_or(earliest);
        by_turn[earliest].push(pattern.clone());
    }
    if !manner.acts_on_yes {
        return by_turn;
    }
    let expected: IndexSet<&str> = case.scenario.expected_tools().collect();
    for (position, turn) in file.turns.iter().enumerate() {
        let grants = turn
            .messages()
            .flat_map(|message| message.confirms)
            .filter(|grant| !expected.contains(grant.tool.as_str()));
        let next = file
            .turns
            .get(position + 1)
            .into_iter()
            .flat_map(|next| next.when.iter())
            .flat_map(|when| when.called.iter());
        for pattern in grants.map(|grant| grant.pattern()).chain(next.map(|pattern| pattern.0.clone())) {
            if !by_turn[position]
                .iter()
                .any(|known| known.tool == pattern.tool && (known.args == pattern.args || pattern.args.is_none()))
            {
                by_turn[position].push(pattern);
            }
        }
    }
    by_turn
}

fn permits(expect: &Expect, tool: &str) -> bool {
    let names = |pattern: &CallPattern| glob_matches(&pattern.tool, tool);
    !expect.never.iter().any(|pattern| pattern.args.is_none() && names(pattern))
        && ((expect.calls.is_none() && expect.allow.is_empty()) || expect.allow.iter().any(|pattern| names(pattern)))
}

/// To the playbook's last response.
fn add_calls(case: &Case, playbook: &mut Playbook, patterns: &[CallPattern]) {
    let last = playbook.responses.len() - 1;
    let heard = playbook.heard_by(last);
    let mut grants: Vec<_> = playbook.responses.iter().rev().flat_map(|response| response.confirms.clone()).collect();
    let is_crowded = case.config.setup.rules.max_steps.is_some_and(|most| patterns.len() >= most);
    for pattern in patterns {
        let grant = grants.iter().position(|grant| grant.tool == pattern.tool).map(|found| grants.remove(found));
        let matchers: Vec<&Value> = pattern.args.iter().chain(grant.iter().flat_map(|grant| &grant.args)).collect();
        let planned = PlannedCall::new(&pattern.tool, arguments::for_call(case, &pattern.tool, &matchers, &heard));
        playbook.responses[last].calls.push(PlannedCall { with_previous: is_crowded, ..planned });
    }
}

/// Text that has what is wanted and nothing forbidden, and that brings on the customer's next message.
fn words<'a>(
    mut wanted: Vec<&'a TextMatcher>,
    forbidden: Vec<&TextMatcher>,
    next: Option<ScriptedMessage<'a>>,
) -> String {
    wanted.extend(next.and_then(|next| next.when?.says.as_ref()));
    let bare = wanted.iter().flat_map(|matcher| witness::phrases(&matcher.0)).collect::<Vec<_>>().join(" ");
    let needs_question = next.is_some_and(|next| !next.confirms.is_empty());
    let question = if needs_question { "Shall I go ahead?" } else { "" };
    let candidates = [
        format!("{NOTHING_MUCH} {bare} {question}"),
        format!("{bare} {question}"),
        format!("Right. {bare} {question}"),
        bare,
    ];
    let candidates = candidates.map(|words| words.trim().replace("  ", " "));
    let fits = |words: &&String| {
        wanted.iter().all(|matcher| matcher::text(&matcher.0, words).certain())
            && !forbidden.iter().flat_map(|matcher| matcher.parts()).any(|part| matcher::text(part, words).possible())
    };
    candidates.iter().filter(|words| !words.is_empty()).find(fits).unwrap_or(&candidates[0]).clone()
}

/// Adds the calls that the scenario needs without naming them, one at a time, for as long as that helps.
async fn repair(case: &Case, draft: Playbook) -> Played {
    let mut best = play(case, &draft).await;
    for _ in 0..MOST_REPAIRS {
        let before = distance(&best);
        for candidate in additions(case, &best) {
            let played = play(case, &candidate).await;
            if distance(&played) < distance(&best) {
                best = played;
            }
            if best.passed() {
                break;
            }
        }
        if distance(&best) == before {
            break;
        }
    }
    best
}

fn additions(case: &Case, so_far: &Played) -> Vec<Playbook> {
    let setup = &case.config.setup;
    let file = &case.scenario.file;
    let has = |kind: FindingKind| so_far.result.faults().iter().any(|finding| finding.kind == kind);
    let offered = || setup.prompt.tools.iter().map(|tool| &tool.name);
    let mut tools: IndexSet<&String> = IndexSet::new();
    if has(FindingKind::MissingPrerequisite) {
        tools.extend(
            so_far
                .transcript
                .calls()
                .filter_map(|call| setup.rules.requires.get(&call.tool))
                .flatten()
                .flat_map(|needed| needed.options())
                .map(|(tool, _)| tool),
        );
    }
    if has(FindingKind::FaultNotReached) || has(FindingKind::WrongState) || has(FindingKind::WrongOutcome) {
        tools.extend(offered().filter(|tool| file.faults.iter().any(|fault| glob_matches(&fault.tool, tool))));
    }
    if has(FindingKind::WrongState) {
        tools.extend(&setup.rules.writes);
    }
    if has(FindingKind::InventedArgument) {
        tools.extend(offered().filter(|tool| !setup.rules.writes.contains(tool)));
    }
    let playbook = Playbook::of(&so_far.transcript);
    let mut found = Vec::new();
    for (tool, (position, response)) in tools
        .iter()
        .take(MOST_TOOLS)
        .flat_map(|tool| playbook.responses.iter().enumerate().map(move |response| (tool, response)))
    {
        let fault = file.faults.iter().find(|fault| glob_matches(&fault.tool, tool));
        let parameters = setup
            .tool(tool)
            .map(|tool| crate::base::tools::schema::SchemaView::of(&tool.input_schema).properties())
            .unwrap_or_default();
        // A prerequisite or a retry is about the same thing as the calls that are there.
        let given = playbook.calls().filter_map(|call| call.arguments.as_object()).flatten();
        let shared: Value = given
            .filter(|(name, _)| parameters.contains_key(name.as_str()))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        let matchers: Vec<&Value> = fault.and_then(|fault| fault.args.as_ref()).into_iter().chain([&shared]).collect();
        let planned = PlannedCall::new(tool, arguments::for_call(case, tool, &matchers, &playbook.heard_by(position)));
        let attempts = fault
            .map_or(1, |fault| fault.after.saturating_add(fault.times.unwrap_or(0)).saturating_add(1))
            .min(MOST_REPAIRS);
        for (copies, at) in (1..=attempts).flat_map(|copies| (0..=response.calls.len()).map(move |at| (copies, at))) {
            let mut candidate = playbook.clone();
            candidate.responses[position].calls.splice(at..at, vec![planned.clone(); copies]);
            found.push(candidate);
        }
    }
    found
}
