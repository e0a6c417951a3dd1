//! What a run would replay, and what it would pay for.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::base::input::Problems;
use crate::engine::plan::{Case, Plan};
use crate::engine::run::{self, Finished};
use crate::wire::client::Miss;
use crate::wire::recording::{Mode, ScenarioRecording, Store};

pub enum Forecast {
    /// The mode replays nothing.
    AllPaid { least_requests: usize },
    Replayed {
        replies: usize,
        /// Trials that have a recording, which only a run of their real tools can try.
        untried: usize,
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
        ((transcript.scenario, transcript.variant, transcript.trial), requests.len(), error)
    };
    let mut trials = run::replay(plan.clone(), observe).await?;
    trials.sort_by(|a, b| a.0.cmp(&b.0));
    let mut replies = 0;
    let mut missed = IndexMap::<Miss, Vec<String>>::new();
    let mut untried = 0;
    let store = Store::new(&plan.recordings);
    for (variant, case) in plan.cases().filter(|(_, case)| case.replay_runs_code()) {
        let recording = ScenarioRecording::new(&variant.name, &case.scenario.id, Default::default());
        let recorded = store.entries(&recording).iter().map(|entry| entry.trial).max().unwrap_or(0);
        untried += recorded.min(variant.trials) as usize;
        let miss = if recorded == 0 { Miss::NoRecording } else { Miss::FewerTrials(recorded) };
        for _ in recorded..variant.trials {
            missed.entry(miss.clone()).or_default().push(case.scenario.id.clone());
        }
    }
    for ((scenario, ..), replayed, error) in trials {
        replies += replayed;
        if let Some((miss, _)) = error.as_ref().and_then(|error| error.recording_miss()) {
            missed.entry(miss.clone()).or_default().push(scenario);
        }
    }
    Ok(Forecast::Replayed { replies, untried, missed })
}
