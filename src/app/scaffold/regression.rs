//! A logged conversation as a scenario: the same customer, the same tool results, and the
//! calls that were sound as expectations.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use crate::base::language::question::asks;

use crate::base::support::json::canonical;
use crate::base::support::text::{count, one_line};
use crate::base::tools::Tool;
use crate::evaluate::score::TrialResult;
use crate::evaluate::transcript::{Call, Consent, Outcome, Transcript};

/// The state key that holds the log's results. As data, nothing in them is ever read as a template.
const LOGGED: &str = "logged_calls";

/// Where the suite has a system prompt, that is the one under test, and the logged one must not replace it.
pub fn scenario(transcript: &Transcript, result: &TrialResult, suite_has_system: bool) -> Value {
    let mut scenario =
        json!({"name": format!("Conversation {} from {}", transcript.scenario, transcript.file), "tags": ["imported"]});
    if !suite_has_system && !transcript.setup.prompt.system.is_empty() {
        scenario["system"] = transcript.setup.prompt.system.as_str().into();
    }
    scenario["turns"] = turns(transcript, result).into();
    let (logged, tools) = backend(transcript);
    if !logged.is_empty() {
        scenario["backend"] = json!({"tools": tools});
        scenario["state"] = json!({LOGGED: logged});
    }
    scenario
}

/// Gives each tool that the log calls and does not define the parameters that its calls show.
pub fn define_called_tools(transcript: &mut Transcript) {
    let mut tools: IndexMap<String, Tool> = IndexMap::new();
    for call in transcript.calls().filter(|call| !call.unknown && transcript.setup.tool(&call.tool).is_none()) {
        let new = || Tool { input_schema: json!({"type": "object", "properties": {}}), ..Tool::named(&call.tool) };
        let tool = tools.entry(call.tool.clone()).or_insert_with(new);
        for name in call.arguments.as_object().into_iter().flat_map(Map::keys) {
            tool.input_schema["properties"][name] = json!({});
        }
    }
    if !tools.is_empty() {
        Arc::make_mut(&mut Arc::make_mut(&mut transcript.setup).prompt.tools).extend(tools.into_values());
    }
}

fn pattern(call: &Call) -> Value {
    let args = call.firm_arguments();
    if args.is_empty() { call.tool.as_str().into() } else { json!({"tool": call.tool, "args": args}) }
}

fn turns(transcript: &Transcript, result: &TrialResult) -> Vec<Value> {
    let writes = &transcript.setup.rules.writes;
    let reads: IndexSet<&String> = transcript
        .calls()
        .filter(|call| !call.unknown && !writes.contains(&call.tool))
        .map(|call| &call.tool)
        .collect();
    let mut turns = Vec::new();
    let mut number = 0;
    let mut unanswered = String::new();
    let mut was_asked = true;
    for turn in &transcript.turns {
        let mut calls = Vec::new();
        let mut confirms = Vec::new();
        let mut allow = reads.clone();
        for call in turn.steps.iter().flat_map(|step| &step.calls) {
            number += 1;
            let is_sound = !result.findings.iter().any(|finding| finding.call == Some(number));
            let is_new = !calls.contains(&pattern(call));
            let consent = call.inferred.as_ref().map(|inferred| inferred.consent);
            if is_sound
                && (is_new || (call.outcome == Outcome::Ok && writes.contains(&call.tool)))
                && consent != Some(Consent::Unclear)
            {
                // A call that failed is allowed, but not expected.
                if matches!(call.outcome, Outcome::Ok | Outcome::Empty) {
                    calls.push(pattern(call))
                } else {
                    allow.extend([&call.tool])
                }
            }
            if consent == Some(Consent::Confirmed)
                && call.problems.is_empty()
                && !call.unknown
                && (call.outcome == Outcome::Ok || !confirms.contains(&pattern(call)))
            {
                confirms.push(pattern(call));
            }
        }
        unanswered = [unanswered.as_str(), &turn.user].join("\n").trim().to_owned();
        if turn.steps.is_empty() || unanswered.is_empty() {
            continue;
        }
        let mut written = json!({"user": std::mem::take(&mut unanswered)});
        if !confirms.is_empty() {
            written["confirms"] = confirms.into();
            if !was_asked {
                written["volunteered"] = true.into();
            }
        }
        was_asked = asks(&turn.agent_text());
        written["expect"] = json!({"calls": calls});
        if !allow.is_empty() {
            written["expect"]["allow"] = json!(allow);
        }
        turns.push(written);
    }
    turns
}

fn backend(transcript: &Transcript) -> (Vec<Value>, Map<String, Value>) {
    let mut logged = Vec::new();
    let mut steps: IndexMap<&String, Vec<Value>> = IndexMap::new();
    let mut repeats: IndexMap<(&String, String), usize> = IndexMap::new();
    let is_valid = |call: &&Call| call.problems.is_empty() && transcript.setup.tool(&call.tool).is_some();
    for call in transcript.calls().filter(is_valid) {
        let args = transcript.setup.arguments(call).filled;
        let entry = format!("state.{LOGGED}[{}]", logged.len());
        let repeat = repeats.entry((&call.tool, canonical(&args))).and_modify(|repeat| *repeat += 1).or_default();
        let when = if *repeat > 0 { format!(" and repeat >= {repeat}") } else { String::new() };
        let mut step =
            json!({"if": format!("args == {entry}.args{when}"), "returns": format!("{{{{ {entry}.result }}}}")});
        if call.outcome != Outcome::Ok {
            step["outcome"] = json!(call.outcome);
        }
        // The first matching step wins, so later results go first. The latest then answers any further repeat.
        steps.entry(&call.tool).or_default().insert(0, step);
        logged.push(json!({"tool": call.tool, "args": args, "result": call.result}));
    }
    let tool = |(name, mut steps): (&String, Vec<Value>)| {
        steps.push(json!({"fail": "Nothing was found for these arguments."}));
        let mut tool = json!({"steps": steps});
        if transcript.setup.rules.writes.contains(name) {
            tool["writes"] = true.into();
        }
        (name.clone(), tool)
    };
    (logged, steps.into_iter().map(tool).collect())
}

/// A comment on what the logged agent did that the scenario does not expect.
pub fn preface(transcript: &Transcript, result: &TrialResult) -> String {
    let findings = result.findings.iter().map(|finding| finding.in_full());
    let unclear = result.destructive_calls.iter().filter(|call| call.consent == Consent::Unclear);
    let doubts = unclear.map(|call| {
        format!(
            "step {}: consent for {} is unclear; if it was given, add it to `confirms` and `calls`",
            call.step, call.tool
        )
    });
    let lines: String = findings.chain(doubts).map(|line| format!("#   {}\n", one_line(&line, 200))).collect();
    let lead = format!(
        "# The expectations are the sound calls of the logged agent ({} in the log). Check them.\n",
        count(transcript.calls().count(), "call")
    );
    if lines.is_empty() {
        lead
    } else {
        format!("{lead}# These were left out, so an agent that does the same fails:\n{lines}")
    }
}
