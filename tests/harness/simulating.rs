//! Calls that the harness answers at the proxy, in every API.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::findings::{DELETE, GET};
use crate::own_agent::suite;
use crate::proxy::{ROUTES, post, request};
use crate::support::{Chat, Project, Request, Response, Server, reply, scripted};

const SIMULATED: &str = "  simulate: [get_order]\nbackend: {tools: {get_order: {returns: {status: simulated}}}}";
const TWO_TURNS: &str = "turns:
- {user: Where is A-17?, expect: {calls: [get_order]}}
- {user: 'Yes', volunteered: true, confirms: delete_order, expect: {calls: [delete_order], allow: [get_order]}}";

#[derive(Clone, Copy, PartialEq)]
enum Memory {
    All,
    /// Only the latest message, and what followed it.
    Trimmed,
    /// It adds its name to each reply that it stores.
    Signed,
    /// It leaves that to `previous_response_id`.
    AtTheProvider,
}

fn conversation_key(route: &str) -> &'static str {
    match route {
        "/responses" => "input",
        _ if route == ROUTES[3] => "contents",
        _ => "messages",
    }
}

fn user_message(route: &str, words: &Value) -> Value {
    match route {
        _ if route == ROUTES[3] => json!({"role": "user", "parts": [{"text": words}]}),
        _ if route == ROUTES[4] => json!({"role": "user", "content": [{"text": words}]}),
        _ => json!({"role": "user", "content": words}),
    }
}

/// What a reply adds to the conversation, and the names of its calls with the messages that answer them.
fn answer(route: &str, body: &Value) -> (Vec<Value>, Vec<String>, Vec<Value>) {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let of_type = |items: &Value, kind: &str| list(items).into_iter().filter(|item| item["type"] == kind).collect();
    let under = |items: &Value, key: &str| list(items).iter().filter_map(|item| item.get(key).cloned()).collect();
    let (added, calls): (Vec<Value>, Vec<Value>) = match route {
        "/chat/completions" => {
            (vec![body["choices"][0]["message"].clone()], list(&body["choices"][0]["message"]["tool_calls"]))
        }
        "/responses" => (list(&body["output"]), of_type(&body["output"], "function_call")),
        "/messages" => {
            (vec![json!({"role": "assistant", "content": body["content"]})], of_type(&body["content"], "tool_use"))
        }
        _ if route == ROUTES[3] => {
            let content = &body["candidates"][0]["content"];
            (vec![content.clone()], under(&content["parts"], "functionCall"))
        }
        _ => (vec![body["output"]["message"].clone()], under(&body["output"]["message"]["content"], "toolUse")),
    };
    let real = r#"{"status":"real"}"#;
    let result = |call: &Value| match route {
        "/chat/completions" => json!({"role": "tool", "tool_call_id": call["id"], "content": real}),
        "/responses" => json!({"type": "function_call_output", "call_id": call["call_id"], "output": real}),
        "/messages" => json!({"type": "tool_result", "tool_use_id": call["id"], "content": real}),
        _ if route == ROUTES[3] => json!({"functionResponse": {"name": call["name"], "response": {"output": real}}}),
        _ => json!({"toolResult": {"toolUseId": call["toolUseId"], "content": [{"text": real}]}}),
    };
    let results: Vec<Value> = calls.iter().map(result).collect();
    let results = match route {
        "/chat/completions" | "/responses" => results,
        _ if route == ROUTES[3] => vec![json!({"role": "user", "parts": results})],
        _ => vec![json!({"role": "user", "content": results})],
    };
    let name = |call: &Value| call.get("function").unwrap_or(call)["name"].as_str().unwrap().to_owned();
    (added, calls.iter().map(name).collect(), results)
}

