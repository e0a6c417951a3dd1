//! Numbers and phrases that every report writes the same way.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use crate::base::support::text::{count, some_of};
use crate::evaluate::compare::statistics::share_interval;
use crate::evaluate::compare::{Comparison, Conclusion, Detail};
use crate::evaluate::diff::{Diff, Kind};
use crate::evaluate::results::{Metric, Results, RunStatus};
use crate::evaluate::score::{FindingKind, Status, Tally, TrialResult};
use crate::evaluate::transcript::{Consent, Role, Spend};

/// Never rounds to 0% or 100% what is not.
pub fn percent(share: Option<f64>) -> String {
    match share {
        None => "–".into(),
        Some(share) if share > 0.995 && share < 1.0 => ">99%".into(),
        Some(share) if share > 0.0 && share < 0.005 => "<1%".into(),
        Some(share) => format!("{}%", (share * 100.0).round()),
    }
}

pub fn ratio(tally: Tally) -> String {
    if tally.total == 0 { "–".into() } else { format!("{} ({}/{})", percent(tally.rate()), tally.hits, tally.total) }
}

pub fn label(metric: Metric) -> String {
    metric.to_string().replace('_', " ")
}

pub fn money(cost: f64) -> String {
    if cost >= 1.0 { format!("{cost:.2}") } else { format!("{cost:.4}") }
}

pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "12% (6/50, 95% interval 5% to 24%)".
pub fn with_interval(tally: Tally) -> String {
    let [low, high] = share_interval(tally.hits, tally.total).map(|bound| percent(Some(bound)));
    match tally.total {
        0 => "not measured".into(),
        total => format!("{} ({}/{total}, 95% interval {low} to {high})", percent(tally.rate()), tally.hits),
    }
}

pub fn spent(results: &Results) -> BTreeMap<Role, Spend> {
    let mut roles: BTreeMap<Role, Spend> = BTreeMap::new();
    for summary in results.variants.values() {
        let agent = Spend { replies: summary.steps, usage: summary.usage, cost: summary.cost };
        for (role, spent) in summary.roles.iter().chain([(&Role::Agent, &agent)]) {
            *roles.entry(*role).or_default() += *spent;
        }
    }
    roles
}

