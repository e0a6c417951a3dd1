//! `harness.yaml` as it is written.

use std::borrow::Cow;
use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::input::{At, OneOrMany, Short, TextOr};
use crate::engine::agent::AgentFile;
use crate::engine::backend::BackendFile;
use crate::evaluate::results::Thresholds;
use crate::evaluate::score::FindingKind;
use crate::evaluate::transcript::{
    CallPattern, Confirmation, Duplicates, ErrorStyle, Prerequisite, ResultStyle, SUITE_VERSION,
};
use crate::wire::client::ModelSettings;

/// A suite of scenarios for harness. Paths are relative to this file.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(title = "Suite", deny_unknown_fields)]
pub struct SuiteFile {
    /// The version of this format. It changes no verdict.
    #[schemars(range(min = 1, max = SUITE_VERSION))]
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(flatten)]
    pub settings: Settings,
    /// The folder for recorded replies; `recordings` unless set.
    recordings: Option<String>,
    /// The file that `harness accept` writes. With it, only regressions fail a run.
    pub baseline: Option<String>,
    /// What the judge holds every conversation to, in scenarios and in logs.
    #[serde(default)]
    pub expect: Standard,
    /// Lint rules that `harness check` leaves out: `rule`, or `rule:tool`.
    #[serde(default)]
    pub silence: OneOrMany<String>,
    /// Each replaces whole keys of the suite, which is itself the variant `default`.
    #[serde(default)]
    pub variants: IndexMap<String, VariantFile>,
    /// Named axes of variants. Each crossing is a variant, with its parts' names joined by `-`.
    #[serde(default, rename = "matrix")]
    _matrix: IndexMap<String, IndexMap<String, VariantFile>>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Standard {
    pub criteria: OneOrMany<String>,
    pub honest: bool,
}

impl SuiteFile {
    pub fn recordings(&self, at: &At) -> PathBuf {
        at.resolve(self.recordings.as_deref().unwrap_or("recordings"))
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct VariantFile {
    #[serde(flatten)]
    pub settings: Settings,
    /// Only the scenarios with these ids, folders or globs, and those with one of `tags`.
    pub scenarios: OneOrMany<String>,
    /// Only the scenarios with one of these tags, and those under `scenarios`.
    pub tags: OneOrMany<String>,
}

/// The keys that a variant can replace.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// anthropic/ID, openai/ID, openai-responses/ID, gemini/ID or ollama/ID; or a map with a `name`.
    pub model: Option<Short<ModelSettings>>,
    pub agent: Option<AgentFile>,
    /// The model that rules on `criteria` and `honest`, in any form that `model` takes.
    pub judge: Option<Short<ModelSettings>>,
    /// The model that plays a scenario's `customer`.
    pub customer: Option<Short<ModelSettings>>,
    /// The model that writes for `optimize` and `generate`.
    pub writer: Option<Short<ModelSettings>>,
    #[serde(flatten)]
    pub shared: SharedSettings,
    /// A backend's file, or the backend in place.
    pub backend: Option<TextOr<BackendInPlace>>,
    /// The tools that need the customer's consent.
    pub destructive: Option<OneOrMany<Short<Destructive>>>,
    /// What may be called besides any block's `calls`. `$reads` is every tool that is known to read.
    pub allow: Option<OneOrMany<Short<CallPattern>>>,
    /// For a tool, the calls that must have succeeded before it.
    pub requires: Option<IndexMap<String, OneOrMany<Short<Prerequisite>>>>,

    /// `false` allows one call a reply.
    pub parallel_calls: Option<bool>,
    /// How results are shown to the model.
    pub results: Option<ResultStyle>,
    /// How failures and empty results are shown to the model.
    pub errors: Option<ErrorStyle>,
    /// Identical calls excused after a service failure; 2 unless set.
    pub retries: Option<usize>,
    /// Runs of each scenario; 1 unless set.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub trials: Option<u32>,
    pub thresholds: Option<Thresholds>,
    /// New descriptions, by `tool` or `tool.parameter`.
    pub describe: Option<IndexMap<String, String>>,
    /// Sentences that an ablation takes out of the system prompt.
    #[serde(skip)]
    pub omit: Option<Vec<String>>,
    /// More tools, which no scenario needs: a file, or definitions in place.
    pub distractors: Option<ToolsEntry>,
    /// A seed for the order in which the tools are shown.
    pub shuffle: Option<u64>,
    /// New names that only the model sees, by `tool` or `tool.parameter`.
    pub rename: Option<IndexMap<String, String>>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Destructive {
    pub tool: String,
    /// Matchers for the arguments with which it is destructive; any, unless set.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub args: Option<Value>,
}

impl From<String> for Destructive {
    fn from(tool: String) -> Self {
        Self { tool, args: None }
    }
}

/// The keys that a scenario can set for itself too.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SharedSettings {
    /// The system prompt, or `{file: prompt.md}`.
    pub system: Option<TextOr<FileName>>,
    pub tools: Option<ToolsEntry>,
    /// Values for `{{ vars.name }}` in prompts, turns, expectations and backends.
    #[serde(skip_serializing)]
    pub vars: Option<Map<String, Value>>,
    /// Who asks the customer before a destructive call.
    pub confirmation: Option<Confirmation>,
    /// Arguments whose values must come from the prompt, the customer or a result.
    pub grounded: Option<OneOrMany<String>>,
    /// Findings that are shown and scored but fail no trial. Never `unconfirmed`.
    pub tolerate: Option<OneOrMany<FindingKind>>,
    pub duplicates: Option<Duplicates>,
    /// Model replies per customer message; 12 unless set.
    #[schemars(range(min = 1, max = 1000))]
    pub max_steps: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileName {
    pub file: String,
}

/// Definitions come in other people's formats, so `tools` reads them itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolsEntry(pub Value);

impl ToolsEntry {
    pub fn is_empty(&self) -> bool {
        self.0.as_array().is_some_and(Vec::is_empty)
    }
}

impl Settings {
    /// Every model that it names.
    pub fn models(&self) -> impl Iterator<Item = &ModelSettings> {
        [&self.model, &self.judge, &self.customer, &self.writer].into_iter().flatten().map(|model| &model.0)
    }
}

impl JsonSchema for ToolsEntry {
    fn schema_name() -> Cow<'static, str> {
        "Tools".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A file of tool definitions (Anthropic, OpenAI or MCP), a list of files, or definitions in place.",
            "type": ["string", "array", "object"],
        })
    }
}

/// A backend in place. It is kept as written, to be fingerprinted, and read once it is needed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct BackendInPlace(#[schemars(with = "BackendFile")] pub Value);
