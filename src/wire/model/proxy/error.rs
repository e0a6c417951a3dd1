//! Requests that the proxy cannot pass on and still see all that happens.

use crate::base::input::Problem;
use crate::wire::model::providers::route::Route;

#[derive(Debug, Clone, thiserror::Error)]
pub enum ProxyError {
    #[error("the agent's request is not a JSON object, or is nested too deeply")]
    NotJson,
    #[error("the agent's request to {0} has no list of `{1}`")]
    NoConversation(Route, &'static str),
    #[error("the agent's request uses {what}, with which the proxy cannot see every call; {remedy}")]
    Unsupported { what: String, remedy: &'static str },
    #[error(
        "the agent refers to the stored item `{0}`, which no reply of this trial holds; start each conversation afresh"
    )]
    UnknownReference(String),
    #[error(
        "the agent speaks {route}, and {model} does not; the proxy translates nothing, so name a model of that API"
    )]
    OtherApi { route: Route, model: String },
    #[error("{}", .0.in_brief())]
    Describe(Problem),
    #[error("the agent's schema of `{tool}` is invalid, so its calls cannot be checked: {cause}")]
    InvalidSchema { tool: String, cause: String },
}
