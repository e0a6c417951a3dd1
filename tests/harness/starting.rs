//! `init`.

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
