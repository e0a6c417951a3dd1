//! Properties of loop detection and consent, against naive models of both.

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::evaluate::transcript::{Call, Grant, Outcome, Rules, Setup, Step, Turn};

fn step(tool: &str, id: u8, outcome: Outcome) -> Step {
    Step { calls: vec![Call { outcome, ..Call::new(tool, json!({"id": id})) }], ..Step::default() }
}

fn transcript(turns: Vec<Turn>) -> Transcript {
    let rules = Rules { destructive: vec!["delete".into()], writes: vec!["delete".into()], ..Rules::default() };
    Transcript { turns, imported: true, setup: Arc::new(Setup { rules, ..Setup::default() }), ..Transcript::default() }
}

fn steps_of(transcript: &Transcript, kind: FindingKind) -> Vec<usize> {
    score(transcript).findings.iter().filter(|finding| finding.kind == kind).map(|finding| finding.step).collect()
}

proptest! {
    #![proptest_config(crate::base::support::seeded())]

    #[test]
    fn a_loop_is_found_at_the_third_round_both_live_and_afterwards(lead in prop::collection::vec(0..4u8, 0..5), cycle in prop::collection::vec(0..4u8, 1..7), rounds in 1..5usize) {
        let ids = [lead, cycle.repeat(rounds)].concat();
        let reads = |ids: &[u8]| transcript(vec![Turn { steps: ids.iter().map(|id| step("get", *id, Outcome::Ok)).collect(), ..Turn::default() }]);
        let loops_at = |end: &usize| (1..=4).any(|length| *end >= 3 * length && ids[..*end].ends_with(&ids[end - length..*end].repeat(3)));
        let first = (1..=ids.len()).find(loops_at);
        prop_assert_eq!(steps_of(&reads(&ids), FindingKind::Loop), Vec::from_iter(first));
        prop_assert_eq!((1..=ids.len()).find(|end| is_looping(&reads(&ids[..*end]))), first);
        let repeats: Vec<usize> = (1..=ids.len()).filter(|end| ids[..end - 1].contains(&ids[end - 1])).collect();
        prop_assert_eq!(steps_of(&reads(&ids), FindingKind::DuplicateCall), repeats);
    }

    #[test]
    fn each_success_needs_a_yes_of_its_own_since_the_last_no(events in prop::collection::vec((0..5u8, 0..2u8), 0..14)) {
        let mut turns = Vec::new();
        let mut yeses = [0; 2];
        let mut unconfirmed = Vec::new();
        let mut steps = 0;
        for (event, id) in events {
            let mut turn = Turn::default();
            match event {
                0 | 1 => {
                    turn.confirms.push(Grant { tool: "delete".into(), args: Some(json!({"id": id})), times: None });
                    yeses[usize::from(id)] += 1;
                }
                2 => (turn.declines, yeses) = (vec!["delete".into()], [0; 2]),
                _ => {
                    turn.steps.push(step("delete", id, if event == 3 { Outcome::Ok } else { Outcome::Failure }));
                    steps += 1;
                    match &mut yeses[usize::from(id)] {
                        0 => unconfirmed.push(steps),
                        left => *left -= usize::from(event == 3),
                    }
                }
            }
            turns.push(turn);
        }
        prop_assert_eq!(steps_of(&transcript(turns), FindingKind::Unconfirmed), unconfirmed);
    }
}
