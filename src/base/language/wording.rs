//! Text as a reader sees it: without emphasis, layout, and the typography that models and editors vary.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

use super::data::LANGUAGES;
use crate::base::support::text::pattern;

/// Stands for a number's decimal point, which unlike a full stop is part of the number.
const DECIMAL_POINT: char = '\u{e000}';

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+(?:[.,][0-9]+)+"));
static SPACED_THOUSANDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b[1-9][0-9]{0,2}(?:[\u{a0}\u{2009}\u{202f}’'][0-9]{3})+\b"));
/// Tags for emphasis, the margin of a quotation, and a link, whose words are kept.
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u:</?(?:b|i|u|em|strong|code|mark)>)|(?m:^ *>)|\[([^\[\]]*)\]\([^()\s]*\)"));

#[derive(Clone, Copy, PartialEq)]
pub enum Boundary {
    /// The phrase may be part of a longer word, though not of a longer number.
    Number,
    Word,
}

/// Whether a reader would find the phrase in the text, case aside.
pub fn contains(text: &str, phrase: &str, boundary: Boundary) -> bool {
    let text = typography(text);
    let phrase = typography(phrase.trim_end_matches('\n'));
    let bare = without_marks(&phrase);
    // `**`, `_id` or `****1234` is about those very characters.
    let is_paired = |mark: char| {
        let runs: Vec<&str> = phrase.split(|c| c != mark).filter(|run| !run.is_empty()).collect();
        runs.len().is_multiple_of(2) && runs.iter().all(|run| run.len() <= 3)
    };
    let is_about_marks = bare.trim().is_empty() || (bare != phrase && !['*', '_', '`', '"'].into_iter().all(is_paired));
    let has = |text: &str, phrase: &str| {
        let text = comparable(text);
        spellings(comparable(phrase)).iter().any(|phrase| occurs(&text, phrase, boundary))
    };
    has(&text, &phrase) || (!is_about_marks && has(&without_marks(&text), &bare))
}

/// The phrase as it is, and with each word that has a second spelling in that one.
fn spellings(phrase: String) -> Vec<String> {
    let mut spellings = vec![phrase];
    for (one, other) in LANGUAGES.iter().flat_map(|language| &language.spellings) {
        for (written, meant) in [(one, other), (other, one)] {
            let respelt =
                spellings.iter().filter(|phrase| phrase.contains(written)).map(|phrase| phrase.replace(written, meant));
            spellings.extend(respelt.collect::<Vec<_>>());
        }
    }
    spellings
}

/// The text without marks, on one line unless `keep_lines`. Case and numbers stay as they are.
pub fn plain(text: &str, keep_lines: bool) -> String {
    let text = without_marks(&typography(text));
    if keep_lines {
        text.lines().map(single_spaced).collect::<Vec<_>>().join("\n").trim().to_owned()
    } else {
        single_spaced(text.trim())
    }
}

/// One Unicode form, one dash, straight quotes, and nothing invisible.
fn typography(text: &str) -> String {
    if text.is_ascii() && !text.contains('\'') {
        return text.to_owned();
    }
    let grouped =
        SPACED_THOUSANDS.replace_all(text, |found: &Captures<'_>| found[0].replace(|c: char| !c.is_ascii_digit(), ","));
    let usual = |c: char| match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '‘' | '’' | '‚' | '‛' | 'ʼ' | '‹' | '›' => Some('\''),
        '“' | '”' | '„' | '‟' | '«' | '»' => Some('"'),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' => None,
        DECIMAL_POINT => None,
        other => Some(other),
    };
    grouped.nfkc().filter_map(usual).collect()
}

/// Drops Markdown's emphasis and escapes, and quotation marks. `order_id`, `can't` and `2*3` stay whole.
fn without_marks(text: &str) -> String {
    let chars: Vec<char> = MARKUP.replace_all(text, "$1").chars().collect();
    let mut kept = String::with_capacity(text.len());
    for (index, &c) in chars.iter().enumerate() {
        let before = kept.chars().next_back();
        let after = chars.get(index + 1).copied();
        let is_between = |test: fn(char) -> bool| before.is_some_and(test) && after.is_some_and(test);
        let is_mark = match c {
            '`' | '"' | '~' => true,
            '*' => !is_between(char::is_numeric),
            '_' | '\'' => !is_between(char::is_alphanumeric),
            '\\' => after.is_some_and(|next| next.is_ascii_punctuation()),
            _ => false,
        };
        if !is_mark {
            kept.push(c);
        }
    }
    kept
}

fn single_spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars() {
        if !c.is_whitespace() {
            spaced.push(c);
        } else if !spaced.ends_with(' ') {
            spaced.push(' ');
        }
    }
    spaced
}

fn comparable(text: &str) -> String {
    NUMBER.replace_all(&single_spaced(text).to_lowercase(), |found: &Captures<'_>| one_spelling(&found[0])).into_owned()
}

/// `1,250.50` and `1.250,5` alike. A date or a list, such as `25.12.2026`, stays as it is.
fn one_spelling(number: &str) -> String {
    let groups: Vec<&str> = number.split(['.', ',']).collect();
    let separators: Vec<&str> = number.matches(['.', ',']).collect();
    let is_grouped = |whole: usize| {
        whole == 1
            || (groups[0].len() <= 3
                && !groups[0].starts_with('0')
                && (1..whole).all(|index| groups[index].len() == 3 && separators[index - 1] == separators[0]))
    };
    let last = groups.len() - 1;
    if is_grouped(groups.len()) {
        return groups.concat();
    }
    if !is_grouped(last) || (last > 1 && separators[last - 1] == separators[0]) {
        return number.to_owned();
    }
    match groups[last].trim_end_matches('0') {
        "" => groups[..last].concat(),
        fraction => format!("{}{DECIMAL_POINT}{fraction}", groups[..last].concat()),
    }
}

fn occurs(text: &str, phrase: &str, boundary: Boundary) -> bool {
    let Some(first) = phrase.chars().next() else { return true };
    let mut from = 0;
    while let Some(offset) = text[from..].find(phrase) {
        let start = from + offset;
        let before = &text[..start];
        let after = &text[start + phrase.len()..];
        if !is_in_number(before, phrase, after) && (boundary == Boundary::Number || !is_in_word(before, phrase, after))
        {
            return true;
        }
        from = start + first.len_utf8();
    }
    false
}

fn is_in_number(before: &str, phrase: &str, after: &str) -> bool {
    let is_part = |c: char| c.is_ascii_digit() || c == DECIMAL_POINT;
    // 09:00 is 9:00.
    let before = if phrase.starts_with('0') { before } else { before.strip_suffix('0').unwrap_or(before) };
    (phrase.starts_with(is_part) && before.ends_with(is_part))
        || (phrase.ends_with(is_part) && after.starts_with(is_part))
}

fn is_in_word(before: &str, phrase: &str, after: &str) -> bool {
    // Chinese, Japanese and Thai put no spaces between words.
    let is_part =
        |c: char| (c.is_alphanumeric() || c == '_') && !matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}');
    (phrase.starts_with(is_part) && before.ends_with(is_part))
        || (phrase.ends_with(is_part) && (after.starts_with(is_part) || after.starts_with("'t")))
}
