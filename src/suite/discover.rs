//! Finds the suite file and the scenarios under the given paths.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::file::{BackendInPlace, SharedSettings, SuiteFile};
use super::scenario::{self, Scenario};
use super::sheet;
use crate::input::{self, At, Problem, Problems, TextOr};
use crate::model::recording::Store;
use crate::results::{RESULTS_FILE, TRANSCRIPTS_FILE};
use crate::support::files::{folder_of, has_ending, shown, walk};
use crate::support::json::items;
use crate::support::parallel_map;

const SUITE_FILE: &str = "harness.yaml";
const ENDINGS: [&str; 5] = ["yaml", "yml", "json", "csv", "tsv"];
const WORKBOOKS: [&str; 4] = ["xlsx", "xls", "ods", "numbers"];

fn suite_in(folder: &Path) -> Option<PathBuf> {
    [SUITE_FILE, "harness.yml"].iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

fn real(path: &Path) -> Result<PathBuf, Problem> {
    path.canonicalize().map_err(|error| {
        Problem::new(format!("cannot open {}: {error}", shown(path)), "give a scenario file, or a folder of them")
    })
}

/// The nearest suite file at or above the path.
pub fn find_suite(path: &Path) -> Result<PathBuf, Problem> {
    real(path)?.ancestors().find_map(suite_in).ok_or_else(|| {
        let remedy = match suite_in(&path.join("scenarios")) {
            Some(below) => format!("did you mean {}?", shown(folder_of(&below))),
            None => "`harness init` writes a small working suite".into(),
        };
        Problem::new(format!("there is no {SUITE_FILE} at or above {}", shown(path)), remedy)
    })
}

/// Whether the paths take in the suite's folder, or the `scenarios` folder in it.
pub fn holds_all(paths: &[PathBuf], suite_file: &Path) -> bool {
    let root = folder_of(suite_file);
    let mut paths = paths.iter().filter_map(|path| path.canonicalize().ok());
    paths.any(|path| path == suite_file || path == root || path == root.join("scenarios"))
}

/// The files that something refers to, which are therefore not scenarios.
#[derive(Default)]
pub struct References(pub HashSet<PathBuf>);

impl References {
    pub fn of_suite(suite: &SuiteFile, at: &At) -> Self {
        let mut references = Self::default();
        references.add(at.file());
        references.add(&at.resolve(suite.baseline.as_deref().unwrap_or(crate::results::BASELINE_FILE)));
        for settings in suite.variants.values().map(|variant| &variant.settings).chain([&suite.settings]) {
            references.add_settings(&settings.shared, settings.backend.as_ref(), at);
        }
        references
    }

    /// True if the file exists and is new here.
    fn add(&mut self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| self.0.insert(path))
    }

    fn add_named(&mut self, name: &Value, at: &At) {
        if let Some(name) = name.as_str() {
            self.add(&at.resolve(name));
        }
    }

    fn add_settings(&mut self, settings: &SharedSettings, backend: Option<&TextOr<BackendInPlace>>, at: &At) {
        if let Some(TextOr::Other(system)) = &settings.system {
            self.add(&at.resolve(&system.file));
        }
        if let Some(tools) = &settings.tools {
            items(&tools.0).iter().chain([&tools.0]).for_each(|name| self.add_named(name, at));
        }
        match backend {
            Some(TextOr::Other(backend)) => self.add_backend(&backend.0, at),
            Some(TextOr::Text(name)) => {
                if self.add(&at.resolve(name))
                    && let Ok((backend, at)) = input::read(&at.resolve(name))
                {
                    self.add_backend(&backend, &at);
                }
            }
            None => {}
        }
    }

    fn add_backend(&mut self, backend: &Value, at: &At) {
        self.add_named(&backend["state"]["file"], at);
        for tool in backend["tools"].as_object().into_iter().flat_map(|tools| tools.values()) {
            for word in items(&tool["steps"]).iter().chain([tool]).flat_map(|step| items(&step["command"])) {
                self.add_named(word, at);
            }
        }
    }

    fn add_scenario(&mut self, scenario: &Scenario) {
        self.add_settings(&scenario.file.settings, scenario.file.backend.as_ref(), &scenario.at);
        if let Some(name) = scenario.file.state.as_ref().and_then(|state| state.get("file")) {
            self.add_named(name, &scenario.at);
        }
    }
}

