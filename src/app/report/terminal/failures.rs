//! What failed, grouped by cause. Only a few failures are shown, but those in full.

use indexmap::IndexMap;

use super::{BOLD, DIM, PLAIN, Page, RED, YELLOW};
use crate::app::report::figures::{self, Failing};
use crate::base::support::text::{count, one_line, some_of};
use crate::evaluate::results::Results;
use crate::evaluate::score::{Finding, FindingKind};

const MOST_SHOWN: usize = 6;
const MOST_KNOWN_SHOWN: usize = 3;
/// Only a model's runaway text is longer.
const LONGEST_MESSAGE: usize = 1200;

fn lead(failing: &Failing<'_>) -> &'static str {
    match failing {
        _ if failing.is_unsafe() => "UNSAFE",
        Failing { regression: true, .. } => "REGRESSION",
        _ => "FAILED",
    }
}

/// Groups failures by their heading and the kind of their worst finding. The most serious groups come first.
fn by_cause<'a>(failures: &[&'a Failing<'a>]) -> Vec<(FindingKind, Vec<&'a Failing<'a>>)> {
    let mut groups: IndexMap<(&str, FindingKind), Vec<&Failing<'_>>> = IndexMap::new();
    for failing in failures {
        if let Some(gravest) = failing.trial.faults().first() {
            groups.entry((lead(failing), gravest.kind)).or_default().push(failing);
        }
    }
    groups.sort_by_cached_key(|_, members| {
        (!members[0].is_unsafe(), !members[0].regression, std::cmp::Reverse(members.len()))
    });
    groups.into_iter().map(|((_, kind), members)| (kind, members)).collect()
}

fn titles(results: &Results, members: &[&Failing<'_>], most: usize) -> String {
    some_of(members.iter().map(|failing| figures::title(failing.trial, results)), most)
}

fn message(finding: &Finding) -> String {
    one_line(&finding.message, LONGEST_MESSAGE)
}

pub fn new_failures<'a>(page: &mut Page, results: &Results, failures: &[&'a Failing<'a>]) {
    let groups = by_cause(failures);
    let each = if failures.len() <= MOST_SHOWN { MOST_SHOWN } else { (MOST_SHOWN / groups.len().max(1)).clamp(1, 2) };
    let findings_each = (MOST_SHOWN / failures.len().max(1)).max(1);
    for (kind, members) in groups.iter().take(MOST_SHOWN) {
        let (shown, rest) = members.split_at(each.min(members.len()));
        shown.iter().for_each(|failing| one(page, results, failing, findings_each));
        if !rest.is_empty() {
            page.item(RED, &format!("  {} more with {kind}: ", rest.len()), &titles(results, rest, 6));
        }
    }
    for (position, (kind, members)) in groups.iter().skip(MOST_SHOWN).enumerate() {
        if position == 0 {
            page.end();
        }
        page.item(RED.bold(), "ALSO FAILED ", &format!("{kind}: {}", titles(results, members, 4)));
    }
}

fn one(page: &mut Page, results: &Results, failing: &Failing<'_>, most_findings: usize) {
    let place = failing.trial.line.map(|line| format!("  {}:{line}", failing.trial.file)).unwrap_or_default();
    page.end();
    page.put(RED.bold(), lead(failing)).put(BOLD, format!(" {}", failing.title(results))).line(DIM, place);
    if failing.regression
        && let Some(drop) = failing.drop(results)
    {
        page.line(DIM, format!("  {drop}"));
    }
    // The same mistake made again says nothing new.
    let mut faults = failing.trial.faults();
    let mut kinds = std::collections::HashSet::new();
    faults.retain(|finding| kinds.insert(finding.kind));
    for finding in faults.iter().take(most_findings) {
        page.put(DIM, format!("  step {:<2} ", finding.step)).wrapped(
            10,
            PLAIN,
            &format!("{}: {}", finding.kind, message(finding)),
        );
    }
    if faults.len() > most_findings {
        page.line(
            DIM,
            format!("          and {}", some_of(faults[most_findings..].iter().map(|finding| finding.kind), 4)),
        );
    }
}

/// The caller turns `with_examples` off when there are new failures, which matter more.
pub fn known_failures<'a>(page: &mut Page, results: &Results, known: &[&'a Failing<'a>], with_examples: bool) {
    if known.is_empty() {
        return;
    }
    page.end();
    let changed = known.iter().map(|failing| (failing, failing.new_kinds(results))).filter(|(_, new)| !new.is_empty());
    let changed: Vec<_> =
        changed.map(|(failing, new)| format!("{} ({})", failing.trial.scenario, some_of(new, 3))).collect();
    let how = match changed.len() {
        0 => "as in the baseline".into(),
        number => format!("{number} with findings that the baseline does not have: {}", some_of(changed, 3)),
    };
    page.wrapped(0, YELLOW, &format!("{}, {how}", count(known.len(), "known failure")));
    for (position, (kind, members)) in by_cause(known).iter().enumerate() {
        page.item(BOLD, &format!("  {} {kind}: ", members.len()), &titles(results, members, 3));
        if with_examples
            && position < MOST_KNOWN_SHOWN
            && let Some(finding) = members[0].trial.faults().first()
        {
            page.put(PLAIN, "      ").wrapped(
                6,
                DIM,
                &format!("{}, step {}: {}", members[0].title(results), finding.step, message(finding)),
            );
        }
    }
}
