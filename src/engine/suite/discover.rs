//! Finds the suite file and the scenarios under the given paths.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use super::file::{BackendInPlace, SharedSettings, SuiteFile};
use super::inventory::{self, Fate, Listed, SUITE_FILE, suite_in};
use super::scenario::{self, Scenario};
use crate::base::input::{self, At, Problem, Problems, TextOr};
use crate::base::support::files::{folder_of, shown};
use crate::base::support::json::items;

/// What lies beside an agent's own code, and is no scenario.
const PROJECT_FILES: [&str; 6] =
    ["package.json", "package-lock.json", "pnpm-lock.yaml", "tsconfig.json", "deno.json", "langgraph.json"];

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
        references.add(&at.resolve(suite.baseline.as_deref().unwrap_or(crate::evaluate::results::BASELINE_FILE)));
        let variants = suite.variants.iter().map(|(name, variant)| (&variant.settings, at.key("variants").key(name)));
        for (settings, at) in variants.chain([(&suite.settings, at.clone())]) {
            let at = &at;
            references.add_settings(&settings.shared, settings.backend.as_ref(), at);
            for name in settings.distractors.iter().flat_map(|tools| items(&tools.0).iter().chain([&tools.0])) {
                references.add_named(name, at);
            }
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
            self.add(&at.key("system").resolve(&system.file));
        }
        if let Some(tools) = &settings.tools {
            for name in items(&tools.0).iter().chain([&tools.0]) {
                self.add_named(name, &at.key("tools"));
            }
        }
        let at = &at.key("backend");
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
        let server = &backend["mcp"];
        for word in items(&server["command"]).iter().chain([&server["files"]]) {
            self.add_named(word, at);
        }
        if server.get("command").is_some() {
            for name in PROJECT_FILES {
                self.add(&at.resolve(name));
            }
        }
        let mut steps: Vec<&Value> =
            backend["tools"].as_object().into_iter().flat_map(|tools| tools.values()).collect();
        while let Some(step) = steps.pop() {
            steps.extend(items(&step["steps"]));
            for word in items(&step["command"]) {
                self.add_named(word, at);
            }
        }
    }

    fn add_scenario(&mut self, scenario: &Scenario) {
        self.add_settings(&scenario.file.settings, scenario.file.backend.as_ref(), &scenario.at);
        if let Some(name) = scenario.file.state.as_ref().and_then(|state| state.get("file")) {
            self.add_named(name, &scenario.at.key("state"));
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
    suite: &SuiteFile,
    recordings: &Path,
    mut references: References,
    problems: &mut Problems,
) -> Found {
    let root = folder_of(suite_file);
    let mut fates = BTreeMap::new();
    let recordings = recordings.canonicalize().ok();
    for path in paths {
        if let Some(path) = problems.keep(real(path)) {
            inventory::take(if path == suite_file { root } else { &path }, recordings.as_deref(), &mut fates, problems);
        }
    }
    // A folder that the suite refers to holds a server's files, not scenarios.
    let folders: Vec<&PathBuf> = references
        .0
        .iter()
        .filter(|path| path.is_dir() && !root.starts_with(path) && !path.ends_with("scenarios"))
        .collect();
    for (path, fate) in &mut fates {
        if references.0.contains(path) || folders.iter().any(|folder| path.starts_with(folder)) {
            *fate = Fate::Referenced;
        }
    }
    let candidates: Vec<PathBuf> =
        fates.iter().filter(|(_, fate)| **fate == Fate::Scenario).map(|(path, _)| path.clone()).collect();
    let shared = super::bases::Bases::default();
    let read_one = |path: &PathBuf| {
        let id = path
            .strip_prefix(root)
            .unwrap_or(path)
            .with_extension("")
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        let mut problems = Problems::default();
        (scenario::read_file(path, &id, &shared, &mut problems), problems)
    };
    let read: Vec<_> = candidates.par_iter().map(read_one).collect();
    let mut bases = HashSet::new();
    let mut tables = HashSet::new();
    for (content, _) in &read {
        for rows in content.scenarios.chunk_by(|a, b| a.row.is_some() && a.file.group == b.file.group) {
            references.add_scenario(&rows[0]);
        }
        bases.extend(content.bases.iter().cloned());
        tables.extend(content.tables.iter().cloned());
    }
    references.0.extend(bases.iter().chain(&tables).cloned());
    let has_var = |name: &String| suite.settings.shared.vars.as_ref().is_some_and(|vars| vars.contains_key(name));
    let mut scenarios = Vec::new();
    for (path, (content, flaws)) in candidates.iter().zip(read) {
        let real = || path.canonicalize().unwrap_or_default();
        let is_part = (!tables.is_empty() && tables.contains(&real()))
            || (!bases.is_empty()
                && bases.contains(&real())
                && !content.scenarios.iter().all(|scenario| scenario.is_complete(has_var)));
        if !is_part && (flaws.is_empty() || !references.0.contains(&real())) {
            scenarios.extend(content.scenarios);
            problems.absorb(flaws);
        } else {
            fates.insert(path.clone(), Fate::Referenced);
        }
    }
    scenarios.sort_by(|a, b| a.id.cmp(&b.id));
    // Ids are compared without case, since their recordings would share a file on macOS and Windows.
    let mut first_with: HashMap<String, &Scenario> = HashMap::new();
    for scenario in &scenarios {
        if let Some(twin) = first_with.insert(scenario.id.to_lowercase(), scenario) {
            let [first, second] =
                [twin, scenario].map(|scenario| scenario.row.as_ref().map_or(&scenario.at, |row| &row.at));
            let message = format!("the id `{}` is also used at {}:{}", scenario.id, shown(first.file()), first.line());
            problems.push(second.key("id").problem(message, "rename one of the two"));
        }
    }
    let listed = |(path, fate): (PathBuf, Fate)| {
        let is_named = fate == Fate::OtherFormat && references.0.contains(&path);
        Listed { path, fate: if is_named { Fate::Referenced } else { fate } }
    };
    let files = fates.into_iter().map(listed).collect();
    Found { scenarios, files, read: candidates.into_iter().chain(references.0).collect() }
}
