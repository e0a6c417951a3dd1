//! `harness accept`.

use std::path::PathBuf;

use indexmap::IndexSet;

use super::{Exit, Outcome, output};
use crate::app::workflow::accept::{self, Acceptance, Accepted};
use crate::base::input::Problem;
use crate::base::support::files::shown;
use crate::base::support::text::{count, some_of};
use crate::evaluate::results::{BASELINE_FILE, Run};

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
    let run = Run::open(&arguments.run)?;
    let folder = shown(&run.folder);
    let refuse = |why: &str, kind: &str, cases: IndexSet<String>, remedy: &str| {
        output::problems(
            &Problem::new(format!("{why} ({kind} in {}); nothing was written", some_of(cases, 5)), remedy).into(),
        );
    };
    match accept::accept(run, &arguments.variants, arguments.out.as_deref())? {
        Acceptance::Unconfirmed(cases) => {
            let remedy = "mend the agent, use `confirmation: gate`, or accept other variants with --variant";
            refuse("a destructive call without consent can never be accepted", "unconfirmed", cases, remedy);
            Ok(Exit::Failed)
        }
        Acceptance::Incomplete(cases) => {
            refuse(
                "a trial that ended in an error says nothing about the agent",
                "error",
                cases,
                "run again until it is complete",
            );
            Ok(Exit::Incomplete)
        }
        Acceptance::Written(Accepted { path, scenarios, failing, newly_failing, kept, not_named_in }) => {
            let kept = if kept > 0 {
                format!("; {kept} of other scenarios or variants kept as they were")
            } else {
                String::new()
            };
            let accepted = format!("{}, {failing} of them known to fail{kept}", count(scenarios, "scenario"));
            output::say(&format!("wrote {} from {folder}: {accepted}", shown(&path)))?;
            if !newly_failing.is_empty() {
                output::say(&format!("these passed before, and may now fail: {}", some_of(newly_failing, 10)))?;
            }
            if let Some(suite) = not_named_in {
                output::say(&format!("to use it, add this line to {suite}:\n  baseline: {BASELINE_FILE}"))?;
            }
            Ok(Exit::Passed)
        }
    }
}