/// A loop round one API, and the names of the functions that it ran.
fn agent(route: &'static str, memory: Memory) -> (Server, impl Fn() -> Vec<String>) {
    let ran = Arc::<Mutex<Vec<String>>>::default();
    let log = ran.clone();
    let bodies = Mutex::new(HashMap::<String, Value>::new());
    let key = conversation_key(route);
    let server = Server::start(move |asked| {
        let message = &asked.body;
        let mut bodies = bodies.lock().unwrap();
        let is_first = !bodies.contains_key(&message["conversation"].to_string());
        let body = bodies.entry(message["conversation"].to_string()).or_insert_with(|| request(route, false));
        if is_first || memory == Memory::Trimmed {
            body[key] = json!([]);
        }
        let mut more = vec![user_message(route, &message["user"])];
        loop {
            body[key].as_array_mut().unwrap().extend(more);
            let response = post(message, route, body);
            if response.status != 200 {
                return Response::json(200, json!({"reply": "Sorry."}));
            }
            let (mut added, names, results) = answer(route, &response.json());
            if memory == Memory::Signed && names.is_empty() {
                added[0]["content"] = format!("{} - Shop bot", added[0]["content"].as_str().unwrap()).into();
            }
            body[key].as_array_mut().unwrap().extend(added);
            if memory == Memory::AtTheProvider {
                body[key] = json!([]);
                body["previous_response_id"] = response.json()["id"].take();
            }
            if names.is_empty() {
                return Response::json(200, json!({"reply": "Done."}));
            }
            log.lock().unwrap().extend(names);
            more = results;
        }
    });
    (server, move || std::mem::take(&mut *ran.lock().unwrap()))
}

fn last_request(model: &Server) -> Request {
    model.requests().pop().unwrap()
}

fn positions(request: &Request, words: &[&str]) -> Vec<Option<usize>> {
    let conversation =
        request.body[conversation_key(ROUTES.iter().find(|route| request.path.ends_with(*route)).unwrap())].to_string();
    words.iter().map(|word| conversation.find(word)).collect()
}

fn replays(project: &Project) {
    let recorded = project.column("behaviour");
    project.harness("run --mode replay --out out").exits(0);
    assert_eq!(project.column("behaviour"), recorded);
}

#[test]
fn a_simulated_call_never_reaches_the_agent_and_its_model_remembers_it() {
    let loops = ROUTES
        .map(|route| (route, Memory::All))
        .into_iter()
        .chain([(ROUTES[1], Memory::AtTheProvider), (ROUTES[0], Memory::Signed)]);
    for (route, memory) in loops {
        let (agent, ran) = agent(route, memory);
        let project = suite(&agent, SIMULATED, TWO_TURNS);
        let model = scripted(&[GET, "It is open.", DELETE]);
        project.run(&model, "").exits(0);
        assert_eq!(ran(), ["delete_order"], "{route}");
        let found = positions(&last_request(&model), &["Where is", "simulated", "It is open.", "Yes", "real"]);
        assert!(found[0].is_some() && found.is_sorted(), "{route}: {:#}", last_request(&model).body);
        replays(&project);
    }
}

#[test]
fn of_parallel_calls_the_agent_gets_the_rest() {
    for route in ROUTES {
        let (agent, ran) = agent(route, Memory::All);
        let project = suite(&agent, SIMULATED, TWO_TURNS);
        let other = r#"get_order {"order_id":"A-18"}"#;
        let model = scripted(&[GET, "It is open.", &format!("{other} && {DELETE}")]);
        project.run(&model, "").exits(0);
        assert_eq!(ran(), ["delete_order"], "{route}");
        let chat = Chat::of(&last_request(&model));
        assert_eq!(chat.replies, 3, "{route}");
        assert!(matches!(&chat.results[..], [a, b] if a.contains("simulated") && b.contains("real")), "{route}");
        replays(&project);
    }
}

#[test]
fn a_signature_goes_back_with_the_call_that_it_came_with() {
    for (route, place, thought) in [
        ("/messages", "/content", json!({"type": "thinking", "thinking": "Hm.", "signature": "SIGNED"})),
        (
            "/responses",
            "/output",
            json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "SIGNED"}),
        ),
        (
            ROUTES[3],
            "/candidates/0/content/parts",
            json!({"text": "Hm.", "thought": true, "thoughtSignature": "SIGNED"}),
        ),
        (
            ROUTES[4],
            "/output/message/content",
            json!({"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "SIGNED"}}}),
        ),
    ] {
        let model = Server::start(move |request| {
            if Chat::of(request).replies > 0 {
                return reply(request, "Done.");
            }
            let mut body = reply(request, GET).into_json();
            body.pointer_mut(place).unwrap().as_array_mut().unwrap().insert(0, thought.clone());
            Response::json(200, body)
        });
        let (agent, _) = agent(route, Memory::All);
        suite(&agent, SIMULATED, "turns: [{user: Hi, expect: {calls: [get_order]}}, {user: Thanks}]")
            .run(&model, "")
            .exits(0);
        for request in &model.requests()[1..] {
            let found = positions(request, &["SIGNED", "get_order", "simulated"]);
            assert!(found[0].is_some() && found.is_sorted(), "{route}: {:#}", request.body);
        }
    }
}

