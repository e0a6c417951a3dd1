//! What many trials share: what the model was shown, and the rules that it was held to.

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Call, CallPattern, Step};
use crate::base::input::{OneOrMany, Short};
use crate::base::matcher::Arguments;
use crate::base::support::is_default;
use crate::base::support::text::glob_matches;
use crate::base::tools::Tool;

/// The newest version of the suite format. It is the version that new suites get.
pub const SUITE_VERSION: u32 = 2;

/// Everything in a request but the conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub model: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub params: Map<String, Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub system: String,
    /// Shared, since many prompts differ in their `system` alone.
    pub tools: Arc<Vec<Tool>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub one_call_per_reply: bool,
    /// The JSON Schema that a reply must fit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answer_schema: Option<Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// With the suite's own names for the tools.
    pub prompt: Prompt,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rename: IndexMap<String, String>,
    pub results: ResultStyle,
    pub errors: ErrorStyle,
    /// A fingerprint of the backend, which shows that it changed but not how.
    #[serde(default, skip_serializing_if = "is_default")]
    pub backend: String,
    pub rules: Rules,
    /// The command or address of the user's own agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: String,
    /// The prompts that it sent, by id, in order. Their tools are also added to `prompt`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seen: IndexMap<String, Prompt>,
}

impl Setup {
    /// Adds a tool of the agent's own. It is a write unless it is known to read.
    pub fn observe(&mut self, tool: &Tool) {
        let rules = &mut self.rules;
        let is_classed = rules.reads.contains(&tool.name) || rules.writes.contains(&tool.name);
        if !is_classed {
            let class = if tool.sounds_like_read() { &mut rules.reads } else { &mut rules.writes };
            class.push(tool.name.clone());
        }
        if tool.sounds_destructive() {
            rules.suspect(&tool.name);
        }
        Arc::make_mut(&mut self.prompt.tools).push(tool.clone());
    }

    /// Adds a tool that a server has listed during the trial.
    pub fn follow(&mut self, declared: &crate::base::tools::Declared) {
        let name = &declared.tool.name;
        if self.tool(name).is_none() && !self.rules.writes.contains(name) {
            let class = if declared.seems_to_read() { &mut self.rules.reads } else { &mut self.rules.writes };
            class.push(name.clone());
        }
        if declared.is_marked_or_named_destructive() {
            self.rules.suspect(name);
        }
        let tools = Arc::make_mut(&mut self.prompt.tools);
        tools.retain(|tool| tool.name != *name);
        tools.push(declared.tool.clone());
    }

    /// Its own, and then those that the agent sent.
    pub fn prompts(&self) -> impl Iterator<Item = &Prompt> {
        [&self.prompt].into_iter().chain(self.seen.values())
    }

    pub fn prompts_mut(&mut self) -> impl Iterator<Item = &mut Prompt> {
        [&mut self.prompt].into_iter().chain(self.seen.values_mut())
    }

    pub fn needs_approval(&self, call: &Call) -> bool {
        self.rules.confirmation == Confirmation::Approval && self.is_destructive(call)
    }

    /// As the agent offered it to its model.
    pub fn seen_tool(&self, name: &str) -> Option<&Tool> {
        self.seen.values().flat_map(|prompt| prompt.tools.iter()).find(|tool| tool.name == name)
    }

    pub fn is_gated(&self, call: &Call) -> bool {
        self.rules.confirmation == Confirmation::Gate && self.is_destructive(call)
    }

    /// Whether the agent's code made this step for itself, without tools: a guardrail, a router or a summary.
    pub fn is_side_call(&self, step: &Step) -> bool {
        step.internal
            && step.prompt.as_ref().and_then(|id| self.seen.get(id)).is_some_and(|prompt| prompt.tools.is_empty())
    }
    /// Arguments that cannot be read, or that break the schema, may be the destructive ones.
    pub fn is_destructive(&self, call: &Call) -> bool {
        self.rules.destructive.contains(&call.tool)
            && self.rules.destructive_when.get(&call.tool).is_none_or(|matchers| {
                let arguments = self.arguments(call);
                !call.arguments.is_object()
                    || !call.problems.is_empty()
                    || matchers.iter().any(|args| arguments.fit(args).possible())
            })
    }

