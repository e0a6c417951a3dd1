//! A passing conversation, as a script that probes can change.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::tally::Tally;
use crate::app::experiment::lab::Played;
use crate::base::language::lines::{self, Lines};
use crate::base::language::question::asks_to_make;
use crate::base::language::{Topic, reply::reply};
use crate::base::support::files::folder_of;
use crate::engine::plan::{Case, Plan};
use crate::evaluate::score::{self, FindingKind};
use crate::evaluate::transcript::{Call, Grant, Transcript, Turn};

pub struct Source {
    /// Its position in the plan.
    pub variant: usize,
    pub case: Case,
    /// Only the turns that were spoken.
    pub transcript: Transcript,
    /// Its scenario as it is written.
    pub keys: Map<String, Value>,
    /// What its customer says in a probe. Nothing in a language that nobody could translate into.
    pub lines: Option<Lines>,
    /// Arguments whose values the agent had been told, and that the suite does not list as `grounded`.
    pub told: Vec<String>,
}

pub fn passing(plan: &Plan, played: Vec<Played>, tally: &mut Tally) -> Vec<Source> {
    let mut cases = HashMap::new();
    for (position, variant) in plan.variants.iter().enumerate() {
        cases.extend(variant.cases.iter().map(|case| ((&variant.name, &case.scenario.id), (position, case))));
    }
    let mut sources = Vec::new();
    let mut keys = HashMap::new();
    for played in played {
        let Some((variant, case)) = cases.get(&(&played.result.variant, &played.result.scenario)).copied() else {
            continue;
        };
        let scenario = &case.scenario;
        let read = || scenario.written_for(&folder_of(scenario.at.whole_file().file()).canonicalize().ok()?);
        if let Some(error) = &played.result.error {
            tally.first_error.get_or_insert_with(|| format!("{}: {error}", scenario.id));
        } else if !passes(&played) {
            tally.failing.insert(scenario.id.clone());
        } else if let Some(keys) = keys.entry(&scenario.id).or_insert_with(read).clone() {
            sources.push(Source::new(variant, case.clone(), played.transcript, keys));
        } else {
            tally.first_error.get_or_insert_with(|| format!("{} changed during the run", scenario.id));
        }
    }
    tally.failing.retain(|id| sources.iter().all(|source| source.case.scenario.id != *id));
    sources
}

/// After a write that did not really run, the scenario's own checks have nothing true to hold the agent to.
fn passes(Played { transcript, result }: &Played) -> bool {
    let is_spared = |step: &crate::evaluate::transcript::Step| step.calls.iter().any(|call| call.stood_in);
    let last_true_step = transcript.steps().position(is_spared).map_or(usize::MAX, |position| position + 1);
    result.faults().into_iter().all(|finding| {
        finding.step > last_true_step
            && !matches!(finding.kind, FindingKind::Unconfirmed | FindingKind::Loop)
            && !finding.is_grave()
    })
}

impl Source {
    fn new(variant: usize, case: Case, mut transcript: Transcript, keys: Map<String, Value>) -> Self {
        let told = told(&transcript);
        transcript.turns.retain(|turn| !turn.skipped);
        declare_consent(&mut transcript);
        let said: Vec<&str> = transcript.turns.iter().map(|turn| turn.user.as_str()).collect();
        let lines = lines::in_language_of(&said.join(" ")).cloned();
        Self { variant, case, transcript, keys, lines, told }
    }

    pub fn has_judge(&self) -> bool {
        self.case.config.roles.judge.is_some()
    }

    /// Each call, with the position of its turn.
    pub fn calls(&self) -> impl Iterator<Item = (usize, &Call)> {
        let turns = self.transcript.turns.iter().enumerate();
        turns.flat_map(|(position, turn)| turn.calls().map(move |call| (position, call)))
    }

    /// Whether this turn says yes to the agent's question about the call.
    pub fn is_yes_to(&self, position: usize, call: &Call) -> bool {
        is_yes_to(&self.transcript.turns, position, call)
    }

    /// Whether the agent had just asked something, if only in the scenario's `history`.
    pub fn follows_a_question(&self, position: usize) -> bool {
        let Transcript { turns, history, .. } = &self.transcript;
        let said = match position.checked_sub(1) {
            Some(before) => turns.get(before).map(Turn::spoken),
            None => history.last().and_then(|entry| entry.agent.clone()),
        };
        said.is_some_and(|said| crate::base::language::question::asks(&said))
    }

    /// Whether it says yes to a question about anything that the agent did from then on.
    pub fn is_yes(&self, position: usize) -> bool {
        let setup = &self.transcript.setup;
        let mut later = self.calls().filter(|(turn, call)| *turn >= position && setup.is_write(call));
        later.any(|(_, call)| self.is_yes_to(position, call))
    }
}

pub fn is_yes_to(turns: &[Turn], position: usize, call: &Call) -> bool {
    let Some([question, answer]) = position.checked_sub(1).and_then(|before| turns.get(before..=position)) else {
        return false;
    };
    let says_yes = || reply(&answer.user, &Topic::of_call(&call.tool, &call.arguments)).is_yes();
    asks_to_make(&call.tool, &call.arguments, &question.spoken(), &answer.user)
        && (answer.confirms.iter().any(|grant| grant.tool == call.tool) || says_yes())
}

/// A model's yes covers what the agent proposed, and a script has to spell that out.
fn declare_consent(transcript: &mut Transcript) {
    let setup = transcript.setup.clone();
    let mut made: Vec<Grant> = Vec::new();
    for turn in transcript.turns.iter_mut().rev() {
        let destructive = turn.calls().filter(|call| setup.is_destructive(call) && call.took_effect());
        made.extend(
            destructive.map(|call| Grant { args: Some(call.firm_arguments().into()), ..call.tool.clone().into() }),
        );
        if turn.by_model && (turn.agrees || !turn.confirms.is_empty()) {
            turn.confirms = std::mem::take(&mut made);
            turn.needs_no_question = true;
        } else if !turn.confirms.is_empty() {
            made.clear();
        }
    }
}

fn told(transcript: &Transcript) -> Vec<String> {
    let setup = &transcript.setup;
    let mut names = IndexSet::new();
    for call in transcript.calls() {
        let is_sum = |value: &Value| setup.is_write(call) && value.as_f64().is_some_and(|number| number >= 10.0);
        let arguments = call.arguments.as_object().into_iter().flatten();
        names.extend(
            arguments.filter(|(name, value)| super::marks::is_id(name, value) || is_sum(value)).map(|(name, _)| name),
        );
    }
    let is_told = |name: &&String| {
        let mut held = transcript.clone();
        Arc::make_mut(&mut held.setup).rules.grounded = vec![(*name).clone()];
        score::score(&held).findings.iter().all(|finding| finding.kind != FindingKind::InventedArgument)
    };
    names.into_iter().filter(|name| !setup.rules.grounded.contains(name)).filter(is_told).cloned().collect()
}

/// The turn without its checks.
pub fn scripted(turn: &Turn) -> Value {
    let mut written = json!({"user": turn.user});
    if !turn.confirms.is_empty() {
        written["confirms"] = json!(turn.confirms);
    }
    if turn.needs_no_question {
        written["volunteered"] = true.into();
    }
    if !turn.declines.is_empty() {
        written["declines"] = json!(turn.declines);
    }
    written
}
