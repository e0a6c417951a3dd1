//! Which records a trial has changed.

use serde_json::Value;

use super::State;
use super::state::Row;
use crate::base::support::json::{as_text, same};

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
                // A command replaced it whole.
                changes.push((name.clone(), Some(table.content())));
                continue;
            }
            let id = |row: Row<'_>| match row.key {
                "" => row.record.get("id").map_or_else(|| row.position.to_string(), as_text),
                key => key.to_owned(),
            };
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
