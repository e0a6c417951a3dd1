//! Rules on parameters: descriptions, examples, enums, and values that break their own schema.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{Lint, Rule, Subject, phrase};
use crate::base::input::At;
use crate::base::language::lists::{self, FREE_TEXT, OPEN_ENDED};
use crate::base::language::name_words;
use crate::base::support::json::{brief, items, text};
use crate::base::support::text::one_line;
use crate::base::tools::Validator;
use crate::base::tools::schema::SchemaView;

static EXAMPLE: LazyLock<Regex> =
    LazyLock::new(|| phrase(&format!(r"{}|['`\x22][^ '`\x22]+['`\x22]", *lists::GIVES_EXAMPLE)));
/// "One of: a, b or c", or quoted words joined by "or".
static CHOICES: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"['`\x22]?[a-z][a-z0-9_-]*['`\x22]?";
    let quoted = r"['`\x22][a-z][a-z0-9_-]*['`\x22]";
    let lead = format!(r"\b{}", *lists::BEFORE_CHOICES);
    let end = r" *([.;)]|$)";
    phrase(&format!(
        r"{lead}:? {word}((,|,? or|,? of| ?[|/]) ?{word})+{end}|{lead}:\s*- ?{quoted}|^[^.]*{quoted}(, ?{quoted})*,? (or|of) {quoted}{end}|: {word}(, ?{word})+,? (or|of) {word}{end}"
    ))
});
static WORDED_EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    phrase(&format!(r"\b{}[,:]? *(?:['`\x22]([^'`\x22]+)['`\x22]|([^,;()'`\x22]+?)\.?\)?\.?$)", *lists::BEFORE_EXAMPLE))
});

const MAX_DEPTH: usize = 6;

struct Walk<'a> {
    tool: &'a str,
    lints: &'a mut Vec<Lint>,
    /// Parameters that many tools share are hinted at once.
    hinted: &'a mut HashSet<String>,
    has_examples: bool,
    /// Shared and recursive definitions are looked at once.
    visited: HashSet<*const Value>,
}

pub fn check(tools: &[Subject<'_>]) -> Vec<Lint> {
    let mut lints = Vec::new();
    let mut hinted = HashSet::new();
    for (tool, declared) in tools {
        let mut walk = Walk {
            tool: &tool.name,
            lints: &mut lints,
            hinted: &mut hinted,
            has_examples: !tool.input_examples.is_empty(),
            visited: HashSet::new(),
        };
        let schema = SchemaView::of(&tool.input_schema);
        if schema.keyword("properties").is_none()
            && schema.keyword("additionalProperties").is_none_or(|more| more == true)
            && schema.keyword("patternProperties").is_none()
        {
            walk.add(
                Rule::AcceptsAnything,
                &tool.name,
                &declared.schema_at,
                format!("the schema of `{}` accepts anything", tool.name),
            );
        }
        for example in tool.input_examples.iter().chain(items(&tool.input_schema["examples"])) {
            walk.value(&tool.name, "example", example, schema, &declared.at.key("input_examples"));
        }
        walk.properties(&tool.name, schema, &declared.schema_at, 0);
    }
    lints
}

impl Walk<'_> {
    fn add(&mut self, rule: Rule, subject: &str, at: &At, message: String) {
        self.lints.push(Lint { subject: subject.to_owned(), ..Lint::new(rule, self.tool, at, message) });
    }

    fn properties(&mut self, owner: &str, schema: SchemaView<'_>, at: &At, depth: usize) {
        if depth >= MAX_DEPTH {
            return;
        }
        for (name, property) in schema.properties() {
            if self.visited.insert(property.node) {
                let path = format!("{owner}.{name}");
                let at = at.key("properties").key(name);
                self.parameter(&path, name, property, &at, depth);
                self.properties(
                    &path,
                    property.item().unwrap_or(property),
                    &if property.item().is_some() { at.key("items") } else { at },
                    depth + 1,
                );
            }
        }
    }

    fn parameter(&mut self, path: &str, name: &str, schema: SchemaView<'_>, at: &At, depth: usize) {
        let description = schema.keyword("description").map(text).unwrap_or_default().trim();
        let has = |keys: &[&str]| {
            keys.iter().any(|key| {
                schema.keyword(key).is_some() || schema.item().is_some_and(|item| item.keyword(key).is_some())
            })
        };
        let is_text = schema.types().contains(&"string");
        let is_listed = has(&["enum", "const"]);
        let is_free_text = name_words(name).last().is_some_and(|word| FREE_TEXT.contains(&word.as_str()));
        if description.is_empty() && !has(&["properties"]) && !(depth > 0 && (is_listed || is_free_text)) {
            self.add(Rule::NoParameterDescription, path, at, format!("`{path}` has no description"));
        } else if is_text
            && !is_listed
            && !OPEN_ENDED.is_match(&description.to_lowercase())
            && CHOICES.is_match(description)
        {
            self.add(
                Rule::MissingEnum,
                path,
                at,
                format!("`{path}` lists its values in prose: {}", one_line(description, 80)),
            );
        } else if is_text
            && !is_listed
            && !is_free_text
            && !self.has_examples
            && !has(&["examples", "example", "default", "format"])
            && !EXAMPLE.is_match(description)
            && self.hinted.insert(name.to_owned())
        {
            self.add(Rule::NoExample, path, at, format!("`{path}` has no example"));
        }

        // Pydantic and others write a null default for "may be omitted".
        if let Some(default) = schema.node.get("default").filter(|default| !default.is_null()) {
            self.value(path, "default", default, schema, at);
        }
        for example in items(&schema.node["examples"]).iter().chain(schema.node.get("example")) {
            self.value(path, "example", example, schema, at);
        }
        if let Some(found) = WORDED_EXAMPLE.captures(description).and_then(|found| found.get(1).or(found.get(2)))
            && !found.as_str().contains(" or ")
            && !found.as_str().contains(" of ")
        {
            let worded = if !is_text && has(&["minimum", "maximum"]) {
                found.as_str().parse().ok().map(Value::Number)
            } else if is_text && has(&["pattern", "enum", "format"]) {
                Some(found.as_str().into())
            } else {
                None
            };
            if let Some(example) = &worded {
                self.value(path, "example", example, schema, at);
            }
        }
    }

    fn value(&mut self, path: &str, kind: &str, value: &Value, schema: SchemaView<'_>, at: &At) {
        // The part on its own, with what its references may point to.
        let mut alone = json!({"allOf": [schema.node]});
        for key in ["$schema", "$defs", "definitions"] {
            if let Some(shared) = schema.root.get(key) {
                alone[key] = shared.clone();
            }
        }
        let alone = if std::ptr::eq(schema.node, schema.root) { schema.root } else { &alone };
        if let Some(problem) =
            Validator::compile(alone).ok().and_then(|validator| validator.violations(value).into_iter().next())
        {
            let demand = format!("{} {}", problem.path, problem.demand);
            let demand = demand.trim_start();
            self.add(
                Rule::BadExample,
                path,
                at,
                format!("the {kind} of `{path}`, {}, breaks its schema: {demand}", brief(value)),
            );
        }
    }
}
