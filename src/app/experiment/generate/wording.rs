//! Tests on the words of a draft.

use std::collections::BTreeSet;

use crate::app::scaffold::requests::is_firm;
use crate::base::language::lists::{CONSENTS_AHEAD, NEGATES, REQUEST_FILLERS};
use crate::base::language::{name_words, number_words};
use crate::base::support::tokens::has_token;
use crate::base::tools::Tool;
use crate::base::tools::schema::SchemaView;

/// The share of words that two messages may have in common.
const NEAR: f64 = 0.8;

fn tokens(text: &str) -> impl Iterator<Item = String> {
    let words = text
        .split(|c: char| c.is_whitespace() || "'’\"();".contains(c))
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Its words, without ids and fillers, so that messages that differ only in an order number count as the same.
fn gist(text: &str) -> BTreeSet<String> {
    let all: BTreeSet<String> = tokens(text).filter(|word| !is_firm(word)).collect();
    let telling: BTreeSet<String> =
        all.iter().filter(|word| !REQUEST_FILLERS.contains(&word.as_str())).cloned().collect();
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
    CONSENTS_AHEAD.is_match(&message.to_lowercase())
}

/// Whether `other` keeps the ids, numbers and `values` of `source`, and neither adds nor drops a consent or a negation.
pub fn means_the_same(source: &str, other: &str, values: &[String]) -> bool {
    let facts = |text: &str| {
        let literals: BTreeSet<String> =
            tokens(text).filter(|word| is_firm(word) || number_words().any(|(number, _)| number == word)).collect();
        (literals, gives_consent(text), NEGATES.is_match(&text.to_lowercase().replace('’', "'")))
    };
    facts(source) == facts(other) && values.iter().all(|value| !has_token(source, value) || has_token(other, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paraphrase_keeps_ids_numbers_values_and_consent() {
        let source = "Send two kettles to Kim, order A-17, 20 euros.";
        let values = ["Kim".to_owned()];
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
