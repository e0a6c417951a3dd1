//! `harness ablate`, `harness optimize` and `harness generate`.

use std::path::PathBuf;
use std::sync::Arc;

use indicatif::ProgressBar;

use super::options::{Connection, amount, paths_or_default};
use super::signal::stopping_on_interrupt;
use super::{Exit, Outcome, output};
use crate::app::experiment::{Progress, ablate, generate, optimize};
use crate::app::report::{self, figures, terminal};
use crate::app::workflow::experiment::{self, Context, CutShort, Ending, Found, Task};
use crate::app::workflow::write_variant::write_variant;
use crate::base::support::files::{cannot, shown};
use crate::base::support::text::{count, shell_word};
use crate::engine::plan::{Selection, ToolSource};
use crate::engine::run::{self, Settings};
use crate::evaluate::results;
use crate::wire::client::{Limits, Traffic};
use crate::wire::recording::Mode;

#[derive(clap::Args)]
pub(super) struct Shared {
    /// Scenario files or folders [default: scenarios/ if it exists, else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this tool; repeatable
    #[arg(long = "tool", value_name = "NAME")]
    pub tools: Vec<String>,
    /// Only scenarios with this id, in this folder or matching this glob; repeatable
    #[arg(long = "filter", value_name = "GLOB")]
    filters: Vec<String>,
    /// Only scenarios with this tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Another model for the agent than the suite's
    #[arg(long, value_name = "P/ID", help_heading = "The model")]
    model: Option<String>,
    /// Stop once this much is spent; needs a `price`
    #[arg(long, value_name = "AMOUNT", value_parser = amount, help_heading = "The model")]
    max_cost: Option<f64>,
    /// Say how far the recordings go and how much more it could take, and ask no model
    #[arg(long, help_heading = "The model")]
    dry_run: bool,
    /// Give your agent fixed endpoints on this port, and run one trial at a time
    #[arg(long, value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..), help_heading = "The model")]
    listen: Option<u16>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
struct Trials {
    /// Start from this variant instead of `default`
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Runs of each scenario in each round
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: Option<u32>,
    /// Where to write the report [default: a new folder in reports/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness ablate scenarios/\n  harness ablate --tool get_order\n  harness ablate --system --dry-run"
)]
pub struct Ablate {
    /// The sentences of the system prompt, in place of the descriptions
    #[arg(long)]
    system: bool,
    #[command(flatten)]
    trials: Trials,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  harness optimize scenarios/\n  harness optimize --tool get_order --write")]
pub struct Optimize {
    /// The most candidates to ask the writer for
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u16).range(1..=200))]
    rounds: u16,
    /// Add the result to the suite's file as a variant
    #[arg(long, conflicts_with = "dry_run")]
    write: bool,
    /// Another writer than the suite's
    #[arg(long, value_name = "P/ID")]
    writer: Option<String>,
    #[command(flatten)]
    trials: Trials,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness generate --out scenarios/generated --count 100\n  harness generate --out scenarios/reworded --paraphrase 2"
)]
pub struct Generate {
    /// The folder for the new scenarios
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many to write
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=5000))]
    count: u16,
    /// Write this many other wordings of each scenario instead
    #[arg(long, value_name = "N", conflicts_with_all = ["count", "tools"], value_parser = clap::value_parser!(u16).range(1..=20))]
    paraphrase: Option<u16>,
    /// Start from this variant instead of `default`
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Another writer than the suite's
    #[arg(long, value_name = "P/ID")]
    writer: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

/// The options that differ from one experiment to the next.
#[derive(Default)]
pub(super) struct Scope {
    pub variants: Vec<String>,
    pub all_variants: bool,
    pub trials: Option<u32>,
    pub writer: Option<String>,
    /// The report's folder.
    pub report: Option<PathBuf>,
}

impl Trials {
    fn scope(&self, writer: Option<String>) -> Scope {
        let variants = self.variant.iter().cloned().collect();
        Scope { variants, all_variants: false, trials: self.trials, writer, report: self.out.clone() }
    }
}

impl Progress for ProgressBar {
    fn expect(&self, most: usize) {
        self.set_length(most as u64);
    }

    fn advance(&self) {
        self.inc(1);
    }
}

pub fn ablate(arguments: &Ablate) -> Outcome {
    let task = Task::Ablate(ablate::Options { tools: arguments.shared.tools.clone(), system: arguments.system });
    let ending = arguments.shared.run(&task, arguments.trials.scope(None))?;
    arguments.shared.tell(&ending)
}

pub fn optimize(arguments: &Optimize) -> Outcome {
    let task =
        Task::Optimize(optimize::Options { tools: arguments.shared.tools.clone(), rounds: arguments.rounds.into() });
    let ending = arguments.shared.run(&task, arguments.trials.scope(arguments.writer.clone()))?;
    let exit = arguments.shared.tell(&ending)?;
    if arguments.write
        && let Some(variant) = &ending.variant
    {
        let name = write_variant(&ending.suite_file, variant)?;
        output::note(&format!(
            "{} has the variant `{name}`; `harness ablate --variant {name}` says which sentence is why",
            shown(&ending.suite_file)
        ));
    }
    Ok(exit)
}

