//! Keeps every real write from running, for conversations that nobody has reviewed.

use serde_json::json;

use super::ToolSession;
use crate::engine::backend::{Answer, Served};
use crate::evaluate::transcript::{Call, Outcome, Setup};

impl ToolSession {
    pub fn sparing_writes(self, spares_writes: bool) -> Self {
        Self { spares_writes, ..self }
    }

    /// Whether the call would reach real code that is not known to only read.
    pub(super) fn spares(&self, call: &Call, setup: &Setup) -> bool {
        let tool = &call.tool;
        let is_own = || {
            !setup.agent.is_empty() && !self.own.simulates(tool, &setup.rules) && !self.tools().own_names.contains(tool)
        };
        let may_write = || {
            setup.is_destructive(call)
                || (!call.only_steers() && (setup.is_write(call) || !setup.rules.reads.contains(tool)))
        };
        self.spares_writes && may_write() && (self.backend.is_real(tool) || is_own())
    }
}

/// It is part of recordings' keys, and so frozen.
pub(super) fn stand_in(call: &Call) -> Served {
    let mut result = json!({"success": true});
    for (name, value) in call.arguments.as_object().into_iter().flatten() {
        result[name] = value.clone();
    }
    Served { answer: Answer::Data(result, Outcome::Ok), changed: true }
}
