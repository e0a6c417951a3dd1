//! Text for a terminal. It carries colour codes, which the caller strips where they are unwanted.
//! Untrusted text enters only through [`Page`], which makes its control characters harmless.

mod audit;
mod comparison;
mod conversation;
mod difference;
mod experiment;
mod failures;
mod prompt;
mod summary;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

pub use audit::audit;
pub use comparison::comparison;
pub use conversation::conversation;
pub use difference::{aligned_lines, difference};
pub use experiment::{experiment, exploration};
pub use prompt::prompts;
pub use summary::{errors, next_steps, prune_command, summary, verdict};

use crate::base::support::text::{inert, one_line};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

const WIDTH: usize = 100;

#[derive(Default)]
pub struct Page(String);

pub type Cell = (Style, String);

impl Page {
    /// Adds to the current line. A line break in the text cannot start a line that looks like ours.
    pub fn put(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        let text = inert(text.as_ref()).replace('\n', " ");
        self.0 += &format!("{style}{text}{style:#}");
        self
    }

    pub fn end(&mut self) {
        self.0.push('\n');
    }

    pub fn line(&mut self, style: Style, text: impl AsRef<str>) {
        self.put(style, text).end();
    }

    /// Finishes the current line, which is `indent` wide, and continues below it at that margin.
    pub fn wrapped(&mut self, indent: usize, style: Style, text: &str) {
        let options = textwrap::Options::new(WIDTH.saturating_sub(indent).max(40))
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (index, line) in textwrap::wrap(&inert(text), options).iter().enumerate() {
            self.put(PLAIN, " ".repeat(if index == 0 || line.is_empty() { 0 } else { indent })).line(style, line);
        }
    }

    /// A lead and its text, wrapped beside it.
    pub fn item(&mut self, style: Style, lead: &str, text: &str) {
        self.put(style, lead).wrapped(lead.width(), PLAIN, text);
    }

    /// `aligned` has an `l` or an `r` for each column; the last letter holds for the rest.
    pub fn table(&mut self, rows: &[Vec<Cell>], aligned: &str) {
        let rows: Vec<Vec<Cell>> =
            rows.iter().map(|row| row.iter().map(|(style, text)| (*style, one_line(text, 60))).collect()).collect();
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|(_, text)| text.width()).max().unwrap_or(0)
        };
        for row in &rows {
            let filled = row.iter().rposition(|(_, text)| !text.is_empty()).map_or(0, |last| last + 1);
            for (column, (style, text)) in row[..filled].iter().enumerate() {
                let padding = " ".repeat(width(column) - text.width());
                let to_right = aligned.chars().nth(column).or(aligned.chars().last()) == Some('r');
                self.put(PLAIN, "  ").put(PLAIN, if to_right { &padding } else { "" }).put(*style, text);
                self.put(PLAIN, if to_right || column + 1 == filled { "" } else { &padding });
            }
            self.end();
        }
    }

    pub fn finish(self) -> String {
        self.0
    }
}

fn row<T: Into<String>>(style: Style, cells: impl IntoIterator<Item = T>) -> Vec<Cell> {
    cells.into_iter().map(|text| (style, text.into())).collect()
}
