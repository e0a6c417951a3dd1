//! How often a judge is wrong, by a person's labels.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::input::{FORMAT_VERSION, read_stored};
use crate::base::support::files;
use crate::base::support::json::pretty;
use crate::evaluate::results::Calibration;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    model: String,
    #[serde(flatten)]
    calibration: Calibration,
}

/// `judge` is the id of its model and instructions.
fn path(recordings: &Path, judge: &str) -> PathBuf {
    recordings.join(format!("_judges/{}.json", files::safe_path(judge)))
}

pub fn read(recordings: &Path, judge: &str) -> Result<Option<Calibration>, crate::base::input::Problem> {
    let path = path(recordings, judge);
    let Ok(bytes) = std::fs::read(&path) else { return Ok(None) };
    Ok(Some(
        read_stored::<Stored>(&bytes, &path, "calibration", "remove it, and run `harness calibrate` again")?
            .calibration,
    ))
}

pub fn save(recordings: &Path, judge: &str, model: &str, calibration: Calibration) -> std::io::Result<PathBuf> {
    let path = path(recordings, judge);
    files::write(&path, pretty(&Stored { version: FORMAT_VERSION, model: model.to_owned(), calibration }))
        .map(|()| path)
}

impl super::Judge {
    /// What a run's results say about this judge.
    pub fn describe(
        &self,
        recordings: &Path,
    ) -> Result<crate::evaluate::results::JudgeUsed, crate::base::input::Problem> {
        let id = self.model.id().to_owned();
        Ok(crate::evaluate::results::JudgeUsed {
            model: self.name().to_owned(),
            calibration: read(recordings, &id)?,
            recordings: files::shown(recordings),
            id,
        })
    }
}
