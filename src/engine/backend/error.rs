//! Why a backend gave no result. That is the test's own fault, never the agent's.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug, Clone, thiserror::Error)]
#[error("the backend of `{tool}`{} failed: {cause}", .place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default())]
pub struct BackendError {
    pub tool: String,
    /// `file:line`.
    pub place: Option<String>,
    pub cause: StepError,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum StepError {
    #[error(transparent)]
    Template(#[from] TemplateError),
    #[error("the command `{command}` {cause}")]
    Command { command: String, cause: CommandError },
    #[error("`{0}` in the state is neither a list nor a map")]
    NotACollection(String),
    #[error("`{0}` is a map, so `insert` needs a `key` or a value with an `id`")]
    NoKey(String),
    #[error("the records of `{0}` are not maps, so they have no fields to set")]
    NoFields(String),
    #[error("`{0}` leads through a value that has no such field")]
    NoSuchField(String),
    #[error("`limit` is not a number")]
    Limit,
    #[error("`{0}` is no record of the state, so it cannot be changed; name one with `get`, `insert` or `each`")]
    NotInState(String),
    #[error("`each` needs a list or a map for `{0}`")]
    NoItems(String),
    #[error("the lists of `each` differ in length; reject such a call in an earlier step")]
    UnevenLists,
    #[error("it takes more than the limit of {0} steps")]
    TooManySteps(usize),
}

/// Each variant starts with the template's source.
#[derive(Debug, Clone, thiserror::Error)]
pub enum TemplateError {
    #[error("{1} in `{0}`{detail}", detail = .2.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default())]
    Engine(String, minijinja::ErrorKind, Option<String>),
    #[error("`{0}` is undefined")]
    Undefined(String),
    #[error("`{0}` gives no JSON: {1}")]
    NotJson(String, Arc<serde_json::Error>),
    #[error("`{0}` takes more than the limit of a million template steps")]
    TooManySteps(String),
    #[error("`{0}` gives more than the limit of 16 MiB")]
    TooLarge(String),
    #[error("`{0}` is nested deeper than the limit of {1} levels")]
    TooDeep(String, usize),
    #[error("an expression is longer than the limit of 4 KiB")]
    TooLong,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum CommandError {
    #[error("could not be started: {0}")]
    Unstartable(Arc<std::io::Error>),
    #[error("could not be read: {0}")]
    Unreadable(Arc<std::io::Error>),
    #[error("did not finish within {} s (`timeout`) and was stopped", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("printed more than the limit of 16 MiB and was stopped")]
    TooLarge,
    #[error("ended with {status}: {last_words}")]
    Failed { status: ExitStatus, last_words: String },
    #[error("printed \"{output}\" ({cause})")]
    NotJson { output: String, cause: String },
    #[error("has `state: write`, so it must print {{\"result\": …, \"state\": {{…}}}}")]
    NoState,
}
