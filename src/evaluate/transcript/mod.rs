//! The record of one trial. It is all that scoring, diffing and reporting know of a conversation.

mod call;
mod cost;
pub mod edits;
mod expect;
mod history;

mod roles;
mod setup;

use std::collections::BTreeMap;

use std::sync::Arc;

use indexmap::IndexMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use expect::{Budget, CallGroup, CallPattern, Expect, Grant, Order, READS, TextMatcher};
pub use history::Earlier;

pub use call::{Call, Consent, FaultKind, Inference, Outcome};
pub use cost::{Paid, Spend, Usage};
pub use roles::{HONEST, Judgement, Role, Ruling};
pub use setup::{Confirmation, Duplicates, ErrorStyle, Prerequisite, Prompt, ResultStyle, Rules, SUITE_VERSION, Setup};

use crate::base::support::is_default;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Transcript {
    pub scenario: String,
    pub variant: String,
    pub trial: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    /// The scenario's or the log's file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<usize>,
    pub setup_id: String,
    /// Stored once per run, with the first transcript that uses it.
    #[serde(default, skip_serializing)]
    pub setup: Arc<Setup>,
    /// As it is stored: the earlier setup that has the tools which this one leaves out.
    #[serde(default, skip_serializing)]
    pub tools_of: Option<String>,
    /// From someone else's log: no script, so no expectations and no declared consent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported: bool,
    /// An extra trial, because the scenario would have been a regression.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_recheck: bool,
    /// Scenarios of one group are one unit in statistics.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Vec<Earlier>,
    pub turns: Vec<Turn>,
    /// Over the whole conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdicts: Vec<Judgement>,
    /// What the judge and the customer used. The agent's own stands with its steps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roles: BTreeMap<Role, Spend>,
    /// The customer's model still had things to say when its turns ran out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unfinished: bool,
    /// The error is that the customer's model broke character.
    #[serde(default, skip_serializing_if = "is_default")]
    pub out_of_character: bool,
    /// Faults that were due and never fired.
    #[serde(default, skip_serializing_if = "is_default")]
    pub faults_not_reached: Vec<String>,
    /// Faults with a `probability` that did not fire.
    #[serde(default, skip_serializing_if = "is_default")]
    pub faults_not_drawn: Vec<String>,
    /// How many turns were never spoken, because a loop ended the trial.
    #[serde(default, skip_serializing_if = "is_default")]
    pub turns_not_reached: usize,
    /// An unconfirmed destructive call was kept from a real tool, which ended the trial.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_back: bool,
    /// The end of what the agent's own process printed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub log: String,
    /// Why the trial could not be finished. Never the agent's fault.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
    /// The error is that the user's own agent ended, hung or answered with an error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub crashed: bool,
    /// Where the error is that the user's own agent broke: the last lines of its log.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error_log: Vec<String>,
    /// The command that records what a replay missed, where that is the error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rerecord_command: Option<String>,
    /// The verdict that an imported log carries itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reward: Option<f64>,
}

/// A customer's message and all that the agent did before the next one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Turn {
    pub user: String,
    /// A model wrote it, and not the script.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_model: bool,
    /// Its `when` did not hold, so it was not spoken.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: bool,
    /// It was skipped although it has an `expect` or `confirms`, and is not `optional`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub check_skipped: bool,
    /// An answer to the agent's question, which continues the scripted turn before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answer: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirms: Vec<Grant>,
    /// The model that plays the customer agrees to what the agent has just proposed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agrees: bool,
    /// Its yes is `volunteered`, and so needs no question before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_no_question: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub declines: Vec<String>,
    pub steps: Vec<Step>,
    /// Covers this turn and the answers that follow it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
}

/// An `expect` block, with what its state paths selected when it fell due.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub expect: Arc<Expect>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: IndexMap<String, Vec<Value>>,
    /// Under `may_change`: the records that differ from the initial state.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed: Vec<String>,
}

/// One reply of the model, or a call that the agent made without one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Step {
    /// No model's reply was seen for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub direct: bool,
    /// Its text went to the agent's own code, and not to the customer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub internal: bool,
    /// Which of the setup's `seen` prompts made it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prompt: Option<String>,
    /// Where an agent has several prompts: how that one starts, which mostly names the sub-agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: String,
    /// The agent's code made it for itself, beside its main work: a guardrail, a router or a summary.
    #[serde(default, skip_serializing_if = "is_default")]
    pub side_call: bool,
    /// What the agent's code sent its model in the customer's role, beside the customer's own words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub added: Vec<String>,
    /// What the agent's own gate put to the customer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approvals: Vec<Approval>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stop: Stop,
    /// The provider's word for a stop that we do not know.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stop_reason: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unparsed_call: Option<UnparsedCall>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<f64>,
    /// A replayed reply has it only where the scenario has a budget in seconds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub latency_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub tool: String,
    pub arguments: Value,
    /// Nothing where it asked in words, and the customer's next message is the answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub granted: Option<bool>,
}

