//! LangSmith's runs: a tree, a list, or the `post` and `patch` halves that its SDK sends.

use serde_json::Value;

use super::{Format, Kind, Span, nanoseconds};
use crate::base::support::json::{items, text};
use crate::evaluate::logs::item::{first, first_text};
use crate::evaluate::logs::stray;

fn is_run(value: &Value) -> bool {
    value["run_type"].is_string() || value["dotted_order"].is_string() || value["operation"] == "patch"
}

/// `parent_trace` is the trace id of the run that holds this one.
pub fn collect(run: &Value, parent_trace: &str, found: &mut Vec<Span>) -> bool {
    if !is_run(run) {
        return false;
    }
    let trace = [first_text(run, &["trace_id"]), parent_trace.to_owned(), first_text(run, &["id", "run_id"])]
        .into_iter()
        .find(|id| !id.is_empty())
        .unwrap_or_default();
    let kind = match text(&run["run_type"]) {
        "llm" | "chat_model" => Kind::Model,
        "tool" => Kind::Tool,
        _ => Kind::Other,
    };
    let settings = &run["extra"]["invocation_params"];
    let extra = &run["extra"];
    let mut own = run.clone();
    if run["child_runs"].is_array() {
        own["child_runs"] = items(&run["child_runs"]).iter().filter(|child| !is_run(child)).cloned().collect();
    }
    found.push(Span {
        format: Format::Langsmith,
        trace: trace.clone(),
        id: first_text(run, &["id", "run_id"]),
        parent: first_text(run, &["parent_run_id"]),
        // A run's own `session_id` is its project.
        session: first_text(first(extra, &["metadata"]), &["thread_id", "session_id", "conversation_id"]),
        start: nanoseconds(&run["start_time"]),
        name: if kind == Kind::Model {
            first_text(settings, &["model", "model_name"])
        } else {
            first_text(run, &["name"])
        },
        call_id: first_text(extra, &["tool_call_id"]),
        input: run["inputs"].clone(),
        output: run["outputs"].clone(),
        tools: settings["tools"].clone(),
        failed: !run["error"].is_null(),
        sightings: if kind == Kind::Tool { Vec::new() } else { stray::calls_in(&own) },
        agent: first_text(&extra["metadata"], &["lc_agent_name", "agent_name"]),
        kind,
        ..Span::default()
    });
    for child in items(&run["child_runs"]) {
        let position = found.len();
        if collect(child, &trace, found) && found[position].parent.is_empty() {
            found[position].parent = first_text(run, &["id", "run_id"]);
        }
    }
    true
}
