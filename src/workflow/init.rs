//! Writes a new suite. Each function returns the number of its scenario files.

use std::path::Path;

use super::Error;
use super::new_files::{way_to, write_suite};
use crate::input::Problems;
use crate::model::Model;
use crate::scaffold::{self, File};
use crate::tools;

fn write(dir: &Path, files: Vec<File>) -> Result<usize, Error> {
    let scenarios = files.iter().filter(|(path, _)| path.starts_with("scenarios/")).count();
    write_suite(dir, files)?;
    Ok(scenarios)
}

pub fn starter(dir: &Path) -> Result<usize, Error> {
    write(dir, scaffold::starter())
}

pub fn around_tools(dir: &Path, tools_file: &Path, model: &str) -> Result<usize, Error> {
    let mut problems = Problems::default();
    let tools = tools::read_checked(tools_file, &mut problems);
    problems.keep(Model::new(model.to_owned().into(), None));
    problems.or(())?;
    write(dir, scaffold::around(&tools, &way_to(tools_file, dir)?, model))
}
