//! What a tool's name, description and annotations suggest that it does. Only ever a proposal.

use super::Declared;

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

impl Declared {
    /// The first verb decides, so `get_refund_status` only reads.
    fn verb_is_in(&self, verbs: &[&str]) -> bool {
        name_words(&self.tool.name).iter().find(|word| is_verb(word)).is_some_and(|verb| verbs.contains(&verb.as_str()))
    }

    pub fn seems_destructive(&self) -> bool {
        let description = self.tool.description.to_lowercase();
        let is_final = || !self.verb_is_in(&READS) && FINAL.iter().any(|phrase| description.contains(phrase));
        self.hints.map_or_else(|| self.verb_is_in(&DESTROYS) || is_final(), |hints| hints.destructive)
    }

    pub fn seems_to_read(&self) -> bool {
        let opening = name_words(&self.tool.description).into_iter().next().unwrap_or_default();
        let by_words =
            || self.verb_is_in(&READS) || READS.contains(&opening.trim_end_matches('s')) || opening == "returns";
        !self.seems_to_write() && self.hints.map_or_else(by_words, |hints| hints.read_only)
    }

    pub fn seems_to_write(&self) -> bool {
        self.writes
            || self.hints.map_or_else(|| self.seems_destructive() || self.verb_is_in(&WRITES), |hints| !hints.read_only)
    }
}
