//! Writes a new suite. Each function returns the number of its scenario files.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::Error;
use super::new_files::{way_to, write_suite};
use crate::app::scaffold::{self, File};
use crate::base::input::{At, Problems, SourceFile};
use crate::base::support::environment::Environment;
use crate::base::support::json::{items, pretty, text};
use crate::base::tools;
use crate::engine::agent::{Keys, Named};
use crate::engine::{plan, run};
use crate::wire::client::Model;
use crate::wire::mcp::{ServerFile, ServerSpec};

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

/// The name is as it would be typed here.
pub fn around_named(dir: &Path, named: &Named, environment: &Environment) -> Result<usize, Error> {
    let keys = Keys::of(Model::default().key_variables().into_iter(), environment);
    let listing =
        crate::base::support::interrupt::unless_requested(named.list_tools(Path::new("."), &keys, environment));
    let listed = run::runtime()?.block_on(listing).ok_or(std::io::Error::from(std::io::ErrorKind::Interrupted))??;
    let by_name: IndexMap<&str, &Value> = items(&listed).iter().map(|tool| (text(&tool["name"]), tool)).collect();
    let guarded: Vec<&str> =
        by_name.iter().filter(|(_, tool)| tool["needs_approval"] == true).map(|(name, _)| *name).collect();
    let define = |tool: &&Value| json!({"name": tool["name"], "description": tool["description"], "input_schema": tool["input_schema"]});
    let tools = if by_name.is_empty() { Vec::new() } else { read_listed(&by_name.values().map(define).collect())? };
    let agent = match named {
        Named::Python(name) => json!({"python": name}),
        Named::Node { file, export } => json!({"node": way_to(Path::new(file), dir)?, "export": export}),
    };
    write(dir, scaffold::around_named(&agent, &tools, &guarded))
}

fn read_listed(listed: &Value) -> Result<Vec<tools::Declared>, Error> {
    let mut problems = Problems::default();
    let at = At::root(SourceFile::new("tools/list".as_ref(), pretty(listed)));
    let tools = tools::read_definitions(listed, &at, &mut problems);
    Ok(problems.or(tools)?)
}

/// A server's `env` that passes these variables on.
pub fn passing_on(names: &[String]) -> IndexMap<String, String> {
    names.iter().map(|name| (name.clone(), format!("{{{{ env.{name} }}}}"))).collect()
}

/// The tools of a server whose command is as it would be typed here.
pub fn list_server(server: &ServerFile) -> Result<Value, Error> {
    let mut problems = Problems::default();
    let spec =
        ServerSpec::compile(server, &At::root(SourceFile::new("the command".as_ref(), String::new())), &mut problems);
    problems.or(())?;
    let listed = plan::list_live(&spec, &Model::default().key_variables());
    Ok(listed.map_err(|cause| std::io::Error::other(format!("the server did not list its tools: {cause}")))?)
}

pub fn around_server(dir: &Path, command: &[String], variables: &[String], model: &str) -> Result<usize, Error> {
    Model::new(model.to_owned().into(), None)?;
    let mut server = ServerFile { command: command.to_vec(), env: passing_on(variables), ..ServerFile::default() };
    let tools = read_listed(&list_server(&server)?)?;
    server.command = command_from(dir, command)?;
    write(dir, scaffold::around_server(&tools, &server, model))
}

/// Rewrites the command's relative paths for `dir`, where it will run. Symlinks are not resolved, since that would
/// break a virtual environment's Python.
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
