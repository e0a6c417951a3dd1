//! Seeded experiments on agents with a planted truth. The tables in docs/measurements.md are their output.

use futures_util::FutureExt;
use indexmap::IndexMap;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::ablate::{Ablation, Importance, Parts, Study};
use super::bench::{Arm, Bench, Commission, Edit, Halt, Outcome, Subject};
use super::optimize::{Optimization, Search, Split};
use super::sequential::{Evidence, Schedule, Standing};
use super::targets::{Description, Targets};
use crate::base::tools::Tool;
use crate::evaluate::compare;
use crate::evaluate::compare::statistics::{SIGNIFICANCE, sign_flip_p};

const RUNS: u64 = 200;
const TOOLS: usize = 6;

/// The chance that a scenario passes under these descriptions.
type Agent = fn(&str, usize) -> f64;
type Writer = fn(&Value, &mut Dice) -> String;

struct Dice(ChaCha8Rng);

impl Dice {
    fn roll(&mut self, chance: f64) -> bool {
        f64::from(self.0.next_u32()) < chance * 2f64.powi(32)
    }
}

struct World {
    descriptions: IndexMap<String, Description>,
    agent: Agent,
    writer: Writer,
    /// Moves the planted truths among the scenarios.
    shift: usize,
    dice: Dice,
    trials: usize,
}

impl Bench for World {
    async fn run(&mut self, arms: Vec<Arm>) -> Result<Vec<Vec<Outcome>>, Halt> {
        let mut run = |arm: Arm| {
            let Edit { describe, .. } = &arm.edit;
            let shown: String =
                self.descriptions.iter().map(|(key, old)| describe.get(key).unwrap_or(&old.text).as_str()).collect();
            let trials =
                arm.scenarios.iter().flat_map(|scenario| arm.trials.clone().map(move |trial| (*scenario, trial)));
            let outcome = |(scenario, trial)| Outcome {
                scenario,
                trial,
                passed: self.dice.roll((self.agent)(&shown, scenario + self.shift)),
                ..Outcome::default()
            };
            trials.map(outcome).collect::<Vec<_>>()
        };
        let outcomes: Vec<Vec<Outcome>> = arms.into_iter().map(&mut run).collect();
        self.trials += outcomes.iter().map(Vec::len).sum::<usize>();
        Ok(outcomes)
    }

    async fn write(&mut self, commission: Commission) -> Result<Result<Value, String>, Halt> {
        let text = (self.writer)(&commission.question, &mut self.dice);
        Ok(Ok(json!({"describe": {"tool0": format!("{text} Version {}.", commission.question["attempt"])}})))
    }
}

/// Six tools of five sentences, and scenarios that take the tools in turn.
fn world(scenarios: usize, agent: Agent, seed: u64) -> (World, Vec<Subject>) {
    let description = |tool: usize| {
        let text = (0..5).map(|sentence| format!("Rule {} holds.", 5 * tool + sentence)).collect::<Vec<_>>().join(" ");
        (format!("tool{tool}"), Description { tool: format!("tool{tool}"), text })
    };
    let subject = |position: usize| Subject {
        id: position.to_string(),
        unit: format!("{seed}/{position}"),
        tools: vec![format!("tool{}", position % TOOLS)],
        messages: vec![format!("Help with case-{position}-x")],
        values: Vec::new(),
    };
    let dice = Dice(ChaCha8Rng::seed_from_u64(seed));
    let world = World {
        descriptions: (0..TOOLS).map(description).collect(),
        agent,
        writer: |_, _| String::new(),
        shift: TOOLS * seed as usize,
        dice,
        trials: 0,
    };
    (world, (0..scenarios).map(subject).collect())
}

fn percent(hits: usize, of: u64) -> String {
    format!("{:.1}%", hits as f64 * 100.0 / of as f64)
}

#[track_caller]
fn is_documented(table: &str) {
    let docs =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/measurements.md")).unwrap_or_default();
    assert!(docs.replace("\r\n", "\n").contains(table), "docs/measurements.md should hold:\n{table}");
}

