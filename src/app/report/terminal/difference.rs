//! A diff: the edit, then each conversation that it changed.

use anstyle::Style;

use super::{BOLD, DIM, GREEN, PLAIN, Page, RED, WIDTH, YELLOW};
use crate::base::support::json::brief;
use crate::base::support::text::{count, inert, one_line, some_of};
use crate::evaluate::diff::{Change, Diff, Kind, Line, Row, ScenarioDiff};
use crate::evaluate::transcript::edits::{Words, marked_up};

/// Scenarios that only changed their wording are listed; `reworded_too` shows them in full.
pub fn difference(diff: &Diff, reworded_too: bool) -> String {
    let mut page = Page::default();
    page.line(RED.bold(), format!("- {}", diff.a));
    page.line(GREEN.bold(), format!("+ {}", diff.b));
    edits(&mut page, diff);

    let of_kind = |kind: Kind| diff.scenarios.iter().filter(move |scenario| scenario.kind == kind);
    page.end();
    page.put(BOLD, "What it did: ").line(PLAIN, crate::app::report::figures::changes(diff));
    if !diff.other_results.is_empty() {
        let lead = "The same call got different tool results on the two sides, which may explain what follows it, in";
        page.wrapped(0, YELLOW, &format!("{lead} {}", some_of(&diff.other_results, 8)));
    }
    // A few can be read; dozens would bury the changes in behaviour.
    let reworded_too = reworded_too || diff.scenarios.len() <= 3;
    for changed in diff.scenarios.iter().filter(|changed| reworded_too || changed.kind != Kind::Reworded) {
        scenario(&mut page, changed);
    }

    let reworded: Vec<String> = if reworded_too {
        Vec::new()
    } else {
        of_kind(Kind::Reworded).map(|scenario| scenario.scenario.clone()).collect()
    };
    let lists = [
        ("Same behaviour in other words (--filter shows them)".to_owned(), &reworded),
        (format!("Only in {}", diff.a), &diff.only_in_a),
        (format!("Only in {}", diff.b), &diff.only_in_b),
        (format!("Not compared, errors in {}", diff.a), &diff.errored_in_a),
        (format!("Not compared, errors in {}", diff.b), &diff.errored_in_b),
    ];
    for (title, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        page.end();
        page.line(DIM, format!("{title}:"));
        page.item(PLAIN, "  ", &some_of(items.iter(), 12));
    }
    page.finish()
}

fn edits(page: &mut Page, diff: &Diff) {
    page.end();
    page.put(BOLD, "What was changed:")
        .line(PLAIN, if diff.edits.is_empty() { " nothing in the prompt, tools, model or rules" } else { "" });
    for edit in &diff.edits {
        page.line(PLAIN, format!("  {}", edit.what));
        let painted = marked_up(&edit.words, |part, text| {
            let style = match part {
                Words::Kept(_) => PLAIN,
                Words::Removed(_) => RED,
                Words::Added(_) => GREEN,
            };
            // Word by word, so that no colour is left open at the end of a wrapped line.
            let paint = |word: &str| format!("{style}{}{style:#}{}", word.trim_end(), &word[word.trim_end().len()..]);
            inert(&text).split_inclusive(char::is_whitespace).map(paint).collect()
        });
        if painted.is_empty() {
            continue;
        }
        let options = textwrap::Options::new(WIDTH - 4).word_splitter(textwrap::WordSplitter::NoHyphenation);
        for line in textwrap::wrap(&painted, options) {
            page.0 += &format!("    {line}\n");
        }
    }
}

fn scenario(page: &mut Page, changed: &ScenarioDiff) {
    let style = match changed.kind {
        Kind::NewlyFailing => RED,
        Kind::NewlyPassing => GREEN,
        Kind::Changed | Kind::Reworded => YELLOW,
    };
    page.end();
    page.put(style.bold(), changed.kind.to_string().to_uppercase()).line(BOLD, format!(" {}", changed.scenario));
    conversations(page, changed);
}

/// Without colours, and with each line's sign in its first column.
pub fn aligned_lines(changed: &ScenarioDiff) -> Vec<String> {
    let mut page = Page::default();
    conversations(&mut page, changed);
    let mut sign = ' ';
    let signed = |line: &str| {
        // A wrapped line goes on under the sign of its first.
        if line.chars().take(16).any(|c| c != ' ') {
            sign = line.chars().nth(2).filter(|c| "+-".contains(*c)).unwrap_or(' ');
        }
        let rest = line.get(2..).unwrap_or_default();
        format!("{sign}{}", rest.strip_prefix(['+', '-', ' ']).unwrap_or(rest))
    };
    anstream::adapter::strip_str(&page.finish()).to_string().lines().map(signed).collect()
}

