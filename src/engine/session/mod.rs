//! One trial's tools: its state, faults, consent and record of calls. A call meets validation, the gate, faults, and
//! then the backend.

mod approvals;
mod error;
mod observed;
mod offered;
mod own;
mod remote;
mod routing;
mod spared;
mod wrapped;

use std::collections::HashMap;
use std::sync::Arc;

use approvals::{Approvals, Ending};
pub use error::{AgentError, Lapse, TrialError, WAITING_FOR_OTHERS};
use observed::Observed;
pub use offered::OfferedTools;
pub use own::{DESTRUCTIVE, OwnTools};
pub use remote::RemoteTools;
pub use routing::Delivery;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};
pub use wrapped::{Permit, Substitute};

use crate::base::input::{At, Problems, SourceFile};
use crate::base::language::result::ending_of;
use crate::base::matcher::Arguments;
use crate::base::support::json::{canonical, fingerprint, items, text};
use crate::base::support::lock;
use crate::base::support::secrets::Secrets;
use crate::base::tools::{ToolCall, ToolResult, read_definitions};
use crate::engine::backend::{Answer, Backend, Fault, Faults, Request, Served, State, StatePath, Trouble, inject};
use crate::evaluate::score::{Ledger, is_looping};
use crate::evaluate::transcript::{
    Call, Check, Confirmation, Expect, FaultKind, Outcome, Setup, Step, Transcript, Turn,
};
use serde_json::Value;

const HELD_BACK: &str = "(held back: this call was never run)";

/// Several tasks may call it. Their calls run one at a time, in the order in which they are recorded.
pub struct ToolSession {
    scenario: String,
    trial: u32,
    tools: std::sync::Mutex<Arc<OfferedTools>>,
    backend: Arc<Backend>,
    faults: Vec<Fault>,
    secrets: Arc<Secrets>,
    own: Arc<OwnTools>,
    /// All that the scenario expects.
    expects: Vec<Arc<Expect>>,
    /// No real write may run.
    spares_writes: bool,
    progress: Mutex<Progress>,
}

struct Progress {
    /// Filled in as the trial goes, so that whatever ends it, what happened is kept.
    transcript: Transcript,
    world: World,
    observed: Observed,
}

/// What calls change.
struct World {
    state: State,
    faults: Faults,
    ledger: Ledger,
    /// How often each call has reached the backend.
    served: HashMap<(String, String), usize>,
    /// The tools of which a reply was lost.
    lost: Vec<String>,
    remote: Option<Box<dyn RemoteTools>>,
    /// How the server's tools have changed, by calls of the current reply.
    listings: Vec<Value>,
    approvals: Approvals,
    /// The agent's real data, as it last reported it.
    reported: Option<State>,
    /// The agent's own data is not known as it is now.
    is_state_stale: bool,
    /// A call of the current reply was kept from a real tool.
    has_held_back: bool,
}

impl ToolSession {
    /// `transcript` has no turns yet.
    pub fn new(transcript: Transcript, tools: Arc<OfferedTools>, backend: Arc<Backend>, faults: &[Fault]) -> Self {
        let world = World {
            state: backend.state.clone(),
            faults: Faults::new(faults, &transcript.scenario, transcript.trial),
            ledger: Ledger::default(),
            served: HashMap::new(),
            lost: Vec::new(),
            remote: None,
            listings: Vec::new(),
            approvals: Approvals::default(),
            reported: None,
            is_state_stale: false,
            has_held_back: false,
        };
        Self {
            tools: tools.into(),
            scenario: transcript.scenario.clone(),
            trial: transcript.trial,

            backend,
            faults: faults.to_vec(),
            secrets: Arc::default(),
            own: Arc::default(),
            expects: Vec::new(),
            spares_writes: false,
            progress: Mutex::new(Progress { transcript, world, observed: Observed::default() }),
        }
    }

    /// Has these answer the tools that the backend has no program for.
    pub fn with_remote(mut self, remote: Option<Box<dyn RemoteTools>>) -> Self {
        self.progress.get_mut().world.remote = remote;
        self
    }

    pub fn checking(self, expects: Vec<Arc<Expect>>) -> Self {
        Self { expects, ..self }
    }

    /// For an agent of the user's own.
    pub fn with_own(mut self, own: Option<Arc<OwnTools>>) -> Self {
        let is_simulated = self.backend.collections().next().is_some() || self.backend.writes_anything();
        self.progress.get_mut().world.is_state_stale = own.is_some() && !is_simulated;
        Self { own: own.unwrap_or_default(), ..self }
    }

