//! Runs a plan's trials side by side, and hands each on as it finishes.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use tracing::Instrument;

use super::models::Models;
use super::trial::{Finished, run_trial};
use crate::base::support::lock;
use crate::engine::plan::Plan;
use crate::wire::recording::{Mode, ScenarioRecording};

/// A failure to take a trial in, such as a full disk, stops the run.
pub type Sink = Arc<dyn Fn(Finished<'_>) -> std::io::Result<()> + Send + Sync>;

/// What the trials of one case share. It is dropped with the last of them.
struct Batch {
    variant: usize,
    case: usize,
    recording: Arc<ScenarioRecording>,
    /// Trials that have yet to end without an error.
    owed: AtomicU32,
    /// A later round adds to what the first recorded.
    is_first: bool,
}

/// One variant after the other, so that a server's prompt cache stays warm.
fn jobs(plan: Arc<Plan>) -> impl Iterator<Item = (Arc<Batch>, u32)> + Send {
    let sizes: Vec<usize> = plan.variants.iter().map(|variant| variant.cases.len()).collect();
    let cases = sizes.into_iter().enumerate().flat_map(|(variant, size)| (0..size).map(move |case| (variant, case)));
    cases.flat_map(move |(variant, case)| {
        let planned = &plan.variants[variant];
        let scenario = &planned.cases[case].scenario;
        let mut recording = ScenarioRecording::new(&planned.name, &scenario.id, planned.unlike.clone());
        recording.suite_folder.clone_from(&plan.folder_pattern);
        recording.is_timed = scenario.expects().any(|expect| expect.budget.seconds.is_some());
        let trials = planned.trials_of(&planned.cases[case]);
        let batch = Arc::new(Batch {
            variant,
            case,
            recording: Arc::new(recording),
            owed: AtomicU32::new(trials.len() as u32),
            is_first: trials.start == 1,
        });
        trials.map(move |trial| (batch.clone(), trial))
    })
}

/// Every planned trial reaches the sink. Those that a stop cut short arrive as errors.
pub async fn run_trials(plan: Arc<Plan>, models: Arc<Models>, workers: usize, sink: Sink) {
    let queue = Arc::new(Mutex::new(jobs(plan.clone())));
    let mut running = tokio::task::JoinSet::new();
    // Fixed addresses cannot tell two trials apart.
    let workers = if plan.listen.is_some() { 1 } else { workers };
    for _ in 0..workers.min(plan.trial_count()) {
        let plan = plan.clone();
        let models = models.clone();
        let queue = queue.clone();
        let sink = sink.clone();
        running.spawn(async move {
            let next = || lock(&queue).next();
            while let Some((batch, trial)) = next() {
                let case = &plan.variants[batch.variant].cases[batch.case];
                let recording = &batch.recording;
                let span =
                    tracing::debug_span!("trial", scenario = ?recording.scenario, variant = %recording.variant, trial);
                let finished = run_trial(case, recording, trial, &models).instrument(span).await;
                let completes_batch = finished.error.is_none() && batch.owed.fetch_sub(1, Ordering::AcqRel) == 1;
                let replaces = completes_batch && batch.is_first && models.recorder.mode == Mode::Record;
                let replaced = if replaces { models.recorder.store.replace(recording) } else { Ok(()) };
                if let Err(error) = sink(finished).and(replaced) {
                    models.client.traffic.stop(error.into());
                }
                // A replay never waits for anything, and would keep the signal handler from running.
                tokio::task::coop::consume_budget().await;
            }
        });
    }
    running.join_all().await;
}
