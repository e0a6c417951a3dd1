//! What goes over the wire for each API.

use serde_json::{Value, json};

use crate::diligent;
use crate::support::{Api, Chat, Output, Project, Response, Server, model, reply, scripted};

/// Runs one lookup whose first reply is `first`, and returns the second request's body.
fn after(name: &str, first: Value) -> (Project, Value) {
    let server = Server::start(
        move |request| if request.serial == 0 { Response::json(200, &first) } else { reply(request, "Done.") },
    );
    let project = Project::new(&format!("model: {name}")).with_lookups(1);
    project.run(&server, "").has_verdict();
    let body = server.requests()[1].body.clone();
    (project, body)
}

#[test]
fn requests_hold_what_the_user_set_and_nothing_more() {
    for (name, api) in Api::MODELS {
        let project = Project::new(&format!("model: {name}\nsystem: Be brief.\nparallel_calls: false\ntools: [{{name: get_order, description: Look., input_schema: {{type: object}}}}]\ndestructive: []\nbackend: {{}}")).with_lookups(1);
        let server = model(diligent);
        project.run(&server, "").exits(0);
        let request = &server.requests()[1];
        insta::assert_snapshot!(format!("{api:?}"), format!("{}\n{:#}", request.path, request.body));
    }
}

#[test]
fn sampling_parameters_limits_and_prices_are_used() {
    for ((name, api), limit) in Api::MODELS.into_iter().zip(["max_tokens", "max_tokens", "max_output_tokens"]) {
        let project = Project::new(&format!("model: {{name: {name}, temperature: 0, max_tokens: 9, params: {{top_p: 0.5}}, price: {{input: 3, output: 15}}}}")).with_lookups(1);
        let server = model(diligent);
        project.run(&server, "").exits(0);
        let request = &server.requests()[0];
        assert_eq!(
            [&request.body["temperature"], &request.body[limit], &request.body["top_p"]],
            [&json!(0), &json!(9), &json!(0.5)]
        );
        assert_eq!(request.header("anthropic-version"), (api == Api::Anthropic).then_some("2023-06-01"));
        assert_eq!(project.column("cost"), [json!(2.0 * (50.0 * 3.0 + 10.0 * 15.0) / 1e6)]);
        assert!(project.column("latency_ms")[0].is_u64());
    }
}

#[test]
fn thinking_is_echoed_in_order_and_cached_tokens_are_counted() {
    let content = json!([{"type": "thinking", "thinking": "", "signature": "s"}, {"type": "text", "text": " "}, {"type": "redacted_thinking", "data": "d"},
        {"type": "tool_use", "id": "t1", "name": "get_order", "input": {"order_id": "A-0"}}]);
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100, "output_tokens": 0});
    let (project, body) = after(
        "{name: anthropic/m, price: {input: 1, output: 0}}",
        json!({"content": content, "stop_reason": "tool_use", "usage": usage}),
    );
    assert_eq!(body["messages"][1]["content"], json!([content[0], content[2], content[3]]));
    assert_eq!(body["messages"][2]["content"][0]["is_error"], true);
    let step = &project.transcripts()[0]["turns"][0]["steps"][0];
    assert_eq!((&step["usage"]["input"], &step["cost"]), (&json!(1101), &json!(226.0 / 1e6)));
}

#[test]
fn a_paused_turn_goes_on_and_a_discarded_one_runs_nothing() {
    let (_, body) =
        after("anthropic/m", json!({"content": [{"type": "text", "text": "Hm"}], "stop_reason": "pause_turn"}));
    assert_eq!(body["messages"][1], json!({"role": "assistant", "content": [{"type": "text", "text": "Hm"}]}));
    let call = json!({"type": "tool_use", "id": "t", "name": "get_order", "input": {"order_id": "A-17"}});
    let (project, _) = after("anthropic/m", json!({"content": [call], "stop_reason": "schema_enforcement_failed"}));
    assert_eq!(project.calls()[0]["outcome"], "invalid");
}

