//! A backend as it is written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::wording::{Complaint, Messages};
use crate::input::{OneOrMany, TextOr};
use crate::transcript::Outcome;

/// What the tools do. Values are minijinja templates over `args` and `state`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Backend")]
pub struct BackendFile {
    /// The data that every trial starts from, or `{file: db.json}`.
    pub state: Option<Map<String, Value>>,
    pub tools: IndexMap<String, ToolBackend>,
    /// Other wording for empty results and failures.
    pub messages: Messages,
}

/// One step, or several under `steps`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct ToolBackend {
    #[serde(flatten)]
    pub step: StepFile,
    /// Run in order; the state changes only if all succeed.
    pub steps: Vec<StepFile>,
    /// The result under `results: text`: a template that also sees `result`.
    pub text: Option<String>,
    /// The tool changes something that the state does not show.
    pub writes: bool,
    /// Other wording for this tool alone.
    pub messages: Messages,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct StepFile {
    /// An expression; the step is skipped unless it holds.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// The name under which later steps see this step's record or records.
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// The first matching record; the call is rejected if there is none.
    pub get: Option<Lookup>,
    pub search: Option<Search>,
    pub insert: Option<Insert>,
    /// Changes every matching record.
    pub update: Option<Update>,
    /// Removes every matching record.
    pub delete: Option<Lookup>,
    /// Ends the tool with this result.
    pub returns: Option<Value>,
    /// What a `returns` counts as. Unless set: `rejected` with `success: false`, else `ok`.
    pub outcome: Option<Outcome>,
    /// Rejects the call.
    pub fail: Option<TextOr<Complaint>>,
    /// A program and its arguments. It reads the call's arguments as JSON and prints its result as JSON.
    pub command: Option<Vec<String>>,
    /// Seconds that `command` may take; 10 unless set.
    #[schemars(range(min = 0.001, max = 3600))]
    pub timeout: Option<f64>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    /// A top-level key of the state.
    #[serde(rename = "in")]
    pub collection: String,
    /// Matchers for a record's fields.
    #[serde(rename = "where")]
    pub filter: Map<String, Value>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// A top-level key of the state.
    #[serde(rename = "in")]
    pub collection: String,
    /// Words that must all occur in the record.
    #[serde(rename = "for")]
    pub query: Option<String>,
    /// Where to look for the words; everywhere unless set.
    #[serde(default)]
    pub fields: OneOrMany<String>,
    /// Matchers for a record's fields. One whose argument was omitted is dropped.
    #[serde(rename = "where", default)]
    pub filter: Map<String, Value>,
    /// The most results: a number or a template.
    pub limit: Option<Value>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Insert {
    /// A top-level key of the state.
    #[serde(rename = "in")]
    pub collection: String,
    pub value: Value,
    /// The key in a map; the value's `id` unless set.
    pub key: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    /// A top-level key of the state.
    #[serde(rename = "in")]
    pub collection: String,
    /// Matchers for a record's fields.
    #[serde(rename = "where")]
    pub filter: Map<String, Value>,
    /// The new fields. Their templates also see the old `record`.
    pub set: Map<String, Value>,
}
