//! Each command's work, from its options to plain data. The command line and the library's API both call these.

pub mod accept;
pub mod calibrate;
pub mod check;
pub mod dry_run;
pub mod experiment;
pub mod import;
pub mod import_tau2;
pub mod init;
pub mod judge_logs;
pub mod merge;
mod new_files;
pub mod prune;
mod recheck;
pub mod revision;
pub mod run;
pub mod score_logs;
pub mod serve;
mod until_sure;
pub mod write_variant;

use std::path::PathBuf;

use crate::base::input::{Problem, Problems};
use crate::evaluate::results::{Results, Run};
use crate::evaluate::verdict;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Input(Box<Problems>),
    #[error("{0}")]
    Io(#[from] std::io::Error),
}

impl From<Problems> for Error {
    fn from(problems: Problems) -> Self {
        Self::Input(Box::new(problems))
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Problems::from(problem).into()
    }
}

/// Gives the verdict, and writes `results.json` if the run has a folder.
fn conclude(mut results: Results, folder: Option<PathBuf>) -> std::io::Result<Run> {
    verdict::decide(&mut results);
    let is_kept = folder.is_some();
    let run = Run { results, folder: folder.unwrap_or_default() };
    if is_kept {
        run.save()?;
    }
    Ok(run)
}
