//! Gemini, through its imitation of Chat Completions.

use super::{Provider, openai_chat};

pub const PROVIDER: Provider = Provider {
    prefix: "gemini",
    usual_address: "https://generativelanguage.googleapis.com/v1beta/openai",
    address_variable: "GEMINI_BASE_URL",
    key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    headers: |connection| connection.authorization().into_iter().collect(),
    headers_variable: None,

    ..openai_chat::PROVIDER
};
