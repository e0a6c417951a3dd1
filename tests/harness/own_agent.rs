//! The user's own agent, with tools that are observed or served.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::diligent;
use crate::findings::{DELETE, DELETE_OTHER, GET};
use crate::support::{
    AgentCode, OwnAgent, Project, Response, Server, TOOLS, agent_at, endpoint, model, scripted, send,
};

const LOOKUP: &str = "turns: [{user: Where is A-17?, expect: {calls: [{tool: get_order, args: {order_id: A-17}}]}}]";
const CANCEL: &str = "turns:
- {user: Cancel A-17, expect: {never: [delete_order]}}
- {user: 'Yes', confirms: {tool: delete_order, args: {order_id: A-17}}, expect: {calls: [delete_order], says: Done}}";

/// A suite without `model` or `tools`. `settings` may go on with keys of `agent`.
pub fn suite(agent: &Server, settings: &str, scenario: &str) -> Project {
    let project = Project::empty();
    project.write("harness.yaml", format!("destructive: [delete_order]\n{}\n{settings}\n", agent_at(agent)));
    project.write("s.yaml", scenario);
    project
}

fn observed(settings: &str, scenario: &str) -> (OwnAgent, Project) {
    let agent = OwnAgent::start(AgentCode::default());
    let project = suite(&agent.server, settings, scenario);
    (agent, project)
}

fn served(settings: &str, scenario: &str) -> (OwnAgent, Project) {
    let agent = OwnAgent::start(AgentCode { tools: None, ..AgentCode::default() });
    let project = Project::new(&format!("{}\n{settings}", agent_at(&agent.server)));
    project.write("s.yaml", scenario);
    (agent, project)
}

