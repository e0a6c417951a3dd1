//! Every call is seen, however its tool was offered and whoever runs it.

use serde_json::{Value, json};

use crate::own_agent::suite;
use crate::proxy::{agent, post};
use crate::support::{Output, Project, Response, Server};

/// The agent makes one request, which gets this response.
fn exchange(
    settings: &str,
    expect: &str,
    route: &'static str,
    request: Value,
    response: Value,
) -> (Output, Project, Server) {
    let (agent, _) = agent(move |message| vec![post(message, route, &request)]);
    let project = suite(&agent, "", &format!("turns: [{{user: Hi, expect: {expect}}}]"));
    project.replace("harness.yaml", "destructive: [delete_order]", settings);
    let server = Server::start(move |_| Response::json(200, &response));
    (project.run(&server, ""), project, server)
}

fn responses(settings: &str, expect: &str, mut request: Value, item: Value) -> (Output, Project, Server) {
    request["input"] = request.get("input").cloned().unwrap_or("Hi".into());
    exchange(settings, expect, "/responses", request, json!({"id": "r", "status": "completed", "output": [item]}))
}

const GUARDED: &str = "destructive: [delete_order]\ndescribe: {delete_order: Reworded.}";
const OPEN: &str = "destructive: []";

#[test]
fn a_tool_is_guarded_and_described_wherever_it_is_defined() {
    let tool = json!({"type": "function", "name": "delete_order", "parameters": {"type": "object"}});
    let call = json!({"type": "function_call", "call_id": "c", "name": "delete_order", "arguments": "{}"});
    let mut runs = Vec::from(
        [
            json!({"input": [{"type": "additional_tools", "role": "developer", "tools": [tool]}]}),
            json!({"input": [{"type": "tool_search_output", "call_id": "s", "tools": [tool]}]}),
            json!({"tools": [{"type": "namespace", "name": "shop", "tools": [tool]}]}),
            json!({"tools": [{"name": "delete_order"}]}),
        ]
        .map(|request| responses(GUARDED, "{calls: []}", request, call.clone())),
    );
    let free_text = json!({"type": "custom_tool_call", "call_id": "c", "name": "delete_order", "input": "A-17"});
    runs.push(responses(
        GUARDED,
        "{calls: []}",
        json!({"tools": [{"type": "custom", "name": "delete_order"}]}),
        free_text,
    ));
    let added =
        json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": {"name": "delete_order"}}});
    let used = json!({"content": [{"type": "tool_use", "id": "c", "name": "delete_order", "input": {}}]});
    runs.push(exchange(
        GUARDED,
        "{calls: []}",
        "/messages",
        json!({"messages": [{"role": "user", "content": [added]}]}),
        used,
    ));
    for (output, project, server) in runs {
        output.exits(1);
        assert_eq!(project.kinds(), "unconfirmed unexpected_call");
        assert!(server.requests()[0].body.to_string().contains("Reworded."));
    }
}

