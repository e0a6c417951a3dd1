//! `summary.md`, sized for a pull-request comment.

use super::figures::{self, Failing, comparison_cells, conclusion, label, ratio};
use crate::base::support::text::{count, one_line, some_of};
use crate::evaluate::compare::Comparisons;
use crate::evaluate::results::{Experiment, Metric, Results, RunStatus};

const MOST_ITEMS: usize = 15;
const MOST_VARIANTS: usize = 20;

/// Untrusted text as plain words: no markup, link, image, mention or issue reference survives.
fn plain(text: &str, limit: usize) -> String {
    let mut out = String::new();
    for c in one_line(text, limit).replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.").chars() {
        match c {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '@' | '#' => out.extend([c, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' | '(' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

/// A name that people will copy or search for, unchanged where that is safe.
fn name(text: &str) -> String {
    let is_tame = text.len() <= 100 && text.chars().all(|c| c.is_alphanumeric() || "_-./ ".contains(c));
    if is_tame { format!("`{text}`") } else { plain(text, 100) }
}

pub fn summary(results: &Results, comparison: &Comparisons) -> String {
    let headline = match results.verdict.status {
        RunStatus::Passed => "✅ harness: passed",
        RunStatus::Failed => "❌ harness: failed",
        RunStatus::Incomplete => "⚠️ harness: incomplete",
    };
    let reasons = results.verdict.reasons.iter().take(MOST_ITEMS).map(|reason| format!("- {}\n", plain(reason, 200)));
    let mut parts = vec![format!("## {headline}\n"), reasons.collect(), scores(results)];

    parts.extend(figures::caveats(results).iter().map(|caveat| format!("{}\n", plain(caveat, 400))));
    parts.push(figures::by_role(results).iter().map(|line| format!("- {}\n", plain(line, 200))).collect());
    let failures = figures::failures(results);
    let (known, new): (Vec<_>, Vec<_>) = failures.iter().partition(|failing| failing.trial.known);
    let (destructive, new): (Vec<_>, Vec<_>) = new.into_iter().partition(|failing| failing.is_unsafe());
    for (title, list) in [("Destructive calls without consent", &destructive), ("Failures", &new)] {
        if !list.is_empty() {
            parts.push(format!("### {title}\n\n{}", failure_list(list, results)));
        }
    }
    let errors = figures::errors(results);
    if !errors.is_empty() {
        let lines = errors
            .iter()
            .take(5)
            .map(|(message, trials)| format!("- {}: {}\n", count(trials.len(), "trial"), plain(message, 300)));
        parts.push(format!("### Errors\n\n{}", lines.collect::<String>()));
    }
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
    if let [_] = report.pairs[..] {
        text += &format!("\n{}\n", plain(&conclusion(&report.comparisons[0]), 400));
    }
    text
}
