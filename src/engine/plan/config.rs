//! Resolves variant, scenario and suite settings into what a trial needs. Whatever many scenarios
//! share is read and compiled once.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use serde_json::Value;

use super::listing::{self, Listing};
use super::offer::{Edits, Offer, offer};
use super::roles::Roles;
use super::vars::Filler;
use super::{AgentConfig, Selection};
use crate::base::input::{self, At, Problems, Shape, TextOr};
use crate::base::support::json::fingerprint;
use crate::base::tools::{self, Declared, Validator};
use crate::engine::backend::ServerSpec;
use crate::engine::backend::vars::{bare_name_in, names_in};
use crate::engine::backend::{Backend, BackendFile, Program};
use crate::engine::session::OfferedTools;
use crate::engine::suite::file::{BackendInPlace, Settings, SharedSettings, ToolsEntry};
use crate::evaluate::score::FindingKind;
use crate::evaluate::transcript::{Prompt, Rules, Setup};
use crate::wire::model::{Model, ShownPrompt};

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
    pub roles: Roles,
}

/// Tools as their files define them.
#[derive(Default)]
pub struct Toolbox {
    pub declared: Vec<Declared>,
    /// Some definitions could not be read, so an unknown name proves nothing.
    pub incomplete: bool,
    pub(super) validators: std::sync::OnceLock<IndexMap<String, Validator>>,
    fingerprint: std::sync::OnceLock<String>,
}

