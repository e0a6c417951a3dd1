//! Which records a trial has changed.

use serde_json::Value;

use super::State;
use super::state::Row;
use crate::base::support::json::{as_text, same};

fn id(row: Row<'_>) -> String {
    match row.key {
        "" => row.record.get("id").map_or_else(|| row.position.to_string(), as_text),
        key => key.to_owned(),
    }
}

/// For a table that a command or an agent gave whole.
fn of_replaced(name: &str, before: Option<&super::Table>, now: &super::Table) -> Vec<(String, Option<Value>)> {
    if !now.is_collection() || before.is_some_and(|before| !before.is_collection()) {
        let is_unchanged = before.is_some_and(|before| same(&before.content(), &now.content()));
        return Vec::from_iter((!is_unchanged).then(|| (name.to_owned(), Some(now.content()))));
    }
    let mut old: indexmap::IndexMap<String, &Value> =
        before.iter().flat_map(|table| table.rows()).map(|row| (id(row), row.record)).collect();
    let mut changes = Vec::new();
    for row in now.rows() {
        if !old.swap_remove(&id(row)).is_some_and(|old| same(old, row.record)) {
            changes.push((format!("{name}/{}", id(row)), Some(row.record.clone())));
        }
    }
    changes.extend(old.into_keys().map(|id| (format!("{name}/{id}"), None)));
    changes
}

impl State {
    /// Each record that differs from `initial`, as `collection/id`, with what it is now. In a list, a record without an
    /// `id` goes by its position.
    pub fn changes_from(&self, initial: &State) -> Vec<(String, Option<Value>)> {
        let mut changes = Vec::new();
        for (name, table) in self.tables() {
            let before = initial.tables().get(name);
            if before.is_some_and(|before| !std::ptr::eq(before.original(), table.original()))
                || (before.is_none() && table.is_untouched())
            {
                changes.extend(of_replaced(name, before, table));
                continue;
            }

            for position in table.changed_positions() {
                let old = before.and_then(|before| before.row(position));
                let new = table.row(position);
                let is_unchanged = old.zip(new).is_some_and(|(old, new)| same(old.record, new.record));
                if !is_unchanged && let Some(row) = old.or(new) {
                    changes.push((format!("{name}/{}", id(row)), new.map(|row| row.record.clone())));
                }
            }
        }
        changes
    }
}
