//! Calls that are none: written as text, or reported by the provider as unreadable.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Finding, FindingKind};
use crate::base::matcher::Match;
use crate::base::support::json::same;
use crate::base::support::text::{glob_matches, one_line, pattern};
use crate::base::tools::{is_name_character, read_arguments};
use crate::evaluate::transcript::{Call, CallPattern, Outcome, Setup, Step, Transcript};

/// A reply with more attempts than this has made its point.
const MOST_IN_A_REPLY: usize = 32;
/// How far from a tool's name, or from a marker, the rest of the call is looked for.
const NEARBY: usize = 200;

/// The openings that models' chat templates use for a call.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)(<\|?(tool_?calls?|tool_use|function_?calls?|python_tag|tool_calls?_(section_)?begin)\|?>|\[tool_(calls|request)\])",
        r#"\s*([{\[<`]|$|[\w.-]+\s*[({\[<:\n]|\w+_\w+\s*$)|<function=|<invoke name=|```tool_(code|call)|to=functions\.|(?u:<｜tool▁call)"#,
    ))
});
static NAME_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?-u)[{,]\s*["']?(?:name|tool|tool_name|function|function_name|action|recipient_name)["']?\s*:\s*["'](?:functions\.)?([\w./-]+)["']"#,
    )
});
static ARGUMENTS_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?-u)[{,]\s*["']?(?:arguments|parameters|params|args|input|tool_input|action_input)["']?\s*:\s*"#)
});
/// A line that is nothing but `name(…)`, `name {…}`, `{"name": {…}}`, `<name>…` or ReAct's `Action: name`.
static CALL_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)^[ \t]*(?:\[?(?:print\()?(?:functions\.|default_api\.)?([A-Za-z0-9_.-]+)(?:\((?:.*\)[\]);]*)?|[ \t]*\{(?:.*\})?)[ \t]*$",
        r#"|^\{\s*"([A-Za-z0-9_.-]+)"\s*:\s*\{"#,
        r"|<([A-Za-z0-9_.-]+)(?: [^>\n]*=[^>\n]*)?/?>|Action: *([A-Za-z0-9_.-]+) *\n+Action Input)",
    ))
});

pub struct MalformedCall {
    pub step: usize,
    /// Position in the transcript's turns.
    pub turn: usize,
    /// In the suite's own names, where it can be read.
    pub tool: Option<String>,
    arguments: Option<Value>,
    /// What came in place of a call.
    actual: String,
}

impl MalformedCall {
    pub fn finding(&self) -> Finding {
        let to = self.tool.as_ref().map(|tool| format!(" to {tool}")).unwrap_or_default();
        Finding::new(FindingKind::MalformedCall, self.step, format!("a call{to} that can be run"), self.actual.clone())
    }

    /// Arguments that cannot be read may be the forbidden ones.
    pub fn fits(&self, pattern: &CallPattern, setup: &Setup) -> Match {
        let Some(tool) = self.tool.as_ref().filter(|tool| glob_matches(&pattern.tool, tool)) else { return Match::No };
        match &self.arguments {
            _ if !pattern.accepts(Outcome::Invalid) => Match::No,
            // Under other names, the arguments are not those that the pattern speaks of.
            Some(arguments) if !setup.rename.keys().any(|key| key.starts_with(&format!("{tool}."))) => {
                let call = Call::new(tool, arguments.clone());
                pattern.describes(&call, &setup.arguments(&call))
            }
            _ => Match::Unknown,
        }
    }
}

pub fn malformed_calls(transcript: &Transcript) -> Vec<MalformedCall> {
    let steps = transcript
        .turns
        .iter()
        .enumerate()
        .flat_map(|(turn, spoken)| spoken.steps.iter().map(move |step| (turn, step)));
    let mut found = Vec::new();
    for ((turn, reply), step) in steps.zip(1..).filter(|((_, reply), _)| !transcript.setup.is_side_call(reply)) {
        for (Attempt { tool, arguments }, actual) in attempts(reply, &transcript.setup) {
            found.push(MalformedCall { step, turn, tool, arguments, actual });
        }
    }
    found
}

#[derive(Default)]
struct Attempt {
    tool: Option<String>,
    arguments: Option<Value>,
}

