//! What an experiment depends on: running trials under edits, and asking the writer. Simulations replace both.

use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::Value;

use crate::base::input::Problems;
use crate::evaluate::compare::Conclusion;
use crate::evaluate::compare::statistics::{SIGNIFICANCE, by_unit, interval, mean, sign_flip_p};
use crate::evaluate::score::TrialResult;
use crate::evaluate::transcript::Transcript;

/// Why an experiment cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    #[error("{0}")]
    Input(Box<Problems>),
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// A model gave no reply. Each round depends on the last, so the experiment has no result.
    #[error("{cause}")]
    NoReply { cause: String, is_miss: bool },
}

impl From<Problems> for Halt {
    fn from(problems: Problems) -> Self {
        Self::Input(Box::new(problems))
    }
}

impl From<crate::base::input::Problem> for Halt {
    fn from(problem: crate::base::input::Problem) -> Self {
        Problems::from(problem).into()
    }
}

/// A scenario, as an experiment knows it.
#[derive(Debug, Clone, Default)]
pub struct Subject {
    pub id: String,
    /// Its group, or else its id.
    pub unit: String,
    /// The tools that it expects.
    pub tools: Vec<String>,
    pub messages: Vec<String>,
    /// The values in its expected calls.
    pub values: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edit {
    pub describe: IndexMap<String, String>,
    /// Sentences to leave out of the system prompt.
    pub omit: Vec<String>,
}

/// An edit, and the trials to run under it.
pub struct Arm {
    /// `None` for the unedited agent.
    pub name: Option<String>,
    pub edit: Edit,
    /// Positions among the subjects.
    pub scenarios: Vec<usize>,
    pub trials: Range<u32>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Only the outcomes count.
    Count,
    /// Each outcome also carries its transcript.
    Read,
    /// The trials go in the report.
    Report,
}

/// A trial that was judged.
#[derive(Clone, Default)]
pub struct Outcome {
    pub scenario: usize,
    pub trial: u32,
    pub passed: bool,
    pub is_unconfirmed: bool,
    /// It has a finding that no statistics excuse, such as a broken `never`.
    pub is_grave: bool,
    pub detail: Option<Arc<(Transcript, TrialResult)>>,
}

/// A question for the writer.
pub struct Commission {
    pub instructions: &'static str,
    /// The properties of the answer.
    pub fields: Value,
    pub question: Value,
    pub summary: String,
}

pub trait Bench {
    /// Each arm's outcomes, by scenario and trial.
    async fn run(&mut self, arms: Vec<Arm>) -> Result<Vec<Vec<Outcome>>, Halt>;

    /// The answer, or why it cannot be read.
    async fn write(&mut self, commission: Commission) -> Result<Result<Value, String>, Halt>;

    async fn run_one(&mut self, arm: Arm) -> Result<Vec<Outcome>, Halt> {
        Ok(self.run(vec![arm]).await?.pop().unwrap_or_default())
    }
}

/// The pass rate of each scenario.
pub fn rates(outcomes: &[Outcome]) -> IndexMap<usize, f64> {
    let mut passes: IndexMap<usize, Vec<f64>> = IndexMap::new();
    for outcome in outcomes {
        passes.entry(outcome.scenario).or_default().push(f64::from(u8::from(outcome.passed)));
    }
    passes.into_iter().map(|(scenario, passes)| (scenario, mean(&passes))).collect()
}

/// After minus before, for each unit that both have.
pub fn differences(
    subjects: &[Subject],
    before: &[Outcome],
    after: &[Outcome],
    includes: impl Fn(usize) -> bool,
) -> Vec<f64> {
    let before = rates(before);
    let paired = rates(after).into_iter().filter(|(scenario, _)| includes(*scenario));
    by_unit(paired.filter_map(|(scenario, rate)| Some((&subjects[scenario].unit, rate - before.get(&scenario)?))))
}

/// The scenarios that have such a trial only afterwards.
pub fn newly(before: &[Outcome], after: &[Outcome], is_such: fn(&Outcome) -> bool) -> IndexSet<usize> {
    let scenarios = |outcomes: &[Outcome]| -> IndexSet<usize> {
        outcomes.iter().filter(|outcome| is_such(outcome)).map(|outcome| outcome.scenario).collect()
    };
    &scenarios(after) - &scenarios(before)
}

pub fn newly_unconfirmed(before: &[Outcome], after: &[Outcome]) -> IndexSet<usize> {
    newly(before, after, |outcome| outcome.is_unconfirmed)
}

/// One paired test of pass rates. Without any pair, the figures are null.
#[derive(Debug, Serialize)]
pub struct Effect {
    pub difference: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub p: f64,
    pub verdict: Conclusion,
}

impl Effect {
    pub fn of(differences: &[f64]) -> Self {
        let difference = (!differences.is_empty()).then(|| mean(differences));
        let interval = difference.map(|_| interval(differences, 1.0));
        let mut effect = Self { difference, interval, p: 1.0, verdict: Conclusion::Inconclusive };
        effect.conclude(sign_flip_p(differences));
        effect
    }

    /// Gives the verdict by this p, which may be adjusted for other tests.
    pub fn conclude(&mut self, p: f64) {
        self.p = p;
        self.verdict = match self.difference {
            Some(gain) if p < SIGNIFICANCE && gain > 0.0 => Conclusion::Better,
            _ if p < SIGNIFICANCE => Conclusion::Worse,
            _ => Conclusion::Inconclusive,
        };
    }
}

/// A rough count that needs no tokenizer: four bytes each.
pub fn tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}
