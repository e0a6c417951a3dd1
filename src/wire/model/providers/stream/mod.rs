//! Server-sent events. The proxy reads a whole reply before the agent gets any of it, since a call that has been
//! passed on cannot be held back.

pub mod chat;
pub mod messages;
pub mod responses;

use std::convert::Infallible;

use futures_util::StreamExt;
use serde_json::Value;

use crate::base::support::json::{parse_foreign, text};

/// What ends a stream of Chat Completions.
const DONE: &str = "[DONE]";

/// The data of each event, as a string where it is not JSON.
pub async fn events(body: &str) -> Vec<Value> {
    let chunks = [body.as_bytes(), b"\n\n"].map(Ok::<_, Infallible>);
    let parsed = sse_stream::SseStream::from_bytes_stream(futures_util::stream::iter(chunks));
    let data = parsed.filter_map(|event| std::future::ready(event.ok().and_then(|event| event.data)));
    data.map(|data| parse_foreign(&data).unwrap_or(Value::String(data))).collect().await
}

/// Events that are named after their `type`.
fn named(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", text(&event["type"]))).collect()
}

fn append(whole: &mut Value, piece: &str) {
    match whole {
        Value::String(so_far) => so_far.push_str(piece),
        other => *other = piece.into(),
    }
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

/// `object` with the fields of `changes` laid over it.
fn with(object: &Value, changes: Value) -> Value {
    let mut changed = object.as_object().cloned().unwrap_or_default();
    if let Value::Object(changes) = changes {
        changed.extend(changes);
    }
    changed.into()
}
