//! The templates under `agent`, over what a message holds.

use serde_json::{Map, Value};

use crate::base::input::{At, Problems};
use crate::base::support::text::suggest;
use crate::engine::backend::{Scope, State, Template};

/// What is known before the agent starts.
pub const AT_THE_START: [&str; 5] = ["conversation", "scenario", "vars", "scratch", "state"];

/// `known` are the variables that it may read.
pub fn compile(written: &Value, known: &[&str], at: &At, problems: &mut Problems) -> Option<Template> {
    let template = Template::of_value(written, at, problems)?;
    for variable in template.all_variables() {
        let root = variable.split('.').next().unwrap_or_default();
        if !known.contains(&root) {
            problems.push(at.problem(format!("unknown variable `{root}`"), suggest(root, known.iter().copied())));
        }
    }
    Some(template)
}

/// A template has the state apart from its other variables.
pub fn scope_of(variables: &Map<String, Value>, state: &Value) -> (Scope, State) {
    let mut scope = Scope::default();
    for (name, value) in variables.iter().filter(|(name, _)| *name != "state") {
        scope.bind(name, value);
    }
    (scope, State::default().with(state.as_object().cloned().unwrap_or_default()))
}
