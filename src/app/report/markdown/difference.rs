//! A diff as a pull request's comment: the edit, the verdict, and the changed conversations, folded.

use super::text::{diff_block, name, name_in_html, plain};
use super::{MOST_ITEMS, comparisons, errors, headline, new_failures};
use crate::app::report::{figures, terminal};
use crate::base::support::text::{count, inert, some_of};
use crate::evaluate::compare::Comparisons;
use crate::evaluate::diff::{Diff, Kind, ScenarioDiff};
use crate::evaluate::results::Results;
use crate::evaluate::transcript::edits::{Edit, Words, marked_up};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
/// For the line that counts what had no room.
const RESERVE: usize = 200;
const EDIT_BYTES: usize = 1_200;
const CONVERSATION_BYTES: usize = 5_000;

/// The later run is the one that the reader has to act on.
pub fn difference(
    diffs: &[Diff],
    comparison: &Comparisons,
    [earlier, later]: [&Results; 2],
    are_tests_edited: bool,
) -> String {
    let mut parts = vec![headline(later, figures::reasons(later), are_tests_edited)];
    if let Some((message, trials)) = figures::errors(earlier).first() {
        parts.push(format!(
            "⚠️ **The comparison is incomplete.** The earlier side has {} in error: {}\n",
            count(trials.len(), "trial"),
            plain(message, 300)
        ));
    }
    parts.push(errors(later));
    parts.extend(diffs.iter().map(edits));
    parts.push(comparisons(comparison));
    parts.extend(new_failures(later));
    parts.extend(figures::caveats(later).iter().map(|caveat| format!("{}\n", plain(caveat, 400))));
    for diff in diffs {
        parts.push(tally(diff));
        parts.extend(diff.scenarios.iter().filter(|scenario| !scenario.rows.is_empty()).map(conversation));
    }
    parts.retain(|part| !part.is_empty());
    let mut text = String::new();
    for (position, part) in parts.iter().enumerate() {
        if text.len() + part.len() + RESERVE > MOST_BYTES {
            return text
                + &format!(
                    "And {} more, for which a comment has no room. `harness diff` shows them all.\n",
                    parts.len() - position
                );
        }
        text += part;
        text.push('\n');
    }
    text
}

pub(super) fn edits(diff: &Diff) -> String {
    let mut text = format!("### What was changed from {} to {}\n\n", name(&diff.a), name(&diff.b));
    if diff.edits.is_empty() {
        text += "Nothing in the prompt, tools, model or rules.\n";
    }
    let shown: Vec<String> = diff.edits.iter().take(MOST_ITEMS).map(edit).collect();
    text += &shown.join("\n");
    if diff.edits.len() > MOST_ITEMS {
        text += &format!("\nAnd {}.\n", count(diff.edits.len() - MOST_ITEMS, "other edit"));
    }
    text
}

/// The old text above the new, both without their long unchanged stretches.
fn edit(edit: &Edit) -> String {
    let side = |sign: char| -> Vec<String> {
        let text = marked_up(&edit.words, |part, marked| match (part, sign) {
            (Words::Kept(_), _) => marked,
            (Words::Removed(text), '-') | (Words::Added(text), '+') => text.clone(),
            _ => String::new(),
        });
        let lines =
            textwrap::wrap(inert(text.trim()).as_ref(), 100).into_iter().map(|line| format!("{sign} {line}")).collect();
        if text.trim().is_empty() { Vec::new() } else { lines }
    };
    let what: String = edit
        .what
        .split('`')
        .enumerate()
        .map(|(position, part)| if position % 2 == 0 { plain_keeping_spaces(part) } else { name(part) })
        .collect();
    let lines = [side('-'), side('+')].concat();
    if lines.is_empty() {
        format!("Changed: {what}.\n")
    } else {
        format!("In {what}:\n\n{}", diff_block(&lines, EDIT_BYTES))
    }
}

fn plain_keeping_spaces(text: &str) -> String {
    text.split(' ').take(20).map(|word| plain(word, 100)).collect::<Vec<_>>().join(" ")
}

fn tally(diff: &Diff) -> String {
    let mut text = format!("### What it did\n\n{}.\n", figures::changes(diff));
    let lists = [
        (format!("Only in {}", name(&diff.a)), &diff.only_in_a),
        (format!("Only in {}", name(&diff.b)), &diff.only_in_b),
        (format!("Not compared, errors in {}", name(&diff.a)), &diff.errored_in_a),
        (format!("Not compared, errors in {}", name(&diff.b)), &diff.errored_in_b),
    ];
    for (title, scenarios) in lists.iter().filter(|(_, scenarios)| !scenarios.is_empty()) {
        text += &format!("\n{title}: {}.\n", some_of(scenarios.iter().map(|scenario| name(scenario)), 10));
    }
    text
}

fn conversation(changed: &ScenarioDiff) -> String {
    let mark = match changed.kind {
        Kind::NewlyFailing => "❌",
        Kind::NewlyPassing => "✅",
        Kind::Changed => "🔀",
        Kind::Reworded => "💬",
    };
    format!(
        "<details><summary>{mark} {}: {}</summary>\n\n{}\n</details>\n",
        name_in_html(&changed.scenario),
        changed.kind.to_string().to_lowercase(),
        diff_block(&terminal::aligned_lines(changed), CONVERSATION_BYTES)
    )
}
