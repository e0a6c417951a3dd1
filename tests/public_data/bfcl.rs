//! Every BFCL case, answered with its own answer and with three spoiled ones.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Chat, Project, model};
use crate::{list, read_lines};

/// One allowed value for each field. An optional field is given only if the function demands it.
fn choose(allowed: &Value, schema: &Value) -> Value {
    match allowed {
        Value::Object(fields) => {
            let is_given = |(name, options): &(&String, &Value)| {
                !list(options).contains(&json!("")) || list(&schema["required"]).contains(&json!(name))
            };
            let field = |(name, options): (&String, &Value)| {
                let schema = &schema["properties"][name];
                let options = || list(options).iter().filter(|option| *option != "");
                Some((
                    name.clone(),
                    choose(
                        options().find(|option| list(&schema["enum"]).contains(option)).or(options().next())?,
                        schema,
                    ),
                ))
            };
            fields.iter().filter(is_given).filter_map(field).collect()
        }
        Value::Array(items) => items.iter().map(|item| choose(item, &schema["items"])).collect(),
        scalar => scalar.clone(),
    }
}

fn spoil(value: &mut Value) {
    match value {
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(number) => *value = json!(number.as_f64().unwrap() * 2.0 + 977.0),
        Value::Array(items) if !items.is_empty() => spoil(&mut items[0]),
        Value::Object(fields) if !fields.is_empty() => spoil(fields.values_mut().next().unwrap()),
        _ => *value = json!("zzz"),
    }
}

/// A question with the functions that it offers, which together tell the cases apart.
fn key<'a>(question: &str, functions: impl Iterator<Item = &'a Value>) -> String {
    functions.fold(question.to_owned(), |key, function| {
        key + &function["description"].to_string() + &function["parameters"]["required"].to_string()
    })
}

pub fn answers(data: &Path) {
    let project = Project::empty();
    let imported = project
        .harness(&format!("import bfcl '{}' --out suite --model openai/m", data.join("bfcl").display()))
        .exits(0)
        .says("1040 scenarios");
    let mut answers: HashMap<String, Vec<(usize, Value, Value)>> = HashMap::new();
    for set in ["simple_python", "multiple", "parallel"] {
        let file = format!("BFCL_v4_{set}.json");
        for (question, answer) in read_lines(&data.join("bfcl").join(&file))
            .iter()
            .zip(read_lines(&data.join("bfcl/possible_answer").join(&file)))
        {
            let functions = list(&question["function"]);
            let call = |(name, allowed): (&String, &Value)| {
                let position = functions.iter().position(|function| function["name"] == *name).unwrap();
                (position, choose(allowed, &functions[position]["parameters"]), allowed.clone())
            };
            let calls =
                list(&answer["ground_truth"]).iter().flat_map(|call| call.as_object().unwrap()).map(call).collect();
            answers.insert(key(question["question"][0][0]["content"].as_str().unwrap(), functions.iter()), calls);
        }
    }
    let with_status = |mistake: &'static str, status: &str| -> BTreeSet<String> {
        let answers = answers.clone();
        let server = model(move |chat: &Chat| {
            let function = |position: usize| &chat.body["tools"][position]["function"];
            let known = answers.get(&key(chat.said(), list(&chat.body["tools"]).iter().map(|tool| &tool["function"])));
            let name = |position: usize| function(position)["name"].as_str().unwrap().to_owned();
            let mut calls: Vec<_> = known
                .into_iter()
                .flatten()
                .rev()
                .map(|(position, args, allowed)| (name(*position), args.clone(), allowed))
                .collect();
            let Some((called, args, allowed)) = calls.first_mut().filter(|_| chat.replies == 0) else {
                return if chat.replies == 0 && !mistake.is_empty() {
                    format!("{} {{}}", name(0))
                } else {
                    "Done.".into()
                };
            };
            let needed =
                args.as_object().unwrap().keys().find(|name| !list(&allowed[*name]).contains(&json!(""))).cloned();
            match (mistake, needed) {
                ("", _) => {}
                ("value", Some(needed)) => spoil(&mut args[needed]),
                ("dropped", Some(needed)) => drop(args.as_object_mut().unwrap().shift_remove(&needed)),
                _ => {
                    *called = (0..list(&chat.body["tools"]).len())
                        .map(name)
                        .find(|other| other != called)
                        .unwrap_or("other".into())
                }
            }
            calls.iter().map(|(name, args, _)| format!("{name} {args}")).collect::<Vec<_>>().join(" && ")
        });
        project.run(&server, "suite --mode live").exits(i32::from(!mistake.is_empty()));
        let trials = project.column("scenario").into_iter().zip(project.column("status"));
        trials
            .filter(|(_, ended)| ended == status)
            .map(|(id, _)| id.as_str().unwrap().rsplit('/').next().unwrap().to_owned())
            .collect()
    };
    assert!(!imported.stdout.contains("No agent can pass"), "every case has an answer that fits its schema");
    assert_eq!(with_status("", "passed").len(), 1040);
    for mistake in ["name", "value", "dropped"] {
        assert_eq!(with_status(mistake, "passed"), BTreeSet::new(), "a wrong {mistake}");
    }
}
