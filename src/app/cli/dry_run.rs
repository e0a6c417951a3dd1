//! `harness run --dry-run`.

use std::sync::Arc;

use super::{Exit, Outcome, output};
use crate::app::workflow::dry_run::{Forecast, forecast};
use crate::base::support::text::{count, some_of};
use crate::engine::plan::Plan;
use crate::wire::recording::Mode;

pub async fn dry_run(plan: Arc<Plan>, mode: Mode) -> Outcome {
    let total = plan.trial_count();
    let trials = count(total, "trial");
    let lines = match forecast(plan, mode).await? {
        Forecast::AllPaid { least_requests } => vec![
            format!("0 of {trials} would be replayed"),
            format!("{total} would be paid for: a request for each reply, about {least_requests} or more"),
        ],

        Forecast::Replayed { replies, untried, missed } => {
            let unpaid: usize = missed.values().map(Vec::len).sum();
            let mut lines = vec![format!(
                "{} of {trials} would be replayed, with {}",
                total - unpaid - untried,
                count(replies, "recorded reply")
            )];
            if untried > 0 {
                lines.push(format!(
                    "{untried} more would be replayed if nothing has changed; only running their real tools would tell"
                ));
            }
            let fate = if mode == Mode::Replay {
                "would end in an error here, and would be paid for under --mode auto"
            } else {
                "would be paid for"
            };
            lines.push(if unpaid == 0 {
                if untried == 0 { "nothing would be paid for" } else { "nothing else would be paid for" }.into()
            } else {
                format!("{unpaid} {fate}, from the first reply that is not recorded:")
            });
            for (miss, mut scenarios) in missed.into_iter().take(20) {
                scenarios.dedup();
                lines.push(format!("  {}\n    {miss}", some_of(scenarios, 10)));
            }
            lines
        }
    };
    output::say(&lines.join("\n"))?;
    Ok(Exit::Passed)
}
