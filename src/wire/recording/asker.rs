//! A model that answers single questions in JSON, as the judge, the customer and the writer do.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::input::Input;
use super::recorder::{Lookup, Recorder};
use super::store::ScenarioRecording;
use crate::base::support::json::fingerprint;
use crate::base::support::text::one_line;
use crate::evaluate::transcript::{Prompt, Role, Spend, Step, Stop};
use crate::wire::client::{ChatModel, Client, Model, ModelError, RemoteModel};
use crate::wire::formats::{Message, Reply, ShownPrompt};

pub struct RoleModel {
    pub role: Role,
    pub model: Arc<Model>,
    prompt: Arc<ShownPrompt>,
}

/// Asks on behalf of one trial, and keeps count.
pub struct Asker<'a> {
    client: &'a Client,
    recorder: &'a Recorder,
    recording: &'a ScenarioRecording,
    trial: u32,
    /// The keys of the requests that were answered.
    pub requests: Vec<String>,
    pub spent: Spend,
}

pub struct Question {
    pub text: String,
    /// What a recording shows of it.
    pub summary: String,
    /// Each trial gets an answer of its own. Otherwise the same question is asked once.
    pub varies: bool,
}

impl RoleModel {
    /// `fields` are the answer's properties, all of which it must have.
    pub fn new(role: Role, model: &Arc<Model>, instructions: String, fields: Value) -> Self {
        let names: Vec<&String> = fields.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
        let schema = json!({"type": "object", "properties": fields, "required": names, "additionalProperties": false});
        let prompt = Prompt {
            model: model.name.clone(),
            params: model.params.clone(),
            system: instructions,
            answer_schema: Some(schema),
            ..Prompt::default()
        };
        Self { role, model: model.clone(), prompt: Arc::new(ShownPrompt::new(prompt)) }
    }

    /// Changes with the model, its parameters and its instructions.
    pub fn id(&self) -> &str {
        &self.prompt.id
    }

    fn read<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T, ModelError> {
        let step = Step { text: reply.conclusion.as_ref().unwrap_or(&reply.text).clone(), ..Step::default() };
        let words = step.words();
        let json = words
            .strip_prefix("```")
            .and_then(|rest| rest.strip_suffix("```"))
            .map_or(words, |fenced| fenced.trim_start_matches("json"));
        let cause = match (reply.stop, crate::base::input::parse_json(json)) {
            (Stop::Truncated, _) => "it was cut off; raise its `max_tokens`".to_owned(),
            (Stop::Refused, _) => "it refused".to_owned(),
            (_, Err(problem)) => problem.message,
            (_, Ok(answer)) if !answer.is_object() => "it is no JSON object".to_owned(),
            (_, Ok(answer)) => match serde_json::from_value(answer) {
                Ok(answer) => return Ok(answer),
                Err(error) => error.to_string(),
            },
        };
        Err(ModelError::Unreadable { role: self.role, cause: one_line(&cause, 200), start: one_line(words, 160) })
    }

    /// Ollama drops what does not fit its context, and says so only by the count of what is left.
    fn check_whole(&self, question: &str, reply: &Reply) -> Result<(), ModelError> {
        let tokens = reply.usage.input;
        let bytes = (question.len() + self.prompt.prompt.system.len()) as u64;
        let fills_context = self.model.name.starts_with("ollama/") && (tokens + 4) % 2048 <= 4 && bytes > 3 * tokens;
        if tokens >= 2000 && (fills_context || bytes > 8 * tokens) {
            return Err(ModelError::QuestionCut { role: self.role, tokens, bytes });
        }
        Ok(())
    }
}

impl<'a> Asker<'a> {
    pub fn new(client: &'a Client, recorder: &'a Recorder, recording: &'a ScenarioRecording, trial: u32) -> Self {
        Self { client, recorder, recording, trial, requests: Vec::new(), spent: Spend::default() }
    }

    /// An answer that cannot be read is not recorded, so the next run asks again.
    pub async fn ask<T: DeserializeOwned>(&mut self, asked: &RoleModel, question: Question) -> Result<T, ModelError> {
        let reply = self.reply(asked, question, |reply| asked.read::<T>(reply).map(drop)).await?;
        asked.read(&reply)
    }

    /// For a proposal that can be done without. One that cannot be read is recorded, so a replay takes the same course.
    pub async fn propose<T: DeserializeOwned>(
        &mut self,
        asked: &RoleModel,
        question: Question,
    ) -> Result<Result<T, ModelError>, ModelError> {
        let reply = self.reply(asked, question, |_| Ok(())).await?;
        Ok(asked.read(&reply))
    }

    async fn reply(
        &mut self,
        asked: &RoleModel,
        question: Question,
        check: impl Fn(&Reply) -> Result<(), ModelError>,
    ) -> Result<Arc<Reply>, ModelError> {
        let RoleModel { role, model, prompt } = asked;
        let key = fingerprint(&(&prompt.id, question.varies.then_some(self.trial), &question.text));
        let input = vec![Input::question(question.summary)];
        let request = Lookup { key, after: None, trial: self.trial, role: *role, prompt, input };
        let ask = async {
            let completion = RemoteModel { client: self.client, model, prompt: prompt.clone() }
                .reply(&[Message::User(question.text.clone())])
                .await?;
            asked.check_whole(&question.text, &completion.reply)?;
            check(&completion.reply).map(|()| completion)
        };
        let reply = self.recorder.reply(self.recording, &request, ask).await?.reply;
        self.spent += Spend { replies: 1, usage: reply.usage, cost: model.cost(reply.usage) };
        self.requests.push(request.key);
        Ok(reply)
    }
}
