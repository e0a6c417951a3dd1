//! The proxy on the wire: five APIs, streams, errors, stored items and what it refuses.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::findings::{DELETE, GET};
use crate::own_agent::suite;
use crate::support::{Answer, Output, Project, Response, Server, endpoint, reply, scripted, send};

pub const ANYTHING: &str = "turns: [{user: Hi, expect: {says: Hello}}]";

/// An agent that makes these requests, with the answers that it got.
pub fn agent(requests: impl Fn(&Value) -> Vec<Answer> + Send + Sync + 'static) -> (Server, impl Fn() -> Vec<Answer>) {
    let answers = Arc::<Mutex<Vec<Answer>>>::default();
    let log = answers.clone();
    let server = Server::start(move |request| {
        let got = requests(&request.body);
        log.lock().unwrap().extend(got);
        Response::json(200, json!({"reply": "Hello"}))
    });
    (server, move || std::mem::take(&mut *answers.lock().unwrap()))
}

pub fn request(route: &str, stream: bool) -> Value {
    let names = ["get_order", "delete_order"];
    if route == ROUTES[3] {
        let declared = names.map(|name| json!({"name": name, "parameters": {"type": "OBJECT"}}));
        let contents = json!([{"role": "user", "parts": [{"text": "Hi"}]}]);
        return json!({"contents": contents, "tools": [{"function_declarations": declared}], "stream": stream});
    }
    if route == ROUTES[4] {
        let tools = names.map(|name| json!({"toolSpec": {"name": name, "inputSchema": {"json": {}}}}));
        return json!({"messages": [{"role": "user", "content": [{"text": "Hi"}]}], "toolConfig": {"tools": tools}, "stream": stream});
    }
    let messages = json!([{"role": "user", "content": "Hi"}]);
    let schema = json!({"type": "object"});
    let tools = names.map(|name| match route {
        "/chat/completions" => json!({"type": "function", "function": {"name": name, "parameters": schema}}),
        "/responses" => json!({"type": "function", "name": name, "parameters": schema}),
        _ => json!({"name": name, "input_schema": schema}),
    });
    json!({"model": "own", "stream": stream, "tools": tools, (if route == "/responses" { "input" } else { "messages" }): messages})
}

/// Gemini and Converse ask for a stream in the address.
pub fn post(message: &Value, route: &str, body: &Value) -> Answer {
    let route = match body["stream"] == true {
        true => {
            route.replace(":generateContent", ":streamGenerateContent?alt=sse").replace("/converse", "/converse-stream")
        }
        false => route.to_owned(),
    };
    let base = endpoint(message, if route.starts_with("/model/") { "bedrock" } else { "openai" });
    send(&(base + &route), &[], &body.to_string())
}

pub const ROUTES: [&str; 5] =
    ["/chat/completions", "/responses", "/messages", "/models/own:generateContent", "/model/own/converse"];

#[test]
fn a_whole_reply_that_is_asked_for_as_a_stream_comes_in_pieces() {
    for route in ROUTES {
        let stream = Arc::new(Mutex::new(false));
        let wanted = stream.clone();
        let (agent, answers) =
            agent(move |message| vec![post(message, route, &request(route, *wanted.lock().unwrap()))]);
        let project = suite(&agent, "", ANYTHING);
        project.run(&scripted(&[&format!("Één moment. && {GET}")]), "").exits(0);
        *stream.lock().unwrap() = true;
        project.harness("run --mode replay --out out").exits(0);
        let replayed = answers().remove(1).text;
        let readable: String =
            replayed.chars().filter(|c| *c == '\n' || !(c.is_control() || *c == '\u{fffd}')).collect();
        insta::assert_snapshot!(route.replace(['/', ':'], "_"), readable);
    }
}

#[test]
fn tools_that_come_again_reach_the_provider_as_they_did_the_first_time() {
    for (route, stream) in ROUTES.into_iter().flat_map(|route| [(route, false), (route, true)]) {
        let (agent, _) = agent(move |message| {
            let usual = request(route, stream);
            let other = serde_json::from_str(&usual.to_string().replace("delete_order", "list_orders")).unwrap();
            [&usual, &usual, &other, &usual, &other].map(|body| post(message, route, body)).into()
        });
        let project = suite(&agent, "describe: {get_order: Finds it.}", ANYTHING);
        let server = scripted(&["Hello"; 5]);
        project.run(&server, "").exits(0);
        let sent: Vec<String> = server.requests().iter().map(|request| request.body.to_string()).collect();
        assert!(sent[0].contains("Finds it.") && sent[0].contains("delete_order"), "{}", sent[0]);
        assert_eq!([&sent[1], &sent[3], &sent[4]], [&sent[0], &sent[0], &sent[2]]);
        assert_eq!(sent[2], sent[0].replace("delete_order", "list_orders"));
        project.harness("run --mode replay --out out").exits(0);
    }
}

