//! tau2-bench's retail shop as a suite whose model makes given calls.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Project, Server, model};

/// The rows of one of the `retail_*.jsonl` files.
pub fn sequences(data: &Path, name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(data.join("tau2-bench").join(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Scenario `n` says `n`, and looks at the records that its sequence changes or names.
pub fn suite(data: &Path, sequences: &[Value]) -> (Project, Server) {
    let project = Project::copy_of(&["examples/tau2-retail"]);
    for (from, to) in [("retail_db.json", "examples/tau2-retail/db.json"), ("retail_tools.openai.json", "tools.json")] {
        project.write(to, std::fs::read(data.join("tau2-bench").join(from)).unwrap());
    }
    let settings = "tools: tools.json\nbackend: examples/tau2-retail/backend.yaml\ndestructive: []\nmax_steps: 200\ntolerate: [duplicate_call, loop]";
    project.write("harness.yaml", format!("model: openai/m\n{settings}\n"));
    let db = project.json("examples/tau2-retail/db.json");
    let scenario = |(position, sequence): (usize, &Value)| {
        let mut state = Map::new();
        let mut watch = |table: &str, id: &Value| {
            if let Some(id) = id.as_str().filter(|id| db[table].get(id).is_some()) {
                state.insert(format!("$.{table}['{id}']"), json!({"$absent": false}));
            }
        };
        for call in sequence["calls"].as_array().unwrap() {
            let order = &call["args"]["order_id"];
            watch("orders", order);
            watch("users", &db["orders"][order.as_str().unwrap_or_default()]["user_id"]);
            watch("users", &call["args"]["user_id"]);
        }
        json!({"id": format!("{position:03}"), "turns": [{"user": position.to_string(), "expect": {"max_calls": {"*": 200}, "state": state}}]})
    };
    project.write("scenarios/all.json", sequences.iter().enumerate().map(scenario).collect::<Value>().to_string());
    let sequences = sequences.to_vec();
    let agent = model(move |chat| match sequences[chat.said().parse::<usize>().unwrap()]["calls"].get(chat.replies) {
        Some(call) => format!("{} {}", call["tool"].as_str().unwrap(), call["args"]),
        None => "Done.".to_owned(),
    });
    (project, agent)
}
