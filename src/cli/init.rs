//! `harness init`, and the writing of new files that `import` shares.

use std::path::{Path, PathBuf};

use super::upkeep::Kind;
use super::{Exit, Outcome, output};
use crate::import::scaffold::{self, DEFAULT_MODEL, File};
use crate::input::{Problem, Problems};
use crate::model::Model;
use crate::run::Failure;
use crate::support::files::{self, shown};
use crate::support::json::pretty;
use crate::support::text::{count, shell_word, some_of};

const SCHEMAS: &str = ".schemas";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness init demo                       a small suite with recordings; needs no key\n  harness init evals --tools tools.json   a suite around your own tools"
)]
pub struct Arguments {
    /// Where to write
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Write a suite, a backend skeleton and starter scenarios for these tools
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The model for that suite
    #[arg(long, value_name = "P/ID", requires = "tools", default_value = DEFAULT_MODEL)]
    model: String,
}

pub fn init(arguments: &Arguments) -> Outcome {
    let dir = &arguments.dir;
    let (files, next) = match &arguments.tools {
        None => (scaffold::starter(), "harness run                  replays its recordings; needs no key\n  harness run --all-variants   an A/B test of two descriptions".to_owned()),
        Some(path) => {
            let mut problems = Problems::default();
            let tools = super::check::sound_tools(path, &mut problems);
            problems.keep(Model::new(arguments.model.clone().into(), None));
            problems.or(())?;
            let next = format!("harness check   lints the definitions\n  harness run     asks {}, and records its replies", arguments.model);
            (scaffold::around(&tools, &way_to(path, dir)?, &arguments.model), next)
        }
    };
    let scenarios = files.iter().filter(|(path, _)| path.starts_with("scenarios/")).count();
    write_suite(dir, files)?;
    let enter =
        if shown(dir) == "." { String::new() } else { format!("cd {}\n  ", shell_word(&dir.to_string_lossy())) };
    output::say(&format!(
        "wrote {} and {}\n\nNext:\n  {enter}{next}",
        shown(&dir.join("harness.yaml")),
        count(scenarios, "scenario file")
    ))?;
    Ok(Exit::Passed)
}

/// The relative path from a folder, which may not exist yet, to a file.
pub fn way_to(file: &Path, folder: &Path) -> std::io::Result<String> {
    std::fs::create_dir_all(folder).map_err(|error| files::cannot("create", folder, &error))?;
    let file = file.canonicalize()?;
    Ok(pathdiff::diff_paths(&file, folder.canonicalize()?).unwrap_or(file).to_string_lossy().replace('\\', "/"))
}

/// Writes a new suite, with the schemas that give editors completion for its YAML.
pub fn write_suite(dir: &Path, files: Vec<File>) -> Result<(), Failure> {
    let wired = |(path, content): File| {
        let kind = match path.as_str() {
            "harness.yaml" => "suite",
            "backend.yaml" => "backend",
            scenario if scenario.starts_with("scenarios/") => "scenario",
            _ => return (path, content),
        };
        let header = format!(
            "# yaml-language-server: $schema={}{SCHEMAS}/{kind}.json\n",
            "../".repeat(path.matches('/').count())
        );
        (path, header + &content)
    };
    write_new(dir, &files.into_iter().map(wired).collect::<Vec<_>>())?;
    for (name, kind) in [("suite", Kind::Suite), ("scenario", Kind::Scenario), ("backend", Kind::Backend)] {
        files::write(&dir.join(format!("{SCHEMAS}/{name}.json")), pretty(&kind.schema()))?;
    }
    if !dir.join(".gitignore").exists() {
        files::write(&dir.join(".gitignore"), "/reports/\n.journal-*\n")?;
    }
    Ok(())
}

/// Writes all of the files, or none if any is there already.
pub fn write_new(dir: &Path, files: &[File]) -> Result<(), Failure> {
    let taken: Vec<String> =
        files.iter().map(|(path, _)| dir.join(path)).filter(|path| path.exists()).map(|path| shown(&path)).collect();
    if !taken.is_empty() {
        return Err(Problem::new(
            format!("nothing was written, as it would overwrite {}", some_of(taken, 3)),
            "choose another place, or remove what is there",
        )
        .into());
    }
    Ok(files.iter().try_for_each(|(path, content)| files::write(&dir.join(path), content))?)
}
