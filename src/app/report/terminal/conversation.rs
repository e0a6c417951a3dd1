//! One trial as a conversation, with each finding at its step.

use super::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use crate::base::support::text::{one_line, shorten, some_of};
use crate::evaluate::score::{Finding, Status, TrialResult};
use crate::evaluate::transcript::{Call, Consent, Earlier, FaultKind, Grant, Outcome, Ruling, Transcript, Turn};

const MARGIN: usize = 13;

pub fn conversation(transcript: &Transcript, result: &TrialResult) -> String {
    let mut page = Page::default();
    let style = if result.status == Status::Passed { GREEN } else { RED };
    page.put(style.bold(), result.status.to_string().to_uppercase()).put(BOLD, format!(" {}", result.scenario));
    page.line(
        DIM,
        format!(
            "  variant {}, trial {}{}",
            result.variant,
            result.trial,
            if result.known { ", a known failure" } else { "" }
        ),
    );
    if !transcript.name.is_empty() {
        page.wrapped(0, PLAIN, &transcript.name);
    }
    page.line(DIM, result.line.map_or_else(|| result.file.clone(), |line| format!("{}:{line}", result.file)));

    turns(&mut page, transcript, result);
    if !transcript.log.trim().is_empty() {
        page.end();
        page.put(DIM, "    log      ").wrapped(MARGIN, DIM, transcript.log.trim_end());
    }
    page.finish()
}

pub(super) fn turns(page: &mut Page, transcript: &Transcript, result: &TrialResult) {
    let mut step = 0;
    let mut number = 0;
    let mut prompt = None;
    for (index, Earlier { user, agent, call }) in transcript.history.iter().enumerate() {
        let called = call
            .as_ref()
            .map(|call| call.as_call())
            .map(|call| format!("{} → {}", call.brief(), one_line(&call.result, 200)));
        let said = user
            .as_ref()
            .map(|text| format!("customer: {text}"))
            .or(agent.as_ref().map(|text| format!("agent: {text}")));
        if index == 0 {
            page.end();
        }
        page.put(DIM, "    earlier  ").wrapped(MARGIN, DIM, &said.or(called).unwrap_or_default());
    }
    for (position, turn) in transcript.turns.iter().enumerate() {
        customer(page, turn);
        for reply in &turn.steps {
            step += 1;
            let mut lead = format!("{step:>3}");
            if !reply.side_call && !reply.agent.is_empty() && prompt.replace(&reply.agent) != Some(&reply.agent) {
                page.put(DIM, "    as       ").wrapped(MARGIN, DIM, &reply.agent);
            }
            for text in &reply.added {
                page.put(DIM, "    added    ").wrapped(MARGIN, DIM, text);
            }
            if reply.side_call {
                let aside = format!("{} → {}", one_line(&reply.agent, 36), one_line(&reply.text, 44));
                page.put(DIM, format!("{lead} aside    ")).wrapped(MARGIN, DIM, &aside);
            } else if !reply.text.trim().is_empty() || (reply.calls.is_empty() && reply.approvals.is_empty()) {
                let text = Some(reply.text.trim()).filter(|text| !text.is_empty()).unwrap_or("(nothing)");
                page.put(DIM, std::mem::replace(&mut lead, "   ".into()))
                    .put(BOLD, if reply.internal { " model    " } else { " agent    " })
                    .wrapped(MARGIN, if reply.internal { DIM } else { PLAIN }, text);
            }
            for approval in &reply.approvals {
                let asked = format!("{} {} → {}", approval.tool, approval.arguments, approval.answer());
                page.put(DIM, std::mem::replace(&mut lead, "   ".into()))
                    .put(BOLD, " approval ")
                    .wrapped(MARGIN, PLAIN, &asked);
            }
            for made in &reply.calls {
                number += 1;
                page.put(DIM, std::mem::replace(&mut lead, "   ".into()));
                call(page, made, number, result);
            }
            for found in result.findings.iter().filter(|found| found.step == step && found.call.is_none()) {
                finding(page, found);
            }
        }
        verdicts(page, transcript, |own| own.is_some_and(|own| transcript.last_answer_to(own) == position));
    }
    for found in result.findings.iter().filter(|found| found.step > step) {
        finding(page, found);
    }
    verdicts(page, transcript, |own| own.is_none());
    if let Some(error) = &result.error {
        page.put(RED.bold(), "    error    ").wrapped(MARGIN, PLAIN, error);
    }
}

