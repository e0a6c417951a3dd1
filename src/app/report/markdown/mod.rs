//! `summary.md`, sized for a pull-request comment.

mod difference;
mod text;

pub use difference::difference;
use text::{name, plain};

use super::figures::{self, Failing, comparison_cells, conclusion, label, ratio};
use crate::base::support::text::{count, some_of};
use crate::evaluate::compare::Comparisons;
use crate::evaluate::diff::Diff;
use crate::evaluate::results::{Exhibit, Experiment, Metric, Results, RunStatus};

const MOST_ITEMS: usize = 15;
const MOST_VARIANTS: usize = 20;

/// An edit to the tests may be why they pass.
fn headline(results: &Results, reasons: Vec<String>, are_tests_edited: bool) -> String {
    let headline = match results.verdict.status {
        RunStatus::Passed if are_tests_edited => "❔ harness: passed, with edits to the tests",
        RunStatus::Passed if results.variants.values().any(|summary| summary.unclear > 0) => {
            "❔ harness: passed, with unclear consent"
        }
        RunStatus::Passed => "✅ harness: passed",
        RunStatus::Failed => "❌ harness: failed",
        RunStatus::Incomplete => "⚠️ harness: incomplete",
    };
    let reasons: String = reasons.iter().take(MOST_ITEMS).map(|reason| format!("- {}\n", plain(reason, 200))).collect();
    format!("## {headline}\n\n{reasons}").trim_end().to_owned() + "\n"
}

fn errors(results: &Results) -> String {
    let errors = figures::errors(results);
    let line =
        |(message, trials): (&&str, &Vec<_>)| format!("- {}: {}\n", count(trials.len(), "trial"), plain(message, 300));
    let lines: String = errors.iter().take(5).map(line).collect();
    let command = results.trials.iter().find_map(|trial| trial.rerecord_command.as_ref());
    let remedy = command.map(|command| format!("\nRecord the missing replies, and commit them: {}\n", name(command)));
    if lines.is_empty() { lines } else { format!("### Errors\n\n{lines}{}", remedy.unwrap_or_default()) }
}

fn new_failures(results: &Results) -> Vec<String> {
    let failures = figures::failures(results);
    let new = failures.iter().filter(|failing| !failing.trial.known && !failing.is_flaky);
    let (destructive, others): (Vec<_>, Vec<_>) = new.partition(|failing| failing.is_unsafe());
    let lists = [("Destructive calls without consent", destructive), ("Failures", others)];
    let filled = lists.iter().filter(|(_, list)| !list.is_empty());
    filled.map(|(title, list)| format!("### {title}\n\n{}", failure_list(list, results))).collect()
}

