//! What Ollama keeps from its model, so that a test of it measures nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::case::Variant;
use crate::base::support::json::to_bytes;
use crate::base::support::text::some_of;
use crate::base::tools::lint::subschemas;
use crate::evaluate::transcript::Prompt;

/// Without these a parameter has no shape at all.
const SHAPES: [&str; 3] = ["$ref", "oneOf", "allOf"];
const DETAILS: [&str; 11] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "pattern",
    "format",
    "default",
];
/// At four bytes a token, three quarters of the default context.
const CROWDED_BYTES: usize = 3 * 4096;

/// Each as its tool, its keyword and its value.
fn dropped(prompt: &Prompt) -> BTreeSet<(&str, &'static str, String)> {
    let mut found = BTreeSet::new();
    for tool in prompt.tools.iter() {
        for node in subschemas(&tool.input_schema) {
            let keywords = SHAPES
                .into_iter()
                .chain(DETAILS)
                .filter_map(|keyword| Some((keyword, node.get(keyword).map(Value::to_string)?)));
            found.extend(keywords.map(|(keyword, value)| (tool.name.as_str(), keyword, value)));
        }
    }
    found
}

fn listed<'a>(found: impl Iterator<Item = &'a (&'a str, &'static str, String)>) -> String {
    some_of(found.map(|(tool, keyword, _)| format!("`{keyword}` in {tool}")).collect::<indexmap::IndexSet<_>>(), 4)
}

fn prompts(variants: &[Variant]) -> Vec<(&str, &Prompt)> {
    let first = variants
        .iter()
        .filter_map(|variant| Some((variant.name.as_str(), &variant.cases.first()?.config.setup.prompt)));
    first.filter(|(_, prompt)| prompt.model.starts_with("ollama/")).collect()
}

/// What would spoil this run.
pub fn cautions(variants: &[Variant]) -> Vec<String> {
    let prompts = prompts(variants);
    let mut cautions = Vec::new();
    let Some((first_name, first)) = prompts.first() else { return cautions };
    let usual = dropped(first);
    let shapes = listed(usual.iter().filter(|(_, keyword, _)| SHAPES.contains(keyword)));
    if !shapes.is_empty() {
        cautions.push(format!(
            "Ollama drops {shapes}, so its model does not see what those parameters take; write them out in place"
        ));
    }
    for (name, prompt) in prompts.iter().filter(|(_, prompt)| !Arc::ptr_eq(&prompt.tools, &first.tools)) {
        let own = dropped(prompt);
        let is_shared =
            |tool: &str| [first, prompt].iter().all(|prompt| prompt.tools.iter().any(|known| known.name == tool));
        let differing = listed(own.symmetric_difference(&usual).filter(|(tool, ..)| is_shared(tool)));
        if !differing.is_empty() {
            cautions.push(format!("`{name}` differs from `{first_name}` by {differing}, which Ollama drops before its model sees it; that part of the comparison measures nothing"));
        }
    }
    if prompts.iter().any(|(_, prompt)| prompt.one_call_per_reply != first.one_call_per_reply) {
        cautions.push("the variants differ in `parallel_calls`, which Ollama ignores; that part of the comparison measures nothing".into());
    }
    if let Some(bytes) =
        prompts.iter().map(|(_, prompt)| to_bytes(prompt).len()).max().filter(|bytes| *bytes > CROWDED_BYTES)
    {
        cautions.push(format!("the prompt and tools take about {} tokens, and Ollama's context may be only 4,096; it cuts the rest silently, so raise OLLAMA_CONTEXT_LENGTH", bytes / 4));
    }
    cautions
}

/// What is only worth knowing.
pub fn unseen_details(variants: &[Variant]) -> Option<String> {
    let (_, prompt) = *prompts(variants).first()?;
    let details = listed(dropped(prompt).iter().filter(|(_, keyword, _)| DETAILS.contains(keyword)));
    let parallel = if prompt.one_call_per_reply { "`parallel_calls: false`" } else { "" };
    let unseen = [&details, parallel].into_iter().filter(|words| !words.is_empty()).collect::<Vec<_>>().join(", and ");
    (!unseen.is_empty())
        .then(|| format!("Ollama keeps from its model {unseen}; calls are still held to that, so say it in words too"))
}
