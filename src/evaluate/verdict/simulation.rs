//! Seeded simulation of runs against a baseline. The table in docs/measurements.md is its output.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::regression::{Change, judge};
use crate::evaluate::score::Tally;

const RUNS: u32 = 1000;
const SUITES: [(&str, &[f64]); 3] = [
    ("steady", &[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.9, 0.0]),
    ("mixed", &[0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0, 0.5]),
    ("coin", &[0.5]),
];

fn tally(random: &mut ChaCha8Rng, chance: f64, trials: u32) -> Tally {
    Tally::of((0..trials).map(|_| f64::from(random.next_u32()) / 2f64.powi(32) < chance))
}

/// The share of runs that fail. The first scenarios have the chances of `drops`, before and now.
fn alarms(random: &mut ChaCha8Rng, suite: &[f64], scenarios: usize, trials: u32, drops: &[(f64, f64)]) -> f64 {
    let mut failed = 0;
    for _ in 0..RUNS {
        let mut changes = Vec::new();
        for index in 0..scenarios {
            let usual = suite[random.next_u32() as usize % suite.len()];
            let (before, now) = drops.get(index).copied().unwrap_or((usual, usual));
            changes.push(Change {
                variant: 0,
                unit: index,
                before: tally(random, before, trials),
                now: tally(random, now, trials),
                again: None,
            });
        }
        let judgement = judge(&changes, 1);
        failed += u32::from(judgement.is_regression.contains(&true) || !judgement.worse_overall.is_empty());
    }
    f64::from(failed) / f64::from(RUNS)
}

#[test]
fn false_alarms_stay_below_five_percent_and_the_docs_show_these_figures() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut table = String::new();
    for (name, suite) in SUITES {
        for (scenarios, trials) in [(10, 3), (10, 20), (40, 3), (40, 5), (40, 10), (40, 20)] {
            let shares = [&[][..], &[(0.95, 0.0)], &[(1.0, 0.5); 5]]
                .map(|drops| alarms(&mut random, suite, scenarios, trials, drops));
            let row = format!(
                "| {name} | {scenarios} | {trials} | {} |\n",
                shares.map(|share| format!("{:.1}%", share * 100.0)).join(" | ")
            );
            assert!(shares[0] <= 0.05, "{row}");
            table += &row;
        }
    }
    let docs =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/measurements.md")).unwrap_or_default();
    assert!(docs.replace("\r\n", "\n").contains(&table), "docs/measurements.md should hold:\n{table}");
}
