//! What the scenarios of a suite share, so that each is read and held once however many use it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::base::input::{At, Problem};
use crate::base::support::json::stable_number;
use crate::base::support::lock;

/// A file that others extend, with the keys that it takes from further ones.
pub struct Base {
    pub fields: Map<String, Value>,
    pub at: At,
    /// Itself, and those further ones.
    pub files: IndexSet<PathBuf>,
}

#[derive(Default)]
pub struct Bases {
    files: Mutex<HashMap<PathBuf, Arc<Base>>>,
    states: Mutex<HashMap<u64, Arc<Map<String, Value>>>>,
}

impl Bases {
    /// No lock is held while it is read, since it may extend others.
    pub fn file(&self, path: &Path, read: impl FnOnce() -> Result<Base, Problem>) -> Result<Arc<Base>, Problem> {
        if let Some(known) = lock(&self.files).get(path) {
            return Ok(known.clone());
        }
        let base = Arc::new(read()?);
        Ok(lock(&self.files).entry(path.to_owned()).or_insert(base).clone())
    }

    /// The one copy of this state.
    pub fn state(&self, state: Arc<Map<String, Value>>) -> Arc<Map<String, Value>> {
        let content = stable_number(&state);
        lock(&self.states).entry(content).or_insert(state).clone()
    }
}
