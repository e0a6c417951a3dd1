//! Checks a value against the schema of the type that it is read into. Serde stops at the first
//! mistake and has no position for it; this finds them all and says how to mend each.

use std::marker::PhantomData;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{At, Problems};
use crate::base::support::json::{has_type, items, kind_of, text};
use crate::base::support::text::{nearest, suggest};

/// The schema of an input type. A key without a value is never allowed: it is nearly always a
/// check whose content slipped to the wrong indentation.
pub fn schema_of<T: JsonSchema>() -> Value {
    let forbid_null = |schema: &mut Schema| {
        for key in ["type", "enum", "anyOf"] {
            if let Some(Value::Array(options)) = schema.get_mut(key) {
                options.retain(|option| !option.is_null() && option != "null" && option["type"] != "null");
            }
        }
        if schema.get("default").is_some_and(Value::is_null) {
            schema.remove("default");
        }
    };
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(forbid_null));
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

pub struct Shape<T> {
    schema: Value,
    read_as: PhantomData<fn() -> T>,
}

impl<T: JsonSchema + DeserializeOwned> Shape<T> {
    pub fn new() -> Self {
        Self { schema: schema_of::<T>(), read_as: PhantomData }
    }

    /// Reads what is sound and notes the rest, so that later checks can still find their mistakes.
    pub fn read(&self, mut value: Value, at: &At, problems: &mut Problems) -> Option<T> {
        let mut found = Problems::default();
        Walk { root: &self.schema, problems: &mut found }.check(&self.schema, &mut value, &|| at.clone());
        let read = match serde_json::from_value(value) {
            Ok(read) => Some(read),
            Err(error) if found.is_empty() => {
                found.push(at.problem(error.to_string(), "compare with `harness schema`"));
                None
            }
            Err(_) => None,
        };
        problems.absorb(found);
        read
    }
}

struct Walk<'a> {
    root: &'a Value,
    problems: &'a mut Problems,
}

/// Most files have no mistakes, so a place is built only when one is found.
type Place<'p> = &'p dyn Fn() -> At;

impl<'a> Walk<'a> {
    /// The forms that a schema allows, with references followed.
    fn forms(&self, schema: &'a Value, found: &mut Vec<&'a Value>) {
        if let Some(name) = schema.get("$ref").and_then(Value::as_str) {
            self.forms(&self.root["$defs"][name.trim_start_matches("#/$defs/")], found);
        } else if let Some(options) = schema.get("anyOf").or_else(|| schema.get("oneOf")) {
            for option in items(options) {
                self.forms(option, found);
            }
        } else {
            found.push(schema);
        }
    }

    /// False if the value is of no use.
    fn check(&mut self, schema: &'a Value, value: &mut Value, at: Place<'_>) -> bool {
        let mut forms = Vec::new();
        self.forms(schema, &mut forms);
        let fitting = |value: &Value| {
            let fits = |form: &&&Value| form.get("type").is_none() || types(form).any(|name| has_type(value, name));
            forms.iter().find(fits).copied()
        };
        // `user: 1234` and `id: 7` mean their text. A decimal might have lost a zero, so it must be quoted.
        if fitting(value).is_none()
            && (value.is_i64() || value.is_u64() || value.is_boolean())
            && fitting(&"".into()).is_some()
        {
            *value = value.to_string().into();
        }
        let Some(form) = fitting(value) else {
            self.wrong_type(&forms, value, &at());
            return false;
        };
        match value {
            Value::Object(map) => self.check_map(form, map, at),
            Value::Array(list) => {
                let mut sound = true;
                for (index, item) in list.iter_mut().enumerate() {
                    sound &= self.check(&form["items"], item, &|| at().item(index));
                }
                sound
            }
            Value::String(word) => self.check_choice(&forms, word, at),
            Value::Number(number) => {
                let size = number.as_f64().unwrap_or_default();
                // Some tools write 2 as 2.0.
                if number.is_f64() && types(form).any(|name| name == "integer") {
                    *number = (size as i64).into();
                }
                self.check_range(form, size, at)
            }
            _ => true,
        }
    }

