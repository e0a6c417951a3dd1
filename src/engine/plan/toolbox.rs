//! Tools as their files or their server define them.

use std::sync::OnceLock;

use indexmap::IndexMap;

use crate::base::support::json::fingerprint;
use crate::base::tools::{Declared, Validator};

#[derive(Default)]
pub struct Toolbox {
    /// Equal for toolboxes that were read from the same places.
    pub(super) source: String,
    pub declared: Vec<Declared>,
    /// Some definitions could not be read, so an unknown name proves nothing.
    pub incomplete: bool,
    /// Their server may list others later on.
    pub may_change: bool,
    /// What their server asks a client to tell its model.
    pub instructions: String,
    pub(super) validators: OnceLock<IndexMap<String, Validator>>,
    pub(super) fingerprint: OnceLock<String>,
}

impl Toolbox {
    pub(super) fn extras_of(&self, name: &str) -> serde_json::Value {
        self.declared
            .iter()
            .find(|declared| declared.tool.name == name)
            .map(|found| found.extras.clone())
            .unwrap_or_default()
    }

    /// Changes when a definition does.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint
            .get_or_init(|| fingerprint(&self.declared.iter().map(|declared| &declared.tool).collect::<Vec<_>>()))
    }
}
