//! Lines two conversations up, step by step.

use serde::Serialize;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices_by_key};

use crate::base::support::json::same;
use crate::evaluate::score::{Finding, Status, TrialResult, call_behaviours};
use crate::evaluate::transcript::{Consent, Outcome, Transcript};

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line {
    Customer {
        text: String,
        #[serde(skip_serializing_if = "crate::base::support::is_default")]
        by_model: bool,
    },
    Agent {
        step: usize,
        text: String,
        /// The customer was not shown it.
        #[serde(skip_serializing_if = "crate::base::support::is_default")]
        internal: bool,
    },
    /// The agent's own gate asks about a call.
    Approval {
        step: usize,
        text: String,
    },
    Call {
        step: usize,
        tool: String,
        arguments: Value,
        outcome: Outcome,
        result: String,
        /// The scripted turn in which it came, from 1, and how many of that turn's answers had been spoken.
        turn: usize,
        #[serde(skip_serializing_if = "crate::base::support::is_default")]
        answers: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        consent: Option<Consent>,
        #[serde(skip)]
        identity: String,
    },
    End {
        status: Status,
        findings: Vec<Finding>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Same,
    /// Other words, or another result's text. No difference in behaviour.
    Reworded,
    Changed,
    Removed,
    Added,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub change: Change,
    pub a: Option<Line>,
    pub b: Option<Line>,
    /// For a changed call, the arguments that differ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Argument>,
    /// The first row at which behaviour differs.
    #[serde(skip_serializing_if = "crate::base::support::is_default")]
    pub diverges: bool,
    /// The same call got a different result on each side.
    #[serde(skip_serializing_if = "crate::base::support::is_default")]
    pub other_result: bool,
}

#[derive(Debug, Serialize)]
pub struct Argument {
    /// Dotted for a nested one.
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub a: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub b: Option<Value>,
}

impl Line {
    /// "turn 2, confirmed", for a call.
    pub fn timing(&self) -> Option<String> {
        let Self::Call { turn, answers, consent, .. } = self else { return None };
        let after = if *answers > 0 {
            format!(" after {}", crate::base::support::text::count(*answers, "answer"))
        } else {
            String::new()
        };
        Some(format!("turn {turn}{after}{}", consent.map(|consent| format!(", {consent}")).unwrap_or_default()))
    }
    /// Lines with equal keys can be paired. With `strict`, calls need the same arguments and customers the same words.
    fn key(&self, strict: bool) -> (u8, &str) {
        match self {
            Self::Customer { text, .. } => (0, if strict { text } else { "" }),
            Self::Agent { .. } => (1, ""),
            Self::Call { identity, tool, .. } => (2, if strict { identity } else { tool }),
            Self::End { .. } => (3, ""),
            Self::Approval { text, .. } => (4, if strict { text } else { "" }),
        }
    }
}

fn lines((transcript, result): (&Transcript, &TrialResult)) -> Vec<Line> {
    let mut behaviours = call_behaviours(transcript).into_iter();
    let mut lines = Vec::new();
    let mut step = 0;
    for turn in transcript.turns.iter().filter(|turn| !turn.skipped) {
        lines.push(Line::Customer { text: turn.user.clone(), by_model: turn.by_model });
        for reply in &turn.steps {
            step += 1;
            for approval in &reply.approvals {
                lines.push(Line::Approval {
                    step,
                    text: format!("{} {} → {}", approval.tool, approval.arguments, approval.answer()),
                });
            }
            if !reply.text.trim().is_empty() && !reply.side_call {
                lines.push(Line::Agent { step, text: reply.text.trim().to_owned(), internal: reply.internal });
            }
            lines.extend(reply.calls.iter().zip(&mut behaviours).map(|(call, behaviour)| Line::Call {
                step,
                tool: call.tool.clone(),
                arguments: call.arguments.clone(),
                outcome: call.outcome,
                result: call.result.clone(),
                turn: behaviour.turn.0,
                answers: behaviour.turn.1,
                consent: behaviour.consent,
                identity: behaviour.identity,
            }));
        }
    }
    lines.push(Line::End { status: result.status, findings: result.faults().into_iter().cloned().collect() });
    lines
}

pub fn align(a: (&Transcript, &TrialResult), b: (&Transcript, &TrialResult)) -> Vec<Row> {
    let mut rows = Vec::new();
    pair_up(&lines(a), &lines(b), true, &mut rows);
    let is_behaviour = |row: &&mut Row| {
        !matches!(row.change, Change::Same | Change::Reworded)
            && row.a.iter().chain(&row.b).any(|line| matches!(line, Line::Call { .. } | Line::End { .. }))
    };
    if a.1.conduct() != b.1.conduct()
        && let Some(row) = rows.iter_mut().find(is_behaviour)
    {
        row.diverges = true;
    }
    rows
}

/// First by exact calls; then, in the stretches between, by tool.
fn pair_up(a: &[Line], b: &[Line], strict: bool, rows: &mut Vec<Row>) {
    let of_a: Vec<&Line> = a.iter().collect();
    let of_b: Vec<&Line> = b.iter().collect();
    for operation in capture_diff_slices_by_key(Algorithm::Myers, &of_a, &of_b, |line| line.key(strict)) {
        let (tag, in_a, in_b) = operation.as_tag_tuple();
        let a = &a[in_a];
        let b = &b[in_b];
        let row = |change: Change, a: Option<&Line>, b: Option<&Line>| Row {
            change,
            a: a.cloned(),
            b: b.cloned(),
            arguments: Vec::new(),
            diverges: false,
            other_result: matches!(
                (a, b),
                (Some(Line::Call { identity, result, .. }), Some(Line::Call { identity: meaning, result: told, .. })) if identity == meaning && result != told
            ),
        };
        match tag {
            DiffTag::Equal => rows.extend(a.iter().zip(b).map(|(a, b)| {
                let (change, arguments) = contrast(a, b);
                Row { arguments, ..row(change, Some(a), Some(b)) }
            })),
            DiffTag::Replace if strict => pair_up(a, b, false, rows),
            _ => {
                rows.extend(a.iter().map(|line| row(Change::Removed, Some(line), None)));
                rows.extend(b.iter().map(|line| row(Change::Added, None, Some(line))));
            }
        }
    }
}

fn contrast(a: &Line, b: &Line) -> (Change, Vec<Argument>) {
    let mut differing = Vec::new();
    let (acts_alike, reads_alike) = match (a, b) {
        (Line::Customer { text: a, .. }, Line::Customer { text: b, .. })
        | (Line::Agent { text: a, .. }, Line::Agent { text: b, .. }) => (true, a == b),
        (Line::Approval { text: a, .. }, Line::Approval { text: b, .. }) => (a == b, true),
        (Line::End { status: a, findings: of_a }, Line::End { status: b, findings: of_b }) => (a == b, of_a == of_b),
        (
            Line::Call { arguments, outcome, result, identity, .. },
            Line::Call { arguments: other, outcome: ended, result: told, identity: meaning, .. },
        ) => {
            if identity != meaning {
                by_key("", Some(arguments), Some(other), &mut differing);
            }
            (identity == meaning && outcome == ended && a.timing() == b.timing(), result == told)
        }
        _ => (false, false),
    };
    let change = if !acts_alike {
        Change::Changed
    } else if reads_alike {
        Change::Same
    } else {
        Change::Reworded
    };
    (change, differing)
}

fn by_key(path: &str, a: Option<&Value>, b: Option<&Value>, found: &mut Vec<Argument>) {
    match (a, b) {
        (Some(Value::Object(a)), Some(Value::Object(b))) => {
            for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))) {
                by_key(
                    &if path.is_empty() { key.clone() } else { format!("{path}.{key}") },
                    a.get(key),
                    b.get(key),
                    found,
                );
            }
        }
        (Some(a), Some(b)) if same(a, b) => {}
        _ => found.push(Argument {
            key: if path.is_empty() { "arguments" } else { path }.to_owned(),
            a: a.cloned(),
            b: b.cloned(),
        }),
    }
}
