//! What an experiment or an audit found, in words and a table, for the terminal and the page alike.

use super::figures::{p_value, percent, points, span};
use crate::app::audit::Audit;
use crate::app::experiment::ablate::{self, Ablation, Finding};
use crate::app::experiment::generate::Generation;
use crate::app::experiment::optimize::Optimization;
use crate::base::support::text::{count, some_of};
use crate::evaluate::compare::Conclusion;
use crate::evaluate::results::Experiment;

fn heads<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(str::to_owned).into()
}

pub fn cut_short(name: &str, cause: &str) -> Experiment {
    Experiment {
        title: format!("Incomplete: {name} has no result"),
        notes: vec![cause.to_owned()],
        ..Experiment::default()
    }
}

pub fn ablation(found: &Ablation) -> Experiment {
    let with = |verdict: ablate::Importance| found.parts.iter().filter(move |part| part.verdict == verdict);
    let [needed, harmful, open] =
        [ablate::Importance::Needed, ablate::Importance::Harmful, ablate::Importance::Inconclusive]
            .map(|verdict| with(verdict).count());
    let mut notes = vec![format!(
        "With every sentence, {} of {} pass. The change is that of leaving a sentence out, in points.",
        percent(found.pass_rate),
        count(found.scenarios, "scenario")
    )];
    if let Some((together, interval)) =
        found.together.as_ref().and_then(|together| together.interval.map(|interval| (together, interval)))
    {
        let tokens: usize = with(ablate::Importance::Inconclusive).map(|part| part.tokens).sum();
        let change = format!("{} points ({})", together.difference.map_or(String::new(), points), span(interval));
        notes.push(match together.verdict {
            Conclusion::Worse => format!("Do not drop the {open} inconclusive sentences together: that changes the pass rate by {change}. Some cover for each other, or each does a little."),
            Conclusion::Better => format!("Without all {open} inconclusive sentences, about {tokens} tokens, the pass rate is better: {change}."),
            Conclusion::Inconclusive => format!("Without all {open} inconclusive sentences, about {tokens} tokens, it changes by {change}. Inconclusive does not mean useless: they may matter where no scenario looks."),
        });
    }
    if found.parts.iter().any(|part| !part.alone) {
        notes.push("A sentence without a p was left out only among others, and did not stand out.".into());
    }
    notes.extend(found.notes.iter().cloned());
    let mut parts: Vec<(usize, &Finding)> = found.parts.iter().enumerate().collect();
    parts.sort_by_key(|(_, part)| (part.verdict, !part.alone));
    let row = |(position, part): (usize, &Finding)| {
        let p = if part.alone { p_value(part.p_adjusted) } else { "–".into() };
        let sentence = format!("{}: {}", part.target, part.text);
        vec![
            (position + 1).to_string(),
            part.verdict.to_string(),
            points(part.difference),
            span(part.interval),
            p,
            part.tokens.to_string(),
            sentence,
        ]
    };
    Experiment {
        title: format!("Of {}, {needed} needed and {harmful} harmful", count(found.parts.len(), "sentence")),
        notes,
        heads: heads(["no.", "verdict", "change", "95% interval", "p", "tokens", "sentence"]),
        rows: parts.into_iter().map(row).collect(),
        ..Experiment::default()
    }
}

