//! A provider that fails: retries, rate limits, and stopping once.

use std::time::Duration;

use serde_json::{Value, json};

use crate::diligent;
use crate::support::{Api, Chat, Project, Request, Response, Server, model, reply};

fn answer(request: &Request) -> Response {
    reply(request, &diligent(&Chat::of(request)))
}

fn error(status: u16, body: Value) -> Response {
    Response::json(status, json!({"error": body})).with("retry-after-ms", 1)
}

#[test]
fn with_three_in_ten_requests_failing_the_results_equal_a_calm_run() {
    let stormy = || {
        Server::start(|request| match request.serial * 7 % 20 {
            0 => error(429, json!({"type": "rate_limit_error"})),
            1 => error(500, json!({})),
            2 => error(529, json!({"type": "overloaded_error"})),
            3 => Response::Reset,
            4 => Response::Stall,
            5 if request.serial % 40 < 20 => Response::CutOff("{\"choices\": [{\"message\": {}}]}".into()),
            5 => Response::json(200, "{\"choices\": [{\"mess"),
            _ => answer(request),
        })
    };
    for (name, _) in Api::MODELS {
        let [calm, storm] = [model(diligent), stormy()].map(|server| {
            let project = Project::new(&format!("model: {name}")).with_lookups(30);
            project.run(&server, "--jobs 30 --timeout 1").exits(0);
            (project.results()["variants"].clone(), project.column("behaviour"), project.files("recordings"))
        });
        assert!(calm == storm, "{name}");
    }
}

#[test]
fn a_rate_limit_holds_back_every_worker_for_as_long_as_the_server_asks() {
    // The first is refused once all four have arrived; the others are answered well after that.
    let arrived = std::sync::Barrier::new(4);
    let server = Server::start(move |request| {
        if request.serial < 4 {
            arrived.wait();
            if request.serial == 0 {
                return Response::json(429, "{}").with("retry-after", "1.5");
            }
            std::thread::sleep(Duration::from_millis(700));
        }
        answer(request)
    });
    Project::new("").with_lookups(4).run(&server, "--jobs 4").exits(0);
    let requests = server.requests();
    assert!(requests[4..].iter().all(|request| request.at - requests[0].at >= Duration::from_millis(1500)));
}

#[test]
fn retries_are_counted_and_zero_means_none() {
    let project = Project::new("").with_lookups(1);
    for (retries, refuses, requests) in [(0, "true", 1), (2, "true", 3), (2, "false", 1)] {
        let server = Server::start(move |_| error(500, json!({"message": "Oops"})).with("x-should-retry", refuses));
        project.run(&server, &format!("--max-retries {retries}")).exits(3).says("answered 500: Oops");
        assert_eq!(server.count(), requests);
    }
}

#[test]
fn what_no_retry_mends_stops_the_run_with_one_message() {
    let cases = [
        (401, json!({"message": "Bad"}), "check the key in OPENAI_API_KEY"),
        (404, json!({"message": "No such model"}), "check the model's name"),
        (400, json!({"code": "model_not_found"}), "check the model's name"),
        (429, json!({"type": "insufficient_quota"}), "the quota is used up"),
        (429, json!({"details": {"error_code": "enforced_spend_limit_reached"}}), "the quota is used up"),
        (200, json!({"code": 402, "message": "Pay"}), "the quota is used up"),
    ];
    for (status, body, advice) in cases {
        let server = Server::start(move |_| error(status, body.clone()));
        let output = Project::new("").with_lookups(30).run(&server, "--jobs 2").exits(3);
        assert!(output.words().matches(advice).count() == 1 && server.count() <= 2, "{}", output.stdout);
    }
    let server = Server::start(|_| error(503, json!({"message": "Down"})));
    Project::new("").with_lookups(50).run(&server, "--jobs 1").exits(3);
    assert_eq!(server.count(), 5 * 11);
    Project::new("model: anthropic/m").with_lookups(3).harness("run --out out").exits(3).says("set ANTHROPIC_API_KEY");
}

#[test]
fn a_dead_provider_does_not_pass_a_suite_of_never_checks() {
    let project = Project::new("thresholds: {pass_rate: 0}\ntrials: 20");
    project.write("s.yaml", "turns: [{user: Hi, expect: {never: [delete_order]}}]");
    // Bound, so that no other test gets the port, and not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let output =
        project.harness(&format!("run --base-url http://{}/v1 --out out", socket.local_addr().unwrap())).exits(3);
    assert_eq!(output.words().matches("cannot connect").count(), 1);
    let summary = &project.results()["variants"]["default"];
    assert_eq!(
        [&summary["passed"], &summary["failed"], &summary["errors"], &summary["scores"]["no_repeats"]["total"]],
        [0, 0, 20, 0]
    );
    assert!(!output.stdout.contains("100%"));
}

#[test]
fn an_error_inside_a_200_is_an_error() {
    let bodies = [
        json!({"error": {"message": "Upstream", "code": 502}}),
        json!([{"error": {"message": "In a list"}}]),
        json!({"choices": [{"finish_reason": "error", "message": {"content": ""}}]}),
        json!({"choices": null}),
        json!({"choices": [{"message": {"tool_calls": {"function": {"name": "search"}}}}]}),
        json!({"status": "failed", "output": []}),
        json!("<html>"),
    ];
    for (body, (name, _)) in bodies.iter().flat_map(|body| Api::MODELS.map(|model| (body.clone(), model))) {
        let project = Project::new(&format!("model: {name}"));
        project
            .write("s.yaml", "turns: [{user: Hi, expect: {calls: []}}]")
            .run(&Server::start(move |_| Response::json(200, &body)), "--max-retries 0")
            .exits(3);
        assert!(project.files("recordings").is_empty());
    }
}

#[test]
fn an_error_spares_other_trials_and_hides_no_unconfirmed_call() {
    let server = Server::start(|request| match Chat::of(request) {
        chat if chat.last_word() != "A-0" => answer(request),
        chat if chat.replies == 0 => reply(request, r#"delete_order {"order_id":"A-17"}"#),
        _ => error(400, json!({"message": "Too long"})),
    });
    let project = Project::new("").with_lookups(2);
    project.run(&server, "").exits(3).says("1 destructive call without consent");
    assert_eq!(
        (project.column("status"), project.kinds().as_str()),
        (vec![json!("error"), json!("passed")], "unconfirmed")
    );
}
