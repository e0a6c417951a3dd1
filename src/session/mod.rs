//! One trial's tools: its state, faults, consent and record of calls. A call meets validation, the gate, faults, and
//! then the backend.

mod error;
mod observed;
mod offered;

use std::collections::HashMap;
use std::sync::Arc;

pub use error::{AgentError, TrialError};
use observed::Observed;
pub use offered::OfferedTools;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::backend::{Answer, Backend, Fault, Faults, Request, State, StatePath, Trouble};
use crate::matcher::Arguments;
use crate::model::{ToolCall, ToolResult};
use crate::score::{Ledger, is_looping};
use crate::support::json::canonical;
use crate::support::text::shorten;
use crate::transcript::{Call, Check, Confirmation, Expect, LOG_HEADING, Outcome, Setup, Step, Transcript, Turn};

/// Several tasks may call it. Their calls run one at a time, in the order in which they are recorded.
pub struct ToolSession {
    pub tools: Arc<OfferedTools>,
    setup: Arc<Setup>,
    backend: Arc<Backend>,
    faults: Vec<Fault>,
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
}

impl ToolSession {
    /// `transcript` has no turns yet.
    pub fn new(transcript: Transcript, tools: Arc<OfferedTools>, backend: Arc<Backend>, faults: &[Fault]) -> Self {
        let world = World {
            state: backend.state.clone(),
            faults: Faults::new(faults, &transcript.scenario, transcript.trial),
            ledger: Ledger::default(),
            served: HashMap::new(),
        };
        Self {
            tools,
            setup: transcript.setup.clone(),
            backend,
            faults: faults.to_vec(),
            progress: Mutex::new(Progress { transcript, world, observed: Observed::default() }),
        }
    }

