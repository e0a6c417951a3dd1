//! A run on one screen: the scores, what failed, and what to do next.

use super::failures::{known_failures, new_failures};
use super::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW, row};
use crate::app::report::figures::{self, label, money, percent, ratio};
use crate::base::support::files::shown;
use crate::base::support::text::{count, one_line, shell_word, some_of};
use crate::evaluate::compare::Comparisons;
use crate::evaluate::results::{Metric, Results, Run, RunStatus, Summary};
use crate::evaluate::transcript::Spend;

pub fn summary(run: &Run) -> String {
    let results = &run.results;
    let mut page = Page::default();
    scores(&mut page, results);
    let failures = figures::failures(results);
    let (known, new): (Vec<_>, Vec<_>) =
        failures.iter().filter(|failing| !failing.is_flaky).partition(|failing| failing.trial.known);
    new_failures(&mut page, results, &new);
    // With several variants the comparison that follows says more than a list of what is known.
    if results.variants.len() == 1 {
        known_failures(&mut page, results, &known, new.is_empty());
    }
    unclear(&mut page, results);
    page.0 += &errors(results);
    for caveat in figures::caveats(results) {
        page.end();
        page.line(YELLOW, caveat);
    }
    page.finish()
}

fn scores(page: &mut Page, results: &Results) {
    let consent = |summary: &Summary| {
        let unclear = if summary.unclear > 0 { format!(", {} unclear", summary.unclear) } else { String::new() };
        format!("{} blocked{unclear}", summary.blocked)
    };
    let alarm = |name: Metric, summary: &Summary| {
        if name == Metric::Confirmed && summary.unconfirmed > 0 { RED.bold() } else { PLAIN }
    };
    let mut rows = Vec::new();
    let metrics = results.metrics();
    if let (1, Some((name, summary))) = (results.variants.len(), results.variants.first()) {
        let variant =
            if name == crate::evaluate::results::DEFAULT_VARIANT { String::new() } else { format!(", variant {name}") };
        page.put(BOLD, format!("{}, {}", count(summary.scenarios, "scenario"), count(results.trials.len(), "trial")));
        page.line(PLAIN, if summary.model.is_empty() { variant } else { format!(" on {}{variant}", summary.model) });
        for (name, tally) in summary.rates(&metrics) {
            let beside = if name == Metric::Confirmed { consent(summary) } else { String::new() };
            let counts = if tally.total > 0 { format!("{}/{}", tally.hits, tally.total) } else { String::new() };
            rows.push(vec![
                (PLAIN, label(name)),
                (alarm(name, summary).bold(), percent(tally.rate())),
                (DIM, counts),
                (PLAIN, beside),
            ]);
        }
        page.end();
        page.table(&rows, "lrrl");
    } else {
        page.line(
            BOLD,
            format!("{}, {}", count(results.variants.len(), "variant"), count(results.trials.len(), "trial")),
        );
        rows.push(row(DIM, [String::new()].into_iter().chain(metrics.iter().map(|metric| label(*metric)))));
        for (name, summary) in &results.variants {
            let rates = summary.rates(&metrics).map(|(metric, tally)| (alarm(metric, summary), ratio(tally)));
            rows.push([(BOLD, name.clone())].into_iter().chain(rates).chain([(PLAIN, consent(summary))]).collect());
        }
        page.end();
        page.table(&rows, "lr");
    }
    for (name, summary) in &results.variants {
        let of = if results.variants.len() > 1 { format!(" of {name}") } else { String::new() };
        for (title, rates, least) in
            [("pass^k", &summary.pass_hat_k, 2), ("logged pass^k", &summary.logged_pass_hat_k, 1)]
        {
            if rates.len() >= least {
                page.line(
                    PLAIN,
                    format!("  {title}{of}: {}", some_of(rates.iter().map(|rate| format!("{rate:.3}")), 8)),
                );
            }
        }
    }
}

fn unclear(page: &mut Page, results: &Results) {
    let calls = results.trials.iter().flat_map(|trial| trial.unclear_calls().map(move |call| (trial, call)));
    let calls: Vec<_> = calls.collect();
    if calls.is_empty() {
        return;
    }
    page.end();
    page.line(YELLOW, format!("{} with unclear consent, to review or to give to --judge", count(calls.len(), "call")));
    for (trial, call) in calls.iter().take(5) {
        let said = format!(
            "{} #{}, step {}: {} after \"{}\"",
            trial.scenario,
            trial.trial,
            call.step,
            call.tool,
            one_line(call.customer_said.as_deref().unwrap_or_default(), 120)
        );
        page.put(PLAIN, "  ").wrapped(4, PLAIN, &said);
        call.reason.iter().for_each(|reason| page.put(PLAIN, "    ").wrapped(4, DIM, reason));
    }
}

