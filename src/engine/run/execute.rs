//! A whole run: recordings made ready, and trials run and scored.

use std::io;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::models::Models;
use super::sightings::Sightings;
use super::trial::Finished;
use super::workers::{Sink, run_trials};
use crate::base::input::{Problem, Problems};
use crate::base::support::environment::Environment;
use crate::base::support::files::shown;
use crate::base::support::{cores, lock};
use crate::engine::agent::{Keys, Surroundings};
use crate::engine::plan::{Case, Plan};
use crate::evaluate::results::{Results, Writer};
use crate::evaluate::score::{self, Status, TrialResult};
use crate::evaluate::transcript::Transcript;
use crate::wire::client::{Client, Limits, ModelError, Traffic};
use crate::wire::gateway::Gateway;
use crate::wire::recording::{Mode, Recorder, Store, Used};

#[derive(Clone)]
pub struct Settings {
    pub mode: Mode,
    pub jobs: Option<usize>,
    /// The command that records what a replay misses.
    pub rerecord_command: String,
    /// Rounds of one experiment may share it, and with it their budget.
    pub traffic: Arc<Traffic>,
    pub environment: Environment,
}

/// Told of each trial as it ends.
pub type Watcher = Arc<dyn Fn(&TrialResult) + Send + Sync>;

pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().enable_all().build()
}

impl Settings {
    async fn models(&self, plan: &Plan, runs_real_tools: bool) -> io::Result<Arc<Models>> {
        let store = Store::new(&plan.recordings).borrowing(plan.borrows_from.clone());
        let traffic = &self.traffic;
        let surroundings = if plan.has_own_agent() {
            let variables = plan
                .variants
                .iter()
                .filter_map(|variant| variant.cases.first())
                .flat_map(|case| case.config.tools.secrets.clone());
            let keys = Keys::of(variables, &self.environment);
            let is_named = |case: &Case| case.config.agent.as_ref().is_some_and(|agent| agent.spec.named().is_some());
            Some(Surroundings {
                idle: Mutex::default(),
                doors: plan.cases().any(|(_, case)| is_named(case)).then(crate::engine::agent::unpack).transpose()?,
                gateway: Gateway::start(plan.listen).await?,
                keys,
                environment: self.environment.clone(),
            })
        } else {
            None
        };
        Ok(Arc::new(Models {
            environment: self.environment.clone(),
            runs_real_tools,
            spares_writes: plan.is_exploration,
            surroundings,
            client: Client::new(traffic.clone(), self.environment.clone()),
            recorder: Recorder::new(
                self.mode,
                store,
                traffic.clone(),
                plan.unshared_prompts(),
                self.rerecord_command.clone(),
            ),
        }))
    }
}

/// What would make the run worthless, found before anything is paid for.
pub fn preflight(plan: &Plan, settings: &Settings) -> Result<(), Problems> {
    if let Some(problem) = &plan.same_model {
        return Err(problem.clone().into());
    }
    if let Some((_, case)) =
        plan.cases().find(|(_, case)| settings.traffic.limits.max_cost.is_some() && !case.config.model.has_price())
    {
        if case.config.model.name.is_empty() {
            let remedy =
                "name it in the suite, per million tokens: `model: {name: openai/ID, price: {input: 3, output: 15}}`";
            return Err(Problem::new("--max-cost needs a price for the agent's model", remedy).into());
        }
        let message = format!("--max-cost needs a price for {}", case.config.model.name);
        return Err(
            Problem::new(message, "add `price: {input: 3, output: 15}` to the model, per million tokens").into()
        );
    }
    let mut others = plan.cases().flat_map(|(_, case)| case.other_models());
    if let Some(model) = others.find(|model| settings.traffic.limits.max_cost.is_some() && !model.has_price()) {
        let remedy = "add `price: {input: 3, output: 15}` to it, per million tokens";
        return Err(Problem::new(format!("--max-cost needs a price for {}", model.name), remedy).into());
    }
    if settings.mode == Mode::Live { Ok(()) } else { inspect_recordings(plan, settings.mode) }
}

/// Takes each trial of a round as it ends.
pub type Observer = Arc<dyn Fn(Transcript, TrialResult) -> io::Result<()> + Send + Sync>;

/// One run, made of as many plans as it takes.
pub struct Rounds {
    pub writer: Arc<Writer>,
    sightings: Arc<Mutex<Sightings>>,
    /// If it is set, it collects the keys of the recorded requests that the trials make.
    pub used: Option<Arc<Mutex<Used>>>,
}

