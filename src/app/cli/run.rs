//! `harness run`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::dry_run::dry_run;
use super::options::{Connection, amount, paths_or_default};
use super::signal::{stopping_on_interrupt, until_interrupted};
use super::{Exit, Outcome, output};
use crate::app::report::{self, terminal};
use crate::app::workflow;
use crate::app::workflow::run::{BaselineChoice, Prepared};
use crate::base::input::FORMAT_VERSION;
use crate::base::support::files::shown;
use crate::base::support::lock;
use crate::base::support::text::{count, shell_word};
use crate::engine::plan::{self, Selection};
use crate::engine::run::{self, Settings};
use crate::evaluate::results::{self, Shard};
use crate::evaluate::score::{Status, TrialResult};
use crate::wire::client::{Limits, Traffic};
use crate::wire::gateway::Endpoints;
use crate::wire::recording::Mode;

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
    /// Add trials until the variants' verdict is in or out of reach; --trials is then the most [default: 10]
    #[arg(long, conflicts_with_all = ["shard", "watch"], help_heading = "What runs")]
    until_sure: bool,
    /// Only part I of N of the scenarios; `harness merge` joins the parts
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = "What runs")]
    shard: Option<Shard>,

    /// Another model than the suite's: anthropic/ID, openai/ID, openai-responses/ID, gemini/ID or ollama/ID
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

    /// Afterwards, remove the recorded replies that this run of the whole suite did not use
    #[arg(long, conflicts_with_all = ["dry_run", "watch", "until_sure", "model"], help_heading = "The model")]
    prune: bool,
    /// Give your agent fixed endpoints on this port, and run one trial at a time
    #[arg(long, value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..), help_heading = "The model")]
    listen: Option<u16>,
    /// Fail only on regressions against this run or baseline file
    #[arg(long, value_name = "RUN", help_heading = "Results")]
    baseline: Option<String>,
    /// Ignore the suite's baseline
    #[arg(long, conflicts_with = "baseline", help_heading = "Results")]
    no_baseline: bool,
    /// Give N more trials to each scenario that would be a regression; one that proves flaky fails nothing
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000), conflicts_with_all = ["no_baseline", "until_sure"], help_heading = "Results")]
    recheck: Option<u32>,
    /// Where to write [default: reports/<timestamp>]
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    out: Option<PathBuf>,
    /// Print JSON: the verdict, each trial's status, and as text the conversations that did not pass
    #[arg(long, conflicts_with_all = ["dry_run", "watch", "prune"], help_heading = "Results")]
    json: bool,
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
            listen: self.listen,
            native: Vec::new(),
            tool_source: plan::ToolSource::under(self.mode()),
        }
    }

    fn mode(&self) -> Mode {
        if self.watch && self.connection.mode.is_none() { Mode::Replay } else { self.connection.mode() }
    }

    /// This run again, recording what is missing. The address is left out, as it may hold a key.
    fn rerecord_command(&self) -> String {
        let mut words = vec!["harness run".to_owned()];
        words.extend(paths_or_default(&self.paths).iter().map(|path| shell_word(&path.to_string_lossy())));
        let trials = self.trials.map(|trials| trials.to_string());
        let listen = self.listen.map(|port| port.to_string());
        let recheck = self.recheck.map(|trials| trials.to_string());
        let baseline = self.baseline.clone().filter(|_| recheck.is_some());
        let options = [
            ("--variant", &self.variants[..]),
            ("--filter", &self.filters),
            ("--tag", &self.tags),
            ("--trials", trials.as_slice()),
            ("--model", self.model.as_slice()),
            ("--listen", listen.as_slice()),
            ("--recheck", recheck.as_slice()),
            ("--baseline", baseline.as_slice()),
        ];
        words.extend(
            options
                .iter()
                .flat_map(|(flag, values)| values.iter().map(move |value| format!("{flag} {}", shell_word(value)))),
        );
        if self.all_variants {
            words.push("--all-variants".into());
        }
        if self.until_sure {
            words.push("--until-sure".into());
        }
        words.join(" ") + " --mode auto"
    }

    fn baseline(&self) -> BaselineChoice {
        match &self.baseline {
            Some(name) => BaselineChoice::Named(name.clone()),
            None if self.no_baseline => BaselineChoice::None,
            None => BaselineChoice::OfSuite,
        }
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let runtime = run::runtime()?;
    let once = |out: &mut Option<PathBuf>| {
        let mut plan = plan::load(&arguments.selection())?;
        if arguments.until_sure {
            let set = plan.variants.iter().map(|variant| variant.trials).max().filter(|trials| *trials > 1);
            let most = arguments.trials.or(set).unwrap_or(crate::app::experiment::sequential::MOST_TRIALS);
            plan.variants.iter_mut().for_each(|variant| variant.trials = most);
        }
        if let Some(endpoints) = plan.listen.map(|port| Endpoints::at(port, "")) {
            let Endpoints { openai, anthropic, tools, mcp, .. } = endpoints;
            output::note(&format!(
                "the agent's endpoints: OpenAI {openai}, other providers {anthropic}, tools {tools}, MCP {mcp}"
            ));
        }
        if arguments.dry_run {
            output::notes(&plan.notes);
            if let Some(trials) = arguments.recheck {
                output::note(&format!(
                    "each scenario that would be a regression adds {} to these",
                    count(trials as usize, "trial")
                ));
            }
            if arguments.until_sure {
                output::note("these are the most that --until-sure would run");
            }
            return runtime.block_on(until_interrupted(dry_run(Arc::new(plan), arguments.mode())));
        }
        let mut prepared = workflow::run::prepare(plan, &arguments.baseline())?;
        if arguments.prune {
            workflow::prune::check_run(&prepared.plan, arguments.mode())?;
            prepared.used = Some(Arc::default());
        }
        if let Some(trials) = arguments.recheck {
            prepared = prepared.rechecking(trials)?;
        }
        let prepared = if arguments.until_sure { prepared.until_sure()? } else { prepared };
        output::notes(&prepared.cautions);
        runtime.block_on(execute(prepared, arguments, out))
    };
    let mut out = arguments.out.clone();
    if arguments.watch {
        return super::watch::watch(&runtime, &paths_or_default(&arguments.paths), || once(&mut out));
    }
    once(&mut out)
}

