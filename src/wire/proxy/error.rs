//! Requests that the proxy cannot pass on and still see all that happens.

use crate::base::input::Problem;
use crate::wire::formats::RequestError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum ProxyError {
    #[error(transparent)]
    Request(#[from] RequestError),

    #[error(
        "the agent speaks {format}, and {model} does not; the proxy translates nothing, so name a model of that API"
    )]
    OtherApi { format: &'static str, model: String },
    #[error(
        "the agent has its provider call an MCP server, where `{0}` could not be held back; connect the agent to the server itself, or to HARNESS_MCP_URL"
    )]
    RemoteTool(String),
    #[error("the model made a call of the kind `{0}`, which the harness cannot read; offer that tool as a function")]
    UnreadableCall(String),
    /// In the gateway's words.
    #[error("the proxy refused a request of the agent: {0}")]
    Refused(String),
    #[error("{}", .0.in_brief())]
    Describe(Problem),
    #[error("the agent's schema of `{tool}` is invalid, so its calls cannot be checked: {cause}")]
    InvalidSchema { tool: String, cause: String },
}
