//! Server-sent events.

use std::convert::Infallible;

use futures_util::{FutureExt, StreamExt};
use serde_json::Value;

use crate::base::support::json::{parse_foreign, text};

/// The data of each event in a whole stream, as a string where it is not JSON.
pub fn events(stream: &[u8]) -> Vec<Value> {
    let stream = String::from_utf8_lossy(stream);
    let chunks = [stream.as_bytes(), b"\n\n"].map(Ok::<_, Infallible>);
    let parsed = sse_stream::SseStream::from_bytes_stream(futures_util::stream::iter(chunks));
    // All chunks are at hand, so the parser never waits.
    let events: Vec<_> = parsed.collect().now_or_never().unwrap_or_default();
    let data = events.into_iter().filter_map(|event| event.ok()?.data);
    data.map(|data| parse_foreign(&data).unwrap_or(Value::String(data))).collect()
}

/// Events that are named after their `type`.
pub fn named(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", text(&event["type"]))).collect()
}
