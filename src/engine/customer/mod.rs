//! The customer's side of a conversation.

mod character;
mod file;
mod played;
mod script;

pub use file::{CustomerFile, ScriptedMessage, TurnFile};
pub use played::Played;
pub use script::Script;

use crate::engine::session::{Lapse, TrialError};
use crate::evaluate::transcript::{Grant, Transcript};

/// A customer yields words and consent. The checks belong to the scenario's turns, which it only moves through.
pub trait Customer {
    fn next(&mut self, so_far: &Transcript) -> impl Future<Output = Result<Move, TrialError>> + Send;
}

pub enum Move {
    /// Opens the scenario's next turn.
    NextTurn(Utterance),
    /// Goes on with the current one.
    Answer(Utterance),
    SkipTurn,
    HangUp,
    /// A model's turns ran out. The conversation goes on, as far as a script has more.
    OutOfTurns,
    /// What a model said that it should not have. That ends the trial.
    Lapse(Option<Utterance>, Lapse),
}

#[derive(Default)]
pub struct Utterance {
    pub words: String,
    pub confirms: Vec<Grant>,
    pub declines: Vec<String>,
    /// The yes stands whether or not the agent asked for it.
    pub needs_no_question: bool,
    pub by_model: bool,
    /// The model agrees to what the agent has just proposed.
    pub agrees: bool,
}
