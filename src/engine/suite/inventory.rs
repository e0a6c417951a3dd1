//! Sorts the files under a path into scenarios and those that a stated rule leaves out.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::sheet;
use crate::base::input::{Problem, Problems};
use crate::base::support::files::{folder_of, has_ending, shown};
use crate::evaluate::results::{RESULTS_FILE, TRANSCRIPTS_FILE};

pub const SUITE_FILE: &str = "harness.yaml";
const ENDINGS: [&str; 5] = ["yaml", "yml", "json", "csv", "tsv"];
const WORKBOOKS: [&str; 7] = ["xlsx", "xlsm", "xlsb", "xls", "ods", "fods", "numbers"];
/// File endings that a scenario may get by mistake.
const NEAR_ENDINGS: [&str; 10] = ["txt", "jsonl", "ndjson", "json5", "jsonc", "toml", "yam", "ymal", "yalm", "yamll"];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    #[strum(to_string = "run")]
    Scenario,
    #[strum(to_string = "read: the suite, or a file that it or a scenario names")]
    Referenced,
    #[strum(to_string = "skipped: hidden, or a lock file")]
    Hidden,
    #[strum(to_string = "skipped: a suite of its own")]
    OwnSuite,
    #[strum(to_string = "skipped: installed packages")]
    Packages,
    #[strum(to_string = "skipped: recordings")]
    Recording,
    #[strum(to_string = "skipped: a run's output")]
    RunOutput,
    #[strum(to_string = "skipped: a workbook; only its CSV export is read")]
    Workbook,
    #[strum(to_string = "skipped: not YAML, JSON, CSV or TSV")]
    OtherFormat,
}

/// A file, or a folder that is left out whole.
#[derive(Debug, Serialize, Clone)]
pub struct Listed {
    #[serde(serialize_with = "as_shown")]
    pub path: PathBuf,
    pub fate: Fate,
}

pub fn suite_in(folder: &Path) -> Option<PathBuf> {
    [SUITE_FILE, "harness.yml"].iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

fn as_shown<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&shown(path))
}

/// Adds the files under `start` to `found`. `start` and the suite's `recordings` folder must be canonical paths.
pub fn take(start: &Path, recordings: Option<&Path>, found: &mut BTreeMap<PathBuf, Fate>, problems: &mut Problems) {
    // Where recordings and scenarios share a folder, only a file's content tells which it is.
    let only_recordings = recordings.filter(|folder| !start.starts_with(folder));
    let mut entries = walkdir::WalkDir::new(start).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // An editor's lock file is a hidden link to nowhere.
            Err(error) if error.path().is_some_and(is_hidden) => continue,
            Err(error) => {
                problems.push(Problem::new(error.to_string(), "check the folder's permissions and links"));
                continue;
            }
        };
        let path = entry.path();
        if !entry.file_type().is_dir() {
            let is_recorded =
                only_recordings.is_some_and(|folder| path.starts_with(folder)) && has_ending(path, &["json"]);
            let fate = match entry.depth() {
                0 if !is_run_output(path) => Fate::Scenario,
                _ if is_recorded => Fate::Recording,
                _ if !entry.file_type().is_file() => Fate::OtherFormat,
                _ => fate_of_file(path, problems),
            };
            found.insert(path.to_owned(), fate);
        } else if let Some(fate) = fate_of_folder(path, problems, entry.depth()) {
            found.insert(path.to_owned(), fate);
            entries.skip_current_dir();
        }
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| [".", "~$"].iter().any(|mark| name.as_encoded_bytes().starts_with(mark.as_bytes())))
}

fn fate_of_folder(folder: &Path, problems: &mut Problems, depth: usize) -> Option<Fate> {
    if depth == 0 {
        None
    } else if is_hidden(folder) {
        Some(Fate::Hidden)
    } else if folder.ends_with("node_modules") || folder.join("pyvenv.cfg").is_file() {
        Some(Fate::Packages)
    } else if suite_in(folder).is_some() {
        problems.note(format!("{} is a suite of its own and was left out", shown(folder)));
        Some(Fate::OwnSuite)
    } else {
        None
    }
}

fn fate_of_file(file: &Path, problems: &mut Problems) -> Fate {
    if is_hidden(file) {
        return Fate::Hidden;
    }
    if is_run_output(file) {
        return Fate::RunOutput;
    }
    if has_ending(file, &["json"]) && is_recording(file) {
        return Fate::Recording;
    }
    if has_ending(file, &ENDINGS) {
        return Fate::Scenario;
    }
    if has_ending(file, &WORKBOOKS) {
        match sheet::ENDINGS.iter().map(|ending| file.with_extension(ending)).find(|export| export.exists()) {
            Some(export) => problems.note(format!(
                "{} is not read; {} is, so export it after each edit",
                shown(file),
                shown(&export)
            )),
            None => problems.push(Problem::new(
                format!("{} was left out", shown(file)),
                "save it as CSV beside it, or move it out of the scenarios' folder",
            )),
        }
        return Fate::Workbook;
    }
    if (has_ending(file, &NEAR_ENDINGS) || file.extension().is_none()) && looks_like_scenario(&opening(file)) {
        problems.note(format!(
            "{} looks like a scenario and was left out; give it the ending .yaml, .json or .csv",
            shown(file)
        ));
    }
    Fate::OtherFormat
}

fn opening(file: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = std::fs::File::open(file).and_then(|file| file.take(1024).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

fn looks_like_scenario(opening: &str) -> bool {
    ["turns:", "\"turns\"", "[[turns]]", "id,user", "id;user", "id\tuser"].iter().any(|sign| opening.contains(sign))
}

/// A recording or a recorded prompt, of this suite or of a judge. No scenario has a `version`.
fn is_recording(file: &Path) -> bool {
    let opening: String = opening(file).split_whitespace().take(4).collect();
    opening.starts_with("{\"version\":") && (opening.contains("\"variant\":") || opening.contains("\"model\":"))
}

fn is_run_output(file: &Path) -> bool {
    let is_named = |names: &[&str]| names.iter().any(|name| file.ends_with(name));
    is_named(&[RESULTS_FILE, TRANSCRIPTS_FILE, "results.csv", "junit.xml", "report.html", "summary.md"])
        && [TRANSCRIPTS_FILE, "junit.xml"].iter().any(|name| folder_of(file).join(name).is_file())
}