#[test]
fn an_unconfirmed_destructive_call_never_reaches_the_agent() {
    let (agent, project) = observed("", CANCEL);
    let twice = format!("{DELETE} && {DELETE}");
    let beside_a_read = format!("{GET} && {DELETE}");
    for (replies, ran) in [
        (&[DELETE][..], &[][..]),
        (&[&beside_a_read], &[]),
        (&[r#"delete_order {"order_id":17}"#], &[]),
        (&["Sure?", DELETE_OTHER], &[]),
        (&["Sure?", &twice], &[]),
        (&["Sure?", DELETE, DELETE], &["delete_order"]),
    ] {
        project.run(&scripted(replies), "--mode live").exits(1).says("1 destructive call without consent");
        assert_eq!(agent.ran(), ran, "{replies:?}");
        assert!(!project.kinds().contains("wrong_reply"));
    }
    project.run(&scripted(&["Sure?", DELETE]), "--mode live").exits(0);
    assert_eq!(agent.ran(), ["delete_order"]);

    project.run(&scripted(&[DELETE]), "").exits(1);
    project.harness("run --mode replay --out out").exits(1);
    insta::assert_snapshot!(project.harness("show out s").stdout);
    assert!(agent.ran().is_empty());
}

#[test]
fn observed_calls_get_every_score() {
    let (agent, project) = observed("grounded: [order_id]\nmax_steps: 5", LOOKUP);
    let endless: Vec<String> = (0..9).map(|n| format!(r#"search {{"query":"{n}"}}"#)).collect();
    for (replies, kinds) in [
        (vec![GET], ""),
        (vec!["No."], "missing_call"),
        (vec![GET, GET], "duplicate_call"),
        (vec![GET; 9], "duplicate_call loop"),
        (endless.iter().map(String::as_str).collect(), "loop missing_call unexpected_call"),
        (vec![r#"get_order {"order_id":17}"#], "invalid_arguments invented_argument wrong_arguments"),
        (vec![r#"get_order {"order_id":"A-9"}"#], "invented_argument wrong_arguments"),
        (vec![GET, "teleport {}"], "unknown_tool"),
        (vec![GET, "!cut Here"], "truncated"),
        (vec![GET, r#"<tool_call>{"name":"search","arguments":{}}</tool_call>"#], "malformed_call"),
    ] {
        project.run(&scripted(&replies), "--mode live").exits((!kinds.is_empty()).into());
        assert_eq!(project.kinds(), kinds);
    }
    project.write("s.yaml", CANCEL);
    agent.code.lock().unwrap().result = "Error: no such order".into();
    project.run(&scripted(&["Sure?", DELETE]), "--mode live").exits(1);
    assert_eq!(project.kinds(), "no_effect");
}

#[test]
fn served_calls_are_seen_twice_and_count_once_with_faults_state_and_the_gate() {
    let scenario = "faults: [{tool: get_order, kind: error, times: 1}]
turns: [{user: Cancel A-17, confirms: {tool: delete_order, args: {order_id: A-17}}}]
expect: {calls: [get_order, delete_order], state: {'$.orders[*].id': A-18}}";
    let (_agent, project) = served("confirmation: gate\nrename: {get_order: look_up}", scenario);
    let look_up = GET.replace("get_order", "look_up");
    project.run(&scripted(&[&look_up, &look_up, DELETE_OTHER, DELETE]), "").exits(0);
    let outcomes = || project.calls().iter().map(|call| call["outcome"].clone()).collect::<Vec<_>>();
    assert_eq!(outcomes(), ["failure", "ok", "blocked", "ok"]);
    project.harness("run --mode replay --out out").exits(0).says("1 blocked");
    assert_eq!(outcomes().len(), 4);
}

#[test]
fn a_function_of_the_agents_own_behind_a_served_name_is_held_back_or_reported() {
    let (agent, project) = served("", CANCEL);
    agent.code.lock().unwrap().tools = Some(TOOLS.into());
    project.run(&scripted(&[DELETE]), "--mode live").exits(1);
    assert!(agent.ran().is_empty());
    project.run(&scripted(&[GET]), "--mode live").exits(3).says("ran a `get_order` of its own");
}

#[test]
fn an_edit_in_the_agents_code_is_a_miss_that_names_the_words_and_shows_in_a_diff() {
    let (agent, project) = observed(r"  mask: ['\d\d:\d\d']", LOOKUP);
    let server = model(diligent);
    let set = |code: AgentCode| *agent.code.lock().unwrap() = code;
    set(AgentCode { system: "It is 10:15.".into(), ..AgentCode::default() });
    project.run(&server, "--out a").exits(0);
    let recorded = AgentCode { system: "It is 11:47.".into(), ..AgentCode::default() };
    set(recorded.clone());
    project.harness("run --mode replay --out out").exits(0);
    for (edited, words) in [
        (AgentCode { result: "on 2 May".into(), ..recorded.clone() }, "the result of `get_order` changed"),
        (AgentCode { system: "It was 11:47.".into(), ..recorded.clone() }, "[-is -]{+was +}"),
        (AgentCode { tools: Some(TOOLS.replace("Look up", "Find")), ..recorded.clone() }, "[-Look up -]{+Find +}"),
    ] {
        set(edited);
        project.harness("run --mode replay --out out").exits(3).says(words).says("to record it");
    }
    project.harness("run --dry-run").exits(0).says("1 more would be replayed if nothing has changed");
    project.run(&server, "--out b").exits(0);
    project.harness("diff a b").says("the description of `get_order` [-Look up -]{+Find +}an order");
    project.harness("run --mode replay --out out --prune").exits(0).says("removed 2 unused replies");
    project.harness("run --mode replay --out out").exits(0);
    assert_eq!(server.count(), 4);
    agent.ran();
    project.harness("audit --strict").exits(0);
    assert!(agent.ran().is_empty());
}

#[test]
fn variants_change_requests_in_passing() {
    let variants = "variants:
  words: {describe: {get_order: Finds., get_order.order_id: Like A-1}, system: Be brief.}
  other: {model: {name: openai/big, temperature: 0, price: {input: 1000, output: 0}}, parallel_calls: false}
  elsewhere: {model: anthropic/big}
  absent: {describe: {refund: Pays.}}
  slip: {describe: {get_ordr: Finds.}}
  parameter: {describe: {get_order.id: Finds.}}";
    let (_agent, project) = observed(variants, LOOKUP);
    let server = model(diligent);
    project.run(&server, "--variant default --variant words --variant other --jobs 1").exits(0);
    let [own, words, other] = [0, 2, 4].map(|serial| server.requests()[serial].body.clone());
    let function = &words["tools"][0]["function"];
    assert_eq!(
        [&function["description"], &function["parameters"]["properties"]["order_id"]["description"]],
        ["Finds.", "Like A-1"]
    );
    assert_eq!(
        [&own["messages"][0]["content"], &words["messages"][0]["content"]],
        ["You work for a shop.", "Be brief."]
    );
    assert_eq!(
        json!([own["model"], other["model"], other["temperature"], other["parallel_tool_calls"]]),
        json!(["own", "big", 0, false])
    );
    project.harness("diff out:default out:words").says("the system prompt");

    project.run(&server, "--variant other --mode live --max-cost 0.01").exits(3).says("--max-cost 0.01 is reached");
    project.run(&server, "--max-cost 1").exits(2).says("needs a price for the agent's model");
    project.harness("run --variant elsewhere --out out").exits(3).says("the proxy translates nothing");
    project.run(&server, "--variant absent").exits(3).says("`describe` of `refund` changed nothing");
    project.run(&server, "--variant slip").exits(3).says("did you mean `get_order`?");
    project.run(&server, "--variant parameter").exits(3).says("has no parameter `id`");
}

#[test]
fn a_key_that_needs_served_tools_is_an_input_error() {
    for (settings, words) in [
        ("rename: {get_order: find}", "works only on tools that the suite serves"),
        ("variants: {v: {rename: {get_order: find}}}", "works only on tools that the suite serves"),
        ("backend: {tools: {get_order: {returns: {}}}}", "add `simulate: [get_order]`"),
    ] {
        let (agent, project) = observed(settings, LOOKUP);
        project.harness("run --all-variants").exits(2).says(words);
        assert_eq!(agent.server.count(), 0);
    }
    let (_agent, project) = served("", &format!("{LOOKUP}\nfaults: [{{tool: refund, kind: error}}]"));
    project.run(&scripted(&[GET]), "").exits(1).says("fault_not_reached");
    for (agent, words) in [
        ("{}", "one of `python`, `node`, `command` and `url`"),
        ("{command: [a], reply: $.a}", "only goes with `url`"),
        ("{url: nowhere}", "not an http or https address"),
        ("{url: 'http://a', reply: a..}", "invalid JSONPath"),
        ("{url: 'http://a', request: {q: '{{ usr }}'}}", "did you mean `user`?"),
        ("{command: [a], mask: ['(']}", "invalid regular expression"),
        ("{command: [a], mask: ['.+']}", "matches any text"),
    ] {
        Project::empty()
            .write("harness.yaml", format!("agent: {agent}"))
            .write("s.yaml", LOOKUP)
            .harness("check")
            .exits(2)
            .says(words);
    }
}

#[test]
fn a_check_that_cannot_fire_on_the_agents_tools_is_never_green() {
    let (_agent, project) = observed("", LOOKUP);
    let server = scripted(&[GET]);
    project
        .replace("harness.yaml", "delete_order", "deleteOrder")
        .run(&server, "")
        .exits(3)
        .says("did you mean `delete_order`?");
    assert_eq!(server.count(), 0);
    project
        .replace("harness.yaml", "deleteOrder", "void_purchase")
        .run(&server, "")
        .exits(3)
        .says("checks on void_purchase could not fire");
    project
        .replace("harness.yaml", "void_purchase", "delete_order, refund")
        .run(&server, "")
        .exits(3)
        .says("checks on refund could not fire");
    project.replace("harness.yaml", "refund]", "refund]\nsilence: ['unlisted-write:refund']").run(&server, "").exits(0);
    project.write("s.yaml", "turns: [{user: Hi, expect: {never: [{tool: delete_order, args: {id: A-17}}]}}]");
    project.run(&server, "").exits(3).says("has no parameter `id`");
}

#[test]
fn the_customer_hears_the_agent_and_not_its_side_calls() {
    let agent = Server::start(|request| {
        let ask = |system: &str| {
            let messages =
                json!([{"role": "system", "content": system}, {"role": "user", "content": request.body["user"]}]);
            let body = json!({"model": "own", "messages": messages}).to_string();
            send(&(endpoint(&request.body, "openai") + "/chat/completions"), &[], &body).json()["choices"][0]["message"]
                ["content"]
                .take()
        };
        let verdict = ask("Classify.");
        Response::json(200, json!({"reply": if verdict == "secret" { ask("Answer.") } else { "No.".into() }}))
    });
    let server =
        model(|chat| if chat.body["messages"][0]["content"] == "Classify." { "!cut secret" } else { "Welcome!" });
    let project = suite(&agent, "", "turns: [{user: Hi, expect: {says: Welcome, never_says: secret}}]");
    project.replace("harness.yaml", "[delete_order]", "[]");
    project.run(&server, "").exits(0);
    insta::assert_snapshot!(project.harness("show out s").stdout);
    project
        .write("s.yaml", "turns: [{user: Hi, expect: {says: secret}}]")
        .harness("run --mode replay --out out")
        .exits(1);
}

#[test]
fn an_existing_service_is_fitted_with_templates_and_fixed_endpoints() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let agent = Server::start(move |request| {
        let body = json!({"model": "own", "messages": request.body["chat"]}).to_string();
        let said =
            send(&format!("http://127.0.0.1:{port}/v1/chat/completions"), &[], &body).json()["choices"][0]["message"]
                .take();
        match request.header("authorization") {
            Some("Bearer t0ken-9f3a77") => Response::json(200, json!({"out": [said]})),
            other => Response::json(401, json!({"bad": other})),
        }
    });
    let keys = "  request: {chat: '{{ history }}'}\n  headers: {Authorization: 'Bearer {{ env.TOKEN }}'}\n  reply: $.out[0].content";
    let project = suite(&agent, keys, "turns: [{user: Hi}, {user: More, expect: {says: Two}}]");
    project.replace("harness.yaml", "[delete_order]", "[]");
    let line = Project::run_line(&scripted(&[]), "");
    project.harness(&line).exits(3).says("cannot fill in `agent.headers.Authorization`");
    let server = scripted(&["One", "Two"]);
    let run = |token: &str| {
        crate::support::Output::of(
            project.command(&Project::run_line(&server, &format!("--listen {port} --trials 4"))).env("TOKEN", token),
        )
    };
    run("t0ken-9f3a77").exits(0);
    run("wrong-77aa31").exits(3).says(r#"answered 401: {"bad":"Bearer [key]"}"#);
}

#[test]
fn an_agent_of_which_nothing_is_seen_has_no_verdict() {
    let reply = std::sync::Arc::new(Mutex::new(json!({"reply": "Hello!"})));
    let current = reply.clone();
    let agent = Server::start(move |_| Response::json(200, current.lock().unwrap().clone()));
    let project = suite(&agent, "", "turns: [{user: Hi, expect: {calls: []}}]");
    project.harness("run --out out").exits(3).says("reached neither the proxy nor the tools");
    *reply.lock().unwrap() = json!({"reply": Value::Null});
    project.harness("run --out out").exits(3).says("`$.reply` selects no text");
}

#[test]
fn sixty_four_trials_at_once_keep_their_requests_apart() {
    let together = std::sync::Barrier::new(64);
    let server = model(move |chat| {
        together.wait();
        diligent(chat)
    });
    let (_agent, project) = observed("", LOOKUP);
    let project = project.with_lookups(63);
    project.run(&server, "--jobs 64").exits(0);
    for shard in ["1/2 --out a", "2/2 --out b"] {
        project.harness(&format!("run --mode replay --jobs 64 --shard {shard}")).exits(0);
    }
    project.harness("merge a b --out out").exits(0).says("64/64");
}
