//! `matrix`: axes of variants, crossed.

use serde_json::{Map, Value};

use crate::base::input::{At, Problems};

const MOST_VARIANTS: usize = 1000;
/// Two axes may both set these, for different names.
const MERGED: [&str; 3] = ["vars", "describe", "rename"];

/// A crossing of some axes.
#[derive(Clone)]
struct Cell {
    names: Vec<String>,
    keys: Map<String, Value>,
    at: At,
}

/// Adds the combinations to the suite's `variants`. The returned `At` knows where in the file each comes from.
pub fn expand(suite: &mut Map<String, Value>, at: At, problems: &mut Problems) -> At {
    let Some(axes) = suite.get("matrix").and_then(Value::as_object).filter(|axes| !axes.is_empty()) else { return at };
    let mut cells = vec![Cell { names: Vec::new(), keys: Map::new(), at: at.key("matrix") }];
    for (axis, levels) in axes {
        let Some(levels) = levels.as_object() else { continue };
        let at = at.key("matrix").key(axis);
        if levels.is_empty() || cells.len() * levels.len() > MOST_VARIANTS {
            let message = format!("an axis needs a variant, and a matrix is limited to {MOST_VARIANTS} crossings");
            problems.push(at.key_problem(message, "write it like `prompt: {long: {system: …}, short: {system: …}}`"));
            continue;
        }
        let pairs = cells.iter().flat_map(|cell| levels.iter().map(move |level| (cell, level)));
        cells = pairs.map(|(cell, (name, keys))| cell.crossed(name, keys, &at.key(name), problems)).collect();
    }
    let Value::Object(variants) = suite.entry("variants").or_insert_with(|| Map::new().into()) else { return at };
    let mut places = Vec::new();
    for Cell { names, keys, at } in cells.into_iter().filter(|cell| !cell.names.is_empty()) {
        let name = names.join("-");
        if variants.insert(name.clone(), keys.into()).is_some() {
            problems.push(at.key_problem(format!("two variants are named `{name}`"), "rename one of them"));
        }
        places.push((name, at));
    }
    at.borrowing([("variants".to_owned(), at.key("variants").borrowing(places))])
}

impl Cell {
    fn crossed(&self, name: &str, keys: &Value, at: &At, problems: &mut Problems) -> Self {
        let mut places: Vec<(String, At)> = self.keys.keys().map(|key| (key.clone(), self.at.key(key))).collect();
        let mut merged = self.keys.clone();
        for (key, value) in keys.as_object().into_iter().flatten() {
            match (merged.get_mut(key), value) {
                (None, _) => {
                    merged.insert(key.clone(), value.clone());
                }
                (Some(Value::Object(old)), Value::Object(new))
                    if MERGED.contains(&key.as_str()) && !new.keys().any(|name| old.contains_key(name)) =>
                {
                    old.extend(new.clone());
                    places.push((
                        key.clone(),
                        self.at.key(key).borrowing(new.keys().map(|name| (name.clone(), at.key(key).key(name)))),
                    ));
                }
                _ => problems.push(at.key(key).key_problem(
                    format!("two axes set `{key}`, so one would undo the other"),
                    "set it on one axis only",
                )),
            }
        }
        Self { names: [&self.names[..], &[name.to_owned()]].concat(), keys: merged, at: at.borrowing(places) }
    }
}
