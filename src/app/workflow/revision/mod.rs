//! A suite as it is at a git revision, replayed beside the one in the work tree.

mod checkout;
mod checks;

use crate::evaluate::transcript::edits::Edit;
use checkout::{check_out, import_path, top_of};
use std::sync::Arc;

use tempfile::TempDir;

use super::Error;
use super::run::{BaselineChoice, prepare};
use crate::base::input::Problem;
use crate::base::support::files::{folder_of, shown};
use crate::engine::plan::{self, Selection};
use crate::engine::run::Settings;
use crate::evaluate::results::Run;

pub struct Replays {
    pub then: Run,
    pub now: Run,
    /// To the scenarios, the thresholds and the baseline.
    pub edits: Vec<Edit>,
    /// Holds both runs, and the revision's files.
    _scratch: TempDir,
}

/// `settings` makes those of one replay, so that a stop on one side does not end the other.
pub async fn replay_both(
    revision: &str,
    selection: &Selection,
    settings: impl Fn() -> Settings,
) -> Result<Replays, Error> {
    let scratch = tempfile::tempdir()?;
    let current = plan::load(selection)?;
    let top = top_of(folder_of(&current.suite_file))?;
    let copy = scratch.path().canonicalize()?.join("tree");
    check_out(&top, revision, &copy, &scratch.path().join("index"))?;

    let mut paths = Vec::new();
    for path in &selection.paths {
        let outside = || {
            Problem::new(format!("{} is outside the suite's repository", shown(path)), "give the paths of one suite")
        };
        let real = path.canonicalize()?;
        let there = copy.join(real.strip_prefix(&top).map_err(|_| outside())?);
        paths.extend(there.exists().then_some(there));
    }
    if paths.is_empty() {
        let message = format!("{} is not in {revision}", shown(&selection.paths[0]));
        return Err(Problem::new(message, "a suite that is new or has moved has nothing to be compared with").into());
    }
    let at_revision = |mut problem: Problem| {
        problem.file = problem.file.map(|file| match file.split_once("/tree/") {
            Some((_, within)) => format!("{revision}:{within}"),
            None => file,
        });
        problem.message = format!("in {revision}: {}", problem.message);
        problem
    };
    let earlier =
        plan::load(&Selection { paths, ..selection.clone() }).map_err(|problems| problems.map(at_revision))?;

    let edits = checks::edits(&earlier, &current);
    let replay = async |plan, baseline, settings: Settings, name: &str| {
        prepare(plan, &baseline)?.run(&settings, Some(scratch.path().join(name)), Arc::new(|_| {})).await
    };
    let mut in_copy = settings();
    in_copy.environment =
        in_copy.environment.with("PYTHONPATH", import_path(&top, &copy, in_copy.environment.text("PYTHONPATH")));
    let then = replay(earlier, BaselineChoice::None, in_copy, "then").await?;
    let now = replay(current, BaselineChoice::OfSuite, settings(), "now").await?;
    Ok(Replays { then, now, edits, _scratch: scratch })
}
