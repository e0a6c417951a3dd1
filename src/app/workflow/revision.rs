//! A suite as it is at a git revision, replayed beside the one in the work tree.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::Error;
use super::run::{BaselineChoice, prepare};
use crate::base::input::Problem;
use crate::base::support::files::{folder_of, shown};
use crate::engine::plan::{self, Selection};
use crate::engine::run::Settings;
use crate::evaluate::results::Run;

/// What an agent needs and git does not hold. Other ignored files may be built from the newer source.
const INSTALLED: [&str; 4] = ["node_modules", ".venv", "venv", ".env"];

pub struct Replays {
    pub then: Run,
    pub now: Run,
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
        return Err(Problem::new(message, "a new suite has nothing to differ from; commit it first").into());
    }
    let at_revision = |problem: Problem| {
        let mut problem = problem;
        problem.file = problem.file.map(|file| match file.split_once("/tree/") {
            Some((_, within)) => format!("{revision}:{within}"),
            None => file,
        });
        problem.message = format!("in {revision}: {}", problem.message);
        problem
    };
    let earlier =
        plan::load(&Selection { paths, ..selection.clone() }).map_err(|problems| problems.map(at_revision))?;

    let replay = async |plan, baseline, name: &str| {
        prepare(plan, &baseline)?.run(&settings(), Some(scratch.path().join(name)), Arc::new(|_| {})).await
    };
    let then = replay(earlier, BaselineChoice::None, "then").await?;
    let now = replay(current, BaselineChoice::OfSuite, "now").await?;
    Ok(Replays { then, now, _scratch: scratch })
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder);
    command
}

fn output_of(command: &mut Command, remedy: &str) -> Result<String, Problem> {
    let output = command.output().map_err(|error| Problem::new(format!("cannot start git: {error}"), "install git"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Problem::new(format!("git: {}", complaint.trim().trim_start_matches("fatal: ")), remedy));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches(['\n', '\r']).to_owned())
}

fn top_of(folder: &Path) -> Result<PathBuf, Error> {
    let top =
        output_of(git(folder).args(["rev-parse", "--show-toplevel"]), "--git needs a suite inside a git repository")?;
    Ok(Path::new(&top).canonicalize()?)
}

/// Through an index of its own, so that the repository's index, branch and work tree stay as they are.
fn check_out(top: &Path, revision: &str, copy: &Path, index: &Path) -> Result<(), Error> {
    let remedy = "name a branch, tag or commit; a shallow clone needs `git fetch` first";
    let tree = output_of(
        git(top).args(["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")]),
        remedy,
    )
    .map_err(|_| Problem::new(format!("git does not know `{revision}`"), remedy))?;
    std::fs::create_dir(copy)?;
    let apart = || {
        let mut command = git(top);
        command.env("GIT_INDEX_FILE", index).args(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"]);
        command
    };
    output_of(apart().args(["read-tree", &tree]), remedy)?;
    output_of(apart().args(["checkout-index", "--all", &format!("--prefix={}/", copy.display())]), remedy)?;

    let untracked = output_of(git(top).args(["ls-files", "-z", "--others", "--directory"]), remedy)?;
    for name in untracked.split('\0').map(|name| name.trim_end_matches('/')) {
        let link = copy.join(name);
        let is_installed = INSTALLED.iter().any(|installed| link.ends_with(installed));
        if is_installed && !link.exists() && folder_of(&link).is_dir() {
            symlink(&top.join(name), &link)?;
        }
    }
    Ok(())
}

#[cfg(unix)]
fn symlink(original: &Path, link: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Windows allows links only with a privilege. Without one, an agent that needs the folder says so itself.
#[cfg(windows)]
fn symlink(original: &Path, link: &Path) -> std::io::Result<()> {
    let _ = std::os::windows::fs::symlink_dir(original, link);
    Ok(())
}
