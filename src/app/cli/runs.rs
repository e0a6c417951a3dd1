//! `harness show`, `report` and `merge`: commands on finished runs.

use std::path::PathBuf;

use super::{Exit, Outcome, output};
use crate::app::report::{self, PAGE_FILE, terminal};
use crate::app::workflow;
use crate::base::input::Problem;
use crate::base::support::files::shown;
use crate::base::support::text::{count, suggest};
use crate::engine::plan;
use crate::evaluate::results::Run;
use crate::evaluate::score::{Status, TrialResult};

#[derive(clap::Args)]
#[command(
    allow_missing_positional = true,
    after_help = "Examples:\n  harness show cancel/declined\n  harness show previous cancel/declined --variant terse --trial 2"
)]
pub struct Show {
    /// A run's folder, `latest` or `previous`
    #[arg(default_value = "latest")]
    run: String,
    /// A scenario's id, its file, or a glob
    scenario: String,
    /// Only this variant
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Only this trial [default: one for each distinct behaviour]
    #[arg(long, value_name = "N")]
    trial: Option<u32>,
    /// Print each tool's whole schema
    #[arg(long)]
    schemas: bool,
}

pub fn show(arguments: &Show) -> Outcome {
    let (run, variant) = super::compare::open(&arguments.run)?;
    let all = &run.results.trials;
    let wanted = arguments.scenario.as_str();
    let variant = arguments.variant.as_ref().or(variant.as_ref());
    let is_exact = all.iter().any(|trial| trial.scenario == wanted);
    let is_named = |trial: &TrialResult| {
        if is_exact {
            return trial.scenario == wanted;
        }
        plan::filter_picks(wanted, &trial.scenario)
            || trial.file == shown(wanted.as_ref())
            || trial.scenario.ends_with(&format!("/{wanted}"))
    };
    if !all.iter().any(is_named) {
        let ids: indexmap::IndexSet<&str> = all.iter().map(|trial| trial.scenario.as_str()).collect();
        return Err(
            Problem::new(format!("{} has no scenario `{wanted}`", shown(&run.folder)), suggest(wanted, ids)).into()
        );
    }
    let is_picked = |trial: &TrialResult| {
        variant.is_none_or(|name| *name == trial.variant) && arguments.trial.is_none_or(|number| number == trial.trial)
    };
    let mut alike: indexmap::IndexMap<_, Vec<usize>> = Default::default();
    for (position, trial) in all.iter().enumerate().filter(|(_, trial)| is_named(trial) && is_picked(trial)) {
        alike.entry((&trial.scenario, &trial.variant, trial.conduct())).or_default().push(position);
    }
    if alike.is_empty() {
        let there = all
            .iter()
            .filter(|trial| is_named(trial))
            .map(|trial| format!("--variant {} --trial {}", trial.variant, trial.trial));
        return Err(Problem::new(
            format!("`{wanted}` has no such variant or trial"),
            format!("try {}", crate::base::support::text::some_of(there, 4)),
        )
        .into());
    }
    let mut transcripts = run.transcripts()?;
    let mut groups: Vec<&Vec<usize>> = alike.values().collect();
    groups.sort_by_key(|group| (&all[group[0]].scenario, all[group[0]].status == Status::Passed));
    let mut last_prompts = String::new();
    for (index, group) in groups.into_iter().enumerate() {
        let gap = if index > 0 { "\n" } else { "" };
        let transcript = transcripts.get(group[0])?;
        let prompts = terminal::prompts(&transcript.setup, arguments.schemas);
        let new_prompts = if prompts == last_prompts { "" } else { &prompts };
        output::print(&format!("{gap}{new_prompts}{}", terminal::conversation(&transcript, &all[group[0]])))?;
        last_prompts = prompts;
        if group.len() > 1 {
            output::say(&format!("\n{} behaved the same; --trial N shows one", count(group.len() - 1, "other trial")))?;
        }
    }
    Ok(Exit::Passed)
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  harness report --open\n  harness report previous")]
pub struct Rebuild {
    /// A run's folder, `latest` or `previous`
    #[arg(default_value = "latest")]
    run: String,
    /// Open the page in a browser
    #[arg(long)]
    open: bool,
}

pub fn report(arguments: &Rebuild) -> Outcome {
    let run = Run::open(&arguments.run)?;
    run.transcripts()?;
    report::write_all(&run)?;
    let page = run.folder.join(PAGE_FILE);
    output::say(&shown(&page))?;
    if arguments.open
        && let Err(error) = open::that_detached(std::path::absolute(&page)?)
    {
        output::note(&format!("no browser could be started ({error}); open the file yourself"));
    }
    Ok(Exit::Passed)
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  harness merge shard-1 shard-2 shard-3 --out reports/all")]
pub struct Merge {
    /// Each shard's folder
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// Where to write the whole run
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn merge(arguments: &Merge) -> Outcome {
    let run = workflow::merge::merge(&arguments.runs, &arguments.out)?;
    output::publish(&run, false)?;
    Ok(Exit::of(&run.results))
}
