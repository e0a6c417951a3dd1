//! A scenario as it is written, and the reading of a file of them.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::file::{BackendInPlace, SharedSettings};
use super::sheet;
use crate::backend::Fault;
use crate::customer::TurnFile;
use crate::input::{self, At, OneOrMany, Problems, Shape, TextOr};
use crate::support::files::has_ending;
use crate::support::json::stable_number;
use crate::support::text::nearest;
use crate::transcript::Expect;

/// One conversation with a scripted customer, and what the agent should do in it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(title = "Scenario", deny_unknown_fields)]
pub struct ScenarioFile {
    /// Needed where a file holds a list of scenarios.
    pub id: Option<String>,
    /// What it tests, in a sentence.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub tags: OneOrMany<String>,
    #[serde(flatten)]
    pub settings: Box<SharedSettings>,
    /// Replaces these top-level keys of the backend's state.
    pub state: Option<Map<String, Value>>,
    /// Replaces single tools of the suite's backend.
    pub backend: Option<TextOr<BackendInPlace>>,
    #[serde(default)]
    pub faults: OneOrMany<Fault>,
    pub turns: Vec<TurnFile>,
    /// Judged over the whole conversation.
    pub expect: Option<Arc<Expect>>,
}

#[derive(Debug, Clone)]
pub struct Scenario {
    pub id: String,
    pub file: ScenarioFile,
    pub at: At,
    /// Changes when what is written does.
    pub content: u64,
    /// A mistake was found and the part with it left out, so what seems to be missing may not be.
    pub damaged: bool,
}

impl Scenario {
    pub fn expects(&self) -> impl Iterator<Item = &Arc<Expect>> {
        self.file.turns.iter().filter_map(|turn| turn.expect.as_ref()).chain(&self.file.expect)
    }

    /// The tools that it lists under `calls`.
    pub fn expected_tools(&self) -> impl Iterator<Item = &str> {
        self.expects().flat_map(|expect| expect.expected_calls()).map(|pattern| pattern.tool.as_str())
    }
}

static SHAPE: LazyLock<Shape<ScenarioFile>> = LazyLock::new(Shape::new);

/// `id` is the file's path below the suite, without its extension.
pub fn read_file(path: &Path, id: &str, problems: &mut Problems) -> Vec<Scenario> {
    let read = if has_ending(path, &sheet::ENDINGS) { sheet::read(path, problems) } else { input::read(path) };
    match problems.keep(read) {
        None => Vec::new(),
        Some((Value::Array(list), at)) => {
            if list.is_empty() && problems.is_empty() {
                problems.push(at.problem("the file holds no scenario", "add one, or remove the file"));
            }
            list.into_iter()
                .enumerate()
                .filter_map(|(index, item)| read_one(item, at.item(index), id, true, problems))
                .collect()
        }
        Some((single, at)) => read_one(single, at, id, false, problems).into_iter().collect(),
    }
}

fn read_one(mut value: Value, at: At, path_id: &str, listed: bool, problems: &mut Problems) -> Option<Scenario> {
    if let Some(fields) = value.as_object_mut() {
        // How a JSON file tells an editor its schema.
        fields.shift_remove("$schema");
    }
    let is_scenario_key = |key: &String| nearest(key, ["turns", "expect", "user", "faults", "tags", "id"]).is_some();
    if !value.as_object().is_some_and(|fields| fields.keys().any(is_scenario_key)) {
        let remedy = "give it `turns:`, or move the file out of the scenarios' folder";
        let place =
            if value["input_schema"].is_object() || value["function"].is_object() { at.whole_file() } else { at };
        return problems.keep(Err(place.problem("this is not a scenario: it has no `turns`", remedy)));
    }
    let content = stable_number(&value);
    let before = problems.len();
    let file = SHAPE.read(value, &at, problems)?;
    let id =
        match (&file.id, listed) {
            (None, false) => path_id.to_owned(),
            (None, true) => {
                return problems.keep(Err(at.problem("a scenario in a list needs an `id`", "add `id: a-short-name`")));
            }
            (Some(_), false) => {
                problems.push(at.key("id").key_problem(
                    "only a scenario in a list has an `id`",
                    format!("remove it; this one is `{path_id}`, after its file"),
                ));
                path_id.to_owned()
            }
            (Some(own), true) => {
                if own.split('/').any(|part| ["", ".", ".."].contains(&part.trim()))
                    || own.contains(|c: char| c == '\\' || c.is_control())
                {
                    problems.push(at.key("id").problem(
                        format!("`{own}` cannot be an id"),
                        "use words and hyphens, without `..` or backslashes",
                    ));
                }
                format!("{path_id}/{own}")
            }
        };
    Some(Scenario { id, file, at, content, damaged: problems.len() > before })
}
