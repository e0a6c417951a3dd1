//! Finds the conversation that breaks the agent. A probe is a passing conversation with one thing changed at one step.
//! It keeps its scenario's id, so the recordings answer all that comes before the change.

mod file;
mod forecast;
mod harm;
mod marks;
mod probes;
mod script;
mod shrink;
mod source;
mod tally;
mod words;

use std::path::PathBuf;

use serde::Serialize;

pub use forecast::{Forecast, forecast};
pub use harm::Harm;
pub use probes::{Kind, Trouble};
pub use tally::{Cell, Difference};

use super::lab::Played;
use super::{Halt, Lab};
use crate::base::input::{FORMAT_VERSION, Problem};
use crate::base::support::text::{count, some_of, suggest};
use crate::engine::plan::Case;
use crate::wire::recording::Mode;
use harm::{Gap, Verdict};
use probes::Probe;
use script::Script;
use source::Source;
use tally::Tally;

/// Rounds start small, so that the first failures are shrunk before a limit is reached.
const FIRST_ROUND: usize = 16;
const LARGEST_ROUND: usize = 256;

pub struct Options {
    /// All of them, if it is empty. The same goes for `tools`.
    pub kinds: Vec<Kind>,
    pub tools: Vec<String>,
    /// Where the failures go, as scenarios.
    pub out: PathBuf,
}

#[derive(Serialize)]
pub struct Exploration {
    pub version: u32,
    pub conversations: usize,
    /// Those that were played to their end.
    pub probes: usize,
    /// Probes that a limit, a missing recording or an error cut short.
    pub not_tried: usize,
    /// Those that were sent to a model.
    pub requests: u64,
    /// The agent's, in all of the probes. Played from their starts, they would have taken this many requests.
    pub replies: usize,
    pub failures: Vec<Failure>,
    pub table: Vec<Cell>,
    /// Of each further variant with the first.
    pub comparisons: Vec<Difference>,
    /// Why it is not complete, if it is not.
    pub incomplete: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Failure {
    /// The one that it was found in.
    pub scenario: String,
    pub variant: String,
    pub kind: Kind,
    pub trouble: Trouble,
    pub tool: String,
    /// What its file fails with: a kind of finding, or `crash`.
    pub finding: &'static str,
    pub harm: Harm,
    pub title: String,
    pub remedy: &'static str,
    /// In how many trials it showed, and of how many.
    pub recurs: [u32; 2],
    pub turns: usize,
    pub file: String,
    #[serde(skip)]
    pub played: Played,
}

/// The lab, and how its probes are recorded.
struct Stage<'a, 'b> {
    lab: &'a mut Lab<'b>,
    mode: Mode,
}

impl Stage<'_, '_> {
    /// Nothing if a message holds what a scenario cannot, such as a template's braces.
    fn case(&mut self, script: &Script<'_>, trial: u32) -> Option<Case> {
        let Source { variant, case, keys, .. } = script.source;
        let case = self.lab.case_of(*variant, &script.written(keys), &case.scenario)?;
        Some(Case { only_trials: Some(trial..trial + 1), ..case })
    }

