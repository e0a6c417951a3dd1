//! `harness run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::dry_run::dry_run;
use super::options::{Connection, amount, paths_or_default};
use super::{Exit, Outcome, output};
use crate::input::Problem;
use crate::model::{Halt, Limits, Mode, Traffic};
use crate::results::{self, Baseline, Run, Shard, Status};
use crate::run::{self, Failure, Settings};
use crate::suite::{self, Plan, Selection};
use crate::support::text::{shell_word, some_of};

const EXAMPLES: &str = "\
Examples:
  harness run scenarios/
  harness run scenarios/ --model anthropic/claude-sonnet-5-6 --mode live
  harness run scenarios/ --variant default --variant terse --trials 5
  harness run scenarios/ --filter 'cancel/*' --watch";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Scenario files or folders [default: scenarios/ if it exists, else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Run this variant instead of `default`; repeat it to compare
    #[arg(long = "variant", value_name = "NAME", help_heading = "What runs")]
    variants: Vec<String>,
    /// Run every variant
    #[arg(long, help_heading = "What runs")]
    all_variants: bool,
    /// Only scenarios with this id, in this folder or matching this glob; repeatable
    #[arg(long = "filter", value_name = "GLOB", help_heading = "What runs")]
    filters: Vec<String>,
    /// Only scenarios with this tag; repeatable
    #[arg(long = "tag", value_name = "TAG", help_heading = "What runs")]
    tags: Vec<String>,
    /// Runs of each scenario
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000), help_heading = "What runs")]
    trials: Option<u32>,
    /// Only part I of N of the scenarios; `harness merge` joins the parts
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = "What runs")]
    shard: Option<Shard>,

    /// Another model than the suite's: anthropic/ID, openai/ID, openai-responses/ID or ollama/ID
    #[arg(long, value_name = "P/ID", help_heading = "The model")]
    model: Option<String>,
    #[command(flatten)]
    connection: Connection,
    /// Stop once this much is spent; needs a `price`
    #[arg(long, value_name = "AMOUNT", value_parser = amount, help_heading = "The model")]
    max_cost: Option<f64>,
    /// Say what would be replayed and what would be paid for, and do neither
    #[arg(long, help_heading = "The model")]
    dry_run: bool,

    /// Fail only on regressions against this run or baseline file
    #[arg(long, value_name = "RUN", help_heading = "Results")]
    baseline: Option<String>,
    /// Ignore the suite's baseline
    #[arg(long, conflicts_with = "baseline", help_heading = "Results")]
    no_baseline: bool,
    /// Where to write [default: reports/<timestamp>]
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    out: Option<PathBuf>,
    /// Run again whenever a file is saved; replays unless --mode is given
    #[arg(long, conflicts_with = "dry_run", help_heading = "Results")]
    watch: bool,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parsed =
        text.split_once('/').and_then(|(index, of)| Some(Shard { index: index.parse().ok()?, of: of.parse().ok()? }));
    parsed
        .filter(|shard| (1..=shard.of).contains(&shard.index))
        .ok_or("write it like 2/4, with the first number from 1 to the second")
}

impl Arguments {
    fn selection(&self) -> Selection {
        Selection {
            paths: paths_or_default(&self.paths),
            variants: self.variants.clone(),
            all_variants: self.all_variants,
            filters: self.filters.clone(),
            tags: self.tags.clone(),
            shard: self.shard,
            trials: self.trials,
            model: self.model.clone(),
            base_url: self.connection.base_url.clone(),
            native: Vec::new(),
        }
    }

    fn mode(&self) -> Mode {
        self.connection.mode.unwrap_or_else(|| if self.watch { Mode::Replay } else { Mode::default() })
    }

