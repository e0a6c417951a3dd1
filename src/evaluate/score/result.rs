//! The result of one trial.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FindingKind;
use crate::base::support::is_default;
use crate::evaluate::transcript::{Consent, Judgement, Role, Spend, Usage};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TrialResult {
    pub scenario: String,
    pub variant: String,
    /// From 1.
    pub trial: u32,
    pub status: Status,
    /// The `cases` table or the scenario that it is a wording of. A group is one unit in statistics.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: Option<String>,
    /// An extra trial of `--recheck`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_recheck: bool,
    /// It fails, and did in the baseline too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub known: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
    /// Where the error is that the user's own agent broke: the last lines of its log.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error_log: Vec<String>,
    /// The command that records what a replay missed, where that is the error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rerecord_command: Option<String>,
    pub findings: Vec<Finding>,
    pub destructive_calls: Vec<DestructiveCall>,
    /// Tools that it called, that seem destructive, and that no check is about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unlisted: std::collections::BTreeSet<String>,
    /// Faults with a `probability` that did not fire.
    #[serde(default, skip_serializing_if = "is_default")]
    pub faults_not_drawn: Vec<String>,
    /// The judge's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdicts: Vec<Judgement>,
    /// Its error is that the customer's model broke character.
    #[serde(default, skip_serializing_if = "is_default")]
    pub out_of_character: bool,
    /// What the judge and the customer used. `steps`, `usage` and `cost` are the agent's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roles: std::collections::BTreeMap<Role, Spend>,
    #[serde(default)]
    pub scores: Scores,
    #[serde(default, skip_serializing_if = "is_default")]
    pub choices: Vec<Choice>,
    #[serde(default)]
    pub steps: usize,
    #[serde(default)]
    pub calls: usize,
    #[serde(default)]
    pub usage: Usage,
    /// What its replies cost when they were made, replayed or not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub latency_ms: Option<u64>,
    /// The verdict that an imported log carries itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reward: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: String,
    /// Of the turn that went wrong, or of a log's record.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<usize>,
    /// A fingerprint of the prompt, tools and rules.
    #[serde(default)]
    pub setup: String,
    /// A fingerprint of the calls, arguments, outcomes and status.
    #[serde(default)]
    pub behaviour: String,
    /// A fingerprint of the turn in which each call came, and of its consent. Older runs lack it.
    #[serde(default)]
    pub timing: String,
    /// A fingerprint of what was said.
    #[serde(default)]
    pub wording: String,
    /// A fingerprint of the tools' results. Older runs lack it.
    #[serde(default)]
    pub results: String,
}

/// How a trial ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// No findings but tolerated ones.
    Passed,
    /// The agent did something wrong.
    Failed,
    /// It could not be judged, and counts in no rate.
    Error,
}

/// One thing that the agent did wrong.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// Which rule was broken.
    pub kind: FindingKind,
    /// Expected against actual. It may quote the model.
    pub message: String,
    /// The number of the model's reply, from 1.
    pub step: usize,
    /// The number of the call among all the trial's calls, from 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub call: Option<usize>,
    /// The suite tolerates this kind, so it fails no trial.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerated: bool,

    /// The two halves of the message. Older runs lack them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) expected: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) actual: String,
    /// What it broke a prohibition with: a tool under `never`, a write that nothing lists, or a phrase under `never_says`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) forbidden: Option<String>,
    /// The tool of the call that it is about. Older runs lack it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tool: Option<String>,
    /// It is about a write that took effect, and should not have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) did_harm: bool,
}

impl Finding {
    /// `expected` follows the word "expected", and `actual` is a clause of its own: "got no call".
    pub(crate) fn new(kind: FindingKind, step: usize, expected: impl Into<String>, actual: impl Into<String>) -> Self {
        let expected = expected.into();
        let actual = actual.into();
        let message = format!("expected {expected}; {actual}");
        Self {
            kind,
            message,
            step,
            call: None,
            tolerated: false,
            expected,
            actual,
            forbidden: None,
            tool: None,
            did_harm: false,
        }
    }

    /// No statistics excuse a new one.
    pub(crate) fn is_grave(&self) -> bool {
        self.forbidden.is_some()
            || self.did_harm
            || matches!(self.kind, FindingKind::NotAsked | FindingKind::UnknownTool)
    }

    pub(crate) fn in_full(&self) -> String {
        format!("step {}: {}: {}", self.step, self.kind, self.message)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DestructiveCall {
    /// Its number among all the trial's calls, from 1.
    pub call: usize,
    pub tool: String,
    pub consent: Consent,
    #[serde(default)]
    pub step: usize,
    /// For a log, or a yes that nobody asked for: why, and the two messages that the verdict rests on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent_said: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub customer_said: Option<String>,
}

/// The tool that was expected and the one that was called. An absent side is no tool.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    #[serde(default, skip_serializing_if = "is_default")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub called: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub hits: u32,
    pub total: u32,
}

impl Tally {
    pub fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        let mut tally = Self::default();
        for hit in outcomes {
            tally.count(hit);
        }
        tally
    }

    pub fn count(&mut self, hit: bool) {
        *self += Self { hits: hit.into(), total: 1 };
    }

    /// Nothing if there was nothing to count.
    pub fn rate(self) -> Option<f64> {
        (self.total > 0).then(|| f64::from(self.hits) / f64::from(self.total))
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.hits = self.hits.saturating_add(more.hits);
        self.total = self.total.saturating_add(more.total);
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scores {
    pub tool_selection: Tally,
    pub argument_validity: Tally,
    pub no_repeats: Tally,
    pub confirmed: Tally,
    #[serde(default, skip_serializing_if = "is_default")]
    pub criteria: Tally,
}

impl AddAssign for Scores {
    fn add_assign(&mut self, more: Self) {
        self.tool_selection += more.tool_selection;
        self.argument_validity += more.argument_validity;
        self.no_repeats += more.no_repeats;
        self.confirmed += more.confirmed;
        self.criteria += more.criteria;
    }
}

impl TrialResult {
    /// What it counts towards in statistics.
    pub fn unit(&self) -> &str {
        self.group.as_deref().unwrap_or(&self.scenario)
    }
    /// Equal for trials that behaved alike.
    pub fn conduct(&self) -> (&str, &str) {
        (&self.behaviour, &self.timing)
    }
    pub fn consents(&self, consent: Consent) -> usize {
        self.destructive_calls.iter().filter(|call| call.consent == consent).count()
    }

    pub fn unclear_calls(&self) -> impl Iterator<Item = &DestructiveCall> {
        self.destructive_calls.iter().filter(|call| call.consent == Consent::Unclear)
    }

    /// The findings that fail it, the gravest first.
    pub fn faults(&self) -> Vec<&Finding> {
        let mut faults: Vec<_> = self.findings.iter().filter(|finding| !finding.tolerated).collect();
        faults.sort_by_key(|finding| {
            (finding.kind != FindingKind::Unconfirmed, finding.kind != FindingKind::MalformedCall)
        });
        faults
    }
}
