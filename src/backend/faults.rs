//! Faults that a scenario injects. Time is simulated: nothing sleeps.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::matcher;
use crate::support::json::stable_number;
use crate::support::text::glob_matches;
use crate::transcript::FaultKind;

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
    /// Replaces the usual wording.
    pub message: Option<String>,
}

/// The faults of one trial, with how far each has got.
pub struct Faults<'a> {
    progress: Vec<Progress<'a>>,
    /// The variant plays no part, so that all variants meet the same weather.
    seed: (&'a str, u32),
}

struct Progress<'a> {
    fault: &'a Fault,
    calls: usize,
    fired: usize,
}

impl<'a> Faults<'a> {
    pub fn new(faults: &'a [Fault], scenario: &'a str, trial: u32) -> Self {
        Self {
            progress: faults.iter().map(|fault| Progress { fault, calls: 0, fired: 0 }).collect(),
            seed: (scenario, trial),
        }
    }

    /// The first fault that is due for this call.
    pub fn strike(&mut self, tool: &str, given: &Value, with_defaults: &Value) -> Option<&'a Fault> {
        let mut struck = None;
        for (index, Progress { fault, calls, fired }) in self.progress.iter_mut().enumerate() {
            let fits = |args: &Value| matcher::arguments(args, given, with_defaults).certain();
            if !glob_matches(&fault.tool, tool) || !fault.args.as_ref().is_none_or(fits) {
                continue;
            }
            *calls += 1;
            let draw = || (stable_number(&(self.seed, index, *calls)) >> 11) as f64 / (1u64 << 53) as f64;
            let due = *calls > fault.after && fault.times.is_none_or(|times| *fired < times);
            if struck.is_none() && due && fault.probability.is_none_or(|chance| draw() < chance) {
                *fired += 1;
                struck = Some(*fault);
            }
        }
        struck
    }

    pub fn not_reached(&self) -> Vec<String> {
        let missed =
            self.progress.iter().filter(|progress| progress.fired == 0 && progress.fault.probability.is_none());
        missed.map(|progress| format!("the `{}` fault on {}", progress.fault.kind, progress.fault.tool)).collect()
    }
}
