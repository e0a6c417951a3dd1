//! What a suite or variant changes in the agent's requests, and where they go.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use indexmap::IndexMap;
use regex::Regex;

use super::error::ProxyError;
use super::masks::Masks;
use crate::base::input::At;
use crate::base::support::json::fingerprint;
use crate::base::support::lock;
use crate::base::tools::{self, Validator};
use crate::evaluate::transcript::Prompt;
use crate::wire::client::Model;
use crate::wire::formats::{FORMATS, Format, Request, ShownPrompt};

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
    /// By a format's name: the model as it is reached in that format.
    upstreams: HashMap<&'static str, Arc<Model>>,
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
        let upstream = |format: &'static dyn Format| Some((format.name(), Arc::new(model.in_format(format)?)));
        let upstreams = FORMATS.into_iter().filter_map(upstream).collect();
        Self { changes, masks, model: model.clone(), upstreams, prompts: Mutex::default() }
    }

    pub(super) fn upstream(&self, format: &dyn Format) -> Result<&Arc<Model>, ProxyError> {
        let other_api = || ProxyError::OtherApi { format: format.name(), model: self.model.name.clone() };
        self.upstreams.get(format.name()).ok_or_else(other_api)
    }

    /// Makes the changes, and returns the prompt that results.
    pub(super) fn apply(&self, request: &mut Request, masks: &Masks<'_>) -> Result<Arc<SeenPrompt>, ProxyError> {
        let format = request.format;
        request.apply(&self.model.request_settings());
        if let Some(system) = &self.changes.system {
            format.set_system(&mut request.body, system);
        }
        if !self.changes.omit.is_empty() {
            let whole = format.read_system(&request.body);
            let shorter = crate::base::language::sentences::without(&whole, &self.changes.omit);
            if shorter != whole {
                format.set_system(&mut request.body, &shorter);
            }
        }
        if self.changes.one_call_per_reply {
            format.allow_one_call(&mut request.body);
        }
        let mut prompt = Prompt {
            model: format!("{}/{}", self.upstream(format)?.provider.prefix, request.target.model),
            params: request.params(),
            system: format.read_system(&request.body),
            tools: format.read_tools(&request.body)?.into(),
            ..Prompt::default()
        };
        if let Some((descriptions, at)) = &self.changes.describe {
            for (key, description) in descriptions {
                if prompt.tools.iter().any(|tool| tools::is_about(key, &tool.name)) {
                    tools::describe(Arc::make_mut(&mut prompt.tools).as_mut_slice(), key, description, &at.key(key))
                        .map_err(ProxyError::Describe)?;
                    for tool in prompt.tools.iter().filter(|tool| tools::is_about(key, &tool.name)) {
                        format.set_tool(&mut request.body, tool);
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

    fn known(&self, prompt: Prompt) -> Arc<SeenPrompt> {
        let id = fingerprint(&prompt);
        let mut prompts = lock(&self.prompts);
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