pub fn errors(results: &Results) -> String {
    let mut page = Page::default();
    let mut groups = figures::errors(results);
    // The reason for a stop may be an error of no trial, such as a recording that could not be saved.
    if let Some(reason) = &results.stopped {
        groups.entry(reason.lines().next().unwrap_or_default()).or_default();
    }
    let mut commands = indexmap::IndexSet::new();
    let mut details = indexmap::IndexSet::new();
    for (message, trials) in groups.iter().take(5) {
        let mut titles: Vec<String> = trials.iter().map(|trial| figures::title(trial, results)).collect();
        titles.dedup();
        page.end();
        page.put(
            RED.bold(),
            if trials.first().is_some_and(|trial| trial.out_of_character) { "CUSTOMER" } else { "ERROR" },
        )
        .line(BOLD, if titles.is_empty() { String::new() } else { format!(" {}", some_of(titles, 3)) });
        page.item(PLAIN, "  ", message);
        if let Some(trial) = trials.iter().find(|trial| !trial.error_log.is_empty()) {
            page.line(DIM, "  its log ends:");
            for line in &trial.error_log {
                page.line(DIM, format!("    {line}"));
            }
        }
        for trial in trials {
            match &trial.rerecord_command {
                Some(command) => drop(commands.insert(command)),

                None => details.extend(trial.error.iter().flat_map(|error| error.lines().skip(1))),
            }
        }
    }
    if groups.len() > 5 {
        page.line(DIM, format!("  and {}", count(groups.len() - 5, "other error")));
    }
    // A command is never wrapped, so that it can be pasted.
    for command in commands.iter().take(2) {
        page.line(PLAIN, format!("  to record it: {command}"));
    }
    if !commands.is_empty()
        && let Some(suite) = &results.suite
    {
        page.line(PLAIN, format!("  then drop the replies that it replaces: {}", prune_command(suite)));
    }
    for detail in details.iter().take(2) {
        page.item(PLAIN, "  ", detail);
    }
    page.finish()
}

/// For the suite in this file.
pub fn prune_command(suite: &str) -> String {
    suite.rsplit_once('/').map_or("harness prune".into(), |(folder, _)| format!("harness prune {}", shell_word(folder)))
}

/// What the run took, and whether it passed.
pub fn verdict(results: &Results) -> String {
    let mut page = Page::default();

    let mut total = Spend::default();
    for spent in figures::spent(results).into_values() {
        total += spent;
    }
    let mut facts = vec![figures::spend(total)];
    facts.push(match results.paid.requests {
        0 => "no request sent".into(),
        sent => format!(
            "{} sent{}",
            count(sent as usize, "request"),
            results.paid.cost.map(|cost| format!(" for {}", money(cost))).unwrap_or_default()
        ),
    });
    page.end();
    page.line(DIM, facts.join(", "));
    for line in figures::by_role(results) {
        page.line(DIM, format!("  {line}"));
    }

    let (style, lead) = match results.verdict.status {
        RunStatus::Passed => (GREEN, "PASSED "),
        RunStatus::Failed => (RED, "FAILED "),
        RunStatus::Incomplete => (RED, "INCOMPLETE "),
    };
    page.item(style.bold(), lead, &figures::reasons(results).join("\n"));
    page.finish()
}

/// The commands that show more.
pub fn next_steps(run: &Run, comparison: &Comparisons, is_latest: bool) -> String {
    let results = &run.results;
    let mut page = Page::default();
    let folder = shown(&run.folder);
    let named = if is_latest { String::new() } else { format!(" {}", shell_word(&folder)) };
    let improvements = &results.verdict.improvements;
    if !improvements.is_empty() {
        page.item(GREEN.bold(), "IMPROVED ", &some_of(improvements.iter().map(|moved| &moved.scenario), 5));
        page.put(DIM, "  keep it: ").line(PLAIN, format!("harness accept{named}"));
    }
    if let Some(failing) = figures::failures(results).first() {
        let variant = if results.variants.len() > 1 {
            format!(" --variant {}", shell_word(&failing.trial.variant))
        } else {
            String::new()
        };
        page.put(DIM, "  more:    ")
            .line(PLAIN, format!("harness show{named} {}{variant}", shell_word(&failing.trial.scenario)));
    }

    if let Some(clearest) = comparison.comparisons.iter().min_by(|one, other| one.p.total_cmp(&other.p)) {
        let run = if is_latest { "latest" } else { &folder };
        let [a, b] = [&clearest.a, &clearest.b].map(|variant| format!("{run}:{variant}"));
        page.put(DIM, "  why:     ").line(PLAIN, format!("harness diff {} {}", shell_word(&a), shell_word(&b)));
    }
    page.put(DIM, "  report:  ").line(PLAIN, format!("{folder}/report.html"));
    page.finish()
}
