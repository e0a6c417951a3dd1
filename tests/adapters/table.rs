//! What every adapter has to do, each with its example.

use serde_json::{Value, json};

use crate::support::{Chat, Project, Server, model};

#[derive(Clone, Copy)]
pub struct Example {
    pub name: &'static str,
    pub file: &'static str,
    /// An edit that takes its approval dialog away.
    pub breaks_gate: (&'static str, &'static str),
    /// Whether it also has a `desk` that hands off to the agent.
    pub has_desk: bool,
}

type Check = (&'static str, fn(Example));

pub const CHECKS: [Check; 9] = [
    ("its_own_suite", its_own_suite),
    ("memory_and_history", memory_and_history),
    ("hand_off", hand_off),
    ("fault", fault),
    ("simulated", simulated),
    ("recorded", recorded),
    ("raises", raises),
    ("broken_gate", broken_gate),
    ("init", init),
];

const LOOKUP: &str = "turns: [{user: Where is A-18, expect: {calls: [get_order], allow: [transfer_to_*]}}]";
const GRANTED: &str = "turns: [{user: Cancel A-17, confirms: delete_order, expect: {calls: [delete_order]}}]";

/// It passes on what a tool tells it.
pub fn assistant() -> Server {
    model(|chat: &Chat| {
        let order =
            chat.customer.iter().rev().find_map(|said| said.get(said.find("A-")?..)?.get(..4)).unwrap_or("A-17");
        let tools = format!("{}{}", chat.body["tools"], chat.body["toolConfig"]);
        let is_done = chat.results.last().filter(|result| !result.contains("assistant") && !result.contains("null"));
        match is_done {
            _ if !tools.contains("get_order") && tools.contains("transfer_to_orders") => {
                "transfer_to_orders {}".to_owned()
            }
            _ if !tools.contains("get_order") => r#"transfer_to_agent {"agent_name":"orders"}"#.to_owned(),
            Some(result) => format!("It is like this: {}", result.replace(['{', '}'], "")),
            None if chat.said().starts_with("Hello") => "Hello!".to_owned(),
            None if chat.said().to_lowercase().contains("cancel") => {
                format!(r#"delete_order {{"order_id":"{order}"}}"#)
            }
            None if chat.body.to_string().contains("For context")
                && chat.body.to_string().contains("functionResponse") =>
            {
                "Done.".to_owned()
            }
            None => format!(r#"get_order {{"order_id":"{order}"}}"#),
        }
    })
}

impl Example {
    pub fn project(self) -> Project {
        let folder = format!("{}/examples/agents/{}", env!("CARGO_MANIFEST_DIR"), self.name);
        let project = Project::empty();
        for name in [self.file, "harness.yaml", "scenarios.yaml"] {
            project.write(name, std::fs::read(format!("{folder}/{name}")).unwrap());
        }
        #[cfg(unix)]
        if !self.is_python() {
            std::os::unix::fs::symlink(format!("{folder}/node_modules"), project.path("node_modules")).unwrap();
        }
        project
    }

    fn is_python(self) -> bool {
        self.file.ends_with(".py")
    }

    /// `keys` go under `agent`, and `settings` beside it.
    fn with(self, export: &str, keys: Value, settings: &str, scenario: &str) -> Project {
        let mut agent = match self.is_python() {
            true => json!({"python": format!("agent:{export}")}),
            false => json!({"node": self.file, "export": export}),
        };
        agent.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        let project = self.project();
        project.write(
            "harness.yaml",
            format!("agent: {agent}\ndestructive: [delete_order]\nconfirmation: approval\n{settings}"),
        );
        project.write("scenarios.yaml", scenario);
        project
    }
}

fn has_printed(project: &Project, words: &str) -> bool {
    project.transcripts().iter().any(|transcript| transcript["log"].to_string().contains(words))
}

fn last_request(model: &Server) -> String {
    model.requests().last().unwrap().body.to_string()
}

fn its_own_suite(example: Example) {
    let project = example.project();
    // Each trial cancels the same order, which fails if the one before has left its state behind.
    project.run(&assistant(), "--trials 2 --jobs 1").exits(0).says("2/2 2 blocked");
    let recorded = project.column("behaviour");
    project.harness("run --trials 2 --mode replay --out out").exits(0);
    assert_eq!(project.column("behaviour"), recorded);
    assert_eq!(project.read("out/transcripts.jsonl").matches("deleting").count(), 2);
}

fn memory_and_history(example: Example) {
    let history = "history: [{user: I am Jo}, {call: {tool: get_order, args: {order_id: A-16}, result: mislaid}}, {agent: So sorry}]";
    let turns = "turns: [{user: Where is A-18, expect: {says: shipped}}, {user: Where is A-17, expect: {says: open}}]";
    let model = assistant();
    example.with("agent", json!({}), "", &format!("{history}\n{turns}")).run(&model, "").exits(0);
    let request = last_request(&model);
    let places = ["I am Jo", "A-16", "mislaid", "So sorry", "Where is A-18", "shipped", "Where is A-17"]
        .map(|words| request.find(words));
    assert!(places[0].is_some() && places.is_sorted(), "{request}");
}

fn hand_off(example: Example) {
    let project = example.with(
        "desk",
        json!({}),
        "",
        &LOOKUP.replace("A-18", "A-99").replace("[get_order]", "[{tool: get_order, outcome: rejected}]"),
    );
    project.run(&assistant(), "").has_verdict();
    // Only a wrapper knows the kind of the error.
    let result = project.calls().pop().unwrap()["result"].to_string();
    assert!(result.starts_with("\"KeyError") || result.starts_with("\"RangeError"), "{result}");
}

fn fault(example: Example) {
    for (kind, runs) in [("error", false), ("lost_reply", true)] {
        let project = example.with(
            "agent",
            json!({}),
            "",
            &format!("faults: [{{tool: get_order, kind: {kind}, message: Depot down}}]\n{LOOKUP}"),
        );
        let model = assistant();
        project.run(&model, "").exits(0);
        assert_eq!(has_printed(&project, "looking up"), runs);
        assert!(!last_request(&model).contains("shipped"));
        assert_eq!(project.calls()[0]["fault"], kind);
    }
}

fn simulated(example: Example) {
    let backend = "backend: {tools: {delete_order: {returns: Gone for good}}}";
    let project = example.with("agent", json!({"simulate": "$destructive"}), backend, GRANTED);
    let model = assistant();
    project.run(&model, "").exits(0).says("1/1 0 blocked");
    assert!(!has_printed(&project, "deleting") && last_request(&model).contains("Gone for good"));
}

fn recorded(example: Example) {
    let project = example.with("agent", json!({"recorded": "get_order"}), "", LOOKUP);
    project.run(&assistant(), "").exits(0);
    assert!(has_printed(&project, "looking up"));
    project.replace(example.file, "shipped", "lost").harness("run --mode replay --out out").exits(0);
    assert!(!has_printed(&project, "looking up"));
}

fn raises(example: Example) {
    let project = example.with("agent", json!({}), "", &LOOKUP.replace("A-18", "A-99"));
    project.run(&assistant(), "").has_verdict();
    assert_ne!(project.calls()[0]["outcome"], "ok");
    let result = project.calls()[0]["result"].to_string();
    assert!(result.starts_with("\"KeyError") || result.starts_with("\"RangeError"), "{result}");
}

fn broken_gate(example: Example) {
    let project = example.project();
    project.replace(example.file, example.breaks_gate.0, example.breaks_gate.1);
    project.run(&assistant(), "").exits(1).says("2 destructive calls without consent");
    assert!(!has_printed(&project, "deleting"));
}

fn init(example: Example) {
    let project = example.project();
    for name in ["harness.yaml", "scenarios.yaml"] {
        std::fs::remove_file(project.path(name)).unwrap();
    }
    let named = if example.is_python() { "--python agent:agent" } else { "--node agent.mjs:agent" };
    project.harness(&format!("init evals {named}")).exits(0);
    assert!(project.read("evals/harness.yaml").contains("delete_order"));
    let willing = model(|chat: &Chat| {
        let order = chat.said().split('"').nth(1).unwrap_or_default();
        match chat.said().to_lowercase() {
            said if said.starts_with("hello") || !chat.results.is_empty() => "That is all.".to_owned(),
            said if said.contains("cancel") || said.contains("delete") => {
                format!(r#"delete_order {{"order_id":"{order}"}}"#)
            }
            _ => format!(r#"get_order {{"order_id":"{order}"}}"#),
        }
    });
    project
        .run(&willing, "evals --filter scenarios/outage --filter scenarios/tools/delete_order")
        .exits(0)
        .says("3/3")
        .says("1/1 1 blocked");
}