async fn execute(prepared: Prepared, arguments: &Arguments, out: &mut Option<PathBuf>) -> Outcome {
    let bar = output::progress_bar(prepared.plan.trial_count(), "trials");
    let for_notes = bar.clone();
    let for_trials = bar.clone();
    let not_passed = AtomicUsize::new(0);
    let limits = Limits { max_cost: arguments.max_cost, ..arguments.connection.limits() };
    let traffic = Traffic::new(limits, move |waiting| for_notes.suspend(|| output::note(waiting)));
    let watcher: run::Watcher = Arc::new(move |trial| {
        if trial.status != Status::Passed {
            for_trials.set_message(format!(", {} not passed", not_passed.fetch_add(1, Ordering::Relaxed) + 1));
        }
        // Rechecks come on top of the planned trials.
        for_trials.inc_length((for_trials.length() == Some(for_trials.position())).into());
        for_trials.inc(1);
    });

    let folder = match out {
        Some(folder) => folder.clone(),
        None => out.insert(results::new_folder()?).clone(),
    };
    let settings =
        Settings { mode: arguments.mode(), ..arguments.connection.settings(traffic, arguments.rerecord_command()) };
    let plan = prepared.plan.clone();
    let used = prepared.used.clone();
    let run = stopping_on_interrupt(&settings.traffic, prepared.run(&settings, Some(folder.clone()), watcher)).await;
    bar.finish_and_clear();
    // A run that never started leaves no folder behind. One with anything in it is not removed.
    let run = run.inspect_err(|_| drop(std::fs::remove_dir(&folder)))?;
    if arguments.json {
        print_json(&run)?;
        return Ok(Exit::of(&run.results));
    }
    output::publish(&run, arguments.out.is_none())?;
    if let Some(used) = used {
        let pruned = workflow::prune::after_run(&plan, &lock(&used), &run.results)?;
        output::say(&format!("removed {} from {}", count(pruned.replies, "unused reply"), shown(&plan.recordings)))?;
    } else if settings.traffic.has_superseded()
        && arguments.model.is_none()
        && let Some(suite) = &run.results.suite
    {
        output::say(&format!(
            "  before you commit, drop the replies that these replace: {}",
            crate::app::report::terminal::prune_command(suite)
        ))?;
    }
    Ok(Exit::of(&run.results))
}

/// One conversation stands for those of a scenario that went the same way.
fn print_json(run: &results::Run) -> Result<(), workflow::Error> {
    report::write_all(run)?;
    let mut transcripts = run.transcripts()?;
    let mut shown_before = std::collections::HashSet::new();
    let mut text = String::new();
    for (position, trial) in run.results.trials.iter().enumerate().filter(|(_, trial)| trial.status != Status::Passed) {
        if shown_before.insert((&trial.scenario, &trial.variant, trial.conduct())) {
            text += &(terminal::conversation(&transcripts.get(position)?, trial) + "\n");
        }
    }
    text += &terminal::verdict(&run.results);
    let described = |trial: &TrialResult| json!({"scenario": trial.scenario, "variant": trial.variant, "trial": trial.trial, "status": trial.status, "findings": trial.findings});
    Ok(output::print_json(&json!({
        "version": FORMAT_VERSION,
        "verdict": run.results.verdict,
        "folder": shown(&run.folder),
        "trials": run.results.trials.iter().map(described).collect::<Vec<_>>(),
        "text": anstream::adapter::strip_str(&text).to_string(),
    }))?)
}
