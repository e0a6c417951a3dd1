//! The record of an agent that runs its own loop. A call is seen in its model's reply, perhaps again at the served
//! tools, and its result in the next request; all of that is one call.

use std::sync::Arc;

use super::{AgentError, Progress, ToolSession, TrialError};
use crate::base::support::json::{fingerprint, same};
use crate::base::tools::{Listing, Tool, ToolCall, ToolResult};
use crate::evaluate::score::Ledger;
use crate::evaluate::transcript::{Call, Outcome, Setup, Step, Transcript};
use crate::wire::formats::{HostedCall, Reply, SeenResult};
use crate::wire::proxy::SeenPrompt;

pub(super) const HELD_BACK: &str = "(held back: this call was never run)";

#[derive(Default)]
pub(super) struct Observed {
    /// Calls that the agent was given, and of which nothing more has been seen.
    open: Vec<OpenCall>,
    has_reached_tools: bool,
}

struct OpenCall {
    /// As the model made it.
    made: ToolCall,
    /// The name under which it is served, if it is.
    served_as: Option<String>,
    turn: usize,
    step: usize,
    position: usize,
}

impl OpenCall {
    fn in_transcript<'a>(&self, transcript: &'a mut Transcript) -> &'a mut Call {
        &mut transcript.turns[self.turn].steps[self.step].calls[self.position]
    }

    /// How sure it is that this is its result. Ids may be missing, reused or rewritten on the way.
    fn fit(&self, seen: &SeenResult) -> Option<(bool, bool)> {
        let same_id = !self.made.id.is_empty() && self.made.id == seen.call.id;
        let same_arguments = same(&self.made.arguments, &seen.call.arguments);
        let signs = [same_id, same_arguments, seen.is_fresh].into_iter().filter(|sign| *sign).count();
        (self.made.name == seen.call.name && signs >= 2).then_some((same_arguments, same_id))
    }
}