fn ablations(agent: Agent) -> Vec<(Ablation, usize)> {
    use rayon::prelude::*;
    let once = |seed| {
        let (mut world, subjects) = world(60, agent, seed);
        let parts = Parts::of(world.descriptions.clone(), &[]);
        let found = Study { parts: &parts, subjects: &subjects, trials: 1 }.run(&mut world, Vec::new()).now_or_never();
        (found.unwrap().unwrap(), world.trials)
    };
    (0..RUNS).into_par_iter().map(once).collect()
}

/// A scenario passes 90% of the time, or 10% if a sentence that it needs is missing.
fn needing(shown: &str, first: bool, second: bool) -> f64 {
    if (first && !shown.contains("Rule 7 ")) || (second && !shown.contains("Rule 23 ")) { 0.1 } else { 0.9 }
}

#[test]
fn ablate_finds_the_sentences_that_matter_and_no_others() {
    let truths: [(&str, Agent, usize); 4] = [
        (
            "A third of the scenarios each, across tools",
            |shown, at| needing(shown, (at / TOOLS).is_multiple_of(3), at / TOOLS % 3 == 1),
            90,
        ),
        ("The ten scenarios of its own tool", |shown, at| needing(shown, at % TOOLS == 1, at % TOOLS == 4), 90),
        (
            "The same half of the scenarios",
            |shown, at| needing(shown, (at / TOOLS).is_multiple_of(2), (at / TOOLS).is_multiple_of(2)),
            90,
        ),
        ("A fifth of the scenarios each, across tools", |shown, at| needing(shown, at % 5 == 0, at % 5 == 1), 0),
    ];
    let mut table = String::new();
    for (name, agent, least) in
        truths.into_iter().chain([("None: a coin decides every trial", (|_, _| 0.5) as Agent, 0)])
    {
        let runs = ablations(agent);
        let planted = if name.starts_with("None") { &[][..] } else { &[7, 23] };
        let both = runs
            .iter()
            .filter(|(found, _)| planted.iter().all(|part| found.parts[*part].verdict == Importance::Needed))
            .count();
        let is_false = |found: &Ablation| {
            (0..30).any(|part| !planted.contains(&part) && found.parts[part].verdict != Importance::Inconclusive)
        };
        let wrong = runs.iter().filter(|(found, _)| is_false(found)).count();
        let most = runs.iter().map(|(_, trials)| *trials).max().unwrap();
        let row = format!(
            "| {name} | {} | {} | {} |\n",
            if planted.is_empty() { "–".into() } else { percent(both, RUNS) },
            percent(wrong, RUNS),
            percent(most, 1800)
        );
        assert!(both * 100 >= least * RUNS as usize && wrong * 100 <= 5 * RUNS as usize && most <= 900, "{row}");
        table += &row;
    }
    is_documented(&table);
}

#[test]
fn sentences_that_cover_for_each_other_are_not_safe_to_drop_together() {
    let runs =
        ablations(
            |shown, at| {
                if at % 3 == 0 && !shown.contains("Rule 7 ") && !shown.contains("Rule 23 ") { 0.1 } else { 0.9 }
            },
        );
    let warned =
        runs.iter().filter(|(found, _)| found.together.as_ref().unwrap().verdict == compare::Conclusion::Worse).count();
    assert!(warned * 100 >= 90 * RUNS as usize, "{warned}");
    is_documented(&format!("warned in {}", percent(warned, RUNS)));
}

fn optimizations(agent: Agent, writer: Writer) -> Vec<Optimization> {
    let once = |seed| {
        let (world, subjects) = world(90, agent, seed);
        let tools = world.descriptions.keys().map(|name| (name.clone(), Tool::named(name))).collect();
        let targets = Targets { tools, descriptions: world.descriptions.clone(), notes: Vec::new() };
        let search = Search {
            subjects: &subjects,
            split: &Split::of(&subjects).unwrap(),
            targets: &targets,
            trials: 1,
            rounds: 6,
        };
        search.run(&mut World { writer, shift: 0, ..world }, Vec::new()).now_or_never().unwrap().unwrap()
    };
    (0..RUNS).map(once).collect()
}

