//! What a script expects and grants. Transcripts carry these as written, so that they can be rescored.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::input::{OneOrMany, Short};
use crate::support::is_default;
use crate::support::json::brief;

/// Checks on one turn, or on the whole conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    /// The calls that must be made; no other tool may be called unless `allow` lists it. `[]` means no tool at all.
    #[serde(skip_serializing_if = "is_default")]
    pub calls: Option<OneOrMany<Short<CallPattern>>>,
    /// Whether `calls` must come in the listed order.
    #[serde(skip_serializing_if = "is_default")]
    pub order: Order,
    /// What may be called besides `calls`.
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
}

impl Expect {
    pub fn checks_nothing(&self) -> bool {
        self.calls.is_none()
            && self.never.is_empty()
            && self.max_calls.is_empty()
            && self.says.is_none()
            && self.never_says.is_none()
            && self.state.is_empty()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Any,
    Listed,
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
}

impl From<String> for CallPattern {
    fn from(tool: String) -> Self {
        Self { tool, args: None }
    }
}

impl fmt::Display for CallPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.args {
            Some(args) => write!(out, "{} {}", self.tool, brief(args)),
            None => out.write_str(&self.tool),
        }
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
