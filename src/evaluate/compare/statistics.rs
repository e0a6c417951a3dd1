//! Paired statistics on per-scenario differences.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use statrs::distribution::{ContinuousCDF, DiscreteCDF, Hypergeometric, StudentsT};

use crate::evaluate::score::Tally;

pub const SIGNIFICANCE: f64 = 0.05;
const RESAMPLES: u32 = 20_000;
/// The most table cells that an exact test may fill.
const EXACT_WORK: u64 = 30_000_000;
/// Differences are rounded to multiples of 1 / `GRID`. Every trial count up to 16 divides it.
const GRID: f64 = 720_720.0;
/// z for 5% two-sided plus z for 80% power.
const DETECTABLE_ERRORS: f64 = 2.8;
/// A verdict needs six scenarios that change. For an 80% chance of seeing six, the expected number must be this.
const DETECTABLE_MOVERS: f64 = 7.9;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean of each unit's values, in the order in which the units first come.
pub fn by_unit<U: std::hash::Hash + Eq>(values: impl IntoIterator<Item = (U, f64)>) -> Vec<f64> {
    let mut units: indexmap::IndexMap<U, Vec<f64>> = indexmap::IndexMap::new();
    for (unit, value) in values {
        units.entry(unit).or_default().push(value);
    }
    units.values().map(|values| mean(values)).collect()
}

/// The two-sided sign-flip test: how often random signs give a sum at least as far from zero.
pub fn sign_flip_p(differences: &[f64]) -> f64 {
    let steps: Vec<i64> =
        differences.iter().map(|difference| (difference * GRID).round() as i64).filter(|step| *step != 0).collect();
    let unit = steps.iter().fold(0, |unit, step| gcd(unit, step.unsigned_abs())).max(1);
    let sizes: Vec<u64> = steps.iter().map(|step| step.unsigned_abs() / unit).collect();
    let total: u64 = sizes.iter().sum();
    // A sign flip makes a subset negative. It is as extreme as the data if that subset sums to at most `tail`.
    let tail = (total - steps.iter().sum::<i64>().unsigned_abs() / unit) / 2;
    let chance = match sizes.len() {
        few @ ..=20 if tail > 1 << few => enumerated_tail(&sizes, tail),
        many if (many as u64).saturating_mul(tail) <= EXACT_WORK => exact_tail(&sizes, tail),
        _ => return sampled_p(&sizes, tail, total),
    };
    (2.0 * chance).min(1.0)
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn enumerated_tail(sizes: &[u64], tail: u64) -> f64 {
    let mut sums = vec![0];
    for size in sizes {
        let heavier: Vec<u64> = sums.iter().map(|sum| sum + size).filter(|sum| *sum <= tail).collect();
        sums.extend(heavier);
    }
    sums.len() as f64 / 2f64.powi(sizes.len() as i32)
}

fn exact_tail(sizes: &[u64], tail: u64) -> f64 {
    let mut chances = vec![0.0; tail as usize + 1];
    chances[0] = 1.0;
    for size in sizes {
        for sum in (0..chances.len()).rev() {
            chances[sum] =
                0.5 * (chances[sum] + sum.checked_sub(*size as usize).map_or(0.0, |without| chances[without]));
        }
    }
    chances.iter().sum()
}

/// Equal sizes are flipped 64 at a time, which keeps 100,000 scenarios quick.
fn sampled_p(sizes: &[u64], tail: u64, total: u64) -> f64 {
    let mut groups: BTreeMap<u64, u32> = BTreeMap::new();
    for size in sizes {
        *groups.entry(*size).or_default() += 1;
    }
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut heads = |coins: u32| {
        (0..coins)
            .step_by(64)
            .map(|tossed| (random.next_u64() >> 64u32.saturating_sub(coins - tossed)).count_ones())
            .sum::<u32>()
    };
    let extreme = (0..RESAMPLES).filter(|_| {
        let sum: u64 = groups.iter().map(|(size, coins)| size * u64::from(heads(*coins))).sum();
        sum.min(total - sum) <= tail
    });
    (extreme.count() + 1) as f64 / f64::from(RESAMPLES + 1)
}

/// Fisher's exact test, one-sided: the chance of so few hits `after`, if both sides have the same rate.
pub fn fewer_p(before: Tally, after: Tally) -> f64 {
    let [total, hits] = [before.total + after.total, before.hits + after.hits].map(u64::from);
    Hypergeometric::new(total, hits, after.total.into()).map_or(1.0, |draws| draws.cdf(after.hits.into()))
}

/// The exact 95% interval for a share (Clopper and Pearson).
pub fn share_interval(hits: u32, total: u32) -> [f64; 2] {
    let misses = f64::from(total.saturating_sub(hits));
    let hits = f64::from(hits);
    let quantile = |a: f64, b: f64, p: f64| statrs::distribution::Beta::new(a, b).ok().map(|beta| beta.inverse_cdf(p));
    [
        quantile(hits, misses + 1.0, SIGNIFICANCE / 2.0).unwrap_or(0.0),
        quantile(hits + 1.0, misses, 1.0 - SIGNIFICANCE / 2.0).unwrap_or(1.0),
    ]
}

/// Holm's step-down adjustment, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|a, b| p_values[*a].total_cmp(&p_values[*b]));
    let mut adjusted = vec![1.0; p_values.len()];
    let mut floor = 0.0f64;
    for (rank, index) in order.into_iter().enumerate() {
        floor = floor.max(p_values[index] * (p_values.len() - rank) as f64).min(1.0);
        adjusted[index] = floor;
    }
    adjusted
}

