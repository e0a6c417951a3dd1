//! OpenTelemetry spans, as OTLP, Jaeger or an SDK writes them, under the GenAI conventions, their older indexed form,
//! OpenInference, and the attributes of Vercel's SDK and Google's ADK.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Format, Kind, Span, nanoseconds};
use crate::base::support::json::{items, text};
use crate::evaluate::logs::item::{decoded, first, first_text};
use crate::evaluate::logs::stray;

const SPAN_IDS: [&str; 3] = ["spanId", "span_id", "spanID"];
const MAX_KEY_DEPTH: usize = 16;

pub fn is_span(value: &Value) -> bool {
    let has_id =
        [value, &value["context"], &value["spanContext"]].iter().any(|holder| !first(holder, &SPAN_IDS).is_null());
    let is_bare = || {
        ["openinference.span.kind", "gen_ai.operation.name"]
            .iter()
            .any(|key| !value[key].is_null() || !value["attributes"][key].is_null())
    };
    (has_id && value["messages"].is_null() && value["request"].is_null()) || is_bare() || is_log_record(value)
}

fn is_log_record(value: &Value) -> bool {
    let marks =
        ["eventName", "event_name", "timeUnixNano", "time_unix_nano", "observedTimeUnixNano", "observed_timestamp"];
    !first(value, &marks).is_null() && value["name"].is_null() && !first(value, &["body", "attributes"]).is_null()
}

/// An agent's own span names a tool, as BeeAI's do at every stage of a call.
pub fn reports_progress(attributes: &Value) -> bool {
    attributes["openinference.span.kind"] == "AGENT" && attributes["tool.name"].is_string()
}

/// Null until the model has written them.
pub fn progress_arguments(attributes: &Value) -> Value {
    Some(decoded(&attributes["tool.parameters"]).into_owned()).filter(Value::is_object).unwrap_or_default()
}

/// An MCP span has an attribute for each. `tool.parameters` has them too, unless it is the schema.
fn loose_arguments(attributes: &Value) -> Value {
    let fields = attributes.as_object().into_iter().flatten();
    let each: Value =
        fields.filter_map(|(key, value)| Some((key.strip_prefix("mcp.request.argument.")?, value.clone()))).collect();
    let together = Some(progress_arguments(attributes)).filter(|given| given["properties"].is_null());
    any_of([each, together.unwrap_or_default()])
}

pub fn agent_in(attributes: &Value) -> String {
    first_text(attributes, &["gen_ai.agent.name", "agent.name", "agent_name"])
}

/// OTLP's `AnyValue` as plain JSON.
fn plain(value: &Value) -> Value {
    let Some((tag, inner)) =
        value.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.iter().next())
    else {
        return value.clone();
    };
    match tag.replace('_', "").to_lowercase().as_str() {
        "arrayvalue" => items(&inner["values"]).iter().map(plain).collect(),
        "kvlistvalue" => {
            items(&inner["values"]).iter().map(|entry| (text(&entry["key"]), plain(&entry["value"]))).collect()
        }
        "intvalue" => text(inner).parse::<i64>().map_or_else(|_| inner.clone(), Value::from),
        "stringvalue" | "boolvalue" | "doublevalue" | "bytesvalue" => inner.clone(),
        _ => value.clone(),
    }
}

/// By dotted name, whether they were a list of pairs or nested maps.
fn flatten(attributes: &Value, prefix: &str, flat: &mut Map<String, Value>) {
    flat.extend(items(attributes).iter().map(|entry| (text(&entry["key"]).to_owned(), plain(&entry["value"]))));
    for (key, value) in attributes.as_object().into_iter().flatten() {
        let name = format!("{prefix}{key}");
        if value.is_object() && name.matches('.').count() < 3 {
            flatten(value, &format!("{name}."), flat);
        }
        flat.insert(name, value.clone());
    }
}