impl Approval {
    pub fn answer(&self) -> &'static str {
        self.granted.map_or("put to the customer", |is_granted| if is_granted { "approved" } else { "denied" })
    }
}

/// A provider's report that the model tried to call a tool, and that no call came of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnparsedCall {
    pub cause: String,
    /// What the model wrote, where the provider passes that on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempt: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Finished,
    Truncated,
    Refused,
    /// The provider wants to be asked again to go on.
    Paused,
}

impl Step {
    /// Its text without the thinking that some servers leave in it.
    pub fn words(&self) -> &str {
        let after_thinking = self.text.rsplit("</think>").next().unwrap_or_default().trim();
        if after_thinking.starts_with("<think>") { "" } else { after_thinking }
    }

    pub fn spoken(&self) -> &str {
        if self.internal { "" } else { self.words() }
    }

    /// All that the customer may have been shown.
    pub fn shown(&self) -> &str {
        if self.internal { "" } else { self.text.trim() }
    }
}

impl Turn {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().flat_map(|step| &step.calls)
    }

    /// What was meant for the customer.
    pub fn spoken(&self) -> String {
        self.steps.iter().map(Step::spoken).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }
    /// All that the agent said in this turn.
    pub fn agent_text(&self) -> String {
        let texts = self.steps.iter().map(Step::shown).filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>().join("\n")
    }
}

impl Check {
    /// Its state is selected when it falls due.
    pub fn of(expect: &Arc<Expect>) -> Self {
        Self { expect: expect.clone(), state: IndexMap::new(), changed: Vec::new() }
    }
}

/// The whole lines with which both texts start.
fn common_lines<'a>(ours: &'a str, theirs: &str) -> &'a str {
    let shared = ours.split_inclusive('\n').zip(theirs.split_inclusive('\n')).take_while(|(a, b)| a == b);
    &ours[..shared.map(|(line, _)| line.len()).sum()]
}

impl Transcript {
    /// Adds the step to the last turn. Before the customer's first message, that is a turn without words.
    pub fn push_step(&mut self, step: Step) -> &mut Step {
        if self.turns.is_empty() {
            self.turns.push(Turn::default());
        }
        let last = self.turns.len() - 1;
        let steps = &mut self.turns[last].steps;
        let position = steps.len();
        steps.push(step);
        &mut steps[position]
    }

    /// The position at which a scripted turn ends: its own, or that of the last answer that continues it.
    pub fn last_answer_to(&self, turn: usize) -> usize {
        turn + self.turns.iter().skip(turn + 1).take_while(|later| later.answer).count()
    }

    /// Adds a tool of which nothing but the name is known.
    pub fn observe_by_name(&mut self, name: &str) {
        let tool = crate::base::tools::Tool {
            input_schema: serde_json::json!({"type": "object"}),
            ..crate::base::tools::Tool::named(name)
        };
        Arc::make_mut(&mut self.setup).observe(&tool);
        self.setup_id = crate::base::support::json::fingerprint(&(&self.setup_id, name));
    }
    /// Says of each step which of the agent's prompts made it.
    pub fn name_steps(&mut self) {
        let setup = &self.setup;
        if setup.seen.len() < 2 {
            return;
        }
        for step in self.turns.iter_mut().flat_map(|turn| &mut turn.steps) {
            let Some((position, _, prompt)) = step.prompt.as_ref().and_then(|id| setup.seen.get_full(id)) else {
                continue;
            };
            // Sub-agents often share a preamble.
            let shared = setup
                .seen
                .values()
                .filter(|other| other.system != prompt.system)
                .map(|other| common_lines(&prompt.system, &other.system).len())
                .max();
            let own = prompt.system[shared.unwrap_or(0)..].trim();
            step.agent = match own {
                "" => format!("prompt {}", position + 1),
                own => crate::base::support::text::one_line(own, 70),
            };
            step.side_call = setup.is_side_call(step);
        }
    }

    /// Each `expect` that fell due: the position of its turn, unless it is the conversation's, and the turns that it covers.
    pub fn checks(&self) -> impl Iterator<Item = (Option<usize>, std::ops::Range<usize>, &Check)> {
        let of_turns = self.turns.iter().enumerate().filter(|(_, turn)| !turn.skipped).filter_map(|(index, turn)| {
            let check = turn.check.as_ref()?;
            let answers = self.turns[index + 1..].iter().take_while(|later| later.answer).count();
            Some((Some(index), index..index + 1 + answers, check))
        });
        of_turns.chain(self.check.iter().map(|check| (None, 0..self.turns.len(), check)))
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.turns.iter().flat_map(|turn| &turn.steps)
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps().flat_map(|step| &step.calls)
    }
}
