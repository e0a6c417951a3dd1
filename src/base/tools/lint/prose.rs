//! Rules on a tool's description.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use serde_json::Value;

use super::{Lint, Rule, Subject, phrase};
use crate::base::language::lists;
use crate::base::tools::{Declared, Tool};

static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| phrase(r"\b[a-z][a-z0-9]*(_[a-z0-9]+)+\b"));
static POINTS_TO_TOOL: LazyLock<Regex> = LazyLock::new(|| phrase(&format!(r"\b{} [`'\x22]?$", *lists::POINTS_TO_TOOL)));

/// A description this long has had thought put into it, whichever words it uses.
const THOROUGH_WORDS: usize = 40;
/// Only so many names are searched for a "did you mean".
const MOST_NEAR: usize = 200;

/// What a description may refer to.
pub struct Offered<'a> {
    names: IndexSet<&'a str>,
    /// The first words of the names.
    verbs: HashSet<&'a str>,
    /// Every key and string in the schemas.
    in_schemas: HashSet<&'a str>,
}

impl<'a> Offered<'a> {
    pub fn of(tools: &[Subject<'a>]) -> Self {
        let names: IndexSet<&str> = tools.iter().map(|(tool, _)| tool.name.as_str()).collect();
        let mut in_schemas = HashSet::new();
        let mut unread: Vec<&Value> = tools.iter().map(|(tool, _)| &tool.input_schema).collect();
        while let Some(value) = unread.pop() {
            match value {
                Value::Object(map) => {
                    in_schemas.extend(map.keys().map(String::as_str));
                    unread.extend(map.values());
                }
                Value::Array(list) => unread.extend(list),
                other => in_schemas.extend(other.as_str()),
            }
        }
        Self { verbs: names.iter().filter_map(|name| name.split('_').next()).collect(), names, in_schemas }
    }

    fn near(&self, word: &str) -> Option<&'a str> {
        let like_in_length = self.names.iter().filter(|name| name.len().abs_diff(word.len()) <= 2).take(MOST_NEAR);
        let distances = like_in_length.map(|name| (strsim::levenshtein(word, name), *name));
        distances.filter(|(distance, _)| *distance <= 2).min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
    }
}

pub fn description(tool: &Tool, declared: &Declared, offered: &Offered<'_>) -> Vec<Lint> {
    let at = declared.at.key("description");
    let lint = |rule: Rule, message: String| Lint::new(rule, &tool.name, &at, message);
    let text = tool.description.trim();
    if text.is_empty() {
        return vec![lint(Rule::NoDescription, format!("`{}` has no description", tool.name))];
    }
    let mut lints = Vec::new();
    if !lists::WHEN_TO_USE.is_match(&text.to_lowercase()) && text.split_whitespace().count() < THOROUGH_WORDS {
        lints.push(lint(Rule::NoWhenToUse, format!("`{}` does not say when to use it", tool.name)));
    }
    if !lists::WHAT_IT_RETURNS.is_match(&text.to_lowercase()) && !declared.extras["outputSchema"].is_object() {
        lints.push(lint(Rule::NoReturns, format!("`{}` does not say what it returns", tool.name)));
    }
    let mut missing = BTreeSet::new();
    for found in IDENTIFIER.find_iter(text).filter(|found| !offered.names.contains(found.as_str())) {
        let word = found.as_str();
        let verb = found.as_str().split('_').next().unwrap_or_default();
        // Parameters, methods and result fields are spelled like tools too.
        let starts_like_a_tool = offered.verbs.contains(verb) || crate::base::language::is_verb(verb);
        let is_called_one = ["tool", "function"]
            .iter()
            .any(|noun| text[found.end()..].trim_start_matches(['`', '\'', '"', ' ']).starts_with(noun));
        let is_pointed_to = POINTS_TO_TOOL.is_match(&text[..found.start()]) && !word.ends_with("_id");
        if (is_called_one || (starts_like_a_tool && (is_pointed_to || crate::base::language::is_verb(verb))))
            && !offered.in_schemas.contains(word)
        {
            missing.insert(word);
        }
    }
    lints.extend(missing.into_iter().map(|word| {
        let near = offered.near(word).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        lint(Rule::MissingTool, format!("`{}` mentions `{word}`, which is not offered{near}", tool.name))
    }));
    lints
}
