//! The rules that hold for every call in a suite: a known tool, valid arguments, `requires` and `grounded`.

use super::calls::TrialCall;
use super::grounding::Grounding;
use super::{Finding, FindingKind, Tally};
use crate::base::support::json::same;
use crate::base::support::text::{one_line, some_of, suggest};
use crate::base::tools::Alternatives;
use crate::evaluate::transcript::{Call, Outcome, Setup, Transcript};

/// Returns how many of the calls to offered tools were valid.
pub fn check_calls(transcript: &Transcript, calls: &[TrialCall<'_>], findings: &mut Vec<Finding>) -> Tally {
    let setup = &transcript.setup;
    let mut validity = Tally::default();
    let history: Vec<Call> =
        transcript.history.iter().filter_map(|earlier| Some(earlier.call.as_ref()?.as_call())).collect();
    let mut grounding = Grounding::new(transcript);
    for call in calls {
        if call.call.unknown {
            findings.push(unknown_tool(call, setup));
            continue;
        }
        let flaw = argument_flaw(call, setup);
        // A log need not say what its tools take.
        if setup.tool(&call.call.tool).is_some() || !transcript.imported {
            validity.count(flaw.is_none());
        }
        findings.extend(flaw);
        // What the model had seen when it wrote this call: results of earlier replies only.
        let earlier = &calls[..calls.partition_point(|earlier| earlier.step < call.step)];
        let newest_first = earlier.iter().rev().map(|earlier| earlier.call).chain(&history);
        check_prerequisites(call, newest_first.filter(|call| call.outcome == Outcome::Ok), setup, findings);
        grounding.check(call, earlier, findings);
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
    let tool = &call.call.tool;
    let arguments = &call.call.arguments;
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
