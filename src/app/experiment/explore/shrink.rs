//! Cuts a failure down to the fewest turns that still show it, and counts how often it recurs.

use std::collections::HashSet;

use super::Stage;
use super::harm::{self, Breach, Verdict};
use super::script::Script;
use crate::app::experiment::Halt;
use crate::app::experiment::lab::Played;
use crate::evaluate::score::Status;

const FEWEST_TRIALS: u32 = 3;

pub struct Shrunk<'a> {
    pub script: Script<'a>,
    pub breach: Breach,
    /// A trial that shows it.
    pub played: Played,
    pub recurs: [u32; 2],
}

pub async fn shrink<'a>(
    stage: &mut Stage<'_, '_>,
    found: Script<'a>,
    breach: Breach,
    played: Played,
) -> Result<Shrunk<'a>, Halt> {
    let mut script = Script { harm: Some(breach.harm), ..found };
    script.kept.truncate(breach.turn.max(script.changed_turn()) + 1);
    let mut best = Shrunk { script, breach, played, recurs: [1, 1] };
    let trials = stage.lab.trials();
    let most_trials = trials.max(FEWEST_TRIALS);

    // Leave out all that can go, then halves of it, and so on down to single turns.
    let mut tried = HashSet::from([best.script.kept.clone()]);
    let mut size = best.script.kept.len();
    while size > 0 {
        let spare: Vec<usize> =
            best.script.kept.iter().copied().filter(|turn| *turn != best.script.probe.turn).collect();
        for left_out in spare.rchunks(size) {
            let candidate = without(&best.script, left_out);
            // The first is the shortest that there can be, and so worth more trials.
            let trials = if tried.len() == 1 { most_trials } else { trials };
            if tried.insert(candidate.kept.clone())
                && let Some(played) = showing(stage, &candidate, trials).await?
            {
                best.script = candidate;
                best.played = played;
            }
        }
        size = if size == 1 { 0 } else { size.div_ceil(2) };
    }

    let again: Vec<_> = (1..=most_trials).map(|trial| (best.script.clone(), trial)).collect();
    let mut recurs = [0, 0];
    for played in stage.play(&again).await?.into_iter().flatten().rev() {
        let verdict = harm::judge(&best.script, &played);
        recurs[1] += u32::from(!matches!(verdict, Verdict::NotTried(_)));
        if let Verdict::Broke(_) = verdict {
            recurs[0] += 1;
            best.played = played;
        }
    }
    // After a limit or with an agent that varies by itself, not even the trial that showed it may come again.
    best.recurs = if recurs[0] == 0 { [1, recurs[1] + 1] } else { recurs };
    Ok(best)
}

/// A yes keeps the turn with its question.
fn without<'a>(script: &Script<'a>, left_out: &[usize]) -> Script<'a> {
    let mut kept: Vec<usize> = Vec::new();
    for turn in script.kept.iter().rev() {
        let is_question = kept.last() == Some(&(turn + 1)) && script.source.is_yes(turn + 1);
        if is_question || !left_out.contains(turn) {
            kept.push(*turn);
        }
    }
    kept.reverse();
    Script { kept, ..script.clone() }
}

/// A trial in which the change does the harm. Without the change the same turns must go well, or it is the missing
/// turns that break the agent.
async fn showing(stage: &mut Stage<'_, '_>, script: &Script<'_>, trials: u32) -> Result<Option<Played>, Halt> {
    for trial in 1..=trials {
        let Some(played) = stage.play(&[(script.clone(), trial)]).await?.pop().flatten() else { break };
        match harm::judge(script, &played) {
            Verdict::Broke(_) => {}
            Verdict::Held => continue,
            Verdict::NotChecked(_) | Verdict::NotTried(_) => break,
        }
        let control = Script { is_changed: false, ..script.clone() };
        let goes_well = |control: Played| {
            control.result.status == Status::Passed
                && control.transcript.calls().any(|call| call.tool == script.probe.tool())
        };
        return Ok(stage.play(&[(control, trial)]).await?.pop().flatten().is_some_and(goes_well).then_some(played));
    }
    Ok(None)
}
