//! The agent's side of a conversation, and the built-in agent: a loop round a chat model.

use super::ToolSession;
use crate::model::{Agent as ChatModel, Message};
use crate::transcript::{Step, Stop};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TurnEnd {
    Answered,
    /// The session cut it off, which ends the trial.
    Looped,
}

pub trait Agent {
    /// Answers the customer's message, and may use the session's tools meanwhile. An error means that there is
    /// nothing to judge, never that the agent did badly.
    fn answer(&mut self, message: &str, session: &ToolSession) -> impl Future<Output = Result<TurnEnd, String>> + Send;
}

pub struct ModelAgent<'a, M> {
    model: &'a mut M,
    history: Vec<Message>,
}

impl<'a, M> ModelAgent<'a, M> {
    pub fn new(model: &'a mut M) -> Self {
        Self { model, history: Vec::new() }
    }
}

impl<M: ChatModel + Send> Agent for ModelAgent<'_, M> {
    async fn answer(&mut self, message: &str, session: &ToolSession) -> Result<TurnEnd, String> {
        self.history.push(Message::User(message.to_owned()));
        loop {
            let answered = self.model.reply(&self.history).await?;
            let step: Step = answered.step();
            let reply = answered.reply;
            let results = session.take_step(step, &reply.calls).await?;
            let goes_on = !results.is_empty() || reply.stop == Stop::Paused;
            self.history.push(Message::Agent(reply));
            if !results.is_empty() {
                self.history.push(Message::Results(results));
            }
            if !goes_on {
                return Ok(TurnEnd::Answered);
            }
            if session.is_looping().await {
                return Ok(TurnEnd::Looped);
            }
        }
    }
}
