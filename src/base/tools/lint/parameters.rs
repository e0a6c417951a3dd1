//! Rules on parameters: descriptions, examples, enums, and values that break their own schema.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{Lint, Rule, Subject, phrase};
use crate::base::input::At;
use crate::base::support::json::{brief, items, text};
use crate::base::support::text::one_line;
use crate::base::tools::schema::SchemaView;
use crate::base::tools::{Validator, name_words};

static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"\b(e\.?g\b|i\.e\b|examples?\b|for instance|such as|like\b|format|iso ?8601|yyyy|bijv|bv\b|zoals|voorbeeld)|['`\x22][^ '`\x22]+['`\x22]",
    )
});
/// "One of: a, b or c", or quoted words joined by "or".
static CHOICES: LazyLock<Regex> = LazyLock::new(|| {
    let (word, quoted) = (r"['`\x22]?[a-z][a-z0-9_-]*['`\x22]?", r"['`\x22][a-z][a-z0-9_-]*['`\x22]");
    let lead = r"\b(one of|either|must be|can be|(allowed|possible|valid|supported) values( are)?|options( are)?|een van|één van|kies uit|(mogelijke|toegestane) waarden( zijn)?|ofwel)";
    let end = r" *([.;)]|$)";
    phrase(&format!(
        r"{lead}:? {word}((,|,? or|,? of| ?[|/]) ?{word})+{end}|{lead}:\s*- ?{quoted}|^[^.]*{quoted}(, ?{quoted})*,? (or|of) {quoted}{end}|: {word}(, ?{word})+,? (or|of) {word}{end}"
    ))
});
static OPEN_ENDED: LazyLock<Regex> = LazyLock::new(|| {
    phrase(r"\b(e\.?g\b|examples?\b|such as|like\b|returned by|etc|bijv|zoals|enz|comma|any other|or a\b)")
});
static WORDED_EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"\b(?:e\.g\.|for example|bijv\.|bijvoorbeeld)[,:]? *(?:['`\x22]([^'`\x22]+)['`\x22]|([^,;()'`\x22]+?)\.?\)?\.?$)",
    )
});

/// Words for which any example would be arbitrary.
const FREE_TEXT: [&str; 20] = [
    "body",
    "title",
    "message",
    "description",
    "text",
    "content",
    "comment",
    "note",
    "notes",
    "summary",
    "subject",
    "reason",
    "name",
    "owner",
    "repo",
    "org",
    "cursor",
    "after",
    "bericht",
    "naam",
];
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
    let (mut lints, mut hinted) = (Vec::new(), HashSet::new());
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
    fn add(&mut self, rule: Rule, at: &At, message: String) {
        self.lints.push(Lint::new(rule, self.tool, at, message));
    }

    fn properties(&mut self, owner: &str, schema: SchemaView<'_>, at: &At, depth: usize) {
        for (name, property) in schema.properties().into_iter().filter(|_| depth < MAX_DEPTH) {
            if self.visited.insert(property.node) {
                let (path, at) = (format!("{owner}.{name}"), at.key("properties").key(name));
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
            self.add(Rule::NoParameterDescription, at, format!("`{path}` has no description"));
        } else if is_text && !is_listed && !OPEN_ENDED.is_match(description) && CHOICES.is_match(description) {
            self.add(
                Rule::MissingEnum,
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
            self.add(Rule::NoExample, at, format!("`{path}` has no example"));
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
            let number = found
                .as_str()
                .parse::<serde_json::Number>()
                .ok()
                .filter(|_| has(&["minimum", "maximum"]) && !is_text)
                .map(Value::from);
            let worded = number.or((is_text && has(&["pattern", "enum", "format"])).then(|| found.as_str().into()));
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
            Validator::compile(alone).ok().and_then(|validator| validator.problems(value).into_iter().next())
        {
            let demand = problem.trim_start_matches("the input ").split(", got ").next().unwrap_or_default().to_owned();
            self.add(
                Rule::BadExample,
                at,
                format!("the {kind} of `{path}`, {}, breaks its schema: {demand}", brief(value)),
            );
        }
    }
}
