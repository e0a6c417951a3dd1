//! Server-sent events.

use std::convert::Infallible;

use futures_util::{FutureExt, StreamExt};
use serde_json::Value;

use crate::base::support::json::{as_text, parse_foreign};

pub const CONTENT_TYPE: &str = "text/event-stream";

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

fn data(event: &Value) -> String {
    as_text(event).lines().map(|line| format!("data: {line}\n")).collect::<String>() + "\n"
}

pub fn unnamed(events: &[Value]) -> String {
    events.iter().map(data).collect()
}

/// Events that are named after their `type`.
pub fn named(events: &[Value]) -> String {
    let line = |event: &Value| {
        let name = event["type"].as_str().filter(|name| !name.contains(char::is_control));
        name.map(|name| format!("event: {name}\n")).unwrap_or_default()
    };
    events.iter().map(|event| line(event) + &data(event)).collect()
}
