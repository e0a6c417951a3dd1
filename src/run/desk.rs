//! What happens to a call: validation, the gate, faults, and then the backend.

use std::collections::HashMap;

use crate::backend::{Answer, Faults, Request, State, Trouble};
use crate::model::ToolCall;
use crate::score::Ledger;
use crate::suite::Case;
use crate::support::json::canonical;
use crate::transcript::{Call, Confirmation, Outcome, Turn};

pub struct Desk<'a> {
    case: &'a Case,
    pub state: State,
    pub faults: Faults<'a>,
    ledger: Ledger,
    /// How often each call has reached the backend.
    served: HashMap<(String, String), usize>,
}

impl<'a> Desk<'a> {
    pub fn new(case: &'a Case, trial: u32) -> Self {
        let faults = Faults::new(&case.scenario.file.faults, &case.scenario.id, trial);
        Self { case, state: case.backend.state.clone(), faults, ledger: Ledger::default(), served: HashMap::new() }
    }

    pub fn hear(&mut self, turn: &Turn) {
        self.ledger.hear(turn);
    }

    /// The call in the suite's own names, validated. Its outcome is what stands if the trial breaks off before it runs.
    pub fn receive(&self, call: &ToolCall) -> Call {
        let stage = &self.case.stage;
        let Some(index) = stage.shown.prompt.tools.iter().position(|tool| tool.name == call.name) else {
            return Call {
                tool: call.name.clone(),
                arguments: call.arguments.clone(),
                unknown: true,
                outcome: Outcome::Invalid,
                ..Call::default()
            };
        };
        let mut received = Call {
            tool: stage.setup.prompt.tools[index].name.clone(),
            arguments: stage.renaming.restore(index, call.arguments.clone()),
            problems: stage.validators[index]
                .iter()
                .flat_map(|validator| validator.call_problems(&call.arguments))
                .collect(),
            outcome: Outcome::Failure,
            ..Call::default()
        };
        if self.is_gated(&received) && !self.ledger.covers(&received, &self.case.stage.setup.with_defaults(&received)) {
            received.outcome = Outcome::Blocked;
        }
        received
    }

    fn is_gated(&self, call: &Call) -> bool {
        let rules = &self.case.stage.setup.rules;
        rules.confirmation == Confirmation::Gate && rules.destructive.contains(&call.tool)
    }

    pub async fn carry_out(&mut self, call: &mut Call) -> Result<(), String> {
        let Case { stage, backend, .. } = self.case;
        let args = self.case.stage.setup.with_defaults(call);
        let mut request = Request { tool: &call.tool, args: &args, repeat: 0, secrets: &stage.secrets };
        let answer = if call.unknown {
            let offered = stage.shown.prompt.tools.iter().map(|tool| tool.name.clone()).collect();
            Answer::Trouble(Trouble::UnknownTool { name: call.tool.clone(), offered })
        } else if !call.problems.is_empty() {
            Answer::Trouble(Trouble::Invalid(call.problems.clone()))
        } else if self.is_gated(call) && !self.ledger.covers(call, &args) {
            Answer::Trouble(Trouble::Blocked)
        } else if let Some(fault) = self.faults.strike(&call.tool, &call.arguments, &args) {
            call.fault = Some(fault.kind);
            Answer::Trouble(Trouble::Fault(fault.kind, fault.message.clone()))
        } else {
            let served = self.served.entry((call.tool.clone(), canonical(&args))).or_default();
            request.repeat = std::mem::replace(served, *served + 1);
            backend.call(&request, &mut self.state).await?
        };
        (call.outcome, call.result) =
            backend.present(answer, &request, &self.state, (stage.setup.results, stage.setup.errors))?;
        self.ledger.settle(call, &args);
        Ok(())
    }
}
