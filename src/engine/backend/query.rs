//! JSONPath over a trial's state, without copying a large collection for the sake of one record.

use serde_json::Value;
use serde_json_path::JsonPath;

use super::State;
use super::path::{self, Step};

const MAX_PATH_NESTING: usize = 8;

pub struct StatePath {
    path: JsonPath,
    /// The top-level key that the path starts with, if it names exactly one.
    pub first_key: Option<String>,
    /// The path looks at nothing outside that key.
    stays_inside: bool,
    /// Each record is selected or not by itself, whatever its position or its neighbours.
    per_record: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("brackets are nested deeper than the limit of {MAX_PATH_NESTING}")]
    TooDeep,
    #[error(transparent)]
    Syntax(#[from] serde_json_path::ParseError),
}

pub fn parse_json_path(source: &str) -> Result<JsonPath, PathError> {
    // The parser backtracks, so deep nesting costs it exponential time.
    let mut open = 0usize;
    let nesting = source.chars().map(|c| {
        open = (open + usize::from("[(".contains(c))).saturating_sub(usize::from("])".contains(c)));
        open
    });
    if nesting.max() > Some(MAX_PATH_NESTING) {
        return Err(PathError::TooDeep);
    }
    Ok(JsonPath::parse(source)?)
}

impl StatePath {
    pub fn parse(source: &str) -> Result<Self, PathError> {
        let path = parse_json_path(source)?;
        let steps = path::steps(source);
        let first_key = match steps.first() {
            Some(Step::Name(name)) => Some(name.clone()),
            _ => None,
        };
        let stays_inside = first_key.is_some() && source.matches('$').count() == 1;
        let per_record = matches!(steps.get(1), Some(Step::Name(_) | Step::Wildcard | Step::Filter(_)));
        Ok(Self { path, first_key, stays_inside, per_record })
    }

    /// The selected values, in no particular order.
    pub fn select(&self, state: &State) -> Vec<Value> {
        let nodes = |root: &Value| self.path.query(root).into_iter().cloned().collect::<Vec<_>>();
        let name = match self.first_key.as_deref() {
            Some(name) if self.stays_inside => name,
            _ => return nodes(&state.content()),
        };
        let Some(table) = state.tables().get(name) else { return Vec::new() };
        if table.is_untouched() {
            return nodes(table.original());
        }
        if !self.per_record {
            return nodes(&Value::from_iter([(name, table.content())]));
        }
        let originals = self.path.query_located(table.original());
        let untouched = originals.iter().filter(|node| {
            node.location().get(1).is_none_or(|record| !table.touched(record.as_name(), record.as_index()))
        });
        let changed = nodes(&Value::from_iter([(name, table.assemble(table.changed_rows()))]));
        untouched.map(|node| node.node().clone()).chain(changed).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::base::support::json::canonical;

    proptest! {
        #![proptest_config(crate::base::support::seeded())]

        /// The shortcuts give what the path gives on a full copy.
        #[test]
        fn changes_laid_over_shared_data_read_like_a_copy(edits in prop::collection::vec((0..3usize, 0..6usize, 0..3u8), 0..6)) {
            let start = json!({"list": [{"n": 0}, {"n": 1}, {"n": 1}], "map": {"a": {"n": 0}, "b": {"n": 1}}});
            let mut state = State::default().with(start.as_object().unwrap().clone());
            for (serial, (action, target, n)) in edits.into_iter().enumerate() {
                for name in ["list", "map"] {
                    let table = state.table_mut(name);
                    let position = table.find(&Default::default()).get(target).map(|row| row.position);
                    match (action, position) {
                        (0, Some(position)) => table.replace(position, None),
                        (1, Some(position)) => table.replace(position, Some(json!({"n": n}))),
                        _ => _ = table.insert(if name == "map" { format!("k{serial}") } else { String::new() }, json!({"n": n})),
                    }
                }
            }
            let copy: Value = state.tables().iter().map(|(name, table)| (name.as_str(), table.content())).collect();
            for source in ["$.list[?@.n==1]", "$.list[0].n", "$.list[*].n", "$.list", "$.map.a.n", "$['map']['k0']", "$.map[?@.n>0].n", "$..n", "$.list[?@.n==$.map.b.n]"] {
                let sorted = |nodes: Vec<&Value>| { let mut nodes: Vec<_> = nodes.into_iter().map(canonical).collect(); nodes.sort(); nodes };
                let selected = StatePath::parse(source).unwrap().select(&state);
                prop_assert_eq!(sorted(selected.iter().collect()), sorted(JsonPath::parse(source).unwrap().query(&copy).all()), "{}", source);
            }
            let indexed = state.tables()["list"].find(json!({"n": 1}).as_object().unwrap()).len();
            prop_assert_eq!(indexed, copy["list"].as_array().unwrap().iter().filter(|record| record["n"] == 1).count());
            prop_assert_eq!(serde_json::to_value(minijinja::Value::from_object(state)).unwrap(), copy);
        }
    }
}
