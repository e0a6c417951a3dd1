//! Seeded simulation of A/B tests with a known truth. The table in docs/measurements.md is its output.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::statistics::{SIGNIFICANCE, holm, interval, mean, sign_flip_p};

const EXPERIMENTS: u32 = 2000;

/// Suites of easy and hard scenarios, as real ones are, and suites of coin flips, the noisiest there are.
const SUITES: [(&str, &[f64]); 2] = [("mixed", &[0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0, 0.5]), ("coin", &[0.5])];

struct Simulation(ChaCha8Rng);

impl Simulation {
    fn uniform(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / 2f64.powi(32)
    }

    fn rate(&mut self, chance: f64, trials: u32) -> f64 {
        (0..trials).filter(|_| self.uniform() < chance).count() as f64 / f64::from(trials)
    }

    /// The share of experiments with any verdict, and the share of intervals that hold the truth.
    /// A variant with `gain` mends that share of failures; both suites fail half, so 0.4 is 20 points.
    fn run(&mut self, suite: &[f64], scenarios: usize, trials: u32, challengers: usize, gain: f64) -> (f64, f64) {
        let mut verdicts = 0;
        let mut covered = 0;
        for _ in 0..EXPERIMENTS {
            let chances: Vec<f64> = (0..scenarios).map(|_| suite[self.0.next_u32() as usize % suite.len()]).collect();
            let base: Vec<f64> = chances.iter().map(|chance| self.rate(*chance, trials)).collect();
            let mut challenge = |_| {
                chances
                    .iter()
                    .zip(&base)
                    .map(|(chance, base)| self.rate(chance + gain * (1.0 - chance), trials) - base)
                    .collect()
            };
            let differences: Vec<Vec<f64>> = (0..challengers).map(&mut challenge).collect();
            let adjusted = holm(&differences.iter().map(|differences| sign_flip_p(differences)).collect::<Vec<_>>());
            verdicts +=
                u32::from(adjusted.iter().any(|p| *p < SIGNIFICANCE) && (gain == 0.0 || mean(&differences[0]) > 0.0));
            let [low, high] = interval(&differences[0], 1.0);
            covered += u32::from(low <= gain / 2.0 && gain / 2.0 <= high);
        }
        (f64::from(verdicts) / f64::from(EXPERIMENTS), f64::from(covered) / f64::from(EXPERIMENTS))
    }
}

#[test]
fn verdicts_and_intervals_keep_their_promises_and_the_docs_show_these_figures() {
    let mut simulation = Simulation(ChaCha8Rng::seed_from_u64(1));
    let allowed = SIGNIFICANCE + 2.0 * (SIGNIFICANCE * (1.0 - SIGNIFICANCE) / f64::from(EXPERIMENTS)).sqrt();
    let mut table = String::new();
    for (name, suite) in SUITES {
        for (scenarios, trials) in [10, 30, 100].into_iter().flat_map(|scenarios| [(scenarios, 1), (scenarios, 5)]) {
            let (false_of_two, covered_without) = simulation.run(suite, scenarios, trials, 1, 0.0);
            let (false_of_four, _) = simulation.run(suite, scenarios, trials, 3, 0.0);
            let (power, covered_with) = simulation.run(suite, scenarios, trials, 1, 0.4);
            let figures = [false_of_two, false_of_four, covered_without, covered_with, power]
                .map(|share| format!("{:.1}%", share * 100.0));
            let row = format!("| {name} | {scenarios} | {trials} | {} |\n", figures.join(" | "));
            assert!(false_of_two.max(false_of_four) <= allowed && covered_without.min(covered_with) >= 0.93, "{row}");
            table += &row;
        }
    }
    let docs =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/measurements.md")).unwrap_or_default();
    assert!(docs.replace("\r\n", "\n").contains(&table), "docs/measurements.md should hold:\n{table}");
}
