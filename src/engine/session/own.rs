//! What a suite says about the agent's own tools.

use regex::Regex;

use crate::base::support::text::glob_matches;
use crate::base::tools::{Tool, ToolResult};
use crate::evaluate::transcript::{Call, Outcome, Rules};

/// Under `simulate`: every tool that is listed as destructive, or seems so.
pub const DESTRUCTIVE: &str = "$destructive";

#[derive(Default)]
pub struct OwnTools {
    /// Names and globs.
    pub simulate: Vec<String>,
    pub recorded: Vec<String>,
    /// The first that matches a result says how its call ended.
    pub outcomes: Vec<(Outcome, Regex)>,
}

impl OwnTools {
    pub fn simulates(&self, tool: &str, rules: &Rules) -> bool {
        let is_listed = || rules.destructive.iter().chain(&rules.unlisted).any(|name| name == tool);
        let is_destructive = || is_listed() || (!rules.is_exempt(tool) && Tool::named(tool).sounds_destructive());
        self.simulate.iter().any(|name| if name == DESTRUCTIVE { is_destructive() } else { glob_matches(name, tool) })
    }

    pub fn records(&self, tool: &str) -> bool {
        self.recorded.iter().any(|name| glob_matches(name, tool))
    }

    pub(super) fn declared_outcome(&self, result: &str) -> Option<Outcome> {
        self.outcomes.iter().find(|(_, pattern)| pattern.is_match(result)).map(|(outcome, _)| *outcome)
    }

    pub(super) fn take_result(&self, call: &mut Call, result: ToolResult, is_write: bool) {
        call.take_result(result, is_write);
        call.outcome = self.declared_outcome(&call.result).unwrap_or(call.outcome);
    }
}
