//! Replays a whole suite, and removes the recorded replies that it did not ask for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Error;
use crate::base::input::Problem;
use crate::base::support::files::folder_of;
use crate::engine::plan::{self, Selection};
use crate::engine::run::{self, Finished};
use crate::engine::suite;
use crate::wire::recording::{self, Pruned, Store, Used};

/// Also returns the folder of the recordings. `path` is any in the suite.
pub async fn prune(path: &Path, listen: Option<u16>, dry_run: bool) -> Result<(Pruned, PathBuf), Error> {
    let paths = vec![folder_of(&suite::find_suite(path)?).to_owned()];
    let mut plan = plan::load(&Selection { paths, all_variants: true, listen, ..Selection::default() })?;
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
    let current: HashSet<(&str, &str)> =
        plan.cases().map(|(variant, case)| (variant.name.as_str(), case.scenario.id.as_str())).collect();
    let is_current = |variant: &str, scenario: &str| current.contains(&(variant, scenario));
    Ok((recording::prune(&plan.recordings, &used, &stale, &is_current, dry_run)?, plan.recordings.clone()))
}
