//! Recordings that survive a team: other machines, other ids, and merges.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::diligent;
use crate::findings::{ANYTHING, GET, turn};
use crate::own_agent::suite;
use crate::proxy::{self, ROUTES, agent, post, request};
use crate::support::{AgentCode, OwnAgent, Project, Response, Server, endpoint, model, reply, scripted};

#[test]
fn the_same_replies_recorded_again_change_no_byte() {
    for route in ROUTES {
        let (agent, _) = agent(move |message| {
            let ask = |is_streamed| post(message, route, &request(route, is_streamed));
            vec![ask(true), ask(false)]
        });
        let project = suite(&agent, "", proxy::ANYTHING);
        let server = scripted(&[GET]);
        project.run(&server, "--mode record").has_verdict();
        let first = project.files("recordings");
        project.run(&server, "--mode record").has_verdict();
        assert_eq!(project.files("recordings"), first);
        project.run(&scripted(&["Other words."]), "--mode record").has_verdict();
        assert!(project.read("recordings/default/s.json").contains("Other words."));
    }
}

#[test]
fn tools_are_stored_once_and_go_with_their_last_prompt() {
    let project = Project::new("");
    for name in ["a", "b"] {
        project.write(&format!("{name}.yaml"), format!("system: For {name}.\n{}", turn(ANYTHING)));
    }
    project.run(&scripted(&[]), "").exits(0);
    let counts = || ["_prompts", "_tools"].map(|folder| project.files(&format!("recordings/{folder}")).len());
    assert_eq!(counts(), [2, 1]);
    project.replace("tools.json", "Look up", "Find").harness("run --mode replay --out out").exits(3).says("{+Find +}");
    project.run(&scripted(&[]), "--prune").exits(0);
    assert_eq!(counts(), [2, 1]);
}

#[test]
fn an_id_that_is_new_each_time_replays_with_the_mask_that_the_miss_prints() {
    let opened = AtomicUsize::new(0xa0b1c2d3);
    let functions = move |name: &str, arguments: &str| match name {
        "search" => format!("tk_{:x}", opened.fetch_add(1, Ordering::SeqCst) + 1),
        _ if arguments.contains(&format!("tk_{:x}", opened.load(Ordering::SeqCst))) => "It is queued.".into(),
        _ => "Error: no such ticket".into(),
    };
    let agent = OwnAgent::start(AgentCode { functions: Some(Arc::new(functions)), ..AgentCode::default() });
    let server = model(|chat| match &chat.results[..] {
        [] => "search {}".to_owned(),
        [ticket] => format!(r#"get_order {{"order_id":"{ticket}"}}"#),
        _ => "Done.".to_owned(),
    });
    let project = suite(&agent.server, "", &turn("{calls: [search, {tool: get_order, outcome: ok}]}"));
    project.run(&server, "").exits(0);
    let mask = r"mask: ['\btk_[0-9a-f]{8}\b']";
    project.harness("run --mode replay --out out").exits(3).says(mask);
    project.replace("harness.yaml", "agent:", &format!("agent:\n  {mask}")).run(&server, "--mode record").exits(0);
    assert!(!project.read("recordings/default/s.json").contains("tk_"));
    project.harness("run --mode replay --out out").exits(0);
}

#[cfg(unix)]
#[test]
fn the_suites_folder_is_no_part_of_a_key() {
    let project = Project::new(r#"backend: {tools: {get_order: {command: [sh, -c, 'echo "\"$(pwd -P)/a.pdf\""']}}}"#);
    project.write("s.yaml", turn(ANYTHING)).run(&scripted(&[GET]), "").exits(0);
    let elsewhere = Project::empty();
    for (name, content) in project.files("") {
        elsewhere.write(&name, content);
    }
    elsewhere.harness("run --mode replay --out out").exits(0);
}

#[test]
fn a_request_that_the_agent_gave_up_on_leaves_no_gap() {
    use std::io::{Read, Write};
    let (arrived, arrival) = std::sync::mpsc::channel();
    let arrival = std::sync::Mutex::new(arrival);
    let server = Server::start(move |request| match request.serial {
        0 => (arrived.send(()), Response::Stall).1,
        _ => reply(request, "Second try"),
    });
    let is_first = std::sync::atomic::AtomicBool::new(true);
    let (agent, answers) = agent(move |message| {
        let body = request(ROUTES[0], false);
        if is_first.swap(false, Ordering::SeqCst) {
            let address = endpoint(message, "openai");
            let (host, path) = address["http://".len()..].split_once('/').unwrap();
            let mut stream = std::net::TcpStream::connect(host).unwrap();
            let length = body.to_string().len();
            write!(
                stream,
                "POST /{path}{} HTTP/1.1\r\nhost: {host}\r\ncontent-length: {length}\r\n\r\n{body}",
                ROUTES[0]
            )
            .unwrap();
            arrival.lock().unwrap().recv().unwrap();
            stream.shutdown(std::net::Shutdown::Both).unwrap();
            let _ = stream.read(&mut [0]);
        }
        vec![post(message, ROUTES[0], &body)]
    });
    let project = suite(&agent, "", proxy::ANYTHING);
    project.run(&server, "").exits(0);
    project.harness("run --mode replay --out out").exits(0);
    assert!(answers().iter().all(|answer| answer.text.contains("Second try")));
}

#[test]
fn a_merge_conflict_is_named_and_only_that_file_is_recorded_again() {
    let project = Project::new("").with_lookups(2);
    let server = model(diligent);
    project.run(&server, "").exits(0);
    let before = project.files("recordings");
    let file = "recordings/default/lookups/01.json";
    project.replace(file, "  \"replies\"", "<<<<<<< HEAD\n=======\n>>>>>>> other\n  \"replies\"");
    project.harness("run --mode replay").exits(2).says("has a merge conflict").says("01.json:5");
    project.run(&server, "").exits(0).says("2 requests sent");
    assert_eq!(project.files("recordings"), before);
    assert_eq!(project.json(file)["version"], json!(2));
}
