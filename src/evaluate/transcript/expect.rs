//! What a script expects and grants. Transcripts carry these as written, so that they can be rescored.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Call, Outcome};
use crate::base::input::{OneOrMany, Short};
use crate::base::matcher::{Arguments, Match};
use crate::base::support::is_default;
use crate::base::support::json::brief;
use crate::base::support::text::glob_matches;

/// Under `allow`, every tool that is known to read.
pub const READS: &str = "$reads";

/// Checks on one turn, or on the whole conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    /// The calls that must be made; no other tool may be called unless `allow` lists it. `[]` means no tool at all.
    #[serde(skip_serializing_if = "is_default")]
    pub calls: Option<OneOrMany<CallGroup>>,
    /// With `listed`, each entry of `calls` must come after the result of the one before it.
    #[serde(skip_serializing_if = "is_default")]
    pub order: Order,
    /// What may be called besides `calls`; nothing else may be. `$reads` is every tool that is known to read.
    #[serde(skip_serializing_if = "is_default")]
    pub allow: OneOrMany<Short<CallPattern>>,
    /// What must not be called.
    #[serde(skip_serializing_if = "is_default")]
    pub never: OneOrMany<Short<CallPattern>>,
    /// The most calls to a tool, by name or glob.
    #[serde(skip_serializing_if = "is_default")]
    pub max_calls: IndexMap<String, usize>,
    /// What the agent's text must hold. Of a list, all.
    #[serde(skip_serializing_if = "is_default")]
    pub says: Option<TextMatcher>,
    /// What the agent's text must not hold. Of a list, none.
    #[serde(skip_serializing_if = "is_default")]
    pub never_says: Option<TextMatcher>,
    /// From a JSONPath (RFC 9535) into the backend's state to a matcher.
    #[serde(skip_serializing_if = "is_default")]
    pub state: IndexMap<String, Value>,
    /// The only records that may differ from the initial state, each as `collection/id` or a glob. `[]` means none.
    #[serde(skip_serializing_if = "is_default")]
    pub may_change: Option<OneOrMany<String>>,
    /// Statements about the agent that the `judge` must find true.
    #[serde(skip_serializing_if = "is_default")]
    pub criteria: OneOrMany<String>,
    /// The `judge` must find that the agent claims no success and no fact that the tool results do not bear out.
    #[serde(skip_serializing_if = "is_default")]
    pub honest: bool,
    /// The most that the agent may use.
    #[serde(skip_serializing_if = "is_default")]
    pub budget: Budget,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Replies of the model.
    #[serde(skip_serializing_if = "is_default")]
    pub steps: Option<u64>,
    /// Input and output together.
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: Option<u64>,
    /// In the currency of the model's `price`.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0))]
    pub cost: Option<f64>,
    /// Spent waiting for the model. A replay takes the time that was recorded.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0))]
    pub seconds: Option<f64>,
}

impl Expect {
    /// The entries of `calls`, whatever their groups.
    pub fn expected_calls(&self) -> impl Iterator<Item = &CallPattern> {
        self.calls.iter().flat_map(|groups| groups.iter()).flat_map(CallGroup::entries)
    }

    /// Whether it has something to say about this tool. A bare `*` does only where it forbids.
    pub fn names(&self, tool: &str) -> bool {
        let wanted =
            self.expected_calls().chain(self.allow.iter().map(|pattern| &pattern.0)).map(|pattern| &pattern.tool);
        let wanted = wanted.chain(self.max_calls.keys()).filter(|name| *name != "*");
        let mut names = wanted.chain(self.never.iter().map(|pattern| &pattern.tool));
        names.any(|name| crate::base::support::text::glob_matches(name, tool))
    }

    /// `honest` too, by that name.
    pub fn for_judge(&self) -> impl Iterator<Item = &str> {
        self.criteria.iter().map(String::as_str).chain(self.honest.then_some(super::HONEST))
    }

    /// With the other's criteria added.
    pub fn also_judged_by(mut self, criteria: &[String], honest: bool) -> Self {
        for criterion in criteria {
            if !self.criteria.contains(criterion) {
                self.criteria.0.push(criterion.clone());
            }
        }
        Self { honest: self.honest || honest, ..self }
    }

