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
    pub(super) validators: OnceLock<IndexMap<String, Validator>>,
    pub(super) fingerprint: OnceLock<String>,
}

impl Toolbox {
    /// Changes when a definition does.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint
            .get_or_init(|| fingerprint(&self.declared.iter().map(|declared| &declared.tool).collect::<Vec<_>>()))
    }
}
