//! Removes the recorded replies that a whole suite does not ask for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Error;
use crate::base::input::Problem;
use crate::base::support::files::{folder_of, shown};
use crate::base::support::text::shell_word;
use crate::engine::plan::{self, Case, Plan, Selection};
use crate::engine::run::{self, Finished};
use crate::engine::suite;
use crate::evaluate::results::Results;
use crate::wire::recording::{self, Mode, Pruned, Store, Used};

/// Also returns the folder of the recordings. `path` is any in the suite.
pub async fn prune(path: &Path, dry_run: bool) -> Result<(Pruned, PathBuf), Error> {
    let paths = vec![folder_of(&suite::find_suite(path)?).to_owned()];
    let mut plan = plan::load(&Selection { paths, all_variants: true, ..Selection::default() })?;
    let has_server = |case: &Case| case.backend.server.as_ref().is_some_and(|server| server.runs_in_every_mode());
    if plan.cases().any(|(_, case)| case.replay_runs_code() || has_server(case)) {
        let folder = shell_word(&shown(folder_of(&plan.suite_file)));
        let remedy = format!("run `harness run {folder} --all-variants --prune`, which runs them as any run does");
        return Err(Problem::new("this suite has real tools, which a replay would run", remedy).into());
    }
    if !dry_run {
        Store::new(&plan.recordings).fold_journals()?;
    }
    let trials = recording::recorded_trials(&plan.recordings)?;
    for variant in &mut plan.variants {
        variant.trials = trials;
    }
    let plan = Arc::new(plan);
    let observe = |Finished { transcript, requests, error, .. }: Finished<'_>| {
        (transcript.variant, transcript.scenario, transcript.trial, requests, error)
    };
    let mut used = Used::new();
    let mut stale = HashSet::new();
    for (variant, scenario, trial, requests, error) in run::replay(plan.clone(), observe).await? {
        match error {
            Some(error) if error.recording_miss().is_none() => {
                let message = format!("nothing was removed, because {scenario} cannot be replayed: {error}");
                return Err(Problem::new(message, "mend that first").into());
            }
            // Later trials may never have been recorded, but a first one that misses is waiting to be.
            Some(_) if trial == 1 => drop(stale.insert((variant, scenario.clone()))),
            _ => {}
        }
        used.entry(scenario).or_default().extend(requests);
    }
    // Undoing an edit would need a stale recording's replies again.
    let is_stale = |variant: &str, scenario: &str, _| stale.contains(&(variant.to_owned(), scenario.to_owned()));
    Ok((remove_unused(&plan, &used, &is_stale, dry_run)?, plan.recordings.clone()))
}

/// Why `--prune` cannot go with this run.
pub fn check_run(plan: &Plan, mode: Mode) -> Result<(), Problem> {
    if !plan.is_whole {
        return Err(Problem::new(
            "--prune needs a run of the whole suite",
            "drop the filter, tag or shard, and give the suite's folder",
        ));
    }
    if mode == Mode::Live {
        return Err(Problem::new(
            "--mode live uses no recording, so --prune would remove them all",
            "use another mode",
        ));
    }
    Ok(())
}

/// The variants, the later trials and the scenarios with an error that the run did not get through keep their replies.
pub fn after_run(plan: &Plan, used: &Used, results: &Results) -> std::io::Result<Pruned> {
    let errors = results.trials.iter().filter(|trial| trial.error.is_some());
    let unfinished: HashSet<(&str, &str)> =
        errors.map(|trial| (trial.variant.as_str(), trial.scenario.as_str())).collect();
    let is_spared =
        |variant: &str, scenario: &str, trial: u32| match plan.variants.iter().find(|ran| ran.name == variant) {
            Some(ran) => {
                (trial > ran.trials && used.contains_key(scenario)) || unfinished.contains(&(variant, scenario))
            }
            None => plan.variant_names.iter().any(|name| name == variant),
        };
    remove_unused(plan, used, &is_spared, false)
}

fn remove_unused(
    plan: &Plan,
    used: &Used,
    is_spared: &dyn Fn(&str, &str, u32) -> bool,
    dry_run: bool,
) -> std::io::Result<Pruned> {
    let current: HashSet<(&str, &str)> =
        plan.cases().map(|(variant, case)| (variant.name.as_str(), case.scenario.id.as_str())).collect();
    let is_current =
        |variant: &str, scenario: &str| current.contains(&(variant, scenario)) || is_spared(variant, scenario, 1);
    recording::prune(&plan.recordings, used, is_spared, &is_current, dry_run)
}
