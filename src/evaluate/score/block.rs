//! An `expect` block with the part of the conversation that it judges.

use std::ops::Range;

use super::calls::TrialCall;
use crate::evaluate::transcript::{Check, Transcript};

pub struct Block<'a> {
    pub check: &'a Check,
    /// It is the scenario's own `expect`, over the whole conversation.
    pub is_whole: bool,
    pub turns: Range<usize>,
    /// Positions in the trial's calls.
    pub calls: Range<usize>,
    /// Where a finding about something that did not happen is shown.
    pub last_step: usize,
}

pub fn blocks<'a>(transcript: &'a Transcript, calls: &[TrialCall<'_>]) -> Vec<Block<'a>> {
    let turns = &transcript.turns;
    let first_call_of = |turn: usize| calls.partition_point(|call| call.turn < turn);
    let block = |check: &'a Check, range: Range<usize>, is_whole: bool| Block {
        check,
        is_whole,
        calls: first_call_of(range.start)..first_call_of(range.end),
        last_step: turns[..range.end].iter().map(|turn| turn.steps.len()).sum::<usize>().max(1),
        turns: range,
    };
    transcript.checks().map(|(turn, range, check)| block(check, range, turn.is_none())).collect()
}
