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

/// The command is as it would be typed here. With `tools_file`, the suite serves those tools.
pub fn around_agent(dir: &Path, command: &[String], tools_file: Option<&Path>) -> Result<usize, Error> {
    let mut problems = Problems::default();
    let tools = tools_file.map(|file| tools::read_checked(file, &mut problems));
    problems.or(())?;
    let served = tools.as_deref().zip(tools_file.map(|file| way_to(file, dir)).transpose()?);
    write(dir, scaffold::around_agent(&command_from(dir, command)?, served))
}

/// The command as it reads in `dir`, where it will run. A link stays a link, as a virtual environment's Python must.
fn command_from(dir: &Path, command: &[String]) -> std::io::Result<Vec<String>> {
    let way_back = way_to(Path::new("."), dir)?;
    let moved = |(index, word): (usize, &String)| {
        let path = Path::new(word);
        let is_here = path.is_relative() && path.exists() && (index > 0 || word.contains('/'));
        if is_here && !way_back.is_empty() {
            format!("{way_back}/{}", word.trim_start_matches("./"))
        } else {
            word.clone()
        }
    };
    Ok(command.iter().enumerate().map(moved).collect())
}
