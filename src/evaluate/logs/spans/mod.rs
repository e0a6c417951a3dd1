//! Spans, observations and runs: the pieces of a trace, from whichever envelope.

mod langfuse;
mod langsmith;
mod otel;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stray::{self, Sighting};
use crate::base::input::records::{ENVELOPES, SPAN_LISTS};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Format {
    /// Conversations, or requests with their responses.
    #[default]
    Messages,
    Otel,
    Langfuse,
    Langsmith,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Other,
    Model,
    Tool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Span {
    pub format: Format,
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub session: String,
    /// Nanoseconds since 1970.
    pub start: u64,
    pub kind: Kind,
    /// The tool's, or the model's.
    pub name: String,
    pub call_id: String,
    pub input: Value,
    pub output: Value,
    pub tools: Value,
    pub failed: bool,
    /// The model's reply ended in calls, whether or not they were recorded.
    pub made_calls: bool,
    pub sightings: Vec<Sighting>,
    /// The agent that it says it belongs to.
    pub agent: String,
    /// It stands for all of that agent's work.
    pub is_agent: bool,
    /// It is an agent's report on a tool's call, of which several may follow one another.
    pub is_progress: bool,
    /// It is a log record, which adds to the span of its id.
    pub is_event: bool,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Messages => "a list of messages",
            Self::Otel => "OpenTelemetry",
            Self::Langfuse => "Langfuse",
            Self::Langsmith => "LangSmith",
        }
    }
}

/// Adds the spans that the value is or holds, and says whether it is part of a trace at all.
pub fn collect(value: &Value, wanted: Option<Format>, found: &mut Vec<Span>) -> bool {
    let may_be = |format: Format| wanted.is_none_or(|wanted| wanted == format);
    if may_be(Format::Langfuse) && langfuse::collect(value, wanted.is_some(), found) {
        return true;
    }
    if may_be(Format::Langsmith) && langsmith::collect(value, "", found) {
        return true;
    }
    if may_be(Format::Otel) && otel::is_span(value) {
        found.push(otel::read(value));
        return true;
    }
    wanted != Some(Format::Messages) && collect_parts(value, wanted, found)
}

/// Whatever an envelope holds beside its spans is searched for calls.
fn collect_parts(envelope: &Value, wanted: Option<Format>, found: &mut Vec<Span>) -> bool {
    let mut is_trace = ENVELOPES.iter().any(|key| envelope[key].is_array());
    let start = found.len();
    let mut rest = Vec::new();
    let entries = match envelope {
        Value::Object(fields) => fields.iter().map(|(key, inner)| (key.as_str(), inner)).collect(),
        Value::Array(_) => vec![("data", envelope)],
        _ => Vec::new(),
    };
    for (key, inner) in entries {
        let parts = match inner {
            Value::Array(parts) if ENVELOPES.contains(&key) || SPAN_LISTS.contains(&key) => parts.as_slice(),
            Value::Object(_) if ["trace", "result"].contains(&key) => std::slice::from_ref(inner),
            _ => {
                rest.push((key, inner));
                continue;
            }
        };
        for part in parts {
            if collect(part, wanted, found) {
                is_trace = true;
            } else {
                rest.push((key, part));
            }
        }
    }
    if is_trace {
        let sightings: Vec<Sighting> =
            rest.into_iter().flat_map(|(key, inner)| stray::calls_under(key, inner)).collect();
        if !sightings.is_empty() {
            let (format, trace) =
                found[start..].last().map(|last| (last.format, last.trace.clone())).unwrap_or_default();
            found.push(Span { format, trace, sightings, ..Span::default() });
        }
    }
    is_trace
}

/// From a date, or from a count of seconds or of any smaller unit.
fn nanoseconds(time: &Value) -> u64 {
    let text = time.as_str().unwrap_or_default();
    if let Some(number) = time.as_u64().or(text.parse().ok()).filter(|number| *number >= 100_000_000_000) {
        return number.saturating_mul(10u64.pow(19u32.saturating_sub(number.ilog10() + 1) / 3 * 3));
    }
    let civil = || {
        text.parse::<jiff::civil::DateTime>()
            .ok()?
            .to_zoned(jiff::tz::TimeZone::UTC)
            .ok()
            .map(|zoned| zoned.timestamp())
    };
    let date = text.parse::<jiff::Timestamp>().ok().or_else(civil).map(|stamp| stamp.as_nanosecond() as u64);
    // The JavaScript SDK's pair of seconds and nanoseconds.
    let pair = || Some(time[0].as_u64()?.saturating_mul(1_000_000_000).saturating_add(time[1].as_u64()?));
    date.or_else(pair).or(time.as_f64().or(text.parse().ok()).map(|seconds| (seconds * 1e9) as u64)).unwrap_or_default()
}
