//! Calls that seem destructive, and that no check is about. Nobody has said whether they need consent.

use std::collections::BTreeSet;

use crate::base::support::text::glob_matches;
use crate::evaluate::transcript::Transcript;

pub fn tools(transcript: &Transcript) -> BTreeSet<String> {
    let rules = &transcript.setup.rules;
    let is_named = |tool: &String| {
        let in_checks = transcript.checks().flat_map(|(_, _, check)| check.expect.named_tools());
        let mut names = in_checks.chain(rules.allow.iter().map(|pattern| &pattern.tool));
        names.any(|name| glob_matches(name, tool))
    };
    let called = transcript.calls().map(|call| &call.tool);
    called.filter(|tool| rules.unlisted.contains(tool) && !is_named(tool)).cloned().collect()
}
