//! One trial's tools: its state, faults, consent and record of calls. A call meets validation, the gate, faults, and
//! then the backend.

use std::collections::HashMap;

use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::backend::{Answer, Faults, Request, State, StatePath, Trouble};
use crate::matcher::Arguments;
use crate::model::{ToolCall, ToolResult};
use crate::score::{Ledger, is_looping};
use crate::suite::Case;
use crate::support::files::shown;
use crate::support::json::canonical;
use crate::transcript::{Call, Check, Confirmation, Outcome, Step, Transcript, Turn};

/// Several tasks may call it. Their calls run one at a time, in the order in which they are recorded.
pub struct ToolSession {
    case: Case,
    progress: Mutex<Progress>,
}

struct Progress {
    /// Filled in as the trial goes, so that whatever ends it, what happened is kept.
    transcript: Transcript,
    world: World,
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
    pub fn new(case: &Case, variant: &str, trial: u32) -> Self {
        let (scenario, stage) = (&case.scenario, &case.stage);
        let transcript = Transcript {
            scenario: scenario.id.clone(),
            variant: variant.to_owned(),
            trial,
            name: scenario.file.name.clone(),
            tags: scenario.file.tags.to_vec(),
            file: shown(scenario.at.file()),
            setup_id: stage.setup_id.clone(),
            setup: stage.setup.clone(),
            ..Transcript::default()
        };
        let world = World {
            state: case.backend.state.clone(),
            faults: Faults::new(&scenario.file.faults, &scenario.id, trial),
            ledger: Ledger::default(),
            served: HashMap::new(),
        };
        Self { case: case.clone(), progress: Mutex::new(Progress { transcript, world }) }
    }

    pub fn case(&self) -> &Case {
        &self.case
    }

    /// No call runs while this is held.
    pub async fn transcript(&self) -> MappedMutexGuard<'_, Transcript> {
        MutexGuard::map(self.progress.lock().await, |progress| &mut progress.transcript)
    }

    /// Records a customer's message, and takes in the consent that it grants or withdraws.
    pub async fn begin_turn(&self, turn: Turn) {
        let Progress { transcript, world } = &mut *self.progress.lock().await;
        world.ledger.update(&turn, transcript.turns.len());
        transcript.turns.push(turn);
    }

    /// Records a step and runs its calls, which are in the names that the model was shown.
    pub async fn take_step(&self, mut step: Step, calls: &[ToolCall]) -> Result<Vec<ToolResult>, String> {
        let Progress { transcript, world } = &mut *self.progress.lock().await;
        // Every call is on record before any runs: an attempt counts even if the backend then breaks.
        step.calls = calls.iter().map(|call| self.receive(call, &world.ledger)).collect();
        let mut results = Vec::new();
        for call in &mut transcript.push_step(step).calls {
            results.push(self.carry_out(call, world).await?);
        }
        Ok(results)
    }

    /// Whether the agent has to be cut off.
    pub async fn is_looping(&self) -> bool {
        is_looping(&*self.transcript().await)
    }

    /// Notes what the current turn's state paths select. An answer continues its turn, whose check then looks again.
    pub async fn end_turn(&self) {
        let Progress { transcript, world } = &mut *self.progress.lock().await;
        let scripted = transcript.turns.iter_mut().rfind(|turn| !turn.answer);
        if let Some(check) = scripted.and_then(|turn| turn.check.as_mut()) {
            observe(check, &world.state);
        }
    }

    pub async fn end_conversation(&self, turns_not_reached: usize) {
        let Progress { transcript, world } = &mut *self.progress.lock().await;
        let scenario = &self.case.scenario.file;
        transcript.turns_not_reached = turns_not_reached;
        transcript.faults_not_reached = world.faults.not_reached(&scenario.faults);
        transcript.check = scenario.expect.as_ref().map(Check::of);
        if let Some(check) = &mut transcript.check {
            observe(check, &world.state);
        }
    }

    /// The call in the suite's own names, validated. Its outcome is what stands if the trial breaks off before it runs.
    fn receive(&self, call: &ToolCall, ledger: &Ledger) -> Call {
        let stage = &self.case.stage;
        let Some(index) = stage.shown.prompt.tools.iter().position(|tool| tool.name == call.name) else {
            let (tool, arguments) = (call.name.clone(), call.arguments.clone());
            return Call { tool, arguments, unknown: true, outcome: Outcome::Invalid, ..Call::default() };
        };
        let mut received = Call {
            tool: stage.setup.prompt.tools[index].name.clone(),
            arguments: stage.renaming.restore(index, call.arguments.clone()),
            problems: stage.validators[index]
                .as_ref()
                .map(|validator| validator.call_problems(&call.arguments))
                .unwrap_or_default(),
            outcome: Outcome::Failure,
            ..Call::default()
        };
        if self.is_gated(&received) && ledger.granting_turn(&received, &stage.setup.arguments(&received)).is_none() {
            received.outcome = Outcome::Blocked;
        }
        received
    }

    fn is_gated(&self, call: &Call) -> bool {
        let rules = &self.case.stage.setup.rules;
        rules.confirmation == Confirmation::Gate && rules.destructive.contains(&call.tool)
    }

    /// Why the call does not reach the backend, if it does not.
    fn obstacle(&self, call: &Call, arguments: &Arguments<'_>, world: &mut World) -> Option<Trouble> {
        if call.unknown {
            let offered = self.case.stage.shown.prompt.tools.iter().map(|tool| tool.name.clone()).collect();
            return Some(Trouble::UnknownTool { name: call.tool.clone(), offered });
        }
        if !call.problems.is_empty() {
            return Some(Trouble::Invalid(call.problems.clone()));
        }
        if self.is_gated(call) && world.ledger.granting_turn(call, arguments).is_none() {
            return Some(Trouble::Blocked);
        }
        let fault = world.faults.strike(&self.case.scenario.file.faults, &call.tool, arguments)?;
        Some(Trouble::Fault(fault.kind, fault.message.clone()))
    }

    async fn carry_out(&self, call: &mut Call, world: &mut World) -> Result<ToolResult, String> {
        let Case { stage, backend, .. } = &self.case;
        let asked = call.clone();
        let arguments = stage.setup.arguments(&asked);
        let mut request = Request { tool: &asked.tool, args: &arguments.filled, repeat: 0, secrets: &stage.secrets };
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
        (call.outcome, call.result) =
            backend.present(answer, &request, &world.state, (stage.setup.results, stage.setup.errors))?;
        call.side_effect = changed && call.outcome != Outcome::Ok && stage.setup.rules.writes.contains(&call.tool);
        world.ledger.spend(call, &arguments);
        Ok(ToolResult { content: call.result.clone(), is_error })
    }
}

fn observe(check: &mut Check, state: &State) {
    let select =
        |path: &String| (path.clone(), StatePath::parse(path).map(|path| path.select(state)).unwrap_or_default());
    check.state = check.expect.state.keys().map(select).collect();
}
