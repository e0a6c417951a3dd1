//! Whether the logs are all the pages that an API had to give.

use std::collections::BTreeSet;

use serde_json::Value;

use super::item::first;
use crate::base::input::records::SPAN_LISTS;
use crate::base::support::text::some_of;

#[derive(Default)]
pub struct Pages {
    numbered: BTreeSet<u64>,
    /// The most that any page gives, since the data may grow while it is exported.
    total: u64,
    points_on: bool,
    has_last: bool,
}

/// An API may echo the page as the text that its URL had.
fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

impl Pages {
    /// `is_rest` says that the record is what stood beside a list of records.
    pub fn note(&mut self, envelope: &Value, is_rest: bool) {
        let meta = &envelope["meta"];
        let page = number(&meta["page"]);
        if let Some((page, total)) = page.zip(number(first(meta, &["totalPages", "total_pages"]))) {
            self.numbered.insert(page);
            self.total = self.total.max(total);
        }
        let cursors = [
            meta.get("cursor"),
            envelope["cursors"].get("next"),
            meta["page"].get("after"),
            envelope.get("next_cursor"),
            envelope.get("nextCursor"),
            envelope.get("nextPageToken"),
            envelope.get("next_page_token"),
            envelope.get("has_more"),
        ];
        match cursors.into_iter().flatten().next() {
            Some(Value::Null | Value::Bool(false)) => self.has_last = true,
            Some(token) if token == "" => self.has_last = true,
            Some(_) => self.points_on = true,
            // A last page may simply leave its cursor out.
            None => {
                self.has_last |= (is_rest || SPAN_LISTS.iter().any(|key| envelope[key].is_array())) && page.is_none()
            }
        }
    }

    /// What is missing, in words.
    pub fn missing(&self) -> Option<String> {
        const REMEDY: &str = "give every page, or only the list of records if a sample is meant";
        let Self { numbered: pages, total, .. } = self;
        if (pages.range(..=total).count() as u64) < *total {
            let noun = if pages.len() == 1 { "page" } else { "pages" };
            return Some(format!("the logs are {noun} {} of {total}; {REMEDY}", some_of(pages, 5)));
        }
        (self.points_on && !self.has_last).then(|| format!("the logs point to a further page; {REMEDY}"))
    }
}
