//! `report.html`: one file that needs nothing else. The data is JSON in the page, and the script
//! only ever sets text, so nothing that a model wrote can become markup.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::figures::{comparison_cells, conclusion};
use crate::base::input::Problem;
use crate::base::support::files::write_with;
use crate::base::support::json::to_bytes;
use crate::evaluate::compare::sides::{Pair, Side};
use crate::evaluate::compare::{Comparisons, Confusion};
use crate::evaluate::diff;
use crate::evaluate::results::{Readers, Run};
use crate::evaluate::score::{Status, TrialResult};
use crate::evaluate::transcript::Consent;
use crate::evaluate::verdict;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("style.css");
/// Each comes after those that it imports.
const MODULES: [&str; 9] = [
    include_str!("address.js"),
    include_str!("dom.js"),
    include_str!("data.js"),
    include_str!("overview.js"),
    include_str!("grid.js"),
    include_str!("chat.js"),
    include_str!("difference.js"),
    include_str!("trial.js"),
    include_str!("main.js"),
];
/// Past this, a browser struggles. Failures get their room first.
const TRANSCRIPT_BYTES: u64 = 48 << 20;
const MOST_ALIGNED: usize = 2000;

pub fn columns_of(run: &Run) -> Vec<Side<'_>> {
    run.results.variants.keys().map(|variant| Side::of(run, variant, false)).collect()
}

/// Keeps JSON from ending its script element, or from opening a comment in it.
struct InScript<'a>(&'a mut dyn Write);

