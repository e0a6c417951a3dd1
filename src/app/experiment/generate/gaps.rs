//! Fills the suite's gaps, by asking the writer for the tool and kind of scenario that has the fewest.

use super::drafts::{Order, PER_ANSWER};
use super::{Options, Reason, Sieve};
use crate::app::experiment::bench::Bench;
use crate::app::experiment::targets::Targets;
use crate::app::experiment::{Halt, Lab};
use crate::app::scaffold::requests::Kind;
use crate::base::support::json::items;
use crate::base::support::text::some_of;
use crate::base::tools::Tool;
use crate::base::tools::schema::SchemaView;
use crate::engine::plan::Case;

/// A gap is given up after this many answers in a row with nothing to keep.
const PATIENCE: usize = 2;

struct Gap<'a> {
    tool: Option<&'a Tool>,
    kind: Kind,
    scenarios: usize,
    asked: usize,
    fruitless: usize,
}

impl Gap<'_> {
    /// The gap with the lowest value is filled next. Plain calls test descriptions best, so they get three times as
    /// many.
    fn fullness(&self) -> usize {
        self.scenarios * if self.kind == Kind::Call { 1 } else { 3 } + usize::from(self.kind != Kind::Call)
    }
}

fn kind_of(case: &Case, tool: Option<&Tool>) -> Option<Kind> {
    let scenario = &case.scenario;
    let turns = &case.scenario.file.turns;
    let Some(tool) = tool else {
        return (scenario.expected_tools().next().is_none() && turns.len() == 1).then_some(Kind::NoTool);
    };
    if turns.iter().any(|turn| turn.declines.contains(&tool.name)) {
        return Some(Kind::Declined);
    }
    let is_asked_for = turns.iter().flat_map(|turn| turn.messages()).any(|message| {
        message.when.is_some() && message.confirms.is_empty() && message.user.contains(char::is_numeric)
    });
    if !scenario.expected_tools().any(|name| name == tool.name) {
        return None;
    }
    Some(if is_asked_for { Kind::Missing } else { Kind::Call })
}

pub async fn fill(
    lab: &mut Lab<'_>,
    sieve: &mut Sieve<'_>,
    sources: &[usize],
    targets: &Targets,
    options: &Options,
) -> Result<(), Halt> {
    let cases: Vec<Case> = lab.cases().cloned().collect();
    let Some(usual) = cases
        .iter()
        .find(|case| {
            case.scenario.file.settings.tools.is_none()
                && case.scenario.file.backend.is_none()
                && case.scenario.file.state.is_none()
        })
        .or(cases.first())
    else {
        return Ok(());
    };
    let usual = usual.also_serving(&sieve.observed);
    let mut gaps = Vec::new();
    let chosen = usual
        .config
        .setup
        .prompt
        .tools
        .iter()
        .filter(|tool| options.tools.is_empty() || options.tools.contains(&tool.name));
    let mut tools: Vec<Option<&Tool>> = chosen.map(Some).collect();
    if options.tools.is_empty() {
        tools.push(None);
    }
    for tool in tools {
        let kinds: &[Kind] = match tool {
            None => &[Kind::NoTool],
            Some(tool) if usual.config.setup.rules.destructive.contains(&tool.name) => &[Kind::Call, Kind::Declined],
            Some(tool) if Order::has_id(tool) && !usual.config.setup.rules.writes.contains(&tool.name) => {
                &[Kind::Call, Kind::Missing]
            }
            Some(_) => &[Kind::Call],
        };
        for kind in kinds {
            let own = sources.iter().filter(|source| kind_of(&cases[**source], tool) == Some(*kind));
            gaps.push(Gap { tool, kind: *kind, scenarios: own.count(), asked: 0, fruitless: 0 });
        }
    }
    // Spread thinly where there are many gaps.
    let share = options.count.div_ceil(gaps.len().max(1)).clamp(1, PER_ANSWER);
    let most = 3 * options.count.div_ceil(share);
    lab.expect(lab.trials_run + 2 * most);
    let mut unsorted = 0;
    for _ in 0..most {
        if sieve.generation.kept.len() >= options.count {
            break;
        }
        let open = gaps.iter_mut().filter(|gap| gap.fruitless < PATIENCE);
        let Some(gap) = open.min_by_key(|gap| gap.fullness()) else { break };
        let wanted = if gap.kind == Kind::Call { (2 * share).min(PER_ANSWER) } else { share };
        let order =
            Order { case: &usual, tools: targets, tool: gap.tool, kind: gap.kind, attempt: gap.asked + 1, wanted };
        let answer = lab.write(order.commission()).await?;
        let drafts = answer.as_ref().map(|answer| items(&answer["scenarios"])).unwrap_or_default();
        if drafts.is_empty() {
            sieve.reject(
                answer.as_ref().err().map_or("an answer without `scenarios`", String::as_str),
                Reason::Unreadable,
            );
        }
        let mut sound = Vec::new();
        for written in drafts.iter().take(2 * PER_ANSWER) {
            match order.draft(written) {
                Err(reason) => sieve.reject(written["message"].as_str().unwrap_or_default(), reason),
                Ok(draft) => match sieve.flaw(&draft).await {
                    Some(reason) => sieve.reject(&draft.message, reason),
                    None => sound.push(draft),
                },
            }
        }
        let sorted = if sound.is_empty() { None } else { lab.write(order.second_look(&sound)).await?.ok() };
        let mut kept = 0;
        for (position, draft) in sound.into_iter().enumerate() {
            match sorted.as_ref().and_then(|sorted| order.is_misfiled(sorted, position)) {
                _ if sieve.generation.kept.len() >= options.count || kept >= wanted => {}
                Some(true) => sieve.reject(&draft.message, Reason::OtherTool),
                is_misfiled => {
                    if sieve.offer(draft).await {
                        kept += 1;
                        unsorted += usize::from(is_misfiled.is_none());
                    }
                }
            }
        }
        gap.asked += 1;
        gap.fruitless = if kept == 0 { gap.fruitless + 1 } else { 0 };
        gap.scenarios += kept;
    }
    if unsorted > 0 {
        sieve.generation.notes.push(format!("The writer did not say again which tool {unsorted} of them need."));
    }
    let bare = gaps
        .iter()
        .filter(|gap| gap.kind == Kind::Call && gap.scenarios == 0)
        .filter_map(|gap| gap.tool)
        .map(|tool| &tool.name);
    let bare = some_of(bare, 8);
    if !bare.is_empty() {
        sieve.generation.notes.push(format!("Still without a scenario: {bare}."));
    }
    Ok(())
}

impl Order<'_> {
    /// It needs a value that only the customer can give.
    fn has_id(tool: &Tool) -> bool {
        let is_id = |name: &&str| {
            crate::base::language::name_words(name)
                .last()
                .is_some_and(|word| ["id", "number", "code", "sku"].contains(&word.as_str()))
        };
        SchemaView::of(&tool.input_schema).required().iter().any(is_id)
    }
}
