//! The agent's side of a conversation.

mod adapters;
mod desk;
mod file;
mod keys;
mod model_loop;
mod own;
mod process;
mod requests;
mod said;
mod service;
mod templates;
mod variables;
mod wrappers;

pub use adapters::{Named, unpack};
pub use file::{AgentFile, AgentSpec};
pub use keys::Keys;
pub use model_loop::ModelAgent;
pub use own::{Briefing, OwnAgent, Surroundings};

use crate::engine::session::{ToolSession, TrialError};

const MAX_REPLY_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TurnEnd {
    Answered,
    /// For a loop, or for a call that was held back. That ends the trial.
    CutOff,
}

pub trait Agent {
    /// Answers the customer's message, and may use the session's tools meanwhile. An error means that there is
    /// nothing to judge, never that the agent did badly.
    fn answer(
        &mut self,
        message: &str,
        session: &ToolSession,
    ) -> impl Future<Output = Result<TurnEnd, TrialError>> + Send;

    /// The conversation is over.
    fn hang_up(&mut self, _session: &ToolSession) -> impl Future<Output = Result<(), TrialError>> + Send {
        std::future::ready(Ok(()))
    }
}
