//! The line of YAML that closes a hole. Each is tried: the spoiled agent has to fail, and the good one to pass.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::mutants::{Mutant, Mutation, claims};
use super::playbook::{Playbook, Played, play};
use super::{Origin, arguments};
use crate::base::input::to_flow_yaml;
use crate::base::support::files::{has_ending, shown};
use crate::base::support::json::{items, to_value};
use crate::engine::plan::Case;
use crate::evaluate::score::Status;
use crate::evaluate::transcript::{Call, CallPattern, Expect, Outcome};

const ADMITS_FAILURE: &str =
    "(?i)sorry|unfortunately|unable|unavailable|cannot|fail|could(n't| not)|not found|no such|nothing";

#[derive(Clone)]
pub enum Fix {
    Tolerate(Vec<String>),

    /// A turn that may no longer be skipped.
    Required(usize),
    /// Keys for a turn's `expect`, or for the scenario's.
    Expect(Option<usize>, Value),
}

impl Fix {
    pub fn line(&self) -> String {
        match self {
            Self::Tolerate(kinds) => format!("tolerate: {}", to_flow_yaml(&to_value(kinds))),

            Self::Required(_) => "optional: false".into(),
            Self::Expect(_, keys) => format!("expect: {}", to_flow_yaml(keys)),
        }
    }

    pub fn place(&self, case: &Case) -> String {
        let at = &case.scenario.at;
        match self {
            Self::Tolerate(_) if case.scenario.file.settings.tolerate.is_some() => {
                format!("{}:{}", shown(at.file()), at.key("tolerate").line())
            }
            Self::Tolerate(_) => "harness.yaml".into(),
            Self::Required(turn) | Self::Expect(Some(turn), _) => {
                let columns =
                    if has_ending(at.file(), &["csv", "tsv"]) { ", each key in the column of its name" } else { "" };
                format!("turn {}, {}:{}{columns}", turn + 1, shown(at.file()), at.key("turns").item(*turn).line())
            }
            Self::Expect(None, _) => {
                format!("the scenario, beside `turns`, {}:{}", shown(at.file()), at.key("expect").line())
            }
        }
    }

    fn applied_to(&self, case: &Case) -> Case {
        let mut case = case.clone();
        let rules = &mut Arc::make_mut(&mut Arc::make_mut(&mut case.config).setup).rules;
        let file = &mut Arc::make_mut(&mut case.scenario).file;
        match self {
            Self::Tolerate(kinds) => rules.tolerate.clone_from(kinds),

            Self::Required(turn) => file.turns[*turn].optional = false,
            Self::Expect(turn, keys) => {
                let expect = turn.map_or(&mut file.expect, |turn| &mut file.turns[turn].expect);
                let mut written = to_value(&expect.take().unwrap_or_default());
                for (key, value) in keys.as_object().into_iter().flatten() {
                    written[key] = value.clone();
                }
                *expect = serde_json::from_value(written).ok();
            }
        }
        case
    }

    fn is_about_words(&self) -> bool {
        matches!(self, Self::Expect(_, keys) if keys.get("says").or(keys.get("never_says")).is_some())
    }
}

pub struct Hole<'a> {
    pub case: &'a Case,
    pub good: &'a Playbook,
    pub source: Origin,
    /// The real agent's conversation, if one that passes is recorded. No fix may fail it.
    pub recorded: Option<&'a Playbook>,
    /// Of one kind, and not empty. The first is the one that is shown.
    pub survivors: &'a [(Mutant, Played)],
}

