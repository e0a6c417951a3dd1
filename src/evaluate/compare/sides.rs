//! What is compared with what: variants of one run or of two, and their scenarios in pairs.

use crate::base::input::Problem;
use crate::base::support::files::shown;
use crate::base::support::text::suggest;
use crate::evaluate::results::{DEFAULT_VARIANT, Run, by_scenario};
use crate::evaluate::score::{Status, TrialResult};

/// A run, or one variant of it.
#[derive(Clone, Copy)]
pub struct Pick<'a> {
    pub run: &'a Run,
    pub variant: Option<&'a str>,
}

#[derive(Clone)]
pub struct Side<'a> {
    pub label: String,
    pub run: &'a Run,
    pub variant: &'a str,
    pub trials: Vec<&'a TrialResult>,
}

pub type Pair<'a> = [Side<'a>; 2];

impl<'a> Side<'a> {
    pub fn of(run: &'a Run, variant: &'a str, with_run: bool) -> Self {
        let label = match (with_run, run.results.variants.len()) {
            (false, _) => variant.to_owned(),
            (true, 1) => shown(&run.folder),
            (true, _) => format!("{}:{variant}", shown(&run.folder)),
        };
        Self { label, run, variant, trials: run.results.trials_of(variant) }
    }

    /// One for each variant. A run that never came to a trial has an empty one.
    pub fn all(run: &'a Run) -> Vec<Self> {
        let mut variants = run.results.by_variant();
        if variants.is_empty() {
            variants.insert(DEFAULT_VARIANT, Vec::new());
        }
        variants.into_iter().map(|(variant, trials)| Self { label: variant.to_owned(), run, variant, trials }).collect()
    }

    /// Where one of this side's trials stands in its run.
    pub fn position(&self, trial: &TrialResult) -> usize {
        let key = (&trial.scenario, &trial.variant, trial.trial);
        self.run
            .results
            .trials
            .partition_point(|other| (&other.scenario, &other.variant, other.trial) < key)
            .min(self.run.results.trials.len() - 1)
    }
}

/// Each variant against the first.
pub fn within(run: &Run) -> Vec<Pair<'_>> {
    let mut sides = Side::all(run).into_iter();
    let Some(first) = sides.next() else { return Vec::new() };
    sides.map(|side| [first.clone(), side]).collect()
}

/// Variants of the same name; or, where each side has one, those two.
pub fn between<'a>(a: Pick<'a>, b: Pick<'a>) -> Result<Vec<Pair<'a>>, Problem> {
    let names = |pick: Pick<'a>| {
        let all: Vec<&'a str> = pick.run.results.variants.keys().map(String::as_str).collect();
        match pick.variant {
            Some(name) if all.contains(&name) => Ok(vec![name]),
            Some(name) => {
                Err(Problem::new(format!("{} has no variant `{name}`", shown(&pick.run.folder)), suggest(name, all)))
            }
            None => Ok(all),
        }
    };
    let matched: Vec<(&str, &str)> = match (&names(a)?[..], &names(b)?[..]) {
        ([one], [other]) => vec![(one, other)],
        (ours, theirs) => ours.iter().filter(|name| theirs.contains(name)).map(|name| (*name, *name)).collect(),
    };
    if matched.is_empty() {
        return Err(Problem::new(
            "the two runs have no variant in common",
            "name the variants: RUN:VARIANT RUN:VARIANT",
        ));
    }
    let with_run = a.run.folder != b.run.folder;
    Ok(matched
        .into_iter()
        .map(|(ours, theirs)| [Side::of(a.run, ours, with_run), Side::of(b.run, theirs, with_run)])
        .collect())
}

/// A pair's scenarios, sorted into those that can be compared and those that cannot.
#[derive(Default)]
pub struct Matched<'a> {
    /// Each side's judged trials; neither is empty.
    pub both: Vec<[Vec<&'a TrialResult>; 2]>,
    /// For each side, the scenarios that the other lacks.
    pub only: [Vec<String>; 2],
    /// For each side, the trials that ended in an error.
    pub errored: [Vec<&'a TrialResult>; 2],
}

pub fn match_scenarios<'a>(pair: &Pair<'a>) -> Matched<'a> {
    let mut scenarios: std::collections::BTreeMap<&str, [Option<Vec<&'a TrialResult>>; 2]> = Default::default();
    let mut matched = Matched::default();
    for (index, side) in pair.iter().enumerate() {
        for trials in by_scenario(&side.trials) {
            let (errored, judged): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| trial.status == Status::Error);
            matched.errored[index].extend(errored);
            scenarios.entry(&trials[0].scenario).or_default()[index] = Some(judged);
        }
    }
    for (scenario, sides) in scenarios {
        match sides {
            [Some(a), Some(b)] if a.is_empty() || b.is_empty() => {}
            [Some(a), Some(b)] => matched.both.push([a, b]),
            [a, _] => matched.only[usize::from(a.is_none())].push(scenario.to_owned()),
        }
    }
    matched
}