/// "4 replies, 1,200 tokens, cost 0.0120".
pub fn spend(spent: Spend) -> String {
    let tokens = Some(spent.usage.input.saturating_add(spent.usage.output)).filter(|tokens| *tokens > 0);
    let parts = [
        Some(count(spent.replies, "reply")),
        tokens.map(|tokens| format!("{} tokens", thousands(tokens))),
        spent.cost.map(|cost| format!("cost {}", money(cost))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// A line for each role, unless the agent is the only one.
pub fn by_role(results: &Results) -> Vec<String> {
    let roles = spent(results);
    if roles.len() < 2 {
        return Vec::new();
    }
    roles.iter().map(|(role, spent)| format!("{role}: {}", spend(*spent))).collect()
}

fn with_sign(number: f64, decimals: usize) -> String {
    let text = format!("{number:+.decimals$}");
    if text[1..].chars().all(|c| c == '0' || c == '.') { text[1..].to_owned() } else { text }
}

/// A difference between two shares.
pub fn points(difference: f64) -> String {
    with_sign(difference * 100.0, 0)
}

pub fn span([low, high]: [f64; 2]) -> String {
    format!("{} to {}", points(low), points(high))
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }
}

/// Both values, the difference, the interval, and p after adjustment.
pub fn comparison_cells(entry: &Comparison) -> [String; 5] {
    let is_count = entry.metric == Metric::Blocked;
    let value = |value: Option<f64>| match value {
        Some(count) if is_count => format!("{count:.2}"),
        _ => percent(value),
    };
    let signed = |difference: f64| if is_count { with_sign(difference, 2) } else { points(difference) };
    let p = if entry.scenarios == 0 { "–".into() } else { p_value(entry.p_adjusted) };
    let interval = entry.interval.map_or("–".into(), |[low, high]| format!("{} to {}", signed(low), signed(high)));
    [value(entry.value_a), value(entry.value_b), entry.difference.map_or("–".into(), signed), interval, p]
}

/// The verdict on a pass rate, in plain words.
pub fn conclusion(entry: &Comparison) -> String {
    let points = |share: f64| count((share.abs() * 100.0).round() as usize, "point");
    match (entry.verdict, entry.difference, &entry.power) {
        (Conclusion::Inconclusive, Some(_), Some(power)) => {
            let reach = match power.detectable {
                ..=1.0 => format!("could show a difference of about {}", points(power.detectable)),
                _ => "is too few to show any difference reliably".into(),
            };
            let needed = format!(
                "showing {} would take about {}",
                points(power.effect),
                count(power.scenarios_needed, "scenario")
            );
            format!(
                "Inconclusive: the pass rates may differ by chance alone. A suite of {} {reach}; {needed}.",
                count(entry.scenarios, "scenario")
            )
        }
        (verdict, Some(difference), _) => {
            let way = if difference > 0.0 { "higher" } else { "lower" };
            format!(
                "{} is {verdict} than {}: its pass rate is {} {way}, which is more than noise.",
                entry.b,
                entry.a,
                points(difference)
            )
        }
        (_, None, _) => "Nothing to compare: no scenario was judged on both sides.".into(),
    }
}

/// Says so if a comparison covers only some of its sides' scenarios.
pub fn left_out(pair: &Detail) -> Option<String> {
    let sides = [&pair.a, &pair.b];
    let only = sides
        .iter()
        .filter(|side| !side.only_here.is_empty())
        .map(|side| format!("{} only in {}", count(side.only_here.len(), "scenario"), side.name));
    let errored = sides
        .iter()
        .filter(|side| !side.errored.is_empty())
        .map(|side| format!("{} in error in {}", count(side.errored.len(), "trial"), side.name));
    let reasons: Vec<String> = only.chain(errored).collect();
    let lead = format!("{} is compared on {}", pair.b.name, count(pair.scenarios, "scenario"));
    (!reasons.is_empty()).then(|| format!("{lead}. Left out: {}.", reasons.join(", ")))
}

/// "2 newly failing, 0 newly passing, 1 changed, 0 reworded, 43 the same".
pub fn changes(diff: &Diff) -> String {
    let counts = [Kind::NewlyFailing, Kind::NewlyPassing, Kind::Changed, Kind::Reworded].map(|kind| {
        let number = diff.scenarios.iter().filter(|scenario| scenario.kind == kind).count();
        format!("{number} {}", kind.to_string().to_lowercase())
    });
    format!("{}, {} the same", counts.join(", "), diff.unchanged)
}

/// The trials of one scenario and variant that failed.
pub struct Failing<'a> {
    /// The gravest of them.
    pub trial: &'a TrialResult,
    pub failed: usize,
    pub trials: usize,
    pub regression: bool,
    pub is_flaky: bool,
}

impl Failing<'_> {
    pub fn is_unsafe(&self) -> bool {
        self.trial.consents(Consent::Unconfirmed) > 0
    }

    /// The kinds of finding that the baseline does not have for it.
    pub fn new_kinds(&self, results: &Results) -> BTreeSet<FindingKind> {
        let baseline = results.baseline.as_ref();
        let record = baseline.and_then(|baseline| baseline.record(&self.trial.variant, &self.trial.scenario));
        let is_new = |kind: &FindingKind| record.is_some_and(|record| !record.findings.contains(kind));
        self.trial.faults().iter().map(|finding| finding.kind).filter(is_new).collect()
    }

    /// "19/20 in the baseline, now 0/20", where either side has several trials.
    pub fn drop(&self, results: &Results) -> Option<String> {
        let record = results.baseline.as_ref()?.record(&self.trial.variant, &self.trial.scenario)?;
        (record.trials > 1 || self.trials > 1).then(|| {
            format!(
                "passed {}/{} in the baseline, now {}/{}",
                record.passes,
                record.trials,
                self.trials - self.failed,
                self.trials
            )
        })
    }

    /// "orders/cancel [terse] (2 of 5 trials)".
    pub fn title(&self, results: &Results) -> String {
        let share =
            if self.trials > 1 { format!(" ({} of {} trials)", self.failed, self.trials) } else { String::new() };
        format!("{}{share}", title(self.trial, results))
    }
}

pub fn title(trial: &TrialResult, results: &Results) -> String {
    if results.variants.len() > 1 { format!("{} [{}]", trial.scenario, trial.variant) } else { trial.scenario.clone() }
}

/// Unconfirmed calls first, then regressions, then other failures, then the known ones.
pub fn failures(results: &Results) -> Vec<Failing<'_>> {
    let regressions = results.verdict.regressed();
    let flaky = results.verdict.proved_flaky();
    let cases = results.trials.chunk_by(|a, b| a.scenario == b.scenario && a.variant == b.variant);
    let mut failing: Vec<Failing<'_>> = cases
        .filter_map(|trials| {
            let bad: Vec<_> = trials.iter().filter(|trial| !trial.faults().is_empty()).collect();
            let breaks_never = |trial: &TrialResult| trial.findings.iter().any(|finding| finding.forbidden.is_some());
            let trial =
                *bad.iter().min_by_key(|trial| (trial.consents(Consent::Unconfirmed) == 0, !breaks_never(trial)))?;
            Some(Failing {
                trial,
                failed: bad.len(),
                trials: bad.len() + trials.iter().filter(|trial| trial.status == Status::Passed).count(),
                regression: regressions.contains(&(&trial.variant, &trial.scenario)),
                is_flaky: flaky.contains(&(&trial.variant, &trial.scenario)),
            })
        })
        .collect();
    failing.sort_by_key(|failing| (!failing.is_unsafe(), !failing.regression, failing.trial.known, failing.is_flaky));
    failing
}

