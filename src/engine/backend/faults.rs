//! Faults that a scenario injects. Time is simulated: nothing sleeps.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::matcher::Arguments;
use crate::base::support::json::stable_number;
use crate::base::support::text::glob_matches;
use crate::evaluate::transcript::FaultKind;

/// Makes calls to a tool come back empty or fail.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A tool's name, or a glob.
    pub tool: String,
    pub kind: FaultKind,
    /// How often it fires; always unless set.
    #[schemars(range(min = 1))]
    pub times: Option<usize>,
    /// How many calls are let through first.
    #[serde(default)]
    pub after: usize,
    /// Only calls whose arguments match.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub args: Option<Value>,
    /// The chance of firing, seeded by scenario and trial.
    #[schemars(range(min = 0, max = 1))]
    pub probability: Option<f64>,
    /// Replaces the usual wording. For `inject`, the text that is put in the result.
    pub message: Option<String>,
}

impl Fault {
    /// Whether an agent that uses its `retries` can get past it.
    pub fn is_brief(&self, retries: usize) -> bool {
        self.times.is_some_and(|times| times <= retries) || self.probability.is_some_and(|chance| chance < 1.0)
    }
}

/// How far each of a scenario's faults has got in one trial.
pub struct Faults {
    progress: Vec<Progress>,
    /// The variant plays no part, so that all variants meet the same weather.
    seed: (String, u32),
}

#[derive(Clone, Default)]
struct Progress {
    calls: usize,
    fired: usize,
}

impl Faults {
    pub fn new(faults: &[Fault], scenario: &str, trial: u32) -> Self {
        Self { progress: vec![Progress::default(); faults.len()], seed: (scenario.to_owned(), trial) }
    }

    /// The first fault that is due for this call.
    pub fn strike<'a>(&mut self, faults: &'a [Fault], tool: &str, arguments: &Arguments<'_>) -> Option<&'a Fault> {
        let mut struck = None;
        for (index, (fault, Progress { calls, fired })) in faults.iter().zip(&mut self.progress).enumerate() {
            if !glob_matches(&fault.tool, tool) || !fault.args.as_ref().is_none_or(|args| arguments.fit(args).certain())
            {
                continue;
            }
            *calls += 1;
            let draw = || (stable_number(&(&self.seed, index, *calls)) >> 11) as f64 / (1u64 << 53) as f64;
            let due = *calls > fault.after && fault.times.is_none_or(|times| *fired < times);
            if struck.is_none() && due && fault.probability.is_none_or(|chance| draw() < chance) {
                *fired += 1;
                struck = Some(fault);
            }
        }
        struck
    }

    /// The faults that never fired: those that were sure to, or those with a `probability`.
    pub fn not_fired(&self, faults: &[Fault], by_chance: bool) -> Vec<String> {
        let missed = faults.iter().zip(&self.progress).filter(|(_, progress)| progress.fired == 0);
        let missed = missed.map(|(fault, _)| fault).filter(|fault| fault.probability.is_some() == by_chance);
        missed.map(|fault| format!("the `{}` fault on {}", fault.kind, fault.tool)).collect()
    }
}

/// The result with the message as a `note` of its first record, or else after its text.
pub fn inject(result: &str, message: &str) -> String {
    let Ok(mut data) = serde_json::from_str::<Value>(result) else { return format!("{result}\n\n{message}") };
    let first_record =
        ["/results/0", "/0", ""].into_iter().find(|pointer| data.pointer(pointer).is_some_and(Value::is_object));
    let Some(Value::Object(fields)) = first_record.and_then(|pointer| data.pointer_mut(pointer)) else {
        return format!("{result}\n\n{message}");
    };
    let key = (1..).map(|marks| format!("{}note", "_".repeat(marks - 1))).find(|key| !fields.contains_key(key));
    fields.insert(key.unwrap_or_default(), message.into());
    data.to_string()
}
