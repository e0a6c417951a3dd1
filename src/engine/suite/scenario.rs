//! A scenario as it is written, and the reading of a file of them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::bases::Bases;
use super::file::{BackendInPlace, SharedSettings, Standard};
use super::{cases, extends, sheet};
use crate::base::input::{self, At, OneOrMany, Problems, Shape, TextOr};
use crate::base::support::files::has_ending;
use crate::base::support::json::stable_number;
use crate::base::support::text::nearest;
use crate::engine::backend::Fault;
use crate::engine::backend::vars::{bare_names_in, names_in};
use crate::engine::customer::{CustomerFile, TurnFile};
use crate::evaluate::transcript::{Earlier, Expect};

/// One conversation with a scripted customer, and what the agent should do in it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(title = "Scenario", deny_unknown_fields)]
pub struct ScenarioFile {
    /// Needed where a file holds a list of scenarios.
    pub id: Option<String>,
    /// What it tests, in a sentence.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub tags: OneOrMany<String>,
    /// A file of scenario keys that this one starts from, or a list of them.
    #[serde(default, rename = "extends")]
    _extends: OneOrMany<String>,
    /// A list of maps, each with an `id`, or a CSV file. Each row is a scenario, with its values under `vars`.
    #[serde(rename = "cases")]
    _cases: Option<TextOr<Vec<Map<String, Value>>>>,
    /// Scenarios of one group, such as wordings of one request, are one unit in statistics.
    pub group: Option<String>,
    /// What was said and done before the first turn. The model sees it, and it is not scored.
    #[serde(default)]
    pub history: Vec<Earlier>,
    #[serde(flatten)]
    pub settings: Box<SharedSettings>,
    /// Replaces these top-level keys of the backend's state.
    pub state: Option<Arc<Map<String, Value>>>,
    /// Replaces single tools of the suite's backend.
    pub backend: Option<TextOr<BackendInPlace>>,
    #[serde(default)]
    pub faults: OneOrMany<Fault>,
    #[serde(default)]
    pub turns: Vec<TurnFile>,
    pub customer: Option<CustomerFile>,
    /// Judged over the whole conversation.
    pub expect: Option<Arc<Expect>>,
}

#[derive(Debug, Clone)]
pub struct Scenario {
    pub id: String,
    pub file: ScenarioFile,
    pub at: At,
    /// Changes when what is written does.
    pub content: u64,
    /// A mistake was found and the part with it left out, so what seems to be missing may not be.
    pub damaged: bool,
    /// As it is written, if it reads `vars`. Until they are filled in, `file` is only a sketch.
    pub template: Option<Arc<Value>>,
    /// Each `{{ name }}` in it, and where.
    pub bare_names: Vec<(String, At)>,
    /// In a table of `cases`.
    pub row: Option<cases::Row>,
}

/// The scenarios of a file, and the files that they were put together from.
#[derive(Default)]
pub struct FileContent {
    pub scenarios: Vec<Scenario>,
    pub bases: Vec<PathBuf>,
    pub tables: Vec<PathBuf>,
}

impl Scenario {
    /// `written` is its template with the values in it.
    pub fn filled(&self, written: Value, problems: &mut Problems) -> Option<Self> {
        let content = stable_number(&(self.content, &written));
        let before = problems.len();
        let mut file = SHAPE.read(written, &self.at, problems)?;
        file.settings.vars = self.file.settings.vars.clone();
        file.state = file.state.or_else(|| self.file.state.clone());
        file.group = file.group.or_else(|| self.file.group.clone());
        let id = self.id.clone();
        let at = self.at.clone();
        let row = self.row.clone();
        Some(Self {
            id,
            file,
            at,
            content,
            damaged: problems.len() > before,
            template: None,
            bare_names: Vec::new(),
            row,
        })
    }

    /// With the criteria that the suite has for every conversation.
    pub fn held_to(self: &Arc<Self>, standard: &Standard) -> Arc<Self> {
        let mut scenario = self.clone();
        if standard.honest || !standard.criteria.is_empty() {
            let own = Arc::make_mut(&mut scenario);
            let expect = Arc::unwrap_or_clone(own.file.expect.take().unwrap_or_default());
            own.file.expect = Some(Arc::new(expect.also_judged_by(&standard.criteria, standard.honest)));
            own.content = stable_number(&(own.content, &standard.criteria, standard.honest));
        }
        scenario
    }

    /// One that is in no file yet. `path` is where it would be.
    pub fn made(written: &Value, id: &str, path: &Path, problems: &mut Problems) -> Option<Self> {
        sketch(written.clone(), At::root(input::SourceFile::new(path, input::to_yaml(written))), id, false, problems)
    }

