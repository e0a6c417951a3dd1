//! The built-in agent: a loop round a chat model, which ends when the model calls no more tools.

use super::{Agent, TurnEnd};
use crate::base::language::error_flag;
use crate::base::tools::ToolResult;
use crate::engine::session::{ToolSession, TrialError};
use crate::evaluate::transcript::{Earlier, Stop};
use crate::wire::client::ChatModel;
use crate::wire::formats::{Message, Reply};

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
        if self.history.is_empty() {
            self.history = recall(&session.transcript().await.history, session);
        }
        self.history.push(Message::User(message.to_owned()));
        loop {
            self.model.offer(&session.tools().shown);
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
            if session.is_over().await {
                return Ok(TurnEnd::CutOff);
            }
        }
    }
}

/// A scenario's `history` as the model would have had it. Words and the call after them are one reply.
fn recall(history: &[Earlier], session: &ToolSession) -> Vec<Message> {
    let mut messages = Vec::new();
    for earlier in history {
        messages.extend(earlier.user.clone().map(Message::User));
        if earlier.user.is_some() {
            continue;
        }
        let mut reply = match messages.pop_if(|last| matches!(last, Message::Agent(_))) {
            Some(Message::Agent(reply)) => std::sync::Arc::unwrap_or_clone(reply),
            _ => Reply::default(),
        };
        reply.text = [reply.text.as_str(), earlier.agent.as_deref().unwrap_or_default()].join("\n").trim().to_owned();
        let call = earlier.call.as_ref().map(|call| call.as_call());
        reply.calls.extend(call.iter().map(|call| session.tools().as_shown(call)));
        messages.push(Message::Agent(reply.into()));
        if let Some(call) = call {
            let is_error = error_flag::in_history(&call.result);
            messages.push(Message::Results(vec![ToolResult { content: call.result, is_error }]));
        }
    }
    messages
}
