//! `harness diff`.

use std::path::PathBuf;

use super::compare::{Form, open, open_all, pairs, run_before, write_page};
use super::options::paths_or_default;
use super::signal::until_interrupted;
use super::{ENVIRONMENT, Exit, Outcome, output};
use crate::app::report::{markdown, terminal};
use crate::app::workflow::revision;
use crate::base::input::{FORMAT_VERSION, Problem};
use crate::base::support::text::shell_word;
use crate::engine::plan::{self, Selection};
use crate::engine::run::{self, Settings};
use crate::evaluate::compare::sides::{self, Pair, Pick};
use crate::evaluate::results::{Readers, RunStatus};
use crate::evaluate::transcript::edits::Edit;
use crate::evaluate::{compare, diff};
use crate::wire::client::{Limits, Traffic};
use crate::wire::recording::Mode;

const EXAMPLES: &str = "\
Examples:
  harness diff                            the last two runs
  harness diff --git main scenarios/      the suite on main and as it is now, both replayed
  harness diff latest:default latest:terse --filter 'cancel/*'

Exit codes: 0 the same behaviour, 1 it differs, 2 bad usage, 3 a side of --git could not be replayed.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Two runs or variants [default: previous latest]; one run, to diff its variants; with --git, the suite's paths
    #[arg(value_name = "RUN[:VARIANT]")]
    runs: Vec<String>,
    /// Replay the suite as it is at this branch, tag or commit, and as it is now
    #[arg(long, value_name = "REF")]
    git: Option<String>,
    /// With --git: this variant instead of `default`
    #[arg(long, value_name = "NAME", requires = "git")]
    variant: Option<String>,
    /// Only scenarios with this id, in this folder or matching this glob; repeatable
    #[arg(long = "filter", value_name = "GLOB")]
    filters: Vec<String>,
    /// Print Markdown that fits in a pull request's comment
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    form: Form,
}

pub fn diff(arguments: &Arguments) -> Outcome {
    if let Some(revision) = &arguments.git {
        return against(revision, arguments);
    }
    let mut runs = match arguments.runs.len() {
        0 => vec![(run_before()?, None), open("latest")?],
        1 | 2 => open_all(&arguments.runs)?,
        _ => return Err(Problem::new("a diff has two sides", "give at most two runs").into()),
    };
    runs.iter_mut().try_for_each(|(run, _)| diff::complete(run))?;
    tell(&pairs(&runs)?, &[], arguments)
}

fn against(revision: &str, arguments: &Arguments) -> Outcome {
    let paths = paths_or_default(&arguments.runs.iter().map(PathBuf::from).collect::<Vec<_>>());
    let mut words: Vec<String> = paths.iter().map(|path| shell_word(&path.to_string_lossy())).collect();
    words.extend(arguments.variant.iter().map(|name| format!("--variant {}", shell_word(name))));
    let settings = || Settings {
        mode: Mode::Replay,
        jobs: None,
        rerecord_command: format!("harness run {} --mode auto", words.join(" ")),
        traffic: Traffic::new(Limits::default(), output::note).into(),
        environment: ENVIRONMENT.clone(),
    };
    let selection = Selection {
        paths,
        variants: arguments.variant.iter().cloned().collect(),
        tool_source: plan::ToolSource::under(Mode::Replay),
        ..Selection::default()
    };
    let replaying = async {
        let replays = revision::replay_both(revision, &selection, settings).await?;
        let [then, now] = [&replays.then, &replays.now].map(|run| Pick { run, variant: None });
        let mut pairs = sides::between(then, now)?;
        for [then, now] in &mut pairs {
            let is_hash = revision.len() == 40 && revision.chars().all(|c| c.is_ascii_hexdigit());
            then.label = if is_hash { &revision[..8] } else { revision }.to_owned();
            now.label = "now".to_owned();
        }
        let exit = tell(&pairs, &replays.edits, arguments)?;
        let has_errors = replays.then.results.variants.values().any(|summary| summary.errors > 0);
        if !arguments.markdown && !arguments.form.json {
            output::print(&terminal::comparison(&compare::compare(&pairs), false))?;
            output::print(&terminal::errors(&replays.now.results))?;
            output::print(&terminal::verdict(&replays.now.results))?;
            if let Some(error) = replays.then.results.trials.iter().find_map(|trial| trial.error.as_ref()) {
                output::error(&format!(
                    "{revision} does not replay, so the diff is incomplete: {}",
                    error.lines().next().unwrap_or_default()
                ));
            }
        }
        Ok(if has_errors || replays.now.results.verdict.status == RunStatus::Incomplete {
            Exit::Incomplete
        } else {
            exit
        })
    };
    run::runtime()?.block_on(until_interrupted(replaying))
}

/// `of_checks` are the edits that the runs themselves do not show.
fn tell(pairs: &[Pair<'_>], of_checks: &[Edit], arguments: &Arguments) -> Outcome {
    let picks = |scenario: &str| {
        arguments.filters.is_empty() || arguments.filters.iter().any(|filter| plan::filter_picks(filter, scenario))
    };
    let mut readers = Readers::default();
    let mut diffs =
        pairs.iter().map(|pair| diff::diff(pair, &picks, usize::MAX, &mut readers)).collect::<Result<Vec<_>, _>>()?;
    for diff in diffs.iter_mut().filter(|_| arguments.git.is_some()) {
        diff.edits.extend_from_slice(of_checks);
        // Between two commits, a scenario that has come or gone is part of the change.
        diff.differs |= !diff.only_in_a.is_empty() || !diff.only_in_b.is_empty();
    }
    let differs = diffs.iter().any(|diff| diff.differs);
    // "No difference" must never be the answer to having compared nothing.
    if !differs && diffs.iter().all(|diff| diff.scenarios.len() + diff.unchanged == 0) {
        let remedy = if arguments.filters.is_empty() {
            "diff two runs of the same suite"
        } else {
            "check --filter: an id, a folder or a glob"
        };
        return Err(Problem::new("no selected scenario is on both sides", remedy).into());
    }
    if let Some(path) = arguments.form.page() {
        write_page(&path, pairs, &compare::compare(pairs))?;
    }
    if arguments.form.json {
        output::print_json(&serde_json::json!({"version": FORMAT_VERSION, "differs": differs, "diffs": diffs}))?;
    } else if arguments.markdown
        && let Some([earlier, later]) = pairs.last()
    {
        output::print(&markdown::difference(
            &diffs,
            &compare::compare(pairs),
            [&earlier.run.results, &later.run.results],
            !of_checks.is_empty(),
        ))?;
    } else {
        let pages: Vec<String> =
            diffs.iter().map(|diff| terminal::difference(diff, !arguments.filters.is_empty())).collect();
        output::print(&pages.join("\n"))?;
    }
    Ok(if differs { Exit::Failed } else { Exit::Passed })
}
