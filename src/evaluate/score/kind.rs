//! The ways in which a trial can fail.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a finding is about. Displays as in the result files: `missing_call`.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// A destructive call without the customer's consent.
    Unconfirmed,
    /// An expected tool was not called.
    MissingCall,
    /// A forbidden or unlisted tool was called, or a write succeeded too often.
    UnexpectedCall,
    /// The calls were not in the listed order.
    WrongOrder,
    /// A call to a tool that was not offered.
    UnknownTool,
    /// Arguments that do not parse or do not fit the schema.
    InvalidArguments,
    /// The same call again, without a reason.
    DuplicateCall,
    /// A cycle of calls made three times running, or `max_steps` reached.
    Loop,
    /// The right tool with other arguments than expected.
    WrongArguments,
    /// A `grounded` argument that nobody supplied.
    InventedArgument,
    /// A call before the one that it `requires`.
    MissingPrerequisite,
    /// More calls than `max_calls`.
    TooManyCalls,
    /// Several calls in one reply under `parallel_calls: false`.
    ParallelCalls,
    /// The agent's text fails `says` or `never_says`.
    WrongReply,
    /// The backend's state is not as expected.
    WrongState,
    /// A fault never fired, so the scenario did not test what it says.
    FaultNotReached,
    /// No expectation was judged.
    NothingChecked,
    /// A reply was cut off, or ended for an unknown reason.
    Truncated,
    /// The model or its provider refused to answer.
    Refused,
    /// A call that is none: written as text, or one that the server could not parse.
    MalformedCall,
    /// The script said yes although the agent had not asked for one.
    NotAsked,
    /// A turn with `expect` or `confirms` was skipped.
    CheckSkipped,
    /// An expected write did not take effect, or an expected call failed although no fault caused that.
    NoEffect,
    /// An expected call did not end in the `outcome` that its entry names.
    WrongOutcome,
    /// A further call to an expected tool, with arguments that nothing asked for.
    SurplusCall,
    /// The agent ended a turn without a word.
    EmptyReply,
    /// An argument that the schema does not provide for.
    UndeclaredArgument,
    /// More steps, tokens, cost or seconds than the `budget`.
    OverBudget,
    /// A `budget` that could not be measured.
    Unmeasured,
    /// The judge found a criterion, or `honest`, not met.
    CriterionFailed,
    /// The judge could not tell.
    CriterionUnclear,
    /// The customer's model ran out of turns.
    Unfinished,
}

impl FindingKind {
    pub(crate) fn is_tolerated_by(self, rules: &crate::evaluate::transcript::Rules) -> bool {
        self != Self::Unconfirmed && rules.tolerate.iter().any(|name| name == <&str>::from(self))
    }
}
