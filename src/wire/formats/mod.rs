//! The providers' wire formats, a folder each behind the trait `Format`. Nothing here touches the network.

mod chat;
mod ending;
pub mod errors;
mod format;
mod gemini;
mod key;
mod message;
mod messages;
mod ollama;
mod openai;
mod parts;
mod provider;
mod request;
mod responses;
mod sse;
#[cfg(test)]
mod tests;

pub use format::{Format, Memory, Request, RequestError, Target};
pub use message::{Message, RawResponse, Reply, ShownPrompt};
pub use provider::{Connection, Provider};
pub use request::{RequestSettings, SeenResult, opening};

pub const FORMATS: [&dyn Format; 3] = [&chat::Chat, &responses::Responses, &messages::Messages];

pub const PROVIDERS: [&Provider; 5] =
    [&messages::PROVIDER, &chat::PROVIDER, &responses::PROVIDER, &gemini::PROVIDER, &ollama::PROVIDER];

/// Leaves room for the levels that a recording adds around a body.
pub const MAX_DEPTH: usize = 100;

/// The format in which an agent's client posts to this path.
pub fn at_path(path: &str) -> Option<(&'static dyn Format, Target)> {
    FORMATS.into_iter().find_map(|format| Some((format, format.target(path)?)))
}

/// Whether the body is a reply, with something in it, in some format.
pub fn is_reply_of_any(body: &serde_json::Value) -> bool {
    let mut replies = FORMATS.into_iter().filter_map(|format| format.read_reply(body));
    replies.any(|reply| !reply.text.is_empty() || !reply.calls.is_empty())
}
