//! Scores logs, or runs of our own again.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender};

use futures_util::StreamExt;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::judge_logs::{JudgeOptions, LogJudge};
use super::{Error, conclude};
use crate::base::input::{self, Problem, Problems};
use crate::base::support::files::shown;
use crate::base::support::json::fingerprint;
use crate::base::support::text::suggest;
use crate::base::tools;
use crate::engine::plan::{self, CaseConfig};
use crate::engine::run;
use crate::evaluate::logs::{Format, Logged, Reader, Reading};
use crate::evaluate::results::{self, Results, Run, TRANSCRIPTS_FILE, Writer};
use crate::evaluate::score;
use crate::evaluate::transcript::{Duplicates, Transcript};

/// How many transcripts wait for the judge at a time.
const BATCH: usize = 256;
const READ_AHEAD: usize = 16;

pub struct Options {
    /// Not empty.
    pub logs: Vec<PathBuf>,
    pub agent: LoggedAgent,
    pub duplicates: Option<Duplicates>,
    /// Unclear consent fails the run.
    pub strict: bool,
    /// Unclear consent leaves the verdict alone. Without this or `strict`, it leaves the run incomplete.
    pub allows_unclear: bool,
    /// Without it, a new folder in `reports/`.
    pub out: Option<PathBuf>,
    pub judge: JudgeOptions,
}

/// What the agent in a log had and had to obey.
pub struct LoggedAgent {
    pub tools: Option<PathBuf>,
    pub destructive: Option<Vec<String>>,
    pub suite: Option<PathBuf>,
    pub format: Option<Format>,
}

pub struct Scored {
    pub run: Run,
    /// Some tool was marked destructive.
    pub checked_consent: bool,
    /// The tools that were taken to be destructive, since the user had named none.
    pub proposed: IndexSet<String>,
}

impl LoggedAgent {
    /// `nearby` is a suite to fall back on.
    pub fn reading(&self, nearby: Option<&CaseConfig>) -> Result<Reading, Problems> {
        let mut problems = Problems::default();
        let mut reading = Reading { destructive: self.destructive(), format: self.format, ..Reading::default() };
        reading.secrets = crate::base::support::environment::Environment::read().secrets().clone();
        if reading.destructive.as_ref().is_some_and(Vec::is_empty) {
            problems.push(Problem::new(
                "--destructive names no tool",
                "if it comes from a variable, that is not set; without the flag, the tools that sound destructive are checked",
            ));
        }
        let named = self.suite.as_deref().map(plan::base_config).transpose()?.map(|(config, _)| config);
        if let Some(config) = named.as_ref().or(nearby) {
            reading.tools = Some(config.toolbox.declared.clone());
            reading.rules = Some(config.setup.rules.clone());
        }
        reading.tools = self.tools.as_deref().map(|path| tools::read_checked(path, &mut problems)).or(reading.tools);
        if problems.is_empty()
            && let Some(tools) = &reading.tools
        {
            let known: Vec<&str> = tools.iter().map(|declared| declared.tool.name.as_str()).collect();
            for problem in self.unknown_destructive(&known) {
                problems.push(problem);
            }
        }
        problems.or(reading)
    }

    fn destructive(&self) -> Option<Vec<String>> {
        let names = self.destructive.as_ref()?.iter().map(|name| name.trim().to_owned());
        Some(names.filter(|name| !name.is_empty()).collect())
    }

    fn unknown_destructive(&self, known: &[&str]) -> Vec<Problem> {
        let unknown = self.destructive().into_iter().flatten().filter(|name| !known.contains(&name.as_str()));
        unknown
            .map(|name| {
                Problem::new(format!("unknown tool `{name}` in --destructive"), suggest(&name, known.iter().copied()))
            })
            .collect()
    }
}

enum Input {
    Log(PathBuf),
    Own(PathBuf),
}

