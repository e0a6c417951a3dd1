//! Annotations for GitHub Actions, on the scenario's file and line.

use std::path::Path;

use super::figures;
use crate::base::support::text::inert;
use crate::evaluate::results::{Results, RunStatus};
use crate::evaluate::score::TrialResult;

/// GitHub shows at most this many annotations for a step.
const MOST: usize = 10;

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
        let file = crate::base::support::files::shown(&below_workspace.join(&trial.file));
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
    let failed = |failing: &figures::Failing<'_>| {
        let lines: Vec<String> = failing.trial.faults().iter().take(5).map(|finding| finding.in_full()).collect();
        annotate(failing.trial, &lines.join("\n"))
    };
    let (unsafe_ones, others): (Vec<_>, Vec<_>) = failures
        .iter()
        .filter(|failing| !failing.trial.known && !failing.is_flaky)
        .partition(|failing| failing.is_unsafe());
    let errors = figures::errors(results);
    let mut broken = errors
        .values()
        .filter_map(|trials| trials.first())
        .map(|trial| annotate(trial, trial.error.as_deref().unwrap_or_default()));
    // Errors decide the exit code, so three go before ordinary failures. The rest go last, to leave room for those.
    let first_errors: Vec<String> = broken.by_ref().take(3).collect();
    let mut all: Vec<String> = unsafe_ones
        .into_iter()
        .map(failed)
        .chain(first_errors)
        .chain(others.into_iter().map(failed))
        .chain(broken)
        .collect();
    if all.len() > MOST {
        let rest = all.len() - (MOST - 1);
        all.truncate(MOST - 1);
        all.push(format!("::{level} title=And {rest} more::The job's summary and report.html list them all.\n"));
    }
    all.concat()
}
