//! Simulated backends: state, operations, faults, and the words that the model gets back.

mod command;
mod compile;
mod faults;
mod file;
mod operations;
mod query;
mod state;
mod template;
mod wording;

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};

pub use compile::Program;
pub use faults::{Fault, Faults};
pub use file::BackendFile;
pub use query::StatePath;
pub use state::State;
pub use wording::{Messages, Trouble};

use crate::transcript::{ErrorStyle, Outcome, ResultStyle};

/// A tool written in Rust: arguments in, and a result or the reason for rejecting the call out.
pub type Native = Arc<dyn Fn(&Value) -> Result<Value, String> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Backend {
    pub state: State,
    pub tools: IndexMap<String, Arc<Program>>,
    pub messages: Messages,
    /// Changes when the backend's files do.
    pub fingerprint: String,
}

/// What a call came to, before it is put into words.
pub enum Answer {
    Data(Value, Outcome),
    Trouble(Trouble),
}

/// One call to a backend.
pub struct Request<'a> {
    pub tool: &'a str,
    /// With defaults filled in.
    pub args: &'a Value,
    /// How often the trial has made this very call before.
    pub repeat: usize,
    /// Environment variables that a `command` must not see.
    pub secrets: &'a [String],
}

impl Backend {
    /// The keys of the state that its tools name, each as often as it is named.
    pub fn collections(&self) -> impl Iterator<Item = &String> {
        self.tools.values().flat_map(|program| &program.collections).map(|(name, _)| name)
    }

    /// An error is the test's own fault, never the agent's. The state changes only if the whole tool succeeds.
    pub async fn call(&self, request: &Request<'_>, state: &mut State) -> Result<Answer, String> {
        let Some(program) = self.tools.get(request.tool) else {
            return Ok(Answer::Data(json!({"success": true}), Outcome::Ok));
        };
        let mut draft = state.clone();
        let answer = operations::run(program, request, &mut draft).await;
        if let Ok(Answer::Data(_, Outcome::Ok) | Answer::Trouble(Trouble::Empty)) = answer {
            *state = draft;
        }
        answer.map_err(|cause| program.broken(request.tool, &cause))
    }

    /// The outcome, and the text that the model gets.
    pub fn present(
        &self,
        answer: Answer,
        request: &Request<'_>,
        state: &State,
        style: (ResultStyle, ErrorStyle),
    ) -> Result<(Outcome, String), String> {
        let program = self.tools.get(request.tool);
        Ok(match answer {
            Answer::Trouble(trouble) => {
                let messages = [program.map(|program| &program.messages), Some(&self.messages)];
                (trouble.outcome(), trouble.in_words(messages, style))
            }
            Answer::Data(data, outcome) if style.0 == ResultStyle::Json => {
                (outcome, crate::support::json::as_text(&data))
            }
            Answer::Data(data, outcome) => match program.and_then(|program| Some((program, program.text.as_ref()?))) {
                Some((program, text)) => {
                    let mut scope = template::Scope::new(request);
                    scope.bind("result", &data);
                    (outcome, text.text(&scope, state).map_err(|cause| program.broken(request.tool, &cause))?)
                }
                None => (outcome, wording::prose(&data)),
            },
        })
    }
}