impl Write for InScript<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for (index, part) in bytes.split(|byte| *byte == b'<').enumerate() {
            self.0.write_all(if index > 0 { b"\\u003c" } else { b"" })?;
            self.0.write_all(part)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// An element with a JSON value on each line, which the page parses only when it needs one.
fn lines(out: &mut dyn Write, id: &str, values: impl Iterator<Item = io::Result<Vec<u8>>>) -> io::Result<()> {
    write!(out, "<script type=\"application/x-ndjson\" id=\"{id}\">")?;
    for value in values {
        InScript(out).write_all(value?.trim_ascii_end())?;
        out.write_all(b"\n")?;
    }
    out.write_all(b"</script>\n")
}

fn unreadable(problem: Problem) -> io::Error {
    io::Error::other(format!("{}: {}", problem.location().unwrap_or_default(), problem.message))
}

/// What the grid and the filters need of a trial.
#[derive(Serialize)]
struct Listed<'a> {
    column: usize,
    scenario: &'a str,
    trial: u32,
    status: Status,
    known: bool,
    tags: &'a [String],
    findings: &'a [crate::evaluate::score::Finding],
    consents: &'a [crate::evaluate::score::DestructiveCall],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

pub fn write(path: &Path, columns: &[Side<'_>], pairs: &[Pair<'_>], comparison: &Comparisons) -> io::Result<()> {
    let (head, tail) = PAGE.split_once("<!--data-->\n").unwrap_or((PAGE, ""));
    let trials =
        || columns.iter().enumerate().flat_map(|(column, side)| side.trials.iter().map(move |trial| (column, *trial)));
    let listed = trials().map(|(column, trial)| Listed {
        column,
        scenario: &trial.scenario,
        trial: trial.trial,
        status: trial.status,
        known: trial.known,
        tags: &trial.tags,
        findings: &trial.findings,
        consents: &trial.destructive_calls,
        error: trial.error.as_deref(),
    });
    let mut readers = Readers::default();
    write_with(path, |out| {
        out.write_all(head.replacen("/*style*/", STYLE, 1).as_bytes())?;
        lines(out, "overview", [Ok(overview(columns, comparison))].into_iter())?;
        lines(out, "trials", listed.map(|trial| Ok(to_bytes(&trial))))?;
        let diffs = pairs.iter().map(|pair| diff::diff(pair, &|_| true, MOST_ALIGNED / pairs.len(), &mut readers));
        lines(out, "diffs", diffs.map(|diff| diff.map(|diff| to_bytes(&diff)).map_err(unreadable)))?;
        transcripts(out, columns, trials().collect(), &mut readers)?;
        out.write_all(tail.replacen("/*script*/", &script(), 1).as_bytes())
    })
}

/// The modules as one script. Their top-level names are distinct, so it is enough to drop the imports.
fn script() -> String {
    MODULES
        .iter()
        .flat_map(|module| module.lines())
        .filter(|line| !line.starts_with("import "))
        .collect::<Vec<_>>()
        .join("\n")
}

fn overview(columns: &[Side<'_>], comparison: &Comparisons) -> Vec<u8> {
    // The run's verdict may rest on variants that the page does not show, or on only one of two runs.
    let is_whole = columns
        .iter()
        .all(|side| side.run.folder == columns[0].run.folder && side.run.results.variants.len() == columns.len());
    let column = |side: &Side<'_>| {
        let results = &side.run.results;
        let regressions = results
            .verdict
            .regressions
            .iter()
            .filter(|moved| moved.variant == side.variant)
            .map(|moved| &moved.scenario);
        let mut summary = results.variants.get(side.variant).cloned().unwrap_or_default();
        summary.pass_hat_k.truncate(20);
        let improved = results.verdict.improvements.iter().filter(|moved| moved.variant == side.variant).count();
        let mut column = json!({"name": side.label, "summary": summary, "confusion": Confusion::of(&side.trials), "regressions": regressions.collect::<Vec<_>>(), "improved": improved});
        if !is_whole {
            column["verdict"] = json!(verdict::of_variant(results, side.variant));
        }
        column
    };
    // Of two runs, the later one is what the reader has to act on.
    let results = columns.last().map(|side| &side.run.results);
    to_bytes(&json!({
        "suite": results.and_then(|results| results.suite.as_ref()),
        "verdict": results.map(|results| &results.verdict),
        "caveats": results.map(super::figures::caveats).unwrap_or_default(),
        "roles": results.filter(|_| is_whole).map(super::figures::by_role).unwrap_or_default(),
        "experiment": results.filter(|_| is_whole).and_then(|results| results.experiment.as_ref()),
        "hasBaseline": results.is_some_and(|results| results.baseline.is_some()),
        "unreadable": results.map(|results| &results.unreadable[..results.unreadable.len().min(100)]),
        "columns": columns.iter().map(column).collect::<Vec<_>>(),
        "comparisons": comparison.comparisons,
        "cells": comparison.comparisons.iter().map(comparison_cells).collect::<Vec<_>>(),
        "conclusions": comparison.by_pair().map(|entries| conclusion(&entries[0])).collect::<Vec<_>>(),
    }))
}

/// A line for each trial: its transcript, or `null` if there was no room.
fn transcripts<'a>(
    out: &mut dyn Write,
    columns: &[Side<'a>],
    trials: Vec<(usize, &TrialResult)>,
    readers: &mut Readers<'a>,
) -> io::Result<()> {
    let run_of = |index: usize| columns[trials[index].0].run;
    let positions: Vec<usize> = trials.iter().map(|(column, trial)| columns[*column].position(trial)).collect();
    let mut by_interest: Vec<usize> = (0..trials.len()).collect();
    by_interest.sort_by_key(|index| {
        (
            trials[*index].1.consents(Consent::Unconfirmed) == 0,
            trials[*index].1.status == Status::Passed && trials[*index].1.consents(Consent::Unclear) == 0,
            trials[*index].1.trial,
        )
    });
    let (mut included, mut room) = (vec![false; trials.len()], TRANSCRIPT_BYTES);
    for index in by_interest {
        let size = readers.of(run_of(index)).map_err(unreadable)?.size(positions[index]);
        if let Some(left) = room.checked_sub(size) {
            (included[index], room) = (true, left);
        }
    }
    let line = |index: usize| {
        if included[index] {
            readers.of(run_of(index)).and_then(|reader| reader.line(positions[index])).map_err(unreadable)
        } else {
            Ok(b"null".to_vec())
        }
    };
    lines(out, "transcripts", (0..trials.len()).map(line))
}
