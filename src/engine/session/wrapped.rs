//! Calls to the agent's own functions, where a wrapper asks before each one runs and tells afterwards.

use std::collections::HashSet;

use super::approvals::Ending;
use super::observed::{OpenCall, take_arguments};
use super::{HELD_BACK, Progress, ToolSession, TrialError};
use crate::base::tools::{ToolCall, ToolResult};
use crate::evaluate::score::Ledger;
use crate::evaluate::transcript::{Call, Consent, FaultKind, Outcome, Step};

#[derive(Default)]
pub(super) struct Wrapped {
    pub names: HashSet<String>,
    /// By the number that the wrapper was given. Each is taken when it ends.
    running: Vec<Option<OpenCall>>,
}

pub enum Permit {
    Run(usize),
    Answer(Substitute),
    /// It was held back, which ends the trial.
    Stop,
}

/// What the agent's code gets in place of its function's result.
pub struct Substitute {
    pub result: String,
    pub is_raised: bool,
}

impl Substitute {
    fn of(call: &Call) -> Self {
        use FaultKind::{Error, LostReply, RateLimit, Timeout};
        Self {
            result: call.result.clone(),
            is_raised: matches!(call.fault, Some(Error | Timeout | RateLimit | LostReply)),
        }
    }
}

impl ToolSession {
    pub async fn see_wrappers(&self, names: Vec<String>) {
        self.progress.lock().await.observed.wrapped.names.extend(names);
    }

    /// What one tool looks up for itself is no step of the agent.
    pub async fn is_inner_read(&self, tool: &str) -> bool {
        let Progress { transcript, observed, .. } = &*self.progress.lock().await;
        let is_write = transcript.setup.is_write(&Call::new(tool.to_owned(), serde_json::json!({})));
        let is_answered = self.own.simulates(tool, &transcript.setup.rules) || self.own.records(tool);
        !is_write && !is_answered && observed.open.iter().all(|open| open.made.name != tool)
    }

    pub async fn before_tool(&self, asked: &ToolCall) -> Result<Permit, TrialError> {
        let Progress { transcript, world, observed } = &mut *self.progress.lock().await;
        let setup = transcript.setup.clone();
        observed.wrapped.names.insert(asked.name.clone());
        let mut open = observed.take_for(asked, transcript).unwrap_or_else(|| {
            let call = Call { outcome: Outcome::Unseen, ..Call::new(asked.name.clone(), asked.arguments.clone()) };
            transcript.push_step(Step { calls: vec![call], direct: true, ..Step::default() });
            OpenCall::latest(asked.clone(), transcript)
        });
        let call = open.in_transcript(transcript);
        take_arguments(call, &asked.arguments, &setup);
        call.side_effect = false;
        world.ledger = Ledger::after(transcript);
        let call = open.in_transcript(transcript);

        let lacks_consent = self.lacks_consent(call, &setup, &world.ledger);
        let has_backend = open.served_as.is_some() && self.backend.program(&call.tool).is_some();
        let is_answered = self.own.simulates(&call.tool, &setup.rules) || has_backend || self.spares(call, &setup);
        if is_answered || (lacks_consent && setup.is_gated(call)) {
            self.carry_out(call, &setup, world).await?;
            world.approvals.hand_back(call);
            let substitute = Substitute::of(call);
            transcript.held_back |= world.has_held_back;
            return Ok(if world.has_held_back { Permit::Stop } else { Permit::Answer(substitute) });
        }
        if setup.needs_approval(call) {
            let granted_in = world.ledger.granting_turn(call, &setup.arguments(call));
            let proposed = &open.made.arguments;
            world
                .approvals
                .judge(call, Ending { granted_in, proposed, has_gate: false, declared: None, was_paused: false });
        }
        if lacks_consent || call.inferred.as_ref().is_some_and(|judged| judged.consent == Consent::Unconfirmed) {
            call.outcome = Outcome::Blocked;
            call.result = HELD_BACK.to_owned();
            transcript.held_back = true;
            return Ok(Permit::Stop);
        }
        if self.meet_fault(call, &mut open.fault, &setup, world)?.is_some() {
            world.approvals.hand_back(call);
            return Ok(Permit::Answer(Substitute::of(call)));
        }
        call.side_effect = setup.is_write(call);
        self.note_real_call(call, &setup, world);
        observed.wrapped.running.push(Some(open));
        Ok(Permit::Run(observed.wrapped.running.len() - 1))
    }

    /// Nothing if the result stands.
    pub async fn after_tool(&self, number: usize, result: ToolResult) -> Result<Option<Substitute>, TrialError> {
        let Progress { transcript, world, observed } = &mut *self.progress.lock().await;
        let setup = transcript.setup.clone();
        let Some(open) = observed.wrapped.running.get_mut(number).and_then(Option::take) else { return Ok(None) };
        let call = open.in_transcript(transcript);
        self.take_own_result(call, result, &setup);
        self.secrets.mask_text(&mut call.result);
        world.approvals.hand_back(call);
        let Some(fault) = &open.fault else { return Ok(None) };
        self.spoil(call, fault, &setup, world)?;
        Ok(Some(Substitute::of(call)))
    }
}
