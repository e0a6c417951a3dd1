//! Argument validation. The messages are shown to models, so they are our own and frozen:
//! rewording one would make recordings stale.

use std::sync::{Arc, LazyLock};

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{PatternOptions, ValidationError};
use serde_json::Value;

use super::flaw::Flaw;
use crate::base::support::text::shorten;

const MAX_BACKTRACKING: usize = 1_000_000;
const MAX_MESSAGES: usize = 10;
const MAX_WORK: u64 = 100_000_000;
/// Lower, since the library keeps the errors of every branch that it tried.
const MAX_WORK_EXPLAINED: u64 = 50_000;

static NEWER_FORMATS: LazyLock<Vec<(&str, jsonschema::Validator)>> = LazyLock::new(|| {
    let options = jsonschema::options().offline().should_validate_formats(true);
    let compile = |name| Some((name, options.build(&serde_json::json!({"format": name})).ok()?));
    ["uuid", "duration", "date", "time"].into_iter().filter_map(compile).collect()
});

/// One way in which a value breaks a schema.
pub struct Violation {
    /// Of the part at fault; empty for the whole value.
    pub path: String,
    /// "must be at most 3".
    pub demand: String,
    found: Option<String>,
}

impl Violation {
    fn of(path: String, demand: &str) -> Self {
        Self { path, demand: demand.to_owned(), found: None }
    }

