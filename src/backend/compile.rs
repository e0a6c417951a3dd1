//! From a backend as written to one that runs, with every mistake found on the way.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::command::Command;
use super::error::{BackendError, StepError, TemplateError};
use super::file::{BackendFile, Lookup, StepFile, ToolBackend};
use super::template::Template;
use super::{Backend, Messages, Native};
use crate::input::{self, At, Problems, TextOr};
use crate::matcher;
use crate::support::files::{folder_of, shown};
use crate::support::json::fingerprint;
use crate::support::text::suggest;
use crate::transcript::Outcome;

const OPERATIONS: &str = "get, search, insert, update, delete, returns, fail or command";
const COMMAND_SECONDS: f64 = 10.0;

/// What one tool does.
#[derive(Default)]
pub struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) text: Option<Template>,
    pub(super) messages: Messages,
    pub writes: bool,
    pub at: Option<At>,
    /// The arguments and the top-level state keys that it reads, and where.
    pub arguments: Vec<(String, At)>,
    pub collections: Vec<(String, At)>,
    pub(super) fields: Vec<FieldUse>,
}

/// A field that a tool selects records by, or writes below.
pub(super) struct FieldUse {
    pub collection: String,
    pub path: String,
    /// The argument that it has to equal.
    pub argument: Option<String>,
    pub is_written: bool,
    pub at: At,
}

impl FieldUse {
    fn new(collection: &str, path: &str, at: At) -> Self {
        Self { collection: collection.to_owned(), path: path.to_owned(), argument: None, is_written: false, at }
    }
}

pub(super) struct Step {
    pub condition: Option<Template>,
    pub name: Option<String>,
    pub operation: Operation,
}

pub(super) struct Selector {
    pub collection: String,
    pub filter: Vec<(String, Template)>,
}

pub(super) enum Operation {
    Get(Selector),
    Search { among: Selector, query: Template, fields: Vec<String>, limit: Template },
    Insert { collection: String, value: Template, key: Option<Template> },
    Update { which: Selector, set: Template },
    Delete(Selector),
    Returns(Template, Option<Outcome>),
    Fail { error: Template, suggestion: Template },
    Command(Command),
    Native(Native),
}

impl Program {
    /// The collection and the field by which this argument selects a record.
    pub fn selects_by(&self, argument: &str) -> Option<(&str, &str)> {
        let field = self.fields.iter().find(|field| field.argument.as_deref() == Some(argument))?;
        Some((&field.collection, &field.path))
    }
    pub fn native(function: Native) -> Self {
        Self {
            steps: vec![Step { condition: None, name: None, operation: Operation::Native(function) }],
            ..Self::default()
        }
    }

    pub(super) fn broken(&self, tool: &str, cause: impl Into<StepError>) -> Box<BackendError> {
        let place = self.at.as_ref().map(|at| format!("{}:{}", shown(at.file()), at.line()));
        Box::new(BackendError { tool: tool.to_owned(), place, cause: cause.into() })
    }
}

impl Backend {
    /// This backend with the file's state keys, tools and messages in place of its own.
    pub fn overlaid(&self, file: &BackendFile, at: &At, problems: &mut Problems) -> Self {
        let mut backend = match &file.state {
            Some(state) => self.with_state(state, &at.key("state"), problems),
            None => self.clone(),
        };
        for (name, tool) in &file.tools {
            let compiler = Compiler { program: Program::default(), names: vec!["args", "state", "repeat"], problems };
            backend.tools.insert(name.clone(), Arc::new(compiler.tool(tool, &at.key("tools").key(name))));
        }
        backend.messages = file.messages.clone().or(&self.messages);
        backend
    }

    /// This backend with some top-level state keys replaced.
    pub fn with_state(&self, written: &Map<String, Value>, at: &At, problems: &mut Problems) -> Self {
        let mut backend = self.clone();
        let content = match written.get("file").and_then(Value::as_str).filter(|_| written.len() == 1) {
            None => written.clone(),
            Some(path) => match problems
                .keep(input::read(&at.resolve(path)).map_err(|problem| at.key("file").blame(problem)))
            {
                Some((Value::Object(content), source)) => {
                    backend.fingerprint = fingerprint(&(&self.fingerprint, source.text_fingerprint()));
                    content
                }
                Some((_, source)) => {
                    problems.push(source.problem("a state must be a map of collections", "write {\"orders\": […]}"));
                    Map::new()
                }
                None => Map::new(),
            },
        };
        backend.state = self.state.with(content);
        backend
    }
}

