//! From a tool as written to one that runs, with every mistake found on the way.

use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::command::Command;
use super::error::TemplateError;
use super::file::{Lookup, StateAccess, StepFile, ToolBackend, Update};
use super::program::{Among, FieldUse, Operation, Origin, Program, Refusal, Selector, Step, Target};
use super::template::Template;
use super::wording::Complaint;
use crate::base::input::{At, Problems, TextOr};
use crate::base::matcher;
use crate::base::support::files::folder_of;
use crate::base::support::text::suggest;
use crate::evaluate::transcript::Outcome;

const OPERATIONS: &str = "get, search, insert, update, delete, let, each, returns, fail or command";
const COMMAND_SECONDS: f64 = 10.0;
const BUILT_IN: [&str; 4] = ["args", "state", "repeat", "vars"];

pub fn tool(tool: &ToolBackend, vars: &Value, at: &At, problems: &mut Problems) -> Program {
    let program = Program { vars: vars.clone(), ..Program::default() };
    let mut compiler = Compiler { program, names: IndexMap::new(), problems };
    let steps = match compiler.step(&tool.step, at, tool.writes.is_none() && tool.text.is_none()) {
        Some(Step { condition: None, operation: Operation::Each { lists, steps }, .. }) if lists.is_empty() => steps,
        single => Vec::from_iter(single),
    };
    compiler.names = IndexMap::from([("result", None)]);
    let text = tool.text.as_ref().map(|text| compiler.string(text, &at.key("text")));
    let program = compiler.program;
    Program {
        steps,
        text,
        writes: tool.writes == Some(true) || program.writes,
        only_reads: tool.writes == Some(false) && !program.writes,
        shows_its_writes: program.writes && tool.writes != Some(true),
        messages: tool.messages.clone(),
        at: Some(at.clone()),
        ..program
    }
}

struct Compiler<'a> {
    program: Program,
    /// What earlier steps have named, and where each comes from if it is a record of the state.
    names: IndexMap<&'a str, Option<Origin>>,
    problems: &'a mut Problems,
}

impl<'a> Compiler<'a> {
    fn step(&mut self, step: &'a StepFile, at: &At, needed: bool) -> Option<Step> {
        let condition = step.condition.as_ref().map(|source| self.checked(Template::expression(source), &at.key("if")));
        let otherwise = step.otherwise.as_ref().map(|words| self.refusal(words, &at.key("else")));
        let mut operations = self.operations(step, at);
        if operations.len() > 1 && !step.steps.is_empty() {
            self.problems.push(
                at.key("steps")
                    .key_problem("a tool has either one step or `steps`", "move the other keys into `steps`"),
            );
        } else if operations.len() > 1 || (needed && operations.is_empty()) {
            let message = format!("a step does exactly one thing; this one does {}", operations.len());
            self.problems.push(at.problem(message, format!("give it one of {OPERATIONS}; several go under `steps`")));
        }
        let looks_up = step.get.is_some() || step.update.is_some() || step.delete.is_some();
        for (key, stray, owner) in [
            ("outcome", step.outcome.is_some() && step.returns.is_none(), "`returns`"),
            ("timeout", step.timeout.is_some() && step.command.is_none(), "`command`"),
            ("state", step.state.is_some() && step.command.is_none(), "`command`"),
            ("each", step.each.is_some() && step.steps.is_empty(), "`steps`"),
            ("else", step.otherwise.is_some() && !looks_up, "`get`, `update` or `delete`"),
        ] {
            if stray {
                self.problems.push(at.key(key).key_problem(format!("`{key}` goes with {owner}"), "remove it"));
            }
        }
        let operation = operations.pop();
        if let Some(name) = &step.name {
            let origin = match &operation {
                Some(Operation::Get(Selector { among, .. }) | Operation::Insert { among, .. }) => among.origin.clone(),
                Some(Operation::Update { which, .. }) => which.origin().cloned(),
                _ if step.values.is_some() || step.each.is_some() => {
                    self.problems.push(
                        at.key("as").key_problem(
                            "this step has no record to name",
                            "write the name as its key: `{name: value}`",
                        ),
                    );
                    None
                }
                _ => None,
            };
            self.names.insert(name, origin);
        }
        Some(Step { condition, name: step.name.clone(), operation: operation?, otherwise })
    }

