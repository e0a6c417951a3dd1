//! What a backend's state can ever hold: its initial data, and whatever its tools write. A path that leads nowhere
//! in all of that leads nowhere in any trial.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexSet;

use serde_json::{Map, Value, json};

use super::Backend;
use super::path::{self, Probe, Step};
use super::program::{FieldUse, Operation, Origin};
use super::state::field_mut;
use super::template::Template;
use crate::base::input::{At, Problem};
use crate::base::matcher::is_operator;
use crate::base::support::json::{as_text, brief, items, same};
use crate::base::support::text::{nearest, suggest};
use crate::base::tools::{Alternatives, Tool};

/// In a sample, a key that stands for every key. No text file holds a NUL.
const ANY: &str = "\0";

/// In a sample, a member whose key or position is not known.
const EVERY: &str = "\0\0";

/// A sample of a value that is computed, and so may be anything.
static COMPUTED: LazyLock<Value> = LazyLock::new(|| json!({ANY: ANY}));

/// The values that may stand at one place in the state.
#[derive(Clone)]
struct Samples<'a>(Vec<&'a Value>);

/// Why a path or a matcher can never find what it names, and what to write instead.
pub struct DeadEnd {
    pub cause: String,
    pub remedy: String,
}

pub struct Reachable<'a> {
    backend: &'a Backend,
    /// By collection: samples of the records that tools insert, and of the fields that they set.
    inserted: HashMap<&'a str, Vec<Value>>,
    updated: HashMap<&'a str, Vec<Value>>,
}

impl<'a> Reachable<'a> {
    pub fn of(backend: &'a Backend, tools: &[Tool]) -> Self {
        let mut reachable = Self { backend, inserted: HashMap::new(), updated: HashMap::new() };
        for (name, program) in &backend.tools {
            let schema =
                || tools.iter().find(|tool| tool.name == *name).map(|tool| Alternatives::of(&tool.input_schema));
            for operation in program.operations() {
                match operation {
                    Operation::Insert { among, value, .. } => {
                        let Some(origin) = &among.origin else { continue };
                        let written = if among.is_nested { &mut reachable.updated } else { &mut reachable.inserted };
                        written
                            .entry(&origin.collection)
                            .or_default()
                            .push(nested(origin, sample(value, schema().as_ref())));
                    }
                    Operation::Update { which, set: Template::Map(entries) } => {
                        let Some(origin) = which.origin() else { continue };
                        let mut changes = json!({});
                        for (path, template) in entries {
                            if let Some(field) = field_mut(&mut changes, path) {
                                *field = sample(template, schema().as_ref());
                            }
                        }
                        reachable.updated.entry(&origin.collection).or_default().push(nested(origin, changes));
                    }
                    _ => {}
                }
            }
        }
        reachable
    }

    fn written(&self, collection: &str) -> impl Iterator<Item = &Value> {
        self.inserted.get(collection).into_iter().chain(self.updated.get(collection)).flatten()
    }

