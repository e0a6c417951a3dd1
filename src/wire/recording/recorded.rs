//! A chat model behind a recording.

use std::sync::Arc;

use super::recorder::{Lookup, Recorder};
use super::{Input, Mode, ScenarioRecording};
use crate::base::support::json::fingerprint;
use crate::evaluate::transcript::{Role, Usage};
use crate::wire::client::{ChatModel, Completion, ModelError};
use crate::wire::formats::{Message, Reply, ShownPrompt};

/// For one trial's conversation.
pub struct Recorded<'a, M> {
    model: M,
    recorder: &'a Recorder,
    recording: &'a ScenarioRecording,
    trial: u32,
    previous_reply: Option<Arc<Reply>>,
    /// The keys of the requests that were answered.
    pub requests: Vec<String>,
}

impl<'a, M> Recorded<'a, M> {
    pub fn new(model: M, recorder: &'a Recorder, recording: &'a ScenarioRecording, trial: u32) -> Self {
        Self { model, recorder, recording, trial, previous_reply: None, requests: Vec::new() }
    }
}

impl<M: ChatModel> ChatModel for Recorded<'_, M> {
    fn prompt(&self) -> &Arc<ShownPrompt> {
        self.model.prompt()
    }

    fn offer(&mut self, tools: &Arc<Vec<crate::base::tools::Tool>>) {
        self.model.offer(tools);
    }

    fn cost(&self, usage: Usage) -> Option<f64> {
        self.model.cost(usage)
    }

    async fn reply(&mut self, history: &[Message]) -> Result<Completion, ModelError> {
        if self.recorder.mode == Mode::Live {
            return self.model.reply(history).await;
        }
        let prompt = self.prompt().clone();
        let input = Input::news_in(history, self.requests.is_empty());
        let after = self.requests.last();
        // Each key takes in the one before it, and so stands for the whole conversation. Its make-up is frozen.
        let before = after.zip(self.previous_reply.as_ref()).map(|(key, reply)| (key, reply.substance()));
        let key = |input: &[Input]| fingerprint(&(&prompt.id, self.trial, &before, input));
        let portable: Vec<Input> = input.iter().map(|one| one.without(self.recording.suite_folder.as_ref())).collect();
        let key = self.recorder.known_key(self.recording, key(&portable), || key(&input));
        let input = portable;
        let request =
            Lookup { key, after: after.cloned(), trial: self.trial, role: Role::Agent, prompt: &prompt, input };
        let completion = self.recorder.reply(self.recording, &request, self.model.reply(history)).await?;
        self.requests.push(request.key);
        self.previous_reply = Some(completion.reply.clone());
        Ok(completion)
    }
}