    fn wrong_type(&mut self, forms: &[&Value], value: &Value, at: &At) {
        let mut wanted: Vec<&str> = forms.iter().flat_map(|form| types(form)).map(type_in_words).collect();
        wanted.dedup();
        let wanted = wanted.join(" or ");
        let name = at.name().map_or("the file".into(), |name| format!("`{name}`"));
        self.problems.push(match value {
            Value::Null => at.key_problem(
                format!("{name} is empty; expected {wanted}"),
                "indent its content below it, or remove it",
            ),
            _ => at.problem(
                format!("{name} holds {}; expected {wanted}", kind_of(value)),
                if wanted == "text" { "put the text in quotes".into() } else { format!("write {wanted} here") },
            ),
        });
    }

    fn check_map(&mut self, form: &'a Value, map: &mut Map<String, Value>, at: Place<'_>) -> bool {
        let known = || form["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        let mut complete = true;
        for key in items(&form["required"]).iter().map(text).filter(|key| !map.contains_key(*key)) {
            complete = false;
            // A misspelt key gets its own message below.
            if nearest(key, map.keys().map(String::as_str).filter(|other| !known().any(|name| name == *other)))
                .is_none()
            {
                self.problems.push(at().problem(format!("`{key}` is missing"), format!("add `{key}:` here")));
            }
        }
        map.retain(|key, value| match form["properties"].get(key).unwrap_or(&form["additionalProperties"]) {
            Value::Bool(false) => {
                let remedy = match (nearest(key, known()), self.parent_for(form, key)) {
                    (_, Some(parent)) => format!("`{key}` belongs under `{parent}`; check the indentation"),
                    (None, None) if self.root["properties"].get(key).is_some() => {
                        format!("`{key}` belongs at the top level; check the indentation")
                    }
                    _ => suggest(key, known()),
                };
                self.problems.push(at().key(key).key_problem(format!("unknown key `{key}`"), remedy));
                false
            }
            schema => self.check(schema, value, &|| at().key(key)),
        });
        complete
    }

    /// The key of this map under which `key` would be known.
    fn parent_for(&self, form: &'a Value, key: &str) -> Option<&'a str> {
        let children = form["properties"].as_object()?;
        let mut parents = children.iter().filter(|(_, child)| {
            let mut forms = Vec::new();
            self.forms(child, &mut forms);
            self.forms(&child["items"], &mut forms);
            forms.iter().any(|form| form["properties"].get(key).is_some())
        });
        parents.next_back().map(|(name, _)| name.as_str())
    }

    fn check_choice(&mut self, forms: &[&Value], word: &str, at: Place<'_>) -> bool {
        let choices = || forms.iter().flat_map(|form| items(&form["enum"]).iter().chain(form.get("const"))).map(text);
        let sound = choices().next().is_none() || choices().any(|choice| choice == word);
        if !sound {
            let at = at();
            let message = format!("`{word}` is not a value of `{}`", at.name().unwrap_or_default());
            self.problems.push(at.problem(message, suggest(word, choices())));
        }
        sound
    }

    fn check_range(&mut self, form: &Value, number: f64, at: Place<'_>) -> bool {
        let bound = match (form["minimum"].as_f64(), form["maximum"].as_f64()) {
            (Some(least), _) if number < least => format!("at least {least}"),
            (_, Some(most)) if number > most => format!("at most {most}"),
            _ => return true,
        };
        let at = at();
        let message = format!("`{}` cannot be {number}", at.name().unwrap_or_default());
        self.problems.push(at.problem(message, format!("use {bound}")));
        false
    }
}

fn types(form: &Value) -> impl Iterator<Item = &str> {
    form["type"].as_str().into_iter().chain(items(&form["type"]).iter().map(text))
}

fn type_in_words(name: &str) -> &'static str {
    match name {
        "string" => "text",
        "integer" => "a whole number",
        "number" => "a number",
        "boolean" => "true or false",
        "array" => "a list",
        _ => "a map",
    }
}
