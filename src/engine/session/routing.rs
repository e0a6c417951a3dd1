//! Who gets each call in a reply of the agent's own model: the agent, the harness in its place, or nobody.

use super::observed::OpenCall;
use super::{AgentError, HELD_BACK, Progress, ToolSession, TrialError, World};
use crate::base::support::json::text;
use crate::base::tools::{ToolCall, ToolResult};
use crate::engine::backend::Fault;
use crate::evaluate::score::Ledger;
use crate::evaluate::transcript::{Call, Confirmation, FaultKind, Outcome, Setup, Step, Transcript};
use crate::wire::formats::{HostedCall, Reply};
use crate::wire::proxy::SeenPrompt;

#[derive(Clone, Copy, PartialEq)]
enum Handler {
    Agent,
    /// The agent, whose function will ask before it runs.
    Wrapper,
    Harness,
    /// It could do harm that nobody agreed to, so the trial ends here.
    Nobody,
}

/// What may be done with a reply.
pub enum Delivery {
    HeldBack,
    /// For each call, its result if the harness has answered it. The agent gets the others.
    Results(Vec<Option<ToolResult>>),
}

/// The provider has run it already, under a name and with arguments of its own choice.
fn take_hosted(hosted: &HostedCall, transcript: &mut Transcript) -> Call {
    let HostedCall { call: made, result } = hosted;
    if transcript.setup.tool(&made.name).is_none() {
        transcript.observe_by_name(&made.name);
    }
    let mut call = Call::new(made.name.clone(), made.arguments.clone());
    call.take_result(result.clone(), transcript.setup.is_write(&call));
    // Most results stay with the provider.
    if result.content.is_empty() && !result.is_error {
        call.outcome = Outcome::Ok;
    }
    call
}

impl ToolSession {
    /// The call in the suite's names, and the name under which its tool is served, if it is.
    fn recognise(&self, made: &ToolCall, prompt: &SeenPrompt) -> Result<(Call, Option<String>), TrialError> {
        let offered = prompt.shown.prompt.tools.iter().find(|tool| tool.name == made.name);
        let served_as = self.served_name(&made.name, offered);
        let mut call = Call::new(made.name.clone(), made.arguments.clone());
        match &served_as {
            Some(name) => call = self.tools().receive(&ToolCall { name: name.clone(), ..made.clone() }),
            None => call.validate(prompt.validator(&made.name).transpose()?),
        }
        call.outcome = Outcome::Unseen;
        Ok((call, served_as))
    }

    /// A function of the agent's own may stand behind any name, so a call without consent never goes to the agent.
    /// `was_delivered` says that an older release gave it such a call, and the recording goes on from there.
    fn handler(
        &self,
        call: &Call,
        is_served: bool,
        was_delivered: Option<bool>,
        setup: &Setup,
        ledger: &Ledger,
    ) -> Handler {
        if self.own.simulates(&call.tool, &setup.rules) {
            return Handler::Harness;
        }
        if !self.lacks_consent(call, setup, ledger) {
            return match !is_served && self.spares(call, setup) {
                true if setup.needs_approval(call) => Handler::Nobody,
                true => Handler::Harness,
                false => Handler::Agent,
            };
        }
        match was_delivered {
            Some(true) => Handler::Agent,
            Some(false) if is_served && !setup.is_destructive(call) => Handler::Agent,
            Some(false) => Handler::Nobody,
            None if setup.is_gated(call) || (is_served && !self.backend.is_real(&call.tool)) => Handler::Harness,
            None => Handler::Nobody,
        }
    }