impl Toolbox {
    /// Changes when a definition does.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint
            .get_or_init(|| fingerprint(&self.declared.iter().map(|declared| &declared.tool).collect::<Vec<_>>()))
    }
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
    pub fn of(suite: &'a crate::engine::suite::Suite) -> Self {
        Self { variant: None, scenario: None, suite: (&suite.file.settings, &suite.at), version: suite.file.version() }
    }
    pub fn get<T>(&self, key: &str, field: impl Fn(&'a Settings) -> &'a Option<T>) -> Option<(&'a T, At)> {
        self.variant
            .into_iter()
            .chain([self.suite])
            .find_map(|(settings, at)| Some((field(settings).as_ref()?, at.key(key))))
    }

    /// Merged by name.
    pub fn vars(&self) -> Value {
        let weakest_first =
            [Some(&self.suite.0.shared), self.scenario.map(|(own, _)| own), self.variant.map(|(own, _)| &own.shared)];
        weakest_first.into_iter().flatten().filter_map(|settings| settings.vars.clone()).flatten().collect()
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
    written_backends: HashMap<String, Option<Arc<WrittenBackend>>>,
    prompt_files: HashMap<PathBuf, String>,
    offers: HashMap<String, Offer>,
    recordings: PathBuf,
    /// Variables that may hold a provider's key.
    keys: Vec<String>,
    /// What servers listed and the recordings do not have yet: where to store it, and the text.
    pub unsaved_listings: Vec<(PathBuf, String)>,
}

struct WrittenBackend {
    value: Value,
    at: At,
    /// The `vars` that it reads.
    reads: BTreeSet<String>,
}

/// The same words mean other files in another folder.
pub fn cache_key(written: &impl serde::Serialize, at: &At) -> String {
    fingerprint(&(written, at.resolve("").to_string_lossy()))
}

impl<'a> Builder<'a> {
    pub fn new(selection: &'a Selection, suite: &crate::engine::suite::Suite) -> Self {
        let models = suite
            .file
            .variants
            .values()
            .map(|variant| &variant.settings)
            .chain([&suite.file.settings])
            .flat_map(Settings::models);
        let named_keys = models.flat_map(|model| model.key_variables());
        Self {
            selection,
            toolboxes: HashMap::new(),
            backends: HashMap::new(),
            written_backends: HashMap::new(),
            prompt_files: HashMap::new(),
            offers: HashMap::new(),
            recordings: suite.file.recordings(&suite.at),
            keys: Model::default().key_variables().into_iter().chain(named_keys).collect(),
            unsaved_listings: Vec::new(),
        }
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
            Arc::new(Toolbox { declared, incomplete, ..Toolbox::default() })
        };
        self.toolboxes.entry(cache_key(entry, &at)).or_insert_with(read).clone()
    }

    /// A distractor never replaces a tool of its name.
    fn with_distractors(
        &mut self,
        own: &Arc<Toolbox>,
        (entry, at): (&ToolsEntry, At),
        problems: &mut Problems,
    ) -> Arc<Toolbox> {
        let key = cache_key(&(Arc::as_ptr(own).addr(), entry), &at);
        let extra = self.toolbox(Some((entry, at)), problems);
        let new = extra.declared.iter().filter(|one| own.declared.iter().all(|known| known.tool.name != one.tool.name));
        let joined = || {
            Arc::new(Toolbox {
                declared: own.declared.iter().chain(new).cloned().collect(),
                incomplete: own.incomplete,
                ..Toolbox::default()
            })
        };
        self.toolboxes.entry(key).or_insert_with(joined).clone()
    }

    /// The tools that a server lists.
    pub fn server_toolbox(&mut self, server: &ServerSpec, problems: &mut Problems) -> Arc<Toolbox> {
        let list = || {
            let listed = problems.keep(listing::list(server, &self.keys, self.selection.tool_source, &self.recordings));
            let Some(Listing { tools, at, unsaved }) = listed else {
                return Arc::new(Toolbox { incomplete: true, ..Toolbox::default() });
            };
            self.unsaved_listings.extend(unsaved.map(|path| (path, at.file_text().to_owned())));
            let declared = tools::read_definitions(&tools, &at, problems);
            tools::check_unique(&declared, problems);
            Arc::new(Toolbox { declared, ..Toolbox::default() })
        };
        self.toolboxes.entry(server.fingerprint.clone()).or_insert_with(list).clone()
    }

    fn written_backend(
        &mut self,
        entry: &TextOr<BackendInPlace>,
        at: &At,
        problems: &mut Problems,
    ) -> Option<Arc<WrittenBackend>> {
        let read = || {
            let (value, at) = match entry {
                TextOr::Other(backend) => (backend.0.clone(), at.clone()),
                TextOr::Text(path) => {
                    problems.keep(input::read(&at.resolve(path)).map_err(|problem| at.blame(problem)))?
                }
            };
            Some(Arc::new(WrittenBackend { reads: names_in(&value), value, at }))
        };
        self.written_backends.entry(cache_key(entry, at)).or_insert_with(read).clone()
    }

    pub fn backend_reads_vars(
        &mut self,
        entry: Option<(&TextOr<BackendInPlace>, At)>,
        problems: &mut Problems,
    ) -> bool {
        entry
            .and_then(|(entry, at)| self.written_backend(entry, &at, problems))
            .is_some_and(|written| !written.reads.is_empty())
    }

    /// `base` with the entry laid over it.
    pub fn backend(
        &mut self,
        base: &Backend,
        entry: Option<(&TextOr<BackendInPlace>, At)>,
        vars: &Value,
        problems: &mut Problems,
    ) -> Arc<Backend> {
        let written = entry.and_then(|(entry, at)| self.written_backend(entry, &at, problems));
        let read: Vec<&Value> = written.iter().flat_map(|written| &written.reads).map(|name| &vars[name]).collect();
        let key = fingerprint(&(written.as_ref().map(|written| Arc::as_ptr(written).addr()), &base.fingerprint, &read));
        let build = || {
            let overlaid = written.as_deref().and_then(|WrittenBackend { value, at, reads }| {
                let (mut value, mut content) = (value.clone(), fingerprint(value));
                if !reads.is_empty() {
                    Filler { vars, known: None, problems }.backend(&mut value, at);
                    content = fingerprint(&(content, &read));
                }
                let vars = if reads.is_empty() { &Value::Null } else { vars };
                let mut backend = base.overlaid(&BACKEND_SHAPE.read(value, at, problems)?, vars, at, problems);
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

    /// The system prompt and the new descriptions, with their `vars` filled in.
    pub fn words(&mut self, layers: Layers<'_>, problems: &mut Problems) -> (String, IndexMap<String, String>) {
        let (text, at) = match layers.shared("system", |settings| &settings.system) {
            None => ("", layers.suite.1.clone()),
            Some((TextOr::Text(text), at)) => (text.as_str(), at),
            // Whether an editor ends the file with a line break must not make recordings stale.
            Some((TextOr::Other(name), at)) => {
                let read = |path: &PathBuf| {
                    problems
                        .keep(input::read_text(path).map_err(|problem| at.key("file").blame(problem)))
                        .unwrap_or_default()
                };
                (self.prompt_files.entry(at.resolve(&name.file)).or_insert_with_key(read).trim_end(), at)
            }
        };
        if let Some(name) = bare_name_in(text) {
            problems.note(crate::engine::suite::unfilled(name, &at));
        }
        let mut filler = Filler { vars: &layers.vars(), known: None, problems };
        let mut descriptions = IndexMap::new();
        if let Some((written, at)) = layers.get("describe", |settings| &settings.describe) {
            descriptions.extend(written.iter().map(|(key, text)| (key.clone(), filler.text(text, &at.key(key)))));
        }
        let system = filler.text(text, &at);
        match layers.get("", |settings| &settings.omit) {
            Some((omitted, _)) => (crate::base::support::sentences::without(&system, omitted), descriptions),
            None => (system, descriptions),
        }
    }

    /// `elsewhere` says whether a `describe` or `rename` key is about a tool that only other scenarios have.
    pub fn config(
        &mut self,
        layers: Layers<'_>,
        (model, roles): (&Arc<Model>, &Roles),
        backend: &Backend,
        elsewhere: &dyn Fn(&str, &Toolbox) -> bool,
        problems: &mut Problems,
    ) -> CaseConfig {
        let written_tools = layers.shared("tools", |settings| &settings.tools);
        let toolbox = match &backend.server {
            Some(server) if written_tools.as_ref().is_none_or(|(entry, _)| entry.is_empty()) => {
                self.server_toolbox(server, problems)
            }
            _ => self.toolbox(written_tools, problems),
        };
        let toolbox = match layers.get("distractors", |settings| &settings.distractors) {
            Some(entry) => self.with_distractors(&toolbox, entry, problems),
            None => toolbox,
        };
        let (system, descriptions) = self.words(layers, problems);
        let (mut rename, rename_at) = match layers.get("rename", |settings| &settings.rename) {
            Some((rename, at)) => (rename.clone(), at),
            None => (IndexMap::new(), layers.suite.1.clone()),
        };
        let applies = |key: &str| !toolbox.incomplete && !elsewhere(key, &toolbox);

        rename.retain(|key, _| applies(key) && !(layers.has_agent() && toolbox.declared.is_empty()));
        // What is not served may be the agent's own, and is described in passing.
        let is_served = |key: &str| toolbox.declared.iter().any(|declared| tools::is_about(key, &declared.tool.name));
        let describe_at =
            layers.get("describe", |settings| &settings.describe).map_or(layers.suite.1.clone(), |(_, at)| at);
        let described =
            descriptions.iter().filter(|(key, _)| applies(key) && (!layers.has_agent() || is_served(key))).collect();
        let edits = Edits {
            described,
            describe_at,
            rename: &rename,
            rename_at,
            shuffle: layers.value(|settings| &settings.shuffle),
        };
        let key = fingerprint(&(Arc::as_ptr(&toolbox).addr(), &edits.described, &rename, edits.shuffle));
        let (tools, offered) =
            self.offers.entry(key).or_insert_with(|| offer(&toolbox, &edits, &self.keys, problems)).clone();
        let prompt = Prompt {
            model: model.name.clone(),
            params: model.params.clone(),
            system,
            tools,
            one_call_per_reply: layers.value(|settings| &settings.parallel_calls) == Some(false),
            answer_schema: None,
        };
        let shown = Arc::new(ShownPrompt::new(Prompt { tools: offered.shown.clone(), ..prompt.clone() }));
        let agent = AgentConfig::of(layers, model, &prompt, descriptions, problems).map(Arc::new);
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
            tools: offered,
            toolbox,
            agent,
            roles: roles.clone(),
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

fn rules(layers: Layers<'_>, toolbox: &Toolbox, backend: &Backend, problems: &mut Problems) -> Rules {
    let entries = layers.get("", |settings| &settings.destructive).map_or(&[][..], |(entries, _)| entries);
    let always: Vec<&String> = entries.iter().filter(|entry| entry.args.is_none()).map(|entry| &entry.tool).collect();
    let mut destructive_when: IndexMap<String, Vec<Value>> = IndexMap::new();
    for entry in entries.iter().filter(|entry| !always.contains(&&entry.tool)) {
        destructive_when.entry(entry.tool.clone()).or_default().extend(entry.args.clone());
    }
    let destructive = entries.iter().map(|entry| entry.tool.clone()).collect();
    let writes = toolbox.declared.iter().filter(|declared| {
        let name = &declared.tool.name;
        let by_backend =
            backend.tools.get(name).map_or(backend.server.is_some() && declared.may_write(), |program| program.writes);
        declared.writes || always.contains(&name) || by_backend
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
    for name in always.into_iter().filter(|_| layers.has_agent()) {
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
        destructive_when,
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
