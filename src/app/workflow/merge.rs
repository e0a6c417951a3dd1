//! Joins shards into one run.

use std::path::Path;

use super::{Error, conclude};
use crate::base::input::Problems;
use crate::evaluate::results::{self, Run, Writer};

pub fn merge(names: &[String], out: &Path) -> Result<Run, Error> {
    let mut problems = Problems::default();
    let shards: Vec<Run> = names.iter().filter_map(|name| problems.keep(Run::open(name))).collect();
    let mut results = results::merge(problems.or(&shards)?)?;
    let writer = Writer::create(Some(out))?;
    for shard in &shards {
        writer.add_run::<Error>(shard)?;
    }
    writer.finish(&mut results)?;
    Ok(conclude(results, Some(out.to_owned()))?)
}
