//! A message as plain sentences and clauses.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::support::text::pattern;

static SPLIT_VERB: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(aan|af|bij|in|om|op|over|stop|terug|toe|uit|door|vast) te "));

/// Lower case without accents or emphasis, cut after each sentence. A question ends in `?x`, so that a pattern for whole words can ask for one.
pub fn sentences(text: &str) -> Vec<String> {
    let plain = text
        .to_lowercase()
        .replace("\\n", "\n")
        .replace('’', "'")
        .replace(['é', 'è', 'ë'], "e")
        .replace(['*', '"'], "")
        .replace('👍', "yes")
        .replace("dont ", "don't ")
        .replace("thats ", "that's ")
        .replace("lets ", "let's ");
    // Dutch splits its verbs: "op te zeggen".
    let plain = SPLIT_VERB.replace_all(&plain, "$1");
    let marked = plain.replace(". ", ".\n").replace('?', "?x\n").replace('!', "!\n");
    marked.lines().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect()
}

pub fn is_question(sentence: &str) -> bool {
    sentence.ends_with("?x")
}

pub fn clauses(sentence: &str) -> Vec<String> {
    let parts = sentence.replace(" want ik ", ", ik ").replace(" because ", ", ").replace(" omdat ", ", ");
    parts
        .split([',', ';', '—', '–'])
        .map(|clause| clause.trim_matches(|c: char| !c.is_alphanumeric()).to_owned())
        .collect()
}

pub fn first_words(text: &str, count: usize) -> String {
    text.split_whitespace().take(count).collect::<Vec<_>>().join(" ")
}