/// Builds a list from attributes such as `prefix.0.role` and `prefix.1.content`.
fn indexed(attributes: &Value, prefix: &str) -> Value {
    fn build(entries: Vec<(&str, &Value)>, depth: usize) -> Value {
        if let Some((_, leaf)) = entries.iter().find(|(path, _)| path.is_empty() || depth == MAX_KEY_DEPTH) {
            return (*leaf).clone();
        }
        let mut groups = BTreeMap::<(Option<u64>, &str), Vec<_>>::new();
        for (path, value) in entries {
            let (step, rest) = path.split_once('.').unwrap_or((path, ""));
            groups.entry((step.parse().ok(), step)).or_default().push((rest, value));
        }
        if groups.keys().all(|(index, _)| index.is_some()) {
            groups.into_values().map(|group| build(group, depth + 1)).collect()
        } else {
            groups.into_iter().map(|((_, step), group)| (step, build(group, depth + 1))).collect()
        }
    }
    let below = attributes
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(key, value)| Some((key.strip_prefix(prefix)?.strip_prefix('.')?, value)));
    let entries: Vec<(&str, &Value)> =
        below.filter(|(path, _)| path.starts_with(|c: char| c.is_ascii_digit())).collect();
    if entries.is_empty() { attributes[prefix].clone() } else { build(entries, 0) }
}

/// The first that holds anything.
fn any_of(candidates: impl IntoIterator<Item = Value>) -> Value {
    let is_filled = |value: &Value| ![Value::Null, json!({}), json!([]), json!("")].contains(&decoded(value));
    candidates.into_iter().find(is_filled).unwrap_or_default()
}

/// The messages that older instrumentations give as events: the request's, and the response's.
fn from_events(events: &[Value]) -> (Value, Value) {
    let mut input = Vec::new();
    let mut output = Vec::new();
    for event in events {
        let name = text(&event["event.name"]);
        if let Some(role) = name.strip_prefix("gen_ai.").and_then(|rest| rest.strip_suffix(".message")) {
            let mut message = event.clone();
            message["role"] = role.into();
            input.push(message);
        } else if name == "gen_ai.choice" {
            let message = decoded(&event["message"]);
            output.push(if message.is_object() {
                message.into_owned()
            } else {
                json!({"role": "assistant", "content": message})
            });
        }
    }
    (input.into(), output.into())
}

fn request(attributes: &Value, from_events: Value) -> Value {
    let named = |key: &str| attributes[key].clone();
    let messages = [
        named("gen_ai.input.messages"),
        indexed(attributes, "gen_ai.prompt"),
        indexed(attributes, "llm.input_messages"),
        named("ai.prompt.messages"),
        from_events,
    ];
    match any_of(messages) {
        Value::Null => any_of(
            [
                "gcp.vertex.agent.llm_request",
                "input.value",
                "langfuse.observation.input",
                "traceloop.entity.input",
                "pydantic_ai.all_messages",
            ]
            .map(named),
        ),
        messages if decoded(&messages).is_array() => {
            let system = items(&decoded(&attributes["gen_ai.system_instructions"]))
                .iter()
                .map(|part| first_text(part, &["content", "text"]))
                .collect::<Vec<_>>();
            let stored = first(&decoded(&attributes["input.value"]), &["previous_response_id"]).clone();
            json!({"system": Some(system.join("\n")).filter(|system| !system.is_empty()), "messages": messages, "previous_response_id": stored})
        }
        other => other,
    }
}

fn response(attributes: &Value, from_events: Value) -> Value {
    let named = |key: &str| attributes[key].clone();
    let of_vercel =
        json!({"content": attributes["ai.response.text"], "toolCalls": attributes["ai.response.toolCalls"]});
    let of_vercel = if first(&of_vercel, &["content", "toolCalls"]).is_null() { Value::Null } else { of_vercel };
    let messages = [
        named("gen_ai.output.messages"),
        indexed(attributes, "gen_ai.completion"),
        indexed(attributes, "llm.output_messages"),
        of_vercel,
        from_events,
    ];
    any_of(
        messages.into_iter().chain(
            ["gcp.vertex.agent.llm_response", "output.value", "langfuse.observation.output", "traceloop.entity.output"]
                .map(named),
        ),
    )
}

