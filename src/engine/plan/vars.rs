//! Fills `{{ vars.name }}` into scenarios and backends, for one variant.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use serde_json::{Map, Value};

use super::names::Known;
use crate::base::input::{At, Problems};
use crate::base::language::lists::{NO_CELLS, YES_CELLS};
use crate::base::support::files::shown;
use crate::base::support::json::as_text;
use crate::base::support::text::pattern;
use crate::base::tools::Alternatives;
use crate::engine::backend::vars::{self, names_in};
use crate::engine::suite::Scenario;

/// Under these keys a number means its text.
const TEXT_KEYS: [&str; 11] =
    ["user", "agent", "says", "never_says", "name", "message", "criteria", "goal", "knows", "persona", "command"];
/// A scenario's keys that are filled in where they are read, or not at all.
const FILLED_ELSEWHERE: [&str; 4] = ["system", "tools", "backend", "vars"];

pub struct Filler<'a> {
    pub vars: &'a Value,
    pub known: Option<&'a Known>,
    pub problems: &'a mut Problems,
}

impl Filler<'_> {
    pub fn scenario(&mut self, scenario: &Arc<Scenario>) -> Option<Arc<Scenario>> {
        for (name, at) in &scenario.bare_names {
            self.bare_name(name, at);
        }
        let Some(written) = &scenario.template else { return Some(scenario.clone()) };
        let unset = names_in(written).into_iter().filter(|name| self.vars.get(name).is_none());
        if let Some(problem) = unset.filter_map(|name| scenario.row.as_ref()?.lacks(&name)).next() {
            return self.problems.keep(Err(problem));
        }
        let mut value = (**written).clone();
        let before = self.problems.len();
        for (key, entry) in
            value.as_object_mut().into_iter().flatten().filter(|(key, _)| !FILLED_ELSEWHERE.contains(&key.as_str()))
        {
            self.fill(entry, TEXT_KEYS.contains(&key.as_str()), None, &scenario.at.key(key));
        }
        // What is left unfilled would only bring further errors.
        let is_filled = self.problems.len() == before && !has_unset(&value, self.vars);
        is_filled.then(|| scenario.filled(value, self.problems)).flatten().map(Arc::new)
    }

    /// `{{ name }}` stays as it is. Where a variable has that name, it was surely meant.
    pub fn bare_name(&mut self, name: &str, at: &At) {
        let meant = name.trim_start_matches("var.");
        let known = self
            .vars
            .as_object()
            .into_iter()
            .flat_map(|vars| vars.keys())
            .find(|known| known.eq_ignore_ascii_case(meant));
        let remedy = format!("write `{{{{ vars.{} }}}}`", known.map_or(meant, String::as_str));
        if known.is_some() {
            return self.problems.push(at.problem(format!("nothing fills in `{{{{ {name} }}}}`"), remedy));
        }
        let place = format!("{}:{}", shown(at.file()), at.line());
        self.problems
            .note(format!("{place}: `{{{{ {name} }}}}` stays as it is; for a value, {remedy} and set it under `vars`"));
    }

    /// A tool's own templates read `vars` when they run, so that a value is never taken for a template.
    pub fn backend(&mut self, backend: &mut Value, at: &At) {
        for (key, entry) in backend.as_object_mut().into_iter().flatten() {
            match (key.as_str(), entry) {
                ("tools", Value::Object(tools)) => {
                    tools.iter_mut().for_each(|(name, tool)| self.step(tool, &at.key(key).key(name)))
                }
                (_, entry) => self.fill(entry, key == "mcp" || key == "messages", None, &at.key(key)),
            }
        }
    }

    fn step(&mut self, step: &mut Value, at: &At) {
        for (key, entry) in step.as_object_mut().into_iter().flatten() {
            match (key.as_str(), entry) {
                ("command" | "messages", entry) => self.fill(entry, true, None, &at.key(key)),
                ("steps", Value::Array(steps)) => {
                    steps.iter_mut().enumerate().for_each(|(index, step)| self.step(step, &at.key(key).item(index)))
                }
                _ => {}
            }
        }
    }

    pub fn text(&mut self, text: &str, at: &At) -> String {
        self.problems
            .keep(vars::fill(text, self.vars, at))
            .flatten()
            .map_or_else(|| text.to_owned(), |filled| as_text(&filled))
    }

    /// `schema` is that of the argument which the value is about, if it is about one.
    fn fill(&mut self, value: &mut Value, is_text: bool, schema: Option<&Alternatives<'_>>, at: &At) {
        match value {
            Value::String(text) => {
                if let Some(filled) = self.problems.keep(vars::fill(text, self.vars, at)).flatten() {
                    *value = typed(filled, is_text, schema);
                }
            }
            Value::Array(items) => {
                let of_item =
                    schema.map(|schema| if schema.allows_type(&["array"]) { schema.item() } else { schema.clone() });
                for (index, item) in items.iter_mut().enumerate() {
                    self.fill(item, is_text, of_item.as_ref(), &at.item(index));
                }
            }
            Value::Object(entries) => {
                let tool = entries.get("tool").and_then(Value::as_str).map(|name| self.text(name, &at.key("tool")));
                let of_tool = tool.and_then(|tool| self.known?.schema(&tool)).map(Alternatives::of);
                let mut filled = Map::new();
                for (key, mut entry) in std::mem::take(entries) {
                    let below = match schema {
                        Some(schema) if crate::base::matcher::is_operator(&key) => Some(schema.clone()),
                        Some(schema) => Some(schema.field(&key)),
                        None if key == "args" => of_tool.clone(),
                        None => None,
                    };
                    let is_data = schema.is_some() || key == "args" || at.is_below("state") || at.is_below("result");
                    self.fill(
                        &mut entry,
                        is_text || (!is_data && TEXT_KEYS.contains(&key.as_str())),
                        below.as_ref(),
                        &at.key(&key),
                    );
                    filled.insert(self.text(&key, &at.key(&key)), entry);
                }
                *entries = filled;
            }
            _ => {}
        }
    }
}

