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
                || (!call.only_steers() && (setup.is_write(call) || !self.surely_reads(tool, setup)))
        };
        self.spares_writes && may_write() && (self.backend.is_real(tool) || is_own())
    }

    /// By its name or by a mark. A description that opens with "Returns the items" proves nothing.
    fn surely_reads(&self, tool: &String, setup: &Setup) -> bool {
        let tools = self.tools();
        let mut listed = tools.own_names.iter().zip(&tools.extras);
        let is_hinted = listed.any(|(name, extras)| name == tool && extras["annotations"]["readOnlyHint"] == true);
        let is_marked = self.backend.tools.get(tool).is_some_and(|program| program.only_reads);
        setup.rules.reads.contains(tool)
            && (is_hinted || is_marked || crate::base::tools::Tool::named(tool).sounds_like_read())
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
