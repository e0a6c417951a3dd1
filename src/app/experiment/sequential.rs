//! `run --until-sure`: when to look at an A/B test, and when to stop.
//!
//! A "look" is an interim significance test. The looks are fixed in advance and each p is multiplied by their number,
//! so that stopping early adds no false verdicts.

use std::ops::Range;

use crate::evaluate::compare::statistics::{SIGNIFICANCE, holm, sign_flip_p};

pub const MOST_TRIALS: u32 = 10;
const FIRST_LOOK: usize = 20;
/// Each look has this many times the trials of the last. From two trials per scenario on, the factor is 2.
const GROWTH: f64 = 1.5;

pub struct Schedule {
    units: usize,
    /// How many trials each variant has had at each look. They go round the units in order.
    pub looks: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standing {
    Open,
    Sure,
    OutOfReach,
}

/// One variant against the first, so far.
pub struct Evidence {
    /// For each unit.
    pub differences: Vec<f64>,
    /// Some scenario has both passed and failed on one side.
    pub varies: bool,
}

impl Schedule {
    pub fn new(units: usize, most_trials: u32, challengers: usize) -> Self {
        let most = units * most_trials as usize;
        let mut looks = vec![FIRST_LOOK.min(units)];
        while let Some(&last) = looks.last().filter(|last| **last < most) {
            let next = if last >= 2 * units { 2 * last } else { (last as f64 * GROWTH).ceil() as usize };
            // Always look after one and two full passes and at the end. A look just before one of those merges into it.
            let stop = [units, 2 * units, most].into_iter().filter(|stop| *stop > last).min().unwrap_or(most).min(most);
            looks.push(if next * 6 > stop * 5 { stop } else { next });
        }
        // With few units p cannot get very small, so drop looks until a verdict is possible.
        let least_p = 2f64.powi(1 - units.min(64) as i32) * challengers as f64;
        while looks.len() > 1 && least_p * looks.len() as f64 >= SIGNIFICANCE {
            looks.remove(if least_p >= SIGNIFICANCE { 1 } else { (looks.len() - 1) / 2 });
        }
        Self { units, looks }
    }

    /// The unit's trial numbers that run while the variant's total grows from `totals.start` to `totals.end`.
    pub fn trials(&self, unit: usize, totals: Range<usize>) -> Range<u32> {
        let had = |total: usize| (total.saturating_sub(unit).div_ceil(self.units) + 1) as u32;
        had(totals.start)..had(totals.end)
    }

    /// The test stays open until every variant has a verdict or cannot reach one.
    pub fn standing(&self, total: usize, evidence: &[Evidence]) -> Standing {
        let looks = self.looks.len() as f64;
        let adjusted = holm(&evidence.iter().map(|one| sign_flip_p(&one.differences)).collect::<Vec<_>>());
        let of_one = |(one, p): (&Evidence, f64)| {
            if p * looks < SIGNIFICANCE {
                Standing::Sure
            } else if self.is_hopeless(total, one) {
                Standing::OutOfReach
            } else {
                Standing::Open
            }
        };
        let all: Vec<Standing> = evidence.iter().zip(adjusted).map(of_one).collect();
        [Standing::Open, Standing::OutOfReach]
            .into_iter()
            .find(|standing| all.contains(standing))
            .unwrap_or(Standing::Sure)
    }

    /// More trials cannot help if outcomes never vary, or if even an effect one standard error larger would fall short.
    fn is_hopeless(&self, total: usize, evidence: &Evidence) -> bool {
        const NEEDED: f64 = 2.7;
        let most = self.looks.last().copied().unwrap_or(total);
        let spread = evidence.differences.iter().map(|difference| difference * difference).sum::<f64>().sqrt();
        let strength = evidence.differences.iter().sum::<f64>().abs() / spread.max(f64::MIN_POSITIVE);
        let at_best = (strength + 1.0) * (most as f64 / total as f64).sqrt();
        total >= most || (total >= 2 * self.units && (!evidence.varies || at_best < NEEDED))
    }
}
