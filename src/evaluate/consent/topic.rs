//! Whether a text speaks of what a tool does.

use super::actions::{ACTIONS, Action, GENERIC_OBJECTS, IN_DUTCH, LIGHT_VERBS, THINGS};

pub struct Topic {
    action: Option<&'static Action>,
    /// The words of its name, for a tool whose verb is unknown or not the one that people use.
    name: Vec<String>,
}

impl Topic {
    pub fn of(tool: &str) -> Self {
        let name = crate::base::tools::name_words(tool);
        let known = |word: &str| ACTIONS.iter().find(|action| action.in_names.contains(&word));
        // "Order" is a verb only in front.
        let verbs = name.iter().enumerate().filter(|(index, word)| *index == 0 || *word != "order");
        // A Dutch name ends in its verb: `abonnement_opzeggen`.
        let in_dutch =
            |word: &String| ACTIONS.iter().find(|action| word.ends_with("en") && action.in_speech.is_match(word));
        let action = verbs.filter_map(|(_, word)| known(word)).next().or_else(|| name.last().and_then(in_dutch));
        let is_light = name.first().is_some_and(|word| LIGHT_VERBS.contains(&word.as_str()));
        Self { action: action.or(known("create").filter(|_| is_light)), name }
    }

    /// Whether silence about the action means something.
    pub fn is_distinct(&self) -> bool {
        self.action.is_some_and(|action| action.is_distinct)
    }

    pub fn is_in(&self, text: &str) -> bool {
        // "Order" is in everything said about an order, and says nothing of cancelling it.
        let telling = self.name.iter().skip(usize::from(self.action.is_some()));
        let mut telling = telling.filter(|word| !GENERIC_OBJECTS.contains(&word.as_str()));
        self.verb_is_in(text) || (!self.is_distinct() && telling.any(|word| has_word(text, word)))
    }

    pub fn verb_is_in(&self, text: &str) -> bool {
        match self.action {
            Some(action) => action.in_speech.is_match(text),
            None => self.name.first().is_some_and(|verb| verb.len() > 3 && text.contains(verb.trim_end_matches('e'))),
        }
    }

    /// Whether a sentence names this tool, where a word for its action could also mean the other.
    pub fn is_told_from(&self, other: &Self, sentence: &str) -> bool {
        let is_alike = self.action.zip(other.action).is_some_and(|(own, other)| std::ptr::eq(own, other));
        let mut own_words = self.name.iter().filter(|word| !other.name.contains(word));
        self.is_in(sentence) && (!is_alike || !self.is_distinct() || own_words.any(|word| has_word(sentence, word)))
    }

    /// "Cancel it", "get rid of it".
    pub fn is_commanded(&self, clause: &str) -> bool {
        let verb = self.action.and_then(|action| action.in_speech.find(clause));
        verb.is_some_and(|verb| verb.start() == 0) || self.verb_is_in(clause.split(' ').next().unwrap_or_default())
    }

    /// Whether the action is done to a known kind of thing, and this tool's kind is not mentioned.
    pub fn is_about_another_thing(&self, text: &str) -> bool {
        let name = self.name.join(" ");
        let (own, others): (Vec<_>, Vec<_>) = THINGS.iter().partition(|thing| thing.is_match(&name));
        let verbs = self.action.into_iter().flat_map(|action| action.in_speech.find_iter(text));
        let mut objects = verbs.map(|verb| text[verb.end()..].split_whitespace().take(2).collect::<Vec<_>>().join(" "));
        !own.is_empty()
            && !own.iter().any(|thing| thing.is_match(text))
            && objects.any(|object| others.iter().any(|thing| thing.is_match(&object)))
    }

    pub fn is_other_action(&self, text: &str) -> bool {
        // "Set it to resolved" may well be how closing is put.
        let could_be_own = |action: &Action| {
            self.action.is_some_and(|own| {
                std::ptr::eq(own, action) || (own.is_distinct && action.in_names.contains(&"update"))
            })
        };
        ACTIONS.iter().any(|action| !could_be_own(action) && action.in_speech.is_match(text))
    }
}

/// A word of a tool's name, in any form, or in Dutch.
fn has_word(text: &str, word: &str) -> bool {
    let in_dutch = IN_DUTCH.iter().find(|(english, _)| word.trim_end_matches('s') == english.trim_end_matches('s'));
    (word.len() > 3 && text.contains(word.trim_end_matches(['s', 'e'])))
        || in_dutch.is_some_and(|(_, dutch)| text.contains(dutch))
}