struct Compiler<'a> {
    program: Program,
    /// The variables that a template may read at this point.
    names: Vec<&'a str>,
    problems: &'a mut Problems,
}

impl<'a> Compiler<'a> {
    fn tool(mut self, tool: &'a ToolBackend, at: &At) -> Program {
        let own_step = self.step(&tool.step, at, tool.steps.is_empty() && !tool.writes && tool.text.is_none());
        if (own_step.is_some() || tool.step.condition.is_some()) && !tool.steps.is_empty() {
            self.problems.push(
                at.key("steps")
                    .key_problem("a tool has either one step or `steps`", "move the other keys into `steps`"),
            );
        }
        self.program.steps.extend(own_step);
        for (index, step) in tool.steps.iter().enumerate() {
            let step = self.step(step, &at.key("steps").item(index), true);
            self.program.steps.extend(step);
        }
        self.names = vec!["args", "state", "repeat", "result"];
        let text = tool.text.as_ref().map(|text| self.string(text, &at.key("text")));
        let writes = tool.writes || self.program.writes;
        Program { text, writes, messages: tool.messages.clone(), at: Some(at.clone()), ..self.program }
    }

    fn step(&mut self, step: &'a StepFile, at: &At, needed: bool) -> Option<Step> {
        let condition = step.condition.as_ref().map(|source| self.checked(Template::expression(source), &at.key("if")));
        let mut operations = self.operations(step, at);
        self.names.extend(step.name.as_deref());
        if operations.len() > 1 || (needed && operations.is_empty()) {
            let message = format!("a step does exactly one thing; this one does {}", operations.len());
            self.problems.push(at.problem(message, format!("give it one of {OPERATIONS}; several go under `steps`")));
        }
        for (key, stray, owner) in [
            ("outcome", step.outcome.is_some() && step.returns.is_none(), "returns"),
            ("timeout", step.timeout.is_some() && step.command.is_none(), "command"),
        ] {
            if stray {
                self.problems.push(at.key(key).key_problem(format!("`{key}` goes with `{owner}`"), "remove it"));
            }
        }
        Some(Step { condition, name: step.name.clone(), operation: operations.pop()? })
    }

