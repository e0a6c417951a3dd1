//! Which headers pass the proxy, in each direction.

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};

use crate::wire::formats::Provider;

/// What an agent finds in place of a real key.
pub const STAND_IN_KEY: &str = "harness-stand-in-key";
const KEYS: [&str; 3] = ["x-api-key", "api-key", "x-goog-api-key"];
const OTHER_CREDENTIALS: [&str; 6] =
    ["authorization", "cookie", "set-cookie", "x-amz-date", "x-amz-security-token", "x-amz-content-sha256"];
/// They are about one connection, or about bytes that the proxy writes anew.
const HOP_BY_HOP: [&str; 10] = [
    "host",
    "connection",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "expect",
    "http2-settings",
    "accept-encoding",
];

/// All but credentials and hop-by-hop headers.
pub fn passing(headers: &HeaderMap) -> HeaderMap {
    let connection = headers.get("connection").and_then(|value| value.to_str().ok()).unwrap_or_default();
    let passes = |(name, value): &(&HeaderName, &HeaderValue)| {
        let name = name.as_str();
        let is_listed = [&KEYS[..], &OTHER_CREDENTIALS, &HOP_BY_HOP].iter().any(|list| list.contains(&name));
        let is_of_connection = connection.split(',').any(|named| named.trim().eq_ignore_ascii_case(name));
        !is_listed
            && !is_of_connection
            && !name.starts_with("content-")
            && !name.starts_with("proxy-")
            && !is_stand_in(value)
    };
    headers.iter().filter(passes).map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Those of the agent that its provider gets.
pub fn for_provider(headers: &HeaderMap, provider: &Provider) -> HeaderMap {
    let mut passed = passing(headers);
    let has_key = KEYS.iter().any(|name| headers.contains_key(*name));
    if let Some(token) = headers.get(AUTHORIZATION)
        && provider.takes_agents_token
        && !has_key
        && !is_stand_in(token)
    {
        passed.insert(AUTHORIZATION, token.clone());
    }
    passed
}

fn is_stand_in(value: &HeaderValue) -> bool {
    value.to_str().is_ok_and(|value| value.contains(STAND_IN_KEY))
}
