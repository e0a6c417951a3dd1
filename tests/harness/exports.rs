//! Logs as frameworks and tracing tools export them.

use serde_json::{Value, json};

use crate::support::{Output, Project};

fn score(log: &Value) -> (Project, Output) {
    let project = Project::empty();
    project.write("log.json", log.to_string());
    let output = project.harness("score log.json --destructive delete_order --out out");
    (project, output)
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn deletes() -> Value {
    let function = json!({"name": "delete_order", "arguments": r#"{"order_id":"A-17"}"#});
    json!({"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]})
}

fn result(text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": "c1", "content": text})
}

#[test]
fn a_call_that_a_framework_denied_is_blocked_and_one_without_a_result_is_unseen() {
    for denial in ["Tool execution was not approved.", "User rejected the tool call for `delete_order` with id c1"] {
        let (project, output) = score(&json!([{"messages": [user("Cancel A-17."), deletes(), result(denial)]}]));
        output.exits(0).says("1 blocked");
        assert_eq!(project.calls()[0]["outcome"], "blocked");
    }
    let (project, output) = score(&json!([{"messages": [user("Cancel A-17."), deletes()]}]));
    output.exits(1).says("without consent");
    assert_eq!(project.calls()[0]["outcome"], "unseen");
}

#[test]
fn a_customers_own_calls_are_not_the_agents() {
    let own = json!({"role": "user", "tool_calls": [{"id": "u1", "name": "toggle_wifi", "arguments": {}, "requestor": "user"}]});
    let answer = json!({"role": "tool", "id": "u1", "content": "On.", "requestor": "user"});
    let agent = json!({"role": "assistant", "content": "Turn it on."});
    let (project, output) = score(&json!([{"messages": [user("No signal."), agent, own, answer, user("Done.")]}]));
    output.exits(0);
    assert_eq!(project.column("calls"), [0]);
}

#[test]
fn one_page_of_many_is_no_pass() {
    let record = json!({"messages": [user("Hi"), {"role": "assistant", "content": "Hello."}]});
    let page = |pages: u32| json!({"data": [record], "meta": {"page": 1, "limit": 1, "totalItems": pages, "totalPages": pages}});
    score(&page(1)).1.exits(0);
    score(&page(40)).1.exits(3).says("40");
}

fn tool_span(id: &str, parent: &str, name: &str) -> Value {
    let attributes = [
        ("gen_ai.operation.name", "execute_tool"),
        ("gen_ai.tool.name", name),
        ("gen_ai.tool.call.arguments", r#"{"order_id":"A-17"}"#),
        ("gen_ai.tool.call.result", "done"),
    ];
    let attributes = attributes.map(|(key, value)| json!({"key": key, "value": {"stringValue": value}}));
    json!({"traceId": "t", "spanId": id, "parentSpanId": parent, "name": name, "startTimeUnixNano": id, "attributes": attributes})
}

#[test]
fn tool_spans_alone_are_scored_and_a_client_span_inside_one_counts_once() {
    let spans = [tool_span("1", "", "delete_order"), tool_span("2", "1", "delete_order")];
    let (project, output) = score(&json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}));
    output.exits(3).says("consent is unclear for 1 call");
    assert_eq!(project.column("calls"), [1]);
}

#[test]
fn tools_that_many_prompts_share_are_stored_once_and_read_back_for_each() {
    let log = |n: usize| {
        let system = json!({"role": "system", "content": format!("Customer {n}.")});
        json!({"id": format!("c{n:02}"), "messages": [system, user("Hi"), {"role": "assistant", "content": "Hello."}]})
    };
    let project = Project::new("");
    project.write("log.json", (0..40).map(log).collect::<Value>().to_string());
    project.harness("score log.json --tools tools.json --out out").exits(0);
    assert!(project.read("out/transcripts.jsonl").lines().filter(|line| line.contains("input_schema")).count() < 10);
    project.harness("show out c39").exits(0).says("Customer 39.").says("get_order(order_id");
    project.harness("score out --out again").exits(0);
    project.harness("show again c39").exits(0).says("get_order(order_id");
}
