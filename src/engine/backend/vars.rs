//! `{{ vars.name }}` in text that is otherwise no template: a prompt or a customer may hold braces of their own.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::State;
use super::template::{Scope, Template};
use crate::base::input::{At, Problem};
use crate::base::support::json::items;
use crate::base::support::text::{nearest, pattern};

static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{.*?\}\}|\{%.*?%\}"));
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bvars(?:\.(\w+)|\[['"]([^'"]+)['"]\])"#));
static BARE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{\{\s*((?:var\.)?[A-Za-z_][A-Za-z0-9_]*)\s*(\|[^{}]*)?\}\}"));

/// The names of the variables that any text in the value reads.
pub fn names_in(value: &Value) -> BTreeSet<String> {
    let in_text = |text: &str| -> BTreeSet<String> {
        let found = NAME.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
        found.map(|name| name.as_str().to_owned()).collect()
    };
    match value {
        Value::String(text) if text.contains("vars") => {
            TAG.find_iter(text).flat_map(|tag| in_text(tag.as_str())).collect()
        }
        Value::Object(map) => {
            // `if` and `each` hold expressions without braces.
            let bare = map
                .get("if")
                .into_iter()
                .chain(map.get("each").and_then(Value::as_object).into_iter().flat_map(Map::values));
            let in_keys = map.keys().filter(|key| key.contains("{{")).flat_map(|key| in_text(key));
            bare.filter_map(Value::as_str)
                .flat_map(in_text)
                .chain(in_keys)
                .chain(map.values().flat_map(names_in))
                .collect()
        }
        other => items(other).iter().flat_map(names_in).collect(),
    }
}

/// The names in braces, as in `{{ today }}`, which nothing fills in.
pub fn bare_names_in(text: &str) -> Vec<&str> {
    // Most suites have no braces, and need not wait for the pattern to compile.
    if !text.contains("{{") {
        return Vec::new();
    }
    BARE.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

pub fn missing(name: &str, vars: &Value, at: &At) -> Problem {
    let remedy = match nearest(name, vars.as_object().into_iter().flat_map(Map::keys).map(String::as_str)) {
        Some(near) => format!("did you mean `vars.{near}`?"),
        None => format!("add `vars: {{{name}: …}}` to the suite, the variant or the scenario"),
    };
    at.problem(format!("`vars.{name}` has no value"), remedy)
}

/// The text with its tags filled in; nothing if none reads `vars`. One whole tag keeps its value's type.
pub fn fill(text: &str, vars: &Value, at: &At) -> Result<Option<Value>, Problem> {
    let tags: Vec<_> = TAG.find_iter(text).filter(|tag| NAME.is_match(tag.as_str())).collect();
    if tags.is_empty() {
        return Ok(None);
    }
    let mut scope = Scope::default();
    let state = State::default();
    scope.bind("vars", vars);
    let render = |source: &str| {
        let rendered = Template::parse(source).and_then(|template| template.value(&scope, &state));
        let unset = names_in(&source.into()).into_iter().find(|name| vars.get(name).is_none());
        match (rendered, unset) {
            (Ok(Some(value)), unset) if unset.is_none() || source.contains("default") || source.contains("defined") => {
                Ok(value)
            }
            (_, Some(name)) => Err(missing(&name, vars, at)),
            (rendered, None) => {
                let cause = rendered.err().map(|cause| cause.to_string()).unwrap_or_default();
                Err(at.problem(format!("invalid template: {cause}"), "write it like \"{{ vars.today }}\""))
            }
        }
    };
    if tags.iter().any(|tag| tag.as_str().starts_with("{%") || tag.len() == text.len()) {
        return render(text).map(Some);
    }
    let mut filled = String::new();
    let mut done = 0;
    for tag in tags {
        filled += &text[done..tag.start()];
        filled += &crate::base::support::json::as_text(&render(tag.as_str())?);
        done = tag.end();
    }
    Ok(Some((filled + &text[done..]).into()))
}
