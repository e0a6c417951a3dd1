//! What a suite or variant changes in the agent's requests, and where they go.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use indexmap::IndexMap;
use regex::Regex;

use super::ProxyError;
use super::key::Masks;
use super::request::AgentRequest;
use crate::base::input::At;
use crate::base::support::json::{fingerprint, text};
use crate::base::support::lock;
use crate::base::tools::{self, Validator};
use crate::evaluate::transcript::Prompt;
use crate::wire::model::providers::route::Route;
use crate::wire::model::{Model, ShownPrompt};

/// An agent that writes a new prompt for every request must not fill the memory with them.
const PROMPTS_KEPT: usize = 256;

#[derive(Default)]
pub struct Changes {
    pub system: Option<String>,
    /// Sentences to take out of the system prompt.
    pub omit: Vec<String>,
    /// With the place where it is written.
    pub describe: Option<(IndexMap<String, String>, At)>,
    pub one_call_per_reply: bool,
}

pub struct ProxySettings {
    pub changes: Changes,
    pub(super) masks: Vec<Regex>,
    model: Arc<Model>,
    /// For each route, the model as it is reached there.
    upstreams: [Option<Arc<Model>>; 3],
    prompts: Mutex<HashMap<String, Arc<SeenPrompt>>>,
}

/// A prompt of the agent's, as its model gets it.
pub struct SeenPrompt {
    pub shown: ShownPrompt,
    /// For each tool, once it is called.
    validators: Vec<OnceLock<Result<Validator, ProxyError>>>,
}

impl SeenPrompt {
    /// Nothing for a tool that the prompt does not offer.
    pub fn validator(&self, name: &str) -> Option<Result<&Validator, ProxyError>> {
        let (tool, validator) =
            self.shown.prompt.tools.iter().zip(&self.validators).find(|(tool, _)| tool.name == name)?;
        let compile = || {
            Validator::compile(&tool.input_schema)
                .map_err(|flaw| ProxyError::InvalidSchema { tool: tool.name.clone(), cause: flaw.cause })
        };
        Some(validator.get_or_init(compile).as_ref().map_err(Clone::clone))
    }
}

impl ProxySettings {
    /// A model without a name leaves the agent's own choice alone.
    pub fn new(model: &Arc<Model>, changes: Changes, masks: Vec<Regex>) -> Self {
        let upstreams = Route::ALL.map(|route| model.on(route).map(Arc::new));
        Self { changes, masks, model: model.clone(), upstreams, prompts: Mutex::default() }
    }

    pub(super) fn upstream(&self, route: Route) -> Result<&Arc<Model>, ProxyError> {
        self.upstreams[route as usize]
            .as_ref()
            .ok_or_else(|| ProxyError::OtherApi { route, model: self.model.name.clone() })
    }

    /// Makes the changes, and returns the prompt that results.
    pub(super) fn apply(&self, request: &mut AgentRequest, masks: &Masks<'_>) -> Result<Arc<SeenPrompt>, ProxyError> {
        self.set_model(request);
        if let Some(system) = &self.changes.system {
            request.set_system(system);
        }
        if !self.changes.omit.is_empty() {
            let whole = request.system();
            let shorter = crate::base::support::sentences::without(&whole, &self.changes.omit);
            if shorter != whole {
                request.set_system(&shorter);
            }
        }
        if self.changes.one_call_per_reply {
            request.allow_one_call();
        }
        let mut prompt = Prompt {
            answer_schema: None,
            model: format!("{}/{}", self.upstream(request.route)?.provider.prefix, text(&request.body["model"])),
            params: request.params(),
            system: request.system(),
            tools: request.tools()?.into(),
            one_call_per_reply: false,
        };
        if let Some((descriptions, at)) = &self.changes.describe {
            for (key, description) in descriptions {
                if prompt.tools.iter().any(|tool| tools::is_about(key, &tool.name)) {
                    tools::describe(Arc::make_mut(&mut prompt.tools).as_mut_slice(), key, description, &at.key(key))
                        .map_err(ProxyError::Describe)?;
                    for tool in prompt.tools.iter().filter(|tool| tools::is_about(key, &tool.name)) {
                        request.set_tool(tool);
                    }
                }
            }
        }
        masks.apply(&mut prompt.system);
        for text in Arc::make_mut(&mut prompt.tools).iter_mut().map(|tool| &mut tool.description) {
            masks.apply(text);
        }
        for value in prompt.params.values_mut() {
            masks.apply_within(value);
        }
        Ok(self.known(prompt))
    }

    fn set_model(&self, request: &mut AgentRequest) {
        let settings = self.model.request_settings();
        if !settings.model_id.is_empty() {
            request.set("model", &settings.model_id.into());
        }
        if let Some(limit) = settings.max_tokens {
            request.set_token_limit(limit);
        }
        if let Some(temperature) = settings.temperature {
            request.set("temperature", &temperature.clone().into());
        }
        for (key, value) in settings.params {
            request.set(key, value);
        }
    }

    fn known(&self, prompt: Prompt) -> Arc<SeenPrompt> {
        let (id, mut prompts) = (fingerprint(&prompt), lock(&self.prompts));
        if prompts.len() >= PROMPTS_KEPT {
            prompts.clear();
        }
        let new = || {
            let validators = prompt.tools.iter().map(|_| OnceLock::new()).collect();
            Arc::new(SeenPrompt { shown: ShownPrompt::new(prompt), validators })
        };
        prompts.entry(id).or_insert_with(new).clone()
    }
}