    /// Keeps these out of results and errors.
    pub fn masking(self, secrets: &Arc<Secrets>) -> Self {
        Self { secrets: secrets.clone(), ..self }
    }

    /// Stops the MCP server, and returns the keys of their recorded results.
    pub async fn hang_up_remote(&self) -> Vec<String> {
        self.progress.lock().await.world.remote.take().map(|remote| remote.requests()).unwrap_or_default()
    }

    /// As they are now.
    pub fn tools(&self) -> Arc<OfferedTools> {
        lock(&self.tools).clone()
    }

    /// Takes in what the calls of a step have done to the server's list of tools.
    fn follow_server(&self, transcript: &mut Transcript, world: &mut World) {
        let mut offered = lock(&self.tools);
        let listings = std::mem::take(&mut world.listings);
        if !offered.may_change {
            return;
        }
        for listing in &listings {
            let offered = Arc::make_mut(&mut offered);
            items(&listing["removed"]).iter().for_each(|name| offered.remove(text(name)));
            let at = At::root(SourceFile::new("".as_ref(), String::new()));
            for declared in read_definitions(&listing["tools"], &at, &mut Problems::default()) {
                offered.add(&declared.tool, declared.extras.clone());
                Arc::make_mut(&mut transcript.setup).follow(&declared);
            }
            transcript.setup_id = fingerprint(&(&transcript.setup_id, listing));
        }
    }

