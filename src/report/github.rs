//! Annotations for GitHub Actions, on the scenario's file and line.

use std::path::Path;

use super::figures;
use crate::results::{Results, RunStatus};
use crate::score::TrialResult;
use crate::support::text::inert;

/// GitHub shows only the first few of a step.
const MOST: usize = 50;

fn data(text: &str) -> String {
    inert(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// `below_workspace` leads from the repository's root to the folder that the run started in.
pub fn annotations(results: &Results, below_workspace: &Path) -> String {
    let level = if results.verdict.status == RunStatus::Passed { "warning" } else { "error" };
    let annotate = |trial: &TrialResult, message: &str| {
        let file = crate::support::files::shown(&below_workspace.join(&trial.file));
        let title = figures::title(trial, results);
        format!(
            "::{level} file={},line={},title={}::{}\n",
            property(&file),
            trial.line.unwrap_or(1),
            property(&title),
            data(message)
        )
    };
    let failures = figures::failures(results);
    let failed = failures.iter().filter(|failing| !failing.trial.known).map(|failing| {
        let lines: Vec<String> = failing.trial.faults().iter().take(5).map(|finding| finding.in_full()).collect();
        annotate(failing.trial, &lines.join("\n"))
    });
    let errors = figures::errors(results);
    let broken = errors
        .values()
        .filter_map(|trials| trials.first())
        .map(|trial| annotate(trial, trial.error.as_deref().unwrap_or_default()));
    failed.chain(broken).take(MOST).collect()
}
