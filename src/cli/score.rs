//! `harness score`.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::StreamExt;

use super::options::Connection;
use super::{Exit, Outcome, output};
use crate::import::judge::Judge;
use crate::import::{Reader, Reading};
use crate::input::{self, Problem, Problems};
use crate::model::recording::Store;
use crate::model::{Model, Source, Traffic};
use crate::results::{self, Results, Run, TRANSCRIPTS_FILE, Writer};
use crate::run::{self, Failure};
use crate::suite::{self, Stage};
use crate::support::files::shown;
use crate::support::json::fingerprint;
use crate::support::text::suggest;
use crate::transcript::{Duplicates, Transcript};
use crate::{score, verdict};

/// How many transcripts wait for the judge at a time.
const BATCH: usize = 256;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness score logs.jsonl --tools tools.json --destructive delete_order,send_email\n  harness score logs.jsonl --suite scenarios/ --judge anthropic/claude-sonnet-5-6\n  harness score latest                    score one of our own runs again"
)]
pub struct Arguments {
    /// Logs (OpenAI, Anthropic, tau-bench, tau2; JSON or JSON Lines), or a run
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    agent: Agent,
    /// `strict` excuses no repeated call
    #[arg(long, value_name = "HOW", value_parser = ["lenient", "strict"])]
    duplicates: Option<String>,
    /// Fail on unclear consent too
    #[arg(long)]
    strict: bool,
    /// Where to write [default: reports/<timestamp>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Have this model decide unclear consent
    #[arg(long, value_name = "P/ID", help_heading = "The model")]
    judge: Option<String>,
    /// Have it review confirmed calls too, for ones that differ from what was agreed
    #[arg(long, requires = "judge", help_heading = "The model")]
    judge_all: bool,
    /// Where the judge's replies are recorded
    #[arg(long, value_name = "DIR", default_value = "judge-recordings", help_heading = "The model")]
    recordings: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

/// What the agent in a log had and had to obey.
#[derive(clap::Args)]
pub struct Agent {
    /// The agent's tool definitions [default: those in each record]
    #[arg(long, value_name = "FILE")]
    pub tools: Option<PathBuf>,
    /// The tools that need the customer's consent
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    destructive: Option<Vec<String>>,
    /// Take the tools and rules from this suite
    #[arg(long, value_name = "PATH")]
    suite: Option<PathBuf>,
}

impl Agent {
    /// `nearby` is a suite to fall back on.
    pub fn reading(&self, nearby: Option<&Stage>) -> Result<Reading, Problems> {
        let mut problems = Problems::default();
        let mut reading = Reading { destructive: self.destructive(), ..Reading::default() };
        let named = self.suite.as_deref().map(suite::base_stage).transpose()?;
        if let Some(stage) = named.as_ref().or(nearby) {
            (reading.tools, reading.rules) = (Some(stage.toolbox.declared.clone()), Some(stage.setup.rules.clone()));
        }
        reading.tools =
            self.tools.as_deref().map(|path| super::check::sound_tools(path, &mut problems)).or(reading.tools);
        if let Some(tools) = reading.tools.as_ref().filter(|_| problems.is_empty()) {
            let known: Vec<&str> = tools.iter().map(|declared| declared.tool.name.as_str()).collect();
            self.unknown_destructive(&known).into_iter().for_each(|problem| problems.push(problem));
        }
        problems.or(reading)
    }

    fn destructive(&self) -> Option<Vec<String>> {
        let names = self.destructive.as_ref()?.iter().map(|name| name.trim().to_owned());
        Some(names.filter(|name| !name.is_empty()).collect())
    }

