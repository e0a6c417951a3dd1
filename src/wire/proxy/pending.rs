//! An agent's request, with the suite's changes made, as it will go to the provider.

use std::sync::Arc;

use reqwest::header::HeaderMap;

use super::settings::SeenPrompt;
use crate::wire::client::{Completion, Model};
use crate::wire::formats::Request;

pub struct Pending {
    pub request: Request,
    pub prompt: Arc<SeenPrompt>,
    pub(super) model: Arc<Model>,
    pub(super) headers: HeaderMap,
}

impl Pending {
    pub fn cost(&self, completion: &Completion) -> Option<f64> {
        self.model.cost(completion.reply.usage)
    }
}
