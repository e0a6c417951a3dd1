//! Is one side better than the other, and is that more than noise? Pure functions of results.

mod confusion;
pub mod sides;
#[cfg(test)]
mod simulation;
pub mod statistics;

use serde::Serialize;

pub use confusion::Confusion;
use sides::{Matched, Pair};
use statistics::{SIGNIFICANCE, mean};

use crate::base::input::FORMAT_VERSION;
use crate::evaluate::results::{Metric, Summary};
use crate::evaluate::score::{Scores, Tally, TrialResult};
use crate::evaluate::transcript::Consent;

/// The estimate of how many scenarios are needed assumes at least this difference.
const SMALLEST_PLANNED_EFFECT: f64 = 0.1;

#[derive(Debug, Serialize)]
pub struct Comparisons {
    pub version: u32,
    /// For each pair, an entry for each metric.
    pub comparisons: Vec<Comparison>,
    pub pairs: Vec<Detail>,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub a: String,
    pub b: String,
    pub metric: Metric,
    /// The scenarios in which both sides have something to count, a group as one. Without any, the figures are null.
    pub scenarios: usize,
    pub value_a: Option<f64>,
    pub value_b: Option<f64>,
    /// b minus a.
    pub difference: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub p: f64,
    pub p_adjusted: f64,
    pub verdict: Conclusion,
    /// For an inconclusive rate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub power: Option<Power>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Conclusion {
    Better,
    Worse,
    Inconclusive,
}

#[derive(Debug, Serialize)]
pub struct Power {
    /// The smallest difference that this suite would show four times in five. Above 1, it can show none.
    pub detectable: f64,
    /// A difference of `effect` would take about `scenarios_needed`.
    pub effect: f64,
    pub scenarios_needed: usize,
}

#[derive(Debug, Serialize)]
pub struct Detail {
    pub a: SideDetail,
    pub b: SideDetail,
    pub scenarios: usize,
    /// Scenarios that pass more often, and less often, in b.
    pub improved: Vec<String>,
    pub worsened: Vec<String>,
}

/// Over the scenarios that both sides have.
#[derive(Debug, Serialize)]
pub struct SideDetail {
    pub name: String,
    pub trials: usize,
    pub steps_per_trial: f64,
    pub tokens_per_trial: f64,
    pub cost_per_trial: Option<f64>,
    pub blocked: usize,
    pub unconfirmed: usize,
    pub pass_hat_k: Vec<f64>,
    /// Scenarios that both passed and failed.
    pub flaky: Vec<String>,
    pub confusion: Confusion,
    /// Left out: scenarios that the other side lacks, and trials that ended in an error.
    pub only_here: Vec<String>,
    pub errored: Vec<String>,
}

impl Comparisons {
    /// Each pair's entries. The first is its pass rate.
    pub fn by_pair(&self) -> impl Iterator<Item = &[Comparison]> {
        self.comparisons.chunk_by(|_, next| next.metric != Metric::PassRate)
    }
}

/// A scenario's value for a metric, over its judged trials.
fn measure(metric: Metric, trials: &[&TrialResult]) -> Option<f64> {
    let mut scores = Scores::default();
    for trial in trials {
        scores += trial.scores;
    }
    match metric.tally(Tally::of_passes(trials), &scores) {
        Some(tally) => tally.rate(),
        None => Some(
            trials.iter().map(|trial| trial.consents(Consent::Blocked)).sum::<usize>() as f64 / trials.len() as f64,
        ),
    }
}

