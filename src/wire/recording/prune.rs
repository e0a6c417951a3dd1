//! Removes the recorded replies that no scenario asks for any more.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::file::{Recording, recording_path};
use super::{journal, prompts};
use crate::base::support::files::{cannot, walk};

/// The requests that a replay made, by scenario. Any variant's file may be the one that answers them.
pub type Used = HashMap<String, HashSet<String>>;

#[derive(Default)]
pub struct Pruned {
    pub removed_files: Vec<PathBuf>,
    pub trimmed_files: Vec<PathBuf>,
    pub replies: usize,
    /// Recordings that were left whole.
    pub spared: usize,
}

/// Only files that are recordings, and lie where a recording of theirs would, are ever touched.
fn recordings(folder: &Path) -> io::Result<impl Iterator<Item = (PathBuf, Recording)>> {
    let files =
        if folder.is_dir() { walk(folder, &|below| below != folder.join(prompts::PROMPTS))? } else { Vec::new() };
    let read = |path: PathBuf| Some((Recording::read(&path).ok()??, path));
    let in_place = move |(recording, path): (Recording, PathBuf)| {
        (path == recording_path(folder, &recording.variant, &recording.scenario)).then_some((path, recording))
    };
    Ok(files.into_iter().filter_map(read).filter_map(in_place))
}

/// The highest trial number in any recording.
pub fn recorded_trials(folder: &Path) -> io::Result<u32> {
    Ok(recordings(folder)?.flat_map(|(_, recording)| recording.replies).map(|entry| entry.trial).max().unwrap_or(1))
}

/// `is_current` says whether the suite still runs a scenario under a variant. `is_spared` says of a variant, a scenario
/// and a trial that nothing is known of what it needs, so that it keeps everything.
pub fn prune(
    folder: &Path,
    used: &Used,
    is_spared: &dyn Fn(&str, &str, u32) -> bool,
    is_current: &dyn Fn(&str, &str) -> bool,
    dry_run: bool,
) -> io::Result<Pruned> {
    let _turn = journal::take_turn(folder);
    let mut pruned = Pruned::default();
    let mut needed_prompts = HashSet::new();
    let mut covered: HashSet<(String, String)> = HashSet::new();
    // A file of a variant that is gone keeps a reply only if it is the last to have it.
    let (current, former): (Vec<_>, Vec<_>) =
        recordings(folder)?.partition(|(_, recording)| is_current(&recording.variant, &recording.scenario));
    for (path, mut recording) in current.into_iter().chain(former) {
        let before = recording.replies.len();
        let is_current = is_current(&recording.variant, &recording.scenario);
        let needed = used.get(&recording.scenario);
        pruned.spared += usize::from(is_spared(&recording.variant, &recording.scenario, 1));
        recording.replies.retain(|entry| {
            (is_spared(&recording.variant, &recording.scenario, entry.trial)
                || needed.is_some_and(|needed| needed.contains(&entry.request)))
                && (covered.insert((recording.scenario.clone(), entry.request.clone())) || is_current)
        });
        needed_prompts.extend(recording.replies.iter().map(|entry| prompts::path(folder, &entry.prompt)));
        pruned.replies += before - recording.replies.len();
        if recording.replies.is_empty() {
            pruned.removed_files.push(path);
        } else if recording.replies.len() < before {
            if !dry_run {
                recording.save(folder, &path)?;
            }
            pruned.trimmed_files.push(path);
        }
    }
    pruned.removed_files.extend(prompts::unused(folder, |path| needed_prompts.contains(path)));
    if dry_run {
        return Ok(pruned);
    }
    for path in &pruned.removed_files {
        std::fs::remove_file(path).map_err(|error| cannot("remove", path, &error))?;
        // Only an empty folder can be removed this way.
        for above in path.ancestors().skip(1).take_while(|above| *above != folder) {
            drop(std::fs::remove_dir(above));
        }
    }
    Ok(pruned)
}