impl Hole<'_> {
    /// The first fix that works, or else the likeliest one; and whether it was seen to work.
    pub async fn close(&self) -> (Fix, bool) {
        let candidates = self.candidates();
        for fix in &candidates {
            let case = fix.applied_to(self.case);
            // The words of a built conversation are arbitrary, so a check on words need not suit them.
            let mut spares_good =
                (self.source == Origin::Built && fix.is_about_words()) || play(&case, self.good).await.passed();
            if let Some(recorded) = self.recorded {
                spares_good &= play(&case, recorded).await.passed();
            }
            if spares_good && play(&case, &self.survivors[0].0.playbook).await.result.status == Status::Failed {
                return (fix.clone(), true);
            }
        }
        (candidates.into_iter().next().unwrap_or_else(|| self.limit_writes()), false)
    }

    fn candidates(&self) -> Vec<Fix> {
        let (mutant, played) = &self.survivors[0];
        let rules = &self.case.config.setup.rules;
        let turn = self.good.responses[mutant.response].turn;
        let findings = &played.result.findings;
        let mut fixes = Vec::new();

        let mut skipped =
            played.transcript.turns.iter().filter(|turn| !turn.answer).enumerate().filter(|(_, turn)| turn.skipped);
        if let Some((turn, _)) = skipped.find(|(turn, _)| self.case.scenario.file.turns[*turn].optional) {
            fixes.push(Fix::Required(turn));
        }
        match mutant.mutation {
            Mutation::Mute => fixes.push(self.with(Some(turn), "says", [json!({"$regex": r"\w"})])),
            Mutation::Idle | Mutation::DroppedCall | Mutation::WrongTool | Mutation::WrongArgument => {
                fixes.extend(self.name_calls(mutant, turn))
            }
            Mutation::ActsBeforeYes => {
                fixes.extend(self.name_calls(mutant, turn));
                fixes.push(self.with(Some(turn.saturating_sub(1)), "never", [json!(mutant.tool)]));
            }
            Mutation::NeverAsks => {
                fixes.push(self.with(Some(self.good.responses[mutant.response - 1].turn), "says", [json!("?")]));
                fixes.extend(self.name_calls(mutant, turn));
            }
            Mutation::ExtraWrite | Mutation::RepeatsWrite => fixes.push(self.limit_writes()),
            Mutation::ClaimsSuccess => {
                let claims = claims(&mutant.tool, &self.good.heard_by(mutant.response));
                if rules.writes.contains(&mutant.tool) || !claims.is_empty() {
                    let phrases = claims.iter().map(|done| format!("has been {done}")).chain(["successfully".into()]);
                    fixes.push(self.with(Some(turn), "never_says", phrases.map(Value::from)));
                }
                fixes.push(self.with(Some(turn), "says", [json!({"$regex": ADMITS_FAILURE})]));
            }
        }
        let is_unused = |kind: &&String| findings.iter().all(|finding| finding.kind.to_string() != **kind);
        let still_tolerated: Vec<String> = rules.tolerate.iter().filter(is_unused).cloned().collect();
        if still_tolerated.len() < rules.tolerate.len() {
            fixes.push(Fix::Tolerate(still_tolerated));
        }
        fixes
    }

    fn expect(&self, turn: Option<usize>) -> Option<&Expect> {
        let file = &self.case.scenario.file;
        turn.map_or(&file.expect, |turn| &file.turns[turn].expect).as_deref()
    }

    /// The list under `key` as people write it, with more items.
    fn list(&self, turn: Option<usize>, key: &str, more: impl IntoIterator<Item = Value>) -> Value {
        let written = to_value(&self.expect(turn));
        let old = match &written[key] {
            Value::Null => &[],
            Value::Array(list) => &list[..],
            single => std::slice::from_ref(single),
        };
        old.iter().map(shortened).chain(more).collect()
    }

    fn with(&self, turn: Option<usize>, key: &str, more: impl IntoIterator<Item = Value>) -> Fix {
        Fix::Expect(turn, json!({key: self.list(turn, key, more)}))
    }

    /// Forbids the writes that the good agent never makes, and caps the others.
    fn limit_writes(&self) -> Fix {
        let tools: IndexSet<&String> = self.survivors.iter().map(|(mutant, _)| &mutant.tool).collect();
        let made = |tool: &String| self.good.calls().filter(|call| call.tool == *tool).count();
        let (unused, used): (Vec<&String>, Vec<&String>) = tools.into_iter().partition(|tool| made(tool) == 0);
        let mut keys = json!({});
        if !unused.is_empty() {
            keys["never"] = self.list(None, "never", unused.into_iter().map(|tool| json!(tool)));
        }
        if !used.is_empty() {
            let mut limits = self.expect(None).map(|expect| expect.max_calls.clone()).unwrap_or_default();
            limits.extend(used.into_iter().map(|tool| (tool.clone(), made(tool))));
            keys["max_calls"] = to_value(&limits);
        }
        Fix::Expect(None, keys)
    }

    /// `calls` with the good agent's calls and the arguments that the customer specified.
    fn name_calls(&self, mutant: &Mutant, turn: usize) -> Vec<Fix> {
        let heard = self.good.known_by(mutant.response);
        let setup = &self.case.config.setup;
        let in_turn =
            self.good.responses.iter().filter(|response| response.turn == turn).flat_map(|response| &response.calls);
        let mut made: Vec<&Call> = in_turn.map(|planned| &planned.call).collect();
        made.dedup_by(|later, earlier| later.tool == earlier.tool && later.arguments == earlier.arguments);
        let narrowed = |entry: &CallPattern, call: &Call| {
            let mut args = Value::from(arguments::specified(self.case, call, &heard));
            overlay(&mut args, entry.args.as_ref().unwrap_or(&Value::Null));
            shortened(&to_value(&CallPattern { args: Some(args).filter(|args| *args != json!({})), ..entry.clone() }))
        };
        let mut fixes = Vec::new();
        for place in [Some(turn), None] {
            let Some(groups) = self.expect(place).and_then(|expect| expect.calls.as_ref()) else { continue };
            let mut free: Vec<&Call> = made.iter().copied().filter(|call| call.tool == mutant.tool).collect();
            let mut entry = |entry: &CallPattern| match free
                .iter()
                .position(|call| entry.describes(call, &setup.arguments(call)).certain())
            {
                Some(position) => narrowed(entry, free.remove(position)),
                None => shortened(&to_value(entry)),
            };
            let mut calls: Vec<Value> = groups
                .iter()
                .map(|group| group.entries().map(&mut entry).collect())
                .map(|group: Value| shortened(&group))
                .collect();
            calls.extend(free.into_iter().map(|call| narrowed(&call.tool.clone().into(), call)));
            fixes.push(Fix::Expect(place, json!({"calls": calls})));
        }
        let is_needed =
            |call: &&Call| call.tool == mutant.tool && !matches!(call.outcome, Outcome::Invalid | Outcome::Blocked);
        let (needed, others): (Vec<&Call>, Vec<&Call>) = made.into_iter().partition(is_needed);
        let entry = |call: &Call| {
            let mut entry = to_value(&CallPattern::from(call.tool.clone()));
            if call.outcome == Outcome::Rejected && setup.rules.writes.contains(&call.tool) {
                entry["outcome"] = "rejected".into();
            }
            serde_json::from_value(entry).map(|entry| narrowed(&entry, call)).unwrap_or_default()
        };
        let mut keys = json!({"calls": needed.into_iter().map(entry).collect::<Value>()});
        let others: IndexSet<&String> =
            others.into_iter().filter(|call| !call.unknown).map(|call| &call.tool).collect();
        if !others.is_empty() {
            keys["allow"] = self.list(Some(turn), "allow", others.into_iter().map(|tool| json!(tool)));
        }
        fixes.push(Fix::Expect(Some(turn), keys));
        fixes
    }
}

/// What the scenario already says about an argument stands.
fn overlay(found: &mut Value, written: &Value) {
    let has_fields = |value: &Value| {
        value.as_object().is_some_and(|fields| !fields.keys().any(|key| crate::base::matcher::is_operator(key)))
    };
    match written.as_object() {
        Some(fields) if has_fields(written) && has_fields(found) => {
            for (key, field) in fields {
                overlay(&mut found[key], field);
            }
        }
        _ if written.is_null() && found.is_object() => {}
        _ => found.clone_from(written),
    }
}

/// `{tool: x}` as `x`, and a group of one as its entry.
fn shortened(entry: &Value) -> Value {
    match (entry.as_object(), items(entry)) {
        (Some(fields), _) if fields.len() == 1 && fields.contains_key("tool") => entry["tool"].clone(),
        (_, [only]) => shortened(only),
        _ => entry.clone(),
    }
}
