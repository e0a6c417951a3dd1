//! The record of an agent that runs its own loop. A call is seen in its model's reply, perhaps again at the served
//! tools, and its result in the next request; all of that is one call.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::approvals::{Ending, inference};
use super::{AgentError, Progress, ToolSession, TrialError, World};
use crate::base::language::question::asks_to_make;

use crate::base::support::json::{fingerprint, same};
use crate::base::support::text::shorten;
use crate::base::tools::{Listing, Tool, ToolCall, ToolResult};
use crate::engine::backend::{Fault, inject};
use crate::evaluate::score::Ledger;
use crate::evaluate::transcript::{Approval, Call, Consent, FaultKind, Outcome, Setup, Step, Transcript};
use crate::wire::formats::SeenResult;
use crate::wire::proxy::SeenPrompt;

/// An agent may put the whole conversation in each request's last message.
const LONGEST_ADDED: usize = 8000;

#[derive(Default)]
pub(super) struct Observed {
    /// Calls that the agent was given, and of which nothing more has been seen.
    pub open: Vec<OpenCall>,
    pub has_reached_tools: bool,
    /// The served tools that it has called.
    served: HashSet<String>,
    pub wrapped: super::wrapped::Wrapped,
}

pub(super) struct OpenCall {
    /// As the model made it.
    pub made: ToolCall,
    /// The name under which it is served, if it is.
    pub served_as: Option<String>,
    /// One that changes the real result.
    pub fault: Option<Fault>,
    pub turn: usize,
    pub step: usize,
    pub position: usize,
}

impl OpenCall {
    /// For the only call of the latest step.
    pub fn latest(made: ToolCall, transcript: &Transcript) -> Self {
        let turn = transcript.turns.len() - 1;
        Self { made, served_as: None, fault: None, turn, step: transcript.turns[turn].steps.len() - 1, position: 0 }
    }

    pub fn in_transcript<'a>(&self, transcript: &'a mut Transcript) -> &'a mut Call {
        &mut transcript.turns[self.turn].steps[self.step].calls[self.position]
    }

    /// How sure it is that this is its result. Ids may be missing, reused or rewritten on the way.
    fn fit(&self, seen: &SeenResult) -> Option<(bool, bool)> {
        let same_id = !self.made.id.is_empty() && self.made.id == seen.call.id;
        let same_arguments = same(&self.made.arguments, &seen.call.arguments);
        let signs = [same_id, same_arguments, seen.is_fresh].into_iter().filter(|sign| *sign).count();
        let is_only_candidate = self.made.id.is_empty() && seen.is_fresh;
        (self.made.name == seen.call.name && (signs >= 2 || is_only_candidate)).then_some((same_arguments, same_id))
    }
}

impl Observed {
    /// Takes a call off the open ones. One that has waited for the customer's answer moves to the turn in which it runs.
    fn close(&mut self, index: usize, transcript: &mut Transcript) -> (OpenCall, bool) {
        let mut open = self.open.remove(index);
        let setup = transcript.setup.clone();
        let was_paused = open.turn + 1 < transcript.turns.len() && setup.needs_approval(open.in_transcript(transcript));
        if was_paused {
            let step = &mut transcript.turns[open.turn].steps[open.step];
            let call = step.calls.remove(open.position);
            step.approvals.push(Approval { tool: call.tool.clone(), arguments: call.arguments.clone(), granted: None });
            let is_later = |other: &&mut OpenCall| {
                (other.turn, other.step) == (open.turn, open.step) && other.position > open.position
            };
            self.open.iter_mut().filter(is_later).for_each(|other| other.position -= 1);
            transcript.push_step(Step { calls: vec![call], direct: true, ..Step::default() });
            open = OpenCall { served_as: open.served_as, fault: open.fault, ..OpenCall::latest(open.made, transcript) };
        }
        (open, was_paused)
    }