    fn in_words(&self) -> String {
        let subject = if self.path.is_empty() { "the input" } else { &self.path };
        match &self.found {
            Some(found) => format!("{subject} {}, got {found}", self.demand),
            None => format!("{subject} {}", self.demand),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Validator {
    compiled: Arc<jsonschema::Validator>,
    /// Kept where references could make a small value costly to check.
    with_references: Option<Arc<Value>>,
}

impl Validator {
    pub fn compile(schema: &Value) -> Result<Self, Flaw> {
        let with_references = super::reach::check(schema)?.then(|| Arc::new(schema.clone()));
        let mut options = jsonschema::options()
            .offline()
            .should_validate_formats(true)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKING));
        // zod uses these formats under older drafts that do not define them. Check them anyway.
        if schema["$schema"].as_str().is_some_and(|draft| draft.contains("/draft-0")) {
            for (name, check) in NEWER_FORMATS.iter() {
                options = options.with_format(*name, |text: &str| check.is_valid(&Value::from(text)));
            }
        }
        options.build(schema).map(|compiled| Self { compiled: Arc::new(compiled), with_references }).map_err(|error| {
            let pointer = error.instance_path().as_str().to_owned();
            let remedy = match error.kind() {
                Kind::Referencing(_) => {
                    "a `$ref` must point into this same schema, such as #/$defs/Address; nothing is fetched"
                }
                _ if pointer.ends_with("/items") => {
                    "write a tuple with `prefixItems`, or declare draft-07 under `$schema`"
                }
                _ if pointer.ends_with("/type") => {
                    "the types are string, number, integer, boolean, array, object and null"
                }
                _ => "correct it to JSON Schema 2020-12, or declare another draft under `$schema`",
            };
            Flaw { cause: shorten(&error.to_string(), 300).into_owned(), pointer, remedy }
        })
    }

    /// What is wrong with a call's arguments, which are a string where they did not parse as an object.
    pub fn call_problems(&self, arguments: &Value) -> Vec<String> {
        if arguments.is_object() {
            self.problems(arguments)
        } else {
            vec!["the arguments are not a complete JSON object".into()]
        }
    }

    pub fn problems(&self, value: &Value) -> Vec<String> {
        let mut messages: Vec<String> = self.violations(value).iter().map(Violation::in_words).collect();
        messages.dedup();
        messages.truncate(MAX_MESSAGES);
        messages
    }

    /// Sorted, so that the library's order of checking never shows.
    pub fn violations(&self, value: &Value) -> Vec<Violation> {
        let of_all = |demand| vec![Violation::of("the arguments".into(), demand)];
        let work = self.with_references.as_ref().map_or(0, |schema| super::reach::work(schema, value));
        if work > MAX_WORK {
            return of_all("are nested too deeply to be checked against the schema");
        }
        if self.compiled.is_valid(value) {
            return Vec::new();
        }
        let mut violations = Vec::new();
        if work <= MAX_WORK_EXPLAINED {
            for error in self.compiled.iter_errors(value) {
                explain(&error, &mut violations);
            }
        }
        violations.sort_by_cached_key(Violation::in_words);
        if violations.is_empty() { of_all("do not fit the schema") } else { violations }
    }
}

fn explain(error: &ValidationError<'_>, violations: &mut Vec<Violation>) {
    let path =
        error.instance_path().as_str().trim_start_matches('/').replace('/', ".").replace("~1", "/").replace("~0", "~");
    let member = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    let demand = match error.kind() {
        Kind::Required { property } => {
            return violations.push(Violation::of(member(property.as_str().unwrap_or_default()), "is required"));
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            return violations
                .extend(unexpected.iter().map(|name| Violation::of(member(&shorten(name, 80)), "is not a parameter")));
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            // An optional value is "X or null". Explaining why it is not a valid X is the most useful.
            let wrong_type = |other: &ValidationError<'_>| {
                matches!(other.kind(), Kind::Type { .. }) && other.instance_path() == error.instance_path()
            };
            match context.iter().filter(|branch| !branch.iter().any(wrong_type)).collect::<Vec<_>>()[..] {
                [only] => {
                    for inner in only {
                        explain(inner, violations);
                    }
                    return;
                }
                _ => "must fit one of the allowed forms".into(),
            }
        }
        Kind::OneOfMultipleValid { .. } => "must fit exactly one of the allowed forms".into(),
        Kind::Type { kind: TypeKind::Single(name) } => format!("must be of type {name}"),
        Kind::Type { kind: TypeKind::Multiple(names) } => {
            let mut names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
            names.sort();
            format!("must be of type {}", names.join(" or "))
        }
        Kind::Enum { options } => format!("must be one of {options}"),
        Kind::Constant { expected_value } => format!("must be {expected_value}"),
        Kind::Pattern { pattern } => format!("must match the pattern {pattern}"),
        Kind::Format { format } => format!("must be a valid {format}"),
        Kind::Minimum { limit } => format!("must be at least {limit}"),
        Kind::Maximum { limit } => format!("must be at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("must be more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("must be less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("must be a multiple of {multiple_of}"),
        Kind::MinLength { limit } => format!("must have a length of at least {limit}"),
        Kind::MaxLength { limit } => format!("must have a length of at most {limit}"),
        Kind::MinItems { limit } | Kind::MinProperties { limit } => format!("must have at least {limit} entries"),
        Kind::MaxItems { limit } | Kind::MaxProperties { limit } => format!("must have at most {limit} entries"),
        Kind::AdditionalItems { .. } | Kind::UnevaluatedItems { .. } => "has too many entries".into(),
        Kind::UniqueItems => "must not repeat an entry".into(),
        Kind::BacktrackLimitExceeded { .. } => "is too hard to check against its pattern".into(),
        Kind::FalseSchema => "is not allowed".into(),
        _ => "does not fit the schema".into(),
    };
    let found = Some(shorten(&error.instance().to_string(), 80).into_owned());
    violations.push(Violation { path, demand, found });
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// A change here makes users' recordings stale, so it needs a new suite version.
    #[test]
    fn the_wording_is_frozen() {
        let schema = json!({"type": "object", "additionalProperties": false, "required": ["id"], "properties": {
            "id": {}, "n": {"type": "integer", "maximum": 3}, "to": {"format": "email"}, "kind": {"enum": ["a", "b"]},
            "at": {"anyOf": [{"$ref": "#/$defs/At"}, {"type": "null"}]}, "t": {"type": ["string", "null"]}},
            "$defs": {"At": {"type": "object", "properties": {"zip": {"pattern": "^\\d{4}$"}}}}});
        let arguments = json!({"n": 4.5, "to": "x", "kind": "c", "at": {"zip": "12"}, "t": 1, "more": 1});
        assert_eq!(
            Validator::compile(&schema).ok().unwrap().problems(&arguments),
            [
                r#"at.zip must match the pattern ^\d{4}$, got "12""#,
                "id is required",
                r#"kind must be one of ["a","b"], got "c""#,
                "more is not a parameter",
                "n must be at most 3, got 4.5",
                "n must be of type integer, got 4.5",
                "t must be of type null or string, got 1",
                r#"to must be a valid email, got "x""#,
            ]
        );
    }
}