pub fn optimization(found: &Optimization, snippet: Option<String>) -> Experiment {
    let sealed = &found.sealed;
    let effect = &found.sealed.effect;
    let scenarios = count(sealed.scenarios.len() - sealed.unjudged.len(), "sealed scenario");
    let mut notes = Vec::new();
    let title = match (effect.difference.zip(effect.interval), sealed.pass_rates) {
        (Some((difference, interval)), Some([before, after])) => {
            let [old, new] = [0, 1].map(|side| found.tokens.values().map(|sizes| sizes[side]).sum::<usize>());
            notes.push(format!(
                "On {scenarios} the pass rate went from {} to {}: {} points (95% interval {}, p {}). The descriptions that changed went from about {old} tokens to {new}.",
                percent(Some(before)),
                percent(Some(after)),
                points(difference),
                span(interval),
                p_value(effect.p),
            ));
            match effect.verdict {
                Conclusion::Better => format!("Better, by {:.0} points", difference * 100.0),
                Conclusion::Worse => "Worse: keep the descriptions as they are".to_owned(),
                Conclusion::Inconclusive => "Inconclusive: the new descriptions may differ by chance alone".to_owned(),
            }
        }
        _ => {
            notes.push(format!("The {scenarios} were not run."));
            "Inconclusive: nothing beat the descriptions as they are".to_owned()
        }
    };
    if !sealed.unconfirmed.is_empty() {
        notes.push(format!("They add an unconfirmed call in {}.", some_of(&sealed.unconfirmed, 5)));
    }
    if !sealed.grave.is_empty() {
        notes.push(format!("They add a forbidden call or a wrong write in {}.", some_of(&sealed.grave, 5)));
    }
    if !sealed.unjudged.is_empty() {
        notes.push(format!("Left out, for want of a verdict on one side: {}.", some_of(&sealed.unjudged, 5)));
    }
    if !found.candidates.is_empty() {
        notes.push(format!("The writer learned from {} others. The table has each change on the {} to choose by, which flatters the chosen one.", found.learned_from, found.chosen_by));
    }
    notes.extend(found.notes.iter().cloned());
    let row = |(position, attempt): (usize, &crate::app::experiment::optimize::Attempt)| {
        let fate = attempt
            .dropped
            .as_ref()
            .map_or(if attempt.chosen { "chosen" } else { "kept" }.to_owned(), |flaw| format!("dropped: {flaw}"));
        let fate = if attempt.is_repair { format!("a repair of {position}, {fate}") } else { fate };
        let tools = some_of(attempt.describe.keys(), 4);
        vec![
            (position + 1).to_string(),
            attempt.difference.map_or("–".into(), points),
            if tools.is_empty() { fate } else { format!("{fate} ({tools})") },
        ]
    };
    Experiment {
        title,
        notes,
        heads: heads(["candidate", "change", "fate"]),
        rows: found.candidates.iter().enumerate().map(row).collect(),
        snippet: snippet.unwrap_or_default(),
        ..Experiment::default()
    }
}

pub fn generation(found: &Generation, out: &str) -> Experiment {
    let dropped: Vec<String> = found.dropped.iter().map(|(reason, number)| format!("{number} {reason}")).collect();
    let mut notes = vec![format!("Dropped: {}.", if dropped.is_empty() { "none".into() } else { dropped.join(", ") })];
    if !found.kept.is_empty() {
        notes.push("Each can be passed, and fails a bad agent. That the expected tool fits the words is the writer's opinion: read them.".into());
    }
    notes.extend(found.notes.iter().cloned());
    let kept = found.kept.iter().map(|kept| vec![kept.file.clone(), kept.message.clone()]);
    Experiment {
        title: format!(
            "{} in {out}, of {}",
            count(found.kept.len(), "scenario"),
            count(found.kept.len() + found.drafts_dropped.len(), "draft")
        ),
        notes,
        heads: heads(["file", "the customer says"]),
        rows: kept
            .chain(
                found
                    .drafts_dropped
                    .iter()
                    .map(|draft| vec![format!("dropped: {}", draft.reason), draft.message.clone()]),
            )
            .collect(),
        ..Experiment::default()
    }
}

pub fn audit(audit: &Audit) -> Experiment {
    let holes =
        audit.scenarios.iter().flat_map(|scenario| scenario.survivors.iter().map(move |survivor| (scenario, survivor)));
    let mut rows: Vec<Vec<String>> = holes
        .map(|(scenario, hole)| {
            vec![
                scenario.scenario.clone(),
                format!("An agent that {} passes.", hole.description),
                format!("{}: {}", hole.place, hole.suggestion),
            ]
        })
        .collect();
    rows.extend(audit.scenarios.iter().filter_map(|scenario| {
        Some(vec![scenario.scenario.clone(), format!("Not audited: {}", scenario.not_audited.as_ref()?), String::new()])
    }));
    let caught = count(audit.scenarios.iter().map(|scenario| scenario.caught).sum(), "spoiled agent");
    let title = match (audit.holes(), audit.not_audited()) {
        (0, 0) => "Audit: no holes".to_owned(),
        (0, left) => format!("Audit: {} not audited", count(left, "scenario")),
        (holes, _) => format!("Audit: {}", count(holes, "hole")),
    };
    let mut notes = vec![format!("{caught} caught in {}.", count(audit.scenarios.len(), "scenario"))];
    if audit.holes() > 0 {
        notes.push("Each trial below is a scripted bad agent that passes, and should not.".to_owned());
    }
    Experiment {
        title,
        notes,
        heads: heads(["scenario", "hole", "to close it"]),
        rows,
        is_audit: true,
        ..Experiment::default()
    }
}
