//! What the page is given. Whatever is a judgement is made here, and the page's script only lays it out.

use serde::Serialize;

use crate::app::report::figures::{self, Standing, comparison_cells, conclusion};
use crate::evaluate::compare::sides::Side;
use crate::evaluate::compare::{Comparison, Comparisons, Confusion};
use crate::evaluate::results::{Experiment, Metric, Results, Run, RunStatus, Summary, Verdict};
use crate::evaluate::score::{DestructiveCall, Finding, Status, Tally, TrialResult};
use crate::evaluate::verdict;

const MOST_UNREADABLE: usize = 100;

#[derive(Serialize)]
pub struct Overview<'a> {
    suite: Option<&'a String>,
    status: RunStatus,
    /// Why the run passed, or why it did not.
    reason: String,
    caveats: Vec<String>,
    roles: Vec<String>,
    experiment: Option<&'a Experiment>,
    unreadable: &'a [String],
    columns: Vec<Column<'a>>,
    comparisons: Vec<Compared<'a>>,
    conclusions: Vec<String>,
    /// For each comparison that covers only some scenarios, a sentence that says so.
    left_out: Vec<String>,
}

#[derive(Serialize)]
struct Column<'a> {
    name: &'a str,
    summary: Summary,
    rates: Vec<Rate>,
    confusion: Confusion,
    regressed: usize,
    improved: usize,
    /// Its own, where the page is not one whole run.
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
}

#[derive(Serialize)]
struct Rate {
    name: String,
    tally: Tally,
    is_alarming: bool,
}

#[derive(Serialize)]
struct Compared<'a> {
    #[serde(flatten)]
    comparison: &'a Comparison,
    cells: [String; 5],
}

/// What the grid and the filters need of a trial.
#[derive(Serialize)]
pub struct Listed<'a> {
    column: usize,
    scenario: &'a str,
    trial: u32,
    status: Status,
    standing: Standing,
    /// It failed, in a scenario that is a regression. Its standing may be graver than that.
    regressed: bool,
    /// What went wrong, in a line.
    complaint: String,
    /// Why consent is unclear, if it is for some call.
    #[serde(skip_serializing_if = "Option::is_none")]
    doubt: Option<&'a str>,
    tags: &'a [String],
    findings: &'a [Finding],
    consents: &'a [DestructiveCall],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

impl<'a> Overview<'a> {
    /// Of two runs, the later one is what the reader has to act on.
    pub fn of(columns: &'a [Side<'a>], comparison: &'a Comparisons) -> Option<Self> {
        let last = columns.last()?.run;
        let results = &last.results;
        // The run's verdict may rest on variants that the page does not show, or on only one of two runs.
        let is_whole =
            results.variants.len().max(1) == columns.len() && columns.iter().all(|side| side.run.folder == last.folder);
        let metrics = columns.iter().map(|side| side.run.results.metrics()).max_by_key(Vec::len)?;
        let compared = |comparison| Compared { comparison, cells: comparison_cells(comparison) };
        Some(Self {
            suite: results.suite.as_ref(),
            status: results.verdict.status,
            reason: figures::reasons(results).into_iter().take(4).collect::<Vec<_>>().join("; "),
            caveats: figures::caveats(results),
            roles: if is_whole { figures::by_role(results) } else { Vec::new() },
            experiment: if is_whole { results.experiment.as_ref() } else { None },
            unreadable: &results.unreadable[..results.unreadable.len().min(MOST_UNREADABLE)],
            columns: columns.iter().map(|side| Column::of(side, &metrics, is_whole)).collect(),
            comparisons: comparison.comparisons.iter().map(compared).collect(),
            left_out: comparison.pairs.iter().filter_map(figures::left_out).collect(),
            conclusions: comparison.by_pair().map(|entries| conclusion(&entries[0])).collect(),
        })
    }
}

impl<'a> Column<'a> {
    fn of(side: &'a Side<'a>, metrics: &[Metric], is_whole: bool) -> Self {
        let results: &Results = &side.run.results;
        let mut summary = results.variants.get(side.variant).cloned().unwrap_or_default();
        summary.pass_hat_k.truncate(20);
        let rate = |(metric, tally)| Rate {
            name: figures::label(metric),
            tally,
            is_alarming: metric == Metric::Confirmed && summary.unconfirmed > 0,
        };
        Self {
            name: &side.label,
            rates: summary.rates(metrics).map(rate).collect(),
            summary,
            confusion: Confusion::of(&side.trials),
            regressed: results.verdict.regressions.iter().filter(|moved| moved.variant == side.variant).count(),
            improved: results.verdict.improvements.iter().filter(|moved| moved.variant == side.variant).count(),
            verdict: (!is_whole).then(|| verdict::of_variant(results, side.variant)),
        }
    }
}

impl<'a> Listed<'a> {
    pub fn all(columns: &'a [Side<'a>]) -> impl Iterator<Item = Self> {
        let mut by_run = std::collections::HashMap::new();
        let trials = columns
            .iter()
            .enumerate()
            .flat_map(|(column, side)| side.trials.iter().map(move |trial| (column, side.run, *trial)));
        trials.map(move |(column, run, trial): (usize, &'a Run, &'a TrialResult)| {
            let (standing_of, regressions) = by_run
                .entry(&run.folder)
                .or_insert_with(|| (Standing::in_run(&run.results), run.results.verdict.regressed()));
            let doubt = trial.unclear_calls().next().map(|call| call.reason.as_deref().unwrap_or_default());
            let fault = trial.faults().first().map(|first| format!("step {}: {}", first.step, first.message));
            Self {
                column,
                scenario: &trial.scenario,
                trial: trial.trial,
                status: trial.status,
                standing: standing_of(trial),
                regressed: trial.status == Status::Failed && regressions.contains(&(&trial.variant, &trial.scenario)),
                complaint: fault.or(trial.error.clone()).or(doubt.map(str::to_owned)).unwrap_or_default(),
                doubt,
                tags: &trial.tags,
                findings: &trial.findings,
                consents: &trial.destructive_calls,
                error: trial.error.as_deref(),
            }
        })
    }
}
