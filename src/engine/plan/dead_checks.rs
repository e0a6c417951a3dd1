//! Finds matchers on arguments that the tool's schema rules out, at any depth. Under `never` they would pass anything.

use serde_json::Value;

use crate::base::input::{At, Problem};
use crate::base::matcher::{self, is_operator, looks_like_glob};
use crate::base::support::json::{as_text, brief, items, kind_of};
use crate::base::support::text::{some_of, suggest};
use crate::base::tools::Alternatives;

/// Words in a parameter's name or description which say that its values may hold a `*`.
const TAKES_STARS: [&str; 10] =
    ["glob", "pattern", "wildcard", "regex", "expression", "cron", "formula", "function", "selector", "*"];

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// It has to match. One option that can is enough.
    Required,
    /// It must not match, so each part that cannot is a hole.
    Forbidden,
}

/// `owner` is the tool or the parameter that the schema describes.
pub fn check(matcher: &Value, schema: &Alternatives<'_>, owner: &str, usage: Use, at: &At) -> Vec<Problem> {
    let of_type = |name: &str| (!schema.allows_type(&[name])).then(|| wrong_type(matcher, schema, owner, at));
    match matcher {
        Value::Object(entries) => {
            let has_fields = entries.keys().any(|key| !is_operator(key));
            if has_fields && let Some(problem) = of_type("object") {
                return vec![problem];
            }
            if let Some(problem) = contradiction(matcher, schema, owner, at) {
                return vec![problem];
            }
            let entry = |(key, operand): (&String, &Value)| match is_operator(key) {
                true => operator(key, operand, schema, owner, usage, &at.key(key)),
                false => field(key, operand, schema, owner, usage, &at.key(key)),
            };
            entries.iter().flat_map(entry).collect()
        }
        Value::Array(_) => match of_type("array") {
            Some(problem) => vec![problem],
            None => each(matcher, &schema.item(), owner, usage, at).concat(),
        },
        Value::String(text)
            if looks_like_glob(text) && !takes_stars(schema, owner) && !schema.choices().contains(&matcher) =>
        {
            let regex = text.split('*').map(regex::escape).collect::<Vec<_>>().join(".*").replace(r"\-", "-");
            let remedy = format!("write {{$regex: '^{regex}$'}}, or {{$exact: '{text}'}} for these very characters");
            vec![at.problem("`*` is no wildcard in a value", remedy)]
        }
        scalar => literal(scalar, schema, owner, at).into_iter().collect(),
    }
}

/// Operators that leave no value: an empty range, or a description that none of an enum's values fits.
fn contradiction(matcher: &Value, schema: &Alternatives<'_>, owner: &str, at: &At) -> Option<Problem> {
    if matcher["$min"].as_f64().zip(matcher["$max"].as_f64()).is_some_and(|(least, most)| least > most) {
        return Some(at.problem("`$min` is above `$max`", "swap them"));
    }
    let choices = schema.choices();
    let describes_text = ["$contains", "$word", "$like", "$ignore_case", "$regex"]
        .iter()
        .any(|operator| matcher.get(operator).is_some());
    let is_closed = !choices.is_empty() && !schema.allows(&"\0".into()) && !schema.allows_type(&["array"]);
    let fits_none = || choices.iter().all(|choice| !matcher::value(matcher, Some(choice)).possible());
    (describes_text && is_closed && fits_none()).then(|| {
        at.problem(
            format!("no value of `{owner}` matches this"),
            format!("its values are {}", some_of(choices.iter(), 12)),
        )
    })
}

fn each(matchers: &Value, schema: &Alternatives<'_>, owner: &str, usage: Use, at: &At) -> Vec<Vec<Problem>> {
    items(matchers).iter().enumerate().map(|(index, item)| check(item, schema, owner, usage, &at.item(index))).collect()
}

fn field(name: &str, matcher: &Value, schema: &Alternatives<'_>, owner: &str, usage: Use, at: &At) -> Vec<Problem> {
    match schema.closed_fields() {
        Some(known) if !known.contains(name) => {
            vec![at.key_problem(format!("`{owner}` has no parameter `{name}`"), suggest(name, known))]
        }
        _ => check(matcher, &schema.field(name), name, usage, at),
    }
}

fn operator(name: &str, operand: &Value, schema: &Alternatives<'_>, owner: &str, usage: Use, at: &At) -> Vec<Problem> {
    let suits: &[&str] = match name {
        "$min" | "$max" if operand.is_number() => &["number", "integer"],
        "$min" | "$max" | "$like" | "$ignore_case" | "$word" => &["string"],
        "$regex" => &["string", "number", "integer"],
        "$contains" if operand.is_object() || operand.is_array() => &["array"],
        "$contains" => &["string", "array"],
        "$unordered" => &["array"],
        _ => &[],
    };
    if !suits.is_empty() && !schema.allows_type(suits) {
        let message =
            format!("`{owner}` is of type {}, so `{name}: {}` never matches it", types(schema), brief(operand));
        return vec![
            at.key_problem(message, "use an operator and a value that suit that type; `$contains` looks inside a list"),
        ];
    }
    match name {
        "$not" if operand.is_array() && !schema.allows_type(&["array"]) => {
            each(operand, schema, owner, Use::Forbidden, at).concat()
        }
        "$not" => check(operand, schema, owner, Use::Forbidden, at),
        "$one_of" => match each(operand, schema, owner, usage, at) {
            options if usage == Use::Required && options.iter().any(Vec::is_empty) => Vec::new(),
            options => options.concat(),
        },
        "$contains" if !schema.allows_type(&["string"]) => check(operand, &schema.item(), owner, usage, at),
        "$unordered" => each(operand, &schema.item(), owner, usage, at).concat(),
        "$exact" => {
            let unknown = schema.undeclared(operand).into_iter().next();
            let unknown = unknown.map(|name| {
                at.problem(format!("`{owner}` has no parameter `{name}`"), "remove it, or mend its spelling")
            });
            unknown.or_else(|| literal(operand, schema, owner, at)).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn literal(value: &Value, schema: &Alternatives<'_>, owner: &str, at: &At) -> Option<Problem> {
    if schema.allows(value) {
        return None;
    }
    Some(match schema.choices() {
        choices if choices.is_empty() => wrong_type(value, schema, owner, at),
        choices => {
            let choices: Vec<String> = choices.into_iter().map(as_text).collect();
            let remedy = suggest(&as_text(value), choices.iter().map(String::as_str));
            at.problem(format!("{} is not a value of `{owner}`", brief(value)), remedy)
        }
    })
}

fn types(schema: &Alternatives<'_>) -> String {
    Vec::from_iter(schema.types()).join(" or ")
}

fn wrong_type(value: &Value, schema: &Alternatives<'_>, owner: &str, at: &At) -> Problem {
    let is_scalar = !value.is_object() && !value.is_array();
    let remedy =
        if is_scalar && schema.allows_type(&["string"]) { "put it in quotes" } else { "write a value of that type" };
    let message =
        format!("`{owner}` is of type {}, so it never equals {} ({})", types(schema), brief(value), kind_of(value));
    at.problem(message, remedy)
}

fn takes_stars(schema: &Alternatives<'_>, owner: &str) -> bool {
    let about = format!("{owner} {}", schema.description()).to_lowercase();
    TAKES_STARS.iter().any(|word| about.contains(word))
}
