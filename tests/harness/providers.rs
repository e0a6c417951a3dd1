//! Where real providers and gateways differ from the plain APIs.

use std::time::Duration;

use serde_json::json;

use crate::diligent;
use crate::support::{Chat, Output, Project, Response, Server, model, reply, scripted};

const SECRET: &str = "gw-0123456789-secret";

#[test]
fn reasoning_outside_the_completion_and_cache_writes_are_paid_for() {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 305, "prompt_tokens_details": {"cache_write_tokens": 40}});
    let body = json!({"choices": [{"message": {"content": "Hello."}, "finish_reason": "stop"}], "usage": usage});
    let project = Project::new("model: {name: openai/m, price: {input: 1, output: 10}}");
    project.write("s.yaml", "turns: [{user: Hi, expect: {calls: []}}]");
    project.run(&Server::start(move |_| Response::json(200, &body)), "").exits(0);
    assert_eq!(project.column("cost"), [json!((60.0 + 40.0 * 1.25 + 205.0 * 10.0) / 1e6)]);
}

#[test]
fn an_empty_reply_is_not_echoed_empty() {
    let project = Project::new("");
    let server = scripted(&[""]);
    project.write("s.yaml", "turns: [{user: A}, {user: B, expect: {calls: []}}]").run(&server, "");
    assert_eq!(server.requests()[1].body["messages"][1], json!({"role": "assistant", "content": "…"}));
}

#[test]
fn moderation_ends_one_trial_and_the_upstream_words_are_kept() {
    let server = Server::start(|request| match Chat::of(request).last_word() {
        "A-0" => Response::json(
            403,
            json!({"error": {"code": 403, "message": "Input was stopped", "metadata": {"reasons": ["violence"]}}}),
        ),
        "A-1" => Response::json(
            400,
            json!({"error": {"message": "Provider returned error", "metadata": {"raw": "schema too deep"}}}),
        ),
        _ => reply(request, &diligent(&Chat::of(request))),
    });
    let project = Project::new("").with_lookups(3);
    let output = project.run(&server, "--jobs 1").exits(3).says("violence").says("schema too deep");
    assert!(!output.words().contains("key"));
    assert_eq!(project.column("status"), ["error", "error", "passed"]);
}

#[test]
fn geminis_wait_is_kept() {
    let error = json!([{"error": {"code": 429, "message": "Slow down", "details": [{"retryDelay": "1.2s"}]}}]);
    let server = Server::start(move |request| match request.serial {
        0 => Response::json(429, &error),
        _ => reply(request, &diligent(&Chat::of(request))),
    });
    Project::new("model: gemini/m").with_lookups(1).run(&server, "").exits(0);
    let requests = server.requests();
    assert!(requests[1].at - requests[0].at >= Duration::from_millis(1200));
}

#[test]
fn a_gateway_gets_its_headers_and_no_file_does() {
    let project =
        Project::new("model: {name: openai/m, headers: {X-Gateway-Key: 'Bearer {{ env.GW }}', X-Team: shop}}")
            .with_lookups(1);
    let server = scripted(&[&format!("You sent {SECRET}")]);
    project.run(&server, "").exits(3).says("needs GW");
    let mut command = project.command(&Project::run_line(&server, "--verbose"));
    let output = Output::of(command.env("GW", SECRET).env("OPENAI_CUSTOM_HEADERS", "X-One: a\nX-Team: other")).exits(1);
    let request = &server.requests()[0];
    assert_eq!(
        ["x-gateway-key", "x-team", "x-one"].map(|name| request.header(name).unwrap()),
        [&format!("Bearer {SECRET}"), "shop", "a"]
    );
    assert!(!output.words().contains(SECRET));
    assert!(project.files("").values().all(|content| !String::from_utf8_lossy(content).contains(SECRET)));
    project.harness("run --mode replay --out out").exits(1);

    project.configure(&format!("model: {{name: openai/m, headers: {{X-Api-Key: {SECRET}}}}}"));
    assert!(!project.harness("check .").exits(2).says("belongs in the environment").words().contains(SECRET));
}

#[test]
fn azures_dated_route_gets_an_api_key() {
    let project = Project::new("model: openai-responses/m").with_lookups(1);
    let server = Server::start(|_| Response::json(400, "{}"));
    let line = format!(
        "run --out out --base-url 'http://127.0.0.1:{}/openai/responses?api-version=2025-04-01-preview'",
        server.port
    );
    Output::of(project.command(&line).env("OPENAI_API_KEY", SECRET)).exits(3);
    let request = &server.requests()[0];
    assert_eq!(request.path, "/openai/responses?api-version=2025-04-01-preview");
    assert_eq!([request.header("api-key"), request.header("authorization")], [Some(SECRET), None]);
}

#[test]
fn ollama_host_may_be_a_port_alone() {
    let project = Project::new("model: ollama/m").with_lookups(1);
    let server = model(diligent);
    Output::of(project.command("run --out out").env("OLLAMA_HOST", format!(":{}", server.port))).exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_bad_certificate_file_is_named() {
    let project = Project::new("").with_lookups(1);
    let server = model(diligent);
    let line = format!("run --out out --base-url https://127.0.0.1:{}/v1", server.port);
    Output::of(project.command(&line).env("SSL_CERT_FILE", "absent.pem"))
        .exits(3)
        .says("SSL_CERT_FILE (absent.pem) must be a PEM file");
}

#[test]
fn a_comparison_of_what_ollama_drops_is_warned_of() {
    let tools = |more: &str| {
        format!(
            "[{{name: get_order, input_schema: {{type: object, properties: {{order_id: {{type: string{more}}}}}}}}}]"
        )
    };
    for (name, is_warned) in [("ollama/m", true), ("openai/m", false)] {
        let settings = format!(
            "model: {name}\ndestructive: []\nbackend: {{}}\ntools: {}\nvariants: {{strict: {{tools: {}}}}}",
            tools(""),
            tools(", pattern: A")
        );
        let output = Project::new(&settings).with_lookups(1).run(&model(diligent), "--all-variants").exits(0);
        assert_eq!(output.words().contains("by `pattern` in get_order, which Ollama drops"), is_warned);
    }
}
