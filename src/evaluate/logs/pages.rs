//! Whether the logs are all the pages that an API had to give.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::item::first;
use crate::base::support::text::some_of;

#[derive(Default)]
pub struct Pages {
    /// By how many there are in all.
    numbered: BTreeMap<u64, BTreeSet<u64>>,
    points_on: bool,
    has_last: bool,
}

impl Pages {
    /// `envelope` is what stands beside a list of records.
    pub fn note(&mut self, envelope: &Value) {
        let meta = &envelope["meta"];
        if let Some((page, total)) = meta["page"].as_u64().zip(first(meta, &["totalPages", "total_pages"]).as_u64()) {
            self.numbered.entry(total).or_default().insert(page);
        }
        let cursors = [
            meta.get("cursor"),
            envelope["cursors"].get("next"),
            envelope.get("next_cursor"),
            envelope.get("has_more"),
        ];
        match cursors.into_iter().flatten().next() {
            Some(Value::Null | Value::Bool(false)) => self.has_last = true,
            Some(_) => self.points_on = true,
            // Langfuse's last page has a `meta` without a cursor.
            None => self.has_last |= meta.is_object() && meta["page"].is_null(),
        }
    }

    /// What is missing, in words.
    pub fn missing(&self) -> Option<String> {
        const REMEDY: &str = "give every page, or only the list of records if a sample is meant";
        if let Some((total, pages)) = self.numbered.iter().find(|(total, pages)| (pages.len() as u64) < **total) {
            let noun = if pages.len() == 1 { "page" } else { "pages" };
            return Some(format!("the logs are {noun} {} of {total}; {REMEDY}", some_of(pages, 5)));
        }
        (self.points_on && !self.has_last).then(|| format!("the logs point to a further page; {REMEDY}"))
    }
}
