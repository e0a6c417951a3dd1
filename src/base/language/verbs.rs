//! What a tool's name suggests that it does.

use std::sync::LazyLock;

use regex::Regex;

use super::data::{LANGUAGES, whole_words};
use super::lists::{ALSO_NOUNS, FACT_NOUNS, LIGHT_VERBS, OTHER_DESTRUCTIVE_VERBS, OTHER_WRITE_VERBS, READ_VERBS};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Reads,
    Writes,
    /// Writes what a customer would want to be asked about.
    Destroys,
}

/// A kind of action, in the words of all languages.
pub struct Action {
    pub name: &'static str,
    destroys: Vec<&'static str>,
    writes: Vec<&'static str>,
    said_as: Vec<&'static str>,
    in_speech: std::sync::OnceLock<Regex>,
}

pub static ACTIONS: LazyLock<Vec<Action>> =
    LazyLock::new(|| LANGUAGES[0].actions.keys().map(|name| Action::named(name)).collect());

impl Action {
    fn named(name: &'static str) -> Self {
        let words = || LANGUAGES.iter().filter_map(|language| language.actions.get(name));
        Self {
            name,
            destroys: words().flat_map(|words| &words.destroys).map(String::as_str).collect(),
            writes: words().flat_map(|words| &words.writes).map(String::as_str).collect(),
            said_as: words().flat_map(|words| &words.said_as).map(String::as_str).collect(),
            in_speech: Default::default(),
        }
    }

    /// The action that this verb in a tool's name stands for.
    pub fn of_verb(verb: &str) -> Option<&'static Self> {
        ACTIONS.iter().find(|action| action.destroys.contains(&verb) || action.writes.contains(&verb))
    }

    pub fn in_speech(&self) -> &Regex {
        self.in_speech.get_or_init(|| whole_words(self.said_as.clone()))
    }

    /// People have only a few words for cancelling, so it means something when a text has none of them.
    pub fn is_distinct(&self) -> bool {
        self.name == "cancel"
    }
}

/// The lower-case words of `get_order`, `getOrder` or a sentence.
pub fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(c);
        after_lower = c.is_lowercase();
    }
    let lower = spaced.to_lowercase();
    lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn effect_of_verb(verb: &str) -> Option<Effect> {
    if READ_VERBS.contains(&verb) {
        return Some(Effect::Reads);
    }
    if OTHER_DESTRUCTIVE_VERBS.contains(&verb) || ACTIONS.iter().any(|action| action.destroys.contains(&verb)) {
        return Some(Effect::Destroys);
    }
    let writes = OTHER_WRITE_VERBS.contains(&verb) || LIGHT_VERBS.contains(&verb) || Action::of_verb(verb).is_some();
    writes.then_some(Effect::Writes)
}

/// Whether the word is a verb that tools are named with, and seldom a noun.
pub fn is_verb(word: &str) -> bool {
    effect_of_verb(word).is_some_and(|effect| effect == Effect::Destroys || !ALSO_NOUNS.contains(&word))
}

/// Nothing if the name has no verb that says.
pub fn effect_of(tool: &str) -> Option<Effect> {
    let words = name_words(tool);
    let is_noun_too = |word: &String| ALSO_NOUNS.contains(&word.as_str());
    let strongest = |words: &[String]| words.iter().filter_map(|word| effect_of_verb(word)).max();
    // A hand-off moves the conversation, and no money.
    if let [first, second, .., last] = &words[..]
        && (first.as_str(), second.as_str()) == ("transfer", "to")
        && !["account", "savings", "bank", "iban", "wallet", "card"].contains(&last.as_str())
    {
        return Some(Effect::Writes);
    }
    // `find_and_delete` does both.
    if let Some(joint) = words.iter().position(|word| word == "and" || word == "or")
        && let Some(second) = words.get(joint + 1).filter(|word| !is_noun_too(word))
        && let Some(effect) = effect_of_verb(second)
    {
        return strongest(&words[..1]).max(Some(effect));
    }
    if matches!(&words[..], [only] if only == "checkout" || only == "checkin") {
        return Some(Effect::Writes);
    }
    let second = words.get(1).map(String::as_str);
    // What follows `search_and` is a verb, known or not, and `check_out` is not about checking.
    let is_phrasal = words.first().is_some_and(|first| first == "check")
        && matches!(second, Some("in" | "out"))
        && words.last().is_some_and(|last| last != "stock" && !FACT_NOUNS.contains(&last.as_str()));
    if is_phrasal || (second == Some("and") && words.len() > 2) {
        return strongest(&words).max(Some(Effect::Writes));
    }
    if words.first().is_some_and(|first| first == "close") && words.last().is_some_and(|last| last == "account") {
        return Some(Effect::Destroys);
    }
    // The first plain verb decides, so `get_refund_status` only reads and `order_cancel` destroys.
    let first_plain = words.iter().position(|word| !is_noun_too(word) && effect_of_verb(word).is_some());
    match first_plain {
        Some(at) if LIGHT_VERBS.contains(&words[at].as_str()) => strongest(&words[at..]),
        // `return_shopping_list` has no verb but its first word.
        Some(at) if at > 1 && is_noun_too(&words[0]) && effect_of_verb(&words[at]) == Some(Effect::Reads) => {
            strongest(&words[..1])
        }
        Some(at) => effect_of_verb(&words[at]),
        None if words.len() > 1 && words.last().is_some_and(|last| FACT_NOUNS.contains(&last.as_str())) => {
            // `exchange_rate` tells something, and `book_lowest_rate` may not.
            if words.len() == 2 { Some(Effect::Reads) } else { strongest(&words[..1]) }
        }
        None => strongest(&words),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_what_a_tool_does() {
        let names = [
            (Some(Effect::Reads), "get_refund_status order_status file_search exchange_rate orderLookup zoek_product"),
            (
                Some(Effect::Writes),
                "checkout reserve_order freeze_card order_pizza transfer_to_billing_agent get_or_create_cart",
            ),
            (Some(Effect::Destroys), "void_order order_cancel issue_refund find_and_delete refund_order wipe_disk"),
            (Some(Effect::Destroys), "transfer_funds transfer_to_savings return_delivered_order_items annuleer_order"),
            (None, "ping weather"),
        ];
        for (effect, names) in names {
            for name in names.split(' ') {
                assert_eq!(effect_of(name), effect, "{name}");
            }
        }
    }
}
