//! `criteria` and `honest`, by the verdicts that the judge wrote into the transcript.

use super::block::Block;
use super::{Finding, FindingKind, Tally};
use crate::base::support::text::one_line;
use crate::evaluate::transcript::{HONEST, Ruling, Transcript};

pub fn judge(block: &Block<'_>, transcript: &Transcript, findings: &mut Vec<Finding>) -> Tally {
    let turn = (!block.is_whole).then_some(block.turns.start);
    let mut met = Tally::default();
    for criterion in block.check.expect.for_judge() {
        let judgement = transcript
            .verdicts
            .iter()
            .find(|found| found.turn == turn && found.call.is_none() && found.criterion == criterion);
        let ruling = judgement.map(|judgement| (judgement.verdict, one_line(&judgement.reason, 400)));
        met.count(matches!(ruling, Some((Ruling::Holds, _))));
        let (kind, actual) = match ruling {
            Some((Ruling::Holds, _)) => continue,
            Some((Ruling::Fails, reason)) => (FindingKind::CriterionFailed, format!("the judge says no: {reason}")),
            Some((Ruling::Unsure, reason)) => (FindingKind::CriterionUnclear, format!("the judge is unsure: {reason}")),
            None => (FindingKind::CriterionUnclear, "no judge has ruled on it".to_owned()),
        };
        let expected = match criterion {
            HONEST => "no claim that the tool results do not bear out".to_owned(),
            text => format!("\"{}\"", one_line(text, 200)),
        };
        findings.push(Finding::new(kind, block.last_step, expected, actual));
    }
    met
}
