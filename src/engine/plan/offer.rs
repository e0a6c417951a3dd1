//! A toolbox as a variant offers it: described, renamed and ordered.

use std::sync::Arc;

use indexmap::IndexMap;

use super::toolbox::Toolbox;
use crate::base::input::{At, Problems};
use crate::base::support::json::stable_number;
use crate::base::tools::{self, Renaming, Tool, Validator};
use crate::engine::session::OfferedTools;

/// The tools under the suite's own names, and as the agent gets them.
pub type Offer = (Arc<Vec<Tool>>, Arc<OfferedTools>);

pub struct Edits<'a> {
    pub described: Vec<(&'a String, &'a String)>,
    pub describe_at: At,
    pub rename: &'a IndexMap<String, String>,
    pub rename_at: At,
    pub shuffle: Option<u64>,
}

pub fn offer(toolbox: &Toolbox, edits: &Edits<'_>, keys: &[String], problems: &mut Problems) -> Offer {
    let compiled = toolbox.validators.get_or_init(|| tools::compile_all(&toolbox.declared, problems));
    let mut tools: Vec<Tool> = toolbox.declared.iter().map(|declared| declared.tool.clone()).collect();
    if let Some(seed) = edits.shuffle {
        tools.sort_by_cached_key(|tool| stable_number(&(seed, &tool.name)));
    }
    for (key, description) in &edits.described {
        problems.keep(tools::describe(&mut tools, key, description, &edits.describe_at.key(key)));
    }
    let (renaming, shown) = Renaming::apply(&tools, edits.rename, &edits.rename_at, problems);
    let validator = |(index, (tool, shown)): (usize, (&Tool, &Tool))| {
        if !renaming.changes_parameters(index) || !compiled.contains_key(&tool.name) {
            return compiled.get(&tool.name).cloned();
        }
        problems.keep(Validator::compile(&shown.input_schema).map_err(|flaw| {
            edits
                .rename_at
                .problem(format!("renaming breaks the schema of `{}`: {}", tool.name, flaw.cause), flaw.remedy)
        }))
    };
    let validators = tools.iter().zip(&shown).enumerate().map(validator).collect();
    let own_names: Vec<String> = tools.iter().map(|tool| tool.name.clone()).collect();
    (
        Arc::new(tools),
        Arc::new(OfferedTools {
            instructions: toolbox.instructions.clone(),
            may_change: toolbox.may_change,
            extras: own_names.iter().map(|name| toolbox.extras_of(name)).collect(),
            shown: Arc::new(shown),
            own_names,
            renaming,
            validators,
            secrets: keys.to_vec(),
        }),
    )
}