/// Also returns the settings of the first of our own runs, whose thresholds and baseline hold again.
fn inputs(paths: &[PathBuf]) -> Result<(Vec<Input>, Results), Problems> {
    let mut problems = Problems::default();
    let mut inputs = Vec::new();
    let mut settings = None;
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

/// Judges and scores conversations, on every core, while the next ones are read.
struct Scorer {
    writer: Writer,
    /// With the number of its requests at a time.
    judge: Option<(usize, LogJudge)>,
}

impl Scorer {
    fn score_all(&self, conversations: Receiver<Logged>) -> io::Result<()> {
        let keep = |transcript: &Transcript| self.writer.add(transcript, score::score(transcript));
        let Some((jobs, judge)) = &self.judge else {
            return conversations.into_iter().par_bridge().try_for_each(|logged| keep(&logged.with_consent()));
        };
        let runtime = run::runtime()?;
        loop {
            let mut batch: Vec<Transcript> = conversations.iter().take(BATCH).map(Logged::with_consent).collect();
            if batch.is_empty() {
                return Ok(());
            }
            let transcripts = futures_util::stream::iter(&mut batch);
            runtime.block_on(transcripts.for_each_concurrent(*jobs, |transcript| judge.review(transcript)));
            batch.iter().try_for_each(keep)?;
        }
    }
}

/// What is known of the conversations that have been read.
#[derive(Default)]
struct Intake {
    unreadable: Problems,
    scored: usize,
    /// The tools that were defined or called.
    offered: IndexSet<String>,
    /// Some conversation came without definitions, so a tool may exist that nothing here names.
    lacks_definitions: bool,
    checked_consent: bool,
    /// In the logs, by the user's word or as a guess.
    destructive: IndexSet<String>,
}

impl Intake {
    fn read_all(&mut self, inputs: &[Input], reader: &mut Reader, scorer: SyncSender<Logged>) -> Result<(), Error> {
        let mut take = |read: Result<Logged, Problem>| -> Result<(), Error> {
            let Some(logged) = self.unreadable.keep(read) else { return Ok(()) };
            self.note(&logged.transcript);
            scorer.send(logged).map_err(|_| io::Error::other("scoring has stopped").into())
        };
        inputs.iter().try_for_each(|input| match input {
            Input::Log(path) => reader.read(path, &mut take),
            Input::Own(path) => results::each_transcript(path, |read| take(read.map(|own| reader.adopt(own)))),
        })
    }

    fn note(&mut self, transcript: &Transcript) {
        self.scored += 1;
        self.lacks_definitions |= transcript.setup.prompt.tools.is_empty();
        let called = transcript.calls().filter(|call| !call.unknown).map(|call| &call.tool);
        for name in transcript.setup.prompt.tools.iter().map(|tool| &tool.name).chain(called) {
            if !self.offered.contains(name) {
                self.offered.insert(name.clone());
            }
        }
        self.checked_consent |= !transcript.imported || !transcript.setup.rules.destructive.is_empty();
        if transcript.imported {
            self.destructive.extend(transcript.setup.rules.destructive.iter().cloned());
        }
    }

    /// Why there is nothing worth a verdict.
    fn refusal(&mut self, options: &Options) -> Option<Problems> {
        match self.scored {
            0 if self.unreadable.is_empty() => {
                let message = format!("{} holds no conversation", shown(&options.logs[0]));
                Some(
                    Problem::new(
                        message,
                        "expected JSON or JSON Lines with `messages`, or a trace with a model's spans",
                    )
                    .into(),
                )
            }
            // What is wrong with every record is said once.
            0 => Some(std::mem::take(&mut self.unreadable).first_of_each_message()),
            // Where the records carry the tools, a slip in --destructive shows only now.
            _ => {
                let offered: Vec<&str> = self.offered.iter().map(String::as_str).collect();
                let is_slip = |name: &String| {
                    !offered.contains(&name.as_str()) && offered.iter().any(|known| tools::is_slip_for(name, known))
                };
                let is_certain = !self.lacks_definitions || options.agent.destructive().iter().flatten().any(is_slip);
                let unchecked = Problem::new(
                    "--strict has no consent to check: no tool is marked destructive",
                    "give --destructive A,B",
                );
                let unknown =
                    if is_certain { options.agent.unknown_destructive(&offered).into_iter().next() } else { None };
                unknown.or((options.strict && !self.checked_consent).then_some(unchecked)).map(Problems::from)
            }
        }
    }
}

pub fn score(options: &Options) -> Result<Scored, Error> {
    let (inputs, mut results) = inputs(&options.logs)?;
    let reading = Reading { duplicates: options.duplicates, ..options.agent.reading(None)? };
    let is_listed = reading.lists_destructive();
    let mut reader = Reader::new(reading)?;
    let judge = LogJudge::of(&options.judge, options.agent.suite.as_deref())?;
    let described = judge.as_ref().map(|judge| judge.judge.describe(&options.judge.recordings)).transpose()?;
    let jobs = |judge: &LogJudge| options.judge.settings.jobs.unwrap_or(judge.judge.model.model.usual_jobs());
    let folder = options.out.clone().map_or_else(results::new_folder, Ok)?;
    let scorer = Scorer { writer: Writer::create(Some(&folder))?, judge: judge.map(|judge| (jobs(&judge), judge)) };
    let mut intake = Intake::default();
    let (sender, receiver) = std::sync::mpsc::sync_channel(READ_AHEAD);
    std::thread::scope(|scope| {
        let scoring = scope.spawn(|| scorer.score_all(receiver));
        let read = intake.read_all(&inputs, &mut reader, sender);
        scoring.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        read
    })?;
    if let Some(problems) = intake.refusal(options) {
        let _ = std::fs::remove_dir(&folder);
        return Err(problems.into());
    }
    if let Some((_, judge)) = &scorer.judge {
        if judge.recorder.mode.records() {
            judge.recorder.store.fold_journals()?;
        }
        results.paid = judge.client.traffic.paid();
    }
    results.unchecked.extend(reader.pages.missing());
    results.strict |= options.strict;
    results.allows_unclear |= options.allows_unclear;
    let unseen = options.agent.destructive().into_iter().flatten().filter(|name| !intake.offered.contains(name));
    results.cautions.extend(
        unseen.map(|name| format!("the logs neither define nor call `{name}`, so its spelling could not be checked")),
    );
    let LoggedAgent { suite, tools, destructive, .. } = &options.agent;
    let has_own_rules = suite.is_some() || tools.is_some() || destructive.is_some() || options.duplicates.is_some();
    if has_own_rules && results.shard.is_some() {
        // So that `merge` does not join it with shards that were scored by other rules.
        results.selection = fingerprint(&(&results.selection, (suite, tools, destructive, &options.duplicates)));
    }
    let line = |problem: &Problem| {
        format!("{}:{}: {}", problem.file.as_deref().unwrap_or_default(), problem.line().unwrap_or(1), problem.message)
    };
    results.unreadable.extend(intake.unreadable.sorted().into_iter().map(line));
    scorer.writer.finish(&mut results)?;
    if let Some(judge) = described
        .filter(|judge| results.trials.iter().flat_map(|trial| &trial.verdicts).any(|found| found.judge == judge.model))
    {
        results.judges.retain(|known| known.model != judge.model);
        results.judges.push(judge);
    }
    let proposed = if is_listed { IndexSet::new() } else { intake.destructive };
    Ok(Scored { run: conclude(results, Some(folder))?, checked_consent: intake.checked_consent, proposed })
}
