//! A whole run: recordings made ready, trials run and scored, results written.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::{Finished, Sink, run_trials};
use crate::input::{Problem, Problems};
use crate::model::recording::Store;
use crate::model::{Halt, Limits, Mode, Source, Traffic};
use crate::results::{Baseline, Results, Shard, Status, TrialResult, Writer};
use crate::suite::{Case, Plan};
use crate::support::files::shown;
use crate::support::{cores, lock, parallel_map};
use crate::transcript::Transcript;
use crate::{score, verdict};

pub struct Settings {
    pub mode: Mode,
    pub jobs: Option<usize>,
    pub out: PathBuf,
    pub baseline: Option<Baseline>,
    pub shard: Option<Shard>,
    /// The command that records what a replay misses.
    pub mend: String,
}

/// Told of each trial as it ends.
pub type Watcher = Arc<dyn Fn(&TrialResult) + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Input(Problems),
    #[error("{0}")]
    Io(#[from] std::io::Error),
}

impl From<Problems> for Failure {
    fn from(problems: Problems) -> Self {
        Self::Input(problems)
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Input(problem.into())
    }
}

pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().enable_all().build()
}

/// Runs the plan and writes `results.json` and `transcripts.jsonl`.
pub async fn execute(
    plan: Arc<Plan>,
    settings: Settings,
    traffic: Arc<Traffic>,
    watcher: Watcher,
) -> Result<Results, Failure> {
    let Settings { mode, out, .. } = &settings;
    let store = Store::new(&plan.recordings);
    if let Some(problem) = &plan.same_model {
        return Err(problem.clone().into());
    }
    if let Some((_, case)) =
        plan.cases().find(|(_, case)| traffic.limits.max_cost.is_some() && !case.stage.model.has_price())
    {
        let message = format!("--max-cost needs a price for {}", case.stage.model.name);
        return Err(
            Problem::new(message, "add `price: {input: 3, output: 15}` to the model, per million tokens").into()
        );
    }
    if *mode != Mode::Live {
        inspect_recordings(&plan, *mode)?;
    }
    let writer = Arc::new(Writer::create(out)?);
    if mode.records() {
        store.settle()?;
    }

    let source = Arc::new(Source::new(*mode, store, traffic.clone(), plan.unshared_prompts(), settings.mend.clone()));
    let usual_jobs =
        plan.cases().map(|(_, case)| case.stage.model.usual_jobs()).min().filter(|_| *mode != Mode::Replay);
    let workers = settings.jobs.or(usual_jobs).unwrap_or_else(cores);
    let sink_writer = writer.clone();
    let sink: Sink = Arc::new(move |Finished { mut transcript, case, .. }| {
        let mut result = score::score(&transcript);
        if result.status != Status::Passed {
            result.line = Some(line_of(case, &transcript, &result));
            transcript.line = result.line;
        }
        watcher(&result);
        sink_writer.add(&transcript, result)
    });
    run_trials(plan.clone(), source.clone(), workers, sink).await;
    if mode.records()
        && let Err(error) = source.store.settle()
    {
        traffic.stop(error.to_string());
    }

    let mut results = Results {
        suite: Some(shown(&plan.suite_file)),
        selection: plan.fingerprint.clone(),
        shard: settings.shard,
        stopped: traffic.halted().map(|halt| halt.reason().to_owned()),
        interrupted: traffic.halted() == Some(Halt::Interrupted),
        paid: traffic.paid(),
        baseline: settings.baseline,
        ..Results::with_variants(plan.thresholds())
    };
    writer.finish(&mut results, verdict::decide)?;
    Ok(results)
}

pub fn inspect_recordings(plan: &Plan, mode: Mode) -> Result<(), Problems> {
    let store = Store::new(&plan.recordings);
    let cases: Vec<_> = plan.cases().map(|(variant, case)| (&variant.name, &case.scenario.id)).collect();
    let mut problems = Problems::default();
    for inspected in parallel_map(&cases, |(variant, scenario)| store.inspect(variant, scenario, mode == Mode::Record))
    {
        problems.keep(inspected);
    }
    problems.or(())
}

/// The line of the scripted turn in which the trial first went wrong.
fn line_of(case: &Case, transcript: &Transcript, result: &TrialResult) -> usize {
    let step = result.findings.iter().find(|finding| !finding.tolerated).map_or(usize::MAX, |finding| finding.step);
    let mut steps_before = 0;
    let reached = transcript.turns.iter().take_while(|turn| {
        steps_before += turn.steps.len();
        steps_before - turn.steps.len() < step
    });
    case.scenario.at.key("turns").item(reached.filter(|turn| !turn.answer).count().saturating_sub(1)).line()
}

/// Replays the plan without writing anything, and returns what `observe` makes of each trial.
pub async fn rehearse<T: Send + 'static>(plan: Arc<Plan>, observe: fn(Finished<'_>) -> T) -> Result<Vec<T>, Problems> {
    let store = Store::new(&plan.recordings);
    inspect_recordings(&plan, Mode::Replay)?;
    let source = Source::new(
        Mode::Replay,
        store,
        Arc::new(Traffic::new(Limits::default(), |_| {})),
        Default::default(),
        String::new(),
    );
    let seen = Arc::new(Mutex::new(Vec::new()));
    let collector = seen.clone();
    let sink: Sink = Arc::new(move |finished| {
        lock(&collector).push(observe(finished));
        Ok(())
    });
    run_trials(plan, Arc::new(source), cores(), sink).await;
    Ok(std::mem::take(&mut lock(&seen)))
}
