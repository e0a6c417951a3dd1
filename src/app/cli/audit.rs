//! `harness audit`.

use std::path::PathBuf;
use std::sync::Arc;

use super::options::paths_or_default;
use super::{Exit, Outcome, output};
use crate::app::audit;
use crate::app::report::terminal;
use crate::engine::plan::Selection;
use crate::engine::{plan, run};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness audit scenarios/\n  harness audit --filter 'cancel/*' --all\n\nNo model is asked. No real tool runs.\nExit codes: 0, or under --strict 1 for a hole and 3 for a scenario that could not be audited."
)]
pub struct Arguments {
    /// Scenario files or folders [default: scenarios/ if it exists, else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Audit under this variant instead of `default`
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Only scenarios with this id, in this folder or matching this glob; repeatable
    #[arg(long = "filter", value_name = "GLOB")]
    filters: Vec<String>,
    /// Only scenarios with this tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Show every hole with its conversation
    #[arg(long)]
    all: bool,
    /// Exit with 1 if there is a hole
    #[arg(long)]
    strict: bool,
    /// Also write an HTML report in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn audit(arguments: &Arguments) -> Outcome {
    let plan = plan::load(&Selection {
        paths: paths_or_default(&arguments.paths),
        variants: arguments.variant.iter().cloned().collect(),
        filters: arguments.filters.clone(),
        tags: arguments.tags.clone(),
        ..Selection::default()
    })?;
    output::notes(&plan.notes);
    let audit = run::runtime()?.block_on(audit::audit(Arc::new(plan)))?;
    if let Some(folder) = &arguments.out {
        let run = crate::app::workflow::experiment::keep_audit(&audit, folder)?;
        crate::app::report::write_all(&run)?;
    }
    if arguments.json {
        output::print_json(&audit)?;
    } else {
        output::print(&terminal::audit(&audit, arguments.all))?;
    }
    Ok(match (arguments.strict, audit.holes(), audit.not_audited()) {
        _ if audit.not_reached > 0 => Exit::Interrupted,
        (true, 1.., _) => Exit::Failed,
        (true, _, 1..) => Exit::Incomplete,
        _ => Exit::Passed,
    })
}
