//! An audit: each hole with the conversation that slips through it, and the line that closes it.

use indexmap::IndexMap;

use super::conversation::turns;
use super::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use crate::app::audit::{Audit, Origin, ScenarioAudit, Survivor};
use crate::base::support::text::{count, some_of};

/// Without `--all`, later holes are listed without their conversation.
const MOST_CONVERSATIONS: usize = 5;
const MOST_FIXES: usize = 40;

pub fn audit(audit: &Audit, all: bool) -> String {
    let mut page = Page::default();
    // One line often closes several holes.
    let mut by_fix: IndexMap<(&str, &str), Vec<(&ScenarioAudit, &Survivor)>> = IndexMap::new();
    for scenario in &audit.scenarios {
        for survivor in &scenario.survivors {
            by_fix.entry((&survivor.place, &survivor.suggestion)).or_default().push((scenario, survivor));
        }
    }
    for (index, holes) in by_fix.values().enumerate().take(if all { usize::MAX } else { MOST_FIXES }) {
        hole(&mut page, holes, all || index < MOST_CONVERSATIONS);
    }
    if by_fix.len() > MOST_CONVERSATIONS && !all {
        page.line(DIM, "--all shows every hole with its conversation, and --filter those of some scenarios");
        page.end();
    }
    for scenario in &audit.scenarios {
        let Some(why) = &scenario.not_audited else { continue };
        page.put(YELLOW.bold(), "NOT AUDITED").line(BOLD, format!(" {}", scenario.scenario));
        page.item(
            PLAIN,
            "  ",
            &format!("No passing conversation is recorded, and the nearest that could be built has {why}"),
        );
        page.item(
            DIM,
            "  ",
            "Record a passing one with `harness run`, or name the calls and their arguments under `calls`.",
        );
        page.end();
    }
    let from = |source: Origin| audit.scenarios.iter().filter(|scenario| scenario.source == Some(source)).count();
    let caught: usize = audit.scenarios.iter().map(|scenario| scenario.caught).sum();
    page.line(
        DIM,
        format!(
            "{} audited, {} from a recording and {} from the expectations",
            count(from(Origin::Recorded) + from(Origin::Built), "scenario"),
            from(Origin::Recorded),
            from(Origin::Built)
        ),
    );
    if let left @ 1.. = audit.scenarios.iter().map(|scenario| scenario.left_to_judge.len()).sum() {
        page.line(
            YELLOW,
            format!("{} can be caught only by the judge, which an audit does not ask", count(left, "bad agent")),
        );
    }
    let leaky = audit.scenarios.iter().filter(|scenario| !scenario.survivors.is_empty()).count();
    let caught = format!("{} caught", count(caught, "bad agent"));
    match (audit.holes(), audit.not_audited()) {
        (0, 0) => page.put(GREEN.bold(), "NO HOLES ").line(PLAIN, caught),
        (0, left) => page
            .put(YELLOW.bold(), "INCOMPLETE ")
            .line(PLAIN, format!("{} not audited; {caught}", count(left, "scenario"))),
        (holes, _) => page
            .put(RED.bold(), count(holes, "hole").to_uppercase())
            .line(PLAIN, format!(" in {}; {caught}", count(leaky, "scenario"))),
    }
    page.finish()
}

fn hole(page: &mut Page, holes: &[(&ScenarioAudit, &Survivor)], in_full: bool) {
    let [(scenario, first), rest @ ..] = holes else { return };
    page.put(RED.bold(), "HOLE").line(BOLD, format!(" {}", scenario.scenario));
    page.item(BOLD, &format!("  {}: ", first.mutant), &format!("an agent that {} passes", first.description));
    if !rest.is_empty() {
        let name = |(other, survivor): &(&ScenarioAudit, &Survivor)| {
            if other.scenario == scenario.scenario {
                survivor.mutant.to_string()
            } else {
                format!("{} in {}", survivor.mutant, other.scenario)
            }
        };
        page.item(DIM, "  also: ", &some_of(rest.iter().map(name), 5));
    }
    if in_full {
        turns(page, &first.conversation, &first.result);
        page.end();
    }
    page.line(DIM, format!("  {} in {}:", if first.verified { "close it" } else { "try this" }, first.place));
    page.line(GREEN, format!("    {}", first.suggestion));
    page.end();
}