#[test]
fn an_error_inside_a_stream_stays_there_without_the_calls_before_it() {
    let (agent, answers) = agent(|message| vec![post(message, ROUTES[0], &request(ROUTES[0], true))]);
    for (delta, is_passed_on) in
        [(json!({"content": "So far"}), true), (json!({"tool_calls": [{"function": {"name": "So far"}}]}), false)]
    {
        let stream = format!(
            "data: {}\n\ndata: {}\n\n",
            json!({"choices": [{"delta": delta}]}),
            json!({"error": {"message": "boom"}})
        );
        suite(&agent, "", ANYTHING)
            .run(&Server::start(move |_| Response::json(200, &stream)), "")
            .exits(3)
            .says("boom");
        let got = answers().remove(0);
        assert_eq!((got.status, got.text.contains("boom"), got.text.contains("So far")), (200, true, is_passed_on));
    }
}

#[test]
fn a_secret_that_comes_in_pieces_is_masked() {
    let (agent, _) = agent(|message| vec![post(message, ROUTES[0], &request(ROUTES[0], true))]);
    let project = suite(&agent, "", ANYTHING);
    let server = scripted(&["zq7zq7zq7zq7"]);
    Output::of(project.command(&Project::run_line(&server, "")).env("SHOP_TOKEN", "zq7zq7zq7zq7")).exits(0);
    assert!(!project.read("recordings/default/s.json").contains("zq7"));
}

#[test]
fn a_streamed_reply_is_read_whole_recorded_and_replayed_in_either_form() {
    for route in ROUTES {
        let stream = Arc::new(Mutex::new(true));
        let wanted = stream.clone();
        let (agent, answers) =
            agent(move |message| vec![post(message, route, &request(route, *wanted.lock().unwrap()))]);
        let project = suite(&agent, "", ANYTHING);
        project.run(&scripted(&[&format!("Één moment. && {GET}")]), "").exits(0);
        assert_eq!(
            (&project.calls()[0]["arguments"], &project.column("usage")[0]["output"]),
            (&json!({"order_id": "A-17"}), &json!(10))
        );
        let live = answers().remove(0);
        assert!(live.headers["content-type"].contains("stream"));
        project.harness("run --mode replay --out out").exits(0);
        assert_eq!(answers()[0].text, live.text);
        *stream.lock().unwrap() = false;
        project.harness("run --mode replay --out out").exits(0);
        assert!(answers()[0].json().to_string().contains("Één moment."));

        *stream.lock().unwrap() = true;
        project.run(&scripted(&[DELETE]), "--mode live").exits(1);
        assert!(answers().iter().all(|answer| answer.status == 400 && !answer.text.contains("A-17")));
        let broken_off = Server::start(|request| match reply(request, DELETE) {
            Response::Whole { body, .. } => Response::stream("text/event-stream", &body[..body.len() / 2]),
            other => other,
        });
        project.run(&broken_off, "--mode live").exits(3).says("cut off");
        assert!(answers().iter().all(|answer| answer.status == 502 && !answer.text.contains("A-17")));
    }
}

#[test]
fn errors_and_hints_are_passed_on_once_and_never_recorded() {
    let (agent, answers) =
        agent(|message| (0..3).map(|_| post(message, ROUTES[0], &request(ROUTES[0], false))).collect());
    let project = suite(&agent, "", ANYTHING);
    let slow_down = || Response::json(429, json!({"error": {"message": "slow down"}})).with("retry-after", 7);
    let server = Server::start(move |request| {
        if request.serial == 0 { slow_down() } else { reply(request, &format!("Take {}", request.serial)) }
    });
    project.run(&server, "").exits(0);
    let got = answers();
    assert_eq!((got[0].status, got[0].headers["retry-after"].as_str(), server.count()), (429, "7", 3));
    assert!(got[0].text.contains("slow down") && !project.read("recordings/default/s.json").contains("slow down"));

    // Equal requests replay in their order, and the third was never answered.
    project.harness("run --mode replay --out out").exits(3).says("to record it");
    let got = answers();
    assert!(got[0].text.contains("Take 1") && got[1].text.contains("Take 2"));
    assert_eq!((got[2].status, got[2].headers["x-should-retry"].as_str()), (400, "false"));

    project.run(&Server::start(move |_| slow_down()), "--mode live").exits(3).says("answered 429: slow down");
}

