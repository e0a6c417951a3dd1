//! Writes a failure as an ordinary scenario.

use std::io;
use std::path::Path;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::Failure;
use super::shrink::Shrunk;
use crate::base::input::to_yaml;
use crate::base::support::files::{self, cannot, safe_path, shown};
use crate::base::support::json::{fingerprint, items};
use crate::base::support::text::one_line;

const TAG: &str = "explored";

/// The name comes from the content, so a file that is there already is this scenario, perhaps edited by hand.
pub fn keep(Shrunk { script, breach, mut played, recurs }: Shrunk<'_>, out: &Path) -> io::Result<Failure> {
    let folder = std::fs::create_dir_all(out)
        .and_then(|()| out.canonicalize())
        .map_err(|error| cannot("create", out, &error))?;
    let probe = script.probe;
    let source = &probe.source.case.scenario;
    let title = format!("When {}, the agent {}", probe.in_words(), breach.harm.in_words());
    let remedy = breach.harm.remedy(probe.trouble());

    let tags: IndexSet<&str> = source.file.tags.iter().map(String::as_str).chain([TAG]).collect();
    let mut scenario = Map::from_iter([("name".to_owned(), json!(format!("Holds up when {}", probe.in_words())))]);
    if let Value::Object(keys) =
        script.written(&source.written_for(&folder).unwrap_or_else(|| probe.source.keys.clone()))
    {
        scenario.extend(keys);
    }
    scenario.shift_insert(1, "tags".to_owned(), json!(tags));
    let turns = items(&scenario["turns"]).len();

    let stem = safe_path(&format!("{}-{}", probe.tool(), probe.trouble()).replace('/', "-"));
    let id = format!("{stem}-{}", &fingerprint(&scenario)[..6]);
    let path = out.join(format!("{id}.yaml"));
    if !path.exists() {
        let found = one_line(&format!("Found by `harness explore`, from {}. {title}.", source.id), 400);
        let comment = textwrap::fill(
            &format!("{found}\n{remedy}"),
            textwrap::Options::new(120).initial_indent("# ").subsequent_indent("# "),
        );
        files::write(&path, format!("{comment}\n{}", to_yaml(&scenario.into())))?;
    }
    played.rename(&id, &title, &shown(&path));
    Ok(Failure {
        scenario: source.id.clone(),
        variant: played.result.variant.clone(),
        kind: probe.trouble().kind(),
        trouble: probe.trouble(),
        tool: probe.tool().to_owned(),
        finding: breach.finding,
        harm: breach.harm,
        title,
        remedy,
        recurs,
        turns,
        file: shown(&path),
        played,
    })
}
