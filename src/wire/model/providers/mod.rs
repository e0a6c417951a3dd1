//! All that is particular to a provider, a file each: its address, key, headers and wire format.

mod anthropic;
pub mod api;
mod ending;
pub mod errors;
mod gemini;
mod ollama;
mod openai_chat;
mod openai_responses;
pub mod route;
pub mod stream;

use api::Api;
use reqwest::Url;
use serde_json::{Map, Value};

use crate::base::support::environment::Environment;
use crate::base::support::json::items;

pub const PROVIDERS: [&Provider; 5] =
    [&anthropic::PROVIDER, &openai_chat::PROVIDER, &openai_responses::PROVIDER, &gemini::PROVIDER, &ollama::PROVIDER];

pub struct Provider {
    /// What comes before the slash in a model's name.
    pub prefix: &'static str,
    pub api: &'static dyn Api,
    pub usual_address: &'static str,
    /// Holds another address, which `read_address` makes a URL.
    pub address_variable: &'static str,
    pub read_address: fn(&str) -> String,
    pub route: &'static str,
    /// Not empty. The first that is set holds the key.
    pub key_variables: &'static [&'static str],
    /// Unless it is on loopback.
    pub needs_key: bool,
    pub headers: fn(&Connection<'_>) -> Vec<(&'static str, String)>,
    /// Holds more headers, a `Name: value` on each line, as the provider's SDK reads it.
    pub headers_variable: Option<&'static str>,
    /// Conversations at a time.
    pub usual_jobs: usize,
    /// What a token read from the cache, and one written to it, cost beside a fresh one.
    pub cache_price_factors: (f64, f64),
}

/// What a provider's headers depend on.
pub struct Connection<'a> {
    pub url: &'a Url,
    pub key: Option<&'a str>,
    pub key_variable: &'a str,
    pub params: &'a Map<String, Value>,
    pub environment: &'a Environment,
}

impl Connection<'_> {
    /// The key as a bearer token, or as Azure's dated routes take it.
    fn authorization(&self) -> Option<(&'static str, String)> {
        let key = self.key?;
        let is_dated =
            self.url.path().contains("/openai/") && self.url.query_pairs().any(|(name, _)| name == "api-version");
        Some(if is_dated || self.url.path().contains("/openai/deployments/") {
            ("api-key", key.to_owned())
        } else {
            ("authorization", format!("Bearer {key}"))
        })
    }
}

/// Whether the body looks like a reply in some provider's format.
pub fn is_reply_of_any(body: &Value) -> bool {
    PROVIDERS.iter().any(|provider| !items(&body[provider.api.reply_key()]).is_empty())
}