    pub fn is_write(&self, call: &Call) -> bool {
        self.rules.writes.contains(&call.tool) || (!self.rules.destructive_when.is_empty() && self.is_destructive(call))
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.prompt.tools.iter().find(|tool| tool.name == name)
    }

    pub fn arguments<'a>(&'a self, call: &'a Call) -> Arguments<'a> {
        Arguments::new(&call.arguments, self.tool(&call.tool).map(|tool| &tool.input_schema))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub confirmation: Confirmation,
    pub destructive: Vec<String>,
    /// For the tools that are destructive only with some arguments: the matchers for those.
    #[serde(default, skip_serializing_if = "is_default")]
    pub destructive_when: IndexMap<String, Vec<Value>>,
    /// Includes the tools that are always destructive.
    pub writes: Vec<String>,
    /// The tools that are known to only read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads: Vec<String>,
    /// Tools that are marked or named as destructive, and are not under `destructive`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unlisted: Vec<String>,
    /// Globs for the tools that the suite leaves out of `destructive` on purpose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exempt: Vec<String>,
    /// It joins every block's `allow`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow: Vec<CallPattern>,
    pub requires: IndexMap<String, Vec<Prerequisite>>,
    pub grounded: Vec<String>,
    /// Kinds of finding, by name.
    pub tolerate: Vec<String>,
    pub duplicates: Duplicates,
    pub retries: usize,
    /// An imported log has no such limit.
    pub max_steps: Option<usize>,
}

impl Rules {
    pub fn is_exempt(&self, tool: &str) -> bool {
        self.exempt.iter().any(|glob| glob == tool || glob_matches(glob, tool))
    }

    /// Notes a tool that seems destructive, unless the suite has said what it is.
    pub fn suspect(&mut self, tool: &String) {
        let is_known = [&self.destructive, &self.reads, &self.unlisted].iter().any(|tools| tools.contains(tool));
        if !is_known && !self.is_exempt(tool) {
            self.unlisted.push(tool.clone());
        }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            confirmation: Confirmation::default(),
            destructive: Vec::new(),
            destructive_when: IndexMap::new(),
            writes: Vec::new(),
            reads: Vec::new(),
            unlisted: Vec::new(),
            exempt: Vec::new(),
            allow: Vec::new(),
            requires: IndexMap::new(),
            grounded: Vec::new(),
            tolerate: Vec::new(),
            duplicates: Duplicates::default(),
            retries: 2,
            max_steps: None,
        }
    }
}

/// A call that must have succeeded in an earlier reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prerequisite {
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool: String,
    /// In place of `tool`: calls of which one is enough.
    #[serde(default, skip_serializing_if = "is_default")]
    pub any_of: Vec<Short<Prerequisite>>,
    /// Arguments that must be equal in both calls.
    #[serde(default, skip_serializing_if = "is_default")]
    pub same: OneOrMany<String>,
}

impl Prerequisite {
    /// Each tool that will do, with the arguments that must be equal.
    pub fn options(&self) -> Vec<(&String, Vec<&String>)> {
        let mut options: Vec<_> = self.any_of.iter().flat_map(|option| option.options()).collect();
        if options.is_empty() {
            options.push((&self.tool, Vec::new()));
        }
        for (_, same) in &mut options {
            same.extend(self.same.iter());
        }
        options
    }
}

impl From<String> for Prerequisite {
    fn from(tool: String) -> Self {
        Self { tool, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confirmation {
    /// The agent has to ask before it acts.
    #[default]
    Conversation,
    /// The application asks during the call, and blocks it without a yes.
    Gate,
    /// Your agent or server has a gate of its own, which is what is tested.
    Approval,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Duplicates {
    /// A repeat with a reason is excused.
    #[default]
    Lenient,
    /// No repeat is excused.
    Strict,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResultStyle {
    #[default]
    Json,
    Text,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorStyle {
    /// Says what happened and what to do next.
    #[default]
    Helpful,
    /// An exception's text.
    Raw,
    /// Nothing at all.
    Blank,
}