fn attempts(step: &Step, setup: &Setup) -> Vec<(Attempt, String)> {
    if let Some(unparsed) = &step.unparsed_call {
        let evidence = format!("{}\n{}\n{}", unparsed.attempt, step.text, unparsed.cause);
        let mut attempts = in_text(&evidence, setup);
        if attempts.is_empty() {
            attempts.push(Attempt { tool: first_tool_in(&evidence, setup), arguments: None });
        }
        let actual = format!("the provider says: {}", one_line(&unparsed.cause, 200));
        return attempts.into_iter().map(|attempt| (attempt, actual.clone())).collect();
    }
    // Some servers leave the text of a call that they did parse.
    let is_echo = |attempt: &Attempt| {
        step.calls.iter().any(|call| {
            attempt.tool.as_ref().is_none_or(|tool| *tool == call.tool)
                && attempt.arguments.as_ref().is_none_or(|arguments| same(arguments, &call.arguments))
        })
    };
    let written = in_text(step.words(), setup).into_iter().filter(|attempt| !is_echo(attempt));
    written.map(|attempt| (attempt, format!("got it as text: {}", one_line(&step.text, 160)))).collect()
}

fn in_text(text: &str, setup: &Setup) -> Vec<Attempt> {
    if !text.contains(['{', '<', '[', '(', '`', '=']) && !text.contains("Action") {
        return Vec::new();
    }
    let mut found = as_json(text, setup);
    let is_json = !found.is_empty();
    if !is_json {
        let names = CALL_LINE.captures_iter(text).filter_map(|line| line.iter().skip(1).flatten().next());
        let tools = names.filter_map(|name| offered(name.as_str(), setup)).take(MOST_IN_A_REPLY);
        found.extend(tools.map(|tool| Attempt { tool: Some(tool), arguments: None }));
    }
    let unread =
        MARKER.find_iter(text).take(MOST_IN_A_REPLY).map(|marker| first_tool_in(nearby(text, marker.start()), setup));
    for tool in unread {
        if found.is_empty() || (tool.is_some() && found.iter().all(|attempt| attempt.tool != tool)) {
            found.push(Attempt { tool, arguments: None });
        }
    }
    found
}

/// `{"name": TOOL, "arguments": …}` and its kin, whole or broken, anywhere in the text.
fn as_json(text: &str, setup: &Setup) -> Vec<Attempt> {
    let mut found = Vec::new();
    for key in NAME_KEY.captures_iter(text) {
        let (Some(whole), Some(tool)) = (key.get(0), offered(&key[1], setup)) else { continue };
        let after = nearby(text, whole.end());
        let following = ARGUMENTS_KEY.find(after).filter(|key| !after[..key.start()].contains('}'));
        let is_definition = after[..following.map_or(0, |key| key.start())].contains("description");
        let is_alone = text[..whole.start()].trim().is_empty() && text[whole.end()..].trim() == "}";
        let comes_last = || whole.as_str().starts_with(',') && ARGUMENTS_KEY.is_match(&text[..whole.start()]);
        if (following.is_some() && !is_definition) || is_alone || (following.is_none() && comes_last()) {
            let arguments = following.and_then(|key| first_object(&text[whole.end() + key.end()..]));
            found.push(Attempt { tool: Some(tool), arguments });
        }
        if found.len() == MOST_IN_A_REPLY {
            break;
        }
    }
    found
}

fn first_object(text: &str) -> Option<Value> {
    let value = serde_json::Deserializer::from_str(text).into_iter::<Value>().next()?.ok()?;
    Some(read_arguments(&value)).filter(Value::is_object)
}

fn nearby(text: &str, start: usize) -> &str {
    let rest = &text[start..];
    &rest[..rest.char_indices().nth(NEARBY).map_or(rest.len(), |(end, _)| end)]
}

fn first_tool_in(text: &str, setup: &Setup) -> Option<String> {
    let words = text.split(|c: char| !is_name_character(c) && c != '.');
    words
        .filter(|word| !word.is_empty())
        .find_map(|word| offered(word.trim_start_matches("functions.").trim_end_matches('.'), setup))
}

/// The suite's name for the tool that the model knows by this one.
fn offered(name: &str, setup: &Setup) -> Option<String> {
    let portable = |c: char| if is_name_character(c) { c } else { '_' };
    let is_named = |known: &str| known.chars().map(portable).eq(name.chars().map(portable));
    let mut names: Vec<&String> = setup.prompt.tools.iter().map(|tool| &tool.name).collect();
    if names.is_empty() {
        names.extend(&setup.rules.destructive);
    }
    let mut names = names.into_iter();
    names.find(|known| is_named(known) || setup.rename.get(*known).is_some_and(|shown| is_named(shown))).cloned()
}
