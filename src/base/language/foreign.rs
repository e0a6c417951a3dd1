//! Whether the rules can read a text at all.

use super::lists::COMMON;

/// Whether the text is mostly in another script, or a whole sentence without a common word of a language that has a file.
pub fn is_foreign(text: &str) -> bool {
    let text = text.to_lowercase();
    let (latin, other): (Vec<char>, Vec<char>) =
        text.chars().filter(|c| c.is_alphabetic()).partition(|c| *c < '\u{250}');
    let words = text.split_whitespace().filter(|word| !word.contains(char::is_numeric));
    other.len() > latin.len() || (words.count() >= 4 && !COMMON.is_match(&text))
}
