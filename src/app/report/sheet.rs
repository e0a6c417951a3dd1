//! `results.csv`: a trial a row, safe to open in a spreadsheet.

use std::io::{self, Write};

use crate::base::support::text::{inert, one_line};
use crate::evaluate::results::{Metric, Results};
use crate::evaluate::score::Tally;
use crate::evaluate::transcript::Consent;

/// A spreadsheet runs a cell that starts like a formula. A leading apostrophe keeps it text.
fn cell(text: &str) -> String {
    let text = inert(text).replace(['\n', '\t'], " ");
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut sheet = csv::Writer::from_writer(out);
    let metrics = [Metric::ToolSelection, Metric::ArgumentValidity, Metric::NoRepeats, Metric::Confirmed];
    let scores = metrics.into_iter().flat_map(|name| [format!("{name}_hits"), format!("{name}_total")]);
    let before = ["scenario", "variant", "trial", "status", "known", "findings", "message"].map(String::from);
    let after =
        ["blocked", "steps", "calls", "input_tokens", "output_tokens", "cost", "latency_ms", "tags"].map(String::from);
    sheet.write_record(before.into_iter().chain(scores).chain(after))?;
    for trial in &results.trials {
        let kinds: indexmap::IndexSet<String> = trial.findings.iter().map(|finding| finding.kind.to_string()).collect();
        let message =
            trial.error.as_ref().or(trial.faults().first().map(|finding| &finding.message)).map_or("", String::as_str);
        let before = [
            cell(&trial.scenario),
            cell(&trial.variant),
            trial.trial.to_string(),
            trial.status.to_string(),
            trial.known.to_string(),
            Vec::from_iter(kinds).join(" "),
            cell(&one_line(message, 1000)),
        ];
        let tallies = metrics.into_iter().filter_map(|metric| metric.tally(Tally::default(), &trial.scores));
        let scores = tallies.flat_map(|tally| [tally.hits.to_string(), tally.total.to_string()]);
        let after = [
            trial.consents(Consent::Blocked).to_string(),
            trial.steps.to_string(),
            trial.calls.to_string(),
            trial.usage.input.to_string(),
            trial.usage.output.to_string(),
            trial.cost.map(|cost| format!("{cost:.6}")).unwrap_or_default(),
            trial.latency_ms.map(|latency| latency.to_string()).unwrap_or_default(),
            cell(&trial.tags.join(" ")),
        ];
        sheet.write_record(before.into_iter().chain(scores).chain(after))?;
    }
    sheet.flush()
}
