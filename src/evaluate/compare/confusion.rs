//! Which tool was called in place of which.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::evaluate::score::{Choice, Tally, TrialResult};

#[derive(Debug, Serialize)]
pub struct Confusion {
    /// The most frequent first.
    pub cells: Vec<Cell>,
    pub tools: BTreeMap<String, Accuracy>,
}

#[derive(Debug, Serialize)]
pub struct Cell {
    #[serde(flatten)]
    pub choice: Choice,
    pub count: u32,
}

#[derive(Debug, Default, Serialize)]
pub struct Accuracy {
    /// Of the calls to it that were judged, those that were expected.
    pub precision: Tally,
    /// Of the calls to it that were expected, those that were made.
    pub recall: Tally,
}

impl Confusion {
    pub fn of(trials: &[&TrialResult]) -> Self {
        let mut counts: BTreeMap<&Choice, u32> = BTreeMap::new();
        for choice in trials.iter().flat_map(|trial| &trial.choices) {
            *counts.entry(choice).or_default() += 1;
        }
        let mut tools: BTreeMap<String, Accuracy> = BTreeMap::new();
        for (Choice { expected, called }, count) in &counts {
            let tally = Tally { hits: if expected == called { *count } else { 0 }, total: *count };
            if let Some(tool) = expected {
                tools.entry(tool.clone()).or_default().recall += tally;
            }
            if let Some(tool) = called {
                tools.entry(tool.clone()).or_default().precision += tally;
            }
        }
        let mut cells: Vec<Cell> =
            counts.into_iter().map(|(choice, count)| Cell { choice: choice.clone(), count }).collect();
        cells.sort_by_key(|cell| std::cmp::Reverse(cell.count));
        Self { cells, tools }
    }
}