pub struct Found {
    /// Sorted by id.
    pub scenarios: Vec<Scenario>,
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

pub fn scenarios(
    paths: &[PathBuf],
    suite_file: &Path,
    recordings: &Path,
    mut references: References,
    problems: &mut Problems,
) -> Found {
    let root = folder_of(suite_file);
    let (candidates, notes) = candidates(paths, suite_file, recordings, problems);
    let candidates: Vec<PathBuf> = candidates.into_iter().filter(|path| !references.0.contains(path)).collect();
    let read = parallel_map(&candidates, |path| {
        let id = path
            .strip_prefix(root)
            .unwrap_or(path)
            .with_extension("")
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        let mut problems = Problems::default();
        (scenario::read_file(path, &id, &mut problems), problems)
    });
    read.iter().flat_map(|(scenarios, _)| scenarios).for_each(|scenario| references.add_scenario(scenario));

    let mut scenarios = Vec::new();
    for (path, (found, flaws)) in candidates.iter().zip(read) {
        if flaws.is_empty() || !path.canonicalize().is_ok_and(|path| references.0.contains(&path)) {
            scenarios.extend(found);
            problems.absorb(flaws);
        }
    }
    scenarios.sort_by(|a, b| a.id.cmp(&b.id));
    // Case aside, since their recordings would share a file on macOS and Windows.
    let mut first_with: HashMap<String, &Scenario> = HashMap::new();
    for scenario in &scenarios {
        if let Some(twin) = first_with.insert(scenario.id.to_lowercase(), scenario) {
            let message =
                format!("the id `{}` is also used at {}:{}", scenario.id, shown(twin.at.file()), twin.at.line());
            problems.push(scenario.at.key("id").problem(message, "rename one of the two"));
        }
    }
    Found { scenarios, files: candidates.into_iter().chain(references.0).collect(), notes }
}

fn candidates(
    paths: &[PathBuf],
    suite_file: &Path,
    recordings: &Path,
    problems: &mut Problems,
) -> (BTreeSet<PathBuf>, Vec<String>) {
    let recordings = recordings.canonicalize().ok();
    let notes = RefCell::new(Vec::new());
    let enter = |folder: &Path| {
        if suite_in(folder).is_some() {
            notes.borrow_mut().push(format!("{} is a suite of its own and was left out", shown(folder)));
            return false;
        }
        let is_output = folder.join(TRANSCRIPTS_FILE).is_file()
            || folder.join(RESULTS_FILE).is_file() && folder.join("junit.xml").is_file();
        !is_output
            && !Store::holds_recordings(folder)
            && !folder.ends_with("node_modules")
            && folder.canonicalize().ok() != recordings
    };
    let mut files = BTreeSet::new();
    for path in paths {
        let Some(path) = problems.keep(real(path)) else { continue };
        let start = if path == suite_file { folder_of(suite_file) } else { &path };
        let found = walk(start, &enter)
            .map_err(|error| Problem::new(error.to_string(), "check the folder's permissions and links"));
        for file in problems.keep(found).into_iter().flatten().filter(|file| !is_lock(file)) {
            if file == path || has_ending(&file, &ENDINGS) {
                files.extend((!is_result(&file)).then_some(file));
            } else if is_unexported_workbook(&file) {
                notes.borrow_mut().push(format!("{} was left out; save it as CSV", shown(&file)));
            }
        }
    }
    (files, notes.into_inner())
}

/// A spreadsheet that is open leaves a lock file beside it.
fn is_lock(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"~$"))
}

fn is_result(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem == "results") && file.with_file_name(TRANSCRIPTS_FILE).is_file()
}

fn is_unexported_workbook(file: &Path) -> bool {
    has_ending(file, &WORKBOOKS) && !sheet::ENDINGS.iter().any(|ending| file.with_extension(ending).exists())
}
