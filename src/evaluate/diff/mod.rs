//! What was changed between two sides, and what that did to each conversation.

mod align;

use indexmap::IndexMap;
use serde::Serialize;

pub use align::{Change, Line, Row};

use crate::base::input::Problem;
use crate::evaluate::compare::sides::{self, Pair};
use crate::evaluate::compare::statistics::{SIGNIFICANCE, fewer_p};
use crate::evaluate::results::{Readers, Run, by_scenario};
use crate::evaluate::score;
use crate::evaluate::score::{Status, Tally, TrialResult};
use crate::evaluate::transcript::edits::{self, Edit};

#[derive(Debug, Serialize)]
pub struct Diff {
    pub a: String,
    pub b: String,
    /// Behaviour differs, or a scenario could be judged on one side only.
    pub differs: bool,
    pub edits: Vec<Edit>,
    /// Newly failing first.
    pub scenarios: Vec<ScenarioDiff>,
    pub unchanged: usize,
    /// Scenarios in which the two sides got different results for the same call.
    pub other_results: Vec<String>,
    pub only_in_a: Vec<String>,
    pub only_in_b: Vec<String>,
    /// Trials that ended in an error, and so have no behaviour to compare.
    pub errored_in_a: Vec<String>,
    pub errored_in_b: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "title_case")]
pub enum Kind {
    NewlyFailing,
    NewlyPassing,
    Changed,
    /// The same behaviour in other words, which is no difference.
    Reworded,
}

#[derive(Debug, Serialize)]
pub struct ScenarioDiff {
    pub scenario: String,
    pub kind: Kind,
    pub a: Sample,
    pub b: Sample,
    /// Behaviours that both sides showed.
    pub shared_behaviours: usize,
    pub may_be_noise: bool,
    /// One trial of each side, aligned.
    pub rows: Vec<Row>,
}

#[derive(Debug, Serialize)]
pub struct Sample {
    pub passes: u32,
    pub trials: u32,
    pub behaviours: usize,
    /// The trial that is shown, and how many behaved like it.
    pub trial: u32,
    pub alike: usize,
}

type Behaviours<'a> = IndexMap<(&'a str, &'a str), Vec<&'a TrialResult>>;

/// Fills in the fields that runs of older releases lack, so that they can be compared with new runs.
pub fn complete(run: &mut Run) -> Result<(), Problem> {
    if run.results.trials.iter().all(|trial| !trial.timing.is_empty() && !trial.results.is_empty()) {
        return Ok(());
    }
    let mut transcripts = run.transcripts()?;
    let missing = |position: usize| {
        transcripts.get(position).map(|transcript| (score::timing(&transcript), score::of_results(&transcript)))
    };
    let added = (0..run.results.trials.len()).map(missing).collect::<Result<Vec<_>, _>>()?;
    for (trial, (timing, results)) in run.results.trials.iter_mut().zip(added) {
        trial.timing = timing;
        trial.results = results;
    }
    Ok(())
}

/// `picks` chooses the scenarios. Only the first `most_aligned` that differ get their rows.
pub fn diff<'a>(
    pair: &Pair<'a>,
    picks: &dyn Fn(&str) -> bool,
    most_aligned: usize,
    readers: &mut Readers<'a>,
) -> Result<Diff, Problem> {
    let mut matched = sides::match_scenarios(pair);
    matched.both.retain(|[a, _]| picks(&a[0].scenario));
    // Open the transcripts even if none is shown, so that a file from another run is always reported.
    for side in pair {
        readers.of(side.run)?;
    }
    let mut differing: Vec<_> = matched.both.iter().filter_map(classify).collect();
    differing.sort_by_key(|(scenario, _)| scenario.kind);
    for (scenario, [a, b]) in differing.iter_mut().take(most_aligned) {
        let one = readers.of(pair[0].run)?.get(pair[0].position(a))?;
        let other = readers.of(pair[1].run)?.get(pair[1].position(b))?;
        scenario.rows = align::align((&one, a), (&other, b));
    }

    let [errored_in_a, errored_in_b] = matched.errored.each_ref().map(|trials| {
        trials
            .iter()
            .filter(|trial| picks(&trial.scenario))
            .map(|trial| format!("{} #{}", trial.scenario, trial.trial))
            .collect::<Vec<_>>()
    });
    let is_compared = |scenario: &String| matched.both.binary_search_by(|[a, _]| a[0].scenario.cmp(scenario)).is_ok();
    let is_one_sided = |scenario: &String| matched.only.iter().any(|only| only.binary_search(scenario).is_ok());
    let unjudged = matched
        .errored
        .iter()
        .flatten()
        .map(|trial| &trial.scenario)
        .any(|scenario| picks(scenario) && !is_compared(scenario) && !is_one_sided(scenario));
    let [only_in_a, only_in_b] =
        matched.only.each_ref().map(|only| only.iter().filter(|scenario| picks(scenario)).cloned().collect());
    Ok(Diff {
        a: pair[0].label.clone(),
        b: pair[1].label.clone(),
        differs: unjudged || differing.iter().any(|(scenario, _)| scenario.kind != Kind::Reworded),
        edits: edits_of(pair, picks, readers)?,
        unchanged: matched.both.len() - differing.len(),
        other_results: differing
            .iter()
            .filter(|(scenario, _)| scenario.rows.iter().any(|row| row.other_result))
            .map(|(scenario, _)| scenario.scenario.clone())
            .collect(),
        scenarios: differing.into_iter().map(|(scenario, _)| scenario).collect(),
        only_in_a,
        only_in_b,
        errored_in_a,
        errored_in_b,
    })
}