    fn initial(&self, collection: &str) -> Samples<'_> {
        Samples(
            self.backend
                .state
                .tables()
                .get(collection)
                .map(|table| &table.original()[collection])
                .into_iter()
                .collect(),
        )
    }

    fn records(&self, collection: &str) -> Samples<'_> {
        Samples(self.initial(collection).members().0.into_iter().chain(self.written(collection)).collect())
    }

    /// Follows a JSONPath, and then the matcher that it is given.
    pub fn check(&self, path: &str, matcher: &Value) -> Result<(), DeadEnd> {
        if self.backend.writes_anything() {
            return Ok(());
        }
        let steps = path::steps(path);
        let found = match &steps[..] {
            [Step::Name(collection)] => return self.check_collection(collection, matcher),
            [Step::Name(collection), Step::Name(key), rest @ ..] => self.record(collection, key)?.follow(rest)?,
            [Step::Name(collection), Step::Wildcard | Step::Positions, rest @ ..] => {
                self.records(collection).follow(rest)?
            }
            [Step::Name(collection), Step::Filter(probes), rest @ ..] => {
                let records = self.records(collection);
                records.check_filter(probes)?;
                records.follow(rest)?
            }
            [Step::Descent, Step::Name(name), ..] if self.collections().any(|known| known == name) => return Ok(()),
            [Step::Descent, rest @ ..] => {
                let everything =
                    self.collections().flat_map(|name| self.initial(name).0.into_iter().chain(self.written(name)));
                return Samples(everything.collect()).descend(rest).map(drop);
            }
            _ => return Ok(()),
        };
        found.check_matcher(matcher)
    }

    fn collections(&self) -> impl Iterator<Item = &str> {
        self.backend.state.tables().keys().map(String::as_str).chain(self.inserted.keys().copied())
    }

    /// The matcher is on the collection itself, so its list items and operators reach the records.
    fn check_collection(&self, collection: &str, matcher: &Value) -> Result<(), DeadEnd> {
        let table = self.backend.state.tables().get(collection);
        if table.is_some_and(|table| table.is_map() || !table.is_collection()) {
            return Ok(());
        }
        let records: Value = self.records(collection).0.into_iter().cloned().collect();
        Samples(vec![&records]).check_matcher(matcher)
    }

    /// What may stand under one key of a collection. A tool that inserts may put its record under any key.
    fn record(&self, collection: &str, key: &str) -> Result<Samples<'_>, DeadEnd> {
        let is_map = self.backend.state.tables().get(collection).is_some_and(|table| table.is_map());
        let initial = self.initial(collection).field(key);
        let mut samples = match self.inserted.get(collection) {
            Some(inserted) if is_map => initial.into_iter().flat_map(|found| found.0).chain(inserted).collect(),
            _ => initial?.0,
        };
        samples.extend(self.updated.get(collection).into_iter().flatten());
        Ok(Samples(samples))
    }

    /// Fields in a `where`, a `fields` or on the way of a `set` that no record has, and that are one slip away from one that does.
    pub fn mistyped_fields(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for FieldUse { collection, path, is_written, at, .. } in
            self.backend.tools.values().flat_map(|program| &program.fields)
        {
            let mut samples =
                if self.backend.writes_anything() { Samples::anything() } else { self.records(collection) };
            // Leave out what updates write, or a mistyped path in a `set` would match itself.
            if *is_written {
                samples.0.retain(|sample| {
                    !self.updated.get(collection.as_str()).into_iter().flatten().any(|own| std::ptr::eq(own, *sample))
                });
            }
            if is_operator(path) || path == "id" {
                continue;
            }
            for name in path.split('.') {
                if name == "*" {
                    samples = samples.members();
                    continue;
                }
                match samples.field(name) {
                    Ok(below) => samples = below,
                    Err(dead_end) => {
                        let is_slip = nearest(name, samples.names()).is_some()
                            || (name.ends_with("_id") && samples.names().contains("id"));
                        if is_slip && samples.field(path).is_err() {
                            problems.push(dead_end.at(at));
                        }
                        break;
                    }
                }
            }
        }
        problems
    }
}

impl DeadEnd {
    pub fn at(self, at: &At) -> Problem {
        at.key_problem(self.cause, self.remedy)
    }
}

/// A sample of a whole record that has this one at the origin's path.
fn nested(origin: &Origin, sample: Value) -> Value {
    let steps = origin.path.split_terminator('.').rev();
    steps.fold(sample, |inner, step| if step == "*" { json!({EVERY: inner}) } else { json!({step: inner}) })
}

fn sample(template: &Template, arguments: Option<&Alternatives<'_>>) -> Value {
    match template {
        Template::Fixed(value) => value.clone(),
        Template::List(list) => list.iter().map(|item| sample(item, arguments)).collect(),
        Template::Map(entries) => entries.iter().map(|(key, entry)| (key.clone(), sample(entry, arguments))).collect(),
        Template::Expression { source, .. } if source == "args" => {
            match arguments.and_then(Alternatives::closed_fields) {
                Some(names) => names.into_iter().map(|name| (name, COMPUTED.clone())).collect(),
                None => COMPUTED.clone(),
            }
        }
        _ => COMPUTED.clone(),
    }
}

impl<'a> Samples<'a> {
    fn anything() -> Self {
        Self(vec![&COMPUTED])
    }

    /// Whether a sample is computed, and so may be anything.
    fn is_unknown(&self) -> bool {
        self.0.iter().any(|sample| sample.get(ANY).is_some())
    }