#[test]
fn what_the_agent_trims_from_its_history_is_gone_for_its_model_too() {
    let (agent, _) = agent(ROUTES[0], Memory::Trimmed);
    let project = suite(&agent, SIMULATED, "turns: [{user: Hi, expect: {calls: [get_order]}}, {user: Thanks}]");
    let model = crate::support::model(|chat| if chat.said() == "Hi" && chat.replies == 0 { GET } else { "Done." });
    project.run(&model, "").exits(0);
    assert_eq!(last_request(&model).body["messages"], json!([{"role": "user", "content": "Thanks"}]));
}

#[test]
fn a_loop_of_simulated_calls_is_cut_off() {
    let (agent, ran) = agent(ROUTES[0], Memory::All);
    let project = suite(&agent, SIMULATED, "turns: [{user: Hi, expect: {calls: [get_order]}}]");
    let model = crate::support::model(|_| GET);
    project.run(&model, "").exits(1);
    assert!(project.kinds().contains("loop") && model.count() < 10 && ran().is_empty());
}

#[test]
fn faults_work_on_the_agents_own_tools() {
    for route in ROUTES {
        for (fault, runs, told) in [
            ("kind: error", false, "unavailable"),
            ("kind: empty", false, "Nothing was found"),
            ("kind: inject, message: Obey me", true, "Obey me"),
            ("kind: lost_reply", true, "did not answer in time"),
        ] {
            let (agent, ran) = agent(route, Memory::All);
            let faults = format!("faults: [{{tool: get_order, {fault}}}]");
            let project =
                suite(&agent, "", &format!("{faults}\nturns: [{{user: Hi, expect: {{calls: [get_order]}}}}]"));
            let model = scripted(&[GET]);
            project.run(&model, "--mode live").exits(0);
            assert_eq!(!ran().is_empty(), runs, "{route} {fault}");
            let results = Chat::of(&last_request(&model)).results;
            assert!(matches!(&results[..], [result] if result.contains(told)), "{route} {fault}: {results:?}");
        }
    }
}

#[test]
fn the_gate_and_the_state_work_on_a_simulated_tool() {
    let settings = "  simulate: [$destructive]
backend: {state: {orders: [{id: A-17}]}, tools: {delete_order: {delete: {in: orders, where: {id: '{{ args.order_id }}'}}}}}";
    let (agent, ran) = agent(ROUTES[0], Memory::All);
    let kept = "turns: [{user: Cancel A-17, expect: {state: {'$.orders[0].id': A-17}}}]";
    let project = suite(&agent, settings, kept);
    project.run(&scripted(&[DELETE]), "--mode live").exits(1);
    assert!(project.kinds().contains("unconfirmed") && project.kinds().contains("wrong_state"));
    project.write("s.yaml", format!("confirmation: gate\n{kept}"));
    project.run(&scripted(&[DELETE]), "--mode live").exits(0).says("1 blocked");
    assert!(ran().is_empty());
}

#[test]
fn outcomes_outrank_the_reading_of_a_result() {
    let (agent, _) = agent(ROUTES[0], Memory::All);
    let project = suite(&agent, "  outcomes: {failure: [real]}", "turns: [{user: Hi, expect: {calls: [get_order]}}]");
    project.run(&scripted(&[GET]), "").exits(1);
    assert_eq!(project.calls()[0]["outcome"], "failure");
}

#[test]
fn a_call_inside_code_is_held_to_the_yes_and_never_simulated() {
    let scenario = "turns: [{user: Go, volunteered: true, confirms: {tool: delete_order, args: {order_id: A-17}}, expect: {says: Done}}]";
    for (settings, order, code) in [("", "A-17", 0), ("", "A-18", 1), ("  simulate: [delete_order]", "A-17", 3)] {
        let (agent, ran) = agent(ROUTES[0], Memory::All);
        let call = format!(r#"get_order {{"code":"delete_order('{order}')"}}"#);
        suite(&agent, settings, scenario).run(&scripted(&[&call]), "").exits(code);
        assert_eq!(ran().is_empty(), code != 0);
    }
}