#[test]
fn optimize_is_better_only_when_it_is() {
    let sometimes: Writer = |_, dice| if dice.roll(0.5) { "The fix.".into() } else { "Other words.".into() };
    let pasting: Writer = |question, _| question["failures"].to_string();
    let truths: [(&str, Agent, Writer, std::ops::RangeInclusive<usize>); 4] = [
        ("A coin decides every trial", |_, _| 0.5, sometimes, 0..=5),
        (
            "A fix lifts half the scenarios from 10% to 90%",
            |shown, at| if at % 2 == 0 && !shown.contains("fix") { 0.1 } else { 0.9 },
            sometimes,
            80..=100,
        ),
        (
            "A fix lifts a third of them so",
            |shown, at| if at % 3 == 0 && !shown.contains("fix") { 0.1 } else { 0.9 },
            sometimes,
            0..=100,
        ),
        (
            "The agent passes any case that is pasted in, and the writer pastes",
            |shown, at| if shown.contains(&format!("case-{at}-x")) { 1.0 } else { 0.5 },
            pasting,
            0..=0,
        ),
    ];
    let mut table = String::new();
    for (name, agent, writer, allowed) in truths {
        let better = optimizations(agent, writer)
            .iter()
            .filter(|found| found.sealed.effect.verdict == compare::Conclusion::Better)
            .count();
        assert!(allowed.contains(&(better * 100).div_ceil(RUNS as usize)), "{name}: {better}");
        table += &format!("| {name} | {} |\n", percent(better, RUNS));
    }
    is_documented(&table);
}

/// The differences of a variant that adds `gain` to each scenario's chance, trial by trial.
fn draws(scenarios: usize, gain: f64, seed: u64) -> Vec<Vec<f64>> {
    let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
    let mut scenario = |position: usize| {
        let chance = [0.1, 0.3, 0.5, 0.65][position % 4];
        (0..10)
            .map(|_| f64::from(u8::from(dice.roll(chance + gain))) - f64::from(u8::from(dice.roll(chance))))
            .collect()
    };
    (0..scenarios).map(&mut scenario).collect()
}

#[test]
fn until_sure_keeps_its_error_rate_and_saves_trials() {
    use rayon::prelude::*;
    const RUNS: u64 = 1000;
    let mut table = String::new();
    for scenarios in [20, 40, 150] {
        let schedule = Schedule::new(scenarios, 10, 1);
        let at = |draws: &[Vec<f64>], total: usize| -> Vec<f64> {
            let own = draws.iter().enumerate().map(|(unit, all)| &all[..schedule.trials(unit, 0..total).len()]);
            own.filter(|own| !own.is_empty()).map(compare::statistics::mean).collect()
        };
        let until_sure = |draws: &Vec<Vec<f64>>| {
            let mut looks = schedule.looks.iter().map(|total| {
                (schedule.standing(*total, &[Evidence { differences: at(draws, *total), varies: true }]), *total)
            });
            looks.find(|(standing, _)| *standing != Standing::Open).unwrap()
        };
        let [without, with] =
            [0.0, 0.3].map(|gain| (0..RUNS).map(|seed| draws(scenarios, gain, seed)).collect::<Vec<_>>());
        let [no_effect, effect] = [&without, &with].map(|runs| runs.par_iter().map(until_sure).collect::<Vec<_>>());
        let sure = |runs: &[(Standing, usize)]| runs.iter().filter(|(standing, _)| *standing == Standing::Sure).count();
        let used = |runs: &[(Standing, usize)]| {
            runs.iter().map(|(_, total)| total).sum::<usize>() as f64 / RUNS as f64 / scenarios as f64
        };
        let power = |trials: &usize| {
            with.par_iter().filter(|draws| sign_flip_p(&at(draws, trials * scenarios)) < SIGNIFICANCE).count()
        };
        let fixed = (1..=10).find(|trials| power(trials) >= sure(&effect)).unwrap();
        let share = used(&effect) / fixed as f64;
        let row = format!(
            "| {scenarios} | {} | {:.1} | {} | {:.1} | {fixed} | {:.0}% |\n",
            percent(sure(&no_effect), RUNS),
            used(&no_effect),
            percent(sure(&effect), RUNS),
            used(&effect),
            share * 100.0
        );
        assert!(sure(&no_effect) * 100 <= 5 * RUNS as usize && share <= 0.6, "{table}{row}");
        table += &row;
    }
    is_documented(&table);
}
