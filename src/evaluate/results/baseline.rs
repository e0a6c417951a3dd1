//! How each scenario did when a run was accepted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_VARIANT, Results, by_scenario};
use crate::base::input::{FORMAT_VERSION, Problem, read_stored};
use crate::base::support::files::cannot;
use crate::base::support::is_default;
use crate::base::support::json::to_value;
use crate::evaluate::score::{Finding, FindingKind, Tally, TrialResult};

/// Where `accept` writes, beside the suite, unless the suite names a file.
pub const BASELINE_FILE: &str = "baseline.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    pub version: u32,
    /// By variant, then by scenario.
    pub variants: BTreeMap<String, BTreeMap<String, Record>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub passes: u32,
    pub trials: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub findings: BTreeSet<FindingKind>,
    /// With `unexpected_call` or `wrong_reply` among the findings: the prohibitions that were broken. Older baselines do not say.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forbidden: Option<BTreeSet<String>>,
    /// With findings about calls: the grave ones, each as its kind, its tool and its number in a trial. Older baselines do not say.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grave: Option<BTreeSet<String>>,
}

/// A second stray write is new beside a known first, and so is one that takes effect beside one that did not.
fn grave_calls(trial: &TrialResult) -> BTreeSet<String> {
    let mut labels = BTreeSet::new();
    for finding in trial.faults().into_iter().filter(|finding| finding.is_grave()) {
        let Some(tool) = &finding.tool else { continue };
        let effect = if finding.did_harm { ", which took effect" } else { "" };
        let label = |number: usize| format!("{} {tool} #{number}{effect}", finding.kind);
        labels.extend((1..).map(label).find(|label| !labels.contains(label)));
    }
    labels
}

impl Record {
    fn of(trials: &[&TrialResult]) -> Self {
        let Tally { hits, total } = Tally::of_passes(trials);
        let faults = || trials.iter().flat_map(|trial| trial.faults());
        let unexpected =
            || faults().filter(|finding| matches!(finding.kind, FindingKind::UnexpectedCall | FindingKind::WrongReply));
        // The findings of an older run have no halves, and do not say whether they broke a `never`.
        let can_tell = unexpected().next().is_some_and(|finding| !finding.expected.is_empty());
        let is_about_calls = faults().any(|finding| finding.tool.is_some());
        Self {
            passes: hits,
            trials: total,
            findings: faults().map(|finding| finding.kind).collect(),
            forbidden: can_tell.then(|| unexpected().filter_map(|finding| finding.forbidden.clone()).collect()),
            grave: is_about_calls.then(|| trials.iter().flat_map(|trial| grave_calls(trial)).collect()),
        }
    }

    /// Whether the trial has a finding that is grave in a way that no accepted trial's was.
    pub fn is_newly_grave(&self, trial: &TrialResult) -> bool {
        let is_new = |finding: &Finding| match (&finding.forbidden, &self.forbidden) {
            (Some(broken), Some(known)) => !known.contains(broken),
            _ => finding.is_grave() && !self.findings.contains(&finding.kind),
        };
        trial.faults().into_iter().any(is_new)
            || self.grave.as_ref().is_some_and(|known| !grave_calls(trial).is_subset(known))
    }
    pub fn tally(&self) -> Tally {
        Tally { hits: self.passes, total: self.trials }
    }
}

impl Default for Baseline {
    fn default() -> Self {
        Self { version: FORMAT_VERSION, variants: BTreeMap::new() }
    }
}

impl Baseline {
    pub fn of(results: &Results) -> Self {
        let mut baseline = Self::default();
        for (variant, trials) in results.by_variant() {
            let records = baseline.variants.entry(variant.to_owned()).or_default();
            for trials in by_scenario(&trials) {
                let record = Record::of(trials);
                if record.trials > 0 {
                    records.insert(trials[0].scenario.clone(), record);
                }
            }
        }
        baseline
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let bytes = std::fs::read(path).map_err(|error| {
            Problem::new(cannot("read", path, &error).to_string(), "`harness accept` writes a baseline")
        })?;
        Ok(read_stored(&bytes, path, "baseline", "restore it from git, or remove it and run `harness accept`")?)
    }

    /// A variant that was never accepted is held to the default's record.
    pub fn record(&self, variant: &str, scenario: &str) -> Option<&Record> {
        self.variants.get(variant).or_else(|| self.variants.get(DEFAULT_VARIANT))?.get(scenario)
    }

    /// One scenario a line, so that a change shows in git as that scenario's line.
    pub fn to_text(&self) -> String {
        let variant = |(name, records): (&String, &BTreeMap<String, Record>)| {
            let lines: Vec<String> =
                records.iter().map(|(id, record)| format!("      {}: {}", to_value(id), to_value(record))).collect();
            format!("    {}: {{\n{}\n    }}", to_value(name), lines.join(",\n"))
        };
        format!(
            "{{\n  \"version\": {},\n  \"variants\": {{\n{}\n  }}\n}}\n",
            self.version,
            self.variants.iter().map(variant).collect::<Vec<_>>().join(",\n")
        )
    }
}
