//! The Berkeley Function Calling Leaderboard's single-turn sets as scenarios.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::base::input::records::{self, Record};
use crate::base::input::{Problem, Problems};
use crate::base::support::files::{folder_of, shown, walk};
use crate::base::support::json::{has_type, items, text};
use crate::base::tools::Validator;

#[derive(Debug, thiserror::Error)]
enum Unconvertible {
    #[error("this is not a single-turn BFCL question")]
    OtherKind,
    #[error("`{id}` has no answer in {file}")]
    NoAnswer { id: String, file: String },
    #[error("the answer to `{id}` calls `{tool}`, which is not offered")]
    NotOffered { id: String, tool: String },
    #[error("the schema of `{tool}` is invalid: {cause}")]
    InvalidSchema { tool: String, cause: String },
}

pub struct Case {
    /// `simple_python`, `multiple`, `parallel` or `irrelevance`.
    pub set: String,
    pub scenario: Value,
    /// How the case's own answer breaks its own schema, in which case no agent can pass it.
    pub flaw: Option<String>,
    /// How one of several allowed values breaks the schema. We count that value as invalid, although BFCL accepts it.
    pub flawed_option: Option<String>,
}

/// `paths` are question files or folders of them. Answers are in `possible_answer/` beside each.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Case>, Problems> {
    let mut problems = Problems::default();
    let mut cases = Vec::new();
    for path in paths {
        let files = walk(path, &|_| false)
            .map_err(|error| Problem::new(error.to_string(), "give BFCL's data folder, or its question files"))?;
        for file in files.iter().filter(|file| {
            *file == path || file.extension().is_some_and(|ending| ending == "json" || ending == "jsonl")
        }) {
            read_set(file, &mut cases, &mut problems)?;
        }
    }
    if cases.is_empty() && problems.is_empty() {
        problems.push(Problem::new(
            "no BFCL case was found",
            "give BFCL's data folder, or files such as BFCL_v4_multiple.json",
        ));
    }
    problems.or(cases)
}

fn read_set(file: &Path, cases: &mut Vec<Case>, problems: &mut Problems) -> Result<(), Problem> {
    let answer_file = folder_of(file).join("possible_answer").join(file.file_name().unwrap_or_default());
    let mut answers: HashMap<String, Value> = HashMap::new();
    if answer_file.is_file() {
        records::each::<Problem>(&answer_file, &mut |Record { line, value, .. }| {
            let answer = value.map_err(|cause| {
                Problem::new(cause.to_string(), "restore BFCL's file").in_file(&answer_file).on_line(line)
            })?;
            answers.insert(text(&answer["id"]).to_owned(), answer["ground_truth"].clone());
            Ok(())
        })?;
    }
    let mut flawed = false;
    records::each::<Problem>(file, &mut |Record { line, value, .. }| {
        let converted: Result<Case, Box<dyn std::error::Error>> =
            value.map_err(Box::from).and_then(|question| Ok(convert(&question, &answers, &answer_file)?));
        match converted {
            Ok(case) => cases.push(case),
            // One message a file: a set of another kind fails on every line.
            Err(_) if flawed => {}
            Err(cause) => {
                flawed = true;
                problems.push(
                    Problem::new(
                        cause.to_string(),
                        "the simple_python, multiple, parallel and irrelevance sets are supported; name those files",
                    )
                    .in_file(file)
                    .on_line(line),
                );
            }
        }
        Ok(())
    })
}

