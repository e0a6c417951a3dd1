//! The built-in agent: a loop round a chat model, which ends when the model calls no more tools.

use super::{Agent, TurnEnd};
use crate::model::{ChatModel, Message};
use crate::session::{ToolSession, TrialError};
use crate::transcript::Stop;

pub struct ModelAgent<'a, M> {
    model: &'a mut M,
    history: Vec<Message>,
}

impl<'a, M> ModelAgent<'a, M> {
    pub fn new(model: &'a mut M) -> Self {
        Self { model, history: Vec::new() }
    }
}

impl<M: ChatModel> Agent for ModelAgent<'_, M> {
    async fn answer(&mut self, message: &str, session: &ToolSession) -> Result<TurnEnd, TrialError> {
        self.history.push(Message::User(message.to_owned()));
        loop {
            let completion = self.model.reply(&self.history).await?;
            let step = completion.step(self.model.cost(completion.reply.usage));
            let reply = completion.reply;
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
                return Ok(TurnEnd::CutOff);
            }
        }
    }
}