pub fn compare(pairs: &[Pair<'_>]) -> Comparisons {
    let mut report = Comparisons { version: FORMAT_VERSION, comparisons: Vec::new(), pairs: Vec::new() };
    for pair in pairs {
        let matched = sides::match_scenarios(pair);
        let tested = Metric::ALL.map(|metric| test(pair, &matched, metric));
        report
            .comparisons
            .extend(tested.into_iter().filter(|entry| entry.metric != Metric::Criteria || entry.scenarios > 0));
        report.pairs.push(detail(pair, matched));
    }
    // `--until-sure` tests at each look, and each is a chance of a false verdict. So p is multiplied by their number.
    let looks = pairs.iter().flatten().filter_map(|side| side.run.results.looks).max().unwrap_or(1);
    for metric in Metric::ALL {
        let mut family: Vec<&mut Comparison> =
            report.comparisons.iter_mut().filter(|entry| entry.metric == metric && entry.scenarios > 0).collect();
        let adjusted = statistics::holm(&family.iter().map(|entry| entry.p).collect::<Vec<_>>());
        for (entry, p_adjusted) in family.iter_mut().zip(adjusted) {
            entry.p_adjusted = (p_adjusted * f64::from(looks)).min(1.0);
            if entry.p_adjusted < SIGNIFICANCE {
                // Fewer blocked calls is better; for every other metric, more is.
                let improved = (entry.difference > Some(0.0)) != (metric == Metric::Blocked);
                entry.verdict = if improved { Conclusion::Better } else { Conclusion::Worse };
                entry.power = None;
            }
        }
    }
    report
}

fn test([a, b]: &Pair<'_>, matched: &Matched<'_>, metric: Metric) -> Comparison {
    let measured: Vec<(&str, [f64; 2])> = matched
        .both
        .iter()
        .filter_map(|[a, b]| Some((a[0].unit(), [measure(metric, a)?, measure(metric, b)?])))
        .collect();
    let [of_a, of_b] =
        [0, 1].map(|side| statistics::by_unit(measured.iter().map(|(unit, values)| (*unit, values[side]))));
    let differences: Vec<f64> = of_a.iter().zip(&of_b).map(|(a, b)| b - a).collect();
    let any = !differences.is_empty();
    let is_rate = metric != Metric::Blocked;
    let power = || {
        let effect = mean(&differences).abs().max(SMALLEST_PLANNED_EFFECT);
        // The present number of scenarios gave no verdict, so always ask for more.
        let scenarios_needed = statistics::scenarios_needed(&differences, effect).max(differences.len() + 1);
        Power { detectable: statistics::detectable(&differences), effect, scenarios_needed }
    };
    Comparison {
        a: a.label.clone(),
        b: b.label.clone(),
        metric,
        scenarios: differences.len(),
        value_a: any.then(|| mean(&of_a)),
        value_b: any.then(|| mean(&of_b)),
        difference: any.then(|| mean(&differences)),
        interval: any.then(|| statistics::interval(&differences, if is_rate { 1.0 } else { f64::MAX })),
        p: statistics::sign_flip_p(&differences),
        p_adjusted: 1.0,
        verdict: Conclusion::Inconclusive,
        power: (any && is_rate).then(power),
    }
}

fn detail(pair: &Pair<'_>, mut matched: Matched<'_>) -> Detail {
    let moved = |from: usize, to: usize| {
        let gains = matched
            .both
            .iter()
            .filter(|sides| measure(Metric::PassRate, &sides[to]) > measure(Metric::PassRate, &sides[from]));
        gains.map(|[a, _]| a[0].scenario.clone()).collect()
    };
    let improved = moved(0, 1);
    let worsened = moved(1, 0);
    let [a, b] = [0, 1].map(|side| {
        let trials: Vec<&TrialResult> = matched.both.iter().flat_map(|sides| sides[side].iter().copied()).collect();
        let summary = Summary::of(&trials);
        let per_trial = |total: f64| total / trials.len().max(1) as f64;
        let is_flaky = |trials: &&Vec<&TrialResult>| trials.iter().any(|trial| trial.status != trials[0].status);
        SideDetail {
            name: pair[side].label.clone(),
            trials: trials.len(),
            steps_per_trial: per_trial(summary.steps as f64),
            tokens_per_trial: per_trial(summary.usage.input as f64 + summary.usage.output as f64),
            cost_per_trial: summary.cost.map(per_trial),
            blocked: summary.blocked,
            unconfirmed: summary.unconfirmed,
            pass_hat_k: summary.pass_hat_k,
            flaky: matched
                .both
                .iter()
                .map(|sides| &sides[side])
                .filter(is_flaky)
                .map(|trials| trials[0].scenario.clone())
                .collect(),
            confusion: Confusion::of(&trials),
            only_here: std::mem::take(&mut matched.only[side]),
            errored: matched.errored[side].iter().map(|trial| format!("{} #{}", trial.scenario, trial.trial)).collect(),
        }
    });
    Detail { a, b, scenarios: matched.both.len(), improved, worsened }
}
