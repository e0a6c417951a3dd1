//! The three APIs as an agent's own client speaks them to the proxy.

use serde_json::Value;

use super::{Provider, anthropic, gemini, ollama, openai_chat, openai_responses, stream};

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
pub enum Route {
    #[strum(to_string = "Chat Completions")]
    Chat,
    Responses,
    Messages,
}

impl Route {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Messages];

    /// Clients disagree on whether `/v1` belongs to the base URL, so it may be there any number of times.
    pub fn at(path: &str) -> Option<Self> {
        match path.trim_start_matches("/v1").trim_end_matches('/') {
            "/chat/completions" => Some(Self::Chat),
            "/responses" => Some(Self::Responses),
            "/messages" => Some(Self::Messages),
            _ => None,
        }
    }

    pub(in crate::wire::model) fn provider(self) -> &'static Provider {
        match self {
            Self::Chat => &openai_chat::PROVIDER,
            Self::Responses => &openai_responses::PROVIDER,
            Self::Messages => &anthropic::PROVIDER,
        }
    }

    /// How the named provider is reached in this API. Nothing if it does not speak it.
    pub(in crate::wire::model) fn of(self, named: &Provider) -> Option<&'static Provider> {
        if named.prefix == ollama::PROVIDER.prefix {
            return Some(match self {
                Self::Chat => &ollama::PROVIDER,
                Self::Responses => &ollama::RESPONSES,
                Self::Messages => &ollama::MESSAGES,
            });
        }
        if named.prefix == gemini::PROVIDER.prefix {
            return (self == Self::Chat).then_some(&gemini::PROVIDER);
        }
        Some(self.provider()).filter(|own| own.address_variable == named.address_variable)
    }

    /// The response that a stream's events add up to. Nothing if the stream was cut off.
    pub(in crate::wire::model) fn assemble(self, events: &[Value]) -> Option<Value> {
        match self {
            Self::Chat => stream::chat::assemble(events),
            Self::Responses => stream::responses::assemble(events),
            Self::Messages => stream::messages::assemble(events),
        }
    }

    /// The response as server-sent events.
    pub(in crate::wire::model) fn stream(self, response: &Value, request: &Value) -> String {
        match self {
            Self::Chat => stream::chat::emit(response, request["stream_options"]["include_usage"] == true),
            Self::Responses => stream::responses::emit(response),
            Self::Messages => stream::messages::emit(response),
        }
    }
}
