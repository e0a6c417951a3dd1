//! Matchers: plain JSON that says what a value should be.

mod pairing;
mod pattern;
mod validate;

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

pub use pairing::Pairing;
pub use validate::{check, check_text};

use crate::support::json::{as_text, items, same};

pub const OPERATORS: [&str; 10] =
    ["$exact", "$contains", "$regex", "$one_of", "$min", "$max", "$unordered", "$absent", "$not", "$like"];

/// A regex that runs out of backtracking gives no answer. That must neither satisfy a
/// requirement nor slip past a prohibition, so it is a value of its own: "and" is `min`, "or" is `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    Unknown,
    Yes,
}

impl Match {
    pub fn certain(self) -> bool {
        self == Self::Yes
    }

    pub fn possible(self) -> bool {
        self != Self::No
    }

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Match {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

fn all_of(results: impl Iterator<Item = Match>) -> Match {
    results.min().unwrap_or(Match::Yes)
}

fn any_of(results: impl Iterator<Item = Match>) -> Match {
    results.max().unwrap_or(Match::No)
}

/// What is matched: the value with schema defaults filled in, and as it was really given.
#[derive(Clone, Copy)]
struct Subject<'a> {
    value: Option<&'a Value>,
    given: Option<&'a Value>,
}

impl<'a> Subject<'a> {
    fn part(self, index: impl serde_json::value::Index + Copy) -> Self {
        Self {
            value: self.value.and_then(|value| value.get(index)),
            given: self.given.and_then(|given| given.get(index)),
        }
    }

    fn parts(self) -> impl Iterator<Item = Subject<'a>> {
        (0..self.value.map_or(0, |value| items(value).len())).map(move |index| self.part(index))
    }
}

pub fn value(matcher: &Value, value: Option<&Value>) -> Match {
    test(matcher, Subject { value, given: value })
}

/// Matches a call's arguments. An omitted one has its default, and still counts as `$absent`.
pub fn arguments(matcher: &Value, given: &Value, with_defaults: &Value) -> Match {
    test(matcher, Subject { value: Some(with_defaults), given: Some(given) })
}

/// Matches prose, where a plain string means "contains, ignoring case" at every level.
pub fn text(matcher: &Value, prose: &str) -> Match {
    match matcher {
        Value::Array(parts) => all_of(parts.iter().map(|part| text(part, prose))),
        Value::Object(operators) => all_of(operators.iter().map(|(name, operand)| match name.as_str() {
            "$contains" => text(operand, prose),
            "$not" => text(operand, prose).not(),
            "$one_of" => any_of(items(operand).iter().map(|option| text(option, prose))),
            "$regex" => pattern::test(&as_text(operand), prose),
            "$exact" => (as_text(operand).trim() == prose.trim()).into(),
            "$absent" => (prose.trim().is_empty() == (operand == true)).into(),
            _ => Match::No,
        })),
        plain => contains(prose, &as_text(plain)).into(),
    }
}

/// Models write curly apostrophes and no-break spaces where people type plain ones, and macOS stores accents apart.
fn contains(haystack: &str, needle: &str) -> bool {
    let fold = |text: &str| {
        if text.is_ascii() {
            text.to_lowercase()
        } else {
            text.nfkc().collect::<String>().to_lowercase().replace('’', "'")
        }
    };
    fold(haystack).contains(&fold(needle))
}

/// Without case, spaces and the punctuation that people vary.
fn loosely(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| !" ,./-_*^".contains(*c))
        .map(|c| if c == '\'' { '"' } else { c })
        .flat_map(char::to_lowercase)
}

pub fn is_operator(key: &str) -> bool {
    key.starts_with('$')
}

fn test(matcher: &Value, subject: Subject<'_>) -> Match {
    match (matcher, subject.value) {
        (Value::Object(entries), _) => test_map(entries, subject),
        (Value::Array(wanted), Some(Value::Array(found))) if wanted.len() == found.len() => {
            all_of(wanted.iter().zip(subject.parts()).map(|(wanted, part)| test(wanted, part)))
        }
        (plain, found) => found.is_some_and(|found| same(plain, found)).into(),
    }
}

fn test_map(entries: &Map<String, Value>, subject: Subject<'_>) -> Match {
    let is_map = subject.value.is_some_and(Value::is_object);
    if entries.is_empty() {
        return is_map.into();
    }
    all_of(entries.iter().map(|(key, operand)| match is_operator(key) {
        true => operate(key, operand, subject),
        false if is_map => test(operand, subject.part(key.as_str())),
        false => Match::No,
    }))
}

fn operate(operator: &str, operand: &Value, subject: Subject<'_>) -> Match {
    match (operator, subject.value) {
        ("$absent", _) => (subject.given.is_none() == (operand == true)).into(),
        ("$not", _) => test(operand, subject).not(),
        ("$one_of", _) => any_of(items(operand).iter().map(|option| test(option, subject))),
        ("$exact", _) => [subject.value, subject.given].into_iter().flatten().any(|found| same(operand, found)).into(),
        ("$contains", Some(Value::String(found))) => contains(found, &as_text(operand)).into(),
        ("$like", Some(Value::String(found))) => loosely(found).eq(loosely(&as_text(operand))).into(),
        ("$contains", Some(Value::Array(_))) => any_of(subject.parts().map(|part| test(operand, part))),
        ("$regex", Some(found @ (Value::String(_) | Value::Number(_)))) => {
            pattern::test(&as_text(operand), &as_text(found))
        }
        ("$min", Some(found)) => order(found, operand).is_some_and(|order| order.is_ge()).into(),
        ("$max", Some(found)) => order(found, operand).is_some_and(|order| order.is_le()).into(),
        ("$unordered", Some(Value::Array(found))) if found.len() == items(operand).len() => {
            let pairs_up = |accept: fn(Match) -> bool| {
                let mut pairing = Pairing::new(found.len());
                subject.parts().all(|part| pairing.add_where(|slot| accept(test(&operand[slot], part))))
            };
            match () {
                () if pairs_up(Match::certain) => Match::Yes,
                () if pairs_up(Match::possible) => Match::Unknown,
                () => Match::No,
            }
        }
        _ => Match::No,
    }
}

/// Numbers by size, and text by its characters, which suits ISO dates.
fn order(found: &Value, bound: &Value) -> Option<std::cmp::Ordering> {
    match (found, bound) {
        (Value::String(found), Value::String(bound)) => Some(found.cmp(bound)),
        _ => found.as_f64()?.partial_cmp(&bound.as_f64()?),
    }
}

/// A matcher for exactly this value, whatever operators it seems to hold.
pub fn literal(value: Value) -> Value {
    match value {
        Value::Object(_) => Map::from_iter([("$exact".to_owned(), value)]).into(),
        Value::Array(list) => list.into_iter().map(literal).collect(),
        scalar => scalar,
    }
}

#[cfg(test)]
mod tests;
