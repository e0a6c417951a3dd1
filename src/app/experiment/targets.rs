//! The descriptions that an experiment can change, by their keys under `describe`.

use indexmap::IndexMap;

use crate::base::input::Problem;
use crate::base::support::json::text;
use crate::base::support::text::{some_of, suggest};
use crate::base::tools::Tool;
use crate::base::tools::schema::SchemaView;
use crate::evaluate::transcript::Prompt;
use crate::wire::proxy::MASKED;

const DEEPEST: usize = 3;

#[derive(Debug, Clone, Default)]
pub struct Description {
    pub tool: String,
    pub text: String,
}

#[derive(Default)]
pub struct Targets {
    /// All of the agent's tools.
    pub tools: IndexMap<String, Tool>,
    /// Of the chosen tools and their parameters.
    pub descriptions: IndexMap<String, Description>,
    pub notes: Vec<String>,
}

impl Targets {
    /// An empty `chosen` means all tools.
    pub fn of(prompts: &[Vec<Prompt>], chosen: &[String]) -> Result<Self, Problem> {
        let mut targets = Self::default();
        let mut varying = indexmap::IndexSet::new();
        let mut lists: Vec<_> = prompts.iter().flatten().map(|prompt| &prompt.tools).collect();
        lists.dedup_by(|a, b| std::sync::Arc::ptr_eq(a, b));
        for tool in lists.into_iter().flat_map(|tools| tools.iter()) {
            targets.tools.entry(tool.name.clone()).or_insert_with(|| tool.clone());
            if !chosen.is_empty() && !chosen.contains(&tool.name) {
                continue;
            }
            let mut found = vec![(tool.name.clone(), tool.description.as_str())];
            parameters(&tool.name, SchemaView::of(&tool.input_schema), 0, &mut found);
            for (key, words) in found {
                let known = targets
                    .descriptions
                    .entry(key.clone())
                    .or_insert_with(|| Description { tool: tool.name.clone(), text: words.to_owned() });
                if known.text != words || words.contains(MASKED) {
                    varying.insert(key);
                }
            }
        }
        if let Some(unknown) = chosen.iter().find(|name| !targets.tools.contains_key(*name)) {
            return Err(Problem::new(
                format!("unknown tool `{unknown}` in --tool"),
                suggest(unknown, targets.tools.keys().map(String::as_str)),
            ));
        }
        targets.descriptions.retain(|key, _| !varying.contains(key));
        if !varying.is_empty() {
            targets
                .notes
                .push(format!("Left alone, as their words differ from scenario to scenario: {}.", some_of(varying, 5)));
        }
        Ok(targets)
    }
}

fn parameters<'a>(key: &str, schema: SchemaView<'a>, depth: usize, found: &mut Vec<(String, &'a str)>) {
    for (name, property) in
        schema.item().unwrap_or(schema).properties().into_iter().filter(|(name, _)| !name.contains('.'))
    {
        let key = format!("{key}.{name}");
        found.push((key.clone(), property.keyword("description").map_or("", text)));
        if depth + 1 < DEEPEST {
            parameters(&key, property, depth + 1, found);
        }
    }
}
