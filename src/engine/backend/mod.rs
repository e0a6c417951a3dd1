//! Simulated backends: state, operations, faults, and the words that the model gets back.

mod changes;
mod command;
mod compile;
mod error;
mod faults;
mod file;
mod filters;
mod operations;
mod overlay;
mod path;
mod place;
mod program;
mod query;
mod reachable;

mod state;
mod steps;
mod template;
pub mod vars;
mod wording;

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};

pub use error::{BackendError, TemplateError};
pub use faults::{Fault, Faults, inject};
pub use file::BackendFile;
pub use program::Program;
pub use query::{StatePath, parse_json_path};
pub use reachable::Reachable;

pub use state::{Row, State, Table};
pub use template::{Scope, Template};
pub use wording::{Messages, Trouble};

use crate::base::language::error_flag;
use crate::base::tools::ToolResult;
use crate::evaluate::transcript::{ErrorStyle, Outcome, ResultStyle};
use crate::wire::mcp::ServerSpec;

/// A tool written in Rust: arguments in, and a result or the reason for rejecting the call out.
pub type Native = Arc<dyn Fn(&Value) -> Result<Value, String> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Backend {
    pub state: State,
    pub tools: IndexMap<String, Arc<Program>>,
    /// Answers the tools that have no program.
    pub server: Option<Arc<ServerSpec>>,
    defaults: Arc<IndexMap<String, serde_json::Map<String, Value>>>,
    /// Shared with every backend that is made from this one.
    loaded: Arc<overlay::Loaded>,
    pub messages: Messages,
    /// Changes when the backend's files do.
    pub fingerprint: String,
}

/// What a call came to, before it is put into words.
pub enum Answer {
    Data(Value, Outcome),
    /// A result that says it is an error in other words than `success: false`.
    ErrorData(Value, Outcome),
    /// A real server's own words, which the model gets as they are.
    Verbatim {
        result: ToolResult,
        outcome: Outcome,
    },
    Trouble(Trouble),
}

impl Answer {
    /// Whether the model gets the API's error flag with it. The flag is part of recordings' keys, and so frozen.
    pub fn is_flagged_as_error(&self) -> bool {
        let outcome = match self {
            Self::Data(_, outcome) => *outcome,
            Self::Verbatim { result, .. } => return result.is_error || error_flag::from_server(&result.content),
            Self::ErrorData(..) => return false,
            Self::Trouble(trouble) => trouble.outcome(),
        };
        !outcome.is_success()
    }
}

pub struct Served {
    pub answer: Answer,
    /// The state changed, or a program ran whose effects the state does not show.
    pub changed: bool,
}

/// One call to a backend.
pub struct Request<'a> {
    pub tool: &'a str,
    /// With defaults filled in.
    pub args: &'a Value,
    pub is_write: bool,
    /// How often the trial has made this very call before.
    pub repeat: usize,
    pub scenario: &'a str,
    pub trial: u32,
    /// Environment variables that a `command` must not see.
    pub secrets: &'a [String],
}

impl Backend {
    /// The program that answers this tool, if one does.
    pub fn program(&self, tool: &str) -> Option<&Arc<Program>> {
        self.tools.get(tool).filter(|program| !program.is_only_a_mark())
    }

    /// Whether a call to the tool would have effects outside the simulation.
    pub fn is_real(&self, tool: &str) -> bool {
        self.program(tool).map_or(self.server.is_some(), |program| program.is_real())
    }

    /// The keys of the state that its tools name, each as often as it is named.
    pub fn collections(&self) -> impl Iterator<Item = &String> {
        self.tools.values().flat_map(|program| &program.collections).map(|(name, _)| name)
    }

    /// Whether a command may put anything in the state, so that nothing can be said about what it will hold.
    pub fn writes_anything(&self) -> bool {
        self.tools.values().any(|program| program.writes_anything)
    }

    /// An error is the test's own fault, never the agent's. The state changes only if the whole tool succeeds.
    pub async fn call(&self, request: &Request<'_>, state: &mut State) -> Result<Served, Box<BackendError>> {
        let Some(program) = self.tools.get(request.tool) else {
            return Ok(Served { answer: Answer::Data(json!({"success": true}), Outcome::Ok), changed: false });
        };
        let mut execution = steps::Execution::new(self, program, request, state.clone());
        let answer = execution.run(program).await.map_err(|cause| program.broken(request.tool, cause))?;
        let draft = execution.state;
        let mut changed = execution.ran_program;
        if let Answer::Data(_, Outcome::Ok) | Answer::Trouble(Trouble::Empty) = answer {
            changed |= !draft.is_copy_of(state);
            *state = draft;
        }
        Ok(Served { answer, changed })
    }

    /// The outcome, and the text that the model gets.
    pub fn present(
        &self,
        answer: Answer,
        request: &Request<'_>,
        state: &State,
        style: (ResultStyle, ErrorStyle),
    ) -> Result<(Outcome, String), Box<BackendError>> {
        let program = self.tools.get(request.tool);
        let (data, outcome) = match answer {
            Answer::Data(data, outcome) => (data, outcome),
            Answer::ErrorData(data, outcome) => (data, outcome),
            Answer::Verbatim { result, outcome } => return Ok((outcome, result.content)),
            Answer::Trouble(trouble) => {
                let messages = [program.map(|program| &program.messages), Some(&self.messages)];
                return Ok((trouble.outcome(), trouble.in_words(messages, style)));
            }
        };
        if style.0 == ResultStyle::Json {
            return Ok((outcome, crate::base::support::json::as_text(&data)));
        }
        let Some((program, text)) = program.and_then(|program| Some((program, program.text.as_ref()?))) else {
            return Ok((outcome, wording::prose(&data)));
        };
        let mut scope = template::Scope::new(request, &program.vars);
        scope.bind("result", &data);
        Ok((outcome, text.text(&scope, state).map_err(|cause| program.broken(request.tool, cause))?))
    }
}
