//! Real streams, which the official SDKs and Vercel's must parse the same through the proxy, live and replayed, as directly.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, Response, Server, assert_published, clouds};
use crate::{list, read, read_lines};

/// One process reads several, since it is slow to start.
const IN_A_SCENARIO: usize = 40;

/// Each reply by a name that a model can have: a whole body, or a list of events.
fn replies(folder: &Path) -> BTreeMap<String, Value> {
    let mut replies = BTreeMap::new();
    for file in walkdir::WalkDir::new(folder).min_depth(2).into_iter().flatten().map(|entry| entry.into_path()) {
        let name = file.strip_prefix(folder).unwrap().to_string_lossy().replace('/', "--");
        if name.ends_with(".json") {
            replies.extend(Some((name, read(&file))).filter(|(_, body)| body["error"].is_null()));
            continue;
        }
        let events = read_lines(&file);
        let is_last = |event: &Value| event["type"] == "message_stop" || event["type"] == "response.completed";
        for (number, reply) in events.split_inclusive(is_last).enumerate() {
            replies.insert(format!("{name}.{number}"), reply.into());
        }
    }
    replies
}

fn respond(name: &str, reply: &Value) -> Response {
    let event = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    let ending = if name.starts_with("chat") { "data: [DONE]\n\n" } else { "" };
    match reply {
        Value::Array(events) if name.starts_with("bedrock") => {
            Response::stream("application/vnd.amazon.eventstream", clouds::frames(events))
        }
        Value::Array(events) => {
            Response::stream("text/event-stream", events.iter().map(event).collect::<String>() + ending)
        }
        whole => Response::json(200, whole),
    }
}

pub fn arrive_whole(data: &Path) {
    let replies = replies(&data.join("streams"));
    let names: Vec<String> = replies.keys().cloned().collect();
    let server = Server::start(move |request| {
        let in_path = || request.path.split(['/', ':']).find(|step| step.contains("--"));
        let name = request.body["model"].as_str().or_else(in_path).unwrap();
        respond(name, &replies[name])
    });
    let direct = format!("http://127.0.0.1:{}", server.port);
    let agent = json!({"command": ["node", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdks/streams.js"), direct]});
    let names: Vec<String> =
        names.iter().flat_map(|name| ["official", "vercel"].map(|sdk| format!("{sdk} {name}"))).collect();
    let scenario = |(id, names): (usize, &[String])| json!({"id": id, "turns": names.iter().map(|name| json!({"user": name, "expect": {"says": "same"}})).collect::<Value>()});
    let project = Project::empty();
    project.write("harness.yaml", json!({"agent": agent, "destructive": [], "max_steps": 100}).to_string());
    project.write("s.json", names.chunks(IN_A_SCENARIO).enumerate().map(scenario).collect::<Value>().to_string());
    for mode in ["auto", "replay"] {
        project.harness(&format!("run --base-url {direct} --mode {mode} --jobs 2 --out out")).has_verdict();
        let transcripts = project.transcripts();
        let turns: Vec<&Value> = transcripts.iter().flat_map(|transcript| list(&transcript["turns"])).collect();
        let said = |turn: &&Value| format!("{}: {}", turn["user"], list(&turn["steps"]).last().unwrap()["text"]);
        let differing: Vec<String> = turns.iter().map(said).filter(|said| !said.ends_with(": \"same\"")).collect();
        assert_eq!((turns.len(), differing), (names.len(), Vec::new()), "{mode}");
    }
    assert_published(&format!("| {} real replies", names.len() / 2));
}
