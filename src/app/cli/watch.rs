//! `harness run --watch`. Polling needs no platform support, and survives editors that save by renaming.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{Exit, Outcome, exit_for, output};
use crate::engine::suite;

const POLL: Duration = Duration::from_millis(200);

type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

pub fn watch(runtime: &tokio::runtime::Runtime, paths: &[PathBuf], mut once: impl FnMut() -> Outcome) -> Outcome {
    paths.iter().try_for_each(|path| suite::find_suite(path).map(drop))?;
    let mut heed = crate::base::support::interrupt::heed();
    let stamps = || -> Stamps {
        let stamp = |path: PathBuf| {
            let stamp = path.metadata().ok().and_then(|about| Some((about.modified().ok()?, about.len())));
            (path, stamp)
        };
        suite::files_of(paths).into_iter().map(stamp).collect()
    };
    loop {
        let before = stamps();
        if exit_for(once()) == Exit::Interrupted {
            return Ok(Exit::Interrupted);
        }
        output::note("watching for changes; Ctrl-C stops");
        while stamps() == before {
            if runtime.block_on(async { tokio::time::timeout(POLL, heed.requested()).await }).is_ok() {
                return Ok(Exit::Interrupted);
            }
        }
        output::print("\n")?;
    }
}
