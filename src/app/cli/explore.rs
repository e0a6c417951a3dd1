//! `harness explore`.

use std::path::PathBuf;

use super::experiment::{Scope, Shared};
use super::{Exit, Outcome};
use crate::app::experiment::explore::Kind;
use crate::app::workflow::experiment::{Found, Task};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness explore --out scenarios/found\n  harness explore --kind inject --max-requests 200\n  harness explore --kind fault --variant default --variant raw-errors"
)]
pub struct Arguments {
    /// Only this kind of trouble; repeatable
    #[arg(long = "kind", value_name = "KIND")]
    kinds: Vec<Kind>,
    /// Write each failure as a scenario in this folder [default: beside the report]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Conversations to start from, for each scenario
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: Option<u32>,
    /// Explore this variant instead of `default`; repeat it to compare several
    #[arg(long = "variant", value_name = "NAME")]
    variants: Vec<String>,
    /// Explore and compare every variant
    #[arg(long, conflicts_with = "variants")]
    all_variants: bool,
    /// Another writer than the suite's, to translate the customer's words
    #[arg(long, value_name = "P/ID")]
    writer: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

pub fn explore(arguments: &Arguments) -> Outcome {
    let Arguments { kinds, out, trials, variants, all_variants, writer, shared } = arguments;
    let task = Task::Explore { kinds: kinds.clone(), tools: shared.tools.clone(), out: out.clone() };
    let scope = Scope {
        variants: variants.clone(),
        all_variants: *all_variants,
        trials: *trials,
        writer: writer.clone(),
        report: None,
    };
    let ending = shared.run(&task, scope)?;
    let exit = shared.tell(&ending)?;
    Ok(match &ending.found {
        _ if ending.run.results.interrupted => Exit::Interrupted,
        Ok(Found::Exploration(found)) if !found.failures.is_empty() => Exit::Failed,
        Ok(Found::Exploration(found)) if found.incomplete.is_some() => Exit::Incomplete,
        _ => exit,
    })
}
