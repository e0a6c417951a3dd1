//! `report.html`: one file that needs nothing else. The data is JSON in the page, and the script
//! only ever sets text, so nothing that a model wrote can become markup.

mod data;

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use data::{Listed, Overview};

use crate::base::input::Problem;
use crate::base::support::files::write_with;
use crate::base::support::json::to_bytes;
use crate::base::support::text::pattern;
use crate::evaluate::compare::Comparisons;
use crate::evaluate::compare::sides::{Pair, Side};
use crate::evaluate::diff;
use crate::evaluate::results::{Readers, Run};
use crate::evaluate::score::{Status, TrialResult};
use crate::evaluate::transcript::Consent;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("style.css");
/// Each comes after those that it imports.
const MODULES: [&str; 12] = [
    include_str!("address.js"),
    include_str!("dom.js"),
    include_str!("data.js"),
    include_str!("overview.js"),
    include_str!("comparison.js"),
    include_str!("prompt.js"),
    include_str!("grid.js"),
    include_str!("chat.js"),
    include_str!("experiment.js"),
    include_str!("difference.js"),
    include_str!("trial.js"),
    include_str!("main.js"),
];
/// Past this, a browser struggles. Failures get their room first.
const TRANSCRIPT_BYTES: u64 = 48 << 20;
const MOST_ALIGNED: usize = 2000;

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

pub fn write(path: &Path, columns: &[Side<'_>], pairs: &[Pair<'_>], comparison: &Comparisons) -> io::Result<()> {
    let (head, tail) = PAGE.split_once("<!--data-->\n").unwrap_or((PAGE, ""));
    let trials =
        || columns.iter().enumerate().flat_map(|(column, side)| side.trials.iter().map(move |trial| (column, *trial)));
    let listed = Listed::all(columns);
    let mut readers = Readers::default();
    write_with(path, |out| {
        out.write_all(head.replacen("/*style*/", STYLE, 1).as_bytes())?;
        lines(out, "overview", [Ok(to_bytes(&Overview::of(columns, comparison)))].into_iter())?;
        lines(out, "trials", listed.map(|trial| Ok(to_bytes(&trial))))?;
        let diffs = pairs.iter().map(|pair| diff::diff(pair, &|_| true, MOST_ALIGNED / pairs.len(), &mut readers));
        lines(out, "diffs", diffs.map(|diff| diff.map(|diff| to_bytes(&diff)).map_err(unreadable)))?;
        transcripts(out, columns, trials().collect(), &mut readers)?;
        out.write_all(tail.replacen("/*script*/", &script(), 1).as_bytes())
    })
}

/// The modules as one script. Their top-level names are distinct, so it is enough to drop the imports.
fn script() -> String {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^import [^;]*;\n"));
    IMPORT.replace_all(&MODULES.concat(), "").into_owned()
}

/// A line for each trial: its transcript, or `null` if there was no room. Then come the other lines that hold the prompts
/// of those.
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
    let mut included = vec![false; trials.len()];
    let mut room = TRANSCRIPT_BYTES;
    for index in by_interest {
        let size = readers.of(run_of(index)).map_err(unreadable)?.size(positions[index]);
        if let Some(left) = room.checked_sub(size) {
            included[index] = true;
            room = left;
        }
    }
    let place = |index: usize| (&run_of(index).folder, positions[index]);
    let mut present: HashSet<_> = (0..trials.len()).filter(|index| included[*index]).map(place).collect();
    let mut wanted: Vec<_> =
        (0..trials.len()).map(|index| included[index].then(|| (run_of(index), positions[index]))).collect();
    for index in (0..trials.len()).filter(|index| included[*index]) {
        let run = run_of(index);
        let first = readers.of(run).map_err(unreadable)?.first_use(&trials[index].1.setup);
        wanted.extend(first.filter(|first| present.insert((&run.folder, *first))).map(|first| Some((run, first))));
    }
    let line = |place: Option<(&'a Run, usize)>| match place {
        Some((run, position)) => readers.of(run).and_then(|reader| reader.line(position)).map_err(unreadable),
        None => Ok(b"null".to_vec()),
    };
    lines(out, "transcripts", wanted.into_iter().map(line))
}
