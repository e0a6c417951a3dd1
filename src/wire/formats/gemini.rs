//! Gemini, through its imitation of Chat Completions.

use super::chat;
use super::provider::Provider;

pub const PROVIDER: Provider = Provider {
    prefix: "gemini",
    imitates: &[&chat::Chat],
    usual_address: "https://generativelanguage.googleapis.com/v1beta/openai",
    address_variable: "GEMINI_BASE_URL",
    key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    account_headers: &[],
    headers_variable: None,
    ..chat::PROVIDER
};
