//! Makes a run the baseline.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::Error;
use crate::base::input::{self, Problem};
use crate::base::support::files::{self, shown};
use crate::base::support::text::suggest;
use crate::evaluate::results::{BASELINE_FILE, Baseline, Run};
use crate::evaluate::score::{Status, TrialResult};
use crate::evaluate::transcript::Consent;

pub enum Acceptance {
    Written(Accepted),
    /// Nothing was written, because of these "scenario [variant]"s.
    Unconfirmed(IndexSet<String>),
    Incomplete(IndexSet<String>),
}

pub struct Accepted {
    pub path: PathBuf,
    pub scenarios: usize,
    pub failing: usize,
    /// Those of them that had passed every trial.
    pub newly_failing: Vec<String>,
    /// Records that the run left out, and that stay as they were.
    pub kept: usize,
    /// The suite's file, if it does not name a baseline yet.
    pub not_named_in: Option<String>,
}

/// Without `variants`, all of the run's are accepted.
pub fn accept(run: Run, variants: &[String], out: Option<&Path>) -> Result<Acceptance, Error> {
    let Run { mut results, folder } = run;
    if results.experiment.is_some() {
        return Err(Problem::new(
            format!("{} is an experiment, and no run of the suite", shown(&folder)),
            "accept the result of `harness run`",
        )
        .into());
    }
    if let Some(name) = variants.iter().find(|name| !results.variants.contains_key(*name)) {
        let remedy = suggest(name, results.variants.keys().map(String::as_str));
        return Err(Problem::new(format!("{} has no variant `{name}`", shown(&folder)), remedy).into());
    }
    results.variants.retain(|name, _| variants.is_empty() || variants.contains(name));
    results.trials.retain(|trial| results.variants.contains_key(&trial.variant));
    let cases_where = |test: fn(&&TrialResult) -> bool| {
        let names: IndexSet<String> =
            results.trials.iter().filter(test).map(|trial| format!("{} [{}]", trial.scenario, trial.variant)).collect();
        Some(names).filter(|names| !names.is_empty())
    };
    if let Some(names) = cases_where(|trial| trial.consents(Consent::Unconfirmed) > 0) {
        return Ok(Acceptance::Unconfirmed(names));
    }
    if let Some(names) = cases_where(|trial| trial.status == Status::Error) {
        return Ok(Acceptance::Incomplete(names));
    }
    let (path, is_named) = destination(out, results.suite.as_deref())?;
    let mut baseline = if path.exists() { Baseline::read(&path)? } else { Baseline::default() };
    let mut scenarios = 0;
    let mut failing = 0;
    let mut newly_failing = Vec::new();
    for (variant, records) in Baseline::of(&results).variants {
        let known = baseline.variants.entry(variant.clone()).or_default();
        scenarios += records.len();
        for (scenario, _) in records.iter().filter(|(_, record)| record.passes < record.trials) {
            failing += 1;
            if known.get(scenario).is_some_and(|before| before.passes == before.trials) {
                newly_failing.push(format!("{scenario} [{variant}]"));
            }
        }
        known.extend(records);
    }
    files::write(&path, baseline.to_text())?;
    let kept = baseline.variants.values().map(|records| records.len()).sum::<usize>() - scenarios;
    let not_named_in = if is_named || out.is_some() { None } else { results.suite };
    Ok(Acceptance::Written(Accepted { path, scenarios, failing, newly_failing, kept, not_named_in }))
}

/// The file, and whether the suite names it.
fn destination(out: Option<&Path>, suite: Option<&str>) -> Result<(PathBuf, bool), Problem> {
    match (out, suite.map(Path::new)) {
        (Some(out), _) => Ok((out.to_owned(), false)),
        (None, Some(suite)) if suite.is_file() => {
            let (settings, at) = input::read(suite)?;
            let named = settings["baseline"].as_str();
            Ok((at.resolve(named.unwrap_or(BASELINE_FILE)), named.is_some()))
        }
        (None, Some(suite)) => Err(Problem::new(
            format!("the run's suite, {}, is not here", shown(suite)),
            "accept from the folder that the run started in, or give --out FILE",
        )),
        (None, None) => Err(Problem::new("this run has no suite to keep a baseline with", "give --out FILE")),
    }
}