fn definitions(attributes: &Value) -> Value {
    let definition = |entry: &Value| {
        let mut tool = decoded(entry["tool"].get("json_schema").unwrap_or(entry)).into_owned();
        for key in ["parameters", "input_schema"] {
            if let Some(schema) = tool.get_mut(key) {
                *schema = decoded(schema).into_owned();
            }
        }
        tool
    };
    let listed = any_of([
        attributes["gen_ai.tool.definitions"].clone(),
        indexed(attributes, "llm.request.functions"),
        indexed(attributes, "llm.tools"),
        attributes["ai.prompt.tools"].clone(),
    ]);
    if listed.is_null() { listed } else { items(&decoded(&listed)).iter().map(definition).collect() }
}

fn kind(attributes: &Value) -> Kind {
    let label = first_text(
        attributes,
        &[
            "openinference.span.kind",
            "langfuse.observation.type",
            "gen_ai.operation.name",
            "traceloop.span.kind",
            "llm.request.type",
        ],
    );
    let has =
        |prefix: &str| attributes.as_object().is_some_and(|fields| fields.keys().any(|key| key.starts_with(prefix)));
    let is_generation =
        [".doGenerate", ".doStream"].iter().any(|end| text(&attributes["ai.operationId"]).ends_with(end));
    match label.to_lowercase().as_str() {
        // ADK sums up calls that ran together in a span of its own.
        _ if text(&attributes["gen_ai.tool.name"]).starts_with("(merged") => Kind::Other,
        "tool" | "execute_tool" => Kind::Tool,
        _ if reports_progress(attributes) => Kind::Tool,
        "llm" | "generation" | "chat" | "generate_content" | "text_completion" | "completion" | "call_llm" => {
            Kind::Model
        }
        "" if has("ai.toolCall.name") || has("gen_ai.tool.name") || attributes["tool.name"].is_string() => Kind::Tool,
        "" if attributes["mcp.method.name"] == "tools/call" => Kind::Tool,
        "" if is_generation
            || !attributes["gen_ai.prompt"].is_null()
            || ["gen_ai.prompt.0", "gen_ai.input.messages", "llm.input_messages", "gcp.vertex.agent.llm_request"]
                .into_iter()
                .any(has) =>
        {
            Kind::Model
        }
        _ => Kind::Other,
    }
}

