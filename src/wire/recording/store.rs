//! A run's view of the recordings' folder.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::entry::Entry;
use super::file::{Recording, VERSION, read_optional, recording_path};
use super::journal::{self, Journal, Line};
use super::mode::Mode;
use super::prompts::{self, PROMPTS, TOOLS};
use crate::base::input::{Problem, StoredError};
use crate::base::support::lock;
use crate::evaluate::transcript::Prompt;
use crate::wire::formats::ShownPrompt;

pub struct Store {
    folder: PathBuf,
    /// Another folder, whose replies serve too and which is never written to.
    borrows_from: Option<PathBuf>,
    writing: Mutex<Writing>,
    variants_on_disk: OnceLock<Vec<String>>,
    /// By id: whether an earlier run recorded anything under this prompt.
    prompts_on_disk: Mutex<HashMap<String, bool>>,
    /// By scenario and variant: the prompts in each file that a search has read.
    prompts_in_files: Mutex<HashMap<String, HashMap<String, HashSet<String>>>>,
}

#[derive(Default)]
struct Writing {
    journal: Option<Journal>,
    saved_prompts: HashSet<String>,
}

/// The recording of one scenario under one variant, read when its first trial needs it.
pub struct ScenarioRecording {
    pub variant: String,
    pub scenario: String,
    /// The scenario has a budget in seconds, so its replies are recorded with the time that they took.
    pub is_timed: bool,
    /// Matches the path of the suite's folder, which is another on each machine.
    pub suite_folder: Option<regex::Regex>,
    unlike: Unlike,
    own: OnceLock<Result<Loaded, Problem>>,
    /// By prompt.
    of_other_variants: Mutex<HashMap<String, Loaded>>,
}

/// The variants that the suite shows another prompt than this one, so that their recordings are of no use to it.
#[derive(Clone, Default)]
pub struct Unlike {
    pub prompts: Arc<HashMap<String, u64>>,
    pub own: u64,
}

impl Unlike {
    fn contains(&self, variant: &str) -> bool {
        self.prompts.get(variant).is_some_and(|prompt| *prompt != self.own)
    }
}

#[derive(Default)]
struct Loaded(indexmap::IndexMap<String, Entry>);

impl Loaded {
    fn of(recordings: impl IntoIterator<Item = Recording>) -> Self {
        Self(
            recordings
                .into_iter()
                .flat_map(|recording| recording.replies)
                .map(|entry| (entry.request.clone(), entry))
                .collect(),
        )
    }

    fn entry(&self, request: &str) -> Option<Entry> {
        self.0.get(request).cloned()
    }
}

impl ScenarioRecording {
    pub fn new(variant: &str, scenario: &str, unlike: Unlike) -> Self {
        Self {
            variant: variant.to_owned(),
            scenario: scenario.to_owned(),
            is_timed: false,
            suite_folder: None,
            unlike,
            own: OnceLock::new(),
            of_other_variants: Mutex::default(),
        }
    }
}

