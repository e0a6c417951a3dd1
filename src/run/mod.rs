//! Runs a plan's trials side by side and hands each transcript on as it finishes.

mod agent;
mod conversation;
mod customer;
mod session;
mod whole;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

pub use agent::{Agent, TurnEnd};
pub use conversation::run_conversation;
pub use customer::Script;
pub use session::ToolSession;
pub use whole::{Failure, Settings, Watcher, execute, inspect_recordings, rehearse, runtime};

use crate::model::recording::Tape;
use crate::model::{Halt, Mode, Source};
use crate::suite::{Case, Plan};

use crate::support::lock;
use crate::transcript::Transcript;

/// A trial that has ended, well or not.
pub struct Finished<'a> {
    pub transcript: Transcript,
    pub case: &'a Case,
    /// The recorded requests that it made.
    pub requests: Vec<String>,
    /// Why its recording did not serve, in a replay.
    pub miss: Option<String>,
}

/// A failure to take a trial in, such as a full disk, stops the run.
pub type Sink = Arc<dyn Fn(Finished<'_>) -> std::io::Result<()> + Send + Sync>;

/// What the trials of one case share. It is dropped with the last of them.
struct Batch {
    variant: usize,
    case: usize,
    tape: Tape,
    /// Trials that have yet to end without an error.
    owed: AtomicU32,
}

/// One variant after the other, so that a server's prompt cache stays warm.
fn jobs(plan: Arc<Plan>) -> impl Iterator<Item = (Arc<Batch>, u32)> + Send {
    let sizes: Vec<usize> = plan.variants.iter().map(|variant| variant.cases.len()).collect();
    let cases = sizes.into_iter().enumerate().flat_map(|(variant, size)| (0..size).map(move |case| (variant, case)));
    cases.flat_map(move |(variant, case)| {
        let planned = &plan.variants[variant];
        let tape = Tape::new(&planned.name, &planned.cases[case].scenario.id);
        let batch = Arc::new(Batch { variant, case, tape, owed: AtomicU32::new(planned.trials) });
        (1..=planned.trials).map(move |trial| (batch.clone(), trial))
    })
}

/// Every planned trial reaches the sink. Those that a stop cut short arrive as errors.
async fn run_trials(plan: Arc<Plan>, source: Arc<Source>, workers: usize, sink: Sink) {
    let queue = Arc::new(Mutex::new(jobs(plan.clone())));
    let mut running = tokio::task::JoinSet::new();
    for _ in 0..workers.min(plan.trial_count()) {
        let (plan, source, queue, sink) = (plan.clone(), source.clone(), queue.clone(), sink.clone());
        running.spawn(async move {
            let next = || lock(&queue).next();
            while let Some((batch, trial)) = next() {
                let finished = run_trial(&plan.variants[batch.variant].cases[batch.case], &batch, trial, &source).await;
                let completes_batch =
                    finished.transcript.error.is_none() && batch.owed.fetch_sub(1, Ordering::AcqRel) == 1;
                let replaced = if completes_batch && source.mode() == Mode::Record {
                    source.store.replace(&batch.tape)
                } else {
                    Ok(())
                };
                if let Err(error) = sink(finished).and(replaced) {
                    source.traffic().stop(error.to_string());
                }
                // A replay never waits for anything, and would keep the signal handler from running.
                tokio::task::coop::consume_budget().await;
            }
        });
    }
    running.join_all().await;
}

async fn run_trial<'a>(case: &'a Case, batch: &Batch, trial: u32, source: &Source) -> Finished<'a> {
    let session = ToolSession::new(case, &batch.tape.variant, trial);
    let mut model = source.agent(&batch.tape, &case.stage.model, &case.stage.shown, trial);
    let (mut agent, mut customer) = (agent::ModelAgent::new(&mut model), Script::new(&case.scenario.file.turns));
    let ending = tokio::select! {
    biased;
    () = source.traffic().interrupted() => Err(Halt::Interrupted.reason().to_owned()),
    ending = run_conversation(&session, &mut agent, &mut customer) => ending,
    };
    let mut transcript = std::mem::take(&mut *session.transcript().await);
    transcript.error = ending.err();
    Finished { transcript, case, requests: model.requests, miss: model.miss }
}
