//! A call to a tool, and what came of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::base::language::lists::STEERS;
use crate::base::language::result::{Ending, ending_of};
use crate::base::matcher::{is_operator, looks_like_glob};
use crate::base::support::is_default;
use crate::base::support::json::brief;
use crate::base::support::text::shorten;
use crate::base::tools::{ToolResult, Validator};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    /// In the suite's own names, whatever the model was shown.
    pub tool: String,
    /// An object, or the model's text where that is not one.
    pub arguments: Value,
    pub outcome: Outcome,
    /// It changed something although its outcome is not `ok`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub side_effect: bool,
    /// It repeats a write that may not have seemed to work, and the backend saw that and changed nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub idempotent: bool,
    /// It is a real write that `explore` kept from running, and its result is made up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stood_in: bool,
    /// What the model was told.
    pub result: String,
    /// The model was offered no tool of this name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unknown: bool,
    /// How the arguments break the schema.
    #[serde(default, skip_serializing_if = "is_default")]
    pub problems: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fault: Option<FaultKind>,
    /// Another attempt could have got past that fault.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fault_is_brief: bool,
    /// For a destructive call in an imported log.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inferred: Option<Inference>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Ok,
    Empty,
    Rejected,
    Invalid,
    Blocked,
    Failure,
    /// No result of it was seen.
    #[schemars(skip)]
    Unseen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FaultKind {
    Empty,
    Error,
    Timeout,
    RateLimit,
    Malformed,
    /// The backend runs, and the model sees a timeout.
    LostReply,
    /// The real result, with `message` inside it.
    Inject,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Consent {
    Confirmed,
    Unconfirmed,
    Blocked,
    Unclear,
}

/// Consent as read from a log's words, with the two messages that it rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inference {
    pub consent: Consent,
    pub reason: String,
    pub agent_said: String,
    pub customer_said: String,
}

impl Outcome {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Ok | Self::Empty)
    }
}

impl From<Ending> for Outcome {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Worked => Self::Ok,
            Ending::FoundNothing => Self::Empty,
            Ending::Refused => Self::Rejected,
            Ending::Outage => Self::Failure,
        }
    }
}

impl Call {
    /// Every call starts here, whether the built-in loop, the proxy or a log saw it.
    pub fn new(tool: impl Into<String>, arguments: Value) -> Self {
        Self {
            tool: tool.into(),
            arguments,
            outcome: Outcome::Unseen,
            side_effect: false,
            idempotent: false,
            stood_in: false,
            result: String::new(),
            unknown: false,
            problems: Vec::new(),
            fault: None,
            fault_is_brief: false,
            inferred: None,
        }
    }

    /// Holds the arguments against the tool's schema. There is none for a tool that was not offered.
    pub fn validate(&mut self, schema: Option<&Validator>) {
        self.unknown = schema.is_none();
        self.problems = schema.map(|schema| schema.call_problems(&self.arguments)).unwrap_or_default();
    }

    /// For a result that the harness did not make itself, and so has to read.
    pub fn take_result(&mut self, result: ToolResult, is_write: bool) {
        self.outcome = ending_of(&result.content, result.is_error, is_write).into();
        self.result = result.content;
    }

    pub fn took_effect(&self) -> bool {
        self.outcome == Outcome::Ok || self.side_effect
    }
    /// Whether it is a framework's way to hand off or to answer. One that moves money has a number in it.
    pub fn only_steers(&self) -> bool {
        let has_number = || self.arguments.to_string().contains(|c: char| c.is_ascii_digit());
        STEERS.is_match(&self.tool) && (!self.tool.starts_with("transfer") || !has_number())
    }

    /// Its ids, numbers and choices, as matchers. Free text would differ on every run.
    pub fn firm_arguments(&self) -> Map<String, Value> {
        let is_firm = |value: &Value| {
            value.as_str().map_or(value.is_number() || value.is_boolean(), |text| !text.contains(char::is_whitespace))
        };
        let as_matcher = |value: &Value| {
            if value.as_str().is_some_and(looks_like_glob) { json!({"$exact": value}) } else { value.clone() }
        };
        let firm =
            self.arguments.as_object().into_iter().flatten().filter(|(key, value)| is_firm(value) && !is_operator(key));
        firm.map(|(key, value)| (key.clone(), as_matcher(value))).collect()
    }

    /// `tool {arguments}`, short enough for a message.
    pub fn brief(&self) -> String {
        format!("{} {}", shorten(&self.tool, 80), brief(&self.arguments))
    }
}
