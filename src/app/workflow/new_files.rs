//! Writes what `init` and `import` make, and never over what is there.

use std::path::Path;

use super::Error;
use crate::app::scaffold::{File, schemas};
use crate::base::input::Problem;
use crate::base::support::files::{self, shown};
use crate::base::support::json::pretty;
use crate::base::support::text::some_of;

const SCHEMAS: &str = ".schemas";

/// The relative path from a folder, which may not exist yet, to a file.
pub fn way_to(file: &Path, folder: &Path) -> std::io::Result<String> {
    std::fs::create_dir_all(folder).map_err(|error| files::cannot("create", folder, &error))?;
    let file = file.canonicalize()?;
    Ok(pathdiff::diff_paths(&file, folder.canonicalize()?).unwrap_or(file).to_string_lossy().replace('\\', "/"))
}

/// Writes a new suite, with the schemas that give editors completion for its YAML.
pub fn write_suite(dir: &Path, files: Vec<File>) -> Result<(), Error> {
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
    for (name, schema) in
        [("suite", schemas::suite()), ("scenario", schemas::scenario()), ("backend", schemas::backend())]
    {
        files::write(&dir.join(format!("{SCHEMAS}/{name}.json")), pretty(&schema))?;
    }
    if !dir.join(".gitignore").exists() {
        files::write(&dir.join(".gitignore"), "/reports/\n.journal-*\n")?;
    }
    Ok(())
}

/// Writes all of the files, or none if any is there already.
pub fn write_new(dir: &Path, files: &[File]) -> Result<(), Error> {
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