    fn names(&self) -> IndexSet<&'a str> {
        self.0
            .iter()
            .filter_map(|sample| sample.as_object())
            .flat_map(Map::keys)
            .map(String::as_str)
            .filter(|name| *name != EVERY)
            .collect()
    }

    fn members(&self) -> Self {
        if self.is_unknown() {
            return Self::anything();
        }
        let members = |sample: &&'a Value| sample.as_object().into_iter().flat_map(Map::values).chain(items(sample));
        Self(self.0.iter().flat_map(members).collect())
    }

    fn field(&self, name: &str) -> Result<Self, DeadEnd> {
        if self.is_unknown() {
            return Ok(Self::anything());
        }
        let field = |sample: &&'a Value| {
            sample.get(name).or_else(|| sample.get(name.parse::<usize>().ok()?)).or_else(|| sample.get(EVERY))
        };
        match self.0.iter().filter_map(field).collect::<Vec<_>>() {
            found if found.is_empty() => Err(DeadEnd {
                cause: format!("no state has `{name}` here: neither the initial one, nor any that the backend writes"),
                remedy: suggest(name, self.names()),
            }),
            found => Ok(Self(found)),
        }
    }

    fn follow(self, steps: &[Step]) -> Result<Self, DeadEnd> {
        let Some((step, rest)) = steps.split_first() else { return Ok(self) };
        match step {
            Step::Name(name) => self.field(name)?.follow(rest),
            Step::Wildcard | Step::Positions => self.members().follow(rest),
            Step::Descent => self.descend(rest),
            Step::Filter(probes) => {
                let members = self.members();
                members.check_filter(probes)?;
                members.follow(rest)
            }
            Step::Unknown => Ok(Self::anything()),
        }
    }

    /// What follows a `..`.
    fn descend(mut self, steps: &[Step]) -> Result<Self, DeadEnd> {
        let mut level = self.clone();
        while !level.0.is_empty() {
            level.0.retain(|sample| sample.get(ANY).is_none());
            level = level.members();
            self.0.extend(&level.0);
        }
        // A computed value could hold any name, but a near miss of a known name is more likely a typo.
        if let Some(Step::Name(name)) = steps.first()
            && nearest(name, self.names()).is_some_and(|near| near != name)
        {
            self.0.retain(|sample| sample.get(ANY).is_none());
        }
        self.follow(steps)
    }

    fn check_filter(&self, probes: &[Probe]) -> Result<(), DeadEnd> {
        for Probe { steps, needed } in probes {
            let samples = self.clone().follow(steps)?;
            if let Some(value) = needed {
                samples.check_value(value)?;
            }
        }
        Ok(())
    }

    fn texts(&self) -> IndexSet<&'a str> {
        self.0.iter().filter_map(|sample| sample.as_str()).collect()
    }

    fn check_value(&self, value: &Value) -> Result<(), DeadEnd> {
        if self.is_unknown() || self.0.iter().any(|sample| same(sample, value)) {
            return Ok(());
        }
        let remedy = match self.0.iter().find(|sample| as_text(sample) == as_text(value)) {
            Some(other_type) => format!("write {other_type}"),
            None => suggest(&as_text(value), self.texts()),
        };
        Err(DeadEnd { cause: format!("no state has {} here, so this selects nothing", brief(value)), remedy })
    }

    fn check_matcher(&self, matcher: &Value) -> Result<(), DeadEnd> {
        let each =
            |samples: &Self, matchers: &Value| items(matchers).iter().try_for_each(|item| samples.check_matcher(item));
        let is_list = self.0.iter().any(|sample| sample.is_array());
        let Value::Object(entries) = matcher else {
            return if is_list && !self.members().0.is_empty() { each(&self.members(), matcher) } else { Ok(()) };
        };
        for (key, operand) in entries {
            match (key.as_str(), operand) {
                // A value that is ruled out need not occur, unless it looks like a slip for one that does.
                ("$not", Value::String(word))
                    if nearest(word, self.texts()).is_some_and(|near| is_misspelling(word, near)) =>
                {
                    self.check_value(operand)?;
                }
                ("$not", Value::String(word))
                    if self.0.iter().all(|sample| sample.is_boolean() || sample.is_number()) && !word.is_empty() =>
                {
                    self.check_value(operand)?
                }
                ("$not", _) => self.check_matcher(operand)?,
                ("$one_of", _) => each(self, operand)?,
                ("$contains", _) if is_list => self.members().check_matcher(operand)?,
                ("$unordered", _) => each(&self.members(), operand)?,
                (name, _) if !is_operator(name) => self.field(name)?.check_matcher(operand)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Words with digits do not count, since different ids often look alike.
fn is_misspelling(word: &str, near: &str) -> bool {
    word != near && !word.contains(char::is_numeric)
}
