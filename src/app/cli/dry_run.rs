//! `harness run --dry-run`.

use std::sync::Arc;

use super::{Exit, Outcome, output};
use crate::app::workflow::dry_run::{Forecast, forecast};
use crate::base::support::text::{count, some_of};
use crate::engine::plan::Plan;
use crate::wire::recording::Mode;

pub async fn dry_run(plan: Arc<Plan>, mode: Mode) -> Outcome {
    if plan.has_own_agent() && matches!(mode, Mode::Auto | Mode::Replay) {
        output::note("the agent runs against its recordings, and so do its own tools");
    }
    let total = plan.trial_count();
    let trials = count(total, "trial");
    let lines = match forecast(plan, mode).await? {
        Forecast::AllPaid { least_requests } => vec![
            format!("0 of {trials} would be replayed"),
            format!("{total} would be paid for: a request for each reply, about {least_requests} or more"),
        ],
        Forecast::Broken(error) => {
            output::error(&error);
            return Ok(Exit::Incomplete);
        }
        Forecast::Replayed { replies, missed } => {
            let unpaid: usize = missed.values().map(Vec::len).sum();
            let mut lines = vec![format!(
                "{} of {trials} would be replayed, with {}",
                total - unpaid,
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