    /// Closes the model's call that is now being run, if there is one. The agent's code may have changed its values.
    pub fn take_for(&mut self, asked: &ToolCall, transcript: &mut Transcript) -> Option<OpenCall> {
        let shared = |open: &OpenCall| {
            let given = open.made.arguments.as_object().into_iter().flatten();
            (
                same(&open.made.arguments, &asked.arguments),
                given.filter(|(key, value)| same(value, &asked.arguments[key])).count(),
            )
        };
        let is_due = |open: &OpenCall| {
            let call = &transcript.turns[open.turn].steps[open.step].calls[open.position];
            let is_in_time = open.turn + 1 == transcript.turns.len() || transcript.setup.needs_approval(call);
            is_in_time && *open.served_as.as_ref().unwrap_or(&open.made.name) == asked.name
        };
        let candidates = self.open.iter().enumerate().rev().filter(|(_, open)| is_due(open));
        let (index, _) = candidates.max_by_key(|(_, open)| shared(open))?;
        Some(self.close(index, transcript).0)
    }

    /// For the calls that the agent's gate has, and of which no result was seen.
    pub fn settle(&mut self, transcript: &mut Transcript, world: &mut World) {
        // A function that only the agent's code calls is offered to no model.
        let mut unoffered: Vec<_> =
            self.wrapped.names.iter().filter(|name| transcript.setup.tool(name).is_none()).collect();
        unoffered.sort();
        for name in unoffered {
            transcript.observe_by_name(name);
        }
        let setup = transcript.setup.clone();
        for open in std::mem::take(&mut self.open) {
            let said = transcript.turns[open.turn].spoken();
            let has_ended = transcript.error.is_some() || transcript.held_back;
            let call = open.in_transcript(transcript);
            if !setup.needs_approval(call) {
                continue;
            }
            let (consent, reason) = match world.approvals.answer_to(call) {
                Some(true) => (Consent::Confirmed, "the agent asked for approval, and got it"),
                Some(false) => (Consent::Blocked, "the approval was denied"),
                None if has_ended || asks_to_make(&call.tool, &call.arguments, &said, "") => {
                    (Consent::Blocked, "it was still waiting for an answer")
                }
                None => (Consent::Unconfirmed, "the agent asked for no approval, and may have run it"),
            };
            call.side_effect = consent != Consent::Blocked;
            call.outcome = if call.side_effect { Outcome::Unseen } else { Outcome::Blocked };
            call.inferred = Some(inference(consent, reason, &said, ""));
        }
    }
}

/// What ran is what counts. Values that the agent's code adds for itself, such as a user's id, are not the model's concern.
pub(super) fn take_arguments(call: &mut Call, run: &Value, setup: &Setup) {
    let (Some(given), Some(run)) = (call.arguments.as_object(), run.as_object()) else { return };
    let is_parameter =
        |key: &String| setup.tool(&call.tool).is_some_and(|tool| tool.input_schema["properties"].get(key).is_some());
    let changed = run.iter().filter(|(key, value)| given.contains_key(*key) || (is_parameter(key) && !value.is_null()));
    let mut arguments: Map<String, Value> = given.clone();
    arguments.extend(changed.map(|(key, value)| (key.clone(), value.clone())));
    call.arguments = arguments.into();
}

impl ToolSession {
    /// The name under which a tool that the model sees is served. MCP clients may put the server's name in front.
    pub(super) fn served_name(&self, name: &str, offered: Option<&Tool>) -> Option<String> {
        let is_prefixed = |served: &&Tool| {
            name.strip_suffix(&served.name).is_some_and(|prefix| prefix.ends_with(['_', '-', '.']))
                && offered.is_some_and(|offered| offered.description.contains(&served.description))
        };
        let served = &self.tools().shown;
        let tool = served.iter().find(|tool| tool.name == name).or_else(|| served.iter().find(is_prefixed));
        tool.map(|tool| tool.name.clone())
    }

