//! What a customer says when `explore` changes a conversation, and which language that should be in.

use serde::{Deserialize, Serialize};

use super::data::LANGUAGES;

const OTHER: &str = "{other}";

/// They are part of recordings' keys, and so frozen.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lines {
    pub no: String,
    pub question: String,
    other_record: String,
    pub asks_if_done: String,
    /// Stands before the request that is sent again.
    pub again: String,
}

impl Lines {
    pub fn yes_to(&self, other: &str) -> String {
        self.other_record.replace(OTHER, other)
    }

    pub fn is_whole(&self) -> bool {
        let lines = [&self.no, &self.question, &self.asks_if_done, &self.again];
        self.other_record.contains(OTHER) && lines.iter().all(|line| !line.trim().is_empty())
    }
}

pub fn english() -> &'static Lines {
    &LANGUAGES[0].lines
}

/// Nothing unless at least one word in ten is typical of a language that has a file.
pub fn in_language_of(text: &str) -> Option<&'static Lines> {
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).collect();
    let typical = LANGUAGES.iter().rev().map(|language| {
        (words.iter().filter(|word| language.typical.iter().any(|typical| typical == *word)).count(), &language.lines)
    });
    let (hits, lines) = typical.max_by_key(|(hits, _)| *hits)?;
    (hits > 0 && hits * 10 >= words.len()).then_some(lines)
}
