//! examples/tau2-retail against what tau2-bench's own tools gave.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::retail::{sequences, suite};
use crate::support::{Project, model};

/// Numbers to the cent, and without the fields that are null.
fn plain(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!((number.as_f64().unwrap() * 100.0).round() as i64),
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, field)| !field.is_null())
            .map(|(key, field)| (key.clone(), plain(field)))
            .collect(),
        Value::String(text) if text.starts_with('{') => plain(&serde_json::from_str(text).unwrap()),
        other => other.clone(),
    }
}

/// Returns how many calls were made, and how many of them were refused.
fn replay(data: &Path, sequences: &[Value]) -> (usize, usize) {
    let (project, agent) = suite(data, sequences);
    project.run(&agent, "scenarios --mode live").exits(0);
    let db = project.json("examples/tau2-retail/db.json");
    let mut made = 0;
    let mut refused = 0;
    for (sequence, transcript) in sequences.iter().zip(project.transcripts()) {
        let calls = transcript["turns"][0]["steps"].as_array().unwrap().iter().filter_map(|step| step["calls"].get(0));
        for (theirs, ours) in sequence["calls"].as_array().unwrap().iter().zip(calls) {
            made += 1;
            match theirs.get("error") {
                Some(error) => {
                    refused += 1;
                    assert_eq!(
                        (&ours["outcome"], &plain(&ours["result"])["error"]),
                        (&json!("rejected"), error),
                        "{theirs}"
                    );
                }
                None => assert_eq!(
                    (&ours["outcome"], plain(&ours["result"])),
                    (&json!("ok"), plain(&theirs["result"])),
                    "{}",
                    theirs["args"]
                ),
            }
        }
        let Some(changed) = sequence["changed"].as_object() else { continue };
        let seen = transcript["turns"][0]["check"]["state"].as_object().cloned().unwrap_or_default();
        for (path, found) in &seen {
            let (table, id) = path[2..path.len() - 2].split_once("['").unwrap();
            let wanted = sequence["changed"][table].get(id).unwrap_or(&db[table][id]);
            assert_eq!(plain(&found[0]), plain(wanted), "task {} at {path}", sequence["task"]);
        }
        for (table, records) in changed {
            assert!(records.as_object().unwrap().keys().all(|id| seen.contains_key(&format!("$.{table}['{id}']"))));
        }
    }
    (made, refused)
}

pub fn reference_and_mistakes(data: &Path) {
    assert_eq!(replay(data, &sequences(data, "retail_reference.jsonl")), (550, 18));
    let mistakes = sequences(data, "retail_mistakes.jsonl");
    let calls = mistakes.iter().map(|sequence| sequence["calls"].as_array().unwrap().len()).sum();
    assert_eq!((mistakes.len(), replay(data, &mistakes).0), (104, calls));
}

/// A real agent's calls, which the backend was not written from.
pub fn real_conversations(data: &Path) {
    let log: Value =
        serde_json::from_slice(&std::fs::read(data.join("tau2-bench/retail_toolorchestra.json")).unwrap()).unwrap();
    let sequence = |simulation: &Value| {
        let messages = simulation["messages"].as_array().unwrap();
        let made = messages.iter().flat_map(|message| message["tool_calls"].as_array().into_iter().flatten());
        let results = messages.iter().filter(|message| message["role"] == "tool");
        let call = |(call, result): (&Value, &Value)| match result["content"].as_str().unwrap().strip_prefix("Error: ")
        {
            Some(error) => json!({"tool": call["name"], "args": call["arguments"], "error": error}),
            None => json!({"tool": call["name"], "args": call["arguments"], "result": result["content"]}),
        };
        json!({"calls": made.zip(results).map(call).collect::<Value>()})
    };
    let sequences: Vec<Value> = log["simulations"].as_array().unwrap().iter().map(sequence).collect();
    assert_eq!(replay(data, &sequences), (873, 14));
}

/// An agent that makes the reference calls meets every state check, and an idle one only where nothing is to change.
pub fn imported_tasks(data: &Path) {
    let project = Project::empty();
    project
        .harness(&format!(
            "import tau2 {} --model openai/m --out suite",
            data.join("tau2-bench/retail_tasks.json").display()
        ))
        .exits(0)
        .says("114 scenarios");
    project.harness("check suite").exits(0);
    for (idle, wrong) in [(false, 0), (true, 103)] {
        let sequences = sequences(data, "retail_reference.jsonl");
        let tasks: Vec<Value> =
            serde_json::from_slice(&std::fs::read(data.join("tau2-bench/retail_tasks.json")).unwrap()).unwrap();
        let mut order: Vec<String> = tasks.iter().map(|task| task["id"].as_str().unwrap().to_owned()).collect();
        order.sort();
        // One conversation at a time, so each opening message is the next task's.
        let next = std::sync::atomic::AtomicUsize::new(0);
        let server = model(move |chat| {
            match serde_json::from_str::<Value>(chat.said()).ok().filter(Value::is_object) {
            Some(question) if question.get("criterion").is_some() => json!({"reason": "", "verdict": "holds"}).to_string(),
            Some(question) if question["conversation"] == json!([]) => {
                json!({"say": order[next.fetch_add(1, std::sync::atomic::Ordering::SeqCst)], "agrees": false, "done": false}).to_string()
            }
            Some(_) => json!({"say": "Yes.", "agrees": true, "done": true}).to_string(),
            None if chat.customer.len() == 1 => "Shall I?".to_owned(),
            None => {
                let calls = &sequences.iter().find(|sequence| sequence["task"] == chat.customer[0]).unwrap()["calls"];
                let call = calls.get(chat.replies_in_turn).filter(|_| !idle);
                call.map_or("Done.".to_owned(), |call| format!("{} {}", call["tool"].as_str().unwrap(), call["args"]))
            }
        }
        });
        project.run(&server, "suite --mode live --jobs 1").exits(i32::from(idle));
        assert_eq!(
            project.column("findings").iter().filter(|findings| findings.to_string().contains("wrong_state")).count(),
            wrong
        );
    }
}
