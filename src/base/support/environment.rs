//! The process's environment, read once.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use super::secrets::Secrets;

#[derive(Clone, Default)]
pub struct Environment {
    variables: Arc<HashMap<OsString, OsString>>,
    secrets: Arc<Secrets>,
}

impl Environment {
    pub fn read() -> Self {
        let mut environment = Self { variables: Arc::new(std::env::vars_os().collect()), secrets: Arc::default() };
        environment.secrets = Arc::new(Secrets::among(environment.texts()));
        environment
    }

    pub fn with(&self, name: &str, value: OsString) -> Self {
        let mut changed = self.clone();
        Arc::make_mut(&mut changed.variables).insert(name.into(), value);
        changed
    }

    pub fn secrets(&self) -> &Arc<Secrets> {
        &self.secrets
    }

    /// Without white space around it. An empty variable counts as unset.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str().map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()))
    }

    pub fn path(&self, name: &str) -> Option<&Path> {
        self.variables.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(Path::new)
    }

    pub fn is_ci(&self) -> bool {
        self.text("CI").is_some_and(|value| !matches!(value, "0" | "false"))
    }

    pub fn is_github_actions(&self) -> bool {
        self.text("GITHUB_ACTIONS") == Some("true")
    }
}
