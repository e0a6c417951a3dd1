//! An experiment's table. Its last column is text, which is wrapped and never cut.

use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW, row};
use crate::app::experiment::explore::Failure;
use crate::evaluate::results::{DEFAULT_VARIANT, Experiment};

const MOST_ROWS: usize = 40;

pub fn experiment(found: &Experiment) -> String {
    let mut page = Page::default();
    page.line(BOLD, &found.title);
    page.end();
    let mut rows: Vec<&Vec<String>> = found.rows.iter().take(MOST_ROWS).collect();
    if !rows.is_empty() {
        rows.insert(0, &found.heads);
    }
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0);
    for (position, row) in rows.iter().enumerate() {
        let Some((text, figures)) = row.split_last() else { continue };
        let mut indent = 2;
        page.put(PLAIN, "  ");
        for (column, cell) in figures.iter().enumerate() {
            let style = match cell.as_str() {
                "needed" => GREEN.bold(),
                "harmful" => RED.bold(),
                _ if position == 0 || cell == "inconclusive" => DIM,
                _ => PLAIN,
            };
            page.put(style, cell).put(PLAIN, " ".repeat(width(column) - cell.width() + 2));
            indent += width(column) + 2;
        }
        page.wrapped(indent, if position == 0 { DIM } else { PLAIN }, text);
    }
    if found.rows.len() > MOST_ROWS {
        page.line(DIM, format!("  and {} more, in the report and under --json", found.rows.len() - MOST_ROWS));
    }
    close(page, found)
}

/// The table of tools by troubles, and then each failure with its conversation.
pub fn exploration(found: &Experiment, failures: &[Failure]) -> String {
    let mut page = Page::default();
    page.line(BOLD, &found.title);
    page.end();
    let cell = |text: &String| {
        let style = match text.as_str() {
            "held" => GREEN,
            "–" => DIM,
            text if text.starts_with("broke ") => RED.bold(),
            text if text.ends_with(" checked") || text == "not tried" => YELLOW,
            _ => PLAIN,
        };
        (style, text.clone())
    };
    let rows = found.rows.iter().map(|cells| cells.iter().map(cell).collect());
    page.table(&[row(DIM, &found.heads)].into_iter().chain(rows).collect::<Vec<_>>(), "l");
    for (exhibit, failure) in found.exhibits.iter().zip(failures) {
        page.end();
        let variant = if failure.variant == DEFAULT_VARIANT { String::new() } else { format!("{}: ", failure.variant) };
        page.put(RED.bold(), "BROKE ").wrapped(6, BOLD, &format!("{variant}{}", exhibit.title));
        super::conversation::turns(&mut page, &failure.played.transcript, &failure.played.result);
        page.end();
        page.item(GREEN, "    to mend  ", &exhibit.remedy);
        page.put(DIM, "    file     ").line(PLAIN, &exhibit.place);
    }
    close(page, found)
}

fn close(mut page: Page, found: &Experiment) -> String {
    for note in found.notes.iter().chain([&found.next]).filter(|note| !note.is_empty()) {
        page.end();
        page.wrapped(0, PLAIN, note);
    }
    if !found.snippet.is_empty() {
        page.end();
        page.line(DIM, "# To paste into harness.yaml; --write does it for you");
        found.snippet.lines().for_each(|line| page.line(GREEN, line));
    }
    page.end();
    page.finish()
}
