//! `cases`: a table, each row of which fills in one scenario.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::sheet;
use crate::base::input::{self, At, Problem, Problems};
use crate::base::support::files::{has_ending, shown};
use crate::base::support::json::as_text;
use crate::base::support::text::nearest;

/// Where a scenario's values come from.
#[derive(Debug, Clone)]
pub struct Row {
    pub at: At,
    /// The names that any row of its table has.
    columns: Arc<HashSet<String>>,
}

impl Row {
    /// The problem, with this row named in it if it is about a value that was filled in.
    pub fn blamed(&self, mut problem: Problem) -> Problem {
        if problem.pointed_at().is_some_and(|value| value.contains("{{")) {
            problem.message += &format!(", in the row at {}:{}", shown(self.at.file()), self.at.line());
        }
        problem
    }

    /// For a variable without a value: the problem is this row's if other rows have one.
    pub fn lacks(&self, name: &str) -> Option<Problem> {
        let remedy = "fill it in, or give the scenario's `vars` a value for the rows that leave it out";
        self.columns
            .contains(name)
            .then(|| self.at.problem(format!("this case has no value for `vars.{name}`"), remedy))
    }
}

/// Keys of a scenario or of its `expect`. In a row they would be values, and check nothing.
const CHECKS: [&str; 12] = [
    "expect",
    "turns",
    "faults",
    "calls",
    "never",
    "says",
    "never_says",
    "confirms",
    "criteria",
    "max_calls",
    "may_change",
    "history",
];

/// `Order ID` and `order_id` alike.
fn plain_name(column: &str) -> String {
    column.trim().to_lowercase().replace([' ', '-'], "_")
}

/// Gives each value the name under which it is read too, whatever the letter case of its column.
fn name_values(values: &mut Map<String, Value>, read: &BTreeSet<String>, at: &At, problems: &mut Problems) {
    for (column, value) in values.clone().into_iter().filter(|(column, _)| !read.contains(column)) {
        let plain = plain_name(&column);
        if let Some(name) = read.iter().find(|name| plain_name(name) == plain) {
            values.entry(name).or_insert(value);
            continue;
        }
        let unset = read.iter().filter(|name| !values.contains_key(*name)).map(String::as_str);
        if CHECKS.contains(&plain.as_str()) {
            let remedy = format!("a row holds only values; read it in the scenario with \"{{{{ vars.{plain} }}}}\"");
            problems
                .push(at.key(&column).key_problem(format!("nothing reads `{column}`, so it checks nothing"), remedy));
        } else if let Some(near) =
            nearest(&plain, unset).filter(|near| plain != "id" && strsim::damerau_levenshtein(near, &plain) == 1)
        {
            problems.push(
                at.key(&column).key_problem(format!("nothing reads `{column}`"), format!("did you mean `{near}`?")),
            );
        }
        // The prompt or the backend may read it.
        values.entry(plain).or_insert(value);
    }
}

/// Each row's id, values and place. `read` are the variables that the scenario reads.
pub fn read(
    written: Value,
    read: &BTreeSet<String>,
    at: &At,
    problems: &mut Problems,
) -> Vec<(String, Map<String, Value>, Row)> {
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
        name_values(&mut values, read, &at.item(index), problems);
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
