//! What is measured of a variant.

use serde::Serialize;

use super::Summary;
use crate::evaluate::score::{Scores, Tally};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    PassRate,
    ToolSelection,
    ArgumentValidity,
    NoRepeats,
    Confirmed,
    /// A count for each trial, where the others are rates; and fewer is better.
    Blocked,
    /// The share of criteria that the judge found met.
    Criteria,
}

impl Metric {
    pub const ALL: [Self; 7] = [
        Self::PassRate,
        Self::ToolSelection,
        Self::ArgumentValidity,
        Self::NoRepeats,
        Self::Confirmed,
        Self::Blocked,
        Self::Criteria,
    ];

    /// Nothing for the metric that is no rate.
    pub fn tally(self, passes: Tally, scores: &Scores) -> Option<Tally> {
        match self {
            Self::PassRate => Some(passes),
            Self::ToolSelection => Some(scores.tool_selection),
            Self::ArgumentValidity => Some(scores.argument_validity),
            Self::NoRepeats => Some(scores.no_repeats),
            Self::Confirmed => Some(scores.confirmed),
            Self::Criteria => Some(scores.criteria),
            Self::Blocked => None,
        }
    }
}

impl Summary {
    pub fn rates(&self, metrics: &[Metric]) -> impl Iterator<Item = (Metric, Tally)> {
        metrics.iter().copied().filter_map(|metric| Some((metric, metric.tally(self.passes(), &self.scores)?)))
    }
}
