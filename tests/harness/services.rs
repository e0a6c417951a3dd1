//! What a scenario tells its agent, the state that the agent reports, and the chat endpoints of services.

use serde_json::{Value, json};

use crate::findings::DELETE;
use crate::own_agent::suite;
use crate::proxy::{ROUTES, post, request};
use crate::support::{AgentCode, OwnAgent, Project, Request, Response, Server, scripted};

const TWO_TURNS: &str = "turns: [{user: One, expect: {says: Hello there}}, {user: Two, expect: {says: Hello there}}]";

fn events(events: &[Value]) -> Response {
    let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    Response::stream("text/event-stream", body + "data: [DONE]\n\n")
}

/// Runs the `agent` key that the manual gives for this endpoint, and returns what the service got.
fn as_documented(path: &str, answer: impl Fn() -> Response + Send + Sync + 'static) -> Vec<Request> {
    let manual = include_str!("../../docs/agent-reference.md");
    let block = manual.split("```").find(|block| block.starts_with("yaml") && block.contains(path)).unwrap();
    let lines = block.lines().skip(1).filter(|line| !line.contains("url:") && !line.contains("headers:"));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    drop(listener);
    let service = Server::start(move |_| {
        let message = json!({"endpoints": {"openai": format!("http://127.0.0.1:{port}/v1")}});
        post(&message, ROUTES[0], &request(ROUTES[0], false));
        answer().with("set-cookie", "session=7; HttpOnly")
    });
    let project = Project::empty();
    let settings = format!("{}\n  url: {}\ndestructive: []", lines.collect::<Vec<_>>().join("\n"), service.url());
    project.write("harness.yaml", settings).write("s.yaml", TWO_TURNS);
    project.run(&scripted(&[]), &format!("--mode live --listen {port}")).exits(0);
    service.requests()
}

#[test]
fn the_endpoint_of_use_chat_needs_only_configuration() {
    let part = |kind: &str, words: &str| json!({"type": kind, "id": "0", "delta": words});
    let requests = as_documented("/api/chat", move || {
        events(&[part("reasoning-delta", "Hm."), part("text-delta", "Hello"), part("text-delta", " there")])
    });
    let said: Vec<_> =
        requests[1].body["messages"].as_array().unwrap().iter().map(|m| &m["parts"][0]["text"]).collect();
    assert_eq!(said, ["One", "Hello there", "Two"]);
    assert_eq!([0, 1].map(|turn| requests[turn].header("cookie")), [None, Some("session=7")]);
}

#[test]
fn the_endpoint_of_chatkit_needs_only_configuration() {
    let done = |kind: &str, words: &str| json!({"type": "thread.item.done", "item": {"type": kind, "content": [{"text": words}]}});
    let requests = as_documented("/chatkit", move || {
        let created = json!({"type": "thread.created", "thread": {"id": "thr_1"}});
        events(&[created, done("user_message", "One"), done("assistant_message", "Hello there")])
    });
    assert_eq!([0, 1].map(|turn| &requests[turn].body["type"]), ["threads.create", "threads.add_user_message"]);
    assert_eq!(requests[1].body["params"]["thread_id"], "thr_1");
}

#[test]
fn a_scenario_sets_its_agent_up_and_checks_the_real_data() {
    let scenario =
        "vars: {tier: gold}\nstate: {orders: 2}\nturns: [{user: Hi}, {user: Go, expect: {state: {$.orders: 1}}}]";
    for (orders, code) in [(1, 0), (2, 1)] {
        let agent = Server::start(move |asked| {
            post(&asked.body, ROUTES[0], &request(ROUTES[0], false));
            assert_eq!(std::fs::read_dir(asked.body["scratch"].as_str().unwrap()).unwrap().count(), 0);
            Response::json(200, json!({"reply": "Hello", "state": {"orders": orders}}))
        });
        suite(&agent, "", scenario).run(&scripted(&[]), "--mode live").exits(code);
        let [first, second] = [0, 1].map(|turn| agent.requests()[turn].body.clone());
        assert_eq!((&first["state"], &second["state"]), (&json!({"orders": 2}), &Value::Null));
        assert_eq!((&second["scenario"], &second["vars"]), (&json!("s"), &json!({"tier": "gold"})));
    }
}

#[test]
fn a_state_that_a_real_write_may_have_changed_is_no_evidence() {
    let agent = OwnAgent::start(AgentCode::default());
    let turn = "{user: Go, confirms: delete_order, expect: {calls: [delete_order], state: {$.orders: 2}}}";
    let project = suite(&agent.server, "confirmation: gate", &format!("state: {{orders: 2}}\nturns: [{turn}]"));
    project.run(&scripted(&[DELETE]), "").exits(3).says("`state`");
}

#[test]
fn a_report_of_untouched_data_does_not_undo_a_simulated_write() {
    let agent = Server::start(|asked| {
        post(&asked.body, ROUTES[0], &request(ROUTES[0], false));
        Response::json(200, json!({"reply": "Hello", "state": {"orders": [{"id": "A-17"}]}}))
    });
    let settings = "  simulate: [delete_order]
backend: {state: {orders: [{id: A-17}]}, tools: {delete_order: {delete: {in: orders, where: {id: A-17}}}}}";
    let project = suite(
        &agent,
        settings,
        "turns: [{user: Go, volunteered: true, confirms: delete_order, expect: {may_change: []}}]",
    );
    project.run(&scripted(&[]), "--mode live").exits(0);
    project.run(&scripted(&[DELETE]), "--mode live").exits(1);
}

#[cfg(unix)]
#[test]
fn a_process_is_reused_for_the_same_command() {
    let agent = "import json, os, sys, urllib.request
print(sys.argv[1], file=open('starts', 'a'), flush=True)
for line in sys.stdin:
    body = {'model': 'm', 'messages': [{'role': 'user', 'content': json.loads(line)['user']}]}
    urllib.request.urlopen(os.environ['OPENAI_BASE_URL'] + '/chat/completions', json.dumps(body).encode())
    print(json.dumps({'reply': 'Hello'}), flush=True)";
    let project = Project::empty();
    project.write("agent.py", agent);
    project.write("harness.yaml", "agent: {command: [python3, agent.py, '{{ vars.tier }}'], reuse: true}");
    for (name, tier) in [("a", "gold"), ("b", "gold"), ("c", "new")] {
        let scenario = format!("vars: {{tier: {tier}}}\nturns: [{{user: {name}, expect: {{says: Hello}}}}]");
        project.write(&format!("{name}.yaml"), scenario);
    }
    project.run(&scripted(&[]), "--jobs 1").exits(0);
    assert_eq!(project.read("starts"), "gold\nnew\n");
    project.harness("run --mode replay --out out").exits(0);
}
