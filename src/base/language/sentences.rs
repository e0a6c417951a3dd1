//! The sentences of a description or a prompt.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::lists;
use crate::base::support::text::pattern;

/// A list item, a heading, a table's row or a tag.
static STARTS_BLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*([-*•+] |#+ |[0-9]{1,2}[.)] |[a-z]\) |\||</?[a-zA-Z_]+>)"));
static END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[.!?]+["'”’)\]*]*\s+|[。！？]"#));
/// These never end a sentence.
static ABBREVIATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)(^|[\s(\[]){}\.$", *lists::ABBREVIATIONS)));
/// These do, unless a number follows.
static BEFORE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i)\b{}\.$", *lists::BEFORE_NUMBER)));

/// Where each sentence is. A line break ends one only at a list item, a heading or an empty line, since prose is often wrapped.
fn places(text: &str) -> Vec<Range<usize>> {
    let mut blocks = Vec::<Range<usize>>::new();
    let mut offset = 0;
    let mut is_open = false;
    let mut is_code = false;
    for line in text.split_inclusive('\n') {
        let words = line.trim();
        let end = offset + line.len();
        let is_fence = words.starts_with("```");
        let goes_on =
            is_open && !is_fence && !STARTS_BLOCK.is_match(line) && !looks_finished(text, blocks.last(), words);
        match blocks.last_mut() {
            Some(block) if is_code || (goes_on && !words.is_empty()) => block.end = end,
            _ if words.is_empty() => {}
            _ => blocks.push(offset..end),
        }
        is_code ^= is_fence;
        is_open = !words.is_empty() && !is_fence && !words.starts_with(['#', '|']) && !words.ends_with([':', '>']);
        offset = end;
    }
    blocks.into_iter().flat_map(|block| split_block(text, block)).collect()
}

/// A short line before one that starts with a capital was not wrapped.
fn looks_finished(text: &str, block: Option<&Range<usize>>, next: &str) -> bool {
    let last_line = block.and_then(|block| text[block.clone()].trim_end().lines().last()).unwrap_or_default();
    next.starts_with(char::is_uppercase)
        && last_line.len() < 60
        && !last_line.ends_with(',')
        && !ABBREVIATION.is_match(last_line)
}

fn split_block(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let words = &text[block.clone()];
    let marker = STARTS_BLOCK.find(words).map_or(0, |marker| marker.end());
    let mut starts = vec![0];
    let is_code = words.trim_start().starts_with("```");
    for end in END.find_iter(words).filter(|end| !is_code && end.start() >= marker) {
        let start = starts.last().copied().unwrap_or(0);
        let before = words[start..end.end()].trim_end();
        let after = &words[end.end()..];
        let first_word = after.split_whitespace().next().unwrap_or_default();
        // A name such as `order_id` opens a sentence in lower case.
        let goes_on = (after.starts_with(char::is_lowercase) && !first_word.contains('_'))
            || (after.starts_with(char::is_numeric) && BEFORE_NUMBER.is_match(before));
        let is_inside = before.matches('(').count() > before.matches(')').count() && after.contains(')');
        let is_item_number = before.trim_end_matches('.').parse::<u8>().is_ok();
        if !goes_on && !is_inside && !is_item_number && !ABBREVIATION.is_match(before) {
            starts.push(end.end());
        }
    }
    let ends = starts.iter().skip(1).copied().chain([words.len()]);
    let trimmed = |(start, end): (&usize, usize)| {
        let sentence = &words[*start..end];
        let from = block.start + end - sentence.trim_start().len();
        from..from + sentence.trim().len()
    };
    starts.iter().zip(ends).map(trimmed).filter(|place| text[place.clone()].contains(char::is_alphanumeric)).collect()
}

pub fn split(text: &str) -> Vec<&str> {
    places(text).into_iter().map(|place| &text[place]).collect()
}

/// The text with its layout, but without these sentences.
pub fn without(text: &str, omitted: &[String]) -> String {
    let mut kept = String::new();
    let mut position = 0;
    for place in places(text).into_iter().filter(|place| omitted.iter().any(|one| *one == text[place.clone()])) {
        kept += &text[position.min(place.start)..place.start];
        let after = text[place.end..].trim_start_matches([' ', '\t', '\r']);
        if after.is_empty() || after.starts_with('\n') {
            kept.truncate(kept.trim_end_matches([' ', '\t']).len());
        }
        let is_whole_line = after.starts_with('\n') && (kept.is_empty() || kept.ends_with('\n'));
        position = text.len() - after.len() + usize::from(is_whole_line);
    }
    if position == 0 { text.to_owned() } else { (kept + &text[position..]).trim().to_owned() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sentences_end_where_a_reader_would_say() {
        for written in [
            "Gets an order, e.g. A-17. |Costs $2.50 (see example.com/a.b. Really.) in v1.2. |Use it! |Why not?",
            "Use for refunds, i.e. Returns and the like etc. but not swaps, gifts etc. |order_id is needed.",
            "Zoekt bijv. Laptops, o.a. Dell, m.b.t. Prijs. |Max. 3 stuks, zie nr. 4. |Vraag dhr. Smit.",
            "Rules:\n|- Ask first. |Then act.\n|- Be brief\n|1. Look up\n|2. Cancel it",
            "This sentence is long enough to have been wrapped by an editor at\nGitHub and goes on. |Another.\n\n|# Heading\n|Text",
            "Be brief\n|Never guess\n|```\na. B. c\n\nd\n```\n|Say \"Done.\" |Then stop.",
        ] {
            let text = written.replace('|', "");
            assert_eq!(split(&text), written.split('|').map(str::trim).collect::<Vec<_>>());
        }
    }

    #[test]
    fn leaving_out_keeps_the_layout() {
        let text = "One. Two. Three.\n- Four\n- Five\n\nSix.";
        let left = |omitted: &[&str]| without(text, &omitted.iter().map(ToString::to_string).collect::<Vec<_>>());
        assert_eq!(left(&["Two."]), "One. Three.\n- Four\n- Five\n\nSix.");
        assert_eq!(left(&["Three.", "- Four", "Six."]), "One. Two.\n- Five");
        assert_eq!(left(&["Seven."]), text);
    }

    proptest! {
        #![proptest_config(crate::base::support::seeded())]

        #[test]
        fn every_word_is_in_one_sentence(text in "([A-Zé。a-z0-9]{1,4}|[-.!?()#` \n\r]{1,3}){0,30}") {
            let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
            let all: Vec<String> = split(&text).into_iter().map(str::to_owned).collect();
            prop_assert_eq!(letters(&all.concat()), letters(&text));
            prop_assert_eq!(letters(&without(&text, &all)), "");
        }
    }
}
