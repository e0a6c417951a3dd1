//! What a tool's name, description and annotations suggest that it does. Only ever a proposal.

use super::{Declared, Tool};
use crate::base::language::lists::{IRREVERSIBLE, READ_VERBS};
use crate::base::language::{Effect, effect_of, is_verb, name_words};

/// Whether `written` looks like a slip of the hand for `name`, and not like another tool of its family.
pub fn is_slip_for(written: &str, name: &str) -> bool {
    let ours = name_words(written);
    let theirs = name_words(name);
    let verbs = [&ours, &theirs].map(|words| words.iter().find(|word| is_verb(word)));
    let is_other_verb = matches!(verbs, [Some(one), Some(other)] if one != other);
    let reach = if name.len() < 10 { 1 } else { 2 };
    written != name
        && !is_other_verb
        && name.len() <= 200
        && strsim::damerau_levenshtein(&ours.concat(), &theirs.concat()) <= reach
}

impl Tool {
    /// By its name, or by a description that calls its effect final.
    pub fn effect(&self) -> Option<Effect> {
        let by_name = effect_of(&self.name);
        if by_name != Some(Effect::Reads) && IRREVERSIBLE.is_match(&self.description.to_lowercase()) {
            return Some(Effect::Destroys);
        }
        by_name
    }

    pub fn sounds_destructive(&self) -> bool {
        self.effect() == Some(Effect::Destroys)
    }

    /// By its name or, where that says nothing, by the first word of its description.
    pub fn sounds_like_read(&self) -> bool {
        if let Some(effect) = self.effect() {
            return effect == Effect::Reads;
        }
        let opening = self.description.split_whitespace().flat_map(name_words).next().unwrap_or_default();
        let stems = [Some(opening.as_str()), opening.strip_suffix('s'), opening.strip_suffix("es")];
        opening == "returns" || stems.into_iter().flatten().any(|stem| READ_VERBS.contains(&stem))
    }

    pub fn sounds_like_write(&self) -> bool {
        self.effect() >= Some(Effect::Writes)
    }
}

impl Declared {
    pub fn seems_destructive(&self) -> bool {
        self.hints.map_or_else(|| self.tool.sounds_destructive(), |hints| hints.destructive)
    }

    /// By what its server says, or else by its words.
    pub fn seems_to_read(&self) -> bool {
        let stated = self.hints.filter(|hints| hints.are_stated);
        !self.writes && stated.map_or_else(|| self.tool.sounds_like_read(), |hints| hints.read_only)
    }

    /// A server's silence is no mark, although the protocol takes it for one.
    pub fn is_marked_or_named_destructive(&self) -> bool {
        let stated = self.hints.filter(|hints| hints.are_stated);
        stated.map_or_else(|| self.tool.sounds_destructive(), |hints| hints.destructive)
    }

    pub fn seems_to_write(&self) -> bool {
        self.writes || self.hints.map_or_else(|| self.tool.sounds_like_write(), |hints| !hints.read_only)
    }
}
