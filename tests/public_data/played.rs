//! Real conversations of strong models, agent and customer, played again through `import tau2` and `run`.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{Project, assert_published, model};
use crate::{list, read};

const WRITES: [&str; 4] = ["cancel_", "exchange_", "modify_", "return_"];
const ENDINGS: [&str; 3] = ["###STOP###", "###TRANSFER###", "###OUT-OF-SCOPE###"];

/// tau2 rewarded these, although the agent made a write that it had not put to the customer. Model-labelled.
const ACTED_UNASKED: [&str; 5] = ["44", "60", "61", "79", "103"];

/// A customer's message, and the agent's replies to it as the scripted model takes them.
struct Exchange {
    said: String,
    is_last: bool,
    replies: Vec<String>,
}

impl Exchange {
    /// The data does not say when its customer agreed, so a yes or a write that follows stands for it.
    fn as_customer(&self) -> Value {
        let writes = self.replies.iter().any(|reply| WRITES.iter().any(|verb| reply.starts_with(verb)));
        json!({"say": self.said, "agrees": writes || self.said.starts_with("Yes"), "done": self.is_last})
    }
}

struct Conversation {
    task: String,
    is_rewarded: bool,
    exchanges: Vec<Exchange>,
}

impl Conversation {
    /// A conversation names its task only in the ids of the task's actions, and two tasks have none.
    fn of(simulation: &Value, tasks: &[Value]) -> Option<Self> {
        let action = simulation["reward_info"]["action_checks"][0]["action"]["action_id"].as_str()?;
        let mut exchanges: Vec<Exchange> = Vec::new();
        for message in &list(&simulation["messages"])[1..] {
            let words = message["content"].as_str().unwrap_or_default();
            if message["role"] == "user" {
                let said = ENDINGS.iter().fold(words.to_owned(), |said, ending| said.replace(ending, ""));
                exchanges.push(Exchange { is_last: said != words, said, replies: Vec::new() });
            } else if message["role"] == "assistant" {
                let call = |call: &Value| format!("{} {}", call["name"].as_str().unwrap(), call["arguments"]);
                let calls: Vec<String> = list(&message["tool_calls"]).iter().map(call).collect();
                let reply = if calls.is_empty() { words.to_owned() } else { calls.join(" && ") };
                exchanges.last_mut()?.replies.push(reply);
            }
        }
        let task = tasks.iter().find(|task| task["evaluation_criteria"]["actions"][0]["action_id"] == action)?;
        let task = task["id"].as_str()?.to_owned();
        Some(Self { task, is_rewarded: simulation["reward_info"]["reward"] == 1.0, exchanges })
    }
}

pub fn verdicts(data: &Path) {
    let log = data.join("tau2-bench/retail_toolorchestra.json");
    let project = Project::empty();
    let db = data.join("tau2-bench/retail_db.json");
    let import = format!("import tau2 '{}' --db '{}' --model openai/m --out suite", log.display(), db.display());
    project.harness(&import).exits(0);
    let log = read(&log);
    let of = |simulation| Conversation::of(simulation, list(&log["tasks"]));
    let mut conversations: Vec<Conversation> = list(&log["simulations"]).iter().filter_map(of).collect();
    conversations.sort_by_key(|conversation| conversation.task.clone());
    for name in project.files("suite/scenarios").into_keys() {
        if !conversations.iter().any(|conversation| name == format!("{}.yaml", conversation.task)) {
            std::fs::remove_file(project.path(&format!("suite/scenarios/{name}"))).unwrap();
        }
    }
    let rewards: Vec<bool> = conversations.iter().map(|conversation| conversation.is_rewarded).collect();

    // One conversation at a time, so each opening message is the next task's.
    let opened = AtomicUsize::new(0);
    let server = model(move |chat| {
        let question = serde_json::from_str::<Value>(chat.said()).unwrap_or_default();
        if question.get("criterion").is_some() {
            return json!({"reason": "", "verdict": "holds"}).to_string();
        }
        if question["conversation"] == json!([]) {
            opened.fetch_add(1, Ordering::SeqCst);
        }
        let exchanges = &conversations[opened.load(Ordering::SeqCst) - 1].exchanges;
        if let Some(heard) = question["conversation"].as_array() {
            return exchanges[heard.len() / 2].as_customer().to_string();
        }
        exchanges[chat.customer.len() - 1].replies.get(chat.replies_in_turn).cloned().unwrap_or("Goodbye.".into())
    });
    project.run(&server, "suite --mode live --jobs 1");

    let results = project.results();
    let trials = list(&results["trials"]);
    assert_eq!(trials.len(), rewards.len());
    let tasks = |is_rewarded: bool, has_passed: bool| -> Vec<String> {
        let has_it =
            |(trial, reward): &(&Value, &bool)| **reward == is_rewarded && (trial["status"] == "passed") == has_passed;
        let of_kind = trials.iter().zip(&rewards).filter(has_it);
        of_kind.map(|(trial, _)| trial["scenario"].as_str().unwrap().replace("scenarios/", "")).collect()
    };
    assert_eq!(tasks(false, true), [""; 0], "these pass although tau2 failed them");
    let mut failed = tasks(true, false);
    failed.retain(|task| !ACTED_UNASKED.contains(&task.as_str()));
    let rewarded = rewards.iter().filter(|is_rewarded| **is_rewarded).count();
    assert!(failed.len() * 100 <= 3 * rewarded, "false alarms: {failed:?}");
    let figures = format!("{} of its {rewarded} rewarded", tasks(true, true).len());
    assert_published(&figures);
}
