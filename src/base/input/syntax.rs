//! YAML and JSON text to values. Only this file and `position` know the YAML library.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{Problem, SourceFile};
use crate::base::support::files::has_ending;
use crate::base::support::json::depth;

const MAX_DEPTH: usize = 64;
/// What aliases may add to a file, counted in nodes.
const MAX_ALIASED: usize = 1_000_000;
/// A value takes some hundred bytes in memory, however short it is in the file.
const MAX_VALUES: usize = 3_000_000;
const TOO_MANY: &str = "the file holds more than the limit of 3 million values";

pub fn parse(source: &SourceFile) -> Result<Value, Problem> {
    let is_json = has_ending(&source.path, &["json"]);
    let parsed = if is_json { parse_json(&source.text) } else { parse_yaml(&source.text) };
    parsed.map_err(|problem| problem.in_file(&source.path))
}

pub fn parse_yaml(text: &str) -> Result<Value, Problem> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            enforce_alias_anchor_ratio: false,
            max_depth: MAX_DEPTH,
            max_aliases: MAX_ALIASED,
            max_merge_keys: MAX_ALIASED,
            max_nodes: (text.len() + MAX_ALIASED).min(MAX_VALUES),
            max_events: 2 * (text.len() + MAX_ALIASED),
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let rendered = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let cause = rendered.split(" at line ").next().unwrap_or_default();
        let line = error.location().and_then(|place| text.lines().nth((place.line() as usize).saturating_sub(1)));
        let problem = Problem::new(format!("invalid YAML: {cause}"), yaml_remedy(cause, line.unwrap_or_default()));
        match error.location() {
            Some(place) => problem.pointing_at(text.into(), place.line() as usize, place.column() as usize),
            None => problem,
        }
    })
}

fn yaml_remedy(cause: &str, line: &str) -> &'static str {
    let mentions = |words: &[&str]| words.iter().any(|word| cause.to_lowercase().contains(word));
    if mentions(&["duplicate"]) {
        "a key may stand only once in a map; merge the two"
    } else if mentions(&["multiple", "single yaml"]) {
        "use one document a file; several scenarios go in a list, each with an `id`"
    } else if mentions(&["limit", "budget", "too large", "too complex"]) {
        "a file is limited to 3 million keys and values, its nesting to 64 levels, and what aliases add to a million nodes"
    } else if line.starts_with("```") {
        "remove the Markdown fence around the file's content"
    } else if line.contains('\u{a0}') {
        "this line holds a no-break space; type it again with ordinary spaces"
    } else if line.starts_with('\t') {
        "indent with spaces, not tabs"
    } else if mentions(&["escape"]) {
        "put text with backslashes in single quotes"
    } else if line.contains("{{") {
        "put a template in quotes: \"{{ args.id }}\""
    } else {
        "check the indentation, and put quotes around text that holds `: ` or starts with a symbol"
    }
}

/// JSON in which, unlike in most readers, a repeated key is an error rather than a lost value.
pub fn parse_json(text: &str) -> Result<Value, Problem> {
    let values = Cell::new(0);
    let mut reader = serde_json::Deserializer::from_str(text);
    match Strict(&values).deserialize(&mut reader).and_then(|value| reader.end().map(|()| value)) {
        Err(_) if values.get() > MAX_VALUES => {
            Err(Problem::new(TOO_MANY, "split it, or leave out data that no scenario needs"))
        }
        Ok(value) if depth(&value) <= MAX_DEPTH => Ok(value),
        Ok(_) => Err(Problem::new("the file is nested deeper than the limit of 64 levels", "flatten it")),
        Err(error) => {
            let rendered = error.to_string();
            let cause = rendered.split(" at line ").next().unwrap_or_default();
            let remedy = "JSON needs double quotes and one value a file, and allows no comments, trailing commas or repeated keys";
            Err(Problem::new(format!("invalid JSON: {cause}"), remedy).pointing_at(
                text.into(),
                error.line(),
                error.column().max(1),
            ))
        }
    }
}

pub fn to_yaml(value: &Value) -> String {
    // JSON is YAML too, and serves when the prettier form would not read back the same.
    serde_saphyr::to_string(value)
        .ok()
        .filter(|yaml| parse_yaml(yaml).is_ok_and(|read| read == *value))
        .unwrap_or_else(|| crate::base::support::json::pretty(value))
}

/// On one line, with quotes only where they are needed.
pub fn to_flow_yaml(value: &Value) -> String {
    let text = |text: &str| {
        let is_bare = text.starts_with(|c: char| c.is_alphabetic() || c == '$')
            && text.chars().all(|c| c.is_alphanumeric() || " _-.@$".contains(c))
            && parse_yaml(text).is_ok_and(|read| read == text);
        if is_bare { text.to_owned() } else { Value::from(text).to_string() }
    };
    match value {
        Value::String(word) => text(word),
        Value::Array(list) => format!("[{}]", list.iter().map(to_flow_yaml).collect::<Vec<_>>().join(", ")),
        Value::Object(map) => {
            let entries: Vec<String> =
                map.iter().map(|(key, value)| format!("{}: {}", text(key), to_flow_yaml(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// Holds the count of values so far.
#[derive(Clone, Copy)]
struct Strict<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Strict<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.0.set(self.0.get() + 1);
        if self.0.get() > MAX_VALUES { Err(de::Error::custom(TOO_MANY)) } else { deserializer.deserialize_any(self) }
    }
}

impl<'de> Visitor<'de> for Strict<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            match map.entry(key) {
                serde_json::map::Entry::Occupied(taken) => {
                    return Err(de::Error::custom(format!("duplicate key `{}`", taken.key())));
                }
                serde_json::map::Entry::Vacant(free) => {
                    free.insert(access.next_value_seed(self)?);
                }
            }
        }
        Ok(map.into())
    }
}

/// For a file that is compiled into the program.
pub fn parse_own_yaml<T: serde::de::DeserializeOwned>(text: &str) -> T {
    #[expect(clippy::expect_used, reason = "the files are constants, and the tests read each")]
    serde_saphyr::from_str(text).expect("valid YAML")
}
