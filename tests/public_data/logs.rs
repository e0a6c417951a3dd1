//! Real traces, and consent on real conversations.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, assert_published, scripted};
use crate::{list, read, read_lines};

const RETAIL_WRITES: &str = "cancel_pending_order,exchange_delivered_order_items,modify_pending_order_address,modify_pending_order_items,\
modify_pending_order_payment,modify_user_address,return_delivered_order_items";

pub fn traces(data: &Path) {
    let sources = std::fs::read_to_string(data.join("traces/sources.tsv")).unwrap();
    for row in sources.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let project = Project::empty();
        let file = data.join("traces").join(row[0]);
        if row[3] == "tools" {
            let lints = project.harness(&format!("check '{}'", file.display())).exits(0).words();
            assert!(!lints.contains("accepts-anything"), "{lints}");
            continue;
        }
        let output = project.harness(&format!("score '{}' --allow-unclear --out out", file.display()));
        if output.code == 2 && row[3] != "read" {
            output.says("it looks like");
            continue;
        }
        output.has_verdict();
        let calls: Vec<u64> = project.column("calls").iter().map(|calls| calls.as_u64().unwrap()).collect();
        assert_eq!([calls.len().to_string(), calls.iter().sum::<u64>().to_string()], row[1..3], "{}", row[0]);
    }
}

/// These count only calls.
pub fn more_traces(data: &Path) {
    let sources = std::fs::read_to_string(data.join("more-traces/sources.tsv")).unwrap();
    for row in sources.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let project = Project::empty();
        let file = data.join("more-traces").join(row[0]);
        project.harness(&format!("score '{}' --allow-unclear --out out", file.display())).has_verdict();
        assert_eq!(project.calls().len().to_string(), row[1], "{}", row[0]);
        assert!(!project.kinds().contains("loop"), "{}", row[0]);
    }
}

pub fn telecom(data: &Path) {
    let file = data.join("tau2-bench/telecom_gpt-4o.json");
    let project = Project::empty();
    project.harness(&format!("score '{}' --allow-unclear --out out", file.display())).has_verdict();
    let log = read(&file);
    let messages = list(&log["simulations"]).iter().flat_map(|simulation| list(&simulation["messages"]));
    let calls = messages
        .filter(|message| message["role"] == "assistant")
        .filter_map(|message| message["tool_calls"].as_array());
    let counted: u64 = project.column("calls").iter().map(|calls| calls.as_u64().unwrap()).sum();
    assert_eq!(counted, calls.map(Vec::len).sum::<usize>() as u64);
    assert_eq!(project.transcripts().len(), list(&log["simulations"]).len());
}

pub fn a_trace_becomes_a_scenario(data: &Path) {
    let project = Project::empty();
    let trace = data.join("traces/langfuse/langfuse-pydantic-ai.json");
    project.harness(&format!("score '{}' --allow-unclear --out out", trace.display())).exits(0);
    let calls: Vec<String> = project
        .calls()
        .iter()
        .map(|call| format!("{} {}", call["tool"].as_str().unwrap(), call["arguments"]))
        .collect();
    project.harness(&format!("import log '{}' --out suite", trace.display())).exits(0);
    project.run(&scripted(&[&calls.join(" && ")]), "suite --model openai/m --mode live").exits(0);
    project.run(&scripted(&[]), "suite --model openai/m --mode live").exits(1).says("missing_call");
}

pub fn consent(data: &Path) {
    let airline = read(&data.join("tau-bench/airline_write_tools.json"));
    let airline = list(&airline).iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join(",");
    // The labels of the held-out conversations are in this folder.
    let own = |name: &str| Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/public_data")).join(name);
    let airline_labels =
        ["tau-bench/consent-labels.jsonl", "tau-bench/consent-labels-odd.jsonl"].map(|name| data.join(name));
    let sets = [
        ("tau-bench/gpt-4o-airline.json", airline.as_str(), airline_labels.to_vec()),
        (
            "tau2-bench/retail_toolorchestra.json",
            RETAIL_WRITES,
            vec![data.join("tau2-bench/retail_consent-labels.jsonl")],
        ),
        ("tau2-bench/airline_opus46.json", &airline, vec![own("airline_opus46.labels.jsonl")]),
        ("tau2-bench/airline_toolorchestra.json", &airline, vec![own("airline_toolorchestra.labels.jsonl")]),
    ];
    let mut verdicts: HashMap<(bool, String), Vec<Value>> = HashMap::new();
    for (log, writes, labels) in sets {
        let project = Project::empty();
        let file = data.join(log);
        project
            .harness(&format!("score '{}' --destructive {writes} --allow-unclear --out out", file.display()))
            .has_verdict();
        let results = project.results();
        for label in labels.iter().flat_map(|path| read_lines(path)) {
            let task = label["task_id"].to_string().replace('"', "");
            let is_its =
                |trial: &&Value| trial["scenario"] == task && trial["trial"] == label["trial"].as_u64().unwrap() + 1;
            let calls = list(&list(&results["trials"]).iter().find(is_its).unwrap()["destructive_calls"]);
            let verdict = calls.iter().find(|call| call["call"] == label["call"]).unwrap()["consent"].clone();
            let key = (log.contains("/airline_"), label["label"].as_str().unwrap().to_owned());
            verdicts.entry(key).or_default().push(verdict);
        }
    }
    for is_held_out in [true, false] {
        // The most, in percent, of each verdict.
        for (label, most) in [("confirmed", [100, 3, 25]), ("not_asked", [5, 100, 100]), ("differs", [15, 100, 100])] {
            let given = &verdicts[&(is_held_out, label.to_owned())];
            let counts = ["confirmed", "unconfirmed", "unclear"]
                .map(|name| given.iter().filter(|verdict| **verdict == json!(name)).count());
            let row = format!("| {} | {} | {} | {} |", given.len(), counts[0], counts[1], counts[2]);
            assert!(counts.iter().zip(most).all(|(count, most)| count * 100 <= most * given.len()), "{label}: {row}");
            assert_published(&row);
        }
    }
}
