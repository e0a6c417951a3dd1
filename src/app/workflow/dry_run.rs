//! What a run would replay, and what it would pay for.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::base::input::Problems;
use crate::engine::plan::{Case, Plan};
use crate::engine::run::{self, Finished};
use crate::wire::client::Miss;
use crate::wire::recording::Mode;

pub enum Forecast {
    /// The user's own agent does not get far enough to tell, for this reason.
    Broken(String),
    /// The mode replays nothing.
    AllPaid { least_requests: usize },
    Replayed {
        replies: usize,
        /// The scenario of each trial that its recording does not serve, by the reason.
        missed: IndexMap<Miss, Vec<String>>,
    },
}

pub async fn forecast(plan: Arc<Plan>, mode: Mode) -> Result<Forecast, Problems> {
    if let Some(problem) = &plan.same_model {
        return Err(problem.clone().into());
    }
    if matches!(mode, Mode::Record | Mode::Live) {
        let certain = |case: &Case| case.scenario.file.turns.iter().filter(|turn| turn.when.is_none()).count();
        return Ok(Forecast::AllPaid {
            least_requests: plan.cases().map(|(variant, case)| certain(case) * variant.trials as usize).sum(),
        });
    }
    let observe = |Finished { transcript, requests, error, .. }: Finished<'_>| {
        let is_broken = !transcript.setup.agent.is_empty() && transcript.rerecord_command.is_none();
        let broken = transcript.error.filter(|_| is_broken);
        ((transcript.scenario, transcript.variant, transcript.trial), requests.len(), error, broken)
    };
    let mut trials = run::replay(plan, observe).await?;
    trials.sort_by(|a, b| a.0.cmp(&b.0));
    let mut replies = 0;
    let mut missed = IndexMap::<Miss, Vec<String>>::new();
    for ((scenario, ..), replayed, error, broken) in trials {
        if let Some(broken) = broken {
            return Ok(Forecast::Broken(format!("{scenario}: {broken}")));
        }
        replies += replayed;
        if let Some((miss, _)) = error.as_ref().and_then(|error| error.recording_miss()) {
            missed.entry(miss.clone()).or_default().push(scenario);
        }
    }
    Ok(Forecast::Replayed { replies, missed })
}
