//! Resolves variant, scenario and suite settings into what a trial needs. Whatever many scenarios
//! share is read and compiled once.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use serde_json::Value;

use super::{AgentConfig, Selection};
use crate::backend::{Backend, BackendFile, Program};
use crate::input::{self, At, Problems, Shape, TextOr};
use crate::model::{Model, ShownPrompt};
use crate::score::FindingKind;
use crate::session::OfferedTools;
use crate::suite::file::{BackendInPlace, Settings, SharedSettings, ToolsEntry};
use crate::support::json::fingerprint;
use crate::tools::{self, Declared, Renaming, Tool, Validator};
use crate::transcript::{Prompt, Rules, Setup};

const MAX_STEPS: usize = 12;

#[derive(Clone)]
pub struct CaseConfig {
    pub setup: Arc<Setup>,
    pub setup_id: String,
    pub model: Arc<Model>,
    /// As it goes over the wire.
    pub prompt: Arc<ShownPrompt>,
    pub tools: Arc<OfferedTools>,
    pub toolbox: Arc<Toolbox>,
    pub agent: Option<Arc<AgentConfig>>,
}

/// Tools as their files define them.
#[derive(Default)]
pub struct Toolbox {
    pub declared: Vec<Declared>,
    /// Some definitions could not be read, so an unknown name proves nothing.
    pub incomplete: bool,
    validators: std::sync::OnceLock<IndexMap<String, Validator>>,
}

/// The places where a setting may stand, strongest first.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    pub variant: Option<(&'a Settings, &'a At)>,
    pub scenario: Option<(&'a SharedSettings, &'a At)>,
    pub suite: (&'a Settings, &'a At),
    pub version: u32,
}

impl<'a> Layers<'a> {
    pub fn of(suite: &'a crate::suite::Suite) -> Self {
        Self { variant: None, scenario: None, suite: (&suite.file.settings, &suite.at), version: suite.file.version() }
    }
    pub fn get<T>(&self, key: &str, field: impl Fn(&'a Settings) -> &'a Option<T>) -> Option<(&'a T, At)> {
        self.variant
            .into_iter()
            .chain([self.suite])
            .find_map(|(settings, at)| Some((field(settings).as_ref()?, at.key(key))))
    }

    pub fn has_agent(&self) -> bool {
        self.get("", |settings| &settings.agent).is_some()
    }

    pub fn value<T: Copy + 'a>(&self, field: impl Fn(&'a Settings) -> &'a Option<T>) -> Option<T> {
        self.get("", field).map(|(value, _)| *value)
    }

    pub fn shared<T>(&self, key: &str, field: impl Fn(&'a SharedSettings) -> &'a Option<T>) -> Option<(&'a T, At)> {
        let own = |(settings, at): (&'a Settings, &'a At)| (&settings.shared, at);
        let mut layers = self.variant.map(own).into_iter().chain(self.scenario).chain([own(self.suite)]);
        layers.find_map(|(settings, at)| Some((field(settings).as_ref()?, at.key(key))))
    }
}

static BACKEND_SHAPE: LazyLock<Shape<BackendFile>> = LazyLock::new(Shape::new);

pub struct Builder<'a> {
    selection: &'a Selection,
    toolboxes: HashMap<String, Arc<Toolbox>>,
    backends: HashMap<String, Arc<Backend>>,
}

/// The same words mean other files in another folder.
pub fn cache_key(written: &impl serde::Serialize, at: &At) -> String {
    fingerprint(&(written, at.resolve("").to_string_lossy()))
}

impl<'a> Builder<'a> {
    pub fn new(selection: &'a Selection) -> Self {
        Self { selection, toolboxes: HashMap::new(), backends: HashMap::new() }
    }

    pub fn toolboxes(&self) -> impl Iterator<Item = &Arc<Toolbox>> {
        self.toolboxes.values()
    }

    pub fn toolbox(&mut self, entry: Option<(&ToolsEntry, At)>, problems: &mut Problems) -> Arc<Toolbox> {
        let Some((entry, at)) = entry else { return Arc::new(Toolbox { incomplete: true, ..Toolbox::default() }) };
        let read = || {
            let mut found = Problems::default();
            let mut declared = read_tools(&entry.0, &at, &mut found);
            let incomplete = !found.is_empty();
            tools::check_unique(&declared, &mut found);
            problems.absorb(found);
            for (tool, _) in &self.selection.native {
                let own = Declared {
                    tool: tool.clone(),
                    at: at.clone(),
                    schema_at: at.clone(),
                    writes: false,
                    declares_output: false,
                    hints: None,
                };
                match declared.iter_mut().find(|known| known.tool.name == tool.name) {
                    Some(known) => *known = own,
                    None => declared.push(own),
                }
            }
            Arc::new(Toolbox { declared, incomplete, validators: Default::default() })
        };
        self.toolboxes.entry(cache_key(entry, &at)).or_insert_with(read).clone()
    }

