//! Which drops against a baseline are regressions. The tests share 5% false alarms a run.

use statrs::function::factorial::ln_binomial;

use crate::evaluate::compare::statistics::{SIGNIFICANCE, by_unit, holm, mean, sign_flip_p};
use crate::evaluate::score::Tally;

/// The sign-flip test cannot reach a verdict on fewer scenarios that move.
const FEWEST_MOVERS: usize = 6;
/// 1/20 must count as 5%, whatever the rounding.
const ROUNDING: f64 = 1e-9;

/// One scenario's passes. Neither side is without trials.
#[derive(Debug, Clone, Copy)]
pub struct Change {
    pub variant: usize,
    /// Equal for the scenarios of one group.
    pub unit: usize,
    pub before: Tally,
    pub now: Tally,
    /// Its rechecks, if it had any.
    pub again: Option<Tally>,
}

pub struct Judgement {
    /// For each change, in order.
    pub is_regression: Vec<bool>,
    pub worse_overall: Vec<WorseOverall>,
}

pub struct WorseOverall {
    pub variant: usize,
    pub difference: f64,
    pub p: f64,
}

impl Change {
    pub fn difference(self) -> f64 {
        // A scenario is rechecked because its first trials were bad, so only the rechecks are a fair sample.
        self.again.unwrap_or(self.now).rate().zip(self.before.rate()).map_or(0.0, |(now, before)| now - before)
    }

    fn with_rechecks(mut self) -> Self {
        self.now += self.again.unwrap_or_default();
        self
    }

    fn passes(self) -> u64 {
        u64::from(self.before.hits) + u64::from(self.now.hits)
    }

    fn trials(self) -> u64 {
        u64::from(self.before.total) + u64::from(self.now.total)
    }

    fn can_move(self) -> bool {
        self.passes() > 0 && self.passes() < self.trials()
    }

    /// It always passed, and now fails most of its trials.
    fn collapsed(self) -> bool {
        self.before.hits >= self.before.total && self.now.rate() < Some(0.5)
    }

    fn shows_noise(self) -> bool {
        !self.collapsed() && [self.before, self.now].iter().any(|tally| tally.hits > 0 && tally.hits < tally.total)
    }

    /// Fisher's exact test, one-sided: the chance that at most this many of all passes fall in the new trials.
    fn p_of(self, hits: u64) -> f64 {
        let passes = self.passes().min(self.trials());
        let trials = self.trials();
        let drawn = u64::from(self.now.total);
        let chance = |hits: u64| {
            (ln_binomial(passes, hits) + ln_binomial(trials - passes, drawn - hits) - ln_binomial(trials, drawn)).exp()
        };
        (self.fewest_hits()..=hits.min(drawn)).map(chance).sum()
    }

    fn fewest_hits(self) -> u64 {
        self.passes().saturating_sub(u64::from(self.before.total))
    }
}

pub fn judge(changes: &[Change], variants: usize) -> Judgement {
    let mut by_variant = vec![Vec::new(); variants];
    changes.iter().for_each(|change| by_variant[change.variant].push(change));
    let of_variant = |variant: usize| by_variant[variant].iter();
    // The overall test is two-sided and only a drop counts, so it spends half of the allowance, if it can fire at all.
    let has_overall_test =
        (0..variants).any(|variant| of_variant(variant).filter(|change| change.can_move()).count() >= FEWEST_MOVERS);
    let level = if has_overall_test { SIGNIFICANCE / 2.0 } else { SIGNIFICANCE };
    let mut is_regression = beyond_chance(changes, level);

    // No test can tell much from one trial. And where nothing else varies, chance is no explanation.
    let is_noisy = changes.iter().any(|change| change.shows_noise());
    for (change, is_regression) in changes.iter().zip(&mut is_regression) {
        let has_several = change.before.total > 1 && change.now.total > 1;
        *is_regression |= change.collapsed() && !(has_several && is_noisy);
    }

    if changes.iter().any(|change| change.again.is_some()) {
        let pooled: Vec<Change> = changes.iter().map(|change| change.with_rechecks()).collect();
        for ((change, is_regression), is_sure) in
            changes.iter().zip(&mut is_regression).zip(beyond_chance(&pooled, level))
        {
            if let Some(again) = change.again {
                *is_regression = is_sure || !has_recovered(change.now, again, change.before.rate().unwrap_or(1.0));
            }
        }
    }
    let differences = |variant: usize| by_unit(of_variant(variant).map(|change| (change.unit, change.difference())));
    let compared: Vec<(usize, Vec<f64>)> =
        (0..variants).map(|variant| (variant, differences(variant))).filter(|(_, found)| !found.is_empty()).collect();
    let adjusted = holm(&compared.iter().map(|(_, differences)| sign_flip_p(differences)).collect::<Vec<_>>());
    let overall = compared.iter().zip(adjusted).map(|((variant, differences), p)| WorseOverall {
        variant: *variant,
        difference: mean(differences),
        p,
    });
    Judgement {
        is_regression,
        worse_overall: overall.filter(|found| found.difference < 0.0 && found.p < SIGNIFICANCE).collect(),
    }
}

/// Whether the rechecks passed more than half as often as the scenario `used_to`, and all its trials at least half as often.
pub fn has_recovered(mut first: Tally, again: Tally, used_to: f64) -> bool {
    first += again;
    again.rate() > Some(used_to / 2.0) && first.rate() >= Some(used_to / 2.0)
}

/// Holm's steps with Tarone's count: a scenario that could not have reached the bar costs the others nothing.
fn beyond_chance(changes: &[Change], level: f64) -> Vec<bool> {
    let p_values: Vec<f64> = changes.iter().map(|change| change.p_of(change.now.hits.into())).collect();
    let smallest: Vec<f64> = changes.iter().map(|change| change.p_of(change.fewest_hits())).collect();
    let mut open: Vec<usize> = (0..changes.len()).collect();
    open.sort_by(|a, b| smallest[*a].total_cmp(&smallest[*b]));
    let mut found = vec![false; changes.len()];
    loop {
        let bar_for = |tests: usize| level / tests as f64 * (1.0 + ROUNDING);
        let suffices = |tests: &usize| open.get(*tests).is_none_or(|next| smallest[*next] > bar_for(*tests));
        let bar = bar_for((1..=open.len()).find(suffices).unwrap_or(1));
        let before = open.len();
        open.retain(|index| {
            found[*index] = p_values[*index] <= bar;
            !found[*index]
        });
        if open.len() == before {
            return found;
        }
    }
}
