//! Reads a suite and its scenarios as they are written. `plan` makes them ready to run.

mod bases;
mod cases;
mod discover;
mod extends;
pub mod file;
mod inventory;
mod matrix;
mod scenario;
mod sheet;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use discover::References;
pub use discover::find_suite;
pub use file::SuiteFile;
pub use inventory::{Fate, Listed};
pub use scenario::{Scenario, ScenarioFile};
use serde_json::Value;
pub use sheet::read_table;

use crate::base::input::{self, At, Problem, Problems, Shape};
use crate::base::support::files::shown;
use crate::base::support::text::nearest;
use crate::evaluate::transcript::SUITE_VERSION;

pub struct Suite {
    pub file: SuiteFile,
    /// The suite file before it was given a type.
    pub written: Value,
    pub at: At,
    /// Sorted by id.
    pub scenarios: Vec<Arc<Scenario>>,
    /// Every file under the paths, and what became of it.
    pub files: Vec<Listed>,
    /// The paths take in all of the suite's scenarios.
    pub is_whole: bool,
    /// What is wrong with the files. It is reported together with what planning finds.
    pub problems: Problems,
    /// The files that were read, wherever they are.
    sources: Vec<PathBuf>,
}

impl Suite {
    /// The nearest suite file at or above the paths, and the scenarios under them. With `has_own_tools`, the caller
    /// brings tools, so the file need not.
    pub fn read(paths: &[PathBuf], has_own_tools: bool) -> Result<Self, Problems> {
        let suite_file = one_suite(paths)?;
        let mut suite = Self::without_scenarios(&suite_file, has_own_tools)?;
        let recordings = suite.file.recordings(&suite.at);
        let references = References::of_suite(&suite.file, &suite.at);
        let found = discover::scenarios(paths, &suite_file, &suite.file, &recordings, references, &mut suite.problems);
        Ok(Self {
            scenarios: found.scenarios.into_iter().map(Arc::new).collect(),
            files: found.files,
            sources: found.read,
            is_whole: discover::holds_all(paths, &suite_file),
            ..suite
        })
    }

    /// The same suite with only this scenario.
    pub fn with_only(&self, scenario: Scenario) -> Self {
        let file = self.file.clone();
        let written = self.written.clone();
        let at = self.at.clone();
        Self {
            file,
            written,
            at,
            scenarios: vec![Arc::new(scenario)],
            files: Vec::new(),
            is_whole: false,
            problems: Problems::default(),
            sources: Vec::new(),
        }
    }

    pub fn without_scenarios(suite_file: &Path, has_own_tools: bool) -> Result<Self, Problems> {
        let mut problems = Problems::default();
        let (mut written, mut at) = input::read(suite_file)?;
        if let Some(version) = written["version"].as_u64() {
            input::check_version(version, SUITE_VERSION, "suite")
                .map_err(|problem| at.key("version").blame(problem))?;
        }
        if let Some(fields) = written.as_object_mut() {
            let has_agent = nearest("agent", fields.keys().map(String::as_str)).is_some();
            let has_server = !fields.contains_key("tools")
                && fields.get("backend").is_some_and(|backend| names_server(backend, &at));
            at = matrix::expand(fields, at, &mut problems);
            if has_own_tools || has_agent || has_server {
                fields.entry("tools").or_insert_with(|| serde_json::json!([]));
            }
            for (key, example) in [("model", "model: anthropic/claude-sonnet-5-6"), ("tools", "tools: tools.json")] {
                if !has_agent && nearest(key, fields.keys().map(String::as_str)).is_none() {
                    problems.push(at.problem(format!("`{key}` is missing"), format!("add a line such as `{example}`")));
                }
            }
        }
        let Some(file) = Shape::new().read(written.clone(), &at, &mut problems) else { return Err(problems) };
        Ok(Self {
            file,
            written,
            at,
            scenarios: Vec::new(),
            files: Vec::new(),
            is_whole: false,
            problems,
            sources: Vec::new(),
        })
    }
}

/// Every file that a run of these paths would read, as far as that can be told despite mistakes in them.
pub fn files_of(paths: &[PathBuf]) -> Vec<PathBuf> {
    Suite::read(paths, false).map_or_else(|_| one_suite(paths).into_iter().collect(), |suite| suite.sources)
}

fn names_server(backend: &Value, at: &At) -> bool {
    let has_key = |backend: &Value| backend.get("mcp").is_some();
    backend
        .as_str()
        .map_or(has_key(backend), |name| input::read(&at.resolve(name)).is_ok_and(|(backend, _)| has_key(&backend)))
}

fn one_suite(paths: &[PathBuf]) -> Result<PathBuf, Problems> {
    let mut problems = Problems::default();
    let mut suites: Vec<_> = paths.iter().filter_map(|path| problems.keep(discover::find_suite(path))).collect();
    suites.dedup();
    if let [first, second, ..] = &suites[..] {
        problems.push(Problem::new(
            format!("the paths belong to two suites, {} and {}", shown(first), shown(second)),
            "run each suite on its own",
        ));
    }
    problems.or(suites.pop())?.ok_or_else(|| Problem::new("no path was given", "name a folder of scenarios").into())
}
