//! Matchers on JSON values: a call's arguments, the state, and a backend's records.

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::{Match, Pairing, all_of, any_of, is_operator, pattern};
use crate::base::language::wording::{self, Boundary};
use crate::base::support::json::{as_text, items, same};
use crate::base::tools::schema::SchemaView;

/// A call's arguments, ready to be matched.
pub struct Arguments<'a> {
    pub given: &'a Value,
    /// With the defaults of omitted parameters spelled out.
    pub filled: Value,
    schema: Option<SchemaView<'a>>,
}

impl<'a> Arguments<'a> {
    pub fn new(given: &'a Value, schema: Option<&'a Value>) -> Self {
        let schema = schema.map(SchemaView::of);
        let filled = schema.map_or_else(|| given.clone(), |schema| schema.with_defaults(given));
        Self { given, filled, schema }
    }

    /// An omitted argument has its default, and still counts as `$absent`.
    pub fn fit(&self, matcher: &Value) -> Match {
        let chosen = match self.schema {
            Some(schema) if uses_exact(matcher) => &schema.without_defaults(self.given),
            _ => self.given,
        };
        test(
            matcher,
            Subject { value: Some(&self.filled), given: Some(self.given), chosen: Some(chosen), is_record: false },
        )
    }
}

fn uses_exact(matcher: &Value) -> bool {
    match matcher {
        Value::Object(entries) => entries.iter().any(|(key, operand)| key == "$exact" || uses_exact(operand)),
        other => items(other).iter().any(uses_exact),
    }
}

pub fn value(matcher: &Value, value: Option<&Value>) -> Match {
    test(matcher, Subject { value, given: value, chosen: value, is_record: false })
}

/// For a backend's `where`. What it finds is shown to models, so its reading of `$contains` and `$not` is frozen.
pub fn record(matcher: &Value, value: Option<&Value>) -> Match {
    test(matcher, Subject { value, given: value, chosen: value, is_record: true })
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    /// With schema defaults filled in.
    value: Option<&'a Value>,
    given: Option<&'a Value>,
    /// Without the arguments that only spell out a default.
    chosen: Option<&'a Value>,
    is_record: bool,
}

impl<'a> Subject<'a> {
    fn part(self, index: impl serde_json::value::Index + Copy) -> Self {
        let below = |whole: Option<&'a Value>| whole.and_then(|whole| whole.get(index));
        Self { value: below(self.value), given: below(self.given), chosen: below(self.chosen), ..self }
    }

    fn parts(self) -> impl Iterator<Item = Subject<'a>> {
        (0..self.value.map_or(0, |value| items(value).len())).map(move |index| self.part(index))
    }
}

fn test(matcher: &Value, subject: Subject<'_>) -> Match {
    match (matcher, subject.value) {
        (Value::Object(entries), _) => test_map(entries, subject),
        (Value::Array(wanted), Some(Value::Array(found))) if wanted.len() == found.len() => {
            all_of(wanted.iter().zip(subject.parts()).map(|(wanted, part)| test(wanted, part)))
        }
        // A YAML block scalar ends in a line break that nobody meant.
        (Value::String(wanted), Some(Value::String(found))) if !subject.is_record => {
            (wanted == found || wanted.strip_suffix('\n') == Some(found)).into()
        }
        (plain, found) => found.is_some_and(|found| same(plain, found)).into(),
    }
}

fn test_map(entries: &Map<String, Value>, subject: Subject<'_>) -> Match {
    let is_map = subject.value.is_some_and(Value::is_object);
    if entries.is_empty() {
        return is_map.into();
    }
    all_of(entries.iter().map(|(key, operand)| {
        if is_operator(key) {
            operate(key, operand, subject)
        } else if is_map {
            test(operand, subject.part(key.as_str()))
        } else {
            Match::No
        }
    }))
}