pub fn read(span: &Value) -> Span {
    let mut flat = Map::new();
    let mut events = Vec::new();
    flatten(Some(first(span, &["attributes", "tags"])).filter(|own| !own.is_null()).unwrap_or(span), "", &mut flat);
    for event in items(first(span, &["events", "logs", "span_events"])) {
        let mut fields = Map::from_iter([("event.name".to_owned(), first(event, &["name", "event_name"]).clone())]);
        flatten(first(event, &["attributes", "fields"]), "", &mut fields);
        fields.extend(fields.get("event").cloned().map(|name| ("event.name".to_owned(), name)));
        flat.extend(
            fields
                .iter()
                .filter(|(key, _)| key.starts_with("gen_ai."))
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        events.push(Value::from(fields));
    }
    let is_event = is_log_record(span);
    let body = Some(plain(&span["body"])).filter(|_| is_event).map(|body| decoded(&body).into_owned());
    if let Some(Value::Object(mut fields)) = body {
        let name =
            first(span, &["eventName", "event_name"]).as_str().or(flat.get("event.name").and_then(Value::as_str));
        let is_details = |key: &&String| key.starts_with("gen_ai.");
        fields.insert("event.name".to_owned(), name.into());
        flat.extend(fields.iter().filter(|(key, _)| is_details(key)).map(|(key, value)| (key.clone(), value.clone())));
        events.push(fields.into());
    }
    let attributes = Value::from(flat);
    events.extend(items(&decoded(&attributes["events"])).iter().filter(|event| event.is_object()).cloned());
    let (said, answered) = from_events(&events);
    let is_message = is_event && !(items(&said).is_empty() && items(&answered).is_empty());
    let kind = if is_message { Kind::Model } else { kind(&attributes) };
    let is_agent =
        attributes["gen_ai.operation.name"] == "invoke_agent" || attributes["openinference.span.kind"] == "AGENT";
    let context = Some(first(span, &["context", "spanContext"])).filter(|own| own.is_object()).unwrap_or(span);
    let parents = [
        first(span, &["parentSpanId", "parent_span_id", "parentSpanID", "parent_id", "parentId"]),
        &span["parent"]["span_id"],
        &span["parentSpanContext"]["spanId"],
        &span["references"][0]["spanID"],
    ];
    let mut read = Span {
        format: Format::Otel,
        trace: first_text(context, &["traceId", "trace_id", "traceID"]),
        id: first_text(context, &SPAN_IDS),
        parent: parents
            .into_iter()
            .find(|parent| !parent.is_null())
            .map(crate::base::support::json::as_text)
            .unwrap_or_default(),
        session: first_text(
            &attributes,
            &[
                "gen_ai.conversation.id",
                "session.id",
                "langfuse.session.id",
                "gcp.vertex.agent.session_id",
                "traceloop.association.properties.session_id",
                "traceloop.association.properties.thread_id",
                "ai.telemetry.metadata.sessionId",
            ],
        ),
        start: nanoseconds(first(
            span,
            &["startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time", "timestamp", "timeUnixNano"],
        )),
        failed: attributes["error"] == true
            || span["status"]["code"] == 2
            || [&span["status"]["code"], &span["status"]["status_code"], &span["status_code"]]
                .iter()
                .any(|code| text(code).to_uppercase().ends_with("ERROR")),
        agent: Some(agent_in(&attributes))
            .filter(|name| !name.is_empty() || !is_agent)
            .unwrap_or_else(|| first_text(span, &["name"])),
        is_agent: is_agent && kind == Kind::Other,
        is_progress: reports_progress(&attributes),
        is_event,
        kind,
        ..Span::default()
    };
    if kind == Kind::Tool {
        let own_name = first_text(span, &["name", "operationName"]);
        let named = first_text(
            &attributes,
            &["gen_ai.tool.name", "tool.name", "mcp.tool.name", "ai.toolCall.name", "traceloop.entity.name"],
        );
        read.name = if named.is_empty() {
            own_name.trim_start_matches("execute_tool ").trim_start_matches("tools/call ").to_owned()
        } else {
            named
        };
        read.call_id = first_text(&attributes, &["gen_ai.tool.call.id", "ai.toolCall.id", "tool_call.id", "tool.id"]);
        let inputs = [
            "gen_ai.tool.call.arguments",
            "gen_ai.tool.args",
            "tool_arguments",
            "ai.toolCall.args",
            "gcp.vertex.agent.tool_call_args",
            "input.value",
            "traceloop.entity.input",
            "langfuse.observation.input",
        ];
        let outputs = [
            "gen_ai.tool.call.result",
            "tool_response",
            "ai.toolCall.result",
            "gcp.vertex.agent.tool_response",
            "output.value",
            "traceloop.entity.output",
            "gen_ai.output",
            "langfuse.observation.output",
        ];
        read.input =
            any_of([first(&attributes, &inputs).clone(), said[0]["content"].clone(), loose_arguments(&attributes)]);
        if read.is_progress {
            read.input = progress_arguments(&attributes);
        }
        read.output = Some(first(&attributes, &outputs))
            .filter(|output| !output.is_null())
            .unwrap_or(&answered[0]["content"])
            .clone();
        return read;
    }
    read.name = first_text(&attributes, &["gen_ai.request.model", "llm.model_name", "ai.model.id"]);
    read.made_calls = first_text(
        &attributes,
        &["gen_ai.response.finish_reasons", "gen_ai.completion.0.finish_reason", "llm.finish_reason"],
    )
    .contains("tool");
    read.input = request(&attributes, said);
    read.output = response(&attributes, answered);
    read.tools = definitions(&attributes);
    // Leave out attributes that hold a message's text. JSON in that text could be mistaken for a call.
    let mut rest = attributes;
    if let Value::Object(fields) = &mut rest {
        fields.retain(|key, _| ![".content", ".text", ".arguments"].iter().any(|end| key.ends_with(end)));
    }
    read.sightings = stray::calls_in(&json!([rest, events, read.input, read.output]));
    if !first(span, &["attributes", "tags"]).is_null() {
        let beside = span.as_object().into_iter().flatten();
        let unread =
            beside.filter(|(key, _)| !["attributes", "tags", "events", "logs", "span_events"].contains(&key.as_str()));
        read.sightings.extend(unread.flat_map(|(key, part)| stray::calls_under(key, part)));
    }
    read
}
