//! Files that the harness wrote itself. Each carries a version.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Problem;

/// The version of runs and baselines that this release reads and writes.
pub const FORMAT_VERSION: u32 = 1;

pub fn check_version(found: u64, newest: u32, what: &str) -> Result<(), Problem> {
    match found {
        0 => Err(Problem::new(
            format!("there is no version 0 of the {what} format"),
            format!("write `version: {newest}`"),
        )),
        _ if found <= u64::from(newest) => Ok(()),
        _ => Err(Problem::new(
            format!("this {what} has format version {found}, which is newer than this harness reads ({newest})"),
            "upgrade harness",
        )),
    }
}

#[derive(Debug, Clone)]
pub enum StoredError {
    /// It holds nothing of use, and may be replaced.
    Damaged(Problem),
    /// Git could not merge two versions of it.
    Conflicted(Problem),
    /// It is of a version that we do not read, or could not be opened, and must be left alone.
    Unavailable(Problem),
}

impl From<StoredError> for Problem {
    fn from(error: StoredError) -> Self {
        match error {
            StoredError::Damaged(problem) | StoredError::Conflicted(problem) | StoredError::Unavailable(problem) => {
                problem
            }
        }
    }
}

pub fn read_stored<T: DeserializeOwned>(bytes: &[u8], path: &Path, what: &str, remedy: &str) -> Result<T, StoredError> {
    read_up_to(FORMAT_VERSION, bytes, path, what, remedy)
}

/// Parses a stored file. The version is looked at first, so that a newer format is not called damaged.
pub fn read_up_to<T: DeserializeOwned>(
    newest: u32,
    bytes: &[u8],
    path: &Path,
    what: &str,
    remedy: &str,
) -> Result<T, StoredError> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let damaged = |error: serde_json::Error| {
        if let Some(index) = bytes.split(|byte| *byte == b'\n').position(|line| line.starts_with(b"<<<<<<< ")) {
            let problem = Problem::new(format!("this {what} has a merge conflict"), remedy);
            return StoredError::Conflicted(problem.in_file(path).on_line(index + 1));
        }
        StoredError::Damaged(
            Problem::new(format!("this is not a readable {what}: {error}"), remedy).in_file(path).on_line(error.line()),
        )
    };
    let header: Header = serde_json::from_slice(bytes).map_err(damaged)?;
    check_version(header.version, newest, what).map_err(|problem| StoredError::Unavailable(problem.in_file(path)))?;
    serde_json::from_slice(bytes).map_err(damaged)
}
