//! Schemas that a provider is known or reported to reject.

use serde_json::Value;

use super::{Lint, Rule};
use crate::base::support::json::items;
use crate::base::tools::{Declared, Tool};

pub fn check(tool: &Tool, declared: &Declared, model: Option<&str>) -> Vec<Lint> {
    let applies = |provider: &str| model.is_none_or(|model| model.starts_with(provider));
    let anthropic = applies("anthropic");
    let openai = applies("openai");
    let root = &tool.input_schema;
    let mut found = indexmap::IndexSet::new();
    let mut rejects = |provider: &'static str, applies: bool, what: String| {
        if applies {
            found.insert((provider, what));
        }
    };

    // A rule that both providers have is reported for one of them.
    let provider = if anthropic { "Anthropic" } else { "OpenAI" };
    let either = anthropic || openai;
    rejects(provider, either && root["type"] != "object", "a root whose `type` is not \"object\"".into());
    for key in ["oneOf", "anyOf", "allOf"].into_iter().filter(|key| root.get(key).is_some()) {
        rejects(provider, either, format!("`{key}` at the root"));
    }
    for key in ["enum", "not"].into_iter().filter(|key| root.get(key).is_some()) {
        rejects("OpenAI", openai, format!("`{key}` at the root"));
    }
    for node in subschemas(root) {
        let names = || node["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
        let is_odd = |name: &&String| {
            !(1..=64).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
        };
        for name in names().filter(is_odd) {
            rejects("Anthropic", anthropic, format!("the parameter name `{name}`"));
        }
        rejects("Anthropic", anthropic && node["items"].is_array(), "a list under `items` (use `prefixItems`)".into());
        rejects(
            "OpenAI",
            openai && node["type"] == "array" && node.get("items").is_none(),
            "an array without `items`".into(),
        );
        if tool.strict {
            rejects(
                provider,
                either && node["type"] == "object" && node["additionalProperties"] != false,
                "a `strict` object without `additionalProperties: false`".into(),
            );
            rejects(
                "OpenAI",
                openai && names().any(|name| !items(&node["required"]).iter().any(|required| required == name)),
                "an optional parameter under `strict`".into(),
            );
            for key in
                ["minimum", "maximum", "minLength", "maxLength"].into_iter().filter(|key| node.get(key).is_some())
            {
                rejects("Anthropic", anthropic, format!("`{key}` under `strict`"));
            }
        }
    }
    let lint = |(provider, what)| {
        Lint::new(
            Rule::ProviderRejects,
            &tool.name,
            &declared.schema_at,
            format!("`{}` has {what}, which {provider} rejects", tool.name),
        )
    };
    found.into_iter().map(lint).collect()
}

pub fn subschemas(root: &Value) -> Vec<&Value> {
    let mut all = vec![root];
    let mut next = 0;
    while let Some(&node) = all.get(next) {
        all.extend(
            ["properties", "$defs", "definitions"]
                .iter()
                .filter_map(|key| node[key].as_object())
                .flat_map(|named| named.values()),
        );
        all.extend(["anyOf", "oneOf", "allOf", "prefixItems", "items"].iter().flat_map(|key| items(&node[key])));
        all.extend(["items", "additionalProperties"].iter().map(|key| &node[key]).filter(|inner| inner.is_object()));
        next += 1;
    }
    all
}
