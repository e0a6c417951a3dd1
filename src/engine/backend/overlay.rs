//! One backend laid over another: a scenario's over the suite's.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};

use super::file::BackendFile;
use super::{Backend, ServerSpec, State, compile};
use crate::base::input::{self, At, Problems};
use crate::base::support::json::fingerprint;
use crate::base::support::lock;
use crate::base::support::text::nearest;

/// The states that were read so far, by what they were made from. One from a file comes with that file's fingerprint.
pub type Loaded = Mutex<HashMap<String, (State, Option<String>)>>;

impl Backend {
    /// This backend with the file's state keys, tools and messages in place of its own.
    pub fn overlaid(&self, file: &BackendFile, vars: &Value, at: &At, problems: &mut Problems) -> Self {
        let mut backend = self.clone();
        Arc::make_mut(&mut backend.defaults).extend(file.defaults.clone());
        if let Some(state) = &file.state {
            backend = backend.with_state(state, &at.key("state"), problems);
        }
        for name in file.defaults.keys() {
            let collections = backend.state.tables().keys().map(String::as_str);
            if let Some(near) = nearest(name, collections).filter(|near| near != name) {
                problems.push(
                    at.key("defaults")
                        .key(name)
                        .key_problem(format!("the state has no `{name}`"), format!("did you mean `{near}`?")),
                );
            }
        }
        for (name, tool) in &file.tools {
            backend
                .tools
                .insert(name.clone(), Arc::new(compile::tool(tool, vars, &at.key("tools").key(name), problems)));
        }
        if let Some(server) = &file.mcp {
            backend.server = Some(Arc::new(ServerSpec::compile(server, &at.key("mcp"), problems)));
        }
        backend.messages = file.messages.clone().or(&self.messages);
        backend
    }

    /// This backend with some top-level state keys replaced.
    pub fn with_state(&self, written: &Map<String, Value>, at: &At, problems: &mut Problems) -> Self {
        let file = if written.len() == 1 { written.get("file").and_then(Value::as_str) } else { None };
        let path = file.map(|path| at.resolve(path)).map(|path| path.canonicalize().unwrap_or(path));
        let source = path.map_or_else(|| fingerprint(written), |path| path.to_string_lossy().into_owned());
        let key = fingerprint(&(source, &self.defaults));
        let (state, of_file) =
            lock(&self.loaded).entry(key).or_insert_with(|| self.load(written, file, at, problems)).clone();
        let mut backend = Self { state: self.state.under(&state), ..self.clone() };
        if let Some(of_file) = of_file {
            backend.fingerprint = fingerprint(&(&self.fingerprint, of_file));
        }
        backend
    }

    fn load(
        &self,
        written: &Map<String, Value>,
        file: Option<&str>,
        at: &At,
        problems: &mut Problems,
    ) -> (State, Option<String>) {
        let mut of_file = None;
        let mut content = match file {
            None => written.clone(),
            Some(path) => match problems
                .keep(input::read(&at.resolve(path)).map_err(|problem| at.key("file").blame(problem)))
            {
                Some((Value::Object(content), source)) => {
                    of_file = Some(source.text_fingerprint());
                    content
                }
                Some((_, source)) => {
                    problems.push(source.problem("a state must be a map of collections", "write {\"orders\": […]}"));
                    Map::new()
                }
                None => Map::new(),
            },
        };
        for (name, defaults) in self.defaults.iter() {
            let records: Vec<&mut Value> = match content.get_mut(name) {
                Some(Value::Array(list)) => list.iter_mut().collect(),
                Some(Value::Object(map)) => map.values_mut().collect(),
                _ => Vec::new(),
            };
            for record in records {
                add_defaults(record, defaults);
            }
        }
        (State::default().with(content), of_file)
    }
}

pub fn add_defaults(record: &mut Value, defaults: &Map<String, Value>) {
    let Value::Object(fields) = record else { return };
    for (name, value) in defaults {
        fields.entry(name).or_insert_with(|| value.clone());
    }
}