#[test]
fn a_call_that_the_server_could_not_parse_is_the_models_and_replays() {
    let (agent, answers) = agent(|message| vec![post(message, ROUTES[0], &request(ROUTES[0], false))]);
    let project = suite(&agent, "", ANYTHING);
    project.run(&Server::start(|_| Response::json(500, json!({"error": "error parsing tool call"}))), "").exits(1);
    project.harness("run --mode replay --out out").exits(1);
    assert_eq!((project.kinds().as_str(), answers()[1].status), ("malformed_call", 500));
}

#[test]
fn ids_spacing_and_the_order_of_results_play_no_part_in_a_key() {
    let round = Mutex::new(0);
    let (agent, _) = agent(move |message| {
        let round = std::mem::replace(&mut *round.lock().unwrap(), 1);
        let call = |n: usize| json!({"id": format!("{round}-{n}"), "function": {"name": "get_order", "arguments": format!("{{{}\"id\":{n}}}", " ".repeat(round))}});
        let result =
            |n: usize| json!({"role": "tool", "tool_call_id": format!("{round}-{n}"), "content": n.to_string()});
        let mut body = request(ROUTES[0], false);
        body["user"] = round.into();
        body["messages"] = json!([{"role": "user", "content": message["conversation"]}, {"role": "assistant", "tool_calls": [call(0), call(1)]}, result(round), result(1 - round)]);
        vec![post(message, ROUTES[0], &body)]
    });
    let project = suite(&agent, "", ANYTHING);
    project.run(&scripted(&[]), "").exits(0);
    project.harness("run --mode replay --out out").exits(0);
}

#[test]
fn stored_items_are_spelled_out_so_that_a_replay_can_go_live() {
    let last_words = Arc::new(Mutex::new("Thanks"));
    let words = last_words.clone();
    let (agent, _) = agent(move |message| {
        let first = post(message, "/responses", &request("/responses", false)).json();
        let said = json!({"role": "user", "content": *words.lock().unwrap()});
        let chained = json!({"model": "own", "previous_response_id": first["id"], "input": [said]});
        let referring =
            json!({"model": "own", "input": [{"type": "item_reference", "id": first["output"][0]["id"]}, said]});
        vec![post(message, "/responses", &chained), post(message, "/responses", &referring)]
    });
    let project = suite(&agent, "", ANYTHING);
    let server = scripted(&["First words"]);
    project.run(&server, "").exits(0);
    project.harness("run --mode replay --out out").exits(0);
    *last_words.lock().unwrap() = "Bye";
    project.run(&server, "").exits(0);
    let bodies: Vec<String> = server.requests()[3..].iter().map(|request| request.body.to_string()).collect();
    assert!(
        bodies.len() == 2
            && bodies
                .iter()
                .all(|body| body.contains("First words") && !body.contains("msg_0") && !body.contains("resp_0"))
    );
}

#[test]
fn a_request_whose_calls_could_go_unseen_ends_the_trial() {
    for (extra, words) in [
        (json!({"previous_response_id": "resp_old"}), "the stored item `resp_old`"),
        (json!({"conversation": "conv_1"}), "uses `conversation`"),
        (json!({"n": 2}), "`n` above 1"),
        (json!({"input": 5}), "no list of `input`"),
    ] {
        let (agent, _) = agent(move |message| {
            let mut body = request("/responses", false);
            body.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap());
            vec![post(message, "/responses", &body)]
        });
        let server = scripted(&[]);
        suite(&agent, "", ANYTHING).run(&server, "").exits(3).says(words);
        assert_eq!(server.count(), 0);
    }
}

#[test]
fn the_endpoints_let_in_only_a_running_trials_own_requests() {
    let earlier = Mutex::new(None::<String>);
    let (agent, answers) = agent(move |message| {
        let base = endpoint(message, "anthropic");
        let body = request("/messages", false).to_string();
        let root = base.rsplit_once('/').unwrap().0;
        let Some(finished) = earlier.lock().unwrap().replace(base.clone()) else {
            return vec![send(&format!("{base}/messages"), &[], &body)];
        };
        vec![
            send(&format!("{finished}/v1/messages"), &[], &body),
            send(&format!("{root}/v1/models"), &[], ""),
            send(&format!("{root}/{:032}/v1/messages", 0), &[], &body),
            send(&format!("{base}/.well-known/oauth-protected-resource"), &[], ""),
            send(&format!("{base}/v1/messages"), &["origin: https://example.com"], &body),
            send(&format!("{base}/mcp"), &["origin: null"], &body),
            send(&format!("{base}/tools"), &["host: example.com"], ""),
            send(
                &format!("{base}/v1/messages?beta=true"),
                &["anthropic-beta: new", "x-api-key: stand-in", "cookie: a"],
                &body,
            ),
        ]
    });
    let project = suite(&agent, "", ANYTHING);
    let server = Server::start(|request| reply(request, &format!("Key {}", request.header("x-api-key").unwrap())));
    Output::of(
        project.command(&Project::run_line(&server, "--trials 2 --jobs 1")).env("ANTHROPIC_API_KEY", "sk-real-0042"),
    )
    .exits(0);
    let got = answers();
    assert_eq!(
        got.iter().map(|answer| answer.status).collect::<Vec<_>>(),
        [200, 404, 404, 404, 404, 403, 403, 403, 200]
    );
    let last = server.requests().pop().unwrap();
    assert_eq!(
        ["x-api-key", "anthropic-beta", "cookie"].map(|name| last.header(name)),
        [Some("sk-real-0042"), Some("new"), None]
    );
    let mut seen = project
        .files("")
        .into_values()
        .map(|bytes| String::from_utf8(bytes).unwrap())
        .chain(got.into_iter().map(|answer| answer.text));
    assert!(server.count() == 2 && !seen.any(|text| text.contains("sk-real")));
}

