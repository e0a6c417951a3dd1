//! An agent's request, with the suite's changes made, as it will go to the provider.

use std::sync::Arc;

use reqwest::header::HeaderMap;

use super::settings::SeenPrompt;
use crate::wire::client::{Completion, Model};
use crate::wire::formats::Request;

pub struct Outgoing {
    pub request: Request,
    pub(super) model: Arc<Model>,
    pub(super) headers: HeaderMap,
}

/// A request for a model's reply.
pub struct Pending {
    pub outgoing: Outgoing,
    pub prompt: Arc<SeenPrompt>,
    pub(super) tools: Arc<super::tool_lists::ToolList>,
    /// The last that the agent had for its model.
    pub(super) last_said: String,
    /// The replies since then of which it gets nothing.
    pub(super) hidden: Vec<crate::wire::formats::Answered>,
}

impl Pending {
    pub fn cost(&self, completion: &Completion) -> Option<f64> {
        self.outgoing.model.cost(completion.reply.usage)
    }
}
