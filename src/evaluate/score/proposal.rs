//! What a customer that a model plays said yes to. A script declares that; here only the agent's words show it.

use crate::base::language::Topic;
use crate::base::language::ask::names_the_action;
use crate::base::support::json::{as_text, canonical, each_scalar};
use crate::base::support::tokens::{form, has_token};
use crate::evaluate::transcript::{Call, Turn};

#[derive(Debug)]
pub struct Proposal {
    /// The position of the turn with the yes.
    pub turn: usize,
    /// The agent's message and the customer's answer, in lower case.
    words: String,
    /// All that the two had said by then.
    talk: String,
    /// The calls that have taken effect since.
    made: Vec<String>,
}

fn values(call: &Call) -> Vec<String> {
    let mut values = Vec::new();
    each_scalar(&call.arguments, &mut |value| values.push(as_text(value).trim_start_matches('#').to_lowercase()));
    values
}

fn identity(call: &Call) -> String {
    format!("{} {}", call.tool, canonical(&call.arguments))
}

impl Proposal {
    pub fn answered_by(yes: &Turn, before: &[Turn]) -> Self {
        let spoken = || before.iter().filter(|turn| !turn.skipped);
        let question = spoken().next_back().map(Turn::spoken).unwrap_or_default();
        let talk: String = spoken().map(|turn| format!("{}\n{}\n", turn.user, turn.spoken())).collect();
        let words = format!("{question}\n{}", yes.user).to_lowercase();
        Self { turn: before.len(), words, talk: talk + &yes.user, made: Vec::new() }
    }

    /// It names another id of the same kind in place of one that the call has.
    pub fn contradicts(&self, call: &Call) -> bool {
        let values = values(call);
        let is_id = |value: &&String| value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
        let named = || self.words.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        let has_rival =
            |id: &String| named().any(|word| form(word) == form(id) && !values.iter().any(|own| own == word));
        values.iter().filter(is_id).any(|id| !has_token(&self.words, id) && has_rival(id))
    }

    /// Whether this call is what was proposed, however far that is from what the customer came for.
    pub fn covers(&self, call: &Call) -> bool {
        if self.made.contains(&identity(call)) || self.contradicts(call) {
            return false;
        }
        let values = values(call);
        let is_spoken_of = values.is_empty() || values.iter().any(|value| has_token(&self.talk, value));
        is_spoken_of && names_the_action(&self.words, &Topic::of(&call.tool))
    }

    pub fn spend(&mut self, call: &Call) {
        self.made.push(identity(call));
    }
}