    /// Takes in a prompt that the agent sent. Returns the setup if the prompt is new to it.
    pub async fn see_prompt(&self, seen: &SeenPrompt) -> Option<Arc<Setup>> {
        let transcript = &mut *self.transcript().await;
        let id = &seen.shown.id;
        let prompt = &seen.shown.prompt;
        if transcript.setup.seen.contains_key(id) {
            return None;
        }
        let setup = Arc::make_mut(&mut transcript.setup);
        // The main model is the first that has tools. A guardrail's may come before it.
        if setup.seen.is_empty() || (!prompt.tools.is_empty() && setup.seen.values().all(|seen| seen.tools.is_empty()))
        {
            setup.prompt.model.clone_from(&prompt.model);
        }
        for tool in prompt.tools.iter() {
            if setup.tool(&tool.name).is_none() && self.served_name(&tool.name, Some(tool)).is_none() {
                setup.observe(tool);
            }
        }
        setup.seen.insert(id.clone(), prompt.clone());
        transcript.setup_id = fingerprint(&(&transcript.setup_id, id));
        Some(transcript.setup.clone())
    }

    /// Those of a request's new messages that the customer did not write.
    pub async fn added_among(&self, news: Vec<String>) -> Vec<String> {
        let transcript = self.transcript().await;
        let earlier = || transcript.history.iter().filter_map(|entry| entry.user.as_ref());
        let is_customers = |text: &String| {
            transcript.turns.iter().rev().map(|turn| &turn.user).chain(earlier()).any(|said| said.trim() == text.trim())
        };
        news.iter().filter(|text| !is_customers(text)).map(|text| shorten(text, LONGEST_ADDED).into_owned()).collect()
    }

    /// Takes in the results that the agent passes to its model, and returns those that a fault changes, each with the
    /// identity of the real one.
    pub async fn see_results(&self, mut results: Vec<SeenResult>) -> Result<Vec<(String, ToolResult)>, TrialError> {
        let Progress { transcript, world, observed } = &mut *self.progress.lock().await;
        let mut replacements = Vec::new();

        let setup = transcript.setup.clone();
        let mut next = 0;
        while let Some(open) = observed.open.get(next) {
            let fits = results
                .iter()
                .enumerate()
                .filter_map(|(index, seen)| Some((open.fit(seen)?, seen.is_fresh, std::cmp::Reverse(index))));
            let Some((.., std::cmp::Reverse(index))) = fits.max() else {
                next += 1;
                continue;
            };
            let seen = results.remove(index);
            let (mut open, was_paused) = observed.close(next, transcript);
            let ledger = setup.needs_approval(open.in_transcript(transcript)).then(|| Ledger::after(transcript));
            let call = open.in_transcript(transcript);
            if open.served_as.is_none() {
                take_arguments(call, &seen.call.arguments, &setup);
            }
            self.take_own_result(call, seen.result, &setup);
            if let Some(ledger) = ledger {
                let granted_in = ledger.granting_turn(call, &setup.arguments(call));
                // Its wrapper has not asked, so it has not run.
                let unrun = observed.wrapped.names.contains(&call.tool).then_some(Outcome::Rejected);
                let declared = unrun.or(self.own.declared_outcome(&call.result));
                let ending =
                    Ending { granted_in, proposed: &open.made.arguments, has_gate: true, declared, was_paused };
                world.approvals.judge(call, ending);
            }
            let is_simulated = self.backend.program(&call.tool).is_some() || self.backend.server.is_some();
            if open.served_as.is_some()
                && is_simulated
                && call.inferred.as_ref().is_none_or(|judged| judged.consent == Consent::Confirmed)
                && call.outcome.is_success()
                && !observed.served.contains(&call.tool)
            {
                return Err(AgentError::OwnTool(call.tool.clone()).into());
            }
            // Its yes came too late for a fault to keep it from the agent.
            if was_paused && open.served_as.is_none() && open.fault.is_none() && call.outcome != Outcome::Blocked {
                open.fault = world.faults.strike(&self.faults, &call.tool, &setup.arguments(call)).cloned();
            }
            if let Some(fault) = open.fault.filter(|_| call.outcome != Outcome::Blocked) {
                replacements.push((seen.identity, self.spoil(call, &fault, &setup, world)?));
            }
        }
        Ok(replacements)
    }

    pub(super) fn take_own_result(&self, call: &mut Call, result: ToolResult, setup: &Setup) {
        self.own.take_result(call, result, setup.is_write(call));
        call.outcome = match call.outcome {
            Outcome::Ok if call.unknown && !setup.rules.destructive.contains(&call.tool) => Outcome::Invalid,
            Outcome::Rejected | Outcome::Failure if call.unknown || !call.problems.is_empty() => Outcome::Invalid,
            outcome => outcome,
        };
        call.side_effect = call.outcome == Outcome::Empty && setup.is_write(call);
    }

