//! What an experiment or an audit found, in words and a table, for the terminal and the page alike.

use super::figures::{p_value, percent, points, span};
use crate::app::audit::Audit;
use crate::app::experiment::ablate::{self, Ablation, Finding};
use crate::app::experiment::generate::Generation;
use crate::app::experiment::optimize::Optimization;
use crate::base::support::text::{count, some_of};
use crate::evaluate::compare::Conclusion;
use crate::evaluate::results::{Exhibit, Experiment};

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
        next: match (harmful, needed) {
            (1.., _) => {
                "Remove or reword the harmful sentences in a variant, and compare it with `harness run --all-variants`."
            }
            (0, 1..) => "Keep the needed sentences. Before you drop another, add a scenario for what it is about.",
            (0, 0) => "No sentence stood out. Add scenarios with `harness generate`, or give more --trials.",
        }
        .to_owned(),
        ..Experiment::default()
    }
}

pub fn optimization(found: &Optimization, snippet: Option<String>) -> Experiment {
    let sealed = &found.sealed;
    let effect = &found.sealed.effect;
    let scenarios = count(sealed.scenarios.len() - sealed.unjudged.len(), "held-out scenario");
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
            notes.push(format!("The {scenarios} were not run, since no candidate got that far."));
            match found
                .candidates
                .iter()
                .filter(|attempt| attempt.dropped.is_some() && attempt.difference > Some(0.0))
                .count()
            {
                0 => "Inconclusive: nothing beat the descriptions as they are".to_owned(),
                gained => format!("Inconclusive: {} gained, but did harm elsewhere", count(gained, "candidate")),
            }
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
        notes.push(format!("The writer saw {}. The table shows the change in pass rate, in points, on {} more. The best of several tries tends to look better there than it is.", count(found.learned_from, "scenario"), found.chosen_by));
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
    let next = match (&snippet, effect.verdict) {
        (Some(_), Conclusion::Better) => "Add the variant below to harness.yaml, or run again with --write.",
        (Some(_), _) => "Add scenarios with `harness generate`, and test the variant below on them.",
        (None, _) => {
            "Read what the candidates changed in the report, and write the next one by hand. Or try a stronger --writer."
        }
    };
    Experiment {
        title,
        notes,
        next: next.to_owned(),
        heads: heads(["candidate", "change", "outcome"]),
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
    let exhibits = holes.map(|(scenario, hole)| Exhibit {
        scenario: scenario.scenario.clone(),
        variant: hole.mutant.to_string(),
        trial: hole.result.trial,
        title: format!("An agent that {} passes {}.", hole.description, scenario.scenario),
        remedy: hole.suggestion.clone(),
        place: hole.place.clone(),
    });
    let unaudited = audit.scenarios.iter().filter_map(|scenario| {
        Some(vec![
            scenario.scenario.clone(),
            format!(
                "No passing conversation is recorded, and the nearest that could be built has {}",
                scenario.not_audited.as_ref()?
            ),
        ])
    });
    let caught = count(audit.scenarios.iter().map(|scenario| scenario.caught).sum(), "bad agent");
    let title = match (audit.holes(), audit.not_audited()) {
        (0, 0) => "Audit: no holes".to_owned(),
        (0, left) => format!("Audit: {} not audited", count(left, "scenario")),
        (holes, _) => format!("Audit: {}", count(holes, "hole")),
    };
    let audited = audit.scenarios.iter().filter(|scenario| scenario.not_audited.is_none()).count();
    let next = match (audit.holes(), audit.not_audited()) {
        (0, 0) => "The scenarios hold. `harness explore` looks for what breaks the agent itself.",
        (0, _) => {
            "Record a passing conversation with `harness run`, or name the calls and their arguments under `calls`."
        }
        _ => "Add each line to its file, and run `harness audit` again.",
    };
    Experiment {
        title,
        notes: vec![format!("{caught} caught in {}.", count(audited, "audited scenario"))],
        heads: heads(["not audited", "why"]),
        rows: unaudited.collect(),
        exhibits: exhibits.collect(),
        next: next.to_owned(),
        is_audit: true,
        ..Experiment::default()
    }
}