fn conversations(page: &mut Page, changed: &ScenarioDiff) {
    let a = &changed.a;
    let b = &changed.b;
    if a.trials.max(b.trials) > 1 {
        let noise = if changed.may_be_noise { "; the sides overlap, so this may be noise" } else { "" };
        let shown = format!("shown: trial {} ({} alike) and trial {} ({} alike)", a.trial, a.alike, b.trial, b.alike);
        page.put(PLAIN, "  ").wrapped(
            2,
            DIM,
            &format!("passes {}/{} → {}/{}; {shown}{noise}", a.passes, a.trials, b.passes, b.trials),
        );
    }
    for stretch in changed.rows.chunk_by(|a, b| a.change == Change::Same && b.change == Change::Same) {
        match stretch {
            [first, folded @ .., last] if folded.len() > 1 => {
                aligned(page, first);
                page.line(DIM, format!("     … {} the same", count(folded.len(), "line")));
                aligned(page, last);
            }
            rows => {
                for row in rows {
                    aligned(page, row);
                }
            }
        }
    }
}

fn aligned(page: &mut Page, row: &Row) {
    if row.diverges {
        page.line(YELLOW.bold(), "  ▼ first divergence");
    }
    let as_result = |line: &Line| match line {
        Line::Call { result, .. } => format!("    result   {}", one_line(result, 170)),
        _ => String::new(),
    };
    match (row.change, &row.a, &row.b) {
        (Change::Same, Some(line), _) => show(page, ' ', DIM, line),
        (
            Change::Changed | Change::Reworded,
            Some(a @ Line::Call { outcome: before, .. }),
            Some(b @ Line::Call { outcome: after, tool, step, .. }),
        ) => {
            let outcome = if before == after { after.to_string() } else { format!("{before}, now {after}") };
            match row.change {
                Change::Reworded => show(page, ' ', DIM, b),
                _ => page.line(YELLOW, format!("  ~ {step:>2} call     {tool} → {outcome}")),
            }
            for argument in &row.arguments {
                let [before, after] =
                    [&argument.a, &argument.b].map(|value| value.as_ref().map_or("(absent)".into(), brief));
                page.put(PLAIN, format!("{:16}{}: ", "", argument.key))
                    .put(RED, before)
                    .put(PLAIN, " → ")
                    .line(GREEN, after);
            }
            if let Some((before, after)) = a.timing().zip(b.timing()).filter(|(before, after)| before != after) {
                page.put(PLAIN, " ".repeat(16)).put(RED, before).put(PLAIN, " → ").line(GREEN, after);
            }
            if row.arguments.is_empty() && as_result(a) != as_result(b) {
                page.put(RED, "  -").wrapped(16, DIM, &as_result(a));
                page.put(GREEN, "  +").wrapped(16, DIM, &as_result(b));
            }
        }
        (change, a, b) => {
            let soften = |style: Style| if change == Change::Reworded { style.dimmed() } else { style };
            if let Some(line) = a {
                show(page, '-', soften(RED), line);
            }
            if let Some(line) = b {
                show(page, '+', soften(GREEN), line);
            }
        }
    }
}

fn show(page: &mut Page, sign: char, style: Style, line: &Line) {
    let (step, who, text) = match line {
        Line::Customer { text, .. } => (None, "customer".into(), one_line(text, 250)),
        Line::Agent { step, text, internal } => {
            (Some(step), if *internal { "model" } else { "agent" }.into(), one_line(text, 250))
        }
        Line::Approval { step, text } => (Some(step), "approval".into(), one_line(text, 250)),
        Line::Call { step, tool, arguments, outcome, .. } => {
            (Some(step), "call".into(), format!("{tool} {} → {outcome}", brief(arguments)))
        }
        Line::End { status, findings } => {
            let first =
                findings.first().map(|finding| format!("{}: {}", finding.kind, one_line(&finding.message, 200)));
            let kinds: indexmap::IndexSet<_> = findings.iter().map(|finding| finding.kind).collect();
            let rest = kinds.iter().skip(1).map(ToString::to_string);
            (None, status.to_string(), some_of(first.into_iter().chain(rest), 4))
        }
    };
    let lead = format!("  {sign} {:>2} {who:<9}", step.map(ToString::to_string).unwrap_or_default());
    page.put(style, if text.is_empty() { lead.trim_end() } else { &lead }).wrapped(16, style, &text);
}
