//! Most spoiled agents fail the checks of the very turn that was spoiled. Playing that turn alone shows it, so a long
//! scenario is not played whole for each of its calls.

use std::sync::Arc;

use super::mutants::{Mutant, Mutation};
use super::playbook::{Playbook, Response, play};
use crate::engine::plan::Case;
use crate::engine::suite::Scenario;
use crate::evaluate::score::FindingKind;

/// Below this many turns, the whole conversation is as quick.
const FEWEST_TURNS: usize = 4;

/// The scenario without its turns, and without what applies to them as a whole.
pub fn bare(case: &Case) -> Arc<Scenario> {
    let mut bare = Scenario::clone(&case.scenario);
    bare.file.turns.clear();
    bare.file.faults = Default::default();
    bare.file.expect = None;
    Arc::new(bare)
}

pub async fn is_caught_in_its_turn(case: &Case, bare: &Arc<Scenario>, good: &Playbook, mutant: &Mutant) -> bool {
    let Scenario { file, .. } = &*case.scenario;
    let turn = &file.turns[good.responses[mutant.response].turn];
    // These depend on the calls and on the turn's own `calls`, and on nothing that came before.
    let kinds: &[FindingKind] = match mutant.mutation {
        Mutation::DroppedCall | Mutation::WrongTool => &[FindingKind::MissingCall],
        Mutation::WrongArgument => &[FindingKind::WrongArguments],
        Mutation::RepeatsWrite if file.faults.is_empty() && file.expect.is_none() => &[FindingKind::DuplicateCall],
        _ => return false,
    };
    if file.turns.len() < FEWEST_TURNS || turn.when.is_some() || !turn.answers.is_empty() {
        return false;
    }
    let mut case = Case { scenario: bare.clone(), ..case.clone() };
    Arc::make_mut(&mut case.scenario).file.turns.push(turn.clone());
    let fails = async |playbook: &Playbook| {
        let response = Response { turn: 0, ..playbook.responses[mutant.response].clone() };
        let played = play(&case, &Playbook { responses: vec![response] }).await;
        played.result.faults().iter().any(|finding| kinds.contains(&finding.kind))
    };
    fails(&mutant.playbook).await && !fails(good).await
}
