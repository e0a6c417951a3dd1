//! What an agent's own client gets back.

use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;

use crate::base::support::json::as_text;
use crate::wire::formats::errors::error_in;
use crate::wire::formats::{Format, RawResponse, Request};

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
        let mut error = Self::json(status, &format.error_body(status, message));
        // AWS's clients take an error's class from here.
        let class = if status < 500 { "ValidationException" } else { "InternalServerException" };
        error.headers.insert("x-amzn-errortype", HeaderValue::from_static(class));
        error
    }

    /// What a provider sent, in the form that this request asks for.
    pub fn of(raw: RawResponse, request: &Request) -> Self {
        let Request { format, target, .. } = request;
        if raw.status != 200 || !target.is_streamed || error_in(&raw.body).is_some() {
            return Self::json(raw.status, &raw.assembled(*format));
        }
        let mut events = if raw.events.is_empty() { format.emit(&raw.body) } else { raw.events };
        events.retain(|event| !format.is_unasked(event, request));
        Self::new(200, format.stream_type(target), format.write_events(&events, target))
    }

    /// An error that asking again will not mend.
    pub fn refusal(format: &dyn Format, status: u16, message: &str) -> Self {
        let mut refusal = Self::error(format, status, message);
        refusal.headers.insert("x-should-retry", HeaderValue::from_static("false"));
        refusal
    }
}
