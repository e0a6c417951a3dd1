//! Joins the shards of a run.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::{Results, Run, Writer};
use crate::base::input::{Problem, Problems};
use crate::base::support::files::shown;
use crate::base::support::text::some_of;

/// The settings of the whole run, once the shards are known to be all of one run, each once.
pub fn merge(shards: &[Run]) -> Result<Results, Problems> {
    let mut problems = Problems::default();
    let Some(first) = shards.first() else {
        return Err(Problem::new("no run was given", "name each shard's folder").into());
    };
    let mut seen = BTreeMap::new();
    for run in shards {
        let name = shown(&run.folder);
        let results = &run.results;
        let Some(shard) = results.shard else {
            problems.push(Problem::new(format!("{name} is not a shard"), "merge runs that were made with --shard I/N"));
            continue;
        };
        let Some(first_shard) = first.results.shard else { continue };
        let mismatch = if shard.of != first_shard.of {
            Some(format!("one of {} shards and the other of {}", shard.of, first_shard.of))
        } else if results.selection != first.results.selection {
            Some("from different scenarios, settings or options".into())
        } else if results.baseline != first.results.baseline {
            Some("held against different baselines".into())
        } else {
            None
        };
        if let Some(mismatch) = mismatch {
            let message = format!("{name} and {} do not belong together: they are {mismatch}", shown(&first.folder));
            problems.push(Problem::new(message, "run every shard from one commit, with the same options"));
        } else if let Some(twin) = seen.insert(shard.index, name.clone()) {
            problems.push(Problem::new(
                format!("shard {}/{} is given twice: {twin} and {name}", shard.index, shard.of),
                "give each shard once",
            ));
        }
    }
    let total = first.results.shard.map_or(0, |shard| shard.of);
    if problems.is_empty() && seen.len() < total as usize {
        let missing = (1..=total).filter(|index| !seen.contains_key(index)).map(|index| format!("{index}/{total}"));
        problems.push(Problem::new(
            format!("missing shard: {}", some_of(missing, 10)),
            "a verdict needs all of them; run what is missing",
        ));
    }
    let mut whole = Results {
        shard: None,
        stopped: shards.iter().find_map(|run| run.results.stopped.clone()),
        ..first.results.emptied()
    };
    whole.unchecked =
        shards.iter().flat_map(|run| &run.results.unchecked).cloned().collect::<IndexSet<_>>().into_iter().collect();
    for Run { results, .. } in shards {
        whole.paid += results.paid;
        for (variant, sighting) in &results.sightings {
            whole.sightings.entry(variant.clone()).or_default().absorb(sighting);
        }
        // What one shard did not see, another may have.
        if !results.trials.is_empty() {
            whole.cautions.retain(|caution| results.cautions.contains(caution));
            whole.unchecked.retain(|gap| results.unchecked.contains(gap));
        }
    }
    problems.or(whole)
}

impl Writer {
    /// Takes over all trials of another run as they are.
    pub fn add_run<E: From<Problem> + From<std::io::Error>>(&self, run: &Run) -> Result<(), E> {
        let mut transcripts = run.transcripts()?;
        for (position, trial) in run.results.trials.iter().enumerate() {
            self.add(&transcripts.get(position)?, trial.clone())?;
        }
        Ok(())
    }
}
