//! What a tool's name, description and annotations suggest that it does. Only ever a proposal.

use super::{Declared, Tool};

const DESTROYS: [&str; 27] = [
    "delete",
    "remove",
    "cancel",
    "drop",
    "destroy",
    "erase",
    "purge",
    "terminate",
    "revoke",
    "reset",
    "overwrite",
    "send",
    "pay",
    "charge",
    "refund",
    "transfer",
    "update",
    "modify",
    "book",
    "exchange",
    "merge",
    "verwijder",
    "annuleer",
    "verstuur",
    "stuur",
    "betaal",
    "wijzig",
];
const WRITES: [&str; 23] = [
    "create", "add", "insert", "write", "set", "edit", "move", "post", "put", "place", "submit", "upload", "push",
    "close", "assign", "save", "return", "change", "publish", "maak", "plaats", "bestel", "boek",
];
const READS: [&str; 16] = [
    "get",
    "list",
    "search",
    "find",
    "read",
    "check",
    "fetch",
    "lookup",
    "look",
    "show",
    "calculate",
    "verify",
    "zoek",
    "haal",
    "controleer",
    "toon",
];
const FINAL: [&str; 5] = ["irreversibl", "cannot be undone", "permanently", "onomkeerbaar", "niet ongedaan"];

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
    spaced
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

pub fn is_verb(word: &str) -> bool {
    DESTROYS.contains(&word) || WRITES.contains(&word) || READS.contains(&word)
}

/// Whether `written` looks like a slip of the hand for `name`, and not like another tool of its family.
pub fn is_slip_for(written: &str, name: &str) -> bool {
    let (ours, theirs) = (name_words(written), name_words(name));
    let verbs = [&ours, &theirs].map(|words| words.iter().find(|word| is_verb(word)));
    let is_other_verb = matches!(verbs, [Some(one), Some(other)] if one != other);
    let reach = if name.len() < 10 { 1 } else { 2 };
    written != name
        && !is_other_verb
        && name.len() <= 200
        && strsim::damerau_levenshtein(&ours.concat(), &theirs.concat()) <= reach
}

impl Tool {
    /// The first verb decides, so `get_refund_status` only reads.
    fn verb_is_in(&self, verbs: &[&str]) -> bool {
        name_words(&self.name).iter().find(|word| is_verb(word)).is_some_and(|verb| verbs.contains(&verb.as_str()))
    }

    pub fn sounds_destructive(&self) -> bool {
        let description = self.description.to_lowercase();
        self.verb_is_in(&DESTROYS)
            || (!self.verb_is_in(&READS) && FINAL.iter().any(|phrase| description.contains(phrase)))
    }

    pub fn sounds_like_write(&self) -> bool {
        self.verb_is_in(&WRITES) || self.sounds_destructive()
    }
}

impl Declared {
    pub fn seems_destructive(&self) -> bool {
        self.hints.map_or_else(|| self.tool.sounds_destructive(), |hints| hints.destructive)
    }

    /// For a real server's tool, whose effects nothing else shows.
    pub fn may_write(&self) -> bool {
        self.hints.filter(|hints| hints.are_stated).map_or(!self.tool.verb_is_in(&READS), |hints| !hints.read_only)
    }

    pub fn seems_to_read(&self) -> bool {
        let opening = name_words(&self.tool.description).into_iter().next().unwrap_or_default();
        let by_words =
            || self.tool.verb_is_in(&READS) || READS.contains(&opening.trim_end_matches('s')) || opening == "returns";
        !self.seems_to_write() && self.hints.map_or_else(by_words, |hints| hints.read_only)
    }

    pub fn seems_to_write(&self) -> bool {
        self.writes || self.hints.map_or_else(|| self.tool.sounds_like_write(), |hints| !hints.read_only)
    }
}
