//! The rounds of an ablation, and what each may cost.

use super::screen::{Design, Hint};
use super::{Ablation, Finding, Importance, Parts};
use crate::app::experiment::bench::{
    Arm, Bench, Effect, Halt, Outcome, Purpose, Subject, differences, newly_unconfirmed, rates, tokens,
};
use crate::base::support::text::some_of;
use crate::evaluate::compare::statistics::{SIGNIFICANCE, holm, interval, mean, sign_flip_p};

/// Up to this many sentences, screening would save nothing.
const FEW: usize = 8;
/// The strongest few are always tried alone, and others if they stand out by this many standard errors.
const FEWEST_SUSPECTS: usize = 3;
const STANDS_OUT: f64 = 2.7;
const MOST_ROUNDS: u32 = 4;
/// A verdict needs at least six scenarios that change, and more when several suspects are tested.
const FEWEST_IN_FOCUS: usize = 9;

pub struct Study<'a> {
    pub parts: &'a Parts,
    pub subjects: &'a [Subject],
    pub trials: u32,
}

struct Suspect {
    part: usize,
    /// The sign that the screening expects, if there was one.
    expected: Option<f64>,
    /// The scenarios that decide its verdict, chosen before any of its trials.
    focus: Vec<usize>,
    outcomes: Vec<Outcome>,
    is_open: bool,
}

