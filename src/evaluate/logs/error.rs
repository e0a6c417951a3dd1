//! Why a record of a log cannot be scored.

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(transparent)]
    Scan(#[from] crate::base::input::records::ScanError),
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
    #[error("a message has a part that is not known here, and may be a call: {0}")]
    UnknownPart(String),
    #[error("it holds a call to `{0}` in a place that is not read, so it cannot be scored; it looks like {1}")]
    StrayCall(String, &'static str),
    #[error(
        "this {0} trace was recorded without message content, so its calls and consent cannot be read; switch content capture on in the instrumentation"
    )]
    NoContent(&'static str),
    #[error("it is no {0}, as --format says; drop --format to have it detected")]
    OtherFormat(&'static str),
    #[error("it looks like {0}, which is not read; export the messages or an OpenTelemetry trace")]
    Unsupported(&'static str),
    #[error("cannot use a temporary file: {0}")]
    Spool(#[from] std::io::Error),
    #[error("a tool call has no name")]
    NamelessCall,

    #[error("its `tools` cannot be used ({0}); give --tools FILE")]
    UnusableTools(String),
}