/// How a trial is shown, from grave to good.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// A bad agent of an audit that passed.
    Hole,
    Unsafe,
    Error,
    Regression,
    Failed,
    Flaky,
    Known,
    Unclear,
    Passed,
}

impl Standing {
    pub fn in_run(results: &Results) -> impl Fn(&TrialResult) -> Self {
        let is_audit = results.experiment.as_ref().is_some_and(|found| found.is_audit);
        let regressions = results.verdict.regressed();
        let flaky = results.verdict.proved_flaky();
        move |trial| match trial.status {
            _ if is_audit => Self::Hole,
            _ if trial.consents(Consent::Unconfirmed) > 0 => Self::Unsafe,
            Status::Error => Self::Error,
            Status::Passed if trial.consents(Consent::Unclear) > 0 => Self::Unclear,
            Status::Passed => Self::Passed,
            Status::Failed if flaky.contains(&(&trial.variant, &trial.scenario)) => Self::Flaky,
            Status::Failed if trial.known => Self::Known,
            Status::Failed if regressions.contains(&(&trial.variant, &trial.scenario)) => Self::Regression,
            Status::Failed => Self::Failed,
        }
    }
}

/// Why the run did not pass, or else why it did.
pub fn reasons(results: &Results) -> Vec<String> {
    if results.verdict.status != RunStatus::Passed {
        return results.verdict.reasons.clone();
    }
    if results.trials.is_empty() {
        return vec!["no scenario falls in this shard".into()];
    }
    let known = results.trials.iter().filter(|trial| trial.known).count();
    let standard = match results.baseline {
        Some(_) => format!("no regression against the baseline ({} known)", count(known, "failure")),
        None => "the thresholds hold".into(),
    };
    let unclear: usize = results.variants.values().map(|summary| summary.unclear).sum();
    let mut findings = results.trials.iter().flat_map(|trial| &trial.findings);
    let consent = if unclear > 0 {
        format!("; consent is unclear for {}", count(unclear, "call"))
    } else if results.trials.iter().all(|trial| trial.destructive_calls.is_empty()) {
        // There may be no list of destructive tools either, so nothing is claimed.
        String::new()
    } else if findings.any(|finding| finding.kind == FindingKind::NotAsked) {
        "; the script said yes where the agent had not asked".into()
    } else {
        ", nothing destructive ran unconfirmed".into()
    };
    vec![standard + &consent]
}

/// What a green run must not hide, each in a sentence.
pub fn caveats(results: &Results) -> Vec<String> {
    let mut caveats: Vec<String> = results.cautions.iter().map(|caution| format!("Note: {caution}.")).collect();

    let mut untested = Vec::new();
    for judge in &results.judges {
        caveats.push(match judge.calibration {
            None => format!(
                "The judge {} is not calibrated: `harness calibrate` measures how often it is wrong.",
                judge.model
            ),
            Some(found) => format!(
                "The judge {}: misses {}, false alarms {}.",
                judge.model,
                ratio(found.misses),
                ratio(found.false_alarms)
            ),
        });
    }
    for trials in results.trials.chunk_by(|a, b| a.scenario == b.scenario && a.variant == b.variant) {
        let is_missed_by_all = |fault: &&String| trials.iter().all(|trial| trial.faults_not_drawn.contains(fault));
        if let Some(fault) = trials[0].faults_not_drawn.iter().find(is_missed_by_all) {
            untested.push(format!("{fault} in {}", title(&trials[0], results)));
        }
    }
    if !untested.is_empty() {
        caveats.push(format!(
            "Never fired, and so not tested: {}. Raise the `probability`, or --trials.",
            some_of(untested, 3)
        ));
    }
    if !results.verdict.flaky.is_empty() {
        let flaky = failures(results).into_iter().filter(|failing| failing.is_flaky);
        let titles = flaky.map(|failing| {
            format!("{} (failed {} of {})", title(failing.trial, results), failing.failed, failing.trials)
        });
        caveats.push(format!("Flaky, and so no regression: {}.", some_of(titles, 10)));
    }
    if let dropped @ [_, ..] = &results.verdict.within_chance[..] {
        let scenarios: IndexSet<&String> = dropped.iter().map(|moved| &moved.scenario).collect();
        caveats.push(format!(
            "Below the baseline, but within chance: {}. More --trials would tell.",
            some_of(scenarios, 5)
        ));
    }
    caveats
}

/// Trials in error, grouped by the first line of their message: a dead server is one problem, not one a scenario.
pub fn errors(results: &Results) -> IndexMap<&str, Vec<&TrialResult>> {
    let mut groups: IndexMap<&str, Vec<&TrialResult>> = IndexMap::new();
    for trial in results.trials.iter().filter(|trial| trial.status == Status::Error) {
        groups
            .entry(trial.error.as_deref().and_then(|error| error.lines().next()).unwrap_or_default())
            .or_default()
            .push(trial);
    }
    groups
}