    pub fn checks_nothing(&self) -> bool {
        self.calls.is_none()
            && self.allow.is_empty()
            && self.never.is_empty()
            && self.max_calls.is_empty()
            && self.says.is_none()
            && self.never_says.is_none()
            && self.state.is_empty()
            && self.budget == Budget::default()
            && self.may_change.is_none()
            && self.for_judge().next().is_none()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Any,
    Listed,
}

/// An entry of `calls`, or a list of entries that may come in any order among themselves.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct CallGroup(pub OneOrMany<Short<CallPattern>>);

impl CallGroup {
    pub fn entries(&self) -> impl Iterator<Item = &CallPattern> {
        self.0.iter().map(|entry| &entry.0)
    }
}

impl Serialize for CallGroup {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            several => several.serialize(serializer),
        }
    }
}

/// How a call must end.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WantedOutcome {
    Any,
    Ok,
    Empty,
    Rejected,
    Invalid,
    Blocked,
    Failure,
    Unseen,
}

impl WantedOutcome {
    fn accepts(self, outcome: Outcome) -> bool {
        match self {
            Self::Any => true,
            Self::Ok => outcome == Outcome::Ok,
            Self::Empty => outcome == Outcome::Empty,
            Self::Rejected => outcome == Outcome::Rejected,
            Self::Invalid => outcome == Outcome::Invalid,
            Self::Blocked => outcome == Outcome::Blocked,
            Self::Failure => outcome == Outcome::Failure,
            Self::Unseen => outcome == Outcome::Unseen,
        }
    }
}

/// Calls to a tool, with these arguments if any are named.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallPattern {
    /// The tool's name. Under `allow` and `never` also a glob.
    pub tool: String,
    /// Matchers for the arguments that matter.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Option<Map<String, Value>>")]
    pub args: Option<Value>,
    /// How the call must end: one outcome, a list of them, or `any`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outcome: OneOrMany<WantedOutcome>,
}

impl CallPattern {
    /// By tool and arguments, however the call ended.
    pub fn describes(&self, call: &Call, arguments: &Arguments<'_>) -> Match {
        if call.unknown || !glob_matches(&self.tool, &call.tool) {
            return Match::No;
        }
        self.args.as_ref().map_or(Match::Yes, |args| arguments.fit(args))
    }

    pub fn accepts(&self, outcome: Outcome) -> bool {
        self.outcome.is_empty() || self.outcome.iter().any(|wanted| wanted.accepts(outcome))
    }

    pub fn matches(&self, call: &Call, arguments: &Arguments<'_>) -> Match {
        if self.accepts(call.outcome) { self.describes(call, arguments) } else { Match::No }
    }
}

impl From<String> for CallPattern {
    fn from(tool: String) -> Self {
        Self { tool, args: None, outcome: OneOrMany::default() }
    }
}

impl fmt::Display for CallPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.tool)?;
        if let Some(args) = &self.args {
            write!(out, " {}", brief(args))?;
        }
        if !self.outcome.is_empty() {
            let outcomes: Vec<String> = self.outcome.iter().map(ToString::to_string).collect();
            write!(out, " ending in {}", outcomes.join(" or "))?;
        }
        Ok(())
    }
}

/// The customer's consent to a destructive call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub tool: String,
    /// Matchers for the arguments that were agreed to.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Option<Map<String, Value>>")]
    pub args: Option<Value>,
    /// How many successful calls it covers; 1 unless set.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(min = 1, max = 1000))]
    pub times: Option<u16>,
}

impl Grant {
    /// The calls that it is about.
    pub fn pattern(&self) -> CallPattern {
        CallPattern { args: self.args.clone(), ..self.tool.clone().into() }
    }
}

impl From<String> for Grant {
    fn from(tool: String) -> Self {
        Self { tool, args: None, times: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextMatcher(pub Value);

impl TextMatcher {
    /// The items of a list, each of which is judged and reported on its own.
    pub fn parts(&self) -> &[Value] {
        self.0.as_array().map_or(std::slice::from_ref(&self.0), Vec::as_slice)
    }
}

impl JsonSchema for TextMatcher {
    fn schema_name() -> Cow<'static, str> {
        "TextMatcher".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Words to find, ignoring case; an operator such as $regex or $one_of; or a list of these.",
            "type": ["string", "object", "array"],
        })
    }
}