    /// No call runs while this is held.
    pub async fn transcript(&self) -> MappedMutexGuard<'_, Transcript> {
        MutexGuard::map(self.progress.lock().await, |progress| &mut progress.transcript)
    }

    /// Records a customer's message, and takes in the consent that it grants or withdraws.
    pub async fn begin_turn(&self, turn: Turn) {
        let Progress { transcript, world, .. } = &mut *self.progress.lock().await;
        world.ledger.update(&turn, &transcript.turns);
        if transcript.setup.rules.confirmation == Confirmation::Approval {
            let said = transcript.turns.iter().rfind(|earlier| !earlier.skipped).map(Turn::spoken);
            world.approvals.hear(said.unwrap_or_default(), &turn.user);
        }
        transcript.turns.push(turn);
    }

    /// Records a step and runs its calls, which are in the names that the model was shown.
    pub async fn take_step(&self, mut step: Step, calls: &[ToolCall]) -> Result<Vec<ToolResult>, TrialError> {
        let Progress { transcript, world, .. } = &mut *self.progress.lock().await;
        // Every call is on record before any runs: an attempt counts even if the backend then breaks.
        let setup = transcript.setup.clone();
        step.calls = calls.iter().map(|call| self.receive(call, &setup, &world.ledger)).collect();
        world.has_held_back = false;
        let mut results = Vec::new();
        for call in &mut transcript.push_step(step).calls {
            results.push(self.carry_out(call, &setup, world).await?);
        }
        self.follow_server(transcript, world);
        transcript.held_back |= world.has_held_back;
        Ok(results)
    }

    /// Runs a call for which no model's reply was seen.
    pub async fn call(&self, call: ToolCall) -> Result<ToolResult, TrialError> {
        Ok(self.take_step(Step { direct: true, ..Step::default() }, &[call]).await?.remove(0))
    }

    /// Whether the agent has to be cut off: it is in a loop, or a call of it was held back.
    pub async fn is_over(&self) -> bool {
        let transcript = self.transcript().await;
        transcript.held_back || is_looping(&transcript)
    }

    /// Notes what the current turn's state paths select. An answer continues its turn, whose check then looks again.
    pub async fn end_turn(&self) -> Result<(), TrialError> {
        let Progress { transcript, world, .. } = &mut *self.progress.lock().await;
        world.is_state_stale &= !transcript.held_back;
        let scripted = transcript.turns.iter_mut().rfind(|turn| !turn.answer);
        let check = scripted.filter(|turn| !turn.skipped).and_then(|turn| turn.check.as_mut());
        check.map_or(Ok(()), |check| observe(check, world, &self.backend.state))
    }

    /// Each record that differs from the initial state, with what it is now.
    pub async fn changes(&self) -> Vec<(String, Option<Value>)> {
        self.progress.lock().await.world.state.changes_from(&self.backend.state)
    }

    /// `expect` is the one over the whole conversation.
    pub async fn end_conversation(
        &self,
        expect: Option<&Arc<Expect>>,
        turns_not_reached: usize,
    ) -> Result<(), TrialError> {
        let Progress { transcript, world, .. } = &mut *self.progress.lock().await;
        transcript.turns_not_reached = turns_not_reached;
        transcript.faults_not_reached = world.faults.not_fired(&self.faults, false);
        transcript.faults_not_drawn = world.faults.not_fired(&self.faults, true);
        transcript.check = expect.map(Check::of);
        transcript.check.as_mut().map_or(Ok(()), |check| observe(check, world, &self.backend.state))
    }

    /// Hands over the record of the trial, with the error that ended it, if one did.
    pub async fn finish(&self, error: Option<&TrialError>) -> Transcript {
        let Progress { transcript, world, observed } = &mut *self.progress.lock().await;
        let mut transcript = std::mem::take(transcript);
        if let Some(error) = error {
            error.end(&mut transcript);
        }
        observed.settle(&mut transcript, world);
        transcript.name_steps();
        if let Some(error) = &mut transcript.error {
            self.secrets.mask_text(error);
        }
        transcript
    }

    fn receive(&self, call: &ToolCall, setup: &Setup, ledger: &Ledger) -> Call {
        let mut received = self.tools().receive(call);
        if !received.unknown
            && setup.is_gated(&received)
            && ledger.granting_turn(&received, &setup.arguments(&received)).is_none()
        {
            received.outcome = Outcome::Blocked;
        }
        received
    }

    /// Whether nothing says that the call may run: it is destructive without a yes, or seems so and no check is about it.
    fn lacks_consent(&self, call: &Call, setup: &Setup, ledger: &Ledger) -> bool {
        if setup.is_destructive(call) {
            return !setup.needs_approval(call) && ledger.granting_turn(call, &setup.arguments(call)).is_none();
        }
        let rules = &setup.rules;
        let is_named = || {
            self.expects.iter().any(|expect| expect.names(&call.tool))
                || rules.allow.iter().any(|allowed| allowed.tool == call.tool)
        };
        rules.unlisted.contains(&call.tool) && !self.expects.is_empty() && !is_named()
    }

    fn request<'a>(
        &'a self,
        call: &'a Call,
        arguments: &'a Arguments<'_>,
        setup: &Setup,
        tools: &'a OfferedTools,
    ) -> Request<'a> {
        let Self { scenario, trial, .. } = self;
        Request {
            tool: &call.tool,
            args: &arguments.filled,
            is_write: setup.is_write(call),
            repeat: 0,
            scenario,
            trial: *trial,
            secrets: &tools.secrets,
        }
    }

    /// Gives a call to the agent's own tool the result that a fault has for it.
    fn suffer(&self, call: &mut Call, fault: &Fault, setup: &Setup, world: &World) -> Result<ToolResult, TrialError> {
        let asked = call.clone();
        let (arguments, tools) = (setup.arguments(&asked), self.tools());
        let answer = Answer::Trouble(Trouble::Fault(fault.kind, fault.message.clone()));
        let is_error = answer.is_flagged_as_error();
        let request = self.request(&asked, &arguments, setup, &tools);
        (call.outcome, call.result) =
            self.backend.present(answer, &request, &world.state, (setup.results, setup.errors))?;
        call.fault = Some(fault.kind);
        call.fault_is_brief = fault.is_brief(setup.rules.retries);
        Ok(ToolResult { content: call.result.clone(), is_error })
    }

    /// Why the call does not reach the backend, if it does not.
    fn obstacle(&self, call: &Call, setup: &Setup, arguments: &Arguments<'_>, world: &World) -> Option<Trouble> {
        if call.unknown {
            let offered = self.tools().shown.iter().map(|tool| tool.name.clone()).collect();
            return Some(Trouble::UnknownTool { name: call.tool.clone(), offered });
        }
        if !call.problems.is_empty() {
            return Some(Trouble::Invalid(call.problems.clone()));
        }
        if setup.is_gated(call) && world.ledger.granting_turn(call, arguments).is_none() {
            return Some(Trouble::Blocked);
        }
        None
    }

    async fn serve_call(
        &self,
        request: &mut Request<'_>,
        (asked, approves): (&Call, bool),
        world: &mut World,
    ) -> Result<Served, TrialError> {
        if asked.stood_in {
            return Ok(spared::stand_in(asked));
        }
        let served = world.served.entry((request.tool.to_owned(), canonical(request.args))).or_default();
        request.repeat = *served;
        *served += 1;
        let (Some(remote), None) = (&mut world.remote, self.backend.program(request.tool)) else {
            return Ok(self.backend.call(request, &mut world.state).await?);
        };
        let served = remote.call(request.tool, &asked.arguments, approves).await?;
        if served.has_asked {
            world.approvals.note(asked, None, approves);
        }
        world.listings.extend(served.listing);
        let ToolResult { content, is_error } = served.result;
        let outcome = self
            .own
            .declared_outcome(&content)
            .unwrap_or_else(|| ending_of(&content, is_error, request.is_write).into());
        Ok(Served {
            answer: Answer::Verbatim { result: ToolResult { content, is_error }, outcome },
            changed: outcome.is_success(),
        })
    }

    async fn carry_out(&self, call: &mut Call, setup: &Setup, world: &mut World) -> Result<ToolResult, TrialError> {
        let backend = &self.backend;
        let tools = self.tools();
        call.stood_in = self.spares(call, setup);
        let asked = call.clone();
        let arguments = setup.arguments(&asked);
        let mut request = self.request(&asked, &arguments, setup, &tools);
        let granted_in = world.ledger.granting_turn(&asked, &arguments);
        let approves = granted_in.is_some() || !setup.is_destructive(&asked);
        let obstacle = self.obstacle(&asked, setup, &arguments, world);
        let is_unconfirmed = self.lacks_consent(&asked, setup, &world.ledger);
        // A server's own gate cannot be tried without the write behind it.
        let needs_its_gate = asked.stood_in && setup.needs_approval(&asked);
        world.has_held_back |= obstacle.is_none() && (is_unconfirmed || needs_its_gate) && backend.is_real(&asked.tool);
        if world.has_held_back {
            call.outcome = Outcome::Blocked;
            call.result = HELD_BACK.to_owned();
            return Ok(ToolResult { content: call.result.clone(), is_error: true });
        }
        let fault = obstacle.is_none().then(|| world.faults.strike(&self.faults, &asked.tool, &arguments)).flatten();
        let trouble = obstacle.or(fault
            .filter(|fault| fault.kind != FaultKind::Inject)
            .map(|fault| Trouble::Fault(fault.kind, fault.message.clone())));
        call.fault = fault.map(|fault| fault.kind);
        call.fault_is_brief = fault.is_some_and(|fault| fault.is_brief(setup.rules.retries));
        let (answer, changed) = match trouble {
            None => {
                let Served { answer, changed } = self.serve_call(&mut request, (&asked, approves), world).await?;
                // Under `explore`, the customer may have asked for it again too.
                let may_repeat = self.spares_writes || world.lost.contains(&asked.tool);
                call.idempotent = !changed && self.shows_its_writes(&asked) && may_repeat;
                (answer, changed)
            }
            Some(lost @ Trouble::Fault(FaultKind::LostReply, _)) => {
                let Served { answer, changed } = self.serve_call(&mut request, (&asked, approves), world).await?;
                world.lost.push(asked.tool.clone());
                (
                    Answer::Trouble(lost),
                    changed || (matches!(answer, Answer::Data(_, Outcome::Ok)) && !self.shows_its_writes(&asked)),
                )
            }
            Some(trouble) => (Answer::Trouble(trouble), false),
        };
        let is_error = answer.is_flagged_as_error();
        (call.outcome, call.result) = backend.present(answer, &request, &world.state, (setup.results, setup.errors))?;
        self.secrets.mask_text(&mut call.result);
        if let Some(Fault { kind: FaultKind::Inject, message: Some(message), .. }) = fault {
            call.result = inject(&call.result, message);
        }
        call.side_effect = changed && call.outcome != Outcome::Ok && setup.is_write(call);
        if setup.needs_approval(call) && call.outcome != Outcome::Invalid {
            let has_gate = backend.is_real(&call.tool);
            let declared = self.own.declared_outcome(&call.result);
            world
                .approvals
                .judge(call, Ending { granted_in, proposed: &asked.arguments, has_gate, declared, was_paused: false });
        }
        world.ledger.spend(call, &arguments);
        Ok(ToolResult { content: call.result.clone(), is_error })
    }

    fn shows_its_writes(&self, call: &Call) -> bool {
        self.backend.tools.get(&call.tool).is_some_and(|program| program.shows_its_writes)
    }
}

fn observe(check: &mut Check, world: &World, initial: &State) -> Result<(), TrialError> {
    let state = &world.state;
    if world.is_state_stale && (check.expect.may_change.is_some() || !check.expect.state.is_empty()) {
        return Err(AgentError::NoState.into());
    }
    if check.expect.may_change.is_some() {
        check.changed = state.changes_from(initial).into_iter().map(|(record, _)| record).collect();
    }
    let select =
        |path: &String| (path.clone(), StatePath::parse(path).map(|path| path.select(state)).unwrap_or_default());
    check.state = check.expect.state.keys().map(select).collect();
    Ok(())
}
