//! Finds which sentences matter. It leaves out many at a time to find suspects, then each suspect alone in new trials.

mod parts;
mod screen;
mod study;

use serde::Serialize;

use super::bench::Effect;
use super::targets::Targets;
use super::{Halt, Lab};
use crate::base::input::{FORMAT_VERSION, Problem};
pub(super) use parts::{Part, Parts};
pub(super) use study::Study;

pub struct Options {
    pub tools: Vec<String>,
    pub system: bool,
}

#[derive(Serialize)]
pub struct Ablation {
    pub version: u32,
    pub scenarios: usize,
    pub pass_rate: Option<f64>,
    pub parts: Vec<Finding>,
    /// Leaving out every inconclusive sentence at once. Null if there are fewer than two.
    pub together: Option<Effect>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Finding {
    /// A key of `describe`, or `system`.
    pub target: String,
    pub text: String,
    pub tokens: usize,
    /// The change in the pass rate when it is left out.
    pub difference: f64,
    pub interval: [f64; 2],
    pub p_adjusted: f64,
    pub verdict: Importance,
    /// It was left out by itself. Otherwise the figures come from leaving it out among others, and give no verdict.
    pub alone: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Importance {
    Needed,
    Harmful,
    Inconclusive,
}

pub async fn ablate(lab: &mut Lab<'_>, options: &Options) -> Result<Ablation, Halt> {
    let subjects = lab.subjects.clone();
    let (prompts, first) = lab.prompts(&Vec::from_iter(0..subjects.len())).await?;
    lab.report(&first)?;
    let mut targets = Targets::of(&prompts, &options.tools)?;
    if options.system && options.tools.is_empty() {
        targets = Targets::default();
    }
    let parts = Parts::of(targets.descriptions, if options.system { &prompts } else { &[] });
    if parts.all.is_empty() {
        let what = if options.system { "no system prompt that scenarios share" } else { "no description" };
        return Err(Problem::new(
            format!("there is nothing to leave out: the agent has {what}"),
            "write one, or try with or without --system",
        )
        .into());
    }
    let study = Study { parts: &parts, subjects: &subjects, trials: lab.trials() };
    lab.expect(study.most_trials());
    let mut ablation = study.run(lab, first).await?;
    ablation.notes.extend(targets.notes);
    Ok(Ablation { version: FORMAT_VERSION, ..ablation })
}
