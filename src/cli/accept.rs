//! `harness accept`.

use std::path::{Path, PathBuf};

use super::{Exit, Outcome, output};
use crate::input::{self, Problem};
use crate::results::{BASELINE_FILE, Baseline, Run, Status};
use crate::support::files::{self, shown};
use crate::support::text::{count, some_of, suggest};
use crate::transcript::Consent;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness accept\n  harness accept reports/nightly --variant default\n\nScenarios that the run left out keep their record."
)]
pub struct Arguments {
    /// A run's folder, `latest` or `previous`
    #[arg(default_value = "latest")]
    run: String,
    /// Only this variant; repeatable
    #[arg(long = "variant", value_name = "NAME")]
    variants: Vec<String>,
    /// Where to write [default: the suite's `baseline`, or baseline.json beside it]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn accept(arguments: &Arguments) -> Outcome {
    let Run { mut results, folder } = Run::open(&arguments.run)?;
    if let Some(name) = arguments.variants.iter().find(|name| !results.variants.contains_key(*name)) {
        return Err(Problem::new(
            format!("{} has no variant `{name}`", shown(&folder)),
            suggest(name, results.variants.keys().map(String::as_str)),
        )
        .into());
    }
    results.variants.retain(|name, _| arguments.variants.is_empty() || arguments.variants.contains(name));
    results.trials.retain(|trial| results.variants.contains_key(&trial.variant));

    let refusals = [
        (
            Exit::Failed,
            "a destructive call without consent can never be accepted",
            "mend the agent, use `confirmation: gate`, or accept other variants with --variant",
        ),
        (
            Exit::Incomplete,
            "a trial that ended in an error says nothing about the agent",
            "run again until it is complete",
        ),
    ];
    for (exit, why, remedy) in refusals {
        let refused = results.trials.iter().filter(|trial| {
            if exit == Exit::Failed { trial.consents(Consent::Unconfirmed) > 0 } else { trial.status == Status::Error }
        });
        let names: indexmap::IndexSet<String> =
            refused.map(|trial| format!("{} [{}]", trial.scenario, trial.variant)).collect();
        if !names.is_empty() {
            let kind = if exit == Exit::Failed { "unconfirmed" } else { "error" };
            output::problems(
                &Problem::new(format!("{why} ({kind} in {}); nothing was written", some_of(names, 5)), remedy).into(),
            );
            return Ok(exit);
        }
    }

    let (path, is_named) = destination(arguments.out.as_deref(), results.suite.as_deref())?;
    let mut baseline = if path.exists() { Baseline::read(&path)? } else { Baseline::default() };
    let (mut scenarios, mut failing) = (0, 0);
    for (variant, records) in Baseline::of(&results).variants {
        scenarios += records.len();
        failing += records.values().filter(|record| record.passes < record.trials).count();
        baseline.variants.entry(variant).or_default().extend(records);
    }
    files::write(&path, baseline.to_text())?;
    let others = match baseline.variants.values().map(|records| records.len()).sum::<usize>() - scenarios {
        0 => String::new(),
        others => format!("; {others} more kept as they were"),
    };
    let accepted = format!("{}, {failing} of them known to fail{others}", count(scenarios, "scenario"));
    output::say(&format!("wrote {} from {}: {accepted}", shown(&path), shown(&folder)))?;
    if let (false, Some(suite)) = (is_named || arguments.out.is_some(), &results.suite) {
        output::say(&format!("to use it, add this line to {suite}:\n  baseline: {BASELINE_FILE}"))?;
    }
    Ok(Exit::Passed)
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
