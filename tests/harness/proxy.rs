//! The proxy on the wire: three APIs, streams, errors, stored items and what it refuses.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::findings::{DELETE, GET};
use crate::own_agent::suite;
use crate::support::{Answer, Output, Project, Response, Server, endpoint, reply, scripted, send};

const ANYTHING: &str = "turns: [{user: Hi, expect: {says: Hello}}]";

/// An agent that makes these requests, with the answers that it got.
fn agent(requests: impl Fn(&Value) -> Vec<Answer> + Send + Sync + 'static) -> (Server, impl Fn() -> Vec<Answer>) {
    let answers = Arc::<Mutex<Vec<Answer>>>::default();
    let log = answers.clone();
    let server = Server::start(move |request| {
        let got = requests(&request.body);
        log.lock().unwrap().extend(got);
        Response::json(200, json!({"reply": "Hello"}))
    });
    (server, move || std::mem::take(&mut *answers.lock().unwrap()))
}

fn request(route: &str, stream: bool) -> Value {
    let messages = json!([{"role": "user", "content": "Hi"}]);
    let schema = json!({"type": "object"});
    let tools = ["get_order", "delete_order"].map(|name| match route {
        "/chat/completions" => json!({"type": "function", "function": {"name": name, "parameters": schema}}),
        "/responses" => json!({"type": "function", "name": name, "parameters": schema}),
        _ => json!({"name": name, "input_schema": schema}),
    });
    json!({"model": "own", "stream": stream, "tools": tools, (if route == "/responses" { "input" } else { "messages" }): messages})
}

fn post(message: &Value, route: &str, body: &Value) -> Answer {
    send(&(endpoint(message, "openai") + route), &[], &body.to_string())
}

const ROUTES: [&str; 3] = ["/chat/completions", "/responses", "/messages"];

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
        assert_eq!(live.headers["content-type"], "text/event-stream");
        insta::assert_snapshot!(route.replace('/', "_"), live.text);
        project.harness("run --mode replay --out out").exits(0);
        assert_eq!(answers()[0].text, live.text);
        *stream.lock().unwrap() = false;
        project.harness("run --mode replay --out out").exits(0);
        assert!(answers()[0].json().to_string().contains("Één moment."));

        *stream.lock().unwrap() = true;
        project.run(&scripted(&[DELETE]), "--mode live").exits(1);
        assert!(answers().iter().all(|answer| answer.status == 400 && !answer.text.contains("A-17")));
        let broken_off = Server::start(|request| match reply(request, DELETE) {
            Response::Whole { body, .. } => {
                Response::json(200, body[..body.rfind("data: ").unwrap()].replace("finish_reason", "x"))
            }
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
        (json!({"tools": [{"type": "mcp", "server_url": "x"}]}), "a tool of type `mcp`"),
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
            send(&format!("{root}/v1/messages"), &[], &body),
            send(&format!("{root}/guess/v1/messages"), &[], &body),
            send(&format!("{base}/v1/files"), &[], &body),
            send(&format!("{base}/v1/messages/../files"), &[], &body),
            send(&format!("{base}/v1/messages"), &["origin: https://example.com"], &body),
            send(&format!("{base}/mcp"), &["origin: null"], &body),
            send(&format!("{base}/tools"), &["host: example.com"], ""),
            send(&format!("{base}/v1/messages"), &["content-length: 99000000"], &body),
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
        [200, 404, 404, 404, 404, 404, 403, 403, 403, 413, 200]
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
