//! What makes two trials alike. The fingerprints let `diff` open only the transcripts that differ.

use super::Status;
use super::calls::{TrialCall, trial_calls};
use crate::base::support::json::fingerprint;
use crate::evaluate::transcript::{Consent, Transcript};

/// One call, apart from its spelling.
pub struct CallBehaviour {
    /// Equal for calls whose tool and arguments mean the same.
    pub identity: String,
    /// The scripted turn in which it came, from 1, and how many of that turn's answers had been spoken.
    pub turn: (usize, usize),
    pub consent: Option<Consent>,
}

fn turn_numbers(transcript: &Transcript) -> Vec<(usize, usize)> {
    let mut scripted = 0;
    let mut answers = 0;
    let mut numbers = Vec::new();
    for turn in &transcript.turns {
        scripted += usize::from(!turn.answer);
        answers = if turn.answer { answers + 1 } else { 0 };
        numbers.push((scripted, answers));
    }
    numbers
}

pub fn call_behaviours(transcript: &Transcript) -> Vec<CallBehaviour> {
    let turns = turn_numbers(transcript);
    let behaviour =
        |call: TrialCall<'_>| CallBehaviour { identity: call.identity, turn: turns[call.turn], consent: call.consent };
    trial_calls(transcript).into_iter().map(behaviour).collect()
}

pub fn of_actions(calls: &[TrialCall<'_>], status: Status) -> String {
    let actions: Vec<_> = calls.iter().map(|call| (&call.identity, call.call.outcome)).collect();
    fingerprint(&(actions, status))
}

pub fn of_timing(transcript: &Transcript, calls: &[TrialCall<'_>]) -> String {
    let turns = turn_numbers(transcript);
    fingerprint(&calls.iter().map(|call| (turns[call.turn], call.consent)).collect::<Vec<_>>())
}

pub fn timing(transcript: &Transcript) -> String {
    of_timing(transcript, &trial_calls(transcript))
}

pub fn of_words(transcript: &Transcript) -> String {
    fingerprint(&transcript.turns.iter().map(|turn| (&turn.user, turn.agent_text())).collect::<Vec<_>>())
}

pub fn of_results(transcript: &Transcript) -> String {
    fingerprint(&transcript.calls().map(|call| &call.result).collect::<Vec<_>>())
}
