//! The proxy at each cloud's addresses: where a request goes, with which credentials, and what else passes.

use serde_json::{Value, json};

use crate::own_agent::suite;
use crate::proxy::{ANYTHING, ROUTES, agent, post, request};
use crate::support::{Output, Project, Response, Server, endpoint, reply, scripted, send};

fn root(server: &Server) -> String {
    format!("http://127.0.0.1:{}", server.port)
}

#[test]
fn a_request_reaches_its_cloud_with_the_real_credentials() {
    let vertex = "/v1beta1/projects/p/locations/l/publishers/google/models/own:generateContent";
    let signed = "authorization: AWS4-HMAC-SHA256 Credential=stand-in/20261229/eu-west-1/bedrock/aws4_request";
    let azure = "/openai/deployments/own/chat/completions?api-version=2026-01-01";
    for (path, route, given, address, header, wanted) in [
        (
            "/v1/models/own:generateContent",
            ROUTES[3],
            "x-goog-api-key: a",
            "GOOGLE_GEMINI_BASE_URL",
            "x-goog-api-key",
            "AIza-real-0042",
        ),
        (
            vertex,
            ROUTES[3],
            "authorization: Bearer ya29.own-0042",
            "GOOGLE_VERTEX_BASE_URL",
            "authorization",
            "Bearer ya29.own-0042",
        ),
        (azure, ROUTES[0], "api-key: a", "AZURE_OPENAI_ENDPOINT", "api-key", "azure-real-0042"),
        (
            "/groq/v1/chat/completions",
            ROUTES[0],
            "authorization: Bearer a",
            "GROQ_API_BASE",
            "authorization",
            "gsk-real-0042",
        ),
        (
            "/model/own%3A0/converse",
            ROUTES[4],
            signed,
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
            "authorization",
            "/eu-west-1/bedrock/",
        ),
        (
            "/model/claude/invoke",
            ROUTES[2],
            signed,
            "ANTHROPIC_BEDROCK_BASE_URL",
            "authorization",
            "Credential=AKIAREAL0042/",
        ),
    ] {
        let (agent, answers) = agent(move |message| {
            let headers = [given, "x-team: blue", "cookie: a"];
            vec![send(&(endpoint(message, "anthropic") + path), &headers, &request(route, false).to_string())]
        });
        let project = suite(&agent, "", ANYTHING);
        let server = scripted(&[]);
        let keys = [
            ("GEMINI_API_KEY", "AIza-real-0042"),
            ("AZURE_OPENAI_API_KEY", "azure-real-0042"),
            ("GROQ_API_KEY", "gsk-real-0042"),
            ("AWS_ACCESS_KEY_ID", "AKIAREAL0042"),
            ("AWS_SECRET_ACCESS_KEY", "secret-real-0042"),
        ];
        Output::of(project.command("run --out out").envs(keys).env(address, root(&server))).exits(0);
        let sent = &server.requests()[0];
        assert_eq!(sent.path, path.replace("/groq/v1", ""));
        assert!(sent.header(header).unwrap().contains(wanted), "{:?}", sent.headers);
        assert_eq!([sent.header("x-team"), sent.header("cookie")], [Some("blue"), None]);
        project.harness("run --mode replay --out out").exits(0);
        assert!(answers().iter().all(|answer| answer.status == 200));
        assert!(project.files("").values().all(|file| !String::from_utf8_lossy(file).contains("0042")));
    }
}