impl Rounds {
    pub fn new(writer: Writer) -> Self {
        Self { writer: Arc::new(writer), sightings: Arc::default(), used: None }
    }

    /// Puts every trial in the run.
    pub fn keeping(&self, watcher: Watcher) -> Observer {
        let writer = self.writer.clone();
        Arc::new(move |transcript, result| {
            watcher(&result);
            writer.add(&transcript, result)
        })
    }

    pub async fn run(&self, plan: Arc<Plan>, settings: &Settings, observer: Observer) -> io::Result<()> {
        let Settings { mode, traffic, .. } = settings;
        let models = settings.models(&plan, true).await?;
        if mode.records() {
            models.recorder.store.fold_journals()?;
            plan.save_listings()?;
        }
        let usual_jobs = plan
            .cases()
            .flat_map(|(_, case)| case.other_models().chain([&case.config.model]))
            .map(|model| model.usual_jobs())
            .min();
        let usual_jobs = if *mode == Mode::Replay { None } else { usual_jobs };
        let workers = settings.jobs.or(usual_jobs).unwrap_or_else(cores);
        let used = self.used.clone();
        let sightings = self.sightings.clone();
        let sink: Sink = Arc::new(move |Finished { mut transcript, case, requests, .. }| {
            if let Some(used) = &used {
                lock(used).entry(transcript.scenario.clone()).or_default().extend(requests);
            }
            if case.may_see_more_tools() {
                lock(&sightings).add(&transcript);
            }
            let mut result = score::score(&transcript);
            if result.status != Status::Passed {
                result.line = Some(line_of(case, &transcript, &result));
                transcript.line = result.line;
            }
            observer(transcript, result)
        });
        run_trials(plan.clone(), models.clone(), workers, sink).await;
        if mode.records()
            && let Err(error) = models.recorder.store.fold_journals()
        {
            traffic.stop(error.into());
        }
        Ok(())
    }

    /// `plan` is the one that the rounds are parts or edits of. The results have no verdict yet.
    pub fn finish(&self, plan: &Plan, settings: &Settings) -> io::Result<Results> {
        let traffic = &settings.traffic;
        let mut results = Results {
            suite: Some(shown(&plan.suite_file)),
            selection: plan.fingerprint.clone(),
            shard: plan.shard,
            stopped: traffic.halted().map(|reason| reason.to_string()),
            interrupted: matches!(traffic.halted(), Some(ModelError::Interrupted)),
            paid: traffic.paid(),
            judges: plan.judges.clone(),
            ..Results::with_variants(plan.thresholds())
        };
        lock(&self.sightings).report(plan, &mut results);
        self.writer.finish(&mut results)?;
        Ok(results)
    }
}

pub fn inspect_recordings(plan: &Plan, mode: Mode) -> Result<(), Problems> {
    let store = Store::new(&plan.recordings);
    let cases: Vec<_> = plan.cases().map(|(variant, case)| (&variant.name, &case.scenario.id)).collect();
    let inspected: Vec<_> =
        cases.par_iter().map(|(variant, scenario)| store.inspect(variant, scenario, mode)).collect();
    let mut problems = Problems::default();
    for result in inspected {
        problems.keep(result);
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

/// Replays the plan without writing anything, and returns what `observe` makes of each trial. No real tool runs: a
/// case that needs one is left out.
pub async fn replay<T: Send + 'static>(plan: Arc<Plan>, observe: fn(Finished<'_>) -> T) -> Result<Vec<T>, Problems> {
    inspect_recordings(&plan, Mode::Replay)?;
    let mut variants = plan.variants.clone();
    for variant in &mut variants {
        variant.cases.retain(|case| !case.replay_runs_code());
    }
    let plan = Arc::new(plan.with_variants(variants));
    let traffic = Arc::new(Traffic::new(Limits::default(), |_| {}));
    let settings = Settings {
        mode: Mode::Replay,
        jobs: None,
        rerecord_command: String::new(),
        traffic,
        environment: Environment::read(),
    };
    let models =
        settings.models(&plan, false).await.map_err(|error| Problem::new(error.to_string(), "choose another port"))?;
    let seen = Arc::new(Mutex::new(Vec::new()));
    let collector = seen.clone();
    let sink: Sink = Arc::new(move |finished| {
        lock(&collector).push(observe(finished));
        Ok(())
    });
    run_trials(plan, models, cores(), sink).await;
    Ok(std::mem::take(&mut lock(&seen)))
}
