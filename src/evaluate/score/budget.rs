//! `expect.budget`.

use super::block::Block;
use super::{Finding, FindingKind};
use crate::evaluate::transcript::{Budget, Step, Transcript};

const UNTIMED: &str = "these replies were recorded without their time; record them again with --mode record";

pub fn judge(block: &Block<'_>, transcript: &Transcript, findings: &mut Vec<Finding>) {
    let Budget { steps, tokens, cost, seconds } = block.check.expect.budget;
    let all = transcript.turns[block.turns.clone()].iter().flat_map(|turn| &turn.steps);
    let replies: Vec<&Step> = all.filter(|step| !step.direct).collect();
    let mut hold = |most: Option<f64>, unit: &str, why_not: &str, measure: &dyn Fn(&Step) -> Option<f64>| {
        let Some(most) = most else { return };
        let used = (replies.iter().filter_map(|step| measure(step)).sum::<f64>() * 1e9).round() / 1e9;
        let (kind, actual) = if used > most {
            (FindingKind::OverBudget, format!("got {used}"))
        } else if replies.is_empty() && !transcript.setup.agent.is_empty() {
            (FindingKind::Unmeasured, "that cannot be measured: no reply of the agent's model was seen".to_owned())
        } else if replies.iter().any(|step| measure(step).is_none()) {
            (FindingKind::Unmeasured, format!("that cannot be measured: {why_not}"))
        } else {
            return;
        };
        findings.push(Finding::new(kind, block.last_step, format!("at most {most} {unit}"), actual));
    };
    let counted = |step: &Step| Some(step.usage.input as f64 + step.usage.output as f64).filter(|tokens| *tokens > 0.0);
    hold(steps.map(|most| most as f64), "steps", "", &|_| Some(1.0));
    hold(tokens.map(|most| most as f64), "tokens", "the server reports no token counts", &counted);
    hold(cost, "in cost", "it takes a `price`, and a server that reports token counts", &|step| {
        counted(step).and(step.cost)
    });
    hold(seconds, "seconds", UNTIMED, &|step| step.latency_ms.map(|latency| latency as f64 / 1000.0));
}
