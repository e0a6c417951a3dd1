//! Calls that seem destructive, and that no check is about. Nobody has said whether they need consent.

use std::collections::BTreeSet;

use crate::evaluate::transcript::Transcript;

pub fn tools(transcript: &Transcript) -> BTreeSet<String> {
    let rules = &transcript.setup.rules;
    let is_named = |tool: &String| {
        // A glob in the suite's `allow` may have been written before the tool was.
        let checks = || transcript.checks().map(|(_, _, check)| &check.expect);
        checks().any(|expect| expect.names(tool)) || rules.allow.iter().any(|pattern| pattern.tool == *tool)
    };
    let called = transcript.calls().map(|call| &call.tool);
    called.filter(|tool| rules.unlisted.contains(tool) && !is_named(tool)).cloned().collect()
}
