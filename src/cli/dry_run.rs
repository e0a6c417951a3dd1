//! `harness run --dry-run`.

use std::sync::Arc;

use super::{Exit, Outcome, output};
use crate::model::Mode;
use crate::run::{self, Finished};
use crate::suite::{self, Plan};
use crate::support::text::{count, some_of};

pub async fn dry_run(plan: Arc<Plan>, mode: Mode) -> Outcome {
    let observe = |finished: Finished<'_>| (finished.transcript.scenario, finished.requests.len(), finished.miss);
    let total = plan.trial_count();
    if matches!(mode, Mode::Record | Mode::Live) {
        let certain = |case: &suite::Case| case.scenario.file.turns.iter().filter(|turn| turn.when.is_none()).count();
        let least: usize = plan.cases().map(|(variant, case)| certain(case) * variant.trials as usize).sum();
        output::say(&format!(
            "0 of {} would be replayed\n{total} would be paid for: a request for each reply, about {least} or more",
            count(total, "trial")
        ))?;
        return Ok(Exit::Passed);
    }
    let mut trials = run::rehearse(plan, observe).await?;
    trials.sort();
    let mut missed: indexmap::IndexMap<&str, Vec<&str>> = Default::default();
    trials
        .iter()
        .for_each(|(scenario, _, miss)| miss.iter().for_each(|why| missed.entry(why).or_default().push(scenario)));
    let (unpaid, replies) =
        (missed.values().map(Vec::len).sum::<usize>(), trials.iter().map(|(_, replies, _)| replies).sum());
    let mut lines = vec![format!(
        "{} of {} would be replayed, with {}",
        total - unpaid,
        count(total, "trial"),
        count(replies, "recorded reply")
    )];
    let fate = if mode == Mode::Replay {
        "would end in an error here, and would be paid for under --mode auto"
    } else {
        "would be paid for"
    };
    lines.push(if unpaid == 0 {
        "nothing would be paid for".into()
    } else {
        format!("{unpaid} {fate}, from the first reply that is not recorded:")
    });
    for (why, scenarios) in missed.iter_mut().take(20) {
        scenarios.dedup();
        lines.push(format!("  {}\n    {}", some_of(scenarios.iter(), 10), why.replace('\n', " ")));
    }
    output::say(&lines.join("\n"))?;
    Ok(Exit::Passed)
}