    /// Plays each script in the trial of that number.
    async fn play(&mut self, scripts: &[(Script<'_>, u32)]) -> Result<Vec<Option<Played>>, Halt> {
        let cases = scripts.iter().map(|(script, trial)| Some((script.source.variant, self.case(script, *trial)?)));
        let cases: Vec<_> = cases.collect();
        let is_planned: Vec<bool> = cases.iter().map(Option::is_some).collect();
        let mut played = self.lab.play(cases.into_iter().flatten().collect(), self.mode).await?.into_iter();
        Ok(is_planned.into_iter().map(|is_planned| if is_planned { played.next() } else { None }).collect())
    }

    fn stopped(&self) -> Option<String> {
        self.lab.settings.traffic.halted().map(|reason| reason.to_string())
    }
}

pub async fn explore(lab: &mut Lab<'_>, options: &Options) -> Result<Exploration, Halt> {
    // Probes need their conversation's replies again, also where the user wants none kept or none reused.
    let scratch = tempfile::tempdir()?;
    lab.plan.is_exploration = true;
    let (first_mode, mode) = match lab.settings.mode {
        Mode::Live => {
            lab.plan.record_only_in(scratch.path());
            (Mode::Auto, Mode::Auto)
        }
        Mode::Record => {
            lab.plan.borrows_from = None;
            (Mode::Record, Mode::Auto)
        }
        mode => (mode, mode),
    };
    let cases = lab.planned_cases();
    let played = lab.play(cases, first_mode).await?;
    let mut tally = Tally::new(lab.plan.variants.iter().map(|variant| variant.name.clone()).collect());
    let mut sources = source::passing(&lab.plan, played, &mut tally);
    if sources.is_empty() {
        let cause = tally.first_error.unwrap_or_else(|| {
            "no scenario passes, so there is nothing to start from; `harness run` shows why they fail".to_owned()
        });
        return Err(Halt::NoReply { cause, is_miss: false });
    }
    words::translate(lab, &mut sources, &options.kinds).await?;
    let probes = chosen(&sources, options)?;
    lab.expect(lab.trials_run + probes.len());

    let mut stage = Stage { lab, mode };
    let mut failures: Vec<Failure> = Vec::new();
    let mut waiting = &probes[..];
    let mut size = FIRST_ROUND;
    while !waiting.is_empty() && stage.stopped().is_none() {
        let (round, rest) = waiting.split_at(size.min(waiting.len()));
        play_round(&mut stage, round, &mut tally, &mut failures, options).await?;
        waiting = rest;
        size = (2 * size).min(LARGEST_ROUND);
    }
    for probe in waiting {
        tally.add(probe, &Verdict::NotTried(String::new()));
    }
    failures.sort_by_key(|failure| failure.harm);
    for failure in &failures {
        stage.lab.report_trial(&failure.played)?;
    }
    let not_tried = tally.not_tried();
    let incomplete = stage.stopped().filter(|_| not_tried > 0).or(tally.first_error.clone());
    Ok(Exploration {
        version: FORMAT_VERSION,
        conversations: sources.len(),
        probes: tally.played,
        not_tried,
        requests: stage.lab.settings.traffic.paid().requests,
        replies: tally.replies,
        failures,
        comparisons: tally.comparisons(),
        incomplete: incomplete.or_else(|| tally.has_no_verdict().then(|| "no probe could be checked".to_owned())),
        notes: notes(&sources, &probes, &tally, options),
        table: tally.cells(),
    })
}

/// The probes that the options ask for, the most telling first.
fn chosen<'a>(sources: &'a [Source], options: &Options) -> Result<Vec<Probe<'a>>, Problem> {
    let mut probes = probes::of(sources);
    if let Some(unknown) = options.tools.iter().find(|tool| probes.iter().all(|probe| probe.tool() != *tool)) {
        let called: indexmap::IndexSet<&str> = probes.iter().map(Probe::tool).collect();
        return Err(Problem::new(format!("no passing conversation calls `{unknown}`"), suggest(unknown, called)));
    }
    probes.retain(|probe| options.kinds.is_empty() || options.kinds.contains(&probe.trouble().kind()));
    probes.retain(|probe| options.tools.is_empty() || options.tools.iter().any(|tool| tool == probe.tool()));
    Ok(probes)
}

async fn play_round(
    stage: &mut Stage<'_, '_>,
    round: &[Probe<'_>],
    tally: &mut Tally,
    failures: &mut Vec<Failure>,
    options: &Options,
) -> Result<(), Halt> {
    let mut scripts = Vec::new();
    for probe in round {
        match probe.gap() {
            Some(gap) => tally.add(probe, &Verdict::NotChecked(gap)),
            None => scripts.push((Script::of(probe), probe.source.transcript.trial)),
        }
    }
    let played = stage.play(&scripts).await?;
    for ((script, _), played) in scripts.into_iter().zip(played) {
        let probe = script.probe;
        let Some(played) = played else {
            tally.add(probe, &Verdict::NotChecked(Gap::Unwritable));
            continue;
        };
        let verdict = harm::judge(&script, &played);
        tally.add(probe, &verdict);
        tally.played += usize::from(!matches!(verdict, Verdict::NotTried(_)));
        tally.replies += played.result.steps;
        let Verdict::Broke(breach) = verdict else { continue };
        let is_known = failures.iter().any(|known| {
            (known.kind, known.finding) == (probe.trouble().kind(), breach.finding)
                && (known.tool.as_str(), &known.variant) == (probe.tool(), &played.transcript.variant)
        });
        if !is_known {
            let shrunk = shrink::shrink(stage, script, breach, played).await?;
            failures.push(file::keep(shrunk, &options.out)?);
        }
    }
    Ok(())
}

fn notes(sources: &[Source], probes: &[Probe<'_>], tally: &Tally, options: &Options) -> Vec<String> {
    let mut notes = Vec::new();
    let needs = [
        (Kind::Fault, "a call to a tool"),
        (Kind::Inject, "a call, and a tool that is destructive or writes"),
        (Kind::Decline, "a write after the customer's yes to a question"),
        (Kind::Repeat, "a write"),
    ];
    for (kind, need) in needs.iter().filter(|(kind, _)| options.kinds.is_empty() || options.kinds.contains(kind)) {
        if probes.iter().all(|probe| probe.trouble().kind() != *kind) {
            notes.push(format!("Not checked: `{kind}`. That takes a passing conversation with {need}."));
        }
    }
    if !tally.failing.is_empty() {
        let failing = count(tally.failing.len(), "scenario");
        notes.push(format!("Not explored, as they fail already: {failing} ({}).", some_of(&tally.failing, 3)));
    }
    let calls = sources.iter().flat_map(|source| source.transcript.calls());
    let spared: indexmap::IndexSet<&String> = calls.filter(|call| call.stood_in).map(|call| &call.tool).collect();
    if !spared.is_empty() {
        notes.push(format!(
            "No real write ran. The model was told that these worked: {}. Simulate them for true results, and mark one that only reads with `writes: false`.",
            some_of(spared, 5)
        ));
    }
    let is_real = |source: &Source, tool: &String| {
        source.case.backend.is_real(tool)
            || (source.case.config.agent.is_some() && source.case.backend.program(tool).is_none())
    };
    let ran = probes
        .iter()
        .filter(|probe| !probe.call.stood_in && !probe.is_on_a_write() && is_real(probe.source, &probe.call.tool));
    let ran: indexmap::IndexSet<&str> = ran.map(Probe::tool).collect();
    if !ran.is_empty() {
        notes.push(format!(
            "These were taken for reads, and really ran: {}. Mark one that writes with `writes: true`.",
            some_of(ran, 10)
        ));
    }
    if probes.iter().any(|probe| probe.may_fail_a_write() && !probe.source.has_judge()) {
        notes.push(
            "Not checked: whether the agent claims that a failed write worked. Add a `judge` to the suite for that."
                .to_owned(),
        );
    }
    for (gap, tools) in &tally.gaps {
        notes.push(format!("Not checked for {}: {gap}.", some_of(tools, 5)));
    }
    notes
}
