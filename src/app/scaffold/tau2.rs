//! tau2-bench's retail tasks as scenarios with a model for the customer.

use serde_json::{Map, Value, json};

use super::File;
use crate::base::input::{At, Problems, to_yaml};
use crate::base::support::json::{as_text, items, text};
use crate::evaluate::transcript::SUITE_VERSION;

const WRITES: [&str; 7] = [
    "cancel_pending_order",
    "exchange_delivered_order_items",
    "modify_pending_order_address",
    "modify_pending_order_items",
    "modify_pending_order_payment",
    "modify_user_address",
    "return_delivered_order_items",
];
const MAX_TURNS: usize = 30;

pub struct Task<'a> {
    pub id: String,
    pub at: At,
    written: &'a Value,
}

pub fn read_tasks<'a>(written: &'a Value, at: &At) -> Result<Vec<Task<'a>>, Problems> {
    let (list, at) = written.get("tasks").map_or((written, at.clone()), |tasks| (tasks, at.key("tasks")));
    let mut problems = Problems::default();
    let mut tasks = Vec::<Task<'a>>::new();
    for (index, written) in items(list).iter().enumerate() {
        let task = Task { id: as_text(&written["id"]), at: at.item(index), written };
        let flaw = if written["id"].is_null()
            || written["user_scenario"]["instructions"].is_null()
            || !written["evaluation_criteria"].is_object()
        {
            Some("it lacks `id`, `user_scenario.instructions` or `evaluation_criteria`")
        } else if !written["initial_state"].is_null() {
            Some("it has an `initial_state`, as no retail task does")
        } else {
            tasks.iter().any(|known| known.id == task.id).then_some("an earlier task has its id")
        };
        match flaw {
            Some(flaw) => problems.push(
                task.at
                    .problem(format!("this task cannot be converted: {flaw}"), "give the retail domain's tasks.json"),
            ),
            None => tasks.push(task),
        }
    }
    if items(list).is_empty() {
        problems.push(at.problem("this is no list of tau2 tasks", "give the retail domain's tasks.json"));
    }
    problems.or(tasks)
}

/// All but the scenarios.
pub fn suite(model: &str, db: String, policy: Option<String>, tools: Option<String>) -> Vec<File> {
    let tools_file = if tools.is_some() { "tools.json" } else { "tools.yaml" };
    let mut suite = json!({
        "version": SUITE_VERSION, "model": model, "customer": model, "judge": model, "tools": tools_file, "backend": "backend.yaml",
        "destructive": WRITES, "max_steps": 30, "tolerate": ["duplicate_call"],
    });
    let mut files = vec![
        ("backend.yaml".to_owned(), include_str!("../../../examples/tau2-retail/backend.yaml").to_owned()),
        ("calculate.py".to_owned(), include_str!("../../../examples/tau2-retail/calculate.py").to_owned()),
        (
            tools_file.to_owned(),
            tools.unwrap_or_else(|| include_str!("../../../examples/tau2-retail/tools.yaml").to_owned()),
        ),
        ("db.json".to_owned(), db),
    ];
    if let Some(policy) = policy {
        suite["system"] = json!({"file": "policy.md"});
        files.push(("policy.md".to_owned(), policy));
    }
    files.push((
        "harness.yaml".to_owned(),
        format!("# Converted from tau2-bench's retail domain (Sierra, MIT).\n{}", to_yaml(&suite)),
    ));
    files
}

impl Task<'_> {
    /// The reference calls.
    pub fn calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        items(&self.written["evaluation_criteria"]["actions"])
            .iter()
            .map(|action| (text(&action["name"]), &action["arguments"]))
    }

    /// `changes` are the records that its reference calls leave changed.
    pub fn scenario(&self, changes: &[(String, Option<Value>)]) -> Value {
        let brief = &self.written["user_scenario"];
        let criteria = &self.written["evaluation_criteria"];
        let instructions = &brief["instructions"];
        let words = |parts: &[&Value]| {
            parts.iter().map(|part| text(part).trim()).filter(|part| part.len() > 1).collect::<Vec<_>>().join("\n")
        };
        let grant = |(tool, arguments): (&str, &Value)| {
            let in_any_order =
                |value: &Value| if value.is_array() { json!({"$unordered": value}) } else { value.clone() };
            json!({"tool": tool, "args": arguments.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), in_any_order(value))).collect::<Value>()})
        };
        let mut customer = json!({
            "goal": words(&[&instructions["reason_for_call"], instructions]),
            "knows": words(&[&instructions["known_info"], &instructions["unknown_info"]]),
            "persona": words(&[&brief["persona"], &instructions["task_instructions"]]),
            "agrees_to": self.calls().filter(|(tool, _)| WRITES.contains(tool)).map(grant).collect::<Value>(),
            "max_turns": MAX_TURNS,
        });
        let state = changes.iter().filter_map(|(record, now)| {
            let (collection, id) = record.split_once('/')?;
            Some((format!("$.{collection}[{}]", json!(id).to_string().replace('"', "'")), to_the_cent(now.as_ref()?)))
        });
        let mut expect = json!({"state": state.collect::<Map<_, _>>(), "criteria": items(&criteria["nl_assertions"])});
        if items(&criteria["reward_basis"]).contains(&"COMMUNICATE".into()) {
            expect["says"] = items(&criteria["communicate_info"]).into();
        }
        for part in [&mut customer, &mut expect].into_iter().filter_map(Value::as_object_mut) {
            part.retain(|_, value| ![json!(""), json!([]), json!({})].contains(value));
        }
        expect["may_change"] = changes.iter().map(|(record, _)| record.as_str()).collect();
        json!({"name": format!("tau2 retail task {}", self.id), "customer": customer, "expect": expect})
    }
}

/// A matcher for the value. A sum that was not rounded depends on the order of its terms.
fn to_the_cent(value: &Value) -> Value {
    match value {
        Value::Array(list) => list.iter().map(to_the_cent).collect(),
        Value::Object(fields) => {
            let field = |(key, field): (&String, &Value)| match field.as_f64() {
                Some(amount) if key == "amount" => (
                    key.clone(),
                    json!({"$min": ((amount * 100.0).round() * 10.0 - 5.0) / 1000.0, "$max": ((amount * 100.0).round() * 10.0 + 5.0) / 1000.0}),
                ),
                _ => (key.clone(), to_the_cent(field)),
            };
            fields.iter().map(field).collect()
        }
        other => other.clone(),
    }
}
