//! Results as people and machines read them. Every text is escaped for where it lands.

pub mod experiments;
pub mod exploration;
pub mod figures;
pub mod github;
pub mod html;
mod junit;
pub mod markdown;
mod sheet;
pub mod terminal;

use crate::base::support::files;
use crate::evaluate::compare::{self, sides};
use crate::evaluate::diff;
use crate::evaluate::results::{Readers, Run};

/// Writes every report into the run's folder, and returns the comparison of its variants.
pub fn write_all(run: &Run) -> std::io::Result<compare::Comparisons> {
    let experiment = run.results.experiment.as_ref();
    let pairs = if experiment.is_some_and(|found| found.is_audit) { Vec::new() } else { sides::within(run) };
    // An experiment has its own test, and its variants did not all run on the same scenarios.
    let comparison = compare::compare(if experiment.is_some() { &[] } else { &pairs });
    let path = |name: &str| run.folder.join(name);
    let for_machines = || {
        files::write_with(&path("results.csv"), |out| sheet::write(&run.results, out))?;
        if let Some(found) = experiment {
            // Its trials are evidence and not tests, so it has no JUnit file, and must not keep an earlier run's.
            if path(JUNIT_FILE).exists() {
                std::fs::remove_file(path(JUNIT_FILE))?;
            }
            return files::write(&path(SUMMARY_FILE), markdown::experiment(found));
        }
        files::write_with(&path(JUNIT_FILE), |out| junit::write(&run.results, out))?;
        let mut readers = Readers::default();
        let diffs = pairs.iter().take(MOST_EDITED).filter_map(|pair| diff::diff(pair, &|_| true, 0, &mut readers).ok());
        files::write(&path(SUMMARY_FILE), markdown::summary(&run.results, &comparison, &diffs.collect::<Vec<_>>()))
    };
    std::thread::scope(|scope| {
        let beside = scope.spawn(for_machines);
        html::write(&path(PAGE_FILE), &sides::Side::all(run), &pairs, &comparison)?;
        beside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    Ok(comparison)
}

/// The variants whose edits a comment has room for.
const MOST_EDITED: usize = 2;
const JUNIT_FILE: &str = "junit.xml";
pub const PAGE_FILE: &str = "report.html";
pub const SUMMARY_FILE: &str = "summary.md";