pub fn generate(arguments: &Generate) -> Outcome {
    let out = &arguments.out;
    let is_new = !arguments.out.exists();
    let real = std::fs::create_dir_all(out)
        .and_then(|()| out.canonicalize())
        .map_err(|error| cannot("create", out, &error))?;
    let tools = arguments.shared.tools.clone();
    let count = arguments.count.into();
    let paraphrase = arguments.paraphrase.map(usize::from);
    let task = Task::Generate(generate::Options { out: real, tools, count, paraphrase });
    let variants = arguments.variant.iter().cloned().collect();
    let ending = arguments.shared.run(&task, Scope { variants, writer: arguments.writer.clone(), ..Scope::default() });
    if is_new {
        // Only an empty folder can be removed this way.
        let _ = std::fs::remove_dir(out);
    }
    let ending = ending?;
    let exit = arguments.shared.tell(&ending)?;
    let is_fruitless = matches!(&ending.found, Ok(Found::Generation(generation)) if generation.kept.is_empty());
    Ok(if is_fruitless && !arguments.shared.dry_run { Exit::Failed } else { exit })
}

impl Shared {
    pub fn run(&self, task: &Task, scope: Scope) -> Result<Ending, crate::app::workflow::Error> {
        let Scope { variants, all_variants, trials, writer, report } = scope;
        let mode = if self.dry_run { Mode::Replay } else { self.connection.mode() };
        let selection = Selection {
            paths: paths_or_default(&self.paths),
            variants,
            all_variants,
            filters: self.filters.clone(),
            tags: self.tags.clone(),
            trials,
            model: self.model.clone(),
            base_url: self.connection.base_url.clone(),
            listen: self.listen,
            tool_source: ToolSource::under(self.connection.mode()),
            ..Selection::default()
        };
        let bar = output::progress_bar(0, "at most");
        let for_waits = bar.clone();
        let traffic = Traffic::new(Limits { max_cost: self.max_cost, ..self.connection.limits() }, move |waiting| {
            for_waits.suspend(|| output::note(waiting))
        });
        let settings =
            Settings { mode, ..self.connection.settings(traffic, format!("harness {} … --mode auto", task.name())) };
        let folder = match &report {
            _ if self.dry_run => None,
            Some(out) => Some(out.clone()),
            None => Some(results::new_experiment_folder(task.name())?),
        };
        let folder_is_new = report.as_ref().is_none_or(|out| !out.exists());
        let caution = |note: &str| bar.suspend(|| output::note(note));
        let context = Context {
            selection,
            writer,
            settings: &settings,
            folder: folder.clone(),
            reuses_recordings: !self.is_all_paid(),
            progress: Arc::new(bar.clone()),
            caution: &caution,
        };
        let ending = run::runtime()?.block_on(stopping_on_interrupt(&settings.traffic, experiment::run(task, context)));
        bar.finish_and_clear();
        if ending.is_err()
            && folder_is_new
            && let Some(folder) = folder
        {
            let _ = std::fs::remove_dir(folder);
        }
        ending
    }

    fn is_all_paid(&self) -> bool {
        matches!(self.connection.mode(), Mode::Live | Mode::Record)
    }

    pub fn tell(&self, ending: &Ending) -> Outcome {
        let Ending { found, run, trials, written, .. } = ending;
        if self.dry_run {
            return self.forecast(ending);
        }
        report::write_all(run)?;
        let mut used = vec![count(*trials, "trial")];
        if written.replies > 0 {
            used.push(format!("the writer's {}", figures::spend(*written)));
        }
        used.push(if run.results.paid.requests == 0 {
            "no request sent".into()
        } else {
            format!("{} sent", count(run.results.paid.requests as usize, "request"))
        });
        used.extend(run.results.paid.cost.map(figures::money));
        let report = shell_word(&shown(&run.folder.join(report::PAGE_FILE)));
        match (found, &run.results.experiment) {
            (Ok(found), _) if self.json => output::print_json(found)?,
            (Ok(found), Some(table)) => {
                output::print(&match found {
                    Found::Exploration(found) => terminal::exploration(table, &found.failures),
                    _ => terminal::experiment(table),
                })?;
                output::say(&format!("{}\n  report:  {report}", used.join("; ")))?;
            }
            (found, _) => {
                output::error(found.as_ref().err().map_or("", |cut| &cut.cause));
                let next = match self.connection.mode() {
                    Mode::Live => "under --mode auto, replies are recorded and a second try goes on from them",
                    _ => "the same command with --mode auto goes on from what is recorded",
                };
                output::note(&format!("no result after {}; {next}", used.join("; ")));
                return Ok(if run.results.interrupted { Exit::Interrupted } else { Exit::Incomplete });
            }
        }
        Ok(Exit::Passed)
    }

    /// Each round depends on the last, so nothing is known beyond the first reply that is not recorded.
    fn forecast(&self, ending: &Ending) -> Outcome {
        if let Ok(Found::Forecast(forecast)) = &ending.found {
            match self.json {
                true => output::print_json(forecast)?,
                false => output::say(&report::exploration::forecast(forecast))?,
            }
            return Ok(Exit::Passed);
        }
        let is_all_paid = self.is_all_paid();
        let replayed = if is_all_paid { 0 } else { ending.trials + ending.written.replies };
        let steps = "trials and answers of the writer";
        let paid = match (&ending.found, ending.most) {
            (Err(CutShort { cause, is_miss: false }), _) => {
                output::error(cause);
                return Ok(Exit::Incomplete);
            }
            (Ok(_), _) if !is_all_paid => "nothing would be paid for".to_owned(),
            (_, Some(most)) => {
                format!("at most {} would be paid for, with a request for each reply", most.saturating_sub(replayed))
            }
            (_, None) => "how many would be paid for is known once the agent has run: `harness run`".to_owned(),
        };
        output::say(&format!("{replayed} {steps} would be replayed\n{paid}"))?;
        Ok(Exit::Passed)
    }
}
