//! Seeded explorations of agents with a planted truth. The table in docs/measurements.md is the output of the long one.

use std::collections::HashMap;

use serde_json::Value;

use super::world::{STYLES, Style, WEAKNESSES, Weakness, agent, shop};
use super::{explore, failures};
use crate::support::assert_published;

/// One of each weakness, in scenarios that have a write each.
fn planted(scenarios: usize, seed: u64) -> HashMap<usize, Weakness> {
    let place = |kind: usize| 1 + (kind + seed as usize) % 10 + 10 * ((kind * 7 + seed as usize) % (scenarios / 10));
    WEAKNESSES.into_iter().enumerate().map(|(kind, weakness)| (place(kind), weakness)).collect()
}

/// How many of the ten it finds. It reports nothing else.
fn found(scenarios: usize, chance: f64, trials: u32, seed: u64) -> usize {
    let planted = planted(scenarios, seed);
    let loops = planted.iter().find(|(_, weakness)| **weakness == Weakness::Loops).map(|(scenario, _)| *scenario);
    let style = move |scenario: usize| if Some(scenario) == loops { Style::RetriesARead } else { STYLES[scenario % 4] };
    let server = agent(style, planted.clone(), chance, seed);
    let jobs = if chance < 1.0 { 1 } else { 4 };
    let found =
        explore(&shop(scenarios, 2, seed), &server, &format!("--json --trials {trials} -j {jobs}")).exits(1).json();
    let scenario = |failure: &Value| failure["scenario"].as_str().unwrap()[2..].parse::<usize>().unwrap();
    let mut broken: Vec<usize> = failures(&found).iter().map(scenario).collect();
    broken.sort_unstable();
    broken.dedup();
    assert!(broken.iter().all(|scenario| planted.contains_key(scenario)), "{found:#}");
    broken.len()
}

/// The probes, and the agent's requests as a share of those in the probes' whole conversations.
fn sound(scenarios: usize, style: Style) -> (u64, f64) {
    let server = agent(move |_| style, HashMap::new(), 1.0, 0);
    let project = shop(scenarios, 2, 0);
    project.replace("harness.yaml", "judge: openai/judge", "");
    let found = explore(&project, &server, "--json").exits(0).json();
    assert!(found["table"].as_array().unwrap().iter().all(|cell| cell["not_checked"] == 0), "{found:#}");
    assert_eq!(found["requests"], server.count());
    let report = project.files("reports").into_iter().find(|(name, _)| name.ends_with("summary.md")).unwrap().1;
    assert!(report.starts_with(b"## Nothing broke"));
    (found["probes"].as_u64().unwrap(), server.count() as f64 / found["replies"].as_f64().unwrap())
}

#[test]
fn every_planted_weakness_is_found() {
    assert_eq!(found(10, 1.0, 1, 0), 10);
}

#[test]
fn sound_agents_hold_for_less_than_half_the_requests() {
    for style in STYLES {
        let (probes, share) = sound(2, style);
        assert!(probes > 80 && share <= 0.5, "{probes} {share}");
    }
}

#[test]
#[ignore = "takes half an hour"]
fn the_table_in_the_docs() {
    let always: usize = (0..4).map(|seed| found(30, 1.0, 1, seed)).sum();
    let by_half: usize = (0..4).map(|seed| found(30, 0.5, 3, seed)).sum();
    let sound = STYLES.map(|style| sound(30, style));
    let probes: u64 = sound.iter().map(|(probes, _)| probes).sum();
    let share = sound.iter().map(|(_, share)| *share).fold(0.0, f64::max);
    assert!(always * 100 >= 95 * 40 && by_half * 100 >= 80 * 40 && share <= 0.5);
    let cells = [
        format!("| {always} of 40 |"),
        format!("| {by_half} of 40 |"),
        format!(" in {probes} probes |"),
        format!("| {:.0}% |", share * 100.0),
    ];
    cells.iter().for_each(|cell| assert_published(cell));
}
