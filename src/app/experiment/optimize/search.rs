//! Rounds of writing and trying, a choice, and one run of the sealed scenarios.

use indexmap::IndexMap;
use serde_json::Value;

use super::brief::Brief;
use super::guards::{self, Flaw};
use super::{Attempt, Optimization, Sealed, Split};
use crate::app::experiment::bench::{
    Arm, Bench, Edit, Effect, Halt, Outcome, Purpose, Subject, differences, newly, newly_unconfirmed, rates, tokens,
};
use crate::app::experiment::targets::Targets;
use crate::base::input::FORMAT_VERSION;
use crate::base::support::json::to_value;
use crate::evaluate::compare::Conclusion;
use crate::evaluate::compare::statistics::{by_unit, mean};

/// The fresh trials on each side for one lost scenario. With fewer, no result could be told from chance.
const MOST_RECHECKS: u32 = 4;
/// The same for each of several.
const RECHECKS: u32 = 2;

pub struct Search<'a> {
    pub subjects: &'a [Subject],
    pub split: &'a Split,
    pub targets: &'a Targets,
    pub trials: u32,
    pub rounds: usize,
}

/// The descriptions as they are, or an edit that passed every guard.
#[derive(Default)]
struct Candidate {
    /// Its place among the attempts.
    attempt: Option<usize>,
    edit: Edit,
    learn: Vec<Outcome>,
    choose: Vec<Outcome>,
    children: usize,
}

/// A candidate that did harm, for the next round to mend.
struct Repair {
    edit: Edit,
    /// Its failures on scenarios to learn from that passed before.
    broken: Vec<Outcome>,
    flaw: Flaw,
    /// What it was made from, in the pool.
    parent: usize,
}

impl Repair {
    fn of(candidate: Candidate, flaw: Flaw, parent: usize, before: &[Outcome]) -> Self {
        let before = rates(before);
        let is_broken =
            |outcome: &Outcome| !outcome.passed && before.get(&outcome.scenario).is_some_and(|rate| *rate > 0.0);
        let broken = candidate.learn.into_iter().filter(is_broken).collect();
        Self { edit: candidate.edit, broken, flaw, parent }
    }
}

impl Candidate {
    fn outcomes(&self) -> Vec<Outcome> {
        [&self.learn[..], &self.choose].concat()
    }
}

