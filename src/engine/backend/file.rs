//! A backend as it is written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::wording::{Complaint, Messages};
use crate::base::input::{OneOrMany, TextOr};
use crate::evaluate::transcript::Outcome;
use crate::wire::mcp::ServerFile;

/// What the tools do. Values are minijinja templates over `args` and `state`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Backend")]
pub struct BackendFile {
    /// The data that every trial starts from, or `{file: db.json}`.
    pub state: Option<Map<String, Value>>,
    /// For a collection, the fields that its records have unless they say otherwise.
    pub defaults: IndexMap<String, Map<String, Value>>,
    pub tools: IndexMap<String, ToolBackend>,
    /// A real MCP server, which answers the tools that `tools` does not.
    pub mcp: Option<ServerFile>,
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

    /// The result under `results: text`: a template that also sees `result`.
    pub text: Option<String>,
    /// `true`: it changes something that the state does not show. `false`: it is a real tool that only reads.
    pub writes: Option<bool>,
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
    /// Rejects the call in these words if `get`, `update` or `delete` finds nothing.
    #[serde(rename = "else")]
    pub otherwise: Option<TextOr<Complaint>>,
    /// Names for computed values, which later steps see.
    #[serde(rename = "let")]
    pub values: Option<Map<String, Value>>,
    /// Runs `steps` for each item: `{item: order.items}`. Several lists are gone through side by side.
    pub each: Option<Map<String, Value>>,
    /// Run in order; the state changes only if all succeed.
    pub steps: Vec<StepFile>,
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
    /// With it, `command` reads `{args, state, trial}`. Under `write` it prints `{result, state}`.
    pub state: Option<StateAccess>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StateAccess {
    Read,
    Write,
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
    pub collection: Option<String>,
    /// Matchers for a record's fields.
    #[serde(rename = "where")]
    pub filter: Option<Map<String, Value>>,
    /// In place of `in` and `where`: a record that an earlier step named.
    pub record: Option<String>,
    /// The new fields. Their templates also see the old `record`.
    pub set: Map<String, Value>,
}
