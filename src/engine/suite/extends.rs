//! `extends`: a scenario with the keys of other files under its own.

use std::path::PathBuf;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::bases::{Base, Bases};

use crate::base::input::{self, At, Problem};
use crate::base::support::files::shown;
use crate::base::support::json::items;

/// Their entries are merged. Any other key is taken whole from the nearest file that has it.
const MERGED: [&str; 3] = ["vars", "state", "expect"];
/// Under `expect`, these add up, so that a base's prohibitions hold for all that extend it. `[]` drops the base's.
const JOINED: [&str; 3] = ["never", "never_says", "criteria"];
const MERGED_IN_EXPECT: [&str; 3] = ["max_calls", "state", "budget"];
const LONGEST_CHAIN: usize = 16;

/// Returns the place of the merged scenario, and adds the files that it took keys from to `files`.
pub fn resolve(
    fields: &mut Map<String, Value>,
    at: At,
    chain: &[PathBuf],
    (bases, files): (&Bases, &mut IndexSet<PathBuf>),
) -> Result<At, Problem> {
    let Some(written) = fields.shift_remove("extends") else { return Ok(at) };
    let here = at.key("extends");
    let mut at = at;
    let names = if written.is_array() { items(&written) } else { std::slice::from_ref(&written) };
    // A later file wins over an earlier one.
    for name in names.iter().rev() {
        let name = name.as_str().ok_or_else(|| {
            here.problem("`extends` takes a file's name, or a list of them", "write `extends: base.yaml`")
        })?;
        let path = here.resolve(name).canonicalize().unwrap_or_else(|_| here.resolve(name));
        if chain.contains(&path) || chain.len() >= LONGEST_CHAIN {
            let message =
                format!("`extends` leads back to {}, or through more than {LONGEST_CHAIN} files", shown(&path));
            return Err(here.problem(message, "remove one `extends` of the circle"));
        }
        let read = || {
            let (written, at) = input::read(&here.resolve(name)).map_err(|problem| here.blame(problem))?;
            let Value::Object(mut fields) = written else {
                return Err(
                    here.problem(format!("{name} holds no map of keys"), "put the shared keys at its top level")
                );
            };
            let mut files = IndexSet::from([path.clone()]);
            let at = resolve(&mut fields, at, &[chain, std::slice::from_ref(&path)].concat(), (bases, &mut files))?;
            fields.retain(|key, _| key != "$schema" && key != "id");
            Ok(Base { fields, at, files })
        };
        let base = bases.file(&path, read)?;
        files.extend(base.files.iter().cloned());
        at = lay_under(fields, &at, base.fields.clone(), &base.at, "");
    }
    Ok(at)
}

/// `owner` is the key that the two maps stand under; empty at the top.
fn lay_under(own: &mut Map<String, Value>, at: &At, base: Map<String, Value>, base_at: &At, owner: &str) -> At {
    let merged: &[&str] = match owner {
        "" => &MERGED,
        "expect" => &MERGED_IN_EXPECT,
        _ => &[],
    };
    let as_list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let is_file = |map: &Map<String, Value>| map.len() == 1 && map.contains_key("file");
    let mut borrowed = Vec::new();
    for (key, value) in base {
        match (own.get_mut(&key), value) {
            (None, value) => {
                borrowed.push((key.clone(), base_at.key(&key)));
                own.insert(key, value);
            }
            (Some(ours), theirs)
                if owner == "expect" && JOINED.contains(&key.as_str()) && !as_list(ours).is_empty() =>
            {
                let mut joined = as_list(ours);
                joined.extend(as_list(&theirs).into_iter().filter(|entry| !as_list(ours).contains(entry)));
                *ours = joined.into();
            }
            (Some(Value::Object(ours)), Value::Object(theirs))
                if merged.contains(&key.as_str()) && !is_file(ours) && !is_file(&theirs) =>
            {
                borrowed.push((key.clone(), lay_under(ours, &at.key(&key), theirs, &base_at.key(&key), &key)));
            }
            _ => {}
        }
    }
    at.borrowing(borrowed)
}
