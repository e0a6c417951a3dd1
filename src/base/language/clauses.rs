//! A message as plain sentences and clauses.

use super::data::LANGUAGES;
use super::lists::{BECAUSE, SPLIT_VERB};

/// Lower case without accents or emphasis, cut after each sentence. A question ends in `?x`, so that a pattern for whole words can ask for one.
pub fn sentences(text: &str) -> Vec<String> {
    let mut plain = text.to_lowercase().replace("\\n", "\n").replace('’', "'").replace(['*', '"'], "");
    for (typed, usual) in LANGUAGES.iter().flat_map(|language| &language.respellings) {
        if plain.contains(typed) {
            plain = plain.replace(typed, usual);
        }
    }
    let plain = SPLIT_VERB.replace_all(&plain, "$1");
    let marked = plain.replace(". ", ".\n").replace('?', "?x\n").replace('!', "!\n");
    marked.lines().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect()
}

pub fn is_question(sentence: &str) -> bool {
    sentence.ends_with("?x")
}

pub fn clauses(sentence: &str) -> Vec<String> {
    BECAUSE
        .replace_all(sentence, ", ")
        .split([',', ';', '—', '–'])
        .map(|clause| clause.trim_matches(|c: char| !c.is_alphanumeric()).to_owned())
        .collect()
}

pub fn first_words(text: &str, count: usize) -> String {
    text.split_whitespace().take(count).collect::<Vec<_>>().join(" ")
}
