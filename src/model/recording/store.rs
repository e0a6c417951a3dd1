//! A run's view of the recordings' folder.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::journal::{self, Entry, Journal};
use super::{Exchange, PROMPTS, Recording, StoredPrompt, prompt_path, read_optional, recording_path};
use crate::input::{FORMAT_VERSION, Problem};
use crate::model::{Reply, Shown};
use crate::support::files::write_via;
use crate::support::json::pretty;
use crate::support::lock;
use crate::transcript::Prompt;

pub struct Store {
    folder: PathBuf,
    writing: Mutex<Writing>,
    variants_on_disk: OnceLock<Vec<String>>,
}

#[derive(Default)]
struct Writing {
    journal: Option<Journal>,
    saved_prompts: HashSet<String>,
}

/// The recording of one scenario under one variant, read when its first trial needs it.
pub struct Tape {
    pub variant: String,
    pub scenario: String,
    own: OnceLock<Result<Loaded, String>>,
    of_other_variants: OnceLock<Loaded>,
}

#[derive(Default)]
struct Loaded(indexmap::IndexMap<String, Exchange>);

impl Loaded {
    fn of(recordings: impl IntoIterator<Item = Recording>) -> Self {
        Self(
            recordings
                .into_iter()
                .flat_map(|recording| recording.replies)
                .map(|exchange| (exchange.request.clone(), exchange))
                .collect(),
        )
    }

    fn reply(&self, request: &str) -> Option<Arc<Reply>> {
        self.0.get(request).map(|exchange| exchange.reply.clone())
    }
}

impl Tape {
    pub fn new(variant: &str, scenario: &str) -> Self {
        Self {
            variant: variant.to_owned(),
            scenario: scenario.to_owned(),
            own: OnceLock::new(),
            of_other_variants: OnceLock::new(),
        }
    }
}

impl Store {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), writing: Mutex::default(), variants_on_disk: OnceLock::new() }
    }

    /// Finds a damaged or newer file before anything is paid for. `replacing` forgives damage.
    pub fn inspect(&self, variant: &str, scenario: &str, replacing: bool) -> Result<(), Problem> {
        match read_optional::<serde::de::IgnoredAny>(&recording_path(&self.folder, variant, scenario)) {
            Err(damaged) if replacing && damaged.line().is_some() => Ok(()),
            read => read.map(drop),
        }
    }

    fn load<'a>(&self, tape: &'a Tape) -> Result<&'a Loaded, String> {
        let read = || read_optional::<Recording>(&recording_path(&self.folder, &tape.variant, &tape.scenario));
        let explain = |problem: Problem| {
            format!("{}: {}; {}", problem.location().unwrap_or_default(), problem.message, problem.remedy)
        };
        tape.own.get_or_init(|| read().map(Loaded::of).map_err(explain)).as_ref().map_err(Clone::clone)
    }

    pub fn find(&self, tape: &Tape, request: &str) -> Result<Option<Arc<Reply>>, String> {
        Ok(self.load(tape)?.reply(request))
    }

    pub fn has_recording(&self, tape: &Tape) -> bool {
        !self.exchanges(tape).is_empty()
    }

    /// Oldest first within each trial.
    pub(super) fn exchanges<'a>(&self, tape: &'a Tape) -> Vec<&'a Exchange> {
        self.load(tape).into_iter().flat_map(|loaded| loaded.0.values()).collect()
    }

    pub fn find_in_other_variants(&self, tape: &Tape, request: &str) -> Option<Arc<Reply>> {
        let variants = self.variants_on_disk.get_or_init(|| {
            let entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
            let mut names: Vec<String> = entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .filter(|name| name != PROMPTS && !name.starts_with('.'))
                .collect();
            names.sort();
            names
        });
        let others = variants.iter().filter(|variant| **variant != tape.variant);
        let read = |variant: &String| {
            read_optional::<Recording>(&recording_path(&self.folder, variant, &tape.scenario)).ok().flatten()
        };
        tape.of_other_variants.get_or_init(|| Loaded::of(others.filter_map(read))).reply(request)
    }

    pub(super) fn prompt(&self, id: &str) -> Option<Prompt> {
        read_optional::<StoredPrompt>(&prompt_path(&self.folder, id)).ok().flatten().map(|stored| stored.prompt)
    }

    /// Once this returns, the reply survives whatever happens to the process.
    pub fn add(&self, tape: &Tape, shown: &Shown, exchange: Exchange) -> io::Result<()> {
        self.note(tape, Some(exchange))?;
        let path = prompt_path(&self.folder, &shown.id);
        if lock(&self.writing).saved_prompts.insert(shown.id.clone()) && !path.exists() {
            let stored = StoredPrompt { version: FORMAT_VERSION, prompt: shown.prompt.clone() };
            let _turn = journal::take_turn(&self.folder);
            write_via(&self.folder, &path, |out| out.write_all(pretty(&stored).as_bytes()))?;
        }
        Ok(())
    }

    /// All of the tape's trials were recorded anew, so the old recording may go.
    pub fn replace(&self, tape: &Tape) -> io::Result<()> {
        self.note(tape, None)
    }

    fn note(&self, tape: &Tape, exchange: Option<Exchange>) -> io::Result<()> {
        let entry =
            Entry { version: FORMAT_VERSION, variant: tape.variant.clone(), scenario: tape.scenario.clone(), exchange };
        let mut writing = lock(&self.writing);
        let journal = match writing.journal.take() {
            Some(journal) => journal,
            None => Journal::create(&self.folder)?,
        };
        writing.journal.insert(journal).append(&entry)
    }

    /// Moves this run's replies, and those of any run that died, into the recordings.
    pub fn settle(&self) -> io::Result<()> {
        drop(lock(&self.writing).journal.take());
        journal::fold_all(&self.folder)
    }
}