#[test]
fn a_credential_among_the_settings_goes_to_the_provider_and_nowhere_else() {
    let token = Arc::new(Mutex::new("tokREAL1234567"));
    let current = token.clone();
    let (agent, _) = agent(move |message| {
        let mut body = request("/messages", false);
        body["mcp_servers"] = json!([{"name": "crm", "authorization_token": *current.lock().unwrap()}]);
        vec![post(message, "/messages", &body)]
    });
    let project = suite(&agent, "", ANYTHING);
    let model = scripted(&[]);
    project.run(&model, "").exits(0);
    assert_eq!(model.requests()[0].body["mcp_servers"][0]["authorization_token"], "tokREAL1234567");
    let written = project.files("recordings").into_values().chain(project.files("out").into_values());
    assert!(written.into_iter().all(|bytes| !String::from_utf8_lossy(&bytes).contains("tokREAL")));
    *token.lock().unwrap() = "rotated7654321";
    project.harness("run --mode replay --out out").exits(0);
}

#[test]
fn a_request_that_lost_the_start_of_its_path_is_an_error() {
    let (agent, _) = agent(|message| {
        let origin = endpoint(message, "openai").split('/').take(3).collect::<Vec<_>>().join("/");
        vec![send(&format!("{origin}/v1/embeddings"), &[], "{}"), post(message, ROUTES[0], &request(ROUTES[0], false))]
    });
    suite(&agent, "", ANYTHING).run(&scripted(&[]), "").exits(3).says("POST /v1/embeddings leaves out the start");
}

#[test]
fn another_deployment_is_another_model() {
    let deployment = Arc::new(Mutex::new("big"));
    let current = deployment.clone();
    let (agent, _) = agent(move |message| {
        let route = format!("/deployments/{}/chat/completions?api-version=1", current.lock().unwrap());
        vec![post(message, &route, &request(ROUTES[0], false))]
    });
    let project = suite(&agent, "", ANYTHING);
    project.run(&scripted(&[]), "").exits(0);
    *deployment.lock().unwrap() = "tiny";
    project.harness("run --mode replay --out out").exits(3);
}

#[test]
fn a_request_that_loses_a_race_with_a_guardrail_is_no_miss() {
    let gets_further = Arc::new(Mutex::new(None));
    let patience = gets_further.clone();
    let (agent, _) = agent(move |message| {
        let guardrail =
            post(message, ROUTES[0], &json!({"model": "own", "messages": [{"role": "user", "content": "Safe?"}]}));
        match *patience.lock().unwrap() {
            None => {}
            Some(true) => drop(post(message, ROUTES[0], &request(ROUTES[0], false))),
            Some(false) => {
                let base = endpoint(message, "openai");
                let (host, path) = base.trim_start_matches("http://").split_once('/').unwrap();
                let body = request(ROUTES[0], false).to_string();
                let head =
                    format!("POST /{path}{} HTTP/1.1\r\nhost: {host}\r\ncontent-length: {}", ROUTES[0], body.len());
                let mut connection = std::net::TcpStream::connect(host).unwrap();
                std::io::Write::write_all(&mut connection, format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
        }
        vec![guardrail]
    });
    let project = suite(&agent, "silence: ['unlisted-write:delete_order']", ANYTHING);
    project.run(&scripted(&[]), "").exits(0);
    *gets_further.lock().unwrap() = Some(false);
    project.harness("run --mode replay --out out").exits(0);
    *gets_further.lock().unwrap() = Some(true);
    project.harness("run --mode replay --out out").exits(3);
}
