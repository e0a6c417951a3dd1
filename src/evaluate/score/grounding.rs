//! `grounded`: an id must come from the customer, the prompt or a result.

use serde_json::Value;

use super::calls::TrialCall;
use super::{Finding, FindingKind};
use crate::base::support::json::{as_text, brief, canonical, each_scalar};
use crate::base::support::tokens::{TokenIndex, has_token};
use crate::evaluate::transcript::{Call, FaultKind, Outcome, Transcript};

/// What the model has been told so far. A text is indexed only when the newer ones lack a token.
#[derive(Default)]
struct Told<'a> {
    index: TokenIndex,
    messages: Vec<&'a str>,
    results: Vec<&'a str>,
}

impl Told<'_> {
    fn has(&mut self, token: &str) -> bool {
        while !self.index.has(token) {
            if let Some(message) = self.messages.pop() {
                self.index.add(message);
                continue;
            }
            let Some(result) = self.results.pop() else { return false };
            self.index_result(result);
        }
        true
    }

    fn index_result(&mut self, result: &str) {
        self.index.add(result);
        // JSON escapes can hide a token or glue a letter to it, so JSON is searched by its values too.
        if let Ok(parsed) = serde_json::from_str::<Value>(result) {
            each_scalar(&parsed, &mut |scalar| self.index.add(&token_of(scalar)));
        }
    }
}

/// Checks calls in their order.
pub struct Grounding<'a> {
    transcript: &'a Transcript,
    told: Told<'a>,
    turns_told: usize,
    calls_told: usize,
}

impl<'a> Grounding<'a> {
    pub fn new(transcript: &'a Transcript) -> Self {
        let mut grounding = Self { transcript, told: Told::default(), turns_told: 0, calls_told: 0 };
        for earlier in &transcript.history {
            grounding.told.messages.extend(earlier.user.iter().chain(&earlier.agent).map(String::as_str));
            let call = earlier.call.as_ref().map(|call| call.as_call());
            if let Some(call) = call.filter(|call| call.outcome == Outcome::Ok) {
                grounding.told.index_result(&call.result);
            }
        }
        grounding
    }

    /// `earlier` are the calls whose results the model had seen.
    pub fn check(&mut self, call: &TrialCall<'_>, earlier: &[TrialCall<'a>], findings: &mut Vec<Finding>) {
        let setup = &self.transcript.setup;
        let turns = &self.transcript.turns[self.turns_told..=call.turn];
        self.told.messages.extend(turns.iter().filter(|turn| !turn.skipped).map(|turn| turn.user.as_str()));
        // Half a result tells what it holds. An error may only repeat what the model sent.
        let tells = |call: &Call| call.outcome == Outcome::Ok || call.fault == Some(FaultKind::Malformed);
        let successes = earlier[self.calls_told..].iter().filter(|earlier| tells(earlier.call));
        self.told.results.extend(successes.map(|earlier| earlier.call.result.as_str()));
        self.turns_told = call.turn + 1;
        self.calls_told = earlier.len();
        for (name, value) in grounded_values(&call.call.arguments, &setup.rules.grounded) {
            let token = token_of(value);
            let mut prompts = setup.seen.values().chain([&setup.prompt]);
            if !self.told.has(&token) && !prompts.any(|prompt| has_token(&prompt.system, &token)) {
                let expected = format!("{name} to come from the customer, the prompt or a result");
                let actual = format!("got {} in {}", brief(value), call.call.tool);
                findings.push(call.finding(FindingKind::InventedArgument, expected, actual));
            }
        }
    }
}

/// Every string and number under a grounded name, at any depth.
fn grounded_values<'a>(arguments: &'a Value, names: &[String]) -> Vec<(&'a str, &'a Value)> {
    let mut found = Vec::new();
    match arguments {
        _ if names.is_empty() => {}
        Value::Array(list) => found.extend(list.iter().flat_map(|item| grounded_values(item, names))),
        Value::Object(map) => {
            for (name, value) in map {
                if names.contains(name) {
                    each_scalar(value, &mut |scalar| found.push((name.as_str(), scalar)));
                } else {
                    found.extend(grounded_values(value, names));
                }
            }
        }
        _ => {}
    }
    found
}

fn token_of(value: &Value) -> String {
    if value.is_number() { canonical(value) } else { as_text(value) }
}
