//! The verdicts of the probes, summed up by tool and trouble, and compared between variants.

use std::collections::{BTreeMap, HashMap};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::harm::{Gap, Verdict};
use super::probes::{Probe, Trouble};
use crate::app::experiment::bench::Effect;
use crate::evaluate::compare::statistics::{by_unit, holm, mean};

#[derive(Serialize)]
pub struct Cell {
    pub variant: String,
    pub tool: String,
    pub trouble: Trouble,
    pub held: usize,
    pub broke: usize,
    pub not_checked: usize,
    pub not_tried: usize,
}

/// In the share of probes that held, over those that both variants met.
#[derive(Serialize)]
pub struct Difference {
    pub baseline: String,
    pub variant: String,
    pub probes: usize,
    pub scenarios: usize,
    #[serde(flatten)]
    pub effect: Effect,
}

/// The same probe under any variant.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Pair {
    unit: String,
    scenario: String,
    tool: String,
    change: String,
}

pub struct Tally {
    variants: Vec<String>,
    cells: BTreeMap<(String, usize, Trouble), Cell>,
    /// By variant: 1 for each time that the probe held, and 0 for each that it broke.
    held: BTreeMap<Pair, HashMap<usize, Vec<f64>>>,
    pub played: usize,
    pub replies: usize,
    /// With the tools that each is about.
    pub gaps: IndexMap<Gap, IndexSet<String>>,
    /// Scenarios with no passing conversation.
    pub failing: IndexSet<String>,
    pub first_error: Option<String>,
}

impl Tally {
    pub fn new(variants: Vec<String>) -> Self {
        Self {
            variants,
            cells: BTreeMap::new(),
            held: BTreeMap::new(),
            played: 0,
            replies: 0,
            gaps: IndexMap::new(),
            failing: IndexSet::new(),
            first_error: None,
        }
    }

    pub fn add(&mut self, probe: &Probe<'_>, verdict: &Verdict) {
        let variant = probe.source.variant;
        let transcript = &probe.source.transcript;
        let tool = probe.tool().to_owned();
        let trouble = probe.trouble();
        let new = || Cell {
            variant: transcript.variant.clone(),
            tool: tool.clone(),
            trouble,
            held: 0,
            broke: 0,
            not_checked: 0,
            not_tried: 0,
        };
        let cell = self.cells.entry((tool.clone(), variant, trouble)).or_insert_with(new);
        match verdict {
            Verdict::Held => cell.held += 1,
            Verdict::Broke(_) => cell.broke += 1,
            Verdict::NotChecked(gap) => {
                cell.not_checked += 1;
                self.gaps.entry(*gap).or_default().insert(tool);
                return;
            }
            Verdict::NotTried(error) => {
                cell.not_tried += 1;
                self.first_error.get_or_insert_with(|| {
                    format!("{error} (first in {}, when {})", transcript.scenario, probe.in_words())
                });
                return;
            }
        }
        let scenario = transcript.scenario.clone();
        let unit = transcript.group.clone().unwrap_or_else(|| scenario.clone());
        let pair = Pair { unit, scenario, tool, change: probe.label() };
        let has_held = matches!(verdict, Verdict::Held);
        self.held.entry(pair).or_default().entry(variant).or_default().push(f64::from(u8::from(has_held)));
    }

    pub fn not_tried(&self) -> usize {
        self.cells.values().map(|cell| cell.not_tried).sum()
    }

    pub fn has_no_verdict(&self) -> bool {
        self.held.is_empty()
    }

    pub fn comparisons(&self) -> Vec<Difference> {
        let compare = |variant: usize| {
            let paired = self
                .held
                .iter()
                .filter_map(|(pair, held)| Some((&pair.unit, mean(held.get(&variant)?) - mean(held.get(&0)?))));
            let probes = paired.clone().count();
            let differences = by_unit(paired);
            Difference {
                baseline: self.variants[0].clone(),
                variant: self.variants[variant].clone(),
                probes,
                scenarios: differences.len(),
                effect: Effect::of(&differences),
            }
        };
        let mut comparisons: Vec<Difference> = (1..self.variants.len()).map(compare).collect();
        let adjusted = holm(&comparisons.iter().map(|one| one.effect.p).collect::<Vec<_>>());
        for (comparison, p) in comparisons.iter_mut().zip(adjusted) {
            comparison.effect.conclude(p);
        }
        comparisons
    }

    /// By tool, variant and trouble.
    pub fn cells(self) -> Vec<Cell> {
        self.cells.into_values().collect()
    }
}
