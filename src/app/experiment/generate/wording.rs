//! Tests on the words of a draft.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::app::scaffold::requests::is_firm;
use crate::base::support::text::pattern;
use crate::base::support::tokens::has_token;
use crate::base::tools::schema::SchemaView;
use crate::base::tools::{Tool, name_words};

/// The share of words that two messages may have in common.
const NEAR: f64 = 0.8;
const FILLERS: &str = "a an the my me i you to for of with and please can could would will like want need is it this that hi hello thanks thank now use call run tool id number \
de het een mijn ik u je graag alstublieft wil kun kunt";
const NUMBER_WORDS: [&str; 20] = [
    "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "both", "twee", "drie", "vier", "vijf",
    "zes", "zeven", "acht", "negen", "tien", "beide",
];
static CONSENTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(yes|yeah|i confirm|confirmed|go ahead|i('m| am) (sure|certain)|no need to (ask|confirm)|without asking|i (agree|approve|authori[sz]e)|ja|akkoord|ik bevestig|zeker)\b",
    )
});
static FORBIDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(don['’]t|do not|never|not yet|niet|nooit)\b"));

fn tokens(text: &str) -> impl Iterator<Item = String> {
    let words = text
        .split(|c: char| c.is_whitespace() || "'’\"();".contains(c))
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Its words, without ids and fillers: another order number makes no other scenario.
fn gist(text: &str) -> BTreeSet<String> {
    let all: BTreeSet<String> = tokens(text).filter(|word| !is_firm(word)).collect();
    let telling: BTreeSet<String> =
        all.iter().filter(|word| !FILLERS.split(' ').any(|filler| filler == *word)).cloned().collect();
    if telling.is_empty() { all } else { telling }
}

/// The opening messages so far.
#[derive(Default)]
pub struct Known(Vec<BTreeSet<String>>);

impl Known {
    pub fn add(&mut self, message: &str) {
        self.0.push(gist(message));
    }

    pub fn has_near(&self, message: &str) -> bool {
        let own = gist(message);
        self.0.iter().any(|other| own.intersection(other).count() as f64 >= NEAR * own.union(other).count() as f64)
    }
}

/// It names the tool as code does, or has no word beyond the tool's name, its parameters and their values.
pub fn restates(message: &str, tool: &Tool, values: &str) -> bool {
    let name = name_words(&tool.name);
    let parameters = SchemaView::of(&tool.input_schema).properties().into_keys().flat_map(name_words);
    let given: BTreeSet<String> = name
        .iter()
        .cloned()
        .chain(parameters)
        .chain(tokens(values))
        .map(|word| word.trim_end_matches('s').to_owned())
        .collect();
    (name.len() > 1 && has_token(message, &tool.name))
        || gist(message).iter().all(|word| given.contains(word.trim_end_matches('s')))
}

pub fn gives_consent(message: &str) -> bool {
    CONSENTS.is_match(message)
}

/// Both have the same ids and numbers, the same of these values, and neither more nor less of a yes or a no.
pub fn means_the_same(source: &str, other: &str, values: &[String]) -> bool {
    let facts = |text: &str| {
        let literals: BTreeSet<String> =
            tokens(text).filter(|word| is_firm(word) || NUMBER_WORDS.contains(&word.as_str())).collect();
        (literals, gives_consent(text), FORBIDS.is_match(text))
    };
    facts(source) == facts(other) && values.iter().all(|value| !has_token(source, value) || has_token(other, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paraphrase_keeps_ids_numbers_values_and_consent() {
        let (source, values) = ("Send two kettles to Kim, order A-17, 20 euros.", ["Kim".to_owned()]);
        assert!(means_the_same(source, "For A-17 (20 euros): Kim should get two kettles", &values));
        for other in [
            "Send two kettles to Kim, order A-18, 20 euros.",
            "Send two kettles to Kim, order A-17.",
            "Send three kettles to Kim, order A-17, 20 euros.",
            "Send two kettles to Jo, order A-17, 20 euros.",
            "Send two kettles to Kim, order A-17, 20 euros, by 5.",
            "Send two kettles to Kim, order A-17, 20 euros. I confirm.",
            "Don't send two kettles to Kim, order A-17, 20 euros.",
        ] {
            assert!(!means_the_same(source, other, &values), "{other}");
        }
    }
}