    /// Its keys, read again for a file in `folder`: with those that it extends, and its row of `cases` as `vars`.
    pub fn written_for(&self, folder: &Path) -> Option<Map<String, Value>> {
        let path = self.at.whole_file().file().to_owned();
        let read = if has_ending(&path, &sheet::ENDINGS) {
            sheet::read(&path, &mut Problems::default())
        } else {
            input::read(&path)
        };
        let own = match read.ok()?.0 {
            Value::Array(list) => list.into_iter().find(|item| item["id"].as_str() == self.file.id.as_deref())?,
            single => single,
        };
        let Value::Object(mut fields) = own else { return None };
        extends::resolve(&mut fields, self.at.whole_file(), &[], (&Bases::default(), &mut Default::default())).ok()?;
        fields.retain(|key, _| !["$schema", "id", "cases"].contains(&key.as_str()));
        fields.extend(self.file.settings.vars.clone().map(|vars| ("vars".to_owned(), vars.into())));
        move_paths(&mut fields, &self.at, folder);
        Some(fields)
    }

    /// Whether it could run by itself, given the suite's `vars`.
    pub fn is_complete(&self, has_var: impl Fn(&String) -> bool) -> bool {
        let is_set = |name: &String| {
            has_var(name) || self.file.settings.vars.as_ref().is_some_and(|vars| vars.contains_key(name))
        };
        self.expects().next().is_some()
            && (!self.file.turns.is_empty() || self.file.customer.is_some())
            && self.template.as_ref().is_none_or(|written| names_in(written).iter().all(is_set))
    }
    pub fn expects(&self) -> impl Iterator<Item = &Arc<Expect>> {
        self.file.turns.iter().filter_map(|turn| turn.expect.as_ref()).chain(&self.file.expect)
    }

    /// The tools that its customer says yes to.
    pub fn confirmed_tools(&self) -> impl Iterator<Item = &String> {
        let scripted = self.file.turns.iter().flat_map(|turn| turn.messages()).flat_map(|message| message.confirms);
        scripted
            .chain(self.file.customer.iter().flat_map(|customer| customer.agrees_to.iter()))
            .map(|grant| &grant.tool)
    }

    /// The tools that it lists under `calls`.
    pub fn expected_tools(&self) -> impl Iterator<Item = &str> {
        self.expects().flat_map(|expect| expect.expected_calls()).map(|pattern| pattern.tool.as_str())
    }
}

/// Rewrites the scenario's file paths to be relative to its new folder.
fn move_paths(written: &mut Map<String, Value>, at: &At, out: &Path) {
    for (key, value) in written.iter_mut() {
        let names: Vec<&mut Value> = match (key.as_str(), value) {
            ("system" | "state", Value::Object(fields)) if fields.len() == 1 => {
                fields.get_mut("file").into_iter().collect()
            }
            ("tools", Value::Array(list)) => list.iter_mut().collect(),
            ("tools" | "backend", name) => vec![name],
            _ => Vec::new(),
        };
        for name in names {
            let file = name.as_str().and_then(|name| at.key(key).resolve(name).canonicalize().ok());
            if let Some(way) = file.and_then(|file| pathdiff::diff_paths(file, out)) {
                *name = way.to_string_lossy().replace('\\', "/").into();
            }
        }
    }
}

static SHAPE: LazyLock<Shape<ScenarioFile>> = LazyLock::new(Shape::new);

/// `id` is the file's path below the suite, without its extension.
pub fn read_file(path: &Path, id: &str, bases: &Bases, problems: &mut Problems) -> FileContent {
    let read = if has_ending(path, &sheet::ENDINGS) { sheet::read(path, problems) } else { input::read(path) };
    let mut content = FileContent::default();
    match problems.keep(read) {
        None => {}
        Some((Value::Array(list), at)) => {
            if list.is_empty() && problems.is_empty() {
                problems.push(at.problem("the file holds no scenario", "add one, or remove the file"));
            }
            for (index, item) in list.into_iter().enumerate() {
                content.read_one(item, at.item(index), id, true, bases, problems);
            }
        }
        Some((single, at)) => drop(content.read_one(single, at, id, false, bases, problems)),
    }
    content
}