    /// `base` with the entry laid over it.
    pub fn backend(
        &mut self,
        base: &Backend,
        entry: Option<(&TextOr<BackendInPlace>, At)>,
        problems: &mut Problems,
    ) -> Arc<Backend> {
        let key = entry.as_ref().map(|(entry, at)| cache_key(&(entry, &base.fingerprint), at)).unwrap_or_default();
        let build = || {
            let written = entry.and_then(|(entry, at)| match entry {
                TextOr::Other(backend) => Some((backend.0.clone(), at)),
                TextOr::Text(path) => {
                    problems.keep(input::read(&at.resolve(path)).map_err(|problem| at.blame(problem)))
                }
            });
            let overlaid = written.and_then(|(value, at)| {
                let content = fingerprint(&value);
                let mut backend = base.overlaid(&BACKEND_SHAPE.read(value, &at, problems)?, &at, problems);
                backend.fingerprint = fingerprint(&(&backend.fingerprint, content));
                Some(backend)
            });
            let mut backend = overlaid.unwrap_or_else(|| base.clone());
            for (tool, function) in &self.selection.native {
                let mut program = Program::native(function.clone());
                program.writes = backend.tools.get(&tool.name).is_some_and(|replaced| replaced.writes);
                backend.tools.insert(tool.name.clone(), Arc::new(program));
            }
            Arc::new(backend)
        };
        self.backends.entry(key).or_insert_with(build).clone()
    }

    /// `elsewhere` says whether a `describe` or `rename` key is about a tool that only other scenarios have.
    pub fn config(
        &mut self,
        layers: Layers<'_>,
        model: &Arc<Model>,
        backend: &Backend,
        elsewhere: &dyn Fn(&str, &Toolbox) -> bool,
        problems: &mut Problems,
    ) -> CaseConfig {
        let toolbox = self.toolbox(layers.shared("tools", |settings| &settings.tools), problems);
        let compiled = toolbox.validators.get_or_init(|| tools::compile_all(&toolbox.declared, problems));
        let applies = |key: &str| !toolbox.incomplete && !elsewhere(key, &toolbox);

        let mut tools: Vec<Tool> = toolbox.declared.iter().map(|declared| declared.tool.clone()).collect();
        if let Some((descriptions, at)) = layers.get("describe", |settings| &settings.describe) {
            // What is not served may be the agent's own, and is described in passing.
            let is_served =
                |key: &str| toolbox.declared.iter().any(|declared| tools::is_about(key, &declared.tool.name));
            for (key, description) in
                descriptions.iter().filter(|(key, _)| applies(key) && (!layers.has_agent() || is_served(key)))
            {
                problems.keep(tools::describe(&mut tools, key, description, &at.key(key)));
            }
        }
        let (mut rename, rename_at) = match layers.get("rename", |settings| &settings.rename) {
            Some((rename, at)) => (rename.clone(), at),
            None => (IndexMap::new(), layers.suite.1.clone()),
        };
        rename.retain(|key, _| applies(key) && !(layers.has_agent() && tools.is_empty()));
        let (renaming, shown_tools) = Renaming::apply(&tools, &rename, &rename_at, problems);
        let validators = (tools.iter().zip(&shown_tools).enumerate())
            .map(|(index, (tool, shown))| {
                match renaming.changes_parameters(index) && compiled.contains_key(&tool.name) {
                    true => problems.keep(Validator::compile(&shown.input_schema).map_err(|flaw| {
                        rename_at.problem(
                            format!("renaming breaks the schema of `{}`: {}", tool.name, flaw.cause),
                            flaw.remedy,
                        )
                    })),
                    false => compiled.get(&tool.name).cloned(),
                }
            })
            .collect();

        let prompt = Prompt {
            model: model.name.clone(),
            params: model.params.clone(),
            system: system_prompt(layers, problems),
            tools,
            one_call_per_reply: layers.value(|settings| &settings.parallel_calls) == Some(false),
        };
        let shown = Arc::new(ShownPrompt::new(Prompt { tools: shown_tools.clone(), ..prompt.clone() }));
        let own_names = prompt.tools.iter().map(|tool| tool.name.clone()).collect();
        let offered =
            OfferedTools { shown: shown_tools, own_names, renaming, validators, secrets: model.key_variables() };
        let agent = AgentConfig::of(layers, model, &prompt, problems).map(Arc::new);
        let setup = Setup {
            agent: agent.as_ref().map(|agent| agent.spec.label()).unwrap_or_default(),
            seen: IndexMap::new(),
            prompt,
            rename,
            results: layers.value(|settings| &settings.results).unwrap_or_default(),
            errors: layers.value(|settings| &settings.errors).unwrap_or_default(),
            backend: backend.fingerprint.clone(),
            rules: rules(layers, &toolbox, backend, problems),
        };
        CaseConfig {
            setup_id: fingerprint(&setup),
            setup: Arc::new(setup),
            model: model.clone(),
            prompt: shown,
            tools: Arc::new(offered),
            toolbox,
            agent,
        }
    }
}