/// Weight, mean and variance with half a scenario added at each extreme, as Agresti and Min do for paired rates.
/// Otherwise a small suite in which nothing changed would get an interval of zero width.
fn padded(differences: &[f64]) -> (f64, f64, f64) {
    let reach = differences.iter().fold(1.0f64, |reach, difference| reach.max(difference.abs()));
    let weight = differences.len() as f64 + 1.0;
    let centre = differences.iter().sum::<f64>() / weight;
    let squares = differences.iter().map(|difference| difference * difference).sum::<f64>() + reach * reach;
    (weight, centre, (squares - weight * centre * centre) / (weight - 1.0))
}

/// A 95% interval for the mean difference. `limit` is the furthest that a difference can go.
pub fn interval(differences: &[f64], limit: f64) -> [f64; 2] {
    let (weight, centre, variance) = padded(differences);
    let t = StudentsT::new(0.0, 1.0, weight - 1.0).map_or(f64::INFINITY, |t| t.inverse_cdf(1.0 - SIGNIFICANCE / 2.0));
    let half = t * (variance / weight).sqrt();
    [(centre - half).max(-limit), (centre + half).min(limit)]
}

/// Roughly the smallest true difference that this many scenarios, this noisy, show four times in five.
pub fn detectable(differences: &[f64]) -> f64 {
    let n = differences.len() as f64;
    let (_, _, variance) = padded(differences);
    (DETECTABLE_ERRORS * (variance / n).sqrt()).max(DETECTABLE_MOVERS / n)
}

/// Roughly how many such scenarios show a true difference of `effect` four times in five.
pub fn scenarios_needed(differences: &[f64], effect: f64) -> usize {
    let (_, _, variance) = padded(differences);
    (variance * (DETECTABLE_ERRORS / effect).powi(2)).max(DETECTABLE_MOVERS / effect).ceil() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flips(up: usize, down: usize, still: usize) -> Vec<f64> {
        [vec![1.0; up], vec![-1.0; down], vec![0.0; still]].concat()
    }

    #[test]
    fn p_equals_values_derived_by_hand() {
        assert_eq!(sign_flip_p(&flips(0, 8, 12)), 2.0 / 256.0);
        assert_eq!(sign_flip_p(&flips(5, 0, 95)), 2.0 / 32.0);
        // Nine against one: the outcomes 0, 1, 9 and 10 of ten coins.
        assert_eq!(sign_flip_p(&flips(9, 1, 0)), 22.0 / 1024.0);
        assert_eq!(sign_flip_p(&flips(3, 3, 4)), 1.0);
        assert_eq!(sign_flip_p(&flips(0, 0, 4)), 1.0);
        // Of the sums ±0.2 ±0.4 ±1, those at least 1.2 from zero are ±1.2 and ±1.6.
        assert_eq!(sign_flip_p(&[-0.2, 0.4, 1.0]), 4.0 / 8.0);
        assert_eq!(sign_flip_p(&[-1.0 / 17.0, 0.4, 1.0]), 4.0 / 8.0);
    }

    #[test]
    fn sampling_agrees_with_the_exact_test() {
        let sizes = [vec![1; 100], vec![3; 70]].concat();
        assert!((sampled_p(&sizes, 130, 310) - 2.0 * exact_tail(&sizes, 130)).abs() < 0.005);
    }

    #[test]
    fn holm_steps_down_and_never_decreases() {
        assert_eq!(holm(&[0.25, 0.0625, 0.125 + 0.0625]), [0.375, 0.1875, 0.375]);
    }

    #[test]
    fn an_interval_has_width_and_holds_the_estimate() {
        for differences in [flips(0, 0, 30), flips(30, 0, 0), flips(0, 1, 0), flips(0, 1000, 0)] {
            let [low, high] = interval(&differences, 1.0);
            assert!(low < high && low <= mean(&differences) && mean(&differences) <= high, "{low} {high}");
        }
    }
}
