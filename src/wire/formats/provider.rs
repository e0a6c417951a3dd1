//! A provider: where its servers are, which variables hold its key, and which formats it speaks.

use reqwest::Url;
use serde_json::{Map, Value};

use super::format::Format;

pub struct Provider {
    /// What comes before the slash in a model's name.
    pub prefix: &'static str,
    /// The format of the harness's own requests.
    pub format: &'static dyn Format,
    /// Other providers' formats that its servers take from an agent.
    pub imitates: &'static [&'static dyn Format],
    pub usual_address: &'static str,
    /// Holds another address, which `read_address` makes a URL.
    pub address_variable: &'static str,
    pub read_address: fn(&str) -> String,
    /// What stands between the address and a route, unless the address ends in it.
    pub version_path: &'static str,
    /// Not empty. The first that is set holds the key.
    pub key_variables: &'static [&'static str],
    /// A server on loopback never needs one.
    pub needs_key: bool,
    /// Headers that name an account, each with the variable that holds its value.
    pub account_headers: &'static [(&'static str, &'static str)],
    /// Holds more headers, a `Name: value` on each line, as the provider's SDK reads it.
    pub headers_variable: Option<&'static str>,
    /// Conversations at a time.
    pub usual_jobs: usize,
    /// What a token that is read from the cache costs, beside a fresh one.
    pub cache_read_factor: f64,
    pub cache_write_factor: f64,
}

/// A request that is about to be sent, with all that its credentials may depend on.
pub struct Connection<'a> {
    pub url: &'a Url,
    pub key: Option<&'a str>,
    pub key_variable: &'a str,
    /// What the user set for the request.
    pub params: &'a Map<String, Value>,
}

impl Connection<'_> {
    /// The key as a bearer token, or as Azure's dated routes take it.
    pub(super) fn authorization(&self) -> Option<(&'static str, String)> {
        let key = self.key?;
        let path = self.url.path();
        let is_dated = path.contains("/openai/") && self.url.query_pairs().any(|(name, _)| name == "api-version");
        if is_dated || path.contains("/openai/deployments/") {
            return Some(("api-key", key.to_owned()));
        }
        Some(("authorization", format!("Bearer {key}")))
    }
}