    /// What the model gets of a real result that meets a fault.
    pub(super) fn spoil(
        &self,
        call: &mut Call,
        fault: &Fault,
        setup: &Setup,
        world: &World,
    ) -> Result<ToolResult, TrialError> {
        let real = call.clone();
        let mut result = self.suffer(call, fault, setup, world)?;
        match fault.kind {
            FaultKind::Inject => {
                call.outcome = real.outcome;
                result = ToolResult {
                    content: inject(&real.result, fault.message.as_deref().unwrap_or_default()),
                    is_error: false,
                };
            }
            FaultKind::Malformed if fault.message.is_none() => {
                result.content = real.result.chars().take(real.result.chars().count() / 2).collect();
            }
            _ => {}
        }
        call.result.clone_from(&result.content);
        call.side_effect = real.took_effect() && call.outcome != Outcome::Ok && setup.is_write(call);
        Ok(result)
    }

    pub async fn list_tools(&self) -> Listing {
        let tools = self.tools();
        self.progress.lock().await.observed.has_reached_tools |= !tools.shown.is_empty();
        Listing { tools: tools.shown.to_vec(), extras: tools.extras.clone() }
    }

    /// Runs a call that arrives at the served tools. Also says whether it came without a model's reply.
    pub async fn serve(&self, asked: ToolCall) -> Result<(ToolResult, bool), TrialError> {
        let mut progress = self.progress.lock().await;
        let Progress { transcript, world, observed } = &mut *progress;
        let setup = transcript.setup.clone();
        let received = self.receive(&asked, &setup, &world.ledger);
        observed.has_reached_tools = true;
        observed.served.insert(received.tool.clone());
        let Some(open) = observed.take_for(&asked, transcript) else {
            drop(progress);
            return Ok((self.call(asked).await?, true));
        };
        let call = open.in_transcript(transcript);
        *call = received;
        let result = self.carry_out(call, &setup, world).await?;
        self.follow_server(transcript, world);
        transcript.held_back |= world.has_held_back;
        Ok((result, false))
    }

    /// Records what the agent says to the customer. Mostly that is its model's last reply.
    pub async fn see_answer(&self, text: String) {
        let transcript = &mut *self.transcript().await;
        let is_it = |last: &Step| {
            last.internal
                && last.calls.iter().all(|call| call.outcome != Outcome::Unseen)
                && last.text.trim() == text.trim()
        };
        // A guardrail may have had the last word.
        let setup = transcript.setup.clone();
        let steps = transcript.turns.last_mut().into_iter().flat_map(|turn| turn.steps.iter_mut().rev());
        let mut latest = steps.skip_while(|step| setup.is_side_call(step) && !is_it(step));
        match latest.next().filter(|last| is_it(last)) {
            Some(last) => last.internal = false,
            None => drop(transcript.push_step(Step { text, direct: true, ..Step::default() })),
        }
    }

    /// Takes the agent's real data for the state. What it has not changed does not undo what the simulation has.
    pub async fn see_state(&self, state: Map<String, Value>) {
        let world = &mut self.progress.lock().await.world;
        let before = world.reported.take().unwrap_or_else(|| self.backend.state.clone());
        let is_news =
            |(name, data): &(String, Value)| before.tables().get(name).is_none_or(|table| table.content() != *data);
        let news: Map<String, Value> = state.into_iter().filter(is_news).collect();
        world.reported = Some(before.with(news.clone()));
        world.state = world.state.with(news);
        world.is_state_stale = false;
    }

    /// As a guardrail has.
    pub async fn has_toolless_prompt(&self) -> bool {
        self.transcript().await.setup.seen.values().any(|prompt| prompt.tools.is_empty())
    }

    pub async fn has_seen_anything(&self) -> bool {
        let progress = self.progress.lock().await;
        progress.observed.has_reached_tools || !progress.transcript.setup.seen.is_empty()
    }
}