impl Store {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            borrows_from: None,
            writing: Mutex::default(),
            variants_on_disk: OnceLock::new(),
            prompts_on_disk: Mutex::default(),
            prompts_in_files: Mutex::default(),
        }
    }

    pub fn borrowing(self, folder: Option<PathBuf>) -> Self {
        Self { borrows_from: folder, ..self }
    }

    /// Finds a damaged or newer file before anything is paid for.
    pub fn inspect(&self, variant: &str, scenario: &str, mode: Mode) -> Result<(), Problem> {
        match read_optional::<serde::de::IgnoredAny>(&recording_path(&self.folder, variant, scenario)) {
            Ok(_) => Ok(()),
            Err(StoredError::Damaged(_)) if mode == Mode::Record => Ok(()),
            Err(StoredError::Conflicted(_)) if mode != Mode::Replay => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn load<'a>(&self, recording: &'a ScenarioRecording) -> Result<&'a Loaded, Problem> {
        let read = |folder: &PathBuf| {
            match Recording::read(&recording_path(folder, &recording.variant, &recording.scenario)) {
                // Both sides are in git, so it may be recorded again.
                Err(StoredError::Conflicted(_)) => Ok(None),
                read => read,
            }
        };
        let load = || {
            let files: Result<Vec<_>, _> = self.borrows_from.iter().chain([&self.folder]).map(read).collect();
            Ok(Loaded::of(files?.into_iter().flatten()))
        };
        recording.own.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    pub fn find(&self, recording: &ScenarioRecording, request: &str) -> Result<Option<Entry>, Problem> {
        Ok(self.load(recording)?.entry(request))
    }

    pub fn has(&self, recording: &ScenarioRecording, request: &str) -> bool {
        self.load(recording).is_ok_and(|loaded| loaded.0.contains_key(request))
    }

    pub fn has_recording(&self, recording: &ScenarioRecording) -> bool {
        !self.entries(recording).is_empty()
    }

    /// Oldest first within each trial.
    pub fn entries<'a>(&self, recording: &'a ScenarioRecording) -> Vec<&'a Entry> {
        self.load(recording).into_iter().flat_map(|loaded| loaded.0.values()).collect()
    }

    pub fn find_in_other_variants(&self, recording: &ScenarioRecording, prompt: &str, request: &str) -> Option<Entry> {
        let is_on_disk = || prompts::path(&self.folder, prompt).exists();
        if !*lock(&self.prompts_on_disk).entry(prompt.to_owned()).or_insert_with(is_on_disk) {
            return None;
        }
        let mut by_prompt = lock(&recording.of_other_variants);
        by_prompt.entry(prompt.to_owned()).or_insert_with(|| self.load_others(recording, prompt)).entry(request)
    }

    /// Reads only the files that can hold replies under this prompt.
    fn load_others(&self, recording: &ScenarioRecording, prompt: &str) -> Loaded {
        let variants = self.variants_on_disk.get_or_init(|| {
            let entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
            let mut names: Vec<String> = entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .filter(|name| name != PROMPTS && name != TOOLS && !name.starts_with('.'))
                .collect();
            names.sort();
            names
        });
        // A prompt that is new to this variant may have been any other's, as when a winning description is adopted.
        let is_new_here = self.entries(recording).iter().all(|entry| entry.prompt != prompt);
        let known = lock(&self.prompts_in_files).get(&recording.scenario).cloned().unwrap_or_default();
        let mut found = Vec::new();
        for variant in variants {
            let may_have_it = known
                .get(variant)
                .map_or(is_new_here || !recording.unlike.contains(variant), |prompts| prompts.contains(prompt));
            if *variant == recording.variant || !may_have_it {
                continue;
            }
            tracing::debug!("looking in the recording of the variant `{variant}`");
            let other = Recording::read(&recording_path(&self.folder, variant, &recording.scenario)).ok().flatten();
            let prompts = other.iter().flat_map(|other| &other.replies).map(|entry| entry.prompt.clone()).collect();
            lock(&self.prompts_in_files)
                .entry(recording.scenario.clone())
                .or_default()
                .insert(variant.clone(), prompts);
            found.extend(other);
        }
        Loaded::of(found)
    }

    /// The prompts that the recording's replies were given under.
    pub fn prompts(&self, recording: &ScenarioRecording) -> Vec<Prompt> {
        let ids: indexmap::IndexSet<&String> = self.entries(recording).into_iter().map(|entry| &entry.prompt).collect();
        ids.into_iter().rev().filter_map(|id| self.prompt(id)).collect()
    }

    /// Of every recording in the folder.
    pub fn all_prompts(&self) -> impl Iterator<Item = Prompt> {
        prompts::files(&self.folder).into_iter().filter_map(|path| prompts::read(&self.folder, &path))
    }

    pub fn prompt(&self, id: &str) -> Option<Prompt> {
        let read = |folder: &PathBuf| prompts::read(folder, &prompts::path(folder, id));
        [&self.folder].into_iter().chain(&self.borrows_from).find_map(read)
    }

    /// Once this returns, the reply survives whatever happens to the process.
    pub fn add(&self, recording: &ScenarioRecording, shown: &ShownPrompt, entry: Entry) -> io::Result<()> {
        self.note(recording, Some(entry))?;
        let path = prompts::path(&self.folder, &shown.id);
        if lock(&self.writing).saved_prompts.insert(shown.id.clone()) && !path.exists() {
            let _turn = journal::take_turn(&self.folder);
            prompts::save(&self.folder, &shown.id, &shown.prompt)?;
        }
        Ok(())
    }

    /// All of the recording's trials were recorded anew, so the old recording may go.
    pub fn replace(&self, recording: &ScenarioRecording) -> io::Result<()> {
        self.note(recording, None)
    }

    fn note(&self, recording: &ScenarioRecording, entry: Option<Entry>) -> io::Result<()> {
        let line =
            Line { version: VERSION, variant: recording.variant.clone(), scenario: recording.scenario.clone(), entry };
        let mut writing = lock(&self.writing);
        let journal = match writing.journal.take() {
            Some(journal) => journal,
            None => Journal::create(&self.folder)?,
        };
        writing.journal.insert(journal).append(&line)
    }

    /// Moves this run's replies, and those of any run that died, into the recordings.
    pub fn fold_journals(&self) -> io::Result<()> {
        drop(lock(&self.writing).journal.take());
        journal::fold_all(&self.folder)
    }
}