/// Scenarios may have prompts and tools of their own, so every pairing of setups is looked at. That includes trials in
/// error, since an edit that nobody has recorded gives only those.
fn edits_of<'a>(
    pair: &Pair<'a>,
    picks: &dyn Fn(&str) -> bool,
    readers: &mut Readers<'a>,
) -> Result<Vec<Edit>, Problem> {
    let [before, after] = pair.each_ref().map(|side| {
        let first =
            |trials: &[&'a TrialResult]| trials.iter().min_by_key(|trial| trial.status == Status::Error).copied();
        by_scenario(&side.trials).filter_map(first).map(|trial| (&trial.scenario, trial)).collect::<IndexMap<_, _>>()
    });
    let both = before
        .iter()
        .filter(|(scenario, _)| picks(scenario))
        .filter_map(|(scenario, a)| Some([*a, *after.get(scenario)?]));
    let setups: indexmap::IndexSet<_> = both
        .filter(|[a, b]| a.setup != b.setup)
        .map(|[a, b]| (&a.setup, &b.setup, a.error.is_some() || b.error.is_some()))
        .collect();
    let mut found = indexmap::IndexSet::new();
    for (a, b, has_error) in setups {
        let before = readers.of(pair[0].run)?.setup(a)?;
        let after = readers.of(pair[1].run)?.setup(b)?;
        // An own agent that broke before its first request has shown no prompt.
        if !has_error || before.seen.is_empty() == after.seen.is_empty() {
            found.extend(edits::between_setups(&before, &after));
        }
    }
    Ok(found.into_iter().collect())
}

/// How a scenario differs and the two trials that show it best. Nothing if it does not.
fn classify<'a>(sides: &[Vec<&'a TrialResult>; 2]) -> Option<(ScenarioDiff, [&'a TrialResult; 2])> {
    let sets = sides.each_ref().map(|trials| {
        let mut set = Behaviours::new();
        for trial in trials {
            set.entry(trial.conduct()).or_default().push(trial);
        }
        set
    });
    let shared_behaviours = sets[0].keys().filter(|behaviour| sets[1].contains_key(*behaviour)).count();
    let [before, after] = sides.each_ref().map(|trials| Tally::of_passes(trials));
    let always = |tally: Tally| tally.hits == tally.total;
    let never = |tally: Tally| tally.hits == 0;
    let share = |side: usize, behaviour: &(&'a str, &'a str)| Tally {
        hits: sets[side].get(behaviour).map_or(0, Vec::len) as u32,
        total: sides[side].len() as u32,
    };
    let has_shifted = |behaviour: &(&'a str, &'a str)| {
        let [a, b] = [0, 1].map(|side| share(side, behaviour));
        2.0 * fewer_p(a, b).min(fewer_p(b, a)) * (shared_behaviours - 1) as f64 <= SIGNIFICANCE
    };
    let has_same_behaviours = sets.iter().all(|set| set.len() == shared_behaviours);
    let kind = if has_same_behaviours && (shared_behaviours == 1 || !sets[0].keys().any(has_shifted)) {
        Kind::Reworded
    } else if after.rate() < before.rate() && (always(before) || never(after)) {
        Kind::NewlyFailing
    } else if after.rate() > before.rate() && (always(after) || never(before)) {
        Kind::NewlyPassing
    } else {
        Kind::Changed
    };
    if kind == Kind::Reworded
        && sides[0].iter().any(|a| sides[1].iter().any(|b| a.wording == b.wording && a.results == b.results))
    {
        return None;
    }
    // Picks the behaviour to show for a side. It prefers one that shows the change in status, then one that the other
    // side lacks, then the most frequent.
    let telling = |side: usize| {
        let should_pass = match kind {
            Kind::NewlyFailing => Some(side == 0),
            Kind::NewlyPassing => Some(side == 1),
            Kind::Changed | Kind::Reworded => None,
        };
        let merit = |(behaviour, trials): &(&(&'a str, &'a str), &Vec<&TrialResult>)| {
            let passes = trials[0].status == Status::Passed;
            (
                should_pass == Some(passes),
                !sets[1 - side].contains_key(*behaviour),
                share(side, behaviour).rate() > share(1 - side, behaviour).rate(),
                trials.len(),
            )
        };
        sets[side].iter().rev().max_by_key(merit).map(|(_, trials)| trials)
    };
    let one = telling(0)?;
    let shown = [one, if kind == Kind::Reworded { sets[1].get(&one[0].conduct())? } else { telling(1)? }];
    // A shift that is beyond chance is no noise, although the sides share their behaviours.
    let may_be_noise = shared_behaviours > 0 && !has_same_behaviours;
    let [a, b] = [(0, before), (1, after)].map(|(side, tally)| Sample {
        passes: tally.hits,
        trials: tally.total,
        behaviours: sets[side].len(),
        trial: shown[side][0].trial,
        alike: shown[side].len(),
    });
    Some((
        ScenarioDiff {
            scenario: one[0].scenario.clone(),
            kind,
            a,
            b,
            shared_behaviours,
            may_be_noise,
            rows: Vec::new(),
        },
        shown.map(|trials| trials[0]),
    ))
}
