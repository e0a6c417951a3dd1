//! `harness compare` and `harness diff`.

use std::path::{Path, PathBuf};

use super::{Exit, Outcome, output};
use crate::app::report::{PAGE_FILE, html, terminal};
use crate::base::input::{FORMAT_VERSION, Problem};
use crate::base::support::files::shown;
use crate::engine::plan;
use crate::evaluate::compare::sides::{self, Pair, Pick};
use crate::evaluate::results::{self, Readers, Run};
use crate::evaluate::score::Status;
use crate::evaluate::{compare, diff};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness compare latest                  each variant against the first\n  harness compare previous latest\n  harness compare latest:terse latest:no-rules --json"
)]
pub struct Compare {
    /// One run, to compare its variants; or two runs, each a folder, `latest` or `previous`
    #[arg(num_args = 0..=2, value_name = "RUN[:VARIANT]")]
    runs: Vec<String>,
    #[command(flatten)]
    form: Form,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness diff                            the last two runs\n  harness diff latest:default latest:terse --filter 'cancel/*'\n\nExit codes: 0 the same behaviour, 1 it differs, 2 bad usage."
)]
pub struct Diff {
    /// Two runs or variants [default: previous latest]; or one run, to diff its variants
    #[arg(num_args = 0..=2, value_name = "RUN[:VARIANT]")]
    runs: Vec<String>,
    /// Only scenarios with this id, in this folder or matching this glob; repeatable
    #[arg(long = "filter", value_name = "GLOB")]
    filters: Vec<String>,
    #[command(flatten)]
    form: Form,
}

#[derive(clap::Args)]
struct Form {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write the HTML report of the two sides to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write it as report.html in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "html")]
    out: Option<PathBuf>,
}

/// Opens `RUN` or `RUN:VARIANT`. A folder with a colon in its name is taken whole.
pub fn open(name: &str) -> Result<(Run, Option<String>), Problem> {
    if let Some((run, variant)) = name.rsplit_once(':')
        && results::locate(name).is_err()
    {
        return Ok((Run::open(run)?, Some(variant.to_owned())));
    }
    Ok((Run::open(name)?, None))
}

fn open_all(names: &[impl AsRef<str>]) -> Result<Vec<(Run, Option<String>)>, Problem> {
    names.iter().map(|name| open(name.as_ref())).collect()
}

/// The `previous` run, skipping runs that have only errors, such as a replay after an unrecorded edit.
fn run_before() -> Result<Run, Problem> {
    let has_verdicts = |run: &Run| run.results.trials.iter().any(|trial| trial.status != Status::Error);
    let previous = Run::open("previous")?;
    if has_verdicts(&previous) {
        return Ok(previous);
    }
    let mut earlier = results::newest_first().skip(2).filter_map(|folder| Run::open(folder.to_str()?).ok());
    let Some(run) = earlier.find(has_verdicts) else { return Ok(previous) };
    output::note(&format!("the previous run has only errors, so {} stands in for it", shown(&run.folder)));
    Ok(run)
}

fn pairs(runs: &[(Run, Option<String>)]) -> Result<Vec<Pair<'_>>, Problem> {
    let picks: Vec<Pick<'_>> = runs.iter().map(|(run, variant)| Pick { run, variant: variant.as_deref() }).collect();
    match picks[..] {
        [a, b] => sides::between(a, b),
        [Pick { run, .. }] if run.results.variants.len() < 2 => {
            let remedy = "give two runs, such as `previous latest`, or run several variants with --all-variants";
            Err(Problem::new(format!("{} has only one variant", shown(&run.folder)), remedy))
        }
        [one @ Pick { run, variant: Some(_) }] => {
            sides::between(Pick { run, variant: run.results.variants.keys().next().map(String::as_str) }, one)
        }
        _ => Ok(picks.iter().flat_map(|pick| sides::within(pick.run)).collect()),
    }
}

impl Form {
    fn page(&self) -> Option<PathBuf> {
        self.html.clone().or_else(|| self.out.as_ref().map(|folder| folder.join(PAGE_FILE)))
    }
}

fn write_page(path: &Path, pairs: &[Pair<'_>], report: &compare::Comparisons) -> std::io::Result<()> {
    let columns: indexmap::IndexMap<_, _> = pairs.iter().flatten().map(|side| (&side.label, side.clone())).collect();
    html::write(path, &columns.into_values().collect::<Vec<_>>(), pairs, report)?;
    output::note(&format!("wrote {}", shown(path)));
    Ok(())
}

pub fn compare(arguments: &Compare) -> Outcome {
    let mut runs = if arguments.runs.is_empty() { open_all(&["latest"]) } else { open_all(&arguments.runs) }?;
    if arguments.runs.is_empty() && runs[0].0.results.variants.len() < 2 {
        runs.insert(0, (run_before()?, None));
    }
    if arguments.form.page().is_some() {
        runs.iter_mut().try_for_each(|(run, _)| diff::complete(run))?;
    }
    let pairs = pairs(&runs)?;
    let report = compare::compare(&pairs);
    if let Some(path) = arguments.form.page() {
        write_page(&path, &pairs, &report)?;
    }
    if arguments.form.json {
        output::print_json(&report)?;
    } else {
        output::print(terminal::comparison(&report, true).trim_start_matches('\n'))?;
    }
    Ok(Exit::Passed)
}

pub fn diff(arguments: &Diff) -> Outcome {
    let mut runs = if arguments.runs.is_empty() {
        vec![(run_before()?, None), open("latest")?]
    } else {
        open_all(&arguments.runs)?
    };
    runs.iter_mut().try_for_each(|(run, _)| diff::complete(run))?;
    let pairs = pairs(&runs)?;
    let picks = |scenario: &str| {
        arguments.filters.is_empty() || arguments.filters.iter().any(|filter| plan::filter_picks(filter, scenario))
    };
    let mut readers = Readers::default();
    let diffs =
        pairs.iter().map(|pair| diff::diff(pair, &picks, usize::MAX, &mut readers)).collect::<Result<Vec<_>, _>>()?;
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
        write_page(&path, &pairs, &compare::compare(&pairs))?;
    }
    if arguments.form.json {
        output::print_json(&serde_json::json!({"version": FORMAT_VERSION, "differs": differs, "diffs": diffs}))?;
    } else {
        output::print(
            &diffs
                .iter()
                .map(|diff| terminal::difference(diff, !arguments.filters.is_empty()))
                .collect::<Vec<_>>()
                .join("\n"),
        )?;
    }
    Ok(if differs { Exit::Failed } else { Exit::Passed })
}
