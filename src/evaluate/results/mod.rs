//! What a run found, as `results.json` holds it. Every report reads these types.

mod baseline;
mod folder;
mod merge;
mod metric;
mod sightings;
mod summary;
mod transcripts;
mod writer;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use baseline::{BASELINE_FILE, Baseline};
pub use folder::{Run, locate, new_experiment_folder, new_folder, newest_first};
pub use merge::merge;
pub use metric::Metric;
pub use sightings::Sighting;
pub use summary::{Summary, Thresholds, by_scenario};
pub use transcripts::{Readers, each_transcript};
pub use writer::Writer;

use crate::base::input::FORMAT_VERSION;
use crate::base::support::is_default;
use crate::evaluate::score::{Tally, TrialResult};
use crate::evaluate::transcript::Paid;

pub const DEFAULT_VARIANT: &str = "default";
pub const RESULTS_FILE: &str = "results.json";
pub const TRANSCRIPTS_FILE: &str = "transcripts.jsonl";

/// The newest version of a line in that file.
const TRANSCRIPTS_VERSION: u32 = 2;

/// The results of a run of harness.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    pub version: u32,
    #[serde(default)]
    pub verdict: Verdict,
    /// The first is the one that the others are compared with.
    pub variants: IndexMap<String, Summary>,
    /// The suite's file, as seen from where the run started.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suite: Option<String>,
    /// A fingerprint of the selected scenarios and settings, the same for all shards of a run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub selection: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub shard: Option<Shard>,
    /// Why the run ended early.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stopped: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupted: bool,
    /// Records of a log that could not be scored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unreadable: Vec<String>,
    /// Checks that could not fire on the agent's own tools, for which the run has no verdict.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unchecked: Vec<String>,
    /// By variant: the tools that the user's own agent offered, and those that the checks need.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sightings: IndexMap<String, Sighting>,
    /// What the run found that the reader should know.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cautions: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub judges: Vec<JudgeUsed>,
    /// What an experiment or an audit found, as its page shows it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub experiment: Option<Experiment>,
    /// Under `--until-sure`: how often the run could have stopped on a verdict. Each p is multiplied by it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub looks: Option<u32>,
    /// Unclear consent fails the run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub strict: bool,
    /// Unclear consent leaves the verdict alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allows_unclear: bool,
    #[serde(default)]
    pub paid: Paid,
    /// The baseline that the run was held against.
    #[serde(default, skip_serializing_if = "is_default")]
    pub baseline: Option<Baseline>,
    /// Sorted by scenario, variant and number.
    #[serde(serialize_with = "one_a_line")]
    pub trials: Vec<TrialResult>,
}

/// Readable at ten trials, and not bloated at 100,000.
fn one_a_line<S: serde::Serializer>(trials: &[TrialResult], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(trials.iter().map(|trial| serde_json::value::to_raw_value(trial).unwrap_or_default()))
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Experiment {
    pub title: String,
    pub notes: Vec<String>,
    pub heads: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// YAML to paste.
    pub snippet: String,
    /// The run's trials are an audit's bad agents, so each pass is a hole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_audit: bool,
    /// The run's trials that show something to mend.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exhibits: Vec<Exhibit>,
    /// What to do now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub next: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exhibit {
    pub scenario: String,
    pub variant: String,
    pub trial: u32,
    pub title: String,
    pub remedy: String,
    /// The file, perhaps with a line.
    pub place: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JudgeUsed {
    pub model: String,
    /// A fingerprint of its model, parameters and instructions.
    pub id: String,
    /// The folder that holds its replies and its calibration.
    pub recordings: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub calibration: Option<Calibration>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Calibration {
    /// Of the criteria that fail by their label, those that the judge passed.
    pub misses: Tally,
    /// Of those that hold by their label, those that the judge failed or was unsure of.
    pub false_alarms: Tally,
}

/// Part `index` of `of`, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: u32,
    pub of: u32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub status: RunStatus,
    /// Why the run did not pass, in words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reasons: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub regressions: Vec<Moved>,
    /// Scenarios that pass less often than in the baseline, by no more than chance explains.
    #[serde(default, skip_serializing_if = "is_default")]
    pub within_chance: Vec<Moved>,
    /// Scenarios that would have been regressions, and whose rechecks showed that to be chance.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flaky: Vec<Moved>,
    /// Scenarios that pass more often than in the baseline.
    #[serde(default, skip_serializing_if = "is_default")]
    pub improvements: Vec<Moved>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Passed,
    Failed,
    /// Some trial could not be judged. Until a run is decided, it is this.
    #[default]
    Incomplete,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Moved {
    pub variant: String,
    pub scenario: String,
}

impl Verdict {
    /// Each regression as its variant and scenario.
    pub fn regressed(&self) -> std::collections::HashSet<(&String, &String)> {
        self.regressions.iter().map(|moved| (&moved.variant, &moved.scenario)).collect()
    }

    pub fn proved_flaky(&self) -> std::collections::HashSet<(&String, &String)> {
        self.flaky.iter().map(|moved| (&moved.variant, &moved.scenario)).collect()
    }
}

impl Results {
    pub fn with_variants(thresholds: IndexMap<String, Thresholds>) -> Self {
        let variants =
            thresholds.into_iter().map(|(name, thresholds)| (name, Summary { thresholds, ..Summary::default() }));
        Self { version: FORMAT_VERSION, variants: variants.collect(), ..Self::default() }
    }

    /// The same settings without the trials, to be filled again.
    pub fn emptied(&self) -> Self {
        Self {
            suite: self.suite.clone(),
            selection: self.selection.clone(),
            shard: self.shard,
            stopped: self.stopped.clone(),
            unreadable: self.unreadable.clone(),
            unchecked: self.unchecked.clone(),
            cautions: self.cautions.clone(),
            judges: self.judges.clone(),
            looks: self.looks,
            experiment: self.experiment.clone(),
            strict: self.strict,
            allows_unclear: self.allows_unclear,
            sightings: self.sightings.clone(),
            baseline: self.baseline.clone(),
            ..Self::with_variants(
                self.variants.iter().map(|(name, summary)| (name.clone(), summary.thresholds)).collect(),
            )
        }
    }

    /// Takes trials that are in order, and sums them up.
    pub fn set_trials(&mut self, trials: Vec<TrialResult>) {
        self.trials = trials;
        let summaries: Vec<Summary> = self.by_variant().values().map(|trials| Summary::of(trials)).collect();
        for (old, new) in self.variants.values_mut().zip(summaries) {
            *old = Summary { thresholds: old.thresholds, model: std::mem::take(&mut old.model), ..new };
        }
    }

    /// The rates that this run has. `criteria` is one only where a judge ruled on some.
    pub fn metrics(&self) -> Vec<Metric> {
        let is_judged = self.variants.values().any(|summary| summary.scores.criteria.total > 0);
        Metric::ALL
            .into_iter()
            .filter(|metric| *metric != Metric::Blocked && (is_judged || *metric != Metric::Criteria))
            .collect()
    }

    /// Every variant's trials, in one pass.
    pub fn by_variant(&self) -> IndexMap<&str, Vec<&TrialResult>> {
        let mut variants: IndexMap<&str, Vec<_>> =
            self.variants.keys().map(|name| (name.as_str(), Vec::new())).collect();
        for trial in &self.trials {
            variants.entry(&trial.variant).and_modify(|trials| trials.push(trial));
        }
        variants
    }

    pub fn trials_of<'a>(&'a self, variant: &str) -> Vec<&'a TrialResult> {
        self.trials.iter().filter(|trial| trial.variant == variant).collect()
    }
}
