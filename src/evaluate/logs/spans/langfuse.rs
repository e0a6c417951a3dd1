//! Langfuse's traces and observations, from its API or its exports.

use serde_json::Value;

use super::{Format, Kind, Span, nanoseconds, otel};
use crate::base::support::json::{items, text};
use crate::evaluate::logs::item::{decoded, first, first_text};
use crate::evaluate::logs::stray;

const TYPES: [&str; 10] =
    ["GENERATION", "SPAN", "EVENT", "TOOL", "AGENT", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"];

/// With `is_forced`, an observation needs no trace.
pub fn collect(value: &Value, is_forced: bool, found: &mut Vec<Span>) -> bool {
    let trace = value.get("trace").filter(|trace| trace.is_object()).unwrap_or(value);
    let Some(observations) = [value, trace].into_iter().find_map(|holder| holder["observations"].as_array()) else {
        let is_observation =
            TYPES.contains(&text(&value["type"])) && (is_forced || !first(value, &["traceId", "trace_id"]).is_null());
        if is_observation {
            found.push(observation(value));
        }
        return is_observation;
    };
    let id = first_text(trace, &["id"]);
    let session = first_text(trace, &["sessionId", "session_id"]);
    // Everything but the observations becomes a span for the trace itself, so that it is searched for calls too.
    let mut own = trace.clone();
    own["observations"] = observations.iter().filter(|one| !one.is_object()).cloned().collect();
    if !std::ptr::eq(trace, value) {
        let beside = value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !["trace", "observations"].contains(&key.as_str()));
        own["beside"] = beside.map(|(key, inner)| (key.clone(), inner.clone())).collect();
    }
    own["type"] = "SPAN".into();
    for span in observations.iter().filter(|one| one.is_object()).chain([&own]).map(observation) {
        found.push(Span { trace: id.clone(), session: session.clone(), ..span });
    }
    true
}

fn observation(value: &Value) -> Span {
    let metadata = decoded(&value["metadata"]);
    let attributes = &metadata["attributes"];
    let tool = first_text(attributes, &["gen_ai.tool.name", "tool.name", "ai.toolCall.name"]);
    let kind = match text(&value["type"]) {
        "GENERATION" => Kind::Model,
        kind if kind == "TOOL" || !tool.is_empty() => Kind::Tool,
        _ => Kind::Other,
    };
    let is_agent = value["type"] == "AGENT";
    let is_progress = kind == Kind::Tool && value["type"] != "TOOL" && otel::reports_progress(attributes);
    Span {
        format: Format::Langfuse,
        trace: first_text(value, &["traceId", "trace_id"]),
        id: first_text(value, &["id"]),
        parent: first_text(value, &["parentObservationId", "parent_observation_id"]),
        session: first_text(value, &["sessionId", "session_id"]),
        start: nanoseconds(first(value, &["startTime", "start_time", "timestamp"])),
        name: if tool.is_empty() {
            first_text(value, if kind == Kind::Model { &["model"] } else { &["name"] })
        } else {
            tool
        },
        call_id: first_text(attributes, &["gen_ai.tool.call.id", "ai.toolCall.id"]),
        input: if is_progress { otel::progress_arguments(attributes) } else { value["input"].clone() },
        output: value["output"].clone(),
        tools: Some(decoded(&metadata["tools"]))
            .filter(|tools| items(tools).iter().all(Value::is_object))
            .map(|tools| tools.into_owned())
            .unwrap_or_default(),
        failed: value["level"] == "ERROR",
        sightings: if kind == Kind::Tool { Vec::new() } else { stray::calls_in(value) },
        agent: if is_agent { first_text(value, &["name"]) } else { otel::agent_in(attributes) },
        is_agent,
        is_progress,
        kind,
        ..Span::default()
    }
}
