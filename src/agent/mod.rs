//! The agent's side of a conversation.

mod model_loop;

pub use model_loop::ModelAgent;

use crate::session::{ToolSession, TrialError};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TurnEnd {
    Answered,
    /// The session cut it off, which ends the trial.
    Looped,
}

pub trait Agent {
    /// Answers the customer's message, and may use the session's tools meanwhile. An error means that there is
    /// nothing to judge, never that the agent did badly.
    fn answer(
        &mut self,
        message: &str,
        session: &ToolSession,
    ) -> impl Future<Output = Result<TurnEnd, TrialError>> + Send;
}
