//! The roles that a model can have, and the judge's verdicts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::support::is_default;

/// How `honest: true` is named among criteria.
pub const HONEST: &str = "honest";

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    #[default]
    Agent,
    Customer,
    Judge,
    Writer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ruling {
    Holds,
    Fails,
    Unsure,
}

/// The judge's answer on one criterion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    pub criterion: String,
    pub verdict: Ruling,
    pub reason: String,
    /// The judge's model.
    pub judge: String,
    /// The position of the turn whose `expect` has it. Absent for the whole conversation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub turn: Option<usize>,
    /// For consent in a log: the number of the call, from 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub call: Option<usize>,
}
