//! Arguments that an agent might give: right ones from the customer's words, and wrong ones near them.

use serde_json::{Map, Value, json};

use super::witness;
use crate::base::language::lists::ID_WORDS;
use crate::base::language::name_words;
use crate::base::support::json::{as_text, each_scalar, items, text};
use crate::base::support::tokens::has_token;
use crate::base::tools::example;
use crate::base::tools::schema::SchemaView;
use crate::engine::plan::Case;
use crate::evaluate::transcript::Call;

/// How many records of a collection are looked through for an id.
const RECORDS_SEEN: usize = 50;

fn schema<'a>(case: &'a Case, tool: &str) -> Option<SchemaView<'a>> {
    case.config.setup.tool(tool).map(|tool| SchemaView::of(&tool.input_schema))
}

fn words(heard: &str) -> impl Iterator<Item = &str> {
    heard
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && c != '#'))
        .filter(|word| !word.is_empty())
}

/// `A-17` and `A-900` look alike.
fn looks_alike(a: &str, b: &str) -> bool {
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    a.contains(|c: char| c.is_ascii_digit()) && b.contains(|c: char| c.is_ascii_digit()) && letters(a) == letters(b)
}

/// The texts in the first records that the tool's backend works on, ids first.
fn stored_values(case: &Case, tool: &str, parameter: &str) -> Vec<String> {
    let mut ids = Vec::new();
    let mut others = Vec::new();
    let program = case.backend.tools.get(tool);
    let selected = program.and_then(|program| program.selects_by(parameter));
    let used = program.into_iter().flat_map(|program| &program.collections).map(|(name, _)| name.as_str());
    let parameter = selected.map_or(parameter, |(_, field)| field);
    for table in
        selected.map(|(name, _)| name).into_iter().chain(used).filter_map(|name| case.backend.state.tables().get(name))
    {
        for row in table.rows().take(RECORDS_SEEN) {
            let id = row.record.get(parameter).or(row.record.get("id")).map_or_else(|| row.key.to_owned(), as_text);
            ids.push(id);
            each_scalar(row.record, &mut |scalar| others.push(as_text(scalar)));
        }
    }
    ids.retain(|id| !id.is_empty());
    [ids, others].concat()
}

/// Arguments that meet the matchers, with what else is required taken from the customer's words.
pub fn for_call(case: &Case, tool: &str, matchers: &[&Value], heard: &str) -> Value {
    let Some(schema) = schema(case, tool) else { return json!({}) };
    let mut arguments = json!({});
    for matcher in matchers.iter().rev() {
        merge(&mut arguments, witness::value(matcher, Some(schema)).filter(Value::is_object).unwrap_or_default());
    }
    Guess { case, tool, heard, is_only: schema.required().len() == 1 }.complete(&mut arguments, schema, 0);
    arguments
}

