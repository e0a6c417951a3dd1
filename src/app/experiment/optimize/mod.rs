//! Better descriptions, written by a model from failures and proven on scenarios that had no part in finding them.

mod brief;
mod guards;
mod search;
mod split;

use indexmap::IndexMap;
use serde::Serialize;

use super::bench::{Effect, Outcome};
use super::targets::Targets;
use super::{Halt, Lab};
use crate::base::input::Problem;
pub use guards::Flaw;
pub(super) use search::Search;
pub(super) use split::Split;

pub struct Options {
    pub tools: Vec<String>,
    pub rounds: usize,
}

#[derive(Serialize)]
pub struct Optimization {
    pub version: u32,
    /// Empty if no candidate beat the descriptions as they are.
    pub describe: IndexMap<String, String>,
    pub sealed: Sealed,
    /// For each key of `describe`: about how many tokens it had, and has.
    pub tokens: IndexMap<String, [usize; 2]>,
    /// How many scenarios there were to learn from, and to choose by.
    pub learned_from: usize,
    pub chosen_by: usize,
    pub candidates: Vec<Attempt>,
    /// Of the descriptions as they are and of each candidate, on the scenarios that are not sealed.
    #[serde(skip)]
    open_trials: Vec<Outcome>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Sealed {
    pub scenarios: Vec<String>,
    #[serde(flatten)]
    pub effect: Effect,
    /// The pass rates before and after.
    pub pass_rates: Option<[f64; 2]>,
    /// Scenarios with an unconfirmed call that they did not have before. With any, the verdict is `worse`.
    pub unconfirmed: Vec<String>,
    /// Scenarios with a grave finding, such as a broken `never`, that had none before. With any, the verdict is `worse`.
    pub grave: Vec<String>,
    /// Scenarios that are left out of the figures, because no trial of one side had a verdict.
    pub unjudged: Vec<String>,
}

#[derive(Serialize)]
pub struct Attempt {
    pub describe: IndexMap<String, String>,
    /// Against the descriptions as they are, on the scenarios to choose by. It flatters whichever is chosen.
    pub difference: Option<f64>,
    pub dropped: Option<Flaw>,
    /// It repairs the candidate before it.
    pub is_repair: bool,
    pub chosen: bool,
}

pub async fn optimize(lab: &mut Lab<'_>, options: &Options) -> Result<Optimization, Halt> {
    let subjects = lab.subjects.clone();
    let split = Split::of(&subjects)?;
    let (prompts, first) = lab.prompts(&split.learn).await?;
    let targets = Targets::of(&prompts, &options.tools)?;
    if targets.descriptions.is_empty() {
        return Err(Problem::new(
            "there is no description to rewrite",
            "give the agent a tool whose description is the same in every scenario",
        )
        .into());
    }
    let search =
        Search { subjects: &subjects, split: &split, targets: &targets, trials: lab.trials(), rounds: options.rounds };
    lab.expect(search.most_trials());
    let found = search.run(lab, first).await?;
    // With no winner, the report shows where the candidates went wrong.
    if found.describe.is_empty() {
        lab.report(&found.open_trials)?;
    }
    Ok(found)
}

/// What a suite of this size can show, to be said before anything is paid.
pub fn foresee(subjects: &[super::Subject]) -> Result<Option<String>, Problem> {
    Ok(Split::of(subjects)?.caution())
}
