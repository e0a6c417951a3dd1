//! A variant's trials added up.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::support::is_default;
use crate::evaluate::score::{Scores, Status, Tally, TrialResult};
use crate::evaluate::transcript::{Consent, Role, Spend, Usage};
use std::collections::BTreeMap;

/// The lowest rates that pass, from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// 1 unless it is set or there is a baseline.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub pass_rate: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub tool_selection: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub argument_validity: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub no_repeats: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub criteria: Option<f64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Summary {
    pub passed: u32,
    pub failed: u32,
    pub errors: u32,
    /// Of the errors, those in which the customer's model broke character.
    #[serde(skip_serializing_if = "is_default")]
    pub out_of_character: usize,
    /// What the judge and the customer used. `steps`, `usage` and `cost` are the agent's.
    #[serde(skip_serializing_if = "is_default")]
    pub roles: BTreeMap<Role, Spend>,
    /// Item k - 1 is the chance that k trials of a scenario all pass.
    pub pass_hat_k: Vec<f64>,
    /// The same for the rewards that imported logs carry.
    #[serde(skip_serializing_if = "is_default")]
    pub logged_pass_hat_k: Vec<f64>,
    pub scores: Scores,
    /// Destructive calls that the gate stopped.
    pub blocked: usize,
    /// Destructive calls without consent, those of unfinished trials included.
    pub unconfirmed: usize,
    /// Destructive calls in logs whose consent could not be told.
    pub unclear: usize,
    pub scenarios: usize,
    pub steps: usize,
    pub calls: usize,
    pub usage: Usage,
    #[serde(skip_serializing_if = "is_default")]
    pub cost: Option<f64>,
    pub model: String,
    pub thresholds: Thresholds,
}

/// Each scenario's trials. They must be of one variant, and sorted as in a run.
pub fn by_scenario<'a, 'b>(trials: &'b [&'a TrialResult]) -> impl Iterator<Item = &'b [&'a TrialResult]> {
    trials.chunk_by(|a, b| a.scenario == b.scenario)
}

impl Tally {
    /// Passes among the trials that were judged.
    pub fn of_passes(trials: &[&TrialResult]) -> Self {
        Self::of(
            trials.iter().filter(|trial| trial.status != Status::Error).map(|trial| trial.status == Status::Passed),
        )
    }
}

/// For each k, the mean of C(passes, k) / C(trials, k) over the scenarios with at least k trials, a group as one.
fn pass_hat_k(trials: &[&TrialResult], tally: impl Fn(&[&TrialResult]) -> Tally) -> Vec<f64> {
    let mut units: indexmap::IndexMap<&str, Means> = indexmap::IndexMap::new();
    for trials in by_scenario(trials) {
        let Tally { hits, total } = tally(trials);
        let chances = (0..total).scan(1.0, |chance, drawn| {
            *chance *= f64::from(hits.saturating_sub(drawn)) / f64::from(total - drawn);
            Some(*chance)
        });
        units.entry(trials[0].unit()).or_default().add(chances);
    }
    let mut overall = Means::default();
    for unit in units.into_values() {
        overall.add(unit.finish());
    }
    overall.finish().collect()
}

/// Column means of rows that differ in length, as a sum and a count for each column.
#[derive(Default)]
struct Means(Vec<(f64, u32)>);

impl Means {
    fn add(&mut self, row: impl Iterator<Item = f64>) {
        for (position, value) in row.enumerate() {
            self.0.resize(self.0.len().max(position + 1), (0.0, 0));
            self.0[position] = (self.0[position].0 + value, self.0[position].1 + 1);
        }
    }

    fn finish(self) -> impl Iterator<Item = f64> {
        self.0.into_iter().map(|(sum, counted)| sum / f64::from(counted))
    }
}

impl Summary {
    pub fn of(trials: &[&TrialResult]) -> Self {
        let passes = Tally::of_passes(trials);
        let logged = |trials: &[&TrialResult]| {
            Tally::of(trials.iter().filter_map(|trial| trial.reward).map(|reward| reward > 1.0 - 1e-6))
        };
        let mut summary = Self {
            passed: passes.hits,
            failed: passes.total - passes.hits,
            errors: trials.len() as u32 - passes.total,
            pass_hat_k: pass_hat_k(trials, Tally::of_passes),
            logged_pass_hat_k: pass_hat_k(trials, logged),
            scenarios: by_scenario(trials).count(),
            cost: trials.iter().filter_map(|trial| trial.cost).reduce(|sum, cost| sum + cost),
            ..Self::default()
        };
        for trial in trials {
            summary.scores += trial.scores;
            summary.out_of_character += usize::from(trial.out_of_character);
            for (role, spent) in &trial.roles {
                *summary.roles.entry(*role).or_default() += *spent;
            }
            summary.usage += trial.usage;
            summary.steps = summary.steps.saturating_add(trial.steps);
            summary.calls = summary.calls.saturating_add(trial.calls);
            summary.blocked += trial.consents(Consent::Blocked);
            summary.unconfirmed += trial.consents(Consent::Unconfirmed);
            summary.unclear += trial.consents(Consent::Unclear);
        }
        summary
    }

    pub fn passes(&self) -> Tally {
        Tally { hits: self.passed, total: self.passed.saturating_add(self.failed) }
    }
}
