//! Writes a run's transcripts and results. Transcripts go to disk as they finish, and are put in order at the end.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{RESULTS_FILE, Results, Summary, TRANSCRIPTS_FILE, TrialResult};
use crate::input::FORMAT_VERSION;
use crate::support::files::{cannot, write_with};
use crate::support::json::{pretty, to_bytes};
use crate::support::lock;
use crate::transcript::{Setup, Transcript};

pub struct Writer {
    folder: PathBuf,
    spool: Mutex<Spool>,
}

struct Spool {
    /// It has no name, so a killed run leaves nothing half-written.
    file: BufWriter<File>,
    length: u64,
    /// Each with its transcript's place in the file.
    trials: Vec<(TrialResult, u64, usize)>,
    setups: HashMap<String, Arc<Setup>>,
    /// Once a write has failed, the file no longer matches the places.
    broken: Option<io::Error>,
}

impl Writer {
    pub fn create(folder: &Path) -> io::Result<Self> {
        let file = std::fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .map_err(|error| cannot("write to", folder, &error))?;
        let spool = Spool {
            file: BufWriter::with_capacity(1 << 16, file),
            length: 0,
            trials: Vec::new(),
            setups: HashMap::new(),
            broken: None,
        };
        Ok(Self { folder: folder.to_owned(), spool: Mutex::new(spool) })
    }

    pub fn add(&self, transcript: &Transcript, result: TrialResult) -> io::Result<()> {
        let bytes = to_bytes(transcript);
        let mut spool = lock(&self.spool);
        if let Err(error) = spool.file.write_all(&bytes) {
            let failure = cannot("write to", &self.folder, &error);
            spool.broken = Some(error);
            return Err(failure);
        }
        let offset = spool.length;
        spool.length += bytes.len() as u64;
        spool.trials.push((result, offset, bytes.len()));
        if !spool.setups.contains_key(&transcript.setup_id) {
            spool.setups.insert(transcript.setup_id.clone(), transcript.setup.clone());
        }
        Ok(())
    }

    /// Fills in the trials and summaries, lets `decide` give the verdict, and writes both files.
    pub fn finish(&self, results: &mut Results, decide: impl FnOnce(&mut Results)) -> io::Result<()> {
        let spool = &mut *lock(&self.spool);
        spool
            .broken
            .take()
            .map_or_else(|| spool.file.flush(), Err)
            .map_err(|error| cannot("write to", &self.folder, &error))?;
        let mut trials = std::mem::take(&mut spool.trials);
        trials.sort_unstable_by(|(a, ..), (b, ..)| {
            (&a.scenario, &a.variant, a.trial).cmp(&(&b.scenario, &b.variant, b.trial))
        });
        for (trial, ..) in &trials {
            let model = || spool.setups.get(&trial.setup).map(|setup| setup.prompt.model.clone()).unwrap_or_default();
            match results.variants.get_mut(&trial.variant) {
                Some(summary) if summary.model.is_empty() => summary.model = model(),
                Some(_) => {}
                None => drop(
                    results.variants.insert(trial.variant.clone(), Summary { model: model(), ..Summary::default() }),
                ),
            }
        }
        // An earlier run's results must never stand beside this run's transcripts.
        let _ = std::fs::remove_file(self.folder.join(RESULTS_FILE));
        write_with(&self.folder.join(TRANSCRIPTS_FILE), |out| spool.copy_in_order(&trials, out))?;

        results.trials = trials.into_iter().map(|(trial, ..)| trial).collect();
        let summaries: Vec<Summary> =
            results.variants.keys().map(|variant| Summary::of(&results.trials_of(variant))).collect();
        for (old, new) in results.variants.values_mut().zip(summaries) {
            *old = Summary { thresholds: old.thresholds, model: std::mem::take(&mut old.model), ..new };
        }
        decide(results);
        write_with(&self.folder.join(RESULTS_FILE), |out| write_results(results, out))
    }
}

impl Spool {
    /// Adds the version to each line, and each setup to the first line that uses it.
    fn copy_in_order(&mut self, trials: &[(TrialResult, u64, usize)], out: &mut dyn Write) -> io::Result<()> {
        let (mut file, mut bytes) = (self.file.get_ref(), Vec::new());
        for (trial, offset, length) in trials {
            bytes.resize(length.saturating_sub(2), 0);
            file.seek(SeekFrom::Start(offset + 1))?;
            file.read_exact(&mut bytes)?;
            write!(out, "{{\"version\":{FORMAT_VERSION},")?;
            out.write_all(&bytes)?;
            if let Some(setup) = self.setups.remove(&trial.setup) {
                out.write_all(b",\"setup\":")?;
                out.write_all(&to_bytes(&setup))?;
            }
            out.write_all(b"}\n")?;
        }
        Ok(())
    }
}

/// The summary indented, and a trial a line: readable at ten trials, and not bloated at 100,000.
fn write_results(results: &mut Results, out: &mut dyn Write) -> io::Result<()> {
    let trials = std::mem::take(&mut results.trials);
    let head = pretty(results);
    results.trials = trials;
    out.write_all(head.trim_end_matches([']', '\n', '}']).as_bytes())?;
    for (index, trial) in results.trials.iter().enumerate() {
        out.write_all(if index == 0 { b"\n    " } else { b",\n    " })?;
        out.write_all(&to_bytes(trial))?;
    }
    out.write_all(b"\n  ]\n}\n")
}
