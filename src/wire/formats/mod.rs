//! The providers' wire formats, a folder each behind the trait `Format`. Nothing here touches the network.

mod address;
mod chat;
mod clouds;
mod converse;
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
mod runs;
mod splice;
pub mod sse;
#[cfg(test)]
mod tests;

pub use address::{Target, at_address};
pub use clouds::IMITATIONS;

pub use format::{Format, Memory, Request, RequestError};
pub use message::{HostedCall, Message, RawResponse, Reply, ShownPrompt};
pub use provider::{Connection, Provider};
pub use request::{KeptTools, RequestSettings, SeenResult, mask_credentials, opening};
pub use splice::{Answered, Detour};

pub const FORMATS: [&dyn Format; 5] =
    [&chat::Chat, &responses::Responses, &messages::Messages, &gemini::Gemini, &converse::Converse];
/// Those that a model's name can have.
pub const PROVIDERS: [&Provider; 6] = [
    &messages::PROVIDER,
    &chat::PROVIDER,
    &responses::PROVIDER,
    &gemini::PROVIDER,
    &converse::PROVIDER,
    &ollama::PROVIDER,
];

/// Leaves room for the levels that a recording adds around a body.
pub const MAX_DEPTH: usize = 100;

/// With those that only an agent's own client goes to.
pub fn all_providers() -> impl Iterator<Item = &'static Provider> {
    PROVIDERS.into_iter().chain([&clouds::AZURE, &clouds::VERTEX]).chain(IMITATIONS)
}

/// Whether the body is a reply, with something in it, in some format.
pub fn is_reply_of_any(body: &serde_json::Value) -> bool {
    let mut replies = FORMATS.into_iter().filter_map(|format| format.read_reply(body));
    replies.any(|reply| !reply.text.is_empty() || !reply.calls.is_empty())
}
