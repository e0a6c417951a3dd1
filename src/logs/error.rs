//! Why a record of a log cannot be scored.

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("the record is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("the record is cut off")]
    CutOff,
    #[error("the file is cut off")]
    FileCutOff,
    #[error("invalid JSON: {0}")]
    InvalidJson(String),
    #[error("invalid JSON at line {0}: expected a key")]
    KeyExpected(usize),
    #[error("expected a JSON object or list")]
    NotARecord,
    #[error("no conversation in it: expected `messages`, `input` or `traj`")]
    NoConversation,
    #[error("no reply of the agent was found in it")]
    NoReply,
    #[error("it has a tool result without a call, so calls may be missing or in an unknown shape")]
    ResultWithoutCall,
    #[error("a message has no `role`: {0}")]
    NoRole(String),
    #[error("unknown role `{0}`")]
    UnknownRole(String),
    #[error("`tool_calls` holds {0}, not a list")]
    CallsNotAList(&'static str),
    #[error("a message has `parts` or `toolInvocations`, a shape that is not known here")]
    UnknownShape,
    #[error("a tool call has no name")]
    NamelessCall,
    #[error("the record does not say which tools the agent had; give --tools FILE")]
    NoTools,
    #[error("its `tools` cannot be used ({0}); give --tools FILE")]
    UnusableTools(String),
}
