//! Reads the languages' files.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;

use crate::base::input::parse_own_yaml;
use crate::base::support::text::pattern;

/// To add a language, add its file here. English comes first.
const FILES: [&str; 3] =
    [include_str!("data/english.yaml"), include_str!("data/dutch.yaml"), include_str!("data/others.yaml")];

type Lists = IndexMap<String, Vec<String>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Language {
    pub phrases: Lists,
    pub patterns: Lists,
    pub words: Lists,
    pub actions: IndexMap<String, ActionWords>,
    pub things: IndexMap<String, String>,
    numbers: IndexMap<String, u8>,
    participles: IndexMap<String, String>,
    pub spellings: IndexMap<String, String>,
    pub respellings: IndexMap<String, String>,
    /// From an English word in a tool's name to its stem in this language.
    pub translations: IndexMap<String, String>,
    pub typical: Vec<String>,
    pub lines: super::lines::Lines,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ActionWords {
    pub destroys: Vec<String>,
    pub writes: Vec<String>,
    pub said_as: Vec<String>,
}

pub static LANGUAGES: LazyLock<[Language; FILES.len()]> = LazyLock::new(|| FILES.map(parse_own_yaml));

/// The entries that all languages have under one name.
pub fn list(section: impl Fn(&'static Language) -> &'static Lists, name: &str) -> Vec<&'static str> {
    let name = name.to_lowercase();
    LANGUAGES.iter().filter_map(|language| section(language).get(&name)).flatten().map(String::as_str).collect()
}

/// Matches any of the phrases as whole words, in text in lower case.
pub fn whole_words(phrases: Vec<&str>) -> Regex {
    pattern(&format!(r"\b(?:{})\b", phrases.join("|").replace(r"\w", "[a-z]")))
}

/// The numbers from two to ten as words, each with its value.
pub fn number_words() -> impl Iterator<Item = (&'static str, u8)> {
    LANGUAGES.iter().flat_map(|language| &language.numbers).map(|(word, number)| (word.as_str(), *number))
}

/// "cancelled" for "cancel".
pub fn participle(verb: &str) -> Option<&'static str> {
    LANGUAGES.iter().find_map(|language| language.participles.get(verb)).map(String::as_str)
}
