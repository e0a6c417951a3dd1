//! Each paid reply is appended to a journal the moment it arrives. Journals are folded into the
//! recordings at the end of the run or, after a crash, at the start of the next.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::file::{Recording, VERSION, recording_path};
use crate::base::input::StoredError;
use crate::base::support::files::{SCRATCH_PREFIX, cannot, scratch_file};
use crate::base::support::json::to_bytes;

const PREFIX: &str = ".journal-";

#[derive(Serialize, Deserialize)]
pub struct Line<T = Entry> {
    pub version: u32,
    pub variant: String,
    pub scenario: String,
    /// Without one, the entry says that this journal's replies replace the recording.
    #[serde(rename = "exchange")]
    pub entry: Option<T>,
}

/// Locked for as long as its run lives, which is how other runs know to leave it alone.
pub struct Journal {
    file: File,
    path: PathBuf,
    length: u64,
}

/// Waits until no other process is rewriting files in the folder. Where folders cannot be locked, it does not wait.
pub fn take_turn(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|handle| handle.lock().is_ok())
}

impl Journal {
    pub fn create(folder: &Path) -> io::Result<Self> {
        let create = || {
            std::fs::create_dir_all(folder)?;
            let _turn = take_turn(folder);
            let (file, path) = scratch_file(folder, PREFIX)?.keep()?;
            let _ = file.lock();
            Ok(Self { file, path, length: 0 })
        };
        create().map_err(|error| cannot("record in", folder, &error))
    }

    pub fn append(&mut self, line: &Line) -> io::Result<()> {
        let mut line = to_bytes(line);
        line.push(b'\n');
        if let Err(error) = self.file.write_all(&line) {
            // Half a line would spoil the next one.
            let _ = self.file.set_len(self.length);
            return Err(cannot("record in", crate::base::support::files::folder_of(&self.path), &error));
        }
        self.length += line.len() as u64;
        Ok(())
    }
}

pub fn fold_all(folder: &Path) -> io::Result<()> {
    let _turn = take_turn(folder);
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = entry.path();
        if name.starts_with(SCRATCH_PREFIX) {
            let _ = std::fs::remove_file(&path);
        } else if name.starts_with(PREFIX) {
            let file = File::open(&path).map_err(|error| cannot("read", &path, &error))?;
            if !matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
                fold(folder, file).map_err(|error| {
                    io::Error::new(error.kind(), format!("{error}; the replies are kept for the next run"))
                })?;
                std::fs::remove_file(&path).map_err(|error| cannot("remove", &path, &error))?;
            }
        }
    }
    Ok(())
}

/// Safe to repeat after a crash halfway. Holds one recording in memory at a time.
fn fold(folder: &Path, file: File) -> io::Result<()> {
    let mut reader = BufReader::new(&file);
    let mut places: BTreeMap<(String, String), Vec<(u64, usize)>> = BTreeMap::new();
    let mut line = Vec::new();
    let mut offset = 0;
    while reader.read_until(b'\n', &mut line)? > 0 {
        // A line that does not parse was being written when its run died.
        if let Ok(entry) = serde_json::from_slice::<Line<serde::de::IgnoredAny>>(&line) {
            if entry.version > VERSION {
                return Err(io::Error::other("a newer harness left unfinished recordings here; upgrade harness"));
            }
            places.entry((entry.variant, entry.scenario)).or_default().push((offset, line.len()));
        }
        offset += line.len() as u64;
        line.clear();
    }
    for ((variant, scenario), places) in places {
        let mut new = Vec::new();
        let mut replaces = false;
        for (offset, length) in places {
            line.resize(length, 0);
            (&file).seek(SeekFrom::Start(offset))?;
            (&file).read_exact(&mut line)?;
            let Line::<Entry> { version, entry, .. } = serde_json::from_slice(&line)?;
            match entry {
                Some(mut entry) => {
                    if version == 1 {
                        entry.migrate_from_version_1();
                    }
                    new.push(entry);
                }
                None => replaces = true,
            }
        }
        let path = recording_path(folder, &variant, &scenario);
        let old = match Recording::read(&path) {
            Ok(old) => old,
            // A damaged file holds nothing that could be replayed. One of a newer version is not ours to touch.
            Err(StoredError::Damaged(_) | StoredError::Conflicted(_)) => None,
            Err(StoredError::Unavailable(problem)) => {
                return Err(io::Error::other(format!(
                    "{}: {}",
                    problem.location().unwrap_or_default(),
                    problem.message
                )));
            }
        };
        let kept = if replaces { None } else { old.clone() };
        let mut recording = kept.unwrap_or_else(|| Recording::empty(&variant, &scenario));
        recording.absorb(new);
        if let Some(old) = &old
            && replaces
        {
            recording.keep_unchanged(old);
        }
        if old.as_ref() != Some(&recording) {
            recording.save(folder, &path)?;
        }
    }
    Ok(())
}