fn operate(operator: &str, operand: &Value, subject: Subject<'_>) -> Match {
    let one_of = || any_of(items(operand).iter().map(|option| test(option, subject)));
    match (operator, subject.value) {
        ("$absent", _) => (subject.given.is_none() == (operand == true)).into(),
        // No single value equals a list, so this can only mean "none of these".
        ("$not", Some(found)) if operand.is_array() && !found.is_array() && !subject.is_record => one_of().not(),
        ("$not", _) => test(operand, subject).not(),
        ("$one_of", _) => one_of(),
        ("$exact", _) => is_exactly(operand, subject).into(),
        ("$contains", Some(Value::String(found))) if subject.is_record => {
            record_contains(found, &as_text(operand)).into()
        }
        ("$contains", Some(Value::String(found))) => {
            wording::contains(found, &as_text(operand), Boundary::Number).into()
        }
        ("$contains", Some(Value::Array(_))) => any_of(subject.parts().map(|part| test(operand, part))),
        ("$word", Some(Value::String(found))) => wording::contains(found, &as_text(operand), Boundary::Word).into(),
        ("$ignore_case", Some(Value::String(found))) => {
            (found.to_lowercase() == as_text(operand).to_lowercase()).into()
        }
        ("$like", Some(Value::String(found))) => loosely(found).eq(loosely(&as_text(operand))).into(),
        ("$regex", Some(found @ (Value::String(_) | Value::Number(_)))) => {
            let source = as_text(operand);
            pattern::test(if subject.is_record { &source } else { source.trim_end_matches('\n') }, &as_text(found))
        }
        ("$min", Some(found)) => order(found, operand).is_some_and(|order| order.is_ge()).into(),
        ("$max", Some(found)) => order(found, operand).is_some_and(|order| order.is_le()).into(),
        ("$unordered", Some(Value::Array(found))) if found.len() == items(operand).len() => unordered(operand, subject),
        _ => Match::No,
    }
}

/// Equality in which an omitted argument and its explicit default count as the same.
fn is_exactly(wanted: &Value, subject: Subject<'_>) -> bool {
    match (wanted, subject.value) {
        (Value::Object(fields), Some(Value::Object(_))) => {
            let mut chosen = subject.chosen.and_then(Value::as_object).into_iter().flat_map(Map::keys);
            chosen.all(|key| fields.contains_key(key))
                && fields.iter().all(|(key, field)| is_exactly(field, subject.part(key.as_str())))
        }
        (Value::Array(list), Some(Value::Array(found))) => {
            list.len() == found.len() && list.iter().zip(subject.parts()).all(|(item, part)| is_exactly(item, part))
        }
        (_, found) => found.is_some_and(|found| same(wanted, found)),
    }
}

fn unordered(wanted: &Value, subject: Subject<'_>) -> Match {
    let pairs_up = |accept: fn(Match) -> bool| {
        let mut pairing = Pairing::new(items(wanted).len());
        subject.parts().all(|part| pairing.add_where(|slot| accept(test(&wanted[slot], part))))
    };
    if pairs_up(Match::certain) {
        Match::Yes
    } else if pairs_up(Match::possible) {
        Match::Unknown
    } else {
        Match::No
    }
}

fn record_contains(text: &str, part: &str) -> bool {
    let fold = |text: &str| {
        if text.is_ascii() {
            text.to_lowercase()
        } else {
            text.nfkc().collect::<String>().to_lowercase().replace('’', "'")
        }
    };
    fold(text).contains(&fold(part))
}

/// Without case, spaces and the punctuation that people vary.
fn loosely(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| !" ,./-_*^".contains(*c))
        .map(|c| if c == '\'' { '"' } else { c })
        .flat_map(char::to_lowercase)
}

/// Numbers by size, and text by its characters, which suits ISO dates.
fn order(found: &Value, bound: &Value) -> Option<std::cmp::Ordering> {
    match (found, bound) {
        (Value::String(found), Value::String(bound)) => Some(found.cmp(bound)),
        _ => found.as_f64()?.partial_cmp(&bound.as_f64()?),
    }
}
