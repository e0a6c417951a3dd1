//! What a suite or variant changes in the agent's requests, and where they go.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use indexmap::IndexMap;
use regex::Regex;

use super::error::ProxyError;
use super::masks::Masks;
use super::tool_lists::{ToolList, ToolLists};
use crate::base::input::At;
use crate::base::support::json::fingerprint;
use crate::base::support::lock;
use crate::base::tools::{self, Validator};
use crate::evaluate::transcript::Prompt;
use crate::wire::client::Model;
use crate::wire::formats::{Request, ShownPrompt, mask_credentials};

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
    /// The destructive tools whose calls must come past the proxy.
    pub guarded: Vec<String>,
}

pub struct ProxySettings {
    pub changes: Changes,
    pub(super) masks: Vec<Regex>,
    model: Arc<Model>,
    /// The model as it is reached by each kind of request.
    upstreams: Mutex<HashMap<String, Arc<Model>>>,
    prompts: Mutex<HashMap<String, Arc<SeenPrompt>>>,
    pub(super) tool_lists: ToolLists,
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
        Self {
            changes,
            masks,
            model: model.clone(),
            upstreams: Mutex::default(),
            prompts: Mutex::default(),
            tool_lists: ToolLists::default(),
        }
    }

    pub(super) fn upstream(&self, request: &Request) -> Result<Arc<Model>, ProxyError> {
        let Request { format, target, .. } = request;
        let is_meant = self.model.stands_in_for(*format, target);
        let cloud = target.cloud.map(|cloud| cloud.prefix);
        let kind = format!("{} {cloud:?} {:?} {is_meant}", format.name(), target.region);
        let mut upstreams = lock(&self.upstreams);
        if let Some(model) = upstreams.get(&kind) {
            return Ok(model.clone());
        }
        let model = if is_meant {
            self.model.reached_by(*format, target)
        } else {
            self.model.bystander().reached_by(*format, target)
        };
        let model =
            model.ok_or_else(|| ProxyError::OtherApi { format: format.name(), model: self.model.name.clone() })?;
        Ok(upstreams.entry(kind).or_insert(Arc::new(model)).clone())
    }

    /// Makes the changes, and returns the prompt that results. `known` are its tools, if they were changed before.
    pub(super) fn apply(
        &self,
        request: &mut Request,
        model: &Model,
        masks: &Masks<'_>,
        known: Option<Arc<ToolList>>,
    ) -> Result<(Arc<SeenPrompt>, Arc<ToolList>), ProxyError> {
        let format = request.format;
        request.apply(&model.request_settings());
        if let Some(system) = &self.changes.system {
            format.set_system(&mut request.body, system);
        }
        if !self.changes.omit.is_empty() {
            request.edit_system(|whole| crate::base::language::sentences::without(whole, &self.changes.omit));
        }
        if self.changes.one_call_per_reply {
            format.allow_one_call(&mut request.body);
        }
        if let Some((descriptions, at)) = &self.changes.describe
            && known.is_none()
        {
            request.edit_tools(|tool| {
                let own: Vec<_> = descriptions.iter().filter(|(key, _)| tools::is_about(key, &tool.name)).collect();
                for (key, description) in &own {
                    tools::describe(std::slice::from_mut(tool), key, description, &at.key(key))
                        .map_err(ProxyError::Describe)?;
                }
                Ok::<_, ProxyError>(!own.is_empty())
            })?;
        }
        let list = known.unwrap_or_else(|| ToolList::of(request, masks).into());
        let mut prompt = Prompt {
            model: format!("{}/{}", model.provider.prefix, request.target.model),
            params: request.params(),
            system: format.read_system(&request.body),
            ..Prompt::default()
        };
        let is_elsewhere = |name: &&String| list.tools.iter().all(|tool| tool.name != **name);
        if let Some(name) = self.changes.guarded.iter().find(is_elsewhere)
            && format.has_remote_tools(&request.body)
        {
            return Err(ProxyError::RemoteTool(name.clone()));
        }
        mask_credentials(&mut prompt.params);
        masks.apply(&mut prompt.system);

        for value in prompt.params.values_mut() {
            masks.apply_within(value);
        }
        Ok((self.known(prompt, &list), list))
    }

    fn known(&self, mut prompt: Prompt, list: &ToolList) -> Arc<SeenPrompt> {
        let id = fingerprint(&(&prompt, &list.id));
        prompt.tools = list.tools.clone();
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
