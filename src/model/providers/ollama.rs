//! Ollama, through its imitation of Chat Completions.

use super::{Provider, anthropic, openai_chat, openai_responses};

pub const PROVIDER: Provider = Provider {
    prefix: "ollama",
    usual_address: "http://127.0.0.1:11434",
    address_variable: "OLLAMA_HOST",
    read_address: address,
    route: "/v1/chat/completions",
    key_variables: &["OLLAMA_API_KEY"],
    needs_key: false,
    headers: |connection| connection.authorization().into_iter().collect(),
    // It answers one request at a time, and the rest would only wait towards their timeout.
    usual_jobs: 1,
    ..openai_chat::PROVIDER
};

/// Its imitations of the other two APIs, for an agent that speaks one of them.
pub const RESPONSES: Provider = Provider { api: openai_responses::PROVIDER.api, route: "/v1/responses", ..PROVIDER };
pub const MESSAGES: Provider = Provider { api: anthropic::PROVIDER.api, route: "/v1/messages", ..PROVIDER };

/// `OLLAMA_HOST` as Ollama's own client reads it: scheme and port are optional.
fn address(host: &str) -> String {
    match (host.contains("://"), host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())) {
        (true, _) => host.to_owned(),
        (false, true) => format!("http://{host}"),
        (false, false) => format!("http://{host}:11434"),
    }
}