/// `diffs` are those between the run's variants.
pub fn summary(results: &Results, comparison: &Comparisons, diffs: &[Diff]) -> String {
    let mut parts = vec![headline(results, results.verdict.reasons.clone(), false), scores(results)];

    parts.extend(figures::caveats(results).iter().map(|caveat| format!("{}\n", plain(caveat, 400))));
    parts.push(figures::by_role(results).iter().map(|line| format!("- {}\n", plain(line, 200))).collect());
    let failures = figures::failures(results);
    let known: Vec<_> = failures.iter().filter(|failing| failing.trial.known && !failing.is_flaky).collect();
    parts.extend(new_failures(results));
    parts.push(errors(results));
    parts.extend(diffs.iter().map(difference::edits));
    if !comparison.pairs.is_empty() {
        parts.push(comparisons(comparison));
    }
    if let improved @ [_, ..] = &results.verdict.improvements[..] {
        parts.push(format!(
            "Improved: {}. Keep that with `harness accept`.\n",
            some_of(improved.iter().map(|moved| name(&moved.scenario)), 10)
        ));
    }
    if !known.is_empty() {
        parts.push(format!(
            "<details><summary>{}</summary>\n\n{}\n</details>\n",
            count(known.len(), "known failure"),
            failure_list(&known, results)
        ));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// What an experiment or an audit found. It omits pass rates, which would mislead for such trials.
pub fn experiment(found: &Experiment) -> String {
    let row = |cells: &Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| plain(cell, 300)).collect::<Vec<_>>().join(" | "))
    };
    let mut parts = vec![format!("## {}\n", plain(&found.title, 200))];
    parts.extend(found.notes.iter().take(MOST_ITEMS).map(|note| format!("{}\n", plain(note, 400))));
    if !found.rows.is_empty() {
        let rows: String = found.rows.iter().take(MOST_ITEMS).map(row).collect();
        parts.push(format!("{}|{}\n{rows}", row(&found.heads), "---|".repeat(found.heads.len())));
    }
    if found.rows.len() > MOST_ITEMS {
        parts.push(format!("And {} more, in report.html.\n", found.rows.len() - MOST_ITEMS));
    }
    let exhibit = |exhibit: &Exhibit| {
        format!("- {} {}: {}\n", plain(&exhibit.title, 300), name(&exhibit.place), plain(&exhibit.remedy, 300))
    };
    parts.push(found.exhibits.iter().take(MOST_ITEMS).map(exhibit).collect());
    parts.extend(
        [&found.next].into_iter().filter(|next| !next.is_empty()).map(|next| format!("{}\n", plain(next, 400))),
    );
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn scores(results: &Results) -> String {
    let metrics = results.metrics();
    let names: Vec<String> = metrics.iter().map(|metric| label(*metric)).collect();
    let mut table = format!("| variant | {} | blocked |\n|---|{}\n", names.join(" | "), "--:|".repeat(names.len() + 1));
    for (variant, summary) in results.variants.iter().take(MOST_VARIANTS) {
        let rates: Vec<String> =
            summary.rates(&metrics).map(|(_, tally)| plain(&ratio(tally), 40).replace("\\(", "(")).collect();
        table += &format!("| {} | {} | {} |\n", name(variant), rates.join(" | "), summary.blocked);
    }
    table
}

fn failure_list(failures: &[&Failing<'_>], results: &Results) -> String {
    let line = |failing: &&Failing<'_>| {
        let trial = failing.trial;
        let mut notes = Vec::new();
        if results.variants.len() > 1 {
            notes.push(name(&trial.variant));
        }
        if failing.regression {
            notes.push("**regression**".into());
        }
        if failing.trials > 1 {
            notes.push(format!("{} of {} trials", failing.failed, failing.trials));
        }
        let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
        let first = trial
            .faults()
            .first()
            .map(|finding| format!("step {}, `{}`: {}", finding.step, finding.kind, plain(&finding.message, 200)));
        format!("- {}{notes}, {}\n", name(&trial.scenario), first.unwrap_or_default())
    };
    let mut list: String = failures.iter().take(MOST_ITEMS).map(line).collect();
    if failures.len() > MOST_ITEMS {
        list += &format!("- and {} more, in report.html\n", failures.len() - MOST_ITEMS);
    }
    list
}

/// Each pass rate, and any other metric with a verdict.
fn comparisons(report: &Comparisons) -> String {
    let mut text = format!(
        "### Against {}\n\n| variant | metric | before | after | change | 95% interval | p | verdict |\n|---|---|--:|--:|--:|--:|--:|---|\n",
        name(&report.pairs[0].a.name)
    );
    let shown = report.comparisons.iter().take(MOST_VARIANTS * Metric::ALL.len());
    for entry in shown.filter(|entry| {
        entry.metric == Metric::PassRate || entry.verdict != crate::evaluate::compare::Conclusion::Inconclusive
    }) {
        let cells = comparison_cells(entry).map(|cell| plain(&cell, 40));
        text +=
            &format!("| {} | {} | {} | {} |\n", name(&entry.b), label(entry.metric), cells.join(" | "), entry.verdict);
    }
    for left_out in report.pairs.iter().take(MOST_VARIANTS).filter_map(figures::left_out) {
        text += &format!("\n{}\n", plain(&left_out, 400));
    }
    if let [_] = report.pairs[..] {
        text += &format!("\n{}\n", plain(&conclusion(&report.comparisons[0]), 400));
    }
    text
}
