//! A provider: where its servers are, which variables hold its key, and which formats it speaks.

use reqwest::Url;

use super::format::Format;
use crate::base::support::environment::Environment;

pub struct Provider {
    /// What comes before the slash in a model's name.
    pub prefix: &'static str,
    /// The format of the harness's own requests.
    pub format: &'static dyn Format,
    /// Other providers' formats that its servers take from an agent, each with how it is reached in that.
    pub imitates: &'static [(&'static dyn Format, &'static Provider)],
    /// It may hold `{region}`. Empty if every user has their own.
    pub usual_address: &'static str,
    /// Not empty. The first that is set holds another address, which `read_address` makes a URL.
    pub address_variables: &'static [&'static str],
    pub read_address: fn(&str) -> String,
    /// The first that is set holds the region.
    pub region_variables: &'static [&'static str],
    /// What stands between the address and a route, unless the address ends in a version.
    pub version_path: &'static str,
    /// Not empty. The first that is set holds the key.
    pub key_variables: &'static [&'static str],
    /// The credentials of a whole cloud account. An agent gets stand-ins, but a tool may need them for other services.
    pub account_variables: &'static [&'static str],
    /// A server on loopback never needs one.
    pub needs_key: bool,
    /// Its SDKs fetch a short-lived token by themselves, which is passed on.
    pub takes_agents_token: bool,
    /// The headers that carry the key. They are made for each request.
    pub credentials: fn(&Connection<'_>) -> Vec<(String, String)>,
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
    pub method: &'a str,
    pub url: &'a Url,
    pub body: &'a [u8],
    pub key: Option<&'a str>,
    pub key_variable: &'a str,
    pub region: &'a str,
    pub environment: &'a Environment,
}

impl Connection<'_> {
    pub(super) fn key_as(&self, header: &str) -> Option<(String, String)> {
        Some((header.to_owned(), self.key?.to_owned()))
    }

    /// The key as a bearer token, or as Azure's dated routes take it.
    pub(super) fn authorization(&self) -> Option<(String, String)> {
        let path = self.url.path();
        let is_dated = path.contains("/openai/") && self.url.query_pairs().any(|(name, _)| name == "api-version");
        if is_dated || path.contains("/openai/deployments/") {
            return self.key_as("api-key");
        }
        Some(("authorization".into(), format!("Bearer {}", self.key?)))
    }
}
