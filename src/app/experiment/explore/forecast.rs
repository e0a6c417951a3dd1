//! `--dry-run`: about what an exploration would cost. It asks no model, and runs none of the user's code.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::script::Script;
use super::tally::Tally;
use super::{Options, Stage, chosen, source};
use crate::app::experiment::lab::Played;
use crate::app::experiment::{Halt, Lab};
use crate::base::language::lines;
use crate::engine::plan::Case;
use crate::engine::run::{self, Finished};
use crate::evaluate::score;
use crate::wire::recording::Mode;

/// Eight faults and a few instructions.
const PROBES_A_CALL: usize = 12;

#[derive(Default, Serialize)]
pub struct Forecast {
    pub probes: usize,
    /// Those of the probes that the recordings answer to their end.
    pub recorded: usize,
    /// An estimate, which leaves out the shrinking of failures.
    pub requests: usize,
    pub cost: Option<f64>,
    /// Scenarios that could not be replayed here, and are estimated from their scripts.
    pub estimated: usize,
}

fn played(finished: Finished<'_>) -> Played {
    Played { result: score::score(&finished.transcript), transcript: finished.transcript }
}

/// `reuses` says that the real run would replay what it can.
pub async fn forecast(lab: &mut Lab<'_>, options: &Options, reuses: bool) -> Result<Forecast, Halt> {
    lab.plan.is_exploration = true;
    let mut conversations = run::replay(Arc::new(lab.plan.clone()), played).await?;
    conversations.retain(|played| played.result.error.is_none());
    conversations.sort_by_cached_key(|played| {
        let variant = lab.plan.variants.iter().position(|variant| variant.name == played.result.variant);
        (variant, played.result.scenario.clone(), played.result.trial)
    });
    let mut forecast = Forecast::default();
    let known: HashSet<_> =
        conversations.iter().map(|played| (&played.result.variant, &played.result.scenario)).collect();
    for (variant, case) in
        lab.plan.cases().filter(|(variant, case)| !known.contains(&(&variant.name, &case.scenario.id)))
    {
        forecast.estimate(case, variant.trials as usize);
    }
    let steps: usize = conversations.iter().map(|played| played.result.steps).sum();
    let cost = conversations.iter().filter_map(|played| played.result.cost).reduce(|sum, cost| sum + cost);
    forecast.requests += if reuses { 0 } else { steps };

    let mut sources = source::passing(&lab.plan, conversations, &mut Tally::new(Vec::new()));
    for source in &mut sources {
        source.lines.get_or_insert_with(|| lines::english().clone());
    }
    let probes = if sources.is_empty() { Vec::new() } else { chosen(&sources, options)? };
    let mut stage = Stage { lab, mode: Mode::Replay };
    let scripts: Vec<Script<'_>> = probes.iter().map(Script::of).collect();
    let mut cases = Vec::new();
    let mut tails = Vec::new();
    for script in &scripts {
        let Some(case) = stage.case(script, script.source.transcript.trial) else { continue };
        let turns = script.kept.iter().filter(|turn| **turn >= script.probe.turn);
        tails.push(turns.map(|turn| script.source.transcript.turns[*turn].steps.len()).sum::<usize>());
        cases.push((script.source.variant, case));
    }
    forecast.probes += tails.len();
    if reuses {
        for played in run::replay(Arc::new(stage.lab.plan_for(cases)), played).await? {
            if let Some(tail) =
                played.position().and_then(|position| tails.get_mut(position)).filter(|_| played.result.error.is_none())
            {
                *tail = 0;
                forecast.recorded += 1;
            }
        }
    }
    forecast.requests += tails.iter().sum::<usize>();
    forecast.cost = cost.map(|cost| cost / steps.max(1) as f64 * forecast.requests as f64);
    Ok(forecast)
}

impl Forecast {
    /// A probe pays for half of a conversation, on average.
    fn estimate(&mut self, case: &Case, trials: usize) {
        let calls = case.scenario.expected_tools().count();
        let steps = case.scenario.file.turns.len().max(1) + calls;
        self.estimated += 1;
        self.probes += trials * calls * PROBES_A_CALL;
        self.requests += trials * (steps + calls * PROBES_A_CALL * steps / 2);
    }
}