/// The provider has run it already, under a name and with arguments of its own choice.
fn take_hosted(hosted: &HostedCall, transcript: &mut Transcript) -> Call {
    let HostedCall { call: made, result } = hosted;
    if transcript.setup.tool(&made.name).is_none() {
        let tool = Tool { input_schema: serde_json::json!({"type": "object"}), ..Tool::named(&made.name) };
        Arc::make_mut(&mut transcript.setup).observe(&tool);
        transcript.setup_id = fingerprint(&(&transcript.setup_id, &made.name));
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
    /// The name under which a tool that the model sees is served. MCP clients may put the server's name in front.
    fn served_name(&self, name: &str, offered: Option<&Tool>) -> Option<String> {
        let is_prefixed = |served: &&Tool| {
            name.strip_suffix(&served.name).is_some_and(|prefix| prefix.ends_with(['_', '-', '.']))
                && offered.is_some_and(|offered| offered.description.contains(&served.description))
        };
        let served = &self.tools().shown;
        served
            .iter()
            .find(|tool| tool.name == name)
            .or_else(|| served.iter().find(is_prefixed))
            .map(|tool| tool.name.clone())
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
        if setup.seen.is_empty() {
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

    /// Records a reply of the agent's model. Says whether the agent may have it.
    pub async fn see_reply(&self, step: Step, reply: &Reply, prompt: &SeenPrompt) -> Result<bool, TrialError> {
        let Progress { transcript, observed, .. } = &mut *self.progress.lock().await;
        let calls = &reply.calls;
        let hosted: Vec<Call> = reply.hosted.iter().map(|hosted| take_hosted(hosted, transcript)).collect();
        let setup = transcript.setup.clone();
        let mut ledger = None;
        let mut received = Vec::new();
        let mut may_deliver = true;
        for made in calls {
            let offered = prompt.shown.prompt.tools.iter().find(|tool| tool.name == made.name);
            let served_as = self.served_name(&made.name, offered);
            let mut call = match &served_as {
                Some(name) => self.tools().receive(&ToolCall { name: name.clone(), ..made.clone() }),
                None => {
                    let validator = prompt.validator(&made.name).transpose()?;
                    let mut call = Call::new(made.name.clone(), made.arguments.clone());
                    call.validate(validator);
                    call
                }
            };
            call.outcome = Outcome::Unseen;
            // Until the agent has been to the served tools, a function of its own may stand behind the name.
            let is_simulated = served_as.is_some() && (observed.has_reached_tools || setup.is_gated(&call));
            call.side_effect = !is_simulated && setup.is_write(&call);
            if !is_simulated && setup.is_destructive(&call) {
                let ledger = ledger.get_or_insert_with(|| Ledger::after(transcript));
                let arguments = setup.arguments(&call);
                let is_granted = ledger.granting_turn(&call, &arguments).is_some();
                ledger.spend(&call, &arguments);
                if !is_granted {
                    may_deliver = false;
                    call.side_effect = false;
                }
            }
            received.push((call, served_as));
        }
        let (mut recorded, served_as): (Vec<Call>, Vec<_>) = received.into_iter().unzip();
        if !may_deliver {
            for call in &mut recorded {
                call.outcome = Outcome::Blocked;
                call.result = HELD_BACK.to_owned();
            }
        }
        transcript.held_back |= !may_deliver;
        let first = hosted.len();
        transcript.push_step(Step {
            calls: [hosted, recorded].concat(),
            internal: true,
            prompt: Some(prompt.shown.id.clone()),
            ..step
        });
        let turn = transcript.turns.len() - 1;
        let step = transcript.turns[turn].steps.len() - 1;
        let open = |(position, (made, served_as)): (usize, (&ToolCall, _))| OpenCall {
            made: made.clone(),
            served_as,
            turn,
            step,
            position: first + position,
        };
        observed.open.extend(calls.iter().zip(served_as).enumerate().map(open));
        Ok(may_deliver)
    }

    /// Takes in the results that the agent passes to its model. `results` is called only if one is awaited.
    pub async fn see_results(&self, results: impl FnOnce() -> Vec<SeenResult>) -> Result<(), TrialError> {
        let Progress { transcript, observed, .. } = &mut *self.progress.lock().await;
        if observed.open.is_empty() {
            return Ok(());
        }
        let mut results = results();
        let setup = transcript.setup.clone();
        let mut own_tool = None;
        observed.open.retain(|open| {
            let fits = results.iter().enumerate().filter_map(|(index, seen)| Some((open.fit(seen)?, index)));
            let Some((_, index)) = fits.max() else { return true };
            let call = open.in_transcript(transcript);
            call.take_result(results.remove(index).result, setup.is_write(call));
            call.outcome = match call.outcome {
                Outcome::Ok if call.unknown && !setup.rules.destructive.contains(&call.tool) => Outcome::Invalid,
                Outcome::Rejected | Outcome::Failure if call.unknown || !call.problems.is_empty() => Outcome::Invalid,
                outcome => outcome,
            };
            call.side_effect = call.outcome == Outcome::Empty && setup.is_write(call);

            let is_simulated = self.backend.program(&call.tool).is_some()
                || (self.backend.server.is_some() && open.served_as.is_some())
                || setup.is_gated(call);
            if is_simulated && !observed.has_reached_tools && matches!(call.outcome, Outcome::Ok | Outcome::Empty) {
                own_tool = Some(call.tool.clone());
            }
            false
        });
        own_tool.map_or(Ok(()), |tool| Err(AgentError::OwnTool(tool).into()))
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
        observed.has_reached_tools = true;
        // The agent's code may fill in defaults or change a value. What runs is what counts.
        let shared = |open: &OpenCall| {
            let given = open.made.arguments.as_object().into_iter().flatten();
            (
                same(&open.made.arguments, &asked.arguments),
                given.filter(|(key, value)| same(value, &asked.arguments[key])).count(),
            )
        };
        let is_due = |open: &OpenCall| {
            open.turn + 1 == transcript.turns.len() && *open.served_as.as_ref().unwrap_or(&open.made.name) == asked.name
        };
        let candidates = observed.open.iter().enumerate().rev().filter(|(_, open)| is_due(open));
        let Some((index, _)) = candidates.max_by_key(|(_, open)| shared(open)) else {
            drop(progress);
            return Ok((self.call(asked).await?, true));
        };
        let setup = transcript.setup.clone();
        let call = observed.open.remove(index).in_transcript(transcript);
        *call = self.receive(&asked, &setup, &world.ledger);
        let result = self.carry_out(call, &setup, world).await?;
        self.follow_server(transcript, world);
        transcript.held_back |= world.has_held_back;
        Ok((result, false))
    }

    /// Records what the agent says to the customer. Mostly that is its model's last reply.
    pub async fn see_answer(&self, text: String) {
        let transcript = &mut *self.transcript().await;
        match transcript.turns.last_mut().and_then(|turn| turn.steps.last_mut()) {
            Some(last)
                if last.internal
                    && last.calls.iter().all(|call| call.outcome != Outcome::Unseen)
                    && last.text.trim() == text.trim() =>
            {
                last.internal = false
            }
            _ => drop(transcript.push_step(Step { text, direct: true, ..Step::default() })),
        }
    }

    pub async fn has_seen_anything(&self) -> bool {
        let progress = self.progress.lock().await;
        progress.observed.has_reached_tools || !progress.transcript.setup.seen.is_empty()
    }
}
