//! Finds the suite file and the scenarios under the given paths.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use super::file::{BackendInPlace, SharedSettings, SuiteFile};
use super::inventory::{self, Fate, Listed};
use super::scenario::{self, Scenario};
use crate::input::{self, At, Problem, Problems, TextOr};
use crate::support::files::{folder_of, shown};
use crate::support::json::items;

const SUITE_FILE: &str = "harness.yaml";
/// What lies beside an agent's own code, and is no scenario.
const PROJECT_FILES: [&str; 6] =
    ["package.json", "package-lock.json", "pnpm-lock.yaml", "tsconfig.json", "deno.json", "langgraph.json"];

pub fn suite_in(folder: &Path) -> Option<PathBuf> {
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
            if let Some(agent) = &settings.agent {
                for name in agent.command.iter().flatten().map(String::as_str).chain(PROJECT_FILES) {
                    references.add(&at.resolve(name));
                }
            }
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
            for name in items(&tools.0).iter().chain([&tools.0]) {
                self.add_named(name, at);
            }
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
    /// Those under the paths.
    pub files: Vec<Listed>,
    /// The files that were read, wherever they are.
    pub read: Vec<PathBuf>,
}

pub fn scenarios(
    paths: &[PathBuf],
    suite_file: &Path,
    recordings: &Path,
    mut references: References,
    problems: &mut Problems,
) -> Found {
    let root = folder_of(suite_file);
    let (mut fates, recordings) = (BTreeMap::new(), recordings.canonicalize().ok());
    for path in paths {
        if let Some(path) = problems.keep(real(path)) {
            inventory::take(if path == suite_file { root } else { &path }, recordings.as_deref(), &mut fates, problems);
        }
    }
    let is_candidate = |(path, fate): &(&PathBuf, &Fate)| **fate == Fate::Scenario && !references.0.contains(*path);
    let candidates: Vec<PathBuf> = fates.iter().filter(is_candidate).map(|(path, _)| path.clone()).collect();
    for (path, fate) in &mut fates {
        if references.0.contains(path) {
            *fate = Fate::Referenced;
        }
    }
    let read_one = |path: &PathBuf| {
        let id = path
            .strip_prefix(root)
            .unwrap_or(path)
            .with_extension("")
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        let mut problems = Problems::default();
        (scenario::read_file(path, &id, &mut problems), problems)
    };
    let read: Vec<_> = candidates.par_iter().map(read_one).collect();
    for scenario in read.iter().flat_map(|(scenarios, _)| scenarios) {
        references.add_scenario(scenario);
    }

    let mut scenarios = Vec::new();
    for (path, (found, flaws)) in candidates.iter().zip(read) {
        if flaws.is_empty() || !path.canonicalize().is_ok_and(|path| references.0.contains(&path)) {
            scenarios.extend(found);
            problems.absorb(flaws);
        } else {
            fates.insert(path.clone(), Fate::Referenced);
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
    let listed = |(path, fate): (PathBuf, Fate)| {
        let is_named = fate == Fate::OtherFormat && references.0.contains(&path);
        Listed { path, fate: if is_named { Fate::Referenced } else { fate } }
    };
    let files = fates.into_iter().map(listed).collect();
    Found { scenarios, files, read: candidates.into_iter().chain(references.0).collect() }
}