    fn operations(&mut self, step: &'a StepFile, at: &At) -> Vec<Operation> {
        let mut found = Vec::new();
        self.program.writes_anything |= step.state == Some(StateAccess::Write);
        self.program.writes |=
            step.insert.is_some() || step.update.is_some() || step.delete.is_some() || self.program.writes_anything;
        if let Some(Lookup { collection, filter }) = &step.get {
            found.push(Operation::Get(self.selector(collection, filter, &at.key("get"))));
        }
        if let Some(Lookup { collection, filter }) = &step.delete {
            found.push(Operation::Delete(self.selector(collection, filter, &at.key("delete"))));
        }
        if let Some(search) = &step.search {
            let at = at.key("search");
            let among = self.selector(&search.collection, &search.filter, &at);
            for field in search.fields.iter() {
                self.uses(among.among.origin.as_ref(), field, at.key("fields"));
            }
            found.push(Operation::Search {
                among,
                query: self.string(search.query.as_deref().unwrap_or_default(), &at.key("for")),
                fields: search.fields.to_vec(),
                limit: self.value(search.limit.as_ref().unwrap_or(&Value::Null), &at.key("limit")),
            });
        }
        if let Some(insert) = &step.insert {
            let at = at.key("insert");
            found.push(Operation::Insert {
                among: self.among(&insert.collection, at.key("in")),
                key: insert.key.as_ref().map(|key| self.string(key, &at.key("key"))),
                value: self.value(&insert.value, &at.key("value")),
            });
        }
        if let Some(update) = &step.update {
            found.push(self.update(update, &at.key("update")));
        }
        if let Some(values) = &step.values {
            let mut named = Vec::new();
            for (name, value) in values {
                named.push((name.clone(), self.value(value, &at.key("let").key(name))));
                self.name(name, None, &at.key("let"));
            }
            found.push(Operation::Let(named));
        }
        if !step.steps.is_empty() {
            let lists = step
                .each
                .iter()
                .flatten()
                .map(|(name, list)| (name.clone(), self.list(name, list, &at.key("each"))))
                .collect();
            let steps = step
                .steps
                .iter()
                .enumerate()
                .filter_map(|(index, step)| self.step(step, &at.key("steps").item(index), true));
            found.push(Operation::Each { lists, steps: steps.collect() });
        }
        if let Some(result) = &step.returns {
            if step.outcome == Some(Outcome::Blocked) {
                self.problems.push(at.key("outcome").problem("only the gate blocks a call", "use `rejected`"));
            }
            found.push(Operation::Returns(self.value(result, &at.key("returns")), step.outcome));
        }
        if let Some(fail) = &step.fail {
            found.push(Operation::Fail(self.refusal(fail, &at.key("fail"))));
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
                access: step.state,
            }));
        }
        found
    }

    fn name(&mut self, name: &'a str, origin: Option<Origin>, at: &At) {
        if BUILT_IN.contains(&name) {
            self.problems.push(at.key(name).key_problem(format!("`{name}` is taken"), "choose another name"));
        }
        self.names.insert(name, origin);
    }

    fn list(&mut self, name: &'a str, list: &Value, at: &At) -> Template {
        let template = match list {
            Value::String(source) => self.checked(Template::expression(source), &at.key(name)),
            written => self.value(written, &at.key(name)),
        };
        let origin = match template.path().and_then(|path| path.split_once('.')) {
            Some(("state", collection)) if !collection.contains('.') => {
                Some(Origin { collection: collection.to_owned(), path: String::new() })
            }
            Some((root, rest)) => self.members_below(root, rest),
            None => None,
        };
        self.name(name, origin, at);
        template
    }

    fn members_below(&self, name: &str, path: &str) -> Option<Origin> {
        let above = self.names.get(name)?.clone()?;
        Some(Origin { path: format!("{}{path}.*.", above.path), ..above })
    }

    fn update(&mut self, update: &Update, at: &At) -> Operation {
        let which = match (&update.record, &update.collection, &update.filter) {
            (None, Some(collection), Some(filter)) => Target::Matching(self.selector(collection, filter, at)),
            (Some(name), None, None) => Target::Named(name.clone(), self.record_named(name, &at.key("record"))),
            _ => {
                self.problems.push(at.key_problem(
                    "`update` needs `in` and `where`, or else `record`",
                    "write {in: orders, where: {…}, set: {…}}",
                ));
                Target::Named(String::new(), None)
            }
        };
        for (path, _) in update.set.keys().filter_map(|path| path.rsplit_once('.')) {
            if let Some(used) = self.uses(which.origin(), path, at.key("set")) {
                used.is_written = true;
            }
        }
        let was_named = self.names.insert("record", None).is_some();
        let set = Template::Map(self.entries(&update.set, &at.key("set")));
        if !was_named {
            self.names.shift_remove("record");
        }
        Operation::Update { which, set }
    }

    fn record_named(&mut self, name: &str, at: &At) -> Option<Origin> {
        let origin = self.names.get(name).cloned().flatten();
        if origin.is_none() {
            let records = self.names.iter().filter(|(_, origin)| origin.is_some()).map(|(name, _)| *name);
            let remedy = format!("name one with `as` on a `get`, or with `each`; {}", suggest(name, records));
            self.problems.push(at.problem(format!("`{name}` is no record of the state"), remedy));
        }
        origin
    }

    fn among(&mut self, written: &str, at: At) -> Among {
        let nested = written.split_once('.').filter(|(name, _)| self.names.contains_key(name));
        let origin = match nested {
            Some((name, path)) => {
                let above = self.record_named(name, &at);
                if let Some(used) = self.uses(above.as_ref(), path, at) {
                    used.is_written = true;
                }
                self.members_below(name, path)
            }
            None => {
                self.program.collections.push((written.to_owned(), at));
                Some(Origin { collection: written.to_owned(), path: String::new() })
            }
        };
        Among { written: written.to_owned(), is_nested: nested.is_some(), origin }
    }

    fn uses(&mut self, origin: Option<&Origin>, field: &str, at: At) -> Option<&mut FieldUse> {
        let Origin { collection, path } = origin?.clone();
        self.program.fields.push(FieldUse { collection, path: path + field, argument: None, is_written: false, at });
        self.program.fields.last_mut()
    }

    fn selector(&mut self, collection: &str, filter: &Map<String, Value>, at: &At) -> Selector {
        let among = self.among(collection, at.key("in"));
        matcher::check(&filter.clone().into(), &at.key("where"), self.problems);
        for (field, wanted) in filter {
            let argument =
                wanted.as_str().and_then(|template| template.trim_matches(['{', '}', ' ']).strip_prefix("args."));
            if let Some(used) = self.uses(among.origin.as_ref(), field, at.key("where").key(field)) {
                used.argument = argument.map(str::to_owned);
            }
        }
        Selector { among, filter: self.entries(filter, &at.key("where")) }
    }

    fn refusal(&mut self, words: &TextOr<Complaint>, at: &At) -> Refusal {
        let (error, suggestion) = match words {
            TextOr::Text(error) => (error, None),
            TextOr::Other(complaint) => (&complaint.error, complaint.suggestion.as_deref()),
        };
        Refusal {
            error: self.string(error, &at.key("error")),
            suggestion: self.string(suggestion.unwrap_or_default(), &at.key("suggestion")),
        }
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
        for variable in template.all_variables() {
            match variable.split_once('.').unwrap_or((&variable, "")) {
                (root, path) if self.names.contains_key(root) => {
                    let origin = if path.is_empty() { None } else { self.names[root].clone() };
                    self.uses(origin.as_ref(), path, at.clone());
                }
                (root, "") if BUILT_IN.contains(&root) => {}
                (root, path) if BUILT_IN.contains(&root) => {
                    self.reads(root, path.split('.').next().unwrap_or(path), at)
                }
                (root, _) => {
                    let remedy = suggest(root, BUILT_IN.into_iter().chain(self.names.keys().copied()));
                    self.problems.push(at.problem(format!("unknown variable `{root}`"), remedy));
                }
            }
        }
        template
    }

    fn reads(&mut self, root: &str, name: &str, at: &At) {
        match root {
            "args" => self.program.arguments.push((name.to_owned(), at.clone())),
            "state" => self.program.collections.push((name.to_owned(), at.clone())),
            "vars" if self.program.vars.get(name).is_none() => {
                self.problems.push(super::vars::missing(name, &self.program.vars, at))
            }
            _ => {}
        }
    }
}
