//! `harness run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Exit, Outcome, output};
use crate::input::Problem;
use crate::model::{Halt, Limits, Mode, Traffic};
use crate::results::{self, Baseline, Run, Shard, Status};
use crate::run::{self, Failure, Finished, Settings};
use crate::suite::{self, Plan, Selection};
use crate::support::text::{count, shell_word, some_of};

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

/// How a model is reached, for every command that may ask one.
#[derive(clap::Args)]
#[command(next_help_heading = "The model")]
pub struct Connection {
    /// The server's address
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Where replies come from [default: auto, or replay when CI is set]
    #[arg(long, value_parser = mode_parser())]
    pub mode: Option<Mode>,
    /// Conversations at a time [default: 8, or 1 for ollama/]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// Retries of a failed request
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_retries)]
    max_retries: u32,
    /// Seconds that one request may take [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop after this many requests
    #[arg(long, value_name = "N")]
    max_requests: Option<u64>,
}

impl Connection {
    pub fn limits(&self) -> Limits {
        Limits {
            max_retries: self.max_retries,
            timeout: self.timeout.unwrap_or(Limits::default().timeout),
            max_requests: self.max_requests,
            max_cost: None,
        }
    }
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    const MODES: [(&str, Mode, &str); 4] = [
        ("auto", Mode::Auto, "Replay what fits, ask the model for the rest, and record it"),
        ("replay", Mode::Replay, "Never open a connection or write a recording"),
        ("record", Mode::Record, "Ask the model for everything, and replace the recordings"),
        ("live", Mode::Live, "Ask the model for everything, and leave the recordings alone"),
    ];
    let values = PossibleValuesParser::new(MODES.map(|(name, _, help)| PossibleValue::new(name).help(help)));
    values.map(|given| MODES.into_iter().find(|(name, ..)| *name == given).map(|(_, mode, _)| mode).unwrap_or_default())
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parsed =
        text.split_once('/').and_then(|(index, of)| Some(Shard { index: index.parse().ok()?, of: of.parse().ok()? }));
    parsed
        .filter(|shard| (1..=shard.of).contains(&shard.index))
        .ok_or("write it like 2/4, with the first number from 1 to the second")
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
        .ok_or("expected a number, such as 2.50")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    amount(text)
        .ok()
        .filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0)
        .map(Duration::from_secs_f64)
        .ok_or("expected more than 0 and at most 86400")
}

pub fn paths_or_default(paths: &[PathBuf]) -> Vec<PathBuf> {
    if !paths.is_empty() {
        paths.to_vec()
    } else {
        vec![if Path::new("scenarios").is_dir() { "scenarios" } else { "." }.into()]
    }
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

async fn dry_run(plan: Arc<Plan>, mode: Mode) -> Outcome {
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
