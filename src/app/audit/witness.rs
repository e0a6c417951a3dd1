//! From a matcher to something that it matches.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value};

use crate::base::matcher::{self, is_operator};
use crate::base::support::json::{as_text, items};
use crate::base::tools::schema::SchemaView;

/// Bounds what a counted repetition can ask for.
const LONGEST_SAMPLE: usize = 4096;

/// Nothing where the matcher asks for absence, or leaves the value open.
pub fn value(matcher: &Value, schema: Option<SchemaView<'_>>) -> Option<Value> {
    let item = || schema.and_then(SchemaView::item);
    let each = |matchers: &Value| items(matchers).iter().filter_map(|matcher| value(matcher, item())).collect();
    let Value::Object(entries) = matcher else {
        return Some(if matcher.is_array() { each(matcher) } else { matcher.clone() });
    };
    if !entries.keys().all(|key| is_operator(key)) || entries.is_empty() {
        let properties = schema.map(SchemaView::properties).unwrap_or_default();
        let field = |(key, matcher): (&String, &Value)| {
            Some((key.clone(), value(matcher, properties.get(key.as_str()).copied())?))
        };
        return Some(
            entries.iter().filter(|(key, _)| !is_operator(key)).filter_map(field).collect::<Map<_, _>>().into(),
        );
    }
    let types = schema.map(SchemaView::types).unwrap_or_default();
    let choices = schema.and_then(|schema| schema.keyword("enum")).map(items).unwrap_or_default();
    let mut candidates: Vec<Value> = choices.to_vec();
    for (operator, operand) in entries {
        match operator.as_str() {
            "$one_of" => candidates.extend(items(operand).iter().filter_map(|option| value(option, schema))),
            "$contains" if types.contains(&"array") => candidates.push(value(operand, item()).into_iter().collect()),
            "$contains" | "$word" => candidates.push(as_text(operand).into()),
            "$unordered" => candidates.push(each(operand)),
            "$regex" => {
                let sample = regex_sample(&as_text(operand)).unwrap_or_default();
                let takes_text = types.is_empty() || types.contains(&"string");
                let as_number = if takes_text { None } else { sample.parse::<i64>().ok() };
                candidates.push(as_number.map_or(sample.into(), Value::from));
            }
            "$exact" | "$like" | "$ignore_case" | "$min" | "$max" => candidates.push(operand.clone()),
            _ => {}
        }
    }
    candidates.into_iter().find(|candidate| matcher::value(matcher, Some(candidate)).certain())
}

/// Phrases that together meet a text matcher, as far as saying something can.
pub fn phrases(matcher: &Value) -> Vec<String> {
    let of_operator = |(operator, operand): (&String, &Value)| match operator.as_str() {
        "$not" | "$absent" => Vec::new(),
        "$one_of" => items(operand).first().map(phrases).unwrap_or_default(),
        "$regex" => regex_sample(&as_text(operand)).into_iter().collect(),
        _ => phrases(operand),
    };
    match matcher {
        Value::Array(parts) => parts.iter().flat_map(phrases).collect(),
        Value::Object(operators) => operators.iter().flat_map(of_operator).collect(),
        plain => vec![as_text(plain).trim_end().to_owned()],
    }
}

/// A short text in which the pattern occurs. Nothing for one with lookarounds or backreferences.
pub fn regex_sample(pattern: &str) -> Option<String> {
    let mut sample = String::new();
    // Ignoring case would turn each letter into a class.
    write_sample(&regex_syntax::parse(pattern.trim_end_matches('\n').trim_start_matches("(?i)")).ok()?, &mut sample);
    Some(sample)
}

fn write_sample(pattern: &Hir, out: &mut String) {
    match pattern.kind() {
        _ if out.len() > LONGEST_SAMPLE => {}
        HirKind::Literal(literal) => *out += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c));
            out.extend(
                [' ', 'a', '1', 'A'].into_iter().find(has).or(class.ranges().first().map(|range| range.start())),
            );
        }
        HirKind::Repetition(repetition) => {
            // `.*` usually stands between words.
            let is_gap = repetition.max.is_none() && matches!(repetition.sub.kind(), HirKind::Class(_));
            for _ in 0..repetition.min.max(is_gap.into()).min(LONGEST_SAMPLE as u32) {
                write_sample(&repetition.sub, out);
            }
        }
        HirKind::Capture(capture) => write_sample(&capture.sub, out),
        HirKind::Concat(parts) => {
            for part in parts {
                write_sample(part, out);
            }
        }
        HirKind::Alternation(options) => write_sample(&options[0], out),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}
