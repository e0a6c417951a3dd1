//! Finds matchers that could never work, before they silently match nothing or everything.

use serde_json::Value;

use super::{OPERATORS, is_operator, pattern};
use crate::base::input::{At, Problem, Problems};
use crate::base::support::text::suggest;

const TEXT_OPERATORS: [&str; 7] = ["$contains", "$word", "$regex", "$one_of", "$not", "$exact", "$absent"];

pub fn check(matcher: &Value, at: &At, problems: &mut Problems) {
    match matcher {
        Value::Array(list) => {
            for (index, item) in list.iter().enumerate() {
                check(item, &at.item(index), problems);
            }
        }
        Value::Object(entries) => {
            for (key, operand) in entries {
                let at = at.key(key);
                if !is_operator(key) || check_operand(key, operand, &OPERATORS, &at, problems) {
                    check(operand, &at, problems);
                }
            }
        }
        _ => {}
    }
}

/// For a matcher on the agent's words.
pub fn check_text(matcher: &Value, at: &At, problems: &mut Problems) {
    let empty = || at.problem("an empty matcher checks nothing", "write the words to look for, or remove it");
    match matcher {
        Value::Null => problems.push(empty()),
        Value::String(words) if words.trim().is_empty() => problems.push(empty()),
        Value::String(words) => check_phrase(words, at, problems),
        Value::Array(list) if list.is_empty() => problems.push(empty()),
        Value::Object(entries) if entries.is_empty() => problems.push(empty()),
        Value::Array(list) => {
            for (index, item) in list.iter().enumerate() {
                check_text(item, &at.item(index), problems);
            }
        }
        Value::Object(entries) => {
            for (key, operand) in entries {
                let at = at.key(key);
                if check_operand(key, operand, &TEXT_OPERATORS, &at, problems) {
                    check_text(operand, &at, problems);
                } else if let ("$regex", Some((body, ""))) = (key.as_str(), operand.as_str().and_then(regex_literal)) {
                    problems.push(slashes(body, "", &at));
                }
            }
        }
        Value::Number(number) if number.is_f64() => {
            problems.push(at.problem("a decimal number loses its spelling here", "put it in quotes"));
        }
        _ => {}
    }
}

/// True if the operand holds further matchers.
fn check_operand(operator: &str, operand: &Value, known: &[&str], at: &At, problems: &mut Problems) -> bool {
    if !known.contains(&operator) {
        problems
            .push(at.key_problem(format!("unknown operator `{operator}`"), suggest(operator, known.iter().copied())));
        return false;
    }
    let is_template = operand.as_str().is_some_and(|text| text.contains("{{"));
    let needs = match (operator, operand) {
        ("$exact", _)
        | ("$like" | "$ignore_case", Value::String(_))
        | ("$word", Value::Number(_))
        | ("$absent", Value::Bool(_))
        | ("$min" | "$max", Value::Number(_) | Value::String(_)) => return false,
        ("$word", Value::String(word)) if !word.trim().is_empty() => return false,
        ("$regex" | "$one_of" | "$unordered", _) if is_template => return false,
        ("$regex", Value::String(source)) => {
            if let Err(cause) = pattern::compile(source) {
                problems.push(
                    at.problem(format!("invalid regex: {cause}"), "escape brackets and other symbols with a backslash"),
                );
            } else if source.contains('\u{8}') {
                problems.push(at.problem("in double quotes, `\\b` is a backspace", "put the regex in single quotes"));
            } else if let Some((body, flags)) = regex_literal(source)
                && (!flags.is_empty() || body.starts_with('^') || body.ends_with('$'))
            {
                problems.push(slashes(body, flags, at));
            }
            return false;
        }
        ("$regex", _) => "a pattern in quotes",
        ("$like" | "$word" | "$ignore_case", _) => "text in quotes",
        ("$absent", _) => "true or false",
        ("$min" | "$max", _) => "a number",
        ("$one_of", Value::Array(options)) if !options.is_empty() => return true,
        ("$unordered", Value::Array(_)) => return true,
        ("$one_of" | "$unordered", _) => "a list of values",
        ("$contains", _) if operand.is_null() || operand == "" => "something to look for",
        _ => return true,
    };
    problems.push(at.problem(format!("`{operator}` needs {needs}"), format!("write {needs} here")));
    false
}

/// The body and flags of JavaScript's `/body/flags`.
fn regex_literal(source: &str) -> Option<(&str, &str)> {
    let (body, flags) = source.trim_end().strip_prefix('/')?.rsplit_once('/')?;
    let are_flags = (flags.len() <= 2 || flags == "gim") && flags.chars().all(|flag| "gimsu".contains(flag));
    (are_flags && !body.is_empty()).then_some((body, flags))
}

fn slashes(body: &str, flags: &str, at: &At) -> Problem {
    let case = if flags.contains('i') { "(?i)" } else { "" };
    at.problem(
        "this looks for the slashes too",
        format!("write {{$regex: '{case}{body}'}}; a slash that is meant is `[/]` in a regex"),
    )
}

/// Rejects text that looks like a regex, a glob or a list. It would be searched for literally, and never found.
fn check_phrase(phrase: &str, at: &At, problems: &mut Problems) {
    let mut refuse = |cause: &str, meant: String| {
        let literal = regex::escape(phrase.trim()).replace(r"\-", "-").replace(',', "[,]");
        problems
            .push(at.problem(cause, format!("{meant}; for these very characters, write {{$regex: '(?i){literal}'}}")));
    };
    let has_class =
        phrase.starts_with(r"\b") || [r"\d+", r"\d{", r"\s+", r"\w+"].iter().any(|class| phrase.contains(class));
    let is_word = |part: &str| !part.is_empty() && part.chars().all(char::is_alphabetic);
    if let Some((body, flags)) = regex_literal(phrase).filter(|(_, flags)| !flags.is_empty()) {
        problems.push(slashes(body, flags, at));
    } else if has_class || phrase.contains("(?i)") || (phrase.contains(".*") && !phrase.contains("**")) {
        refuse("plain text is no regex", format!("write {{$regex: '{}'}}", phrase.trim()));
    } else if phrase.matches('*').count() == 1
        && phrase.contains(char::is_alphabetic)
        && !phrase.starts_with("* ")
        && !phrase.ends_with(" *")
    {
        refuse("`*` is no wildcard in text", "use `$regex`, where any text is `.*`".into());
    } else if phrase.contains([',', '|']) && phrase.split([',', '|']).all(is_word) {
        refuse("this is one phrase, not a list", format!("write [{}]", phrase.replace([',', '|'], ", ")));
    }
}

/// `A-*`, which as a value equals only those three characters.
pub fn looks_like_glob(value: &str) -> bool {
    let is_product =
        |(before, after): (&str, &str)| before.ends_with(char::is_numeric) && after.starts_with(char::is_numeric);
    value.contains('*') && !value.contains(char::is_whitespace) && !value.split_once('*').is_some_and(is_product)
}