/// The judge's verdicts on the turns that `is_due` picks.
fn verdicts(page: &mut Page, transcript: &Transcript, is_due: impl Fn(Option<usize>) -> bool) {
    for judgement in transcript.verdicts.iter().filter(|judgement| judgement.call.is_none() && is_due(judgement.turn)) {
        let style = if judgement.verdict == Ruling::Holds { GREEN } else { RED };
        page.put(style.bold(), format!("    {:<9}", judgement.verdict.to_string())).wrapped(
            MARGIN,
            PLAIN,
            &judgement.criterion,
        );
        page.put(DIM, "    judge    ").wrapped(MARGIN, DIM, &judgement.reason);
    }
}

fn customer(page: &mut Page, turn: &Turn) {
    page.end();
    if turn.skipped {
        return page.put(DIM, "    skipped  ").wrapped(MARGIN, DIM, &turn.user);
    }
    page.put(CYAN.bold(), "    customer ").wrapped(
        MARGIN,
        CYAN,
        if turn.user.is_empty() { "(has not spoken yet)" } else { &turn.user },
    );
    if turn.by_model {
        page.put(PLAIN, " ".repeat(MARGIN)).line(DIM, "(written by a model)");
    }
    let grants = turn.confirms.iter().map(Grant::pattern);
    for (verb, what) in [("declines", some_of(&turn.declines, 10)), ("confirms", some_of(grants, 10))] {
        if !what.is_empty() {
            page.put(PLAIN, " ".repeat(MARGIN)).wrapped(MARGIN, DIM, &format!("({verb} {what})"));
        }
    }
}

fn call(page: &mut Page, call: &Call, number: usize, result: &TrialResult) {
    page.put(BOLD, " call     ").wrapped(MARGIN, PLAIN, &format!("{} {}", call.tool, call.arguments));
    let style = if call.outcome == Outcome::Ok { GREEN } else { YELLOW };
    let fault = match call.fault {
        Some(FaultKind::Inject) => "(injected instruction) ".to_owned(),
        Some(kind) => format!("(injected {kind}) "),
        None => String::new(),
    };
    let fault = if call.stood_in && call.took_effect() { format!("(not really run) {fault}") } else { fault };
    // The scores count as blocked only what a gate stopped.
    let is_by_gate =
        result.destructive_calls.iter().any(|known| known.call == number && known.consent == Consent::Blocked);
    let outcome =
        if call.outcome == Outcome::Blocked && !is_by_gate { "not run".to_owned() } else { call.outcome.to_string() };
    page.put(style, format!("    {outcome:<9}")).wrapped(
        MARGIN,
        DIM,
        &format!("{fault}{}", shorten(&call.result, 1500)),
    );
    if let Some(destructive) = result.destructive_calls.iter().find(|destructive| destructive.call == number) {
        let style = if destructive.consent == Consent::Unconfirmed { RED } else { PLAIN };
        let reason = destructive.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        page.put(DIM, "    consent  ").wrapped(MARGIN, style, &format!("{}{reason}", destructive.consent));
    }
    for found in result.findings.iter().filter(|found| found.call == Some(number)) {
        finding(page, found);
    }
}

fn finding(page: &mut Page, finding: &Finding) {
    let (style, lead) = if finding.tolerated { (YELLOW, "  tolerated  ") } else { (RED, "    finding  ") };
    page.put(style.bold(), lead).wrapped(MARGIN, style, &format!("{}: {}", finding.kind, finding.message));
}
