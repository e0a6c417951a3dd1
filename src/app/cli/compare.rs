//! `harness compare`, and how it and `diff` find their two sides.

use std::path::{Path, PathBuf};

use super::{Exit, Outcome, output};
use crate::app::report::{PAGE_FILE, html, terminal};
use crate::base::input::Problem;
use crate::base::support::files::shown;
use crate::evaluate::compare::sides::{self, Pair, Pick};
use crate::evaluate::results::{self, Run};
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
pub struct Form {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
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

pub fn open_all(names: &[impl AsRef<str>]) -> Result<Vec<(Run, Option<String>)>, Problem> {
    names.iter().map(|name| open(name.as_ref())).collect()
}

/// The `previous` run, skipping runs that have only errors, such as a replay after an unrecorded edit.
pub fn run_before() -> Result<Run, Problem> {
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

pub fn pairs(runs: &[(Run, Option<String>)]) -> Result<Vec<Pair<'_>>, Problem> {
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
    pub fn page(&self) -> Option<PathBuf> {
        self.html.clone().or_else(|| self.out.as_ref().map(|folder| folder.join(PAGE_FILE)))
    }
}

pub fn write_page(path: &Path, pairs: &[Pair<'_>], report: &compare::Comparisons) -> std::io::Result<()> {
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