impl Search<'_> {
    pub fn most_trials(&self) -> usize {
        let open = self.split.learn.len() + self.split.choose.len();
        let rechecks = self.rounds * open * 2 * MOST_RECHECKS as usize;
        ((self.rounds + 1) * open + 2 * self.split.sealed.len()) * self.trials as usize + rechecks + self.rounds
    }

    fn arm(&self, name: Option<&str>, edit: &Edit, scenarios: &[usize], purpose: Purpose) -> Arm {
        Arm {
            name: name.map(str::to_owned),
            edit: edit.clone(),
            scenarios: scenarios.to_vec(),
            trials: 1..self.trials + 1,
            purpose,
        }
    }

    /// `first` holds first trials on the scenarios to learn from, if they have been run.
    pub async fn run(&self, bench: &mut impl Bench, first: Vec<Outcome>) -> Result<Optimization, Halt> {
        let trials = if first.is_empty() { 1 } else { 2 }..self.trials + 1;
        let more =
            bench.run_one(Arm { trials, ..self.arm(None, &Edit::default(), &self.split.learn, Purpose::Read) }).await?;
        let mut base = Candidate { learn: [first, more].concat(), ..Candidate::default() };
        base.learn.sort_by_key(|outcome| outcome.scenario);
        let mut pool = vec![base];
        let mut attempts = Vec::new();
        let mut tried = Vec::new();
        let mut to_repair: Option<Repair> = None;
        while attempts.len() < self.rounds
            && let Some(parent) = to_repair.as_ref().map(|repair| repair.parent).or_else(|| parent(&pool))
        {
            let repair = to_repair.take();
            pool[parent].children += usize::from(repair.is_none());
            let (edit, learn) = match &repair {
                Some(repair) => (&repair.edit, &repair.broken),
                None => (&pool[parent].edit, &pool[parent].learn),
            };
            let brief = Brief {
                subjects: self.subjects,
                targets: self.targets,
                parent: edit,
                outcomes: learn,
                earlier: &attempts,
                repair: repair.as_ref().map(|repair| &repair.flaw),
            };
            let answer = bench.write(brief.commission()).await?;
            let edit = answer.as_ref().map(|answer| self.edit_of(answer, edit)).unwrap_or_default();
            let mut candidate = Candidate { attempt: Some(attempts.len()), edit, ..Candidate::default() };
            let dropped = match answer {
                Err(cause) => Some(Flaw::Unreadable(cause)),
                Ok(_) => match self.flaw_in_words(&candidate.edit, &attempts) {
                    None => self.try_out(bench, &mut candidate, &mut pool, parent).await?,
                    flaw => flaw,
                },
            };
            let difference = self.gain(&pool[0].choose, &candidate.choose);
            attempts.push(Attempt {
                describe: candidate.edit.describe.clone(),
                difference,
                dropped: dropped.clone(),
                is_repair: repair.is_some(),
                chosen: false,
            });
            tried.extend(candidate.outcomes());
            match dropped {
                None => pool.push(candidate),
                Some(flaw) if flaw.is_harm() && repair.is_none() => {
                    to_repair = Some(Repair::of(candidate, flaw, parent, &pool[0].learn));
                }
                Some(_) => {}
            }
        }
        let winner = self.choose(&pool);
        if let Some(attempt) = winner.attempt {
            attempts[attempt].chosen = true;
        }
        let mut notes = self.targets.notes.clone();
        if attempts.is_empty() {
            notes.push(
                "Every scenario to learn from passes, so the writer had nothing to read. Add harder ones.".into(),
            );
        }
        let size = |(key, text): (&String, &String)| {
            (key.clone(), [tokens(&self.targets.descriptions[key].text), tokens(text)])
        };
        Ok(Optimization {
            version: FORMAT_VERSION,
            describe: winner.edit.describe.clone(),
            sealed: self.unseal(bench, &winner.edit).await?,
            tokens: winner.edit.describe.iter().map(size).collect(),
            learned_from: self.split.learn.len(),
            chosen_by: self.split.choose.len(),
            candidates: attempts,
            open_trials: [pool[0].outcomes(), tried].concat(),
            notes,
        })
    }

    /// The parent's edit with the answer laid over it. Keys that are not open to change are ignored.
    fn edit_of(&self, answer: &Value, parent: &Edit) -> Edit {
        let mut describe = parent.describe.clone();
        for (key, text) in answer["describe"].as_object().into_iter().flatten() {
            // Braces would be read as `vars`.
            if let Some(text) = text.as_str().map(str::trim).filter(|text| !text.is_empty() && !text.contains("{{")) {
                describe.insert(key.clone(), text.to_owned());
            }
        }
        describe.retain(|key, text| self.targets.descriptions.get(key).is_some_and(|old| old.text != *text));
        Edit { describe, omit: Vec::new() }
    }

    fn flaw_in_words(&self, edit: &Edit, earlier: &[Attempt]) -> Option<Flaw> {
        if edit.describe.is_empty() || earlier.iter().any(|attempt| attempt.describe == edit.describe) {
            return Some(Flaw::NothingNew);
        }
        let definitions = to_value(&self.targets.tools).to_string();
        let seen = || self.split.learn.iter().map(|scenario| &self.subjects[*scenario]);
        edit.describe.values().find_map(|text| guards::copied(text, &definitions, seen())).map(Flaw::Copies)
    }

    /// Stops paying as soon as there is a reason to drop it.
    async fn try_out(
        &self,
        bench: &mut impl Bench,
        candidate: &mut Candidate,
        pool: &mut [Candidate],
        parent: usize,
    ) -> Result<Option<Flaw>, Halt> {
        let name = format!("candidate-{}", candidate.attempt.unwrap_or_default() + 1);
        let harm = |before: &[Outcome], after: &[Outcome]| {
            let id = |scenario: &usize| self.subjects[*scenario].id.clone();
            newly_unconfirmed(before, after).first().map(id).map(Flaw::Unconfirmed)
        };
        candidate.learn =
            bench.run_one(self.arm(Some(&name), &candidate.edit, &self.split.learn, Purpose::Read)).await?;
        let is_gain = self.gain(&pool[parent].learn, &candidate.learn) > Some(0.0);
        if let Some(flaw) = harm(&pool[0].learn, &candidate.learn).or((!is_gain).then_some(Flaw::NoGain)) {
            return Ok(Some(flaw));
        }
        candidate.choose =
            bench.run_one(self.arm(Some(&name), &candidate.edit, &self.split.choose, Purpose::Read)).await?;
        if pool[0].choose.is_empty() {
            pool[0].choose = bench.run_one(self.arm(None, &Edit::default(), &self.split.choose, Purpose::Read)).await?;
        }
        if let Some(flaw) = harm(&pool[0].choose, &candidate.choose) {
            return Ok(Some(flaw));
        }
        let losses = guards::losses(self.subjects, &pool[0].outcomes(), &candidate.outcomes());
        let lost =
            Vec::from_iter(losses.iter().flat_map(|loss| loss.lost.clone()).collect::<std::collections::BTreeSet<_>>());
        let grave = newly(&pool[0].outcomes(), &candidate.outcomes(), |outcome| outcome.is_grave);
        let grave = grave.first().map(|scenario| Flaw::Grave(self.subjects[*scenario].id.clone()));
        if lost.is_empty() {
            return Ok(grave);
        }
        let is_single = losses.iter().any(|loss| loss.lost.len() == 1 && loss.scenarios <= 2);
        let rechecks = if is_single { MOST_RECHECKS } else { RECHECKS };
        let again = |name: Option<&str>, edit: &Edit| Arm {
            trials: self.trials + 1..self.trials + 1 + rechecks,
            ..self.arm(name, edit, &lost, Purpose::Count)
        };
        let fresh = bench.run(vec![again(Some(&name), &candidate.edit), again(None, &Edit::default())]).await?;
        Ok(losses
            .into_iter()
            .find(|loss| loss.is_real(&fresh[1], &fresh[0]))
            .map(|loss| Flaw::Hurts(loss.tool))
            .or(grave))
    }

    fn gain(&self, before: &[Outcome], after: &[Outcome]) -> Option<f64> {
        Some(differences(self.subjects, before, after, |_| true)).filter(|all| !all.is_empty()).map(|all| mean(&all))
    }

    /// By the scenarios to choose by; on a tie by those to learn from, and then by length.
    fn choose<'c>(&self, pool: &'c [Candidate]) -> &'c Candidate {
        let merit = |candidate: &Candidate| {
            let gains = [(&pool[0].choose, &candidate.choose), (&pool[0].learn, &candidate.learn)];
            let [choose, learn] =
                gains.map(|(before, after)| (self.gain(before, after).unwrap_or(0.0) * 1e6).round() as i64);
            (choose, learn, std::cmp::Reverse(candidate.edit.describe.values().map(String::len).sum::<usize>()))
        };
        pool.iter().max_by_key(|candidate| merit(candidate)).unwrap_or(&pool[0])
    }

    async fn unseal(&self, bench: &mut impl Bench, edit: &Edit) -> Result<Sealed, Halt> {
        let ids = |scenarios: &mut dyn Iterator<Item = usize>| {
            scenarios.map(|scenario| self.subjects[scenario].id.clone()).collect::<Vec<_>>()
        };
        let mut sealed = Sealed {
            scenarios: ids(&mut self.split.sealed.iter().copied()),
            effect: Effect::of(&[]),
            pass_rates: None,
            unconfirmed: Vec::new(),
            grave: Vec::new(),
            unjudged: Vec::new(),
        };
        if edit.describe.is_empty() {
            return Ok(sealed);
        }
        let arms = [(Some("optimized"), edit), (None, &Edit::default())]
            .map(|(name, edit)| self.arm(name, edit, &self.split.sealed, Purpose::Report));
        let outcomes = bench.run(arms.into()).await?;
        let before = &outcomes[1];
        let after = &outcomes[0];
        sealed.effect = Effect::of(&differences(self.subjects, before, after, |_| true));
        let [rates_before, rates_after] = [before, after].map(|outcomes| rates(outcomes));
        let (judged, unjudged): (Vec<usize>, Vec<usize>) = self
            .split
            .sealed
            .iter()
            .partition(|scenario| rates_before.contains_key(*scenario) && rates_after.contains_key(*scenario));
        let rate = |rates: &IndexMap<usize, f64>| {
            mean(&by_unit(judged.iter().map(|scenario| (&self.subjects[*scenario].unit, rates[scenario]))))
        };
        sealed.pass_rates = sealed.effect.difference.map(|_| [rate(&rates_before), rate(&rates_after)]);
        sealed.unjudged = ids(&mut unjudged.into_iter());
        sealed.unconfirmed = ids(&mut newly_unconfirmed(before, after).into_iter());
        sealed.grave = ids(&mut newly(before, after, |outcome| outcome.is_grave).into_iter());

        if !sealed.unconfirmed.is_empty() || !sealed.grave.is_empty() {
            sealed.effect.verdict = Conclusion::Worse;
        }
        Ok(sealed)
    }
}

/// Any candidate that is the best on some scenario may be built on, not only the best overall. One that leads on more is
/// tried sooner, and less often the more it has been. Nothing once a candidate has no failure left to learn from.
fn parent(pool: &[Candidate]) -> Option<usize> {
    let all: Vec<IndexMap<usize, f64>> = pool.iter().map(|candidate| rates(&candidate.outcomes())).collect();
    let best = |scenario: &usize| {
        all.iter().filter_map(|rates| rates.get(scenario)).fold(0.0f64, |best, rate| best.max(*rate))
    };
    let is_dominated = |own: &IndexMap<usize, f64>| {
        all.iter().any(|other| other != own && own.iter().all(|(scenario, rate)| other.get(scenario) >= Some(rate)))
    };
    let claim = |position: &usize| {
        let leads = all[*position].iter().filter(|(scenario, rate)| **rate > 0.0 && **rate == best(scenario)).count();
        (leads + 1) * 1000 / (pool[*position].children + 1)
    };
    let has_failure = |position: &usize| pool[*position].learn.iter().any(|outcome| !outcome.passed);
    (0..pool.len()).filter(|position| !is_dominated(&all[*position])).filter(has_failure).max_by_key(claim)
}