/// The same missing name is reported once, however many scenarios meet it.
fn has_unset(filled: &Value, vars: &Value) -> bool {
    let own = filled.as_object().into_iter().flatten().filter(|(key, _)| !FILLED_ELSEWHERE.contains(&key.as_str()));
    let given = names_in(vars);
    own.flat_map(|(_, entry)| names_in(entry)).any(|name| vars.get(&name).is_none() && !given.contains(&name))
}

/// A cell of a table has no type of its own, so an argument's schema decides.
fn typed(value: Value, is_text: bool, schema: Option<&Alternatives<'_>>) -> Value {
    let wants_text = is_text || schema.is_some_and(|schema| !schema.allows_type(&["number", "integer", "boolean"]));
    match &value {
        Value::Number(_) | Value::Bool(_) if wants_text => as_text(&value).into(),
        Value::String(text) if schema.is_some_and(|schema| !schema.allows_type(&["string"])) => {
            let as_flag = || flag_in(text).filter(|_| schema.is_some_and(|schema| schema.allows_type(&["boolean"])));
            serde_json::from_str(text).ok().or_else(as_flag).or_else(|| number_in(text)).unwrap_or(value)
        }
        _ => value,
    }
}

fn flag_in(cell: &str) -> Option<Value> {
    let cell = cell.to_lowercase();
    let is_yes = YES_CELLS.contains(&cell.as_str());
    (is_yes || NO_CELLS.contains(&cell.as_str())).then_some(is_yes.into())
}

/// `19,95`, `1.234,56` and `1,234.56`. Nothing for `1,250`, which can be read both ways.
fn number_in(cell: &str) -> Option<Value> {
    static COMMA: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^-?([0-9]+,([0-9]{1,2}|[0-9]{4,})|0,[0-9]+|[0-9]{1,3}(\.[0-9]{3})+,[0-9]+)$"));
    static POINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^-?[0-9]{1,3}((,[0-9]{3})+\.[0-9]+|(,[0-9]{3}){2,})$"));
    let plain = match cell {
        _ if COMMA.is_match(cell) => cell.replace('.', "").replace(',', "."),
        _ if POINT.is_match(cell) => cell.replace(',', ""),
        _ => return None,
    };
    serde_json::from_str(&plain).ok()
}
