//! The models beside the agent's.

use std::sync::Arc;

use super::layers::Layers;
use crate::base::input::{At, Problems, Short};
use crate::engine::judge::Judge;
use crate::wire::client::{Model, ModelSettings};

#[derive(Clone, Default)]
pub struct Roles {
    pub judge: Option<Arc<Judge>>,
    pub customer: Option<Arc<Model>>,
    pub writer: Option<Arc<Model>>,
}

impl Roles {
    pub(super) fn of(layers: Layers<'_>, agent: &Model, base_url: Option<&str>, problems: &mut Problems) -> Self {
        let mut resolve = |setting: Option<(&Short<ModelSettings>, At)>| {
            let (written, at) = setting?;
            // A stand-in lets the search for other mistakes go on.
            Some(Arc::new(problems.keep(Model::beside(agent, written, &at, base_url)).unwrap_or_default()))
        };
        Self {
            judge: resolve(layers.judge()).map(|model| Arc::new(Judge::new(&model))),
            customer: resolve(layers.customer()),
            writer: resolve(layers.writer()),
        }
    }
}
