//! The tools as an agent is offered them, and the way between their shown names and the suite's own.

use crate::base::tools::{Renaming, Tool, ToolCall, Validator};
use crate::evaluate::transcript::{Call, Outcome};

/// The lists are all in one order.
#[derive(Clone)]
pub struct OfferedTools {
    pub shown: std::sync::Arc<Vec<Tool>>,
    pub own_names: Vec<String>,
    pub renaming: Renaming,
    /// For arguments as the agent writes them.
    pub validators: Vec<Option<Validator>>,
    /// As in `Declared`.
    pub extras: Vec<serde_json::Value>,
    /// From their MCP server.
    pub instructions: String,
    /// The list is their server's, which may change it.
    pub may_change: bool,
    /// Environment variables that a `command` must not see.
    pub secrets: Vec<String>,
}

impl OfferedTools {
    /// Adds a tool that the suite did not know of, as it is.
    pub fn add(&mut self, tool: &Tool, extras: serde_json::Value) {
        self.remove(&tool.name);
        std::sync::Arc::make_mut(&mut self.shown).push(tool.clone());
        self.own_names.push(tool.name.clone());
        self.renaming.push();
        self.validators.push(Validator::compile(&tool.input_schema).ok());
        self.extras.push(extras);
    }

    pub fn remove(&mut self, name: &str) {
        let Some(index) = self.own_names.iter().position(|own| own == name) else { return };
        std::sync::Arc::make_mut(&mut self.shown).remove(index);
        self.own_names.remove(index);
        self.renaming.remove(index);
        self.validators.remove(index);
        self.extras.remove(index);
    }

    /// The call in the suite's own names, validated. Its outcome is what stands if the trial breaks off before it runs.
    pub fn receive(&self, call: &ToolCall) -> Call {
        let Some(index) = self.shown.iter().position(|tool| tool.name == call.name) else {
            let mut unknown = Call::new(call.name.clone(), call.arguments.clone());
            unknown.validate(None);
            unknown.outcome = Outcome::Invalid;
            return unknown;
        };
        let mut received = Call::new(self.own_names[index].clone(), call.arguments.clone());
        // The schema is in the names that the model was shown.
        if let Some(validator) = &self.validators[index] {
            received.validate(Some(validator));
        }
        received.arguments = self.renaming.restore(index, received.arguments);
        received.outcome = Outcome::Failure;
        received
    }

    /// The other way: a call in the suite's names as an agent would make it.
    pub fn as_shown(&self, call: &Call) -> ToolCall {
        let (name, arguments) = match self.own_names.iter().position(|name| *name == call.tool) {
            Some(index) if !call.unknown => {
                (self.shown[index].name.clone(), self.renaming.show(index, call.arguments.clone()))
            }
            _ => (call.tool.clone(), call.arguments.clone()),
        };
        ToolCall { id: String::new(), name, arguments }
    }
}
