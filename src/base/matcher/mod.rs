//! Matchers: plain JSON that says what a value should be.

mod pairing;
mod pattern;
mod prose;
mod validate;
mod values;

use serde_json::{Map, Value};

pub use pairing::Pairing;
pub use prose::text;
pub use validate::{check, check_text, looks_like_glob};
pub use values::{Arguments, record, value};

pub const OPERATORS: [&str; 12] = [
    "$exact",
    "$contains",
    "$regex",
    "$one_of",
    "$min",
    "$max",
    "$unordered",
    "$absent",
    "$not",
    "$like",
    "$word",
    "$ignore_case",
];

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

pub fn is_operator(key: &str) -> bool {
    key.starts_with('$')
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
