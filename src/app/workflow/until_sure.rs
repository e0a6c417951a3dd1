//! An A/B test that runs only as many trials as its verdict takes.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::app::experiment::sequential::{Evidence, Schedule, Standing};
use crate::base::input::Problem;
use crate::base::support::json::stable_number;
use crate::base::support::text::count;
use crate::engine::plan::{Case, Plan, Variant};
use crate::engine::run::{Rounds, Settings, Watcher};
use crate::evaluate::compare::statistics::by_unit;
use crate::evaluate::results::{Baseline, Results, RunStatus, Writer, by_scenario};
use crate::evaluate::score::{Status, Tally};
use crate::evaluate::verdict;

pub fn check(plan: &Plan) -> Result<(), Problem> {
    if plan.variants.len() < 2 {
        return Err(Problem::new(
            "--until-sure needs two variants to compare",
            "add --all-variants, or --variant default --variant NAME",
        ));
    }
    Ok(())
}

fn unit_of(case: &Case) -> &str {
    case.scenario.file.group.as_deref().unwrap_or(&case.scenario.id)
}

/// The plan's trials are the most that it may run.
pub async fn execute(
    plan: &Plan,
    baseline: Option<&Baseline>,
    settings: &Settings,
    writer: Writer,
    watcher: Watcher,
) -> std::io::Result<Results> {
    let mut units: IndexSet<&str> = plan.cases().map(|(_, case)| unit_of(case)).collect();
    // Shuffle, or an early look would see only the first folder's scenarios.
    units.sort_by_cached_key(stable_number);
    let most_trials = plan.variants.iter().map(|variant| variant.trials).max().unwrap_or(1);
    let schedule = Schedule::new(units.len(), most_trials, plan.variants.len() - 1);
    let rounds = Rounds::new(writer);
    let mut total = 0;
    let mut standing = Standing::Open;
    for look in &schedule.looks {
        let part = |variant: &Variant| {
            let share = |case: &Case| {
                let trials = schedule.trials(units.get_index_of(unit_of(case))?, total..*look);
                if trials.is_empty() {
                    return None;
                }
                Some(Case { only_trials: Some(trials), ..case.clone() })
            };
            Variant { cases: variant.cases.iter().filter_map(share).collect(), ..variant.clone() }
        };
        let round = Arc::new(plan.with_variants(plan.variants.iter().map(part).collect()));
        rounds.run(round, settings, rounds.keeping(watcher.clone())).await?;
        total = *look;
        let mut so_far = Results { baseline: baseline.cloned(), ..Results::with_variants(plan.thresholds()) };
        so_far.set_trials(rounds.writer.so_far());
        if settings.traffic.halted().is_some()
            || so_far.trials.iter().any(|trial| trial.status == Status::Error && !trial.out_of_character)
        {
            standing = Standing::Open;
            break;
        }
        standing = schedule.standing(total, &evidence(&so_far));
        verdict::decide(&mut so_far);
        // Do not stop with a passing run while some scenarios have not run yet.
        let would_pass_unseen = total < units.len() && so_far.verdict.status == RunStatus::Passed;
        if standing != Standing::Open && !would_pass_unseen {
            break;
        }
    }
    let mut results = Results { looks: Some(schedule.looks.len() as u32), ..rounds.finish(plan, settings)? };
    let ran = count(results.trials.len(), "trial");
    let most = plan.trial_count();
    let unseen = if total < units.len() { "; some scenarios did not run" } else { "" };
    results.cautions.push(match standing {
        Standing::Sure => format!("--until-sure had its verdict after {ran} of at most {most}{unseen}; a difference that stops a test early tends to be overstated"),
        Standing::OutOfReach => format!("--until-sure gave up after {ran} of at most {most}: more trials would hardly give a verdict, but more scenarios might (`harness generate`)"),
        Standing::Open => format!("--until-sure was cut short by an error after {ran}{unseen}"),
    });
    Ok(results)
}

fn evidence(results: &Results) -> Vec<Evidence> {
    let rates_of = |variant: &String| -> Vec<(String, String, f64)> {
        let trials = results.trials_of(variant);
        by_scenario(&trials)
            .filter_map(|own| Some((own[0].scenario.clone(), own[0].unit().to_owned(), Tally::of_passes(own).rate()?)))
            .collect()
    };
    let mut variants = results.variants.keys().map(rates_of);
    let first: HashMap<String, f64> =
        variants.next().into_iter().flatten().map(|(scenario, _, rate)| (scenario, rate)).collect();
    let against_first = |own: Vec<(String, String, f64)>| Evidence {
        varies: own.iter().map(|(.., rate)| rate).chain(first.values()).any(|rate| rate.fract() != 0.0),
        differences: by_unit(own.iter().filter_map(|(scenario, unit, rate)| Some((unit, rate - first.get(scenario)?)))),
    };
    variants.map(against_first).collect()
}
