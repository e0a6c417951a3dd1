//! Resolves variant, scenario and suite settings into what a trial needs. Whatever many scenarios
//! share is read and compiled once.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use serde_json::Value;

use super::case::CaseConfig;
use super::layers::{Layers, value};
use super::listing::{self, Listing};
use super::offer::{Edits, Offer, offer};
use super::own_agent::AgentConfig;
use super::roles::Roles;
use super::rules;
use super::select::Selection;
use super::toolbox::Toolbox;
use super::vars::Filler;
use crate::base::input::{self, At, Problems, Shape, TextOr};
use crate::base::support::json::fingerprint;
use crate::base::tools::{self, Declared};
use crate::engine::backend::vars::{bare_names_in, names_in};
use crate::engine::backend::{Backend, BackendFile, Program};
use crate::engine::suite::file::{BackendInPlace, Settings, ToolsEntry};
use crate::evaluate::transcript::{Prompt, Setup};
use crate::wire::client::Model;
use crate::wire::formats::ShownPrompt;
use crate::wire::mcp::ServerSpec;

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
    /// Equal for backends that were read from the same place.
    source: String,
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
        let source = cache_key(entry, &at);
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
                    extras: Value::Null,
                    hints: None,
                };
                match declared.iter_mut().find(|known| known.tool.name == tool.name) {
                    Some(known) => *known = own,
                    None => declared.push(own),
                }
            }
            Arc::new(Toolbox { source: source.clone(), declared, incomplete, ..Toolbox::default() })
        };
        self.toolboxes.entry(source.clone()).or_insert_with(read).clone()
    }

    /// A distractor never replaces a tool of its name.
    fn with_distractors(
        &mut self,
        own: &Arc<Toolbox>,
        (entry, at): (&ToolsEntry, At),
        problems: &mut Problems,
    ) -> Arc<Toolbox> {
        let key = cache_key(&(&own.source, entry), &at);
        let extra = self.toolbox(Some((entry, at)), problems);
        let new = extra.declared.iter().filter(|one| own.declared.iter().all(|known| known.tool.name != one.tool.name));
        let joined = || {
            Arc::new(Toolbox {
                source: key.clone(),
                declared: own.declared.iter().chain(new).cloned().collect(),
                incomplete: own.incomplete,
                may_change: own.may_change,
                instructions: own.instructions.clone(),
                ..Toolbox::default()
            })
        };
        self.toolboxes.entry(key.clone()).or_insert_with(joined).clone()
    }

    /// The tools that a server lists.
    pub fn server_toolbox(&mut self, server: &ServerSpec, problems: &mut Problems) -> Arc<Toolbox> {
        let list = || {
            let listed = problems.keep(listing::list(server, &self.keys, self.selection.tool_source, &self.recordings));
            let Some(Listing { tools, at, unsaved }) = listed else {
                return Arc::new(Toolbox { incomplete: true, ..Toolbox::default() });
            };
            self.unsaved_listings.extend(unsaved.map(|path| (path, at.file_text().to_owned())));
            let declared = tools::read_definitions(&tools["tools"], &at.key("tools"), problems);
            tools::check_unique(&declared, problems);
            Arc::new(Toolbox {
                may_change: tools["may_change"] == true,
                instructions: tools["instructions"].as_str().unwrap_or_default().to_owned(),
                source: server.fingerprint.clone(),
                declared,
                ..Toolbox::default()
            })
        };
        self.toolboxes.entry(server.fingerprint.clone()).or_insert_with(list).clone()
    }

    fn written_backend(
        &mut self,
        entry: &TextOr<BackendInPlace>,
        at: &At,
        problems: &mut Problems,
    ) -> Option<Arc<WrittenBackend>> {
        let source = cache_key(entry, at);
        let read = || {
            let (value, at) = match entry {
                TextOr::Other(backend) => (backend.0.clone(), at.clone()),
                TextOr::Text(path) => {
                    problems.keep(input::read(&at.resolve(path)).map_err(|problem| at.blame(problem)))?
                }
            };
            Some(Arc::new(WrittenBackend { source: source.clone(), reads: names_in(&value), value, at }))
        };
        self.written_backends.entry(source.clone()).or_insert_with(read).clone()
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
        let key = fingerprint(&(written.as_ref().map(|written| &written.source), &base.fingerprint, &read));
        let build = || {
            let overlaid = written.as_deref().and_then(|WrittenBackend { value, at, reads, .. }| {
                let mut content = fingerprint(value);
                let mut value = value.clone();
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
                if let Some(replaced) = backend.tools.get(&tool.name) {
                    program.writes = replaced.writes;
                    program.only_reads = replaced.only_reads;
                }
                backend.tools.insert(tool.name.clone(), Arc::new(program));
            }
            Arc::new(backend)
        };
        self.backends.entry(key).or_insert_with(build).clone()
    }

    /// The system prompt and the new descriptions, with their `vars` filled in.
    pub fn words(&mut self, layers: Layers<'_>, problems: &mut Problems) -> (String, IndexMap<String, String>) {
        let (text, at) = match layers.system() {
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
        let mut filler = Filler { vars: &layers.vars(), known: None, problems };
        for name in bare_names_in(text) {
            filler.bare_name(name, &at);
        }
        let mut descriptions = IndexMap::new();
        if let Some((written, at)) = layers.describe() {
            descriptions.extend(written.iter().map(|(key, text)| (key.clone(), filler.text(text, &at.key(key)))));
        }
        let system = filler.text(text, &at);
        match layers.omit() {
            Some((omitted, _)) => (crate::base::language::sentences::without(&system, omitted), descriptions),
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
        let written_tools = layers.tools();
        let toolbox = match &backend.server {
            Some(server) if written_tools.as_ref().is_none_or(|(entry, _)| entry.is_empty()) => {
                self.server_toolbox(server, problems)
            }
            _ => self.toolbox(written_tools, problems),
        };
        let toolbox = match layers.distractors() {
            Some(entry) => self.with_distractors(&toolbox, entry, problems),
            None => toolbox,
        };
        let (mut system, descriptions) = self.words(layers, problems);
        if !toolbox.instructions.is_empty() && !layers.has_agent() {
            system = format!("{system}\n\n{}", toolbox.instructions).trim().to_owned();
        }
        let (mut rename, rename_at) = match layers.rename() {
            Some((rename, at)) => (rename.clone(), at),
            None => (IndexMap::new(), layers.suite.1.clone()),
        };
        let applies = |key: &str| !toolbox.incomplete && !elsewhere(key, &toolbox);

        rename.retain(|key, _| applies(key) && !(layers.has_agent() && toolbox.declared.is_empty()));
        // What is not served may be the agent's own, and is described in passing.
        let is_served = |key: &str| toolbox.declared.iter().any(|declared| tools::is_about(key, &declared.tool.name));
        let describe_at = layers.describe().map_or(layers.suite.1.clone(), |(_, at)| at);
        let described =
            descriptions.iter().filter(|(key, _)| applies(key) && (!layers.has_agent() || is_served(key))).collect();
        let edits = Edits { described, describe_at, rename: &rename, rename_at, shuffle: value(layers.shuffle()) };
        let key = fingerprint(&(&toolbox.source, &edits.described, &rename, edits.shuffle));
        let (tools, offered) =
            self.offers.entry(key).or_insert_with(|| offer(&toolbox, &edits, &self.keys, problems)).clone();
        let prompt = Prompt {
            model: model.name.clone(),
            params: model.params.clone(),
            system,
            tools,
            one_call_per_reply: value(layers.parallel_calls()) == Some(false),
            answer_schema: None,
        };
        let shown = Arc::new(ShownPrompt::new(Prompt { tools: offered.shown.clone(), ..prompt.clone() }));
        let rules = rules::of(layers, &toolbox, backend, problems);
        let agent = AgentConfig::of(layers, model, backend, (&prompt, &rules), descriptions, problems).map(Arc::new);
        let setup = Setup {
            agent: agent.as_ref().map(|agent| agent.spec.label()).unwrap_or_default(),
            seen: IndexMap::new(),
            prompt,
            rename,
            results: value(layers.results()).unwrap_or_default(),
            errors: value(layers.errors()).unwrap_or_default(),
            backend: backend.fingerprint.clone(),
            rules,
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