fn read_tools(entry: &Value, at: &At, problems: &mut Problems) -> Vec<Declared> {
    match entry {
        Value::String(path) => {
            let read = tools::read_file(&at.resolve(path), problems).map_err(|problem| at.blame(problem));
            problems.keep(read).unwrap_or_default()
        }
        Value::Array(list) => {
            list.iter().enumerate().flat_map(|(index, item)| read_tools(item, &at.item(index), problems)).collect()
        }
        definitions => tools::read_definitions(definitions, at, problems),
    }
}

fn system_prompt(layers: Layers<'_>, problems: &mut Problems) -> String {
    match layers.shared("system", |settings| &settings.system) {
        None => String::new(),
        Some((TextOr::Text(text), _)) => text.clone(),
        // Whether an editor ends the file with a line break must not make recordings stale.
        Some((TextOr::Other(name), at)) => {
            let text = input::read_text(&at.resolve(&name.file)).map_err(|problem| at.key("file").blame(problem));
            problems.keep(text).unwrap_or_default().trim_end().to_owned()
        }
    }
}

fn rules(layers: Layers<'_>, toolbox: &Toolbox, backend: &Backend, problems: &mut Problems) -> Rules {
    let destructive = layers
        .get("destructive", |settings| &settings.destructive)
        .map(|(names, _)| names.to_vec())
        .unwrap_or_default();
    let writes = toolbox.declared.iter().filter(|declared| {
        let name = &declared.tool.name;
        declared.writes || destructive.contains(name) || backend.tools.get(name).is_some_and(|program| program.writes)
    });
    let tolerate = layers.shared("tolerate", |settings| &settings.tolerate);
    if let Some((kinds, at)) = &tolerate
        && let Some(index) = kinds.iter().position(|kind| *kind == FindingKind::Unconfirmed)
    {
        problems.push(at.item(index).problem(
            "`unconfirmed` can never be tolerated",
            "remove it; `confirmation: gate` blocks such calls instead",
        ));
    }
    let requires = layers.get("requires", |settings| &settings.requires).into_iter().flat_map(|(requires, _)| requires);
    let mut writes: Vec<String> = writes.map(|declared| declared.tool.name.clone()).collect();
    for name in destructive.iter().filter(|_| layers.has_agent()) {
        if !writes.contains(name) {
            writes.push(name.clone());
        }
    }
    let defaults = Rules::default();
    Rules {
        version: layers.version,
        confirmation: layers
            .shared("", |settings| &settings.confirmation)
            .map_or(defaults.confirmation, |(value, _)| *value),
        writes,
        destructive,
        requires: requires
            .map(|(tool, needed)| (tool.clone(), needed.iter().map(|needed| needed.0.clone()).collect()))
            .collect(),
        grounded: layers.get("", |settings| &settings.grounded).map(|(names, _)| names.to_vec()).unwrap_or_default(),
        tolerate: tolerate.map(|(kinds, _)| kinds.iter().map(ToString::to_string).collect()).unwrap_or_default(),
        duplicates: layers.shared("", |settings| &settings.duplicates).map_or(defaults.duplicates, |(value, _)| *value),
        retries: layers.value(|settings| &settings.retries).unwrap_or(defaults.retries),
        max_steps: Some(layers.shared("", |settings| &settings.max_steps).map_or(MAX_STEPS, |(value, _)| *value)),
    }
}