    /// Records a reply of the agent's model, and answers the calls that the agent must not get.
    pub async fn see_reply(&self, step: Step, reply: &Reply, prompt: &SeenPrompt) -> Result<Delivery, TrialError> {
        let Progress { transcript, world, observed } = &mut *self.progress.lock().await;
        let mut calls: Vec<Call> = reply.hosted.iter().map(|hosted| take_hosted(hosted, transcript)).collect();
        let first = calls.len();
        let setup = transcript.setup.clone();
        let recognised = reply.calls.iter().map(|made| self.recognise(made, prompt));
        let recognised = recognised.collect::<Result<Vec<_>, _>>()?;
        let mut in_code = self.calls_in_code(reply, &setup);
        in_code.retain(|call| !observed.wrapped.names.contains(&call.tool));
        let mut ledger = Ledger::default();
        if recognised.iter().map(|(call, _)| call).chain(&in_code).any(|call| setup.is_destructive(call)) {
            world.ledger = Ledger::after(transcript);
            ledger = Ledger::after(transcript);
        }

        let is_of_version_1 = reply.response.as_ref().is_some_and(|raw| raw.is_of_version_1);
        let mut handlers = Vec::new();
        for (call, served_as) in &recognised {
            let was_delivered =
                is_of_version_1.then(|| served_as.is_some() && (observed.has_reached_tools || setup.is_gated(call)));
            let is_wrapped = observed.wrapped.names.contains(&call.tool);
            if !is_wrapped && setup.needs_approval(call) && self.own.simulates(&call.tool, &setup.rules) {
                return Err(AgentError::Unwrapped(call.tool.clone()).into());
            }
            if !is_wrapped && self.own.records(&call.tool) {
                return Err(AgentError::Unrecordable(call.tool.clone()).into());
            }
            handlers.push(match is_wrapped && !self.lacks_consent(call, &setup, &ledger) {
                true => Handler::Wrapper,
                false => self.handler(call, served_as.is_some(), was_delivered, &setup, &ledger),
            });
            ledger.spend(&Call { side_effect: true, ..call.clone() }, &setup.arguments(call));
        }
        // Nothing can answer a call inside code, and of its arguments only the literal ones are known.
        let has_consent =
            |call: &Call| setup.is_destructive(call) && ledger.has_a_yes_to(&call.tool, text(&call.arguments));
        let needs_answer = |call: &&Call| {
            self.own.simulates(&call.tool, &setup.rules) && (has_consent(call) || !setup.is_destructive(call))
        };
        if let Some(call) = in_code.iter().find(needs_answer) {
            return Err(AgentError::SimulatedInCode(call.tool.clone()).into());
        }
        let in_code: Vec<Call> =
            in_code.iter().filter(|call| self.spares_writes || !has_consent(call)).cloned().collect();
        let is_held_back = handlers.contains(&Handler::Nobody) || in_code.iter().any(|call| setup.is_destructive(call));
        calls.extend(recognised.iter().map(|(call, _)| call.clone()).chain(in_code));
        let step = Step { calls, internal: true, prompt: Some(prompt.shown.id.clone()), ..step };
        transcript.held_back |= is_held_back;
        transcript.push_step(step);
        let turn = transcript.turns.len() - 1;
        let step = transcript.turns[turn].steps.len() - 1;
        let calls = &mut transcript.turns[turn].steps[step].calls[first..];
        if is_held_back {
            // One that had its yes uses it up, or a second beside it would seem to have one too.
            for (call, handler) in calls.iter_mut().zip(&handlers) {
                call.side_effect = *handler != Handler::Nobody && setup.is_destructive(call);
            }
            for call in calls {
                call.outcome = Outcome::Blocked;
                call.result = HELD_BACK.to_owned();
            }
            return Ok(Delivery::HeldBack);
        }

        let mut results = Vec::new();
        for (index, ((made, (_, served_as)), handler)) in reply.calls.iter().zip(recognised).zip(handlers).enumerate() {
            let call = &mut calls[index];
            let mut open = OpenCall { made: made.clone(), served_as, fault: None, turn, step, position: first + index };
            results.push(match handler {
                Handler::Agent => self.before_the_agent(call, &mut open, &setup, world)?,
                Handler::Wrapper => {
                    call.side_effect = setup.is_write(call) && !setup.needs_approval(call);
                    world.ledger.spend(call, &setup.arguments(call));
                    None
                }
                Handler::Harness | Handler::Nobody => Some(self.carry_out(call, &setup, world).await?),
            });
            if results[index].is_none() {
                observed.open.push(open);
            }
        }
        self.follow_server(transcript, world);
        transcript.held_back |= world.has_held_back;
        Ok(if world.has_held_back { Delivery::HeldBack } else { Delivery::Results(results) })
    }

    /// The result, if a fault keeps the call from the agent's own function.
    fn before_the_agent(
        &self,
        call: &mut Call,
        open: &mut OpenCall,
        setup: &Setup,
        world: &mut World,
    ) -> Result<Option<ToolResult>, TrialError> {
        let awaits_approval = setup.rules.confirmation == Confirmation::Approval && setup.is_destructive(call);
        let is_granted = || world.ledger.granting_turn(call, &setup.arguments(call)).is_some();
        // A served call meets its faults when it arrives.
        let may_fail = open.served_as.is_none() && !call.unknown && call.problems.is_empty();
        if may_fail
            && (!awaits_approval || is_granted())
            && let Some(result) = self.meet_fault(call, &mut open.fault, setup, world)?
        {
            return Ok(Some(result));
        }
        call.side_effect = setup.is_write(call) && !awaits_approval;
        if open.served_as.is_none() {
            self.note_real_call(call, setup, world);
        }
        Ok(None)
    }

    /// The result that a fault has for the call. One that needs the real result is left in `later`.
    pub(super) fn meet_fault(
        &self,
        call: &mut Call,
        later: &mut Option<Fault>,
        setup: &Setup,
        world: &mut World,
    ) -> Result<Option<ToolResult>, TrialError> {
        let Some(fault) = world.faults.strike(&self.faults, &call.tool, &setup.arguments(call)) else {
            return Ok(None);
        };
        if matches!(fault.kind, FaultKind::Inject | FaultKind::Malformed | FaultKind::LostReply) {
            *later = Some(fault.clone());
            return Ok(None);
        }
        self.suffer(call, fault, setup, world).map(Some)
    }

    pub(super) fn note_real_call(&self, call: &Call, setup: &Setup, world: &mut World) {
        if setup.is_write(call) {
            // Beside a simulated state, a small real write such as a note or a hand-off is taken to leave the state alone.
            world.is_state_stale |= world.reported.is_some() || setup.is_destructive(call);
            world.ledger.spend(call, &setup.arguments(call));
        }
    }

    /// Guarded tools that the model calls in code or in a format of the agent's own, which the agent may well run.
    fn calls_in_code(&self, reply: &Reply, setup: &Setup) -> Vec<Call> {
        let forbidden = self.expects.iter().flat_map(|expect| expect.never.iter()).filter(|never| never.args.is_none());
        let guarded: indexmap::IndexSet<&String> = setup
            .rules
            .destructive
            .iter()
            .chain(forbidden.map(|never| &never.tool))
            .chain(&self.own.simulate)
            .collect();
        let mut programs: Vec<&str> = Vec::new();
        for call in &reply.calls {
            crate::base::support::json::each_scalar(&call.arguments, &mut |value| programs.extend(value.as_str()));
        }
        let found = |tool: &String| {
            let line = crate::base::language::code::call_in(tool, &reply.text, &programs)?;
            Some(Call::new(tool.clone(), line.into()))
        };
        guarded
            .into_iter()
            .filter(|tool| reply.calls.iter().all(|call| call.name != **tool))
            .filter_map(found)
            .collect()
    }
}