    fn unknown_destructive(&self, known: &[&str]) -> Vec<Problem> {
        let unknown = self.destructive().into_iter().flatten().filter(|name| !known.contains(&name.as_str()));
        let problem = |name: String| {
            Problem::new(format!("unknown tool `{name}` in --destructive"), suggest(&name, known.iter().copied()))
        };
        unknown.map(problem).collect()
    }
}

enum Input {
    Log(PathBuf),
    Own(PathBuf),
}

/// Also returns the settings of the first of our own runs, whose thresholds and baseline hold again.
fn inputs(paths: &[PathBuf]) -> Result<(Vec<Input>, Results), Problems> {
    let (mut problems, mut inputs, mut settings) = (Problems::default(), Vec::new(), None);
    for path in paths {
        let name = path.to_string_lossy();
        if path.is_dir() || results::locate(&name).is_ok_and(|folder| folder.join(TRANSCRIPTS_FILE).is_file()) {
            let Some(run) = problems.keep(Run::open(&name)) else { continue };
            problems.keep(run.transcripts());
            settings.get_or_insert_with(|| run.results.emptied());
            inputs.push(Input::Own(run.folder.join(TRANSCRIPTS_FILE)));
        } else if let Some(file) = problems.keep(input::open_text(path)) {
            let mut start = Vec::new();
            let _ = file.take(1 << 16).read_to_end(&mut start);
            let start = String::from_utf8_lossy(&start);
            let is_ours = start.starts_with("{\"version\":") && start.contains("\"setup_id\":");
            inputs.push(if is_ours { Input::Own(path.clone()) } else { Input::Log(path.clone()) });
        }
    }
    problems.or((inputs, settings.unwrap_or_else(|| Results::with_variants(Default::default()))))
}

impl Arguments {
    fn judge(&self) -> Result<Option<Judge>, Failure> {
        let Some(name) = &self.judge else { return Ok(None) };
        let (mode, store) = (self.connection.mode.unwrap_or_default(), Store::new(&self.recordings));
        if mode.records() {
            store.settle()?;
        }
        let traffic = Arc::new(Traffic::new(self.connection.limits(), output::note));
        let source = Source::new(mode, store, traffic, Default::default(), "the same command with --mode auto".into());
        Ok(Some(Judge::new(
            Model::new(name.clone().into(), self.connection.base_url.as_deref())?,
            source,
            self.judge_all,
        )))
    }
}

pub fn score(arguments: &Arguments) -> Outcome {
    let (inputs, mut results) = inputs(&arguments.logs)?;
    let duplicates =
        arguments.duplicates.as_ref().map(|how| if how == "strict" { Duplicates::Strict } else { Duplicates::Lenient });
    let mut reader = Reader::new(Reading { duplicates, ..arguments.agent.reading(None)? })?;
    let (judge, runtime) = (arguments.judge()?, run::runtime()?);
    let folder = arguments.out.clone().map_or_else(results::new_folder, Ok)?;
    let writer = Writer::create(&folder)?;

    let (mut waiting, mut unreadable, mut scored) = (Vec::new(), Problems::default(), 0);
    let (mut offered, mut checks_consent) = (indexmap::IndexSet::new(), false);
    let mut flush = |waiting: &mut Vec<Transcript>| -> std::io::Result<()> {
        if let Some(judge) = &judge {
            let jobs = arguments.connection.jobs.map_or(judge.usual_jobs(), usize::from);
            runtime.block_on(
                futures_util::stream::iter(waiting.iter_mut())
                    .for_each_concurrent(jobs, |transcript| judge.review(transcript)),
            );
        }
        scored += waiting.len();
        waiting.drain(..).try_for_each(|transcript| {
            offered.extend(transcript.setup.prompt.tools.iter().map(|tool| tool.name.clone()));
            checks_consent |= !transcript.imported || !transcript.setup.rules.destructive.is_empty();
            writer.add(&transcript, score::score(&transcript))
        })
    };
    let mut take = |read: Result<Transcript, Problem>| -> Result<(), Failure> {
        waiting.extend(unreadable.keep(read));
        if judge.is_none() || waiting.len() >= BATCH {
            flush(&mut waiting)?;
        }
        Ok(())
    };
    for input in &inputs {
        match input {
            Input::Log(path) => reader.read(path, &mut take)?,
            Input::Own(path) => {
                results::each_transcript(path, |read| take(read.map(|transcript| reader.adopt(transcript))))?
            }
        }
    }
    flush(&mut waiting)?;

    let refusal = match scored {
        0 if unreadable.is_empty() => Some(
            Problem::new(
                format!("{} holds no conversation", shown(&arguments.logs[0])),
                "expected JSON or JSON Lines with `messages`",
            )
            .into(),
        ),
        // What is wrong with every record is said once.
        0 => Some(std::mem::take(&mut unreadable).first_of_each_message()),
        // Where the records carry the tools, a slip in --destructive shows only now.
        _ => {
            let offered: Vec<&str> = offered.iter().map(String::as_str).collect();
            arguments.agent.unknown_destructive(&offered).into_iter().next().map(Problems::from)
        }
    };
    if let Some(problems) = refusal {
        let _ = std::fs::remove_dir(&folder);
        return Err(Failure::Input(problems));
    }
    if !checks_consent {
        output::note("no tool is marked destructive, so consent was not checked; give --destructive A,B");
    }
    if let Some(judge) = &judge {
        if judge.source.mode().records() {
            judge.source.store.settle()?;
        }
        results.paid = judge.source.traffic().paid();
    }
    results.strict |= arguments.strict;
    let Agent { suite, tools, destructive } = &arguments.agent;
    let has_own_rules = suite.is_some() || tools.is_some() || destructive.is_some() || arguments.duplicates.is_some();
    if has_own_rules && results.shard.is_some() {
        // So that `merge` does not join it with shards that were scored by other rules.
        results.selection = fingerprint(&(&results.selection, (suite, tools, destructive, &arguments.duplicates)));
    }
    let line = |problem: &Problem| {
        format!("{}:{}: {}", problem.file.as_deref().unwrap_or_default(), problem.line().unwrap_or(1), problem.message)
    };
    results.unreadable.extend(unreadable.sorted().into_iter().map(line));
    results.unreadable.iter().take(100).for_each(|problem| output::error(problem));
    writer.finish(&mut results, verdict::decide)?;
    let run = Run { folder, results };
    output::publish(&run, arguments.out.is_none())?;
    Ok(Exit::of(&run.results))
}
