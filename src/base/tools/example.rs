//! Plausible values for a schema.

use serde_json::Value;

use super::schema::SchemaView;
use crate::base::support::json::{items, text};

/// A plausible value, from the schema's own hints where it has any.
pub fn example(name: &str, schema: SchemaView<'_>, depth: usize) -> Value {
    let listed = ["examples", "enum"].into_iter().find_map(|key| items(schema.keyword(key)?).first());
    if let Some(given) =
        listed.or(schema.keyword("const")).or(schema.keyword("default")).filter(|given| !given.is_null())
    {
        return given.clone();
    }
    let quoted = schema
        .keyword("description")
        .and_then(|description| text(description).split_once("e.g."))
        .and_then(|(_, rest)| rest.trim_start_matches([',', ' ']).split([',', ')', '\n']).next());
    let is = |word: &str| {
        name.to_lowercase().contains(word) || schema.keyword("format").is_some_and(|format| text(format).contains(word))
    };
    match schema.types().first().copied().unwrap_or("string") {
        _ if depth > 3 => Value::Null,
        "integer" | "number" => {
            schema.keyword("minimum").filter(|least| least.as_f64() > Some(1.0)).cloned().unwrap_or(1.into())
        }
        "boolean" => true.into(),
        "array" => schema.item().map(|item| example(name, item, depth + 1)).into_iter().collect(),
        "object" => schema
            .properties()
            .into_iter()
            .take(12)
            .map(|(key, property)| (key, example(key, property, depth + 1)))
            .collect(),
        _ => match quoted {
            Some(quoted) => quoted.trim_matches(['\'', '"', '`', '.', ' ']).into(),
            None if is("email") => "kim@example.com".into(),
            None if is("date") => "2027-03-01".into(),
            None if is("url") || is("uri") => "https://example.com".into(),
            None if is("id") => "A-17".into(),
            None => "example".into(),
        },
    }
}