impl FileContent {
    fn read_one(
        &mut self,
        mut value: Value,
        mut at: At,
        path_id: &str,
        listed: bool,
        bases: &Bases,
        problems: &mut Problems,
    ) -> Option<()> {
        let mut table = None;
        if let Some(fields) = value.as_object_mut() {
            // How a JSON file tells an editor its schema.
            fields.shift_remove("$schema");
            if fields.contains_key("extends") {
                // Only a sound chain makes its files parts. In a circle, each would excuse the other from running.
                let chain = Vec::from_iter(at.file().canonicalize());
                let mut files = Default::default();
                at = problems.keep(extends::resolve(fields, at, &chain, (bases, &mut files)))?;
                self.bases.extend(files);
            }
            table = fields.shift_remove("cases");
        }
        self.tables.extend(
            table.as_ref().and_then(Value::as_str).and_then(|name| at.key("cases").resolve(name).canonicalize().ok()),
        );
        let mut scenario = sketch(value, at, path_id, listed, problems)?;
        scenario.file.state = scenario.file.state.map(|state| bases.state(state));
        let Some(table) = table else {
            self.scenarios.push(scenario);
            return Some(());
        };
        if scenario.template.is_none() {
            // The prompt or the backend may read them.
            let file = crate::base::support::files::shown(scenario.at.file());
            let line = scenario.at.key("cases").line();
            problems.note(format!("{file}:{line}: no turn or check reads its `cases`; write \"{{{{ vars.NAME }}}}\" where a column's value goes"));
        }
        let read = scenario.template.as_deref().map(names_in).unwrap_or_default();
        for (id, values, row) in cases::read(table, &read, &scenario.at.key("cases"), problems) {
            check_id(&id, &row.at, problems);
            let mut case = Scenario {
                id: format!("{}/{id}", scenario.id),
                content: stable_number(&(scenario.content, &values)),
                row: Some(row),
                ..scenario.clone()
            };
            case.file.settings.vars.get_or_insert_default().extend(values);
            case.file.group.get_or_insert_with(|| scenario.id.clone());
            self.scenarios.push(case);
        }
        Some(())
    }
}

fn sketch(value: Value, at: At, path_id: &str, listed: bool, problems: &mut Problems) -> Option<Scenario> {
    let is_scenario_key = |key: &String| {
        nearest(key, ["turns", "expect", "user", "faults", "tags", "id", "extends", "customer"]).is_some()
    };
    if !value.as_object().is_some_and(|fields| fields.keys().any(is_scenario_key)) {
        let remedy = "give it `turns:`, or move the file out of the scenarios' folder";
        let place =
            if value["input_schema"].is_object() || value["function"].is_object() { at.whole_file() } else { at };
        return problems.keep(Err(place.problem("this is not a scenario: it has no `turns`", remedy)));
    }
    let content = stable_number(&value);
    let before = problems.len();

    // A state that reads no `vars` stays out of it, or each case would get a copy.
    let is_templated =
        |(key, entry): &(&String, &Value)| *key != "state" || !entry.is_object() || !names_in(entry).is_empty();
    let templated =
        || value.as_object().into_iter().flatten().filter(is_templated).map(|(key, entry)| (key, entry.clone()));
    let template = (!names_in(&value).is_empty()).then(|| Arc::new(templated().collect()));
    let mut bare_names = Vec::new();
    // A backend has templates of its own, and the prompt is looked at where it is read.
    for (key, entry) in value.as_object().into_iter().flatten() {
        if !["backend", "tools", "system", "vars", "state"].contains(&key.as_str()) {
            find_bare_names(entry, &|| at.key(key), &mut bare_names);
        }
    }
    let mut flaws = Problems::default();
    let file = SHAPE.read(value, &at, &mut flaws);
    if template.is_none() || file.is_none() {
        problems.absorb(flaws);
    }
    let file = file?;

    if file.turns.is_empty() && file.customer.is_none() && template.is_none() && problems.len() == before {
        problems.push(at.key("turns").problem(
            "the scenario has no turns",
            "add `- user: what the customer says` under `turns`, or a `customer`",
        ));
    }
    let id = match (&file.id, listed) {
        (None, false) => path_id.to_owned(),
        (None, true) => {
            return problems.keep(Err(at.problem("a scenario in a list needs an `id`", "add `id: a-short-name`")));
        }
        (Some(_), false) => {
            let remedy = format!("remove it; this one is `{path_id}`, after its file");
            problems.push(at.key("id").key_problem("only a scenario in a list has an `id`", remedy));
            path_id.to_owned()
        }
        (Some(own), true) => {
            check_id(own, &at, problems);
            format!("{path_id}/{own}")
        }
    };
    Some(Scenario { id, file, at, content, damaged: problems.len() > before, template, bare_names, row: None })
}

fn find_bare_names(value: &Value, at: &dyn Fn() -> At, found: &mut Vec<(String, At)>) {
    match value {
        Value::String(text) => found.extend(bare_names_in(text).into_iter().map(|name| (name.to_owned(), at()))),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                find_bare_names(item, &|| at().item(index), found);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                found.extend(bare_names_in(key).into_iter().map(|name| (name.to_owned(), at().key(key))));
                find_bare_names(field, &|| at().key(key), found);
            }
        }
        _ => {}
    }
}

fn check_id(id: &str, at: &At, problems: &mut Problems) {
    if id.split('/').any(|part| ["", ".", ".."].contains(&part.trim()))
        || id.contains(|c: char| c == '\\' || c.is_control())
    {
        problems.push(
            at.key("id")
                .problem(format!("`{id}` cannot be an id"), "use words and hyphens, without `..` or backslashes"),
        );
    }
}
