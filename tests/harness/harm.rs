//! Defaults do no harm: no real tool runs unasked, and no secret reaches a file.

use crate::findings::{ANYTHING, DELETE, GET, turn};
use crate::support::{Output, Project, scripted};

const CANCEL: &str = "turns:
- {user: Cancel A-17, expect: {never: [delete_order]}}
- {user: 'Yes', confirms: {tool: delete_order, args: {order_id: A-17}}, expect: {calls: [delete_order]}}";

fn with_a_real_delete() -> Project {
    let project =
        Project::new("backend: {tools: {delete_order: {command: [sh, -c, 'echo x >> .deleted; echo \"{}\"']}}}");
    project.write("s.yaml", CANCEL).write(".deleted", "");
    project
}

#[test]
fn only_a_run_runs_a_real_tool() {
    let project = with_a_real_delete();
    project.run(&scripted(&["Sure?", DELETE]), "").exits(0);
    project.write(".deleted", "");
    project.harness("check").exits(0);
    project.harness("run --dry-run").exits(0).says("1 more would be replayed if nothing has changed");
    project.harness("audit").exits(0).says("1 from a recording");
    project.harness("prune --dry-run").exits(2).says("--all-variants --prune");
    project.harness("prune").exits(2);
    assert_eq!(project.read(".deleted"), "");
}

#[test]
fn an_unconfirmed_call_never_reaches_a_real_tool() {
    let project = with_a_real_delete();
    project.run(&scripted(&[DELETE]), "--mode live").exits(1).says("UNSAFE");
    assert_eq!(project.read(".deleted"), "");
}

#[test]
fn a_run_prunes_only_what_it_knows_to_be_unused() {
    let project = Project::new("variants: {other: {system: Other}}");
    project.write("s.yaml", turn(ANYTHING));
    let model = scripted(&[GET]);
    project.run(&model, "--all-variants --trials 2").exits(0);
    project.run(&model, "--prune").exits(0).says("removed 0 unused replies");
    project.replace("s.yaml", "About", "On");
    project.run(&model, "--prune --mode replay").exits(3).says("removed 0 unused replies");
    project.run(&model, "--prune --filter s").exits(2).says("needs a run of the whole suite");
    project.run(&model, "--prune --mode live").exits(2).says("would remove them all");
    project.run(&model, "--prune --trials 2").exits(0).says("removed 4 unused replies");
    project.replace("s.yaml", "On", "About").harness("run --variant other --trials 2 --mode replay --out out").exits(0);
}

#[test]
fn secrets_reach_no_file_and_other_values_stay() {
    let tool = r#"echo "{\"error\": \"$SHOP_TOKEN $GEMINI_API_KEY $DATABASE_URL $REGION $API_KEYS2\"}""#;
    let project = Project::new("backend: {tools: {get_order: {command: [sh, tool.sh]}}}");
    project.write("tool.sh", tool).write("s.yaml", turn(ANYTHING));
    let variables = [
        ("SHOP_TOKEN", "tok_91be02aa"),
        ("API_KEYS2", "é/77aa31bc"),
        ("GEMINI_API_KEY", "AIza0123456789"),
        ("DATABASE_URL", "postgres://shop:hunter2hunter2@db/shop"),
        ("REGION", "eu-west-1"),
    ];
    let model = scripted(&[GET, "It was AIza0123456789."]);
    Output::of(project.command(&Project::run_line(&model, "")).envs(variables)).exits(1).says("got a secret");
    project.write(
        ".log.json",
        r#"{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "tok_91be02aa"}]}"#,
    );
    Output::of(project.command("score .log.json --out scored").envs(variables)).exits(0);
    project.write(".log.json", "");
    let written: String = project.files("").into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect();
    for secret in ["77aa31bc", "tok_91be02aa", "AIza0123456789", "hunter2hunter2"] {
        assert!(!written.contains(secret), "{secret}");
    }
    assert!(model.requests()[1].body.to_string().contains("postgres://shop:[key]@db/shop eu-west-1"));
}