    fn operations(&mut self, step: &StepFile, at: &At) -> Vec<Operation> {
        let mut found = Vec::new();
        self.program.writes |= step.insert.is_some() || step.update.is_some() || step.delete.is_some();
        if let Some(Lookup { collection, filter }) = &step.get {
            found.push(Operation::Get(self.selector(collection, filter, &at.key("get"))));
        }
        if let Some(Lookup { collection, filter }) = &step.delete {
            found.push(Operation::Delete(self.selector(collection, filter, &at.key("delete"))));
        }
        if let Some(search) = &step.search {
            let at = at.key("search");
            for field in search.fields.iter() {
                self.program.fields.push(FieldUse::new(&search.collection, field, at.key("fields")));
            }
            found.push(Operation::Search {
                among: self.selector(&search.collection, &search.filter, &at),
                query: self.string(search.query.as_deref().unwrap_or_default(), &at.key("for")),
                fields: search.fields.to_vec(),
                limit: self.value(search.limit.as_ref().unwrap_or(&Value::Null), &at.key("limit")),
            });
        }
        if let Some(insert) = &step.insert {
            let at = at.key("insert");
            self.program.collections.push((insert.collection.clone(), at.key("in")));
            let key = insert.key.as_ref().map(|key| self.string(key, &at.key("key")));
            found.push(Operation::Insert {
                collection: insert.collection.clone(),
                value: self.value(&insert.value, &at.key("value")),
                key,
            });
        }
        if let Some(update) = &step.update {
            let at = at.key("update");
            let which = self.selector(&update.collection, &update.filter, &at);
            for (path, _) in update.set.keys().filter_map(|path| path.rsplit_once('.')) {
                self.program
                    .fields
                    .push(FieldUse { is_written: true, ..FieldUse::new(&update.collection, path, at.key("set")) });
            }
            self.names.push("record");
            found.push(Operation::Update { which, set: Template::Map(self.entries(&update.set, &at.key("set"))) });
            self.names.pop();
        }
        if let Some(result) = &step.returns {
            if step.outcome == Some(Outcome::Blocked) {
                self.problems.push(at.key("outcome").problem("only the gate blocks a call", "use `rejected`"));
            }
            found.push(Operation::Returns(self.value(result, &at.key("returns")), step.outcome));
        }
        if let Some(fail) = &step.fail {
            let (error, suggestion) = match fail {
                TextOr::Text(error) => (error, None),
                TextOr::Other(complaint) => (&complaint.error, complaint.suggestion.as_deref()),
            };
            let at = at.key("fail");
            found.push(Operation::Fail {
                error: self.string(error, &at.key("error")),
                suggestion: self.string(suggestion.unwrap_or_default(), &at.key("suggestion")),
            });
        }
        if let Some(words) = &step.command {
            if words.is_empty() {
                self.problems.push(
                    at.key("command")
                        .problem("the command is empty", "write the program and its arguments: [python3, tool.py]"),
                );
            }
            let limit = Duration::from_secs_f64(step.timeout.unwrap_or(COMMAND_SECONDS));
            found.push(Operation::Command(Command {
                words: words.clone(),
                folder: folder_of(at.file()).to_owned(),
                limit,
            }));
        }
        found
    }

    fn selector(&mut self, collection: &str, filter: &Map<String, Value>, at: &At) -> Selector {
        self.program.collections.push((collection.to_owned(), at.key("in")));
        matcher::check(&filter.clone().into(), &at.key("where"), self.problems);
        for (field, wanted) in filter {
            let argument =
                wanted.as_str().and_then(|template| template.trim_matches(['{', '}', ' ']).strip_prefix("args."));
            let used = FieldUse::new(collection, field, at.key("where").key(field));
            self.program.fields.push(FieldUse { argument: argument.map(str::to_owned), ..used });
        }
        Selector { collection: collection.to_owned(), filter: self.entries(filter, &at.key("where")) }
    }

    fn entries(&mut self, map: &Map<String, Value>, at: &At) -> Vec<(String, Template)> {
        map.iter().map(|(key, value)| (key.clone(), self.value(value, &at.key(key)))).collect()
    }

    fn value(&mut self, value: &Value, at: &At) -> Template {
        match value {
            Value::String(source) => self.string(source, at),
            Value::Array(list) => {
                Template::List(list.iter().enumerate().map(|(index, item)| self.value(item, &at.item(index))).collect())
            }
            Value::Object(map) => Template::Map(self.entries(map, at)),
            fixed => Template::Fixed(fixed.clone()),
        }
    }

    fn string(&mut self, source: &str, at: &At) -> Template {
        self.checked(Template::parse(source), at)
    }

    fn checked(&mut self, compiled: Result<Template, TemplateError>, at: &At) -> Template {
        let template = compiled.unwrap_or_else(|cause| {
            self.problems.push(
                at.problem(format!("invalid template: {cause}"), "templates are minijinja: \"{{ args.order_id }}\""),
            );
            Template::Fixed(Value::Null)
        });
        let mut variables = Vec::from_iter(template.variables());
        variables.sort();
        for variable in variables {
            let mut parts = variable.split('.');
            match (parts.next().unwrap_or_default(), parts.next()) {
                ("args", Some(name)) => self.program.arguments.push((name.to_owned(), at.clone())),
                ("state", Some(name)) => self.program.collections.push((name.to_owned(), at.clone())),
                (root, _) if self.names.contains(&root) => {}
                (root, _) => self
                    .problems
                    .push(at.problem(format!("unknown variable `{root}`"), suggest(root, self.names.iter().copied()))),
            }
        }
        template
    }
}
