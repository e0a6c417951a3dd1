//! Schemas in Gemini's subset of OpenAPI, as JSON Schema.

use serde_json::{Map, Value, json};

use crate::base::support::json::{items, text};

const COUNTS: [&str; 6] = ["minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"];

/// Only that dialect writes its types in capitals.
pub fn is_openapi(schema: &Value) -> bool {
    text(&schema["type"]).starts_with(char::is_uppercase)
}

/// For a schema that an agent sends, which may be in that dialect.
pub fn to_json_schema(schema: &mut Value) {
    if is_openapi(schema) {
        *schema = from_openapi(schema);
    }
}

/// Google's Python SDK writes `min_items` for `minItems`, and so on.
pub fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    let capitalised = |word: &str| word.get(..1).unwrap_or_default().to_uppercase() + word.get(1..).unwrap_or_default();
    first + &words.map(capitalised).collect::<String>()
}

pub fn from_openapi(schema: &Value) -> Value {
    let Value::Object(fields) = schema else { return schema.clone() };
    let mut converted = Map::new();
    for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let key = camel_case(key);
        let value = match (key.as_str(), value) {
            ("nullable" | "propertyOrdering", _) => continue,
            ("type", Value::String(name)) if name == "TYPE_UNSPECIFIED" => continue,
            ("type", Value::String(name)) => name.to_lowercase().into(),
            ("properties" | "$defs", Value::Object(named)) => {
                named.iter().map(|(name, inner)| (name.clone(), from_openapi(inner))).collect()
            }
            ("anyOf", Value::Array(options)) => options.iter().map(from_openapi).collect(),
            ("items" | "additionalProperties", _) => from_openapi(value),
            // Protobuf's JSON writes a 64-bit number as text, and an enum holds text whatever its type.
            (name, Value::String(number)) if COUNTS.contains(&name) => {
                number.parse::<u64>().map_or_else(|_| value.clone(), Value::from)
            }
            ("enum", _) if ["integer", "number"].contains(&text(&schema["type"]).to_lowercase().as_str()) => {
                items(value)
                    .iter()
                    .map(|choice| serde_json::from_str(text(choice)).unwrap_or_else(|_| choice.clone()))
                    .collect::<Vec<Value>>()
                    .into()
            }
            _ => value.clone(),
        };
        converted.insert(key, value);
    }
    if schema["nullable"] == true {
        for (key, nothing) in [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({"type": "null"}))] {
            match converted.get_mut(key) {
                Some(Value::Array(options)) => options.push(nothing),
                Some(only) => *only = json!([only.take(), nothing]),
                None => {}
            }
        }
    }
    converted.into()
}
