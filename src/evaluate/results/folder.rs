//! Finding a run's folder and reading it back.

use std::io;
use std::path::{Path, PathBuf};

use super::{RESULTS_FILE, Results, TRANSCRIPTS_FILE};
use crate::base::input::{Problem, read_stored};
use crate::base::support::files::{cannot, folder_of, shown, write_with};

const REPORTS: &str = "reports";
pub(super) const RERUN: &str = "run again to get a whole one";

pub struct Run {
    pub folder: PathBuf,
    pub results: Results,
}

/// Claims `reports/<timestamp>`, with a suffix if another run has it.
pub fn new_folder() -> io::Result<PathBuf> {
    new_folder_in(Path::new(REPORTS))
}

/// Apart from the runs, so that `latest` never means an experiment.
pub fn new_experiment_folder(kind: &str) -> io::Result<PathBuf> {
    new_folder_in(&Path::new(REPORTS).join(kind))
}

fn new_folder_in(parent: &Path) -> io::Result<PathBuf> {
    let stamp = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%SZ").to_string();
    std::fs::create_dir_all(parent).map_err(|error| cannot("create", parent, &error))?;
    let mut folder = parent.join(&stamp);
    for attempt in 2.. {
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                folder = parent.join(format!("{stamp}-{attempt:02}"))
            }
            Err(error) => return Err(cannot("create", &folder, &error)),
            Ok(()) => break,
        }
    }
    Ok(folder)
}

/// The runs in `reports/`.
pub fn newest_first() -> impl Iterator<Item = PathBuf> {
    let finished_at = |folder: PathBuf| Some((folder.join(RESULTS_FILE).metadata().ok()?.modified().ok()?, folder));
    let folders = std::fs::read_dir(REPORTS).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut runs: Vec<_> = folders.filter_map(finished_at).collect();
    runs.sort();
    runs.into_iter().rev().map(|(_, folder)| folder)
}

/// The folder that a RUN argument means: a path, `latest` or `previous`.
pub fn locate(name: &str) -> Result<PathBuf, Problem> {
    let path = Path::new(name);
    let back = match name {
        _ if path.join(RESULTS_FILE).is_file() => return Ok(path.to_owned()),
        _ if path.is_file() && (path.ends_with(RESULTS_FILE) || path.ends_with(TRANSCRIPTS_FILE)) => {
            return Ok(folder_of(path).to_owned());
        }
        "latest" => 0,
        "previous" => 1,
        _ => {
            return Err(Problem::new(
                format!("{} is not a run: it has no {RESULTS_FILE}", shown(path)),
                "give a run's folder, `latest` or `previous`",
            ));
        }
    };
    newest_first().nth(back).ok_or_else(|| {
        Problem::new(
            format!("there is no {name} run in {REPORTS}/"),
            "`harness run` makes one; a run made with --out is named by its folder",
        )
    })
}

impl Run {
    /// Writes `results.json` beside the transcripts.
    pub fn save(&self) -> io::Result<()> {
        write_with(&self.folder.join(RESULTS_FILE), |out| {
            serde_json::to_writer_pretty(&mut *out, &self.results)?;
            out.write_all(b"\n")
        })
    }

    pub fn open(name: &str) -> Result<Self, Problem> {
        let folder = locate(name)?;
        let path = folder.join(RESULTS_FILE);
        let bytes = std::fs::read(&path).map_err(|error| unreadable(&path, &error))?;
        Ok(Self { results: read_stored(&bytes, &path, "run", RERUN)?, folder })
    }
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::new(cannot("read", path, error).to_string(), RERUN)
}
