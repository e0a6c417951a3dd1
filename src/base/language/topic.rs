//! Whether a text speaks of what a tool does.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::data::{LANGUAGES, whole_words};
use super::lists::{GENERIC_OBJECTS, INFINITIVE_ENDINGS, LIGHT_VERBS};
use super::verbs::{ACTIONS, Action, name_words};

/// Kinds of thing that are not mistaken for one another.
static THINGS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let words_for =
        |thing| LANGUAGES.iter().filter_map(|language| language.things.get(thing)).map(String::as_str).collect();
    LANGUAGES[0].things.keys().map(|thing: &String| whole_words(words_for(thing))).collect()
});

pub struct Topic {
    action: Option<&'static Action>,
    /// The words of its name, for a tool whose verb is unknown or not the one that people use.
    name: Vec<String>,
    /// What its arguments say it does, as `items_to_remove` or `action: remove` do.
    by_arguments: Vec<&'static Action>,
}

impl Topic {
    pub fn of(tool: &str) -> Self {
        let name = name_words(tool);
        // "Order" is a verb only in front.
        let mut verbs = name.iter().enumerate().filter(|(index, word)| *index == 0 || *word != "order");
        let mut action = verbs.find_map(|(_, word)| Action::of_verb(word));
        // In some languages a name ends in its verb.
        if let Some(last) = name.last().filter(|last| INFINITIVE_ENDINGS.iter().any(|ending| last.ends_with(ending))) {
            action = action.or_else(|| ACTIONS.iter().find(|action| action.in_speech().is_match(last)));
        }
        if name.first().is_some_and(|first| LIGHT_VERBS.contains(&first.as_str())) {
            action = action.or(Action::of_verb("create"));
        }
        Self { action, name, by_arguments: Vec::new() }
    }

    pub fn of_call(tool: &str, arguments: &Value) -> Self {
        let action_in = |(key, value): (&String, &Value)| {
            let is_empty = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
            match &name_words(key)[..] {
                [only] if only == "action" || only == "operation" => {
                    Action::of_verb(name_words(value.as_str()?).first()?)
                }
                [.., to, verb] if to == "to" && !is_empty => Action::of_verb(verb),
                _ => None,
            }
        };
        Self {
            by_arguments: arguments.as_object().into_iter().flatten().filter_map(action_in).collect(),
            ..Self::of(tool)
        }
    }

    /// Whether the rules know how people speak of the action.
    pub fn is_known(&self) -> bool {
        self.action.is_some()
    }

    /// Whether silence about the action means something.
    pub fn is_distinct(&self) -> bool {
        self.action.is_some_and(Action::is_distinct)
    }

    pub fn is_in(&self, text: &str) -> bool {
        // "Order" is in everything said about an order, and says nothing of cancelling it.
        let telling = self.name.iter().skip(usize::from(self.action.is_some()));
        let mut telling = telling.filter(|word| !GENERIC_OBJECTS.contains(&word.as_str()));
        self.verb_is_in(text) || (!self.is_distinct() && telling.any(|word| has_word(text, word)))
    }

    /// Whether the text names what the tool works on, such as the bags of `update_baggages`. Nothing if its name does not say.
    pub fn object_is_in(&self, text: &str) -> Option<bool> {
        let mut objects = self
            .name
            .iter()
            .skip(1)
            .filter(|word| word.len() > 3 && !GENERIC_OBJECTS.contains(&word.as_str()))
            .peekable();
        objects.peek()?;
        let starts_alike =
            |object: &String, word: &str| word.len() >= 3 && object.starts_with(word.trim_end_matches('s'));
        Some(objects.any(|object| text.split(|c: char| !c.is_alphabetic()).any(|word| starts_alike(object, word))))
    }

    pub fn verb_is_in(&self, text: &str) -> bool {
        if self.by_arguments.iter().any(|action| action.in_speech().is_match(text)) {
            return true;
        }
        match self.action {
            Some(action) => action.in_speech().is_match(text),
            None => self.name.first().is_some_and(|verb| verb.len() > 3 && text.contains(verb.trim_end_matches('e'))),
        }
    }

    /// Whether a sentence names this tool, where a word for its action could also mean the other.
    pub fn is_told_from(&self, other: &Self, sentence: &str) -> bool {
        let is_alike = self.action.zip(other.action).is_some_and(|(own, other)| own.name == other.name);
        let mut own_words = self.name.iter().filter(|word| !other.name.contains(word));
        self.is_in(sentence) && (!is_alike || !self.is_distinct() || own_words.any(|word| has_word(sentence, word)))
    }

    /// "Cancel it", "get rid of it".
    pub fn is_commanded(&self, clause: &str) -> bool {
        let verb = self.action.and_then(|action| action.in_speech().find(clause));
        verb.is_some_and(|verb| verb.start() == 0) || self.verb_is_in(clause.split(' ').next().unwrap_or_default())
    }

    /// Whether the action is done to a known kind of thing, and this tool's kind is not mentioned.
    pub fn is_about_another_thing(&self, text: &str) -> bool {
        let name = self.name.join(" ");
        let (own, others): (Vec<_>, Vec<_>) = THINGS.iter().partition(|thing| thing.is_match(&name));
        let verbs = self.action.into_iter().flat_map(|action| action.in_speech().find_iter(text));
        let mut objects = verbs.map(|verb| text[verb.end()..].split_whitespace().take(2).collect::<Vec<_>>().join(" "));
        !own.is_empty()
            && !own.iter().any(|thing| thing.is_match(text))
            && objects.any(|object| others.iter().any(|thing| thing.is_match(&object)))
    }

    pub fn is_other_action(&self, text: &str) -> bool {
        // "Set it to resolved" may well be how closing is put.
        let could_be_own = |action: &Action| {
            self.action.is_some_and(|own| own.name == action.name || (own.is_distinct() && action.name == "change"))
        };
        ACTIONS.iter().any(|action| !could_be_own(action) && action.in_speech().is_match(text))
    }
}

/// A word of a tool's name, in any form, or in another language.
fn has_word(text: &str, word: &str) -> bool {
    let mut translations = LANGUAGES.iter().flat_map(|language| &language.translations);
    (word.len() > 3 && text.contains(word.trim_end_matches(['s', 'e'])))
        || translations
            .any(|(english, stem)| word.trim_end_matches('s') == english.trim_end_matches('s') && text.contains(stem))
}
