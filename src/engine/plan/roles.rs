//! The models beside the agent's.

use std::sync::Arc;

use super::Case;
use super::config::Layers;
use crate::base::input::{Problems, Short};
use crate::engine::judge::Judge;
use crate::engine::suite::file::Settings;
use crate::wire::model::{Model, ModelSettings};

#[derive(Clone, Default)]
pub struct Roles {
    pub judge: Option<Arc<Judge>>,
    pub customer: Option<Arc<Model>>,
    pub writer: Option<Arc<Model>>,
}

impl Roles {
    pub(super) fn of(layers: Layers<'_>, agent: &Model, base_url: Option<&str>, problems: &mut Problems) -> Self {
        let mut resolve = |key: &str, field: fn(&Settings) -> &Option<Short<ModelSettings>>| {
            let (written, at) = layers.get(key, field)?;
            // A stand-in lets the search for other mistakes go on.
            Some(Arc::new(problems.keep(Model::beside(agent, written, &at, base_url)).unwrap_or_default()))
        };
        Self {
            judge: resolve("judge", |settings| &settings.judge).map(|model| Arc::new(Judge::new(&model))),
            customer: resolve("customer", |settings| &settings.customer),
            writer: resolve("writer", |settings| &settings.writer),
        }
    }
}

impl Case {
    /// The judge, if this case has anything for it.
    pub fn judge(&self) -> Option<&Arc<Judge>> {
        self.config
            .roles
            .judge
            .as_ref()
            .filter(|_| self.scenario.expects().any(|expect| expect.for_judge().next().is_some()))
    }

    /// The models that a trial asks beside the agent's.
    pub fn other_models(&self) -> impl Iterator<Item = &Arc<Model>> {
        let customer = self.config.roles.customer.as_ref().filter(|_| self.scenario.file.customer.is_some());
        customer.into_iter().chain(self.judge().map(|judge| &judge.model.model))
    }
}
