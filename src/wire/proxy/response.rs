//! What an agent's own client gets back.

use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;

use crate::base::support::json::as_text;
use crate::wire::formats::Format;

pub struct WireResponse {
    pub status: u16,
    pub content_type: &'static str,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl WireResponse {
    pub fn new(status: u16, content_type: &'static str, body: Vec<u8>) -> Self {
        Self { status, content_type, headers: HeaderMap::new(), body }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", as_text(body).into())
    }

    pub fn error(format: &dyn Format, status: u16, message: &str) -> Self {
        Self::json(status, &format.error_body(message))
    }

    /// An error that asking again will not mend.
    pub fn refusal(format: &dyn Format, status: u16, message: &str) -> Self {
        let mut refusal = Self::error(format, status, message);
        refusal.headers.insert("x-should-retry", HeaderValue::from_static("false"));
        refusal
    }
}
