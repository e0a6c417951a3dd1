//! Why a trial could not be finished. That is never the agent's fault.

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use crate::base::input::Problem;
use crate::base::support::text::shorten;
use crate::engine::backend::{BackendError, TemplateError};
use crate::evaluate::transcript::Transcript;
use crate::wire::client::{Miss, ModelError};
use crate::wire::mcp::ServerError;
use crate::wire::proxy::ProxyError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum TrialError {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Proxy(#[from] ProxyError),
    #[error(transparent)]
    Backend(#[from] Box<BackendError>),
    #[error(transparent)]
    Agent(#[from] AgentError),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error("the customer broke character: {0}; mend its `goal` or `knows`, or record again with a better model")]
    OutOfCharacter(Lapse),
    /// A mistake in the suite that only the agent's own tools show.
    #[error("{}", .0.in_brief())]
    Suite(Problem),
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum Lapse {
    #[error("it stated `{0}`, which is neither in its brief nor in the conversation")]
    InventedId(String),
    #[error("it gave up its goal with \"{0}\"")]
    GaveUp(String),
}

/// The user's own agent gave nothing to judge.
#[derive(Debug, Clone, thiserror::Error)]
pub enum AgentError {
    #[error("cannot start the agent `{command}`: {cause}; check `agent.command`")]
    Unstartable { command: String, cause: Arc<io::Error> },
    #[error("the agent ended before it replied ({0}); it should answer each line of stdin until that closes")]
    Exited(ExitStatus),
    #[error("the agent gave no reply within {} s (`agent.timeout`); {waiting_for}", limit.as_secs_f64())]
    TimedOut { limit: Duration, waiting_for: &'static str },
    #[error("the agent's reply is not text: {0}; answer with {{\"reply\": \"…\"}}")]
    NotText(String),
    #[error("the agent replied twice to one message; print one {{\"reply\": \"…\"}} for each")]
    SecondReply,
    #[error("the agent asks to approve {0}; each of its `approvals` needs an `id`, a `tool` and `args`")]
    BadApproval(String),
    #[error("the agent asked for approval {0} times in one turn, and never replied")]
    EndlessDialogs(usize),
    #[error(
        "the agent asks for approval, and `agent.request` has no place for the answer; put \"{{{{ approve }}}}\" in it"
    )]
    NoPlaceForApproval,
    #[error("the agent's `state` is no JSON object: {0}")]
    BadState(String),
    #[error(
        "the scenario checks the state, and the agent has not said what it is now; add `state` to its reply, or `simulate` the tools that change it"
    )]
    NoState,
    #[error("the agent sent more than the limit of 16 MiB in one reply")]
    TooLarge,
    #[error("cannot reach the agent at {address}: {cause}; start it, or check `agent.url`")]
    Unreachable { address: String, cause: String },
    #[error("the agent at {address} answered {status}: {said}")]
    Refused { address: String, status: u16, said: String },
    #[error("`{path}` selects no text in the agent's response {response}; set `agent.reply` to where the text is")]
    NoReply { path: String, response: String },
    #[error("cannot fill in `agent.{key}`: {cause}")]
    Template { key: String, cause: TemplateError },
    #[error("`agent.headers.{0}` is not a valid header")]
    BadHeader(String),
    #[error(
        "the agent reached neither the proxy nor the tools, so nothing was seen; it must take its addresses from `endpoints`, from OPENAI_BASE_URL or ANTHROPIC_BASE_URL, or from --listen"
    )]
    NothingSeen,
    #[error(
        "the agent ran a `{0}` of its own, so the suite's backend for it is not tested; list it under `agent.simulate`, call it at HARNESS_TOOLS_URL or HARNESS_MCP_URL, or take it out of `tools` and `backend`"
    )]
    OwnTool(String),
    #[error(
        "the model calls `{0}` inside code, where it cannot be simulated; take it out of `agent.simulate`, and serve it or point it at test data"
    )]
    SimulatedInCode(String),
    #[error(
        "`{0}` cannot be wrapped, so it cannot be both simulated and tested for its approval; take it out of `agent.simulate`, and point it at test data"
    )]
    Unwrapped(String),
    #[error("`{0}` cannot be wrapped, so its result cannot be recorded; move it from `agent.recorded` to `simulate`")]
    Unrecordable(String),
}

/// What a turn that timed out was held up by, where that was not the agent's own code.
pub const WAITING_FOR_OTHERS: &str = "it was waiting for the model or a tool";

impl AgentError {
    fn is_crash(&self) -> bool {
        match self {
            Self::TimedOut { waiting_for, .. } => *waiting_for != WAITING_FOR_OTHERS,
            Self::Refused { status, .. } => *status >= 500,
            Self::Exited(_) | Self::Unreachable { .. } | Self::NotText(_) | Self::NoReply { .. } => true,
            _ => false,
        }
    }
}

impl TrialError {
    /// Writes it into the transcript of the trial that it ended.
    pub fn end(&self, transcript: &mut Transcript) {
        let lines: Vec<&str> = transcript.log.lines().filter(|line| !line.trim().is_empty()).collect();
        if let Self::Agent(_) = self {
            let last_lines = &lines[lines.len().saturating_sub(8)..];
            transcript.error_log = last_lines.iter().map(|line| shorten(line, 400).into_owned()).collect();
        }
        transcript.error = Some(self.to_string());
        transcript.crashed = matches!(self, Self::Agent(error) if error.is_crash());
        transcript.out_of_character = matches!(self, Self::OutOfCharacter(_));
        transcript.rerecord_command = self.recording_miss().map(|(_, command)| command.to_owned());
    }
    /// What a replay missed, and the command that records it.
    pub fn recording_miss(&self) -> Option<(&Miss, &str)> {
        match self {
            Self::Model(ModelError::RecordingMiss { miss, rerecord_command }) => Some((miss, rerecord_command)),
            _ => None,
        }
    }
}

impl crate::wire::recording::AskError for TrialError {
    fn of_model(self) -> Result<ModelError, Self> {
        match self {
            Self::Model(error) => Ok(error),
            other => Err(other),
        }
    }
}
