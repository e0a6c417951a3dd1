//! Gathers a run's trials. Transcripts go to disk as they finish, and are put in order at the end.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::{RESULTS_FILE, Results, TRANSCRIPTS_FILE, TRANSCRIPTS_VERSION};
use crate::base::input::FORMAT_VERSION;
use crate::base::support::files::{cannot, write_with};
use crate::base::support::json::{fingerprint, to_bytes};
use crate::base::support::lock;
use crate::base::tools::Tool;
use crate::evaluate::score::TrialResult;
use crate::evaluate::transcript::{Setup, Transcript};

pub struct Writer {
    /// Without one, only the results are kept.
    folder: Option<PathBuf>,
    gathered: Mutex<Gathered>,
}

#[derive(Default)]
struct Gathered {
    /// Each with its transcript's place in the spool.
    trials: Vec<(TrialResult, Range<u64>)>,
    setups: HashMap<String, Arc<Setup>>,
    spool: Option<Spool>,
}

struct Spool {
    /// An anonymous temporary file, so that a killed run leaves nothing half-written.
    file: BufWriter<File>,
    length: u64,
    /// Once a write has failed, the file no longer matches the places.
    broken: Option<io::Error>,
}

/// A line of `transcripts.jsonl`.
#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    #[serde(flatten)]
    transcript: &'a Transcript,
    /// Written only on the first line that uses this setup.
    #[serde(skip_serializing_if = "Option::is_none")]
    setup: Option<&'a Setup>,
    /// The id of an earlier setup that has the tools which this one leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    tools_of: Option<&'a str>,
}

fn line(transcript: &Transcript, setup: Option<&Setup>, tools_of: Option<&str>) -> Vec<u8> {
    // A release that does not know `tools_of` must not take the line for one without tools.
    let version = if tools_of.is_some() { TRANSCRIPTS_VERSION } else { FORMAT_VERSION };
    to_bytes(&Line { version, transcript, setup, tools_of })
}

/// Where each customer has a prompt of their own, thousands of setups have the same tools.
#[derive(Default)]
struct SharedTools {
    /// By where a list is in memory. Holding the list keeps another from taking its place.
    fingerprints: HashMap<usize, (Arc<Vec<Tool>>, String)>,
    /// By those of a setup's lists: the first setup that has them, and how many do.
    seen: HashMap<Vec<String>, (String, usize)>,
}

impl SharedTools {
    const WRITTEN_OUT: usize = 8;

    /// The earlier setup to take them from, once they have been written out a few times.
    fn source(&mut self, id: &str, setup: &Setup) -> Option<&str> {
        let mut of = |tools: &Arc<Vec<Tool>>| {
            self.fingerprints
                .entry(Arc::as_ptr(tools).addr())
                .or_insert_with(|| (tools.clone(), fingerprint(tools)))
                .1
                .clone()
        };
        let lists = setup.prompts().map(|prompt| of(&prompt.tools)).collect();
        let (first, times) = self.seen.entry(lists).or_insert_with(|| (id.to_owned(), 0));
        *times += 1;
        (*times > Self::WRITTEN_OUT && !setup.prompt.tools.is_empty()).then_some(first)
    }
}

impl Writer {
    pub fn create(folder: Option<&Path>) -> io::Result<Self> {
        let spool = |folder: &Path| {
            let file = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
            let file = file.map_err(|error| cannot("write to", folder, &error))?;
            io::Result::Ok(Spool { file: BufWriter::with_capacity(1 << 16, file), length: 0, broken: None })
        };
        let gathered = Gathered { spool: folder.map(spool).transpose()?, ..Gathered::default() };
        Ok(Self { folder: folder.map(Path::to_owned), gathered: Mutex::new(gathered) })
    }

    pub fn add(&self, transcript: &Transcript, result: TrialResult) -> io::Result<()> {
        let bytes = if self.folder.is_some() { line(transcript, None, None) } else { Vec::new() };
        let gathered = &mut *lock(&self.gathered);
        let place = match gathered.spool.as_mut().zip(self.folder.as_ref()) {
            Some((spool, folder)) => spool.append(&bytes, folder)?,
            None => 0..0,
        };
        gathered.trials.push((result, place));
        if !gathered.setups.contains_key(&transcript.setup_id) {
            gathered.setups.insert(transcript.setup_id.clone(), transcript.setup.clone());
        }
        Ok(())
    }

    /// Writes the transcripts, and fills in the trials and summaries. The verdict is still to be given.
    pub fn finish(&self, results: &mut Results) -> io::Result<()> {
        let Gathered { mut trials, setups, spool } = std::mem::take(&mut *lock(&self.gathered));
        trials.sort_unstable_by(|(a, _), (b, _)| {
            (&a.scenario, &a.variant, a.trial).cmp(&(&b.scenario, &b.variant, b.trial))
        });
        for (trial, _) in &trials {
            let summary = results.variants.entry(trial.variant.clone()).or_default();
            if summary.model.is_empty()
                && let Some(setup) = setups.get(&trial.setup)
            {
                summary.model.clone_from(&setup.prompt.model);
            }
        }
        if let Some((mut spool, folder)) = spool.zip(self.folder.as_ref()) {
            if let Some(error) = &spool.broken {
                return Err(cannot("write to", folder, error));
            }
            spool.file.flush().map_err(|error| cannot("write to", folder, &error))?;
            // An earlier run's results must never stand beside this run's transcripts.
            let _ = std::fs::remove_file(folder.join(RESULTS_FILE));
            write_with(&folder.join(TRANSCRIPTS_FILE), |out| spool.copy_in_order(&trials, setups, out))?;
        }
        results.set_trials(trials.into_iter().map(|(trial, _)| trial).collect());
        Ok(())
    }

    /// The trials so far, in order.
    pub fn so_far(&self) -> Vec<TrialResult> {
        let mut trials: Vec<TrialResult> = lock(&self.gathered).trials.iter().map(|(trial, _)| trial.clone()).collect();
        trials.sort_unstable_by(|a, b| (&a.scenario, &a.variant, a.trial).cmp(&(&b.scenario, &b.variant, b.trial)));
        trials
    }
}

impl Spool {
    fn append(&mut self, bytes: &[u8], folder: &Path) -> io::Result<Range<u64>> {
        if let Err(error) = self.file.write_all(bytes) {
            let failure = cannot("write to", folder, &error);
            self.broken = Some(error);
            return Err(failure);
        }
        let start = self.length;
        self.length += bytes.len() as u64;
        Ok(start..self.length)
    }

    fn copy_in_order(
        &self,
        trials: &[(TrialResult, Range<u64>)],
        mut setups: HashMap<String, Arc<Setup>>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut file = self.file.get_ref();
        let mut bytes = Vec::new();
        let mut shared = SharedTools::default();
        for (trial, place) in trials {
            bytes.resize((place.end - place.start) as usize, 0);
            file.seek(SeekFrom::Start(place.start))?;
            file.read_exact(&mut bytes)?;
            if let Some(mut setup) = setups.remove(&trial.setup) {
                let tools_of = shared.source(&trial.setup, &setup);
                if tools_of.is_some() {
                    Arc::make_mut(&mut setup).prompts_mut().for_each(|prompt| prompt.tools = Arc::default());
                }
                bytes = line(&serde_json::from_slice(&bytes)?, Some(&setup), tools_of);
            }
            out.write_all(&bytes)?;
            out.write_all(b"\n")?;
        }
        Ok(())
    }
}
