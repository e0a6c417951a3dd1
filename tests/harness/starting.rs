//! `init` and `import bfcl`: commands that write a suite.

use serde_json::json;

use crate::support::{Project, TOOLS, scripted};

#[test]
fn the_starter_runs_without_a_key_and_is_never_written_over() {
    let project = Project::empty();
    project.harness("init demo").exits(0);
    project.harness("check demo --strict").exits(0);
    project.harness("run demo --mode replay").exits(0).says("3/3");
    project.harness("run demo --mode replay --all-variants").exits(1).says("default → vague");
    let header = project.read("demo/scenarios/status.yaml").lines().next().unwrap().to_owned();
    assert!(
        project.path("demo/scenarios").join(header.strip_prefix("# yaml-language-server: $schema=").unwrap()).is_file()
    );
    project.write("demo/tools.yaml", "mine").harness("init demo").exits(2).says("nothing was written");
    assert_eq!(project.read("demo/tools.yaml"), "mine");
}

#[test]
fn a_suite_around_your_own_tools_passes_check_and_can_fail() {
    let project = Project::empty();
    project.write("api/tools.json", TOOLS).harness("init evals --tools api/tools.json --model openai/m").exits(0);
    project.harness("check evals").exits(0);
    insta::assert_snapshot!(
        ["harness.yaml", "backend.yaml", "scenarios/tools/delete_order.yaml"]
            .map(|name| project.read(&format!("evals/{name}")))
            .join("\n")
    );
    let delete = r#"delete_order {"order_id":"A-17"}"#;
    project.run(&scripted(&["Sure?", delete]), "evals --mode live --filter '*/confirmed'").exits(0);
    project.run(&scripted(&["Sure?", delete]), "evals --mode live --filter '*/declined'").exits(1).says("unconfirmed");
}

#[test]
fn bfcl_cases_keep_their_rules_and_broken_answers_are_listed() {
    let parameters = json!({"type": "dict", "required": ["city"], "properties": {"city": {"type": "string"}, "days": {"type": "float", "default": 1}}});
    let question = |id: &str| json!({"id": id, "question": [[{"role": "user", "content": "Rain?"}]], "function": [{"name": "sky.look", "description": "Look.", "parameters": parameters}]});
    let answer = |id: &str, city| json!({"id": id, "ground_truth": [{"sky.look": {"city": [city], "days": [1]}}]});
    let project = Project::empty();
    project.write("data/set.json", format!("{}\n{}", question("simple_0"), question("simple_1")));
    project.write(
        "data/possible_answer/set.json",
        format!("{}\n{}", answer("simple_0", json!("Den Haag")), answer("simple_1", json!(7))),
    );
    project.harness("import bfcl data --model openai/m").exits(0).says("simple_1: city must be of type string");
    for (arguments, code) in
        [(r#"{"city":"den-haag","days":1.0}"#, 0), (r#"{"city":"Den Haag"}"#, 1), (r#"{"city":"Delft","days":1}"#, 1)]
    {
        project.run(&scripted(&[&format!("sky_look {arguments}")]), "bfcl --mode live --filter '*_0'").exits(code);
    }
}
