//! A revision's files in a folder of their own, where an agent can run.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::app::workflow::Error;
use crate::base::input::Problem;
use crate::base::support::files::folder_of;

/// What an agent needs and git does not hold. Other ignored files may be built from the newer source.
const INSTALLED: [&str; 4] = ["node_modules", ".venv", "venv", ".env"];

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

pub fn top_of(folder: &Path) -> Result<PathBuf, Error> {
    let top =
        output_of(git(folder).args(["rev-parse", "--show-toplevel"]), "--git needs a suite inside a git repository")?;
    Ok(Path::new(&top).canonicalize()?)
}

/// Through an index of its own, so that the repository's index, branch and work tree stay as they are.
pub fn check_out(top: &Path, revision: &str, copy: &Path, index: &Path) -> Result<(), Error> {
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
            lend(&top.join(name), &link, top, copy)?;
        }
    }
    Ok(())
}

/// Links what is installed into the copy. A workspace's own package is a link back into the work tree, and has to lead to
/// the copy instead.
fn lend(original: &Path, link: &Path, top: &Path, copy: &Path) -> std::io::Result<()> {
    let name = original.file_name().unwrap_or_default().to_string_lossy();
    if (name == "node_modules" || name.starts_with('@')) && original.is_dir() {
        std::fs::create_dir(link)?;
        for entry in std::fs::read_dir(original)? {
            let name = entry?.file_name();
            lend(&original.join(&name), &link.join(&name), top, copy)?;
        }
        return Ok(());
    }
    let real = original.canonicalize().unwrap_or_default();
    let within = real
        .strip_prefix(top)
        .ok()
        .filter(|within| !within.iter().any(|part| INSTALLED.iter().any(|installed| part == *installed)));
    let own = within.map(|within| copy.join(within)).filter(|own| own.exists());
    symlink(own.as_deref().unwrap_or(original), link)
}

/// An editable install leads Python into the work tree, so the copy's packages have to come first.
pub fn import_path(top: &Path, copy: &Path, usual: Option<&str>) -> std::ffi::OsString {
    let files = walkdir::WalkDir::new(copy).max_depth(4).sort_by_file_name().into_iter().flatten();
    let projects = files.filter(|file| ["pyproject.toml", "setup.py"].iter().any(|name| file.file_name() == *name));
    let roots = projects.map(|file| folder_of(file.path()).to_owned()).flat_map(|root| [root.join("src"), root]);
    let moved = |path: PathBuf| {
        path.canonicalize()
            .ok()
            .and_then(|real| Some(copy.join(real.strip_prefix(top).ok()?)))
            .filter(|own| own.exists())
            .unwrap_or(path)
    };
    let given = usual.into_iter().flat_map(std::env::split_paths).map(moved);
    std::env::join_paths(given.chain(roots.chain([copy.join("src")]).filter(|root| root.is_dir()))).unwrap_or_default()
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