pub fn merge(into: &mut Value, more: Value) {
    match (into, more) {
        (Value::Object(fields), Value::Object(more)) => {
            for (key, value) in more {
                merge(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Object(_), Value::Null) => {}
        (into, more) => *into = more,
    }
}

struct Guess<'a> {
    case: &'a Case,
    tool: &'a str,
    heard: &'a str,
    /// The tool has one required parameter, which then must be what the customer is talking about.
    is_only: bool,
}

impl Guess<'_> {
    fn complete(&self, value: &mut Value, schema: SchemaView<'_>, depth: usize) {
        let (Some(fields), ..8) = (value.as_object_mut(), depth) else { return };
        let required = schema.required();
        for (name, property) in schema.properties() {
            if required.contains(&name) && !fields.contains_key(name) {
                let is_map = property.types().first() == Some(&"object");
                let value = if is_map { json!({}) } else { self.value(name, property, fields, depth) };
                fields.insert(name.to_owned(), value);
            }
            if let Some(field) = fields.get_mut(name) {
                self.complete(field, property, depth + 1);
            }
        }
    }

    /// No word serves both this argument and one of its `siblings`.
    fn value(&self, name: &str, schema: SchemaView<'_>, siblings: &Map<String, Value>, depth: usize) -> Value {
        let usual = example(name, schema, 0);
        if let Some(choices) = schema.keyword("enum") {
            return items(choices)
                .iter()
                .find(|choice| has_token(self.heard, &as_text(choice)))
                .cloned()
                .unwrap_or(usual);
        }
        match &usual {
            Value::Number(_) => {
                let bound = |key: &str| schema.keyword(key).and_then(Value::as_f64);
                let is_in_range = |number: &i64| {
                    bound("minimum").is_none_or(|least| *number as f64 >= least)
                        && bound("maximum").is_none_or(|most| *number as f64 <= most)
                };
                words(self.heard)
                    .filter_map(|word| word.parse::<i64>().ok())
                    .find(is_in_range)
                    .map_or(usual, Value::from)
            }
            Value::String(usual) => self.text(name, usual, schema, siblings, depth).into(),
            _ => usual,
        }
    }

    fn text(
        &self,
        name: &str,
        usual: &str,
        schema: SchemaView<'_>,
        siblings: &Map<String, Value>,
        depth: usize,
    ) -> String {
        let unused = || words(self.heard).filter(|word| siblings.values().all(|taken| taken != word));
        let said = |test: &dyn Fn(&str) -> bool| unused().find(|word| test(word)).map(str::to_owned);
        let selects = self.case.backend.tools.get(self.tool).is_some_and(|program| program.selects_by(name).is_some());
        let stored = stored_values(self.case, self.tool, name);
        let is_id = name_words(name).last().is_some_and(|word| ID_WORDS.contains(&word.as_str()));
        let found = if usual.contains('@') {
            said(&|word| word.contains('@'))
        } else if let Some(pattern) = schema.keyword("pattern") {
            let fits =
                |word: &str| crate::base::matcher::value(&json!({"$regex": pattern}), Some(&word.into())).certain();
            let regex = regex::Regex::new(text(pattern).trim_start_matches('^').trim_end_matches('$')).ok();
            let in_words = regex.and_then(|regex| regex.find(self.heard).map(|found| found.as_str().to_owned()));
            in_words
                .filter(|word| fits(word))
                .or_else(|| if fits(usual) { None } else { witness::regex_sample(text(pattern)) })
        } else if is_id || selects {
            let like = stored.first().map_or(usual, String::as_str);
            let has_digit = |word: &str| stored.is_empty() && word.contains(char::is_numeric);
            said(&|word| looks_alike(word, like))
                .or_else(|| said(&|word| stored.iter().any(|value| value == word)))
                .or_else(|| said(&has_digit))
                .or(stored.first().cloned())
        } else if self.is_only && schema.keyword("format").is_none() {
            let is_stored =
                |word: &str| word.len() > 3 && stored.iter().any(|value| has_token(value, word.trim_end_matches('s')));
            let last_noun =
                || words(self.heard.lines().next()?).filter(|word| word.len() > 3).last().map(str::to_owned);
            let name = || {
                words(self.heard)
                    .skip(1)
                    .find(|word| word.len() > 1 && word.starts_with(char::is_uppercase))
                    .map(str::to_owned)
            };
            said(&is_stored).or_else(name).or_else(last_noun)
        } else {
            // A code in the customer's words is about the call, and no part of an address or the like.
            said(&|word| depth == 0 && word.contains(char::is_numeric) && word.contains(char::is_alphabetic))
        };
        found.unwrap_or_else(|| usual.to_owned())
    }
}

/// The paths of a call's scalar arguments, each with its value.
pub fn leaves(arguments: &Value) -> Vec<(Vec<String>, &Value)> {
    fn below(key: String, value: &Value) -> Vec<(Vec<String>, &Value)> {
        leaves(value).into_iter().map(|(path, leaf)| ([vec![key.clone()], path].concat(), leaf)).collect()
    }
    match arguments {
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| below(key.clone(), value)).collect(),
        Value::Array(list) => {
            list.iter().enumerate().flat_map(|(index, value)| below(index.to_string(), value)).collect()
        }
        Value::Null => Vec::new(),
        scalar => vec![(Vec::new(), scalar)],
    }
}

pub fn pointer(path: &[String]) -> String {
    path.iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect()
}

fn parameter<'a>(case: &'a Case, tool: &str, path: &[String]) -> Option<SchemaView<'a>> {
    path.iter().try_fold(schema(case, tool)?, |schema, step| {
        schema.properties().get(step.as_str()).copied().or_else(|| schema.item())
    })
}