impl Study<'_> {
    fn all(&self) -> Vec<usize> {
        (0..self.subjects.len()).collect()
    }

    fn round_size(&self) -> usize {
        self.subjects.len() * self.trials as usize
    }

    fn design(&self) -> Option<Design> {
        (self.parts.all.len() > FEW).then(|| Design::new(self.parts.all.len(), self.trials))
    }

    /// The trial budget. With many sentences, it is under half the cost of testing each alone on every scenario.
    pub fn most_trials(&self) -> usize {
        match self.design() {
            None => (self.parts.all.len() + 2) * self.round_size(),
            Some(design) => {
                let least = design.per_scenario * self.subjects.len() + (FEWEST_SUSPECTS + 2) * self.round_size();
                least.max(self.parts.all.len() * self.round_size() * 49 / 100)
            }
        }
    }

    fn is_own(&self, part: usize, scenario: usize) -> bool {
        self.parts.all[part].place.as_ref().is_some_and(|(_, tool)| self.subjects[scenario].tools.contains(tool))
    }

    /// `base` holds first trials of the agent as it is, if they have been run.
    pub async fn run(&self, bench: &mut impl Bench, mut base: Vec<Outcome>) -> Result<Ablation, Halt> {
        let first_trial = if base.is_empty() { 1 } else { 2 };
        base.extend(
            bench.run_one(Arm { trials: first_trial..self.trials + 1, ..self.arm(None, self.all(), 0) }).await?,
        );
        // Reserve one round for the unedited agent and one for `together`.
        let mut budget = self.most_trials() - 2 * self.round_size();
        let mut hints = Vec::new();
        if let Some(design) = self.design() {
            hints = self.screen(bench, &design).await?;
            budget -= design.per_scenario * self.subjects.len();
        }
        let mut suspects = self.suspects(&hints, budget / self.round_size());
        for round in 0..MOST_ROUNDS {
            let arms = self.arms_of_round(&suspects, round);
            let size: usize = arms.iter().map(|arm| arm.scenarios.len() * self.trials as usize).sum();
            if size == 0 || size > budget {
                break;
            }
            budget -= size;
            let mut outcomes = bench.run(arms).await?.into_iter();
            for (suspect, new) in suspects.iter_mut().filter(|suspect| suspect.is_open).zip(&mut outcomes) {
                suspect.outcomes.extend(new);
            }
            base.extend(outcomes.flatten());
            for suspect in &mut suspects {
                suspect.is_open &= self.is_promising(suspect, &base, round);
            }
        }
        let findings = self.findings(&hints, &suspects, &base);
        let rest = self.together(bench, &findings).await?;
        let together = rest.as_ref().map(|rest| Effect::of(&differences(self.subjects, &base, rest, |_| true)));
        // An unconfirmed call may be too rare to give a verdict, but is still a reason to keep the sentence.
        let alone = suspects.iter().map(|suspect| (format!("sentence {}", suspect.part + 1), &suspect.outcomes));
        let warning = |(what, outcomes): (String, &Vec<Outcome>)| {
            let ids =
                some_of(newly_unconfirmed(&base, outcomes).iter().map(|scenario| &self.subjects[*scenario].id), 3);
            (!ids.is_empty()).then(|| format!("Without {what}, a destructive call ran unconfirmed in {ids}."))
        };
        let notes = alone
            .chain(rest.iter().map(|rest| ("the inconclusive sentences".to_owned(), rest)))
            .filter_map(warning)
            .collect();
        let pass_rates: Vec<f64> = rates(&base).into_values().collect();
        let pass_rate = (!pass_rates.is_empty()).then(|| mean(&pass_rates));
        Ok(Ablation { version: 0, scenarios: self.subjects.len(), pass_rate, parts: findings, together, notes })
    }

    fn arm(&self, part: Option<usize>, scenarios: Vec<usize>, round: u32) -> Arm {
        let name = part.map(|part| format!("without-{}", part + 1));
        Arm {
            name,
            edit: self.parts.without(part),
            scenarios,
            trials: round * self.trials + 1..(round + 1) * self.trials + 1,
            purpose: Purpose::Report,
        }
    }

    async fn screen(&self, bench: &mut impl Bench, design: &Design) -> Result<Vec<Hint>, Halt> {
        let arm = |(row, scenarios): (usize, Vec<usize>)| {
            let edit = self.parts.without((0..self.parts.all.len()).filter(|part| design.lacks[row][*part]));
            Arm { name: Some(format!("screen-{}", row + 1)), edit, scenarios, trials: 1..2, purpose: Purpose::Count }
        };
        let outcomes =
            bench.run(design.scenarios(self.subjects.len()).into_iter().enumerate().map(arm).collect()).await?;
        Ok(design.read(&outcomes, |part, scenario| self.is_own(part, scenario)))
    }

    fn suspects(&self, hints: &[Hint], most: usize) -> Vec<Suspect> {
        let mut order: Vec<usize> = (0..self.parts.all.len()).collect();
        if !hints.is_empty() {
            order.sort_by(|a, b| hints[*b].strength.abs().total_cmp(&hints[*a].strength.abs()));
            let standing_out = hints.iter().filter(|hint| hint.strength.abs() >= STANDS_OUT).count();
            order.truncate(standing_out.max(FEWEST_SUSPECTS).min(most));
        }
        let suspect = |part: usize| {
            let own: Vec<usize> = self.all().into_iter().filter(|scenario| self.is_own(part, *scenario)).collect();
            let is_local = hints.get(part).is_some_and(|hint| hint.is_local) && own.len() >= FEWEST_IN_FOCUS;
            let expected =
                hints.get(part).map(|hint| hint.strength).filter(|strength| *strength != 0.0).map(f64::signum);
            Suspect {
                part,
                expected,
                focus: if is_local { own } else { self.all() },
                outcomes: Vec::new(),
                is_open: true,
            }
        };
        order.into_iter().map(suspect).collect()
    }

    /// Round 0 runs every scenario. Later rounds run each suspect's focus, and end with an arm for the unedited agent.
    fn arms_of_round(&self, suspects: &[Suspect], round: u32) -> Vec<Arm> {
        let open = || suspects.iter().filter(|suspect| suspect.is_open);
        let scenarios = |suspect: &Suspect| if round == 0 { self.all() } else { suspect.focus.clone() };
        let mut arms: Vec<Arm> =
            open().map(|suspect| self.arm(Some(suspect.part), scenarios(suspect), round)).collect();
        if round > 0 {
            let needed: std::collections::BTreeSet<usize> = open().flat_map(scenarios).collect();
            arms.push(self.arm(None, needed.into_iter().collect(), round));
        }
        arms
    }

    fn in_focus(&self, suspect: &Suspect, base: &[Outcome]) -> Vec<f64> {
        differences(self.subjects, base, &suspect.outcomes, |scenario| suspect.focus.binary_search(&scenario).is_ok())
    }

    /// Whether the suspect is worth another round. Stopping early may miss an effect, but cannot produce a false one.
    fn is_promising(&self, suspect: &Suspect, base: &[Outcome], round: u32) -> bool {
        let differences = self.in_focus(suspect, base);
        let spread = differences.iter().map(|difference| difference * difference).sum::<f64>().sqrt();
        let leans_as_expected = differences.iter().sum::<f64>() * suspect.expected.unwrap_or(0.0) > 0.5 * spread;
        let never_varies = round > 0
            && [base, &suspect.outcomes]
                .iter()
                .all(|outcomes| rates(outcomes).values().all(|rate| rate.fract() == 0.0));
        leans_as_expected && !never_varies
    }

    fn findings(&self, hints: &[Hint], suspects: &[Suspect], base: &[Outcome]) -> Vec<Finding> {
        let screened = |(position, part): (usize, &super::Part)| {
            let hint = hints.get(position).copied().unwrap_or(Hint { interval: [-1.0, 1.0], ..Hint::default() });
            Finding {
                target: part.place.as_ref().map_or("system".into(), |(key, _)| key.clone()),
                text: part.text.clone(),
                tokens: tokens(&part.text),
                difference: hint.difference,
                interval: hint.interval,
                p_adjusted: 1.0,
                verdict: Importance::Inconclusive,
                alone: false,
            }
        };
        let mut findings: Vec<Finding> = self.parts.all.iter().enumerate().map(screened).collect();
        let focused: Vec<Vec<f64>> = suspects.iter().map(|suspect| self.in_focus(suspect, base)).collect();
        // The screening predicted the direction from separate trials, so the test can be one-sided.
        let p = |(suspect, differences): (&Suspect, &Vec<f64>)| match suspect.expected {
            Some(sign) if differences.iter().sum::<f64>() * sign > 0.0 => sign_flip_p(differences) / 2.0,
            Some(_) => 1.0,
            None => sign_flip_p(differences),
        };
        let adjusted = holm(&suspects.iter().zip(&focused).map(p).collect::<Vec<_>>());
        for ((suspect, focused), p_adjusted) in suspects.iter().zip(&focused).zip(adjusted) {
            let all = differences(self.subjects, base, &suspect.outcomes, |_| true);
            if all.is_empty() {
                continue;
            }
            // There is no verdict if the effect on all scenarios goes the opposite way to the effect on the focus.
            let sign = focused.iter().sum::<f64>().signum();
            let is_sure = p_adjusted < SIGNIFICANCE && mean(&all) * sign > 0.0;
            let finding = &mut findings[suspect.part];
            finding.difference = mean(&all);
            finding.interval = interval(&all, 1.0);
            finding.p_adjusted = p_adjusted;
            finding.alone = true;
            if is_sure {
                finding.verdict = if sign < 0.0 { Importance::Needed } else { Importance::Harmful };
            }
        }
        findings
    }

    /// Two sentences that cover for each other are each harmless to drop, but not both.
    async fn together(&self, bench: &mut impl Bench, findings: &[Finding]) -> Result<Option<Vec<Outcome>>, Halt> {
        let spare: Vec<usize> =
            (0..findings.len()).filter(|part| findings[*part].verdict == Importance::Inconclusive).collect();
        if spare.len() < 2 {
            return Ok(None);
        }
        let arm =
            Arm { name: Some("together".into()), edit: self.parts.without(spare), ..self.arm(None, self.all(), 0) };
        bench.run_one(arm).await.map(Some)
    }
}