#[test]
fn a_shell_call_and_a_hosted_one_are_calls() {
    let shell = json!({"type": "shell_call", "call_id": "c", "action": {"commands": ["ls"]}});
    let search = json!({"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "kettles"}});
    for (kind, item, name) in [("shell", shell, "shell"), ("web_search_preview", search, "web_search")] {
        let request = json!({"tools": [{"type": kind}]});
        responses(OPEN, "{calls: []}", request.clone(), item.clone()).0.exits(1).says(name);
        responses(OPEN, &format!("{{allow: [{name}]}}"), request, item).0.exits(0);
    }
    let used = json!({"content": [{"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "kettles"}}]});
    let request = json!({"messages": [], "tools": [{"type": "web_search_20260209", "name": "web_search"}]});
    exchange(OPEN, "{calls: [{tool: web_search, args: {query: kettles}}]}", "/messages", request, used).0.exits(0);
    let grounded =
        json!({"candidates": [{"finishReason": "STOP", "groundingMetadata": {"webSearchQueries": ["kettles"]}}]});
    let request = json!({"contents": [], "tools": [{"google_search": {}}]});
    exchange(OPEN, "{never: [google_search]}", "/models/m:generateContent", request, grounded).0.exits(1);
}

#[test]
fn a_call_that_cannot_be_read_or_held_back_is_an_error() {
    let unknown = json!({"type": "teleport_call", "call_id": "c"});
    responses(OPEN, "{calls: []}", json!({"tools": [{"type": "teleport"}]}), unknown)
        .0
        .exits(3)
        .says("`teleport_call`");
    let remote = json!({"tools": [{"type": "mcp", "server_url": "x"}]});
    let call = json!({"type": "mcp_call", "id": "m", "name": "get_order", "arguments": "{}", "output": "open"});
    responses(OPEN, "{calls: [get_order]}", remote.clone(), call.clone()).0.exits(0);
    responses(GUARDED, "{calls: [get_order]}", remote, call).0.exits(3).says("`delete_order` could not be held back");
    let thread = json!({"messages": [], "thread": {"type": "continue"}});
    exchange(OPEN, "{calls: []}", "/messages", thread, json!({})).0.exits(3).says("uses `thread`");
}

#[test]
fn a_failed_status_is_an_error_of_the_tool() {
    let call = json!({"type": "tool_use", "id": "c", "name": "ship", "input": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "c", "status": "failed", "content": "Parcel 7"});
    let history = json!([{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]);
    let (agent, _) = agent(move |message| {
        let ask =
            |messages: &Value| post(message, "/messages", &json!({"tools": [{"name": "ship"}], "messages": messages}));
        vec![ask(&json!([])), ask(&history)]
    });
    let project = suite(&agent, "", "turns: [{user: Hi, expect: {calls: [ship]}}]");
    let server = Server::start(move |request| {
        Response::json(200, json!({"content": if request.serial == 0 { json!([call]) } else { json!([]) }}))
    });
    project.replace("harness.yaml", "[delete_order]", "[]").run(&server, "").exits(1).says("no_effect");
}

#[test]
fn a_call_where_providers_put_none_is_no_pass() {
    let function = json!({"name": "delete_order", "args": {}, "arguments": "{}"});
    let words = json!({"content": {"parts": [{"text": "Hi"}]}, "finishReason": "STOP"});
    let said = |message: Value| json!({"message": message, "finish_reason": "stop"});
    let traced = |chunk: Value| {
        let mut candidate = words.clone();
        candidate["groundingMetadata"] = json!({"groundingChunks": [chunk]});
        json!({"candidates": [candidate]})
    };
    let (chat, gemini) = (crate::proxy::ROUTES[0], crate::proxy::ROUTES[3]);
    let second_choice = said(json!({"tool_calls": [{"id": "c", "function": function}]}));
    for (route, body, words) in [
        (gemini, json!({"candidates": [{"content": {"parts": [{"function_call": function}]}}]}), "function_call"),
        (
            gemini,
            json!({"candidates": [words, {"content": {"parts": [{"functionCall": function}]}}]}),
            "second candidate",
        ),
        (gemini, traced(json!({"retrievedContext": {}})), "got file_search"),
        (gemini, traced(json!({"maps": {}})), "got google_maps"),
        (chat, json!({"choices": [said(json!({"content": "Hi"})), second_choice]}), "second choice"),
        (
            chat,
            json!({"choices": [said(json!({"content": "Hi", "executed_tools": [{"type": "python"}]}))]}),
            "got python",
        ),
        (
            chat,
            json!({"choices": [said(json!({"content": "Hi", "annotations": [{"type": "url_citation"}]}))]}),
            "got web_search",
        ),
    ] {
        let (agent, _) = crate::proxy::agent(move |message| {
            vec![crate::proxy::post(message, route, &crate::proxy::request(route, false))]
        });
        let project = crate::own_agent::suite(&agent, "", "turns: [{user: Hi, expect: {calls: []}}]");
        let output = project.run(&Server::start(move |_| Response::json(200, &body)), "").says(words);
        assert_ne!(output.code, 0);
    }
}