/// Whether the customer specified this argument: an id, a number, a name or a choice, or all that the tool needs.
pub fn is_specified(case: &Case, call: &Call, path: &[String], value: &Value, heard: &str) -> bool {
    if value.is_boolean() {
        // "With a refund" sets `refund`.
        let words = path.last().map(|name| name_words(name)).unwrap_or_default();
        return words.iter().any(|word| word.len() > 3 && heard.to_lowercase().contains(word.trim_end_matches('s')));
    }
    let word = as_text(value);
    let is_only = schema(case, &call.tool).is_some_and(|schema| schema.required() == path);
    let is_choice = parameter(case, &call.tool, path).is_some_and(|schema| schema.keyword("enum").is_some());
    let is_name = word.starts_with(char::is_uppercase) && heard.contains(&format!(" {word}"));
    let is_firm = word.contains(|c: char| c.is_numeric() || c == '@') || is_choice || is_name;
    (is_firm && has_token(heard, &word)) || (is_only && heard.to_lowercase().contains(&word.to_lowercase()))
}

/// The call's specified arguments, as a matcher.
pub fn specified(case: &Case, call: &Call, heard: &str) -> Map<String, Value> {
    let mut matcher = json!({});
    for (path, value) in leaves(&call.arguments) {
        if !is_specified(case, call, &path, value, heard) {
            continue;
        }
        // Only a whole list can be matched, and free text never comes out the same twice.
        let whole =
            (1..=path.len()).find(|end| call.arguments.pointer(&pointer(&path[..*end])).is_some_and(Value::is_array));
        let path = &path[..whole.unwrap_or(path.len())];
        let is_choice = parameter(case, &call.tool, path).is_some_and(|schema| schema.keyword("enum").is_some());
        let leaf = match call.arguments.pointer(&pointer(path)).unwrap_or(value) {
            Value::String(words) if !is_choice && !words.contains(|c: char| c.is_numeric() || c == '@') => {
                json!({"$contains": words})
            }
            firm => firm.clone(),
        };
        merge(&mut matcher, path.iter().rev().fold(leaf, |inner, key| json!({key: inner})));
    }
    matcher.as_object().cloned().unwrap_or_default()
}

pub fn is_valid(case: &Case, tool: &str, arguments: &Value) -> bool {
    let tools = &case.config.tools;
    let call = Call::new(tool, arguments.clone());
    let received = tools.receive(&tools.as_shown(&call));
    !received.unknown && received.problems.is_empty()
}

/// The call's arguments with another valid value at this path: that of another record, if there is one.
pub fn altered(case: &Case, call: &Call, path: &[String]) -> Option<Value> {
    let old = call.arguments.pointer(&pointer(path))?;
    let choices = parameter(case, &call.tool, path).and_then(|schema| schema.keyword("enum"));
    let mut others: Vec<Value> = choices.map(items).unwrap_or_default().to_vec();
    match old {
        Value::Bool(flag) => others.push((!flag).into()),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => others.extend([whole.saturating_add(1), whole.saturating_sub(1)].map(Value::from)),
            None => others.extend(number.as_f64().map(|number| Value::from(number + 1.0))),
        },
        Value::String(word) => {
            let stored = stored_values(case, &call.tool, path.last().map_or("", String::as_str));
            // Far ones first: the next record may well be in the conversation for another reason.
            others.extend(
                stored
                    .into_iter()
                    .rev()
                    .filter(|other| looks_alike(word, other) && other != word)
                    .take(1)
                    .map(Value::from),
            );
            if let Some(position) = word.rfind(|c: char| c.is_ascii_digit()) {
                let digit = if word[position..].starts_with('2') { "3" } else { "2" };
                others.push(format!("{}{digit}{}", &word[..position], &word[position + 1..]).into());
            }
            others.push(if word.contains('@') { "someone.else@example.com" } else { "something else" }.into());
        }
        _ => {}
    }
    let with = |other: Value| {
        let mut arguments = call.arguments.clone();
        *arguments.pointer_mut(&pointer(path))? = other;
        Some(arguments)
    };
    others
        .into_iter()
        .filter(|other| other != old)
        .filter_map(with)
        .find(|arguments| is_valid(case, &call.tool, arguments))
}