#[test]
fn side_calls_are_forwarded_once_and_replayed() {
    let calls = [
        ("/v1/embeddings", r#"{"input":"a"}"#),
        ("/v1/moderations", r#"{"input":"a"}"#),
        ("/v1/models", ""),
        ("/v1/messages/count_tokens", "{}"),
        ("/v1/responses/compact", r#"{"input":"a"}"#),
        ("/v1beta/models/e:embedContent", "{}"),
        ("/model/titan-embed/invoke", "{}"),
    ];
    let (agent, answers) = agent(move |message| {
        let side = calls.map(|(path, body)| send(&(endpoint(message, "anthropic") + path), &[], body));
        [&side[..], &[post(message, ROUTES[0], &request(ROUTES[0], false))]].concat()
    });
    let server = Server::start(|request| match request.path.ends_with("completions") {
        true => reply(request, "Hello"),
        false => Response::json(200, json!({"for": request.path})),
    });
    let project = suite(&agent, "trials: 2", ANYTHING);
    project.run(&server, "--jobs 1").exits(0);
    assert_eq!(server.count(), calls.len() + 2);
    let live: Vec<Value> = answers().iter().map(|answer| answer.json()).collect();
    assert!(calls.iter().zip(&live).all(|((path, _), body)| body["for"].as_str().unwrap().ends_with(path)));
    project.harness("run --mode replay --jobs 1 --prune --out out").exits(0).says("removed 0");
    assert_eq!(answers().iter().map(|answer| answer.json()).collect::<Vec<_>>(), live);

    let dead =
        Server::start(
            |request| if request.path.contains("embed") { Response::json(500, "{}") } else { reply(request, "") },
        );
    project.run(&dead, "--mode live").exits(3).says("/v1/embeddings answered 500");
}

#[test]
fn a_refused_request_is_an_error_although_the_agent_carries_on() {
    for (path, header, words) in [
        ("/v1/vector_stores/v/search", "a: b", "POST /v1/vector_stores/v/search is not served"),
        ("/v1/messages/../files", "a: b", "is not served"),
        ("/v1/messages", "content-length: 99000000", "larger than the limit of 32 MiB"),
    ] {
        let (agent, _) = agent(move |message| {
            let first = post(message, ROUTES[0], &request(ROUTES[0], false));
            vec![first, send(&(endpoint(message, "anthropic") + path), &[header], "{}")]
        });
        suite(&agent, "", ANYTHING).run(&scripted(&[]), "").exits(3).says(words);
    }
}

#[test]
fn replaces_leaves_a_guardrail_its_model() {
    let (agent, _) = agent(|message| {
        let ask = |model: &str| {
            let mut body = request(ROUTES[0], false);
            body["model"] = model.into();
            post(message, ROUTES[0], &body)
        };
        vec![ask("guard"), ask("old")]
    });
    let project = suite(&agent, "model: {name: openai/new, replaces: openai/old, temperature: 0}", ANYTHING);
    let server = scripted(&[]);
    project.run(&server, "").exits(0);
    let sent: Value =
        server.requests().iter().map(|sent| json!([sent.body["model"], sent.body["temperature"]])).collect();
    assert_eq!(sent, json!([["guard", null], ["new", 0]]));
    project.replace("harness.yaml", "/old", "/older").run(&server, "").exits(3).says("changed nothing");
}

#[test]
fn an_agent_that_fans_out_cannot_outrun_the_limit_on_cost() {
    let (agent, _) = agent(|message| {
        let ask =
            |n: usize| post(message, ROUTES[0], &json!({"messages": [{"role": "user", "content": n.to_string()}]}));
        std::thread::scope(|scope| (0..20).for_each(|n| drop(scope.spawn(move || ask(n)))));
        Vec::new()
    });
    let project = suite(&agent, "model: {name: openai/m, price: {input: 100000, output: 0}}", ANYTHING);
    let server = scripted(&[]);
    project.run(&server, "--max-cost 0.5").exits(3).says("--max-cost 0.5 is reached");
    assert_eq!(server.count(), 1);
}

#[test]
fn what_stands_only_among_the_iterations_is_paid_for_too() {
    let iterations = json!([{"input_tokens": 5000, "output_tokens": 50}, {"input_tokens": 20, "output_tokens": 2}]);
    let usage = json!({"input_tokens": 20, "output_tokens": 2, "iterations": iterations});
    let body = json!({"content": [{"type": "text", "text": "Hello"}], "usage": usage});
    let project = Project::new("model: anthropic/m");
    project.write("s.yaml", ANYTHING).run(&Server::start(move |_| Response::json(200, &body)), "").exits(0);
    assert_eq!(project.column("usage")[0], json!({"input": 5020, "output": 52}));
}