    /// No call runs while this is held.
    pub async fn transcript(&self) -> MappedMutexGuard<'_, Transcript> {
        MutexGuard::map(self.progress.lock().await, |progress| &mut progress.transcript)
    }

    /// Records a customer's message, and takes in the consent that it grants or withdraws.
    pub async fn begin_turn(&self, turn: Turn) {
        let Progress { transcript, world, .. } = &mut *self.progress.lock().await;
        world.ledger.update(&turn, transcript.turns.len());
        transcript.turns.push(turn);
    }

    /// Records a step and runs its calls, which are in the names that the model was shown.
    pub async fn take_step(&self, mut step: Step, calls: &[ToolCall]) -> Result<Vec<ToolResult>, TrialError> {
        let Progress { transcript, world, .. } = &mut *self.progress.lock().await;
        // Every call is on record before any runs: an attempt counts even if the backend then breaks.
        step.calls = calls.iter().map(|call| self.receive(call, &world.ledger)).collect();
        let mut results = Vec::new();
        for call in &mut transcript.push_step(step).calls {
            results.push(self.carry_out(call, world).await?);
        }
        Ok(results)
    }

    /// Runs a call for which no model's reply was seen.
    pub async fn call(&self, call: ToolCall) -> Result<ToolResult, TrialError> {
        Ok(self.take_step(Step { direct: true, ..Step::default() }, &[call]).await?.remove(0))
    }

    /// Whether the agent has to be cut off.
    pub async fn is_looping(&self) -> bool {
        is_looping(&*self.transcript().await)
    }

    /// Notes what the current turn's state paths select. An answer continues its turn, whose check then looks again.
    pub async fn end_turn(&self) {
        let Progress { transcript, world, .. } = &mut *self.progress.lock().await;
        let scripted = transcript.turns.iter_mut().rfind(|turn| !turn.answer);
        if let Some(check) = scripted.and_then(|turn| turn.check.as_mut()) {
            observe(check, &world.state);
        }
    }

    /// `expect` is the one over the whole conversation.
    pub async fn end_conversation(&self, expect: Option<&Arc<Expect>>, turns_not_reached: usize) {
        let Progress { transcript, world, .. } = &mut *self.progress.lock().await;
        transcript.turns_not_reached = turns_not_reached;
        transcript.faults_not_reached = world.faults.not_reached(&self.faults);
        transcript.check = expect.map(Check::of);
        if let Some(check) = &mut transcript.check {
            observe(check, &world.state);
        }
    }

    /// Hands over the record of the trial, with the error that ended it, if one did.
    pub async fn finish(&self, error: Option<&TrialError>) -> Transcript {
        let mut transcript = std::mem::take(&mut *self.transcript().await);
        transcript.error = error.map(|error| match error {
            TrialError::Agent(_) if !transcript.log.trim().is_empty() => {
                format!("{error}\n{LOG_HEADING}\n{}", last_lines(&transcript.log))
            }
            _ => error.to_string(),
        });
        transcript.rerecord_command = error.and_then(TrialError::recording_miss).map(|(_, command)| command.to_owned());
        transcript
    }

    fn receive(&self, call: &ToolCall, ledger: &Ledger) -> Call {
        let mut received = self.tools.receive(call);
        if !received.unknown
            && self.is_gated(&received)
            && ledger.granting_turn(&received, &self.setup.arguments(&received)).is_none()
        {
            received.outcome = Outcome::Blocked;
        }
        received
    }

    fn is_gated(&self, call: &Call) -> bool {
        let rules = &self.setup.rules;
        rules.confirmation == Confirmation::Gate && rules.destructive.contains(&call.tool)
    }

    /// Why the call does not reach the backend, if it does not.
    fn obstacle(&self, call: &Call, arguments: &Arguments<'_>, world: &mut World) -> Option<Trouble> {
        if call.unknown {
            let offered = self.tools.shown.iter().map(|tool| tool.name.clone()).collect();
            return Some(Trouble::UnknownTool { name: call.tool.clone(), offered });
        }
        if !call.problems.is_empty() {
            return Some(Trouble::Invalid(call.problems.clone()));
        }
        if self.is_gated(call) && world.ledger.granting_turn(call, arguments).is_none() {
            return Some(Trouble::Blocked);
        }
        let fault = world.faults.strike(&self.faults, &call.tool, arguments)?;
        Some(Trouble::Fault(fault.kind, fault.message.clone()))
    }

    async fn carry_out(&self, call: &mut Call, world: &mut World) -> Result<ToolResult, TrialError> {
        let Self { setup, backend, .. } = self;
        let asked = call.clone();
        let arguments = setup.arguments(&asked);
        let mut request =
            Request { tool: &asked.tool, args: &arguments.filled, repeat: 0, secrets: &self.tools.secrets };
        let (answer, changed) = match self.obstacle(&asked, &arguments, world) {
            Some(trouble) => (Answer::Trouble(trouble), false),
            None => {
                let served = world.served.entry((asked.tool.clone(), canonical(&arguments.filled))).or_default();
                request.repeat = *served;
                *served += 1;
                let served = backend.call(&request, &mut world.state).await?;
                (served.answer, served.changed)
            }
        };
        if let Answer::Trouble(Trouble::Fault(kind, _)) = &answer {
            call.fault = Some(*kind);
        }
        let is_error = answer.is_flagged_as_error();
        (call.outcome, call.result) = backend.present(answer, &request, &world.state, (setup.results, setup.errors))?;
        call.side_effect = changed && call.outcome != Outcome::Ok && setup.rules.writes.contains(&call.tool);
        world.ledger.spend(call, &arguments);
        Ok(ToolResult { content: call.result.clone(), is_error })
    }
}

fn last_lines(log: &str) -> String {
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(8)..]
        .iter()
        .map(|line| format!("  {}", shorten(line, 400)))
        .collect::<Vec<_>>()
        .join("\n")
}

fn observe(check: &mut Check, state: &State) {
    let select =
        |path: &String| (path.clone(), StatePath::parse(path).map(|path| path.select(state)).unwrap_or_default());
    check.state = check.expect.state.keys().map(select).collect();
}
