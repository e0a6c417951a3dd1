//! `cases`: a table, each row of which fills in one scenario.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::sheet;
use crate::base::input::{self, At, Problem, Problems};
use crate::base::support::files::has_ending;
use crate::base::support::json::as_text;

/// Where a scenario's values come from.
#[derive(Debug, Clone)]
pub struct Row {
    pub at: At,
    /// The names that any row of its table has.
    columns: Arc<HashSet<String>>,
}

impl Row {
    /// For a variable without a value: the problem is this row's if other rows have one.
    pub fn lacks(&self, name: &str) -> Option<Problem> {
        let remedy = "fill it in, or give the scenario's `vars` a value for the rows that leave it out";
        self.columns
            .contains(name)
            .then(|| self.at.problem(format!("this case has no value for `vars.{name}`"), remedy))
    }
}

/// Each row's id, values and place.
pub fn read(written: Value, at: &At, problems: &mut Problems) -> Vec<(String, Map<String, Value>, Row)> {
    let before = problems.len();
    let table = match written {
        Value::String(name) if has_ending(name.as_ref(), &sheet::ENDINGS) => {
            sheet::read_table(&at.resolve(&name), problems)
        }
        Value::String(name) => input::read(&at.resolve(&name)),
        in_place => Ok((in_place, at.clone())),
    };
    let Some((table, at)) = problems.keep(table.map_err(|problem| at.blame(problem))) else { return Vec::new() };
    let rows = match table {
        Value::Array(rows) if !rows.is_empty() || problems.len() > before => rows,
        _ => {
            problems.push(at.problem(
                "`cases` has no rows",
                "give a list of maps, each with an `id`, or a CSV file with a column `id`",
            ));
            return Vec::new();
        }
    };
    let mut cases = Vec::new();
    for (index, row) in rows.into_iter().enumerate() {
        let mut values = row.as_object().cloned().unwrap_or_default();
        if values.get("vars").is_some_and(Value::is_object) {
            let nested = values.shift_remove("vars").unwrap_or_default();
            values.extend(nested.as_object().cloned().unwrap_or_default());
        }
        match values.get("id").filter(|id| id.is_string() || id.is_number()).map(as_text) {
            Some(id) => cases.push((id, values, at.item(index))),
            None => problems
                .push(at.item(index).problem("a case needs an `id`", "write it like {id: kettle, product: P-102}")),
        }
    }
    let columns: Arc<HashSet<String>> =
        Arc::new(cases.iter().flat_map(|(_, values, _)| values.keys().cloned()).collect());
    cases.into_iter().map(|(id, values, at)| (id, values, Row { at, columns: columns.clone() })).collect()
}
