//! Has a person label some of a run's verdicts blind, and holds the judge against the labels.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;

use super::Error;
use super::new_files::write_new;
use crate::base::input::{Problem, Problems};
use crate::base::language::lists::{NO_CELLS, YES_CELLS};
use crate::base::support::files::{folder_of, shown};
use crate::base::support::json::{as_text, fingerprint, items, text};
use crate::base::support::text::inert;
use crate::engine::judge::{Matter, calibration};
use crate::engine::suite::read_table;
use crate::evaluate::results::{Calibration, Run};
use crate::evaluate::transcript::{Judgement, Ruling};

/// A distinct question to the judge, with each judge's answer. Several trials may share it.
struct Item {
    scenario: String,
    question: Value,
    verdicts: IndexMap<String, Judgement>,
}

pub struct Measured {
    pub judge: String,
    pub calibration: Calibration,
    pub unsure: usize,
    /// Each with its scenario.
    pub mistakes: Vec<(String, Judgement)>,
    pub saved: Option<PathBuf>,
}

/// Keyed by a hash of the question, so that labels apply to any judge. Sorting by the hash also shuffles them.
fn items_of(run: &Run) -> Result<IndexMap<String, Item>, Problem> {
    let mut transcripts = run.transcripts()?;
    let mut found = IndexMap::new();
    for (position, _) in run.results.trials.iter().enumerate().filter(|(_, trial)| !trial.verdicts.is_empty()) {
        let transcript = transcripts.get(position)?;
        for judgement in &transcript.verdicts {
            let question = Matter::of(judgement).question(&transcript);
            // The letter keeps a spreadsheet from reading it as a number.
            let item = found.entry(format!("v{}", &fingerprint(&question)[..12]));
            let item = item.or_insert_with(|| Item {
                scenario: transcript.scenario.clone(),
                question,
                verdicts: IndexMap::new(),
            });
            item.verdicts.entry(judgement.judge.clone()).or_insert_with(|| judgement.clone());
        }
    }
    if found.is_empty() {
        return Err(Problem::new(
            format!("{} has no verdict of a judge", shown(&run.folder)),
            "run a suite with `criteria` or `honest` first",
        ));
    }
    found.sort_keys();
    Ok(found)
}

fn readable(question: &Value) -> String {
    let line = |event: &Value| {
        let parts = event.as_object().into_iter().flatten().map(|(who, what)| format!("{who}: {}", as_text(what)));
        parts.collect::<Vec<_>>().join("\n")
    };
    let background = question.get("agent_instructions").map(|words| format!("(instructions) {}", text(words)));
    let earlier = items(&question["earlier"]).iter().map(|event| format!("(earlier) {}", line(event)));
    background
        .into_iter()
        .chain(earlier)
        .chain(items(&question["conversation"]).iter().map(line))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Returns how many rows it wrote, and how many there were to choose from.
pub fn sample(run: &Run, size: usize, out: &Path) -> Result<(usize, usize), Error> {
    let items = items_of(run)?;
    // The byte-order mark makes Excel read it as UTF-8.
    let mut sheet = csv::Writer::from_writer(Vec::from("\u{feff}"));
    let cell = |text: &str| {
        format!("{}{}", if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" }, inert(text))
    };
    sheet.write_record(["id", "criterion", "conversation", "label"]).map_err(std::io::Error::from)?;
    for (id, Item { question, .. }) in items.iter().take(size) {
        sheet
            .write_record([id, &cell(text(&question["criterion"])), &cell(&readable(question)), ""])
            .map_err(std::io::Error::from)?;
    }
    let content = String::from_utf8_lossy(&sheet.into_inner().map_err(|failed| failed.into_error())?).into_owned();
    write_new(folder_of(out), &[(out.file_name().unwrap_or_default().to_string_lossy().into_owned(), content)])?;
    Ok((size.min(items.len()), items.len()))
}

/// Whether each labelled criterion holds. Also returns how many rows have no label.
fn read_labels(path: &Path, items: &IndexMap<String, Item>) -> Result<(IndexMap<String, bool>, usize), Problems> {
    let mut problems = Problems::default();
    let mut labels = IndexMap::new();
    let mut unlabelled = 0;
    let (rows, at) = read_table(path, &mut problems)?;
    for (index, row) in crate::base::support::json::items(&rows).iter().enumerate() {
        let label = row.as_object().into_iter().flatten().find(|(column, _)| column.eq_ignore_ascii_case("label"));
        let id = as_text(&row["id"]);
        let at = at.item(index);
        let holds = match label.map(|(_, label)| as_text(label).to_lowercase()).as_deref() {
            Some("holds" | "pass") => true,
            Some(cell) if YES_CELLS.contains(&cell) => true,
            Some("fails" | "fail") => false,
            Some(cell) if NO_CELLS.contains(&cell) => false,
            None | Some("unsure" | "?") => {
                unlabelled += 1;
                continue;
            }
            Some(other) => {
                problems.push(at.problem(format!("`{other}` is no label"), "write holds or fails, or leave it empty"));
                continue;
            }
        };
        if !items.contains_key(&id) {
            problems.push(
                at.problem(format!("the run has no verdict `{id}`"), "give the run that the sample was drawn from"),
            );
        } else if labels.insert(id, holds) == Some(!holds) {
            problems.push(at.problem("this row is labelled both ways", "keep one of the two"));
        }
    }
    if labels.is_empty() && problems.is_empty() {
        problems.push(Problem::new("no row has a label", "write holds or fails in the column `label`").in_file(path));
    }
    problems.or((labels, unlabelled))
}

/// Measures each judge, and saves its figures if both `holds` and `fails` were labelled. Also counts the unlabelled
/// rows.
pub fn measure(run: &mut Run, labels: &Path) -> Result<(Vec<Measured>, usize), Error> {
    let items = items_of(run)?;
    let (labels, unlabelled) = read_labels(labels, &items)?;
    let mut judges: IndexMap<&String, Measured> = IndexMap::new();
    for (id, holds) in &labels {
        for (judge, judgement) in &items[id].verdicts {
            let new = || Measured {
                judge: judge.clone(),
                calibration: Calibration::default(),
                unsure: 0,
                mistakes: Vec::new(),
                saved: None,
            };
            let measured = judges.entry(judge).or_insert_with(new);
            let is_wrong = (judgement.verdict == Ruling::Holds) != *holds;
            let Calibration { misses, false_alarms } = &mut measured.calibration;
            let tally = if *holds { false_alarms } else { misses };
            tally.count(is_wrong);
            measured.unsure += usize::from(judgement.verdict == Ruling::Unsure);
            if is_wrong {
                measured.mistakes.push((items[id].scenario.clone(), judgement.clone()));
            }
        }
    }
    for used in &mut run.results.judges {
        let has_both_labels = |measured: &&mut Measured| {
            measured.calibration.misses.total > 0 && measured.calibration.false_alarms.total > 0
        };
        if let Some(measured) = judges.get_mut(&used.model).filter(has_both_labels) {
            measured.saved =
                Some(calibration::save(used.recordings.as_ref(), &used.id, &used.model, measured.calibration)?);
            used.calibration = Some(measured.calibration);
        }
    }
    run.save()?;
    Ok((judges.into_values().collect(), unlabelled))
}
