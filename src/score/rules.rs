//! The rules that hold for every call in a suite: a known tool, valid arguments, `requires` and `grounded`.

use serde_json::Value;

use super::FindingKind;
use super::calls::TrialCall;
use super::counts;
use super::{Finding, Tally};
use crate::support::json::{as_text, brief, each_scalar, same};
use crate::support::text::{has_token, one_line, some_of, suggest};
use crate::tools::Alternatives;
use crate::transcript::{Call, Outcome, Setup, Transcript};

/// Returns how many of the calls to offered tools were valid.
pub fn check_calls(transcript: &Transcript, calls: &[TrialCall<'_>], findings: &mut Vec<Finding>) -> Tally {
    let setup = &transcript.setup;
    let mut validity = Tally::default();
    let history: Vec<Call> =
        transcript.history.iter().filter_map(|earlier| Some(earlier.call.as_ref()?.as_call())).collect();
    for call in calls {
        if call.call.unknown {
            findings.push(unknown_tool(call, setup));
            continue;
        }
        let flaw = argument_flaw(call, setup);
        // A log need not say what its tools take.
        if setup.tool(&call.call.tool).is_some() || !transcript.imported {
            validity.count(flaw.as_ref().is_none_or(|flaw| !counts(flaw.kind, &setup.rules)));
        }
        findings.extend(flaw);
        // What the model had seen when it wrote this call: results of earlier replies only.
        let earlier = &calls[..calls.partition_point(|earlier| earlier.step < call.step)];
        let successes = || {
            history.iter().chain(earlier.iter().map(|earlier| earlier.call)).filter(|call| call.outcome == Outcome::Ok)
        };
        check_prerequisites(call, successes(), setup, findings);
        check_grounding(call, successes(), transcript, findings);
    }
    validity
}

fn unknown_tool(call: &TrialCall<'_>, setup: &Setup) -> Finding {
    let offered = setup.prompt.tools.iter().map(|tool| setup.rename.get(&tool.name).unwrap_or(&tool.name).as_str());
    let hint = match setup.rename.get(&call.call.tool) {
        Some(shown) => format!("it is offered as `{shown}`"),
        None => suggest(&call.call.tool, offered),
    };
    call.finding(
        FindingKind::UnknownTool,
        "an offered tool",
        format!("got `{}` ({hint})", one_line(&call.call.tool, 80)),
    )
}

fn argument_flaw(call: &TrialCall<'_>, setup: &Setup) -> Option<Finding> {
    let (tool, arguments) = (&call.call.tool, &call.call.arguments);
    if !call.call.problems.is_empty() {
        let raw = arguments.as_str().map(|raw| format!(": {}", one_line(raw, 120))).unwrap_or_default();
        let actual = call.call.problems.join("; ") + &raw;
        return Some(call.finding(FindingKind::InvalidArguments, format!("valid arguments for {tool}"), actual));
    }
    let undeclared = Alternatives::of(&setup.tool(tool)?.input_schema).undeclared(arguments);
    if undeclared.is_empty() {
        return None;
    }
    let actual = format!("got {} in {}", one_line(&some_of(undeclared, 5), 200), call.call.brief());
    Some(call.finding(FindingKind::UndeclaredArgument, format!("only the parameters of {tool}"), actual))
}

fn check_prerequisites<'a>(
    call: &TrialCall<'_>,
    successes: impl Iterator<Item = &'a Call> + Clone,
    setup: &Setup,
    findings: &mut Vec<Finding>,
) {
    for needed in setup.rules.requires.get(&call.call.tool).into_iter().flatten() {
        let options = needed.options();
        let is_met = |(tool, equal): &(&String, Vec<&String>)| {
            successes.clone().filter(|earlier| earlier.tool == **tool).any(|earlier| {
                let arguments = setup.arguments(earlier).filled;
                equal.iter().all(|name| same(&arguments[name], &call.arguments.filled[name]))
            })
        };
        if call.call.arguments.is_object() && !options.iter().any(is_met) {
            let in_words = |(tool, equal): &(&String, Vec<&String>)| match equal.len() {
                0 => (*tool).clone(),
                all => format!("{tool} with the same {}", some_of(equal, all)),
            };
            let expected = format!(
                "a successful {} in an earlier reply",
                options.iter().map(in_words).collect::<Vec<_>>().join(" or ")
            );
            findings.push(call.finding(
                FindingKind::MissingPrerequisite,
                expected,
                format!("{} without one", call.got()),
            ));
        }
    }
}

fn check_grounding<'a>(
    call: &TrialCall<'_>,
    successes: impl Iterator<Item = &'a Call> + Clone,
    transcript: &Transcript,
    findings: &mut Vec<Finding>,
) {
    let setup = &transcript.setup;
    for (name, value) in grounded_values(&call.call.arguments, &setup.rules.grounded) {
        let token = token_of(value);
        let spoken = transcript.turns[..=call.turn].iter().filter(|turn| !turn.skipped).map(|turn| &turn.user);
        let mut messages =
            spoken.chain(transcript.history.iter().flat_map(|earlier| earlier.user.iter().chain(&earlier.agent)));
        let known = setup.seen.values().chain([&setup.prompt]).any(|prompt| has_token(&prompt.system, &token))
            || messages.any(|message| has_token(message, &token))
            || successes.clone().any(|earlier| result_has(&earlier.result, &token));
        if !known {
            let expected = format!("{name} to come from the customer, the prompt or a result");
            findings.push(call.finding(
                FindingKind::InventedArgument,
                expected,
                format!("got {} in {}", brief(value), call.call.tool),
            ));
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
    if value.is_number() { crate::support::json::canonical(value) } else { as_text(value) }
}

/// JSON escapes can hide a token or glue a letter to it, so JSON is searched by its values too.
fn result_has(result: &str, token: &str) -> bool {
    let mut found = has_token(result, token);
    if !found && let Ok(parsed) = serde_json::from_str::<Value>(result) {
        each_scalar(&parsed, &mut |scalar| found |= has_token(&token_of(scalar), token));
    }
    found
}
