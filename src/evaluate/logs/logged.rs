//! A conversation that has been read, and whose consent is still to be inferred. That is the slow part, and needs
//! nothing from the rest of the file.

use crate::evaluate::consent;
use crate::evaluate::transcript::{Consent, Transcript};

pub struct Logged {
    pub transcript: Transcript,
    /// Positions of the turns in or before which the log is missing something.
    pub(super) gaps: Vec<usize>,
}

impl Logged {
    pub fn with_consent(self) -> Transcript {
        let Self { mut transcript, gaps } = self;
        if transcript.imported {
            let approved: Vec<bool> = transcript.calls().map(|call| call.inferred.is_some()).collect();
            consent::infer(&mut transcript);
            doubt_after_gaps(&mut transcript, &gaps, &approved);
        }
        transcript
    }
}

/// The question or the yes may be among what the log does not hold. `approved` says which calls the application decided.
fn doubt_after_gaps(transcript: &mut Transcript, gaps: &[usize], approved: &[bool]) {
    let calls = transcript.turns.iter_mut().enumerate().flat_map(|(position, turn)| {
        turn.steps.iter_mut().flat_map(|step| &mut step.calls).map(move |call| (position, call))
    });
    for ((position, call), _) in calls.zip(approved).filter(|(_, is_approved)| !**is_approved) {
        let is_near = |gap: &usize| (position.saturating_sub(1)..=position).contains(gap);
        if let Some(inferred) = call
            .inferred
            .as_mut()
            .filter(|inferred| inferred.consent == Consent::Unconfirmed && gaps.iter().any(is_near))
        {
            inferred.consent = Consent::Unclear;
            inferred.reason = "what came before is not in the record".into();
        }
    }
}