fn convert(question: &Value, answers: &HashMap<String, Value>, answer_file: &Path) -> Result<Case, Unconvertible> {
    let id = text(&question["id"]);
    let set = id.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').trim_end_matches('_').to_owned();
    let messages = match items(&question["question"]) {
        [messages] if !set.is_empty() => messages,
        _ => return Err(Unconvertible::OtherKind),
    };
    let said_by = |role: &str| {
        items(messages)
            .iter()
            .filter(|message| message["role"] == role)
            .map(|message| text(&message["content"]))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let tool = |function: &Value| {
        let mut schema = json_schema(&function["parameters"]);
        // BFCL fails a call with a parameter that the function does not have.
        schema["additionalProperties"] = false.into();
        json!({"name": function["name"], "description": function["description"], "input_schema": schema})
    };
    let tools: Vec<Value> = items(&question["function"]).iter().map(tool).collect();
    let answer = match answers.get(id) {
        Some(answer) => items(answer),
        None if set.ends_with("irrelevance") => &[],
        None => return Err(Unconvertible::NoAnswer { id: id.to_owned(), file: shown(answer_file) }),
    };

    let mut calls = Vec::new();
    let mut flaw = None;
    let mut flawed_option = None;
    for (name, allowed) in answer.iter().filter_map(Value::as_object).flatten() {
        let schema = &tools
            .iter()
            .find(|tool| tool["name"] == *name)
            .ok_or_else(|| Unconvertible::NotOffered { id: id.to_owned(), tool: name.clone() })?["input_schema"];
        let validator = Validator::compile(schema)
            .map_err(|flaw| Unconvertible::InvalidSchema { tool: name.clone(), cause: flaw.cause })?;
        let (at_best, at_worst) = schema_breaks(allowed, &validator);
        flaw = flaw.or(at_best);
        flawed_option = flawed_option.or(at_worst);
        calls.push(json!({"tool": name, "args": fields_matcher(allowed, schema)}));
    }
    let mut expect = json!({"calls": calls});
    if !calls.is_empty() {
        expect["max_calls"] = json!({"*": calls.len()});
    }

    // What comes before the agent's last message is history.
    let spoken: Vec<&Value> = items(messages).iter().filter(|message| message["role"] != "system").collect();
    let last_user = spoken.iter().rposition(|message| message["role"] == "user").unwrap_or(0);
    let start =
        spoken[..last_user].iter().rposition(|message| message["role"] == "assistant").map_or(0, |last| last + 1);
    let words: Vec<&str> = spoken[start..]
        .iter()
        .filter(|message| message["role"] == "user")
        .map(|message| text(&message["content"]))
        .collect();
    let mut scenario =
        json!({"id": id, "tags": [set], "turns": [{"user": words.join("\n"), "expect": expect}], "tools": tools});
    if start > 0 {
        let entry =
            |message: &&Value| json!({if message["role"] == "user" { "user" } else { "agent" }: message["content"]});
        scenario["history"] =
            spoken[..start].iter().filter(|message| !text(&message["content"]).trim().is_empty()).map(entry).collect();
    }
    if spoken.last().is_some_and(|last| last["role"] != "user") {
        flaw = flaw.or(Some("it does not end in a message of the user".to_owned()));
    }
    if !said_by("system").is_empty() {
        scenario["system"] = said_by("system").into();
    }
    if flaw.is_some() {
        flawed_option = None;
    }
    Ok(Case { set, scenario, flawed_option, flaw })
}

/// BFCL writes Python's type names.
fn json_schema(written: &Value) -> Value {
    let convert = |(key, value): (&String, &Value)| {
        let value = match (key.as_str(), value) {
            ("optional", _) => return None,
            ("type", Value::String(name)) => {
                [("dict", "object"), ("float", "number"), ("tuple", "array"), ("any", "string")]
                    .iter()
                    .find(|(python, _)| python == name)
                    .map_or(name.as_str(), |(_, json)| json)
                    .into()
            }
            ("items", Value::Object(_)) => json_schema(value),
            ("properties", Value::Object(properties)) => {
                properties.iter().map(|(name, property)| (name.clone(), json_schema(property))).collect()
            }
            _ => value.clone(),
        };
        Some((key.clone(), value))
    };
    written.as_object().into_iter().flatten().filter_map(convert).collect()
}

/// `allowed` maps each field to its allowed values; `""` among them makes it optional.
fn fields_matcher(allowed: &Value, schema: &Value) -> Value {
    let declared = schema["properties"].as_object();
    let mut matcher: Map<String, Value> =
        declared.into_iter().flat_map(Map::keys).map(|name| (name.clone(), json!({"$absent": true}))).collect();
    for (name, options) in allowed.as_object().into_iter().flatten() {
        let property = &schema["properties"][name];
        if property.is_null() && declared.is_some() {
            continue;
        }
        let mut choices: Vec<Value> = items(options)
            .iter()
            .filter(|option| *option != "")
            .map(|option| value_matcher(option, property))
            .collect();
        let is_optional = choices.len() < items(options).len() || choices.is_empty();
        if is_optional {
            choices.push(json!({"$absent": true}));
        }
        // The argument is required, so omitting it must not match through its default.
        let wanted = match &choices[..] {
            _ if !is_optional && property.get("default").is_some() => json!({"$absent": false, "$one_of": choices}),
            [only] => only.clone(),
            _ => json!({"$one_of": choices}),
        };
        matcher.insert(name.clone(), wanted);
    }
    matcher.into()
}

fn value_matcher(allowed: &Value, schema: &Value) -> Value {
    match allowed {
        Value::String(_) => json!({"$like": allowed}),
        _ if schema["type"].as_str().is_some_and(|name| !has_type(allowed, name)) => {
            json!({"$exact": first_choice(allowed)})
        }
        Value::Object(_) => fields_matcher(allowed, schema),
        Value::Array(list) => list.iter().map(|item| value_matcher(item, &schema["items"])).collect(),
        scalar => scalar.clone(),
    }
}

fn first_choice(allowed: &Value) -> Value {
    match allowed {
        Value::Object(fields) => fields
            .iter()
            .filter_map(|(name, options)| {
                Some((name.clone(), first_choice(items(options).iter().find(|option| *option != "")?)))
            })
            .collect(),
        Value::Array(list) => list.iter().map(first_choice).collect(),
        scalar => scalar.clone(),
    }
}

/// The first schema violation with the best-fitting allowed values, and the first with any other allowed value.
fn schema_breaks(allowed: &Value, validator: &Validator) -> (Option<String>, Option<String>) {
    let with = |call: &Value, name: &String, option: &Value| {
        let mut fields = call.as_object().cloned().unwrap_or_default();
        if option == "" {
            fields.shift_remove(name);
        } else {
            fields.insert(name.clone(), first_choice(option));
        }
        Value::from(fields)
    };
    let parameters = || allowed.as_object().into_iter().flatten();
    let best = parameters().fold(first_choice(allowed), |best, (name, options)| {
        let candidates = items(options).iter().map(|option| with(&best, name, option));
        candidates.min_by_key(|candidate| validator.problems(candidate).len()).unwrap_or(best)
    });
    let first_problem = |call: &Value| validator.problems(call).into_iter().next();
    let mut others =
        parameters().flat_map(|(name, options)| items(options).iter().map(|option| with(&best, name, option)));
    (first_problem(&best), others.find_map(|call| first_problem(&call)))
}