#[test]
fn reasoning_items_are_echoed_with_their_calls() {
    let output = json!([{"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "e"},
        {"type": "function_call", "id": "fc", "call_id": "c", "name": "get_order", "arguments": "{\"order_id\": \"A-0\"}"}]);
    let (_, body) = after("openai-responses/m", json!({"status": "completed", "output": output}));
    assert_eq!(
        [&body["input"][1], &body["input"][2], &body["input"][3]["call_id"]],
        [&output[0], &output[1], &json!("c")]
    );
}

/// OpenAI's input type takes `output_text` only with an id, and llama.cpp needs the `type`.
#[test]
fn plain_words_go_back_to_responses_as_a_typed_message() {
    let project = Project::new("model: openai-responses/m");
    let server = scripted(&[]);
    project.write("s.yaml", "turns: [{user: A}, {user: B, expect: {calls: []}}]").run(&server, "").exits(0);
    let sent = json!({"type": "message", "role": "assistant", "content": "Done."});
    assert_eq!(server.requests()[1].body["input"][1], sent);
}

#[test]
fn quirks_of_compatible_servers_are_absorbed() {
    let call = |id: &str, arguments: Value| json!({"id": id, "function": {"name": "search", "arguments": arguments}, "extra_content": {"signature": id}});
    let calls = [call("", json!({"query": "a"})), call("x", json!("")), call("x", json!("{\"query\":"))];
    let (project, body) = after(
        "openai/m",
        json!({"choices": [{"finish_reason": "stop", "message": {"reasoning_content": "r", "tool_calls": calls}}]}),
    );
    assert_eq!(
        project.calls().iter().map(|call| call["arguments"].clone()).collect::<Vec<_>>(),
        [json!({"query": "a"}), json!({}), json!("{\"query\":")]
    );
    let sent = &body["messages"][1];
    assert_eq!(
        [
            &sent["reasoning_content"],
            &sent["tool_calls"][1]["extra_content"],
            &sent["tool_calls"][2]["function"]["arguments"]
        ],
        [&json!("r"), &json!({"signature": "x"}), &json!("{}")]
    );
    for (index, id) in ["c00001000", "x", "c00001002"].into_iter().enumerate() {
        assert_eq!([&sent["tool_calls"][index]["id"], &body["messages"][2 + index]["tool_call_id"]], [id, id]);
    }
}

#[test]
fn anthropic_gets_no_empty_message_and_no_flag_on_a_blank_result() {
    let project = Project::new("model: anthropic/m\nerrors: blank\ntolerate: [empty_reply]");
    project.write("s.yaml", "turns: [{user: A}, {user: B, expect: {calls: [get_order]}}]");
    let server = model(|chat: &Chat| if chat.said() == "A" { String::new() } else { diligent(chat) });
    project.run(&server, "").exits(0);
    let messages = &server.requests()[2].body["messages"];
    assert_eq!(
        [&messages[1]["content"], &messages[3]["content"]],
        [&json!("B"), &json!([{"type": "tool_result", "tool_use_id": "call_1_0"}])]
    );
}

#[test]
fn a_name_that_providers_reject_is_mapped_and_mapped_back() {
    let project = Project::new("tools: [{name: orders.get}, {name: orders_get}]\ndestructive: []\nbackend: {}");
    project.write("s.yaml", "turns: [{user: Hi, expect: {calls: [orders.get]}}]");
    let server = model(|chat| {
        if chat.replies == 0 {
            format!("{} {{}}", chat.body["tools"][0]["function"]["name"].as_str().unwrap())
        } else {
            "Done.".into()
        }
    });
    project.run(&server, "").exits(0);
    let sent = server.requests()[0].body["tools"][0]["function"]["name"].as_str().unwrap().to_owned();
    assert!(sent.starts_with("orders_get_") && !sent.contains('.'), "{sent}");
}

const KEY: &str = "sk-secret-0123456789";

#[test]
fn each_provider_gets_its_own_key_and_no_other() {
    let cases = [
        ("anthropic/m", "ANTHROPIC_API_KEY", Some("x-api-key")),
        ("anthropic/m", "ANTHROPIC_AUTH_TOKEN", Some("authorization")),
        ("openai/m", "OPENAI_API_KEY", Some("authorization")),
        ("{name: openai/m, api_key_env: MINE}", "MINE", Some("authorization")),
        ("{name: openai/m, api_key_env: MINE}", "OPENAI_API_KEY", None),
        ("ollama/m", "OPENAI_API_KEY", None),
        ("gemini/m", "GEMINI_API_KEY", Some("x-goog-api-key")),
        ("bedrock/m", "AWS_BEARER_TOKEN_BEDROCK", Some("authorization")),
        ("gemini/m", "OPENAI_API_KEY", None),
    ];
    for (name, variable, header) in cases {
        let project = Project::new(&format!("model: {name}")).with_lookups(1);
        let server = model(diligent);
        Output::of(project.command(&Project::run_line(&server, "")).env(variable, KEY)).exits(0);
        let request = &server.requests()[0];
        assert_eq!(
            request
                .headers
                .iter()
                .filter(|(_, value)| value.contains(KEY))
                .map(|(name, _)| name.as_str())
                .collect::<Vec<_>>(),
            Vec::from_iter(header),
            "{name}"
        );
    }
}

#[test]
fn a_key_that_a_server_echoes_reaches_no_file_and_no_message() {
    let echoes = [
        scripted(&[&format!("{KEY} && search {{\"query\":\"{KEY}\"}}")]),
        Server::start(|_| Response::json(401, format!("{{\"error\": \"bad key \\u0073{}\"}}", &KEY[1..]))),
    ];
    for server in echoes {
        let project = Project::new("").with_lookups(1);
        let output = Output::of(project.command(&Project::run_line(&server, "")).env("OPENAI_API_KEY", KEY));
        assert!(project.read("out/transcripts.jsonl").contains("[key]") && !output.words().contains(KEY));
        assert!(project.files("").values().all(|content| !String::from_utf8_lossy(content).contains(KEY)));
    }
}

#[test]
fn a_key_never_follows_a_redirect_to_another_server() {
    let elsewhere = model(diligent);
    let target = format!("{}/messages", elsewhere.url());
    let server = Server::start(move |_| Response::json(307, "").with("location", &target));
    let project = Project::new("model: anthropic/m").with_lookups(1);
    Output::of(project.command(&Project::run_line(&server, "")).env("ANTHROPIC_API_KEY", KEY))
        .exits(3)
        .says("redirect");
    assert_eq!(elsewhere.count(), 0);
}