    /// This run again, recording what is missing. The address is left out, as it may hold a key.
    fn mend(&self) -> String {
        let mut words = vec!["harness run".to_owned()];
        words.extend(paths_or_default(&self.paths).iter().map(|path| shell_word(&path.to_string_lossy())));
        let trials = self.trials.map(|trials| trials.to_string());
        let options = [
            ("--variant", &self.variants[..]),
            ("--filter", &self.filters),
            ("--tag", &self.tags),
            ("--trials", trials.as_slice()),
            ("--model", self.model.as_slice()),
        ];
        words.extend(
            options
                .iter()
                .flat_map(|(flag, values)| values.iter().map(move |value| format!("{flag} {}", shell_word(value)))),
        );
        words.extend(self.all_variants.then(|| "--all-variants".into()));
        words.join(" ") + " --mode auto"
    }

    fn baseline(&self, plan: &Plan) -> Result<Option<Baseline>, Problem> {
        match &self.baseline {
            Some(name) if results::locate(name).is_err() && Path::new(name).is_file() => {
                Baseline::read(name.as_ref()).map(Some)
            }
            Some(name) => Ok(Some(Baseline::of(&Run::open(name)?.results))),
            None if self.no_baseline => Ok(None),
            None => plan.read_baseline(),
        }
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let runtime = run::runtime()?;
    let once = |out: &mut Option<PathBuf>| {
        let plan = Arc::new(suite::load(&arguments.selection())?);
        plan.notes.iter().for_each(|note| output::note(note));
        runtime.block_on(async {
            if arguments.dry_run { dry_run(plan, arguments.mode()).await } else { execute(plan, arguments, out).await }
        })
    };
    let mut out = arguments.out.clone();
    if arguments.watch {
        return super::watch::watch(&runtime, &paths_or_default(&arguments.paths), || once(&mut out));
    }
    once(&mut out)
}

/// Resolves at Ctrl-C, and at the signal with which CI systems cancel a job.
pub async fn interrupt() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, Ok(()) = tokio::signal::ctrl_c() => {} };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

async fn execute(plan: Arc<Plan>, arguments: &Arguments, out: &mut Option<PathBuf>) -> Outcome {
    let baseline = arguments.baseline(&plan)?;
    if let Some(missing) = baseline.as_ref().map(|baseline| plan.missing_from(baseline)).filter(|ids| !ids.is_empty()) {
        output::note(&format!(
            "in the baseline, but not in this run: {}; if that is meant, remove those lines from the baseline",
            some_of(missing, 5)
        ));
    }
    let bar = ProgressBar::new(plan.trial_count() as u64);
    if let Ok(style) = ProgressStyle::with_template("{bar:30} {pos}/{len} trials, {elapsed}{msg}") {
        bar.set_style(style);
    }
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    let (for_notes, for_trials, not_passed) = (bar.clone(), bar.clone(), AtomicUsize::new(0));
    let limits = Limits { max_cost: arguments.max_cost, ..arguments.connection.limits() };
    let traffic = Arc::new(Traffic::new(limits, move |waiting| for_notes.suspend(|| output::note(waiting))));
    let watcher: run::Watcher = Arc::new(move |trial| {
        if trial.status != Status::Passed {
            for_trials.set_message(format!(", {} not passed", not_passed.fetch_add(1, Ordering::Relaxed) + 1));
        }
        for_trials.inc(1);
    });

    let folder = match out {
        Some(folder) => folder.clone(),
        None => out.insert(results::new_folder()?).clone(),
    };
    let jobs = arguments.connection.jobs.map(usize::from);
    let settings = Settings {
        mode: arguments.mode(),
        jobs,
        out: folder.clone(),
        baseline,
        shard: arguments.shard,
        mend: arguments.mend(),
    };
    let interrupted = async {
        interrupt().await;
        traffic.halt(Halt::Interrupted);
        std::future::pending().await
    };
    let results: Result<_, Failure> = tokio::select! { biased; never = interrupted => never, results = run::execute(plan, settings, traffic.clone(), watcher) => results };
    bar.finish_and_clear();
    // A run that never started leaves no folder behind. One with anything in it is not removed.
    let results = results.inspect_err(|_| drop(std::fs::remove_dir(&folder)))?;
    let run = Run { folder, results };
    output::publish(&run, arguments.out.is_none())?;
    Ok(Exit::of(&run.results))
}
