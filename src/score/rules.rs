//! The rules that hold for every call in a suite: a known tool, valid arguments, `requires` and `grounded`.

use serde_json::Value;

use super::calls::Seen;
use crate::results::Finding;
use crate::support::json::{as_text, brief, each_scalar, same};
use crate::support::text::{has_token, one_line, suggest};
use crate::transcript::{FindingKind, Outcome, Prerequisite, Transcript};

pub fn check_calls(transcript: &Transcript, seen: &[Seen<'_>], findings: &mut Vec<Finding>) {
    let setup = &transcript.setup;
    for call in seen {
        if call.call.unknown {
            let offered =
                setup.prompt.tools.iter().map(|tool| setup.rename.get(&tool.name).unwrap_or(&tool.name).as_str());
            let message = format!(
                "expected an offered tool; got `{}` ({})",
                one_line(&call.call.tool, 80),
                setup
                    .rename
                    .get(&call.call.tool)
                    .map_or_else(|| suggest(&call.call.tool, offered), |shown| format!("it is offered as `{shown}`"))
            );
            findings.push(call.finding(FindingKind::UnknownTool, message));
            continue;
        }
        if !call.call.problems.is_empty() {
            let raw = call.call.arguments.as_str().map(|raw| format!(": {}", one_line(raw, 120))).unwrap_or_default();
            let message =
                format!("expected valid arguments for {}; {}{raw}", call.call.tool, call.call.problems.join("; "));
            findings.push(call.finding(FindingKind::InvalidArguments, message));
        }
        // What the model had seen when it wrote this call: results of earlier replies only.
        let successes = || {
            seen.iter()
                .take_while(|earlier| earlier.step < call.step)
                .filter(|earlier| earlier.call.outcome == Outcome::Ok)
        };
        for needed in setup.rules.requires.get(&call.call.tool).into_iter().flatten() {
            if call.call.arguments.is_object() && !successes().any(|earlier| fulfils(earlier, needed, call)) {
                let equal = if needed.same.is_empty() {
                    String::new()
                } else {
                    format!(" with the same {}", needed.same.join(", "))
                };
                let message = format!(
                    "expected a successful {}{equal} in an earlier reply; got {} without one",
                    needed.tool,
                    call.call.brief()
                );
                findings.push(call.finding(FindingKind::MissingPrerequisite, message));
            }
        }
        for (name, value) in grounded_values(&call.call.arguments, &setup.rules.grounded) {
            let token = token_of(value);
            let mut messages =
                transcript.turns[..=call.turn].iter().filter(|turn| !turn.skipped).map(|turn| &turn.user);
            let known = has_token(&setup.prompt.system, &token)
                || messages.any(|message| has_token(message, &token))
                || successes().any(|earlier| result_has(&earlier.call.result, &token));
            if !known {
                let message = format!(
                    "expected {name} to come from the customer, the prompt or a result; got {} in {}",
                    brief(value),
                    call.call.tool
                );
                findings.push(call.finding(FindingKind::InventedArgument, message));
            }
        }
    }
}

fn fulfils(earlier: &Seen<'_>, needed: &Prerequisite, call: &Seen<'_>) -> bool {
    let agree = |name: &String| same(&earlier.with_defaults[name], &call.with_defaults[name]);
    earlier.call.tool == needed.tool && needed.same.iter().all(agree)
}

/// Every string and number under a grounded name, at any depth.
fn grounded_values<'a>(arguments: &'a Value, names: &[String]) -> Vec<(&'a str, &'a Value)> {
    let mut found = Vec::new();
    match arguments {
        _ if names.is_empty() => {}
        Value::Array(list) => list.iter().for_each(|item| found.extend(grounded_values(item, names))),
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
