//! More trials for the scenarios that would be regressions, to tell a break from bad luck.

use std::sync::Arc;

use crate::engine::plan::{Case, Plan, Variant};
use crate::engine::run::{Observer, Rounds, Settings, Watcher};
use crate::evaluate::results::{Baseline, Results};
use crate::evaluate::verdict;

pub async fn run(
    plan: &Plan,
    baseline: &Baseline,
    trials: u32,
    rounds: &Rounds,
    settings: &Settings,
    watcher: Watcher,
) -> std::io::Result<()> {
    let mut so_far = Results { baseline: Some(baseline.clone()), ..Results::with_variants(plan.thresholds()) };
    so_far.set_trials(rounds.writer.so_far());
    verdict::decide(&mut so_far);
    let suspects = so_far.verdict.regressed();
    if suspects.is_empty() || settings.traffic.halted().is_some() {
        return Ok(());
    }
    let part = |variant: &Variant| {
        let cases = variant.cases.iter().filter(|case| suspects.contains(&(&variant.name, &case.scenario.id)));
        let again = |case: &Case| {
            let next = variant.trials_of(case).end;
            Case { only_trials: Some(next..next + trials), ..case.clone() }
        };
        Variant { cases: cases.map(again).collect(), ..variant.clone() }
    };
    let keep = rounds.keeping(watcher);
    let observer: Observer = Arc::new(move |mut transcript, mut result| {
        transcript.is_recheck = true;
        result.is_recheck = true;
        keep(transcript, result)
    });
    rounds.run(Arc::new(plan.with_variants(plan.variants.iter().map(part).collect())), settings, observer).await
}
