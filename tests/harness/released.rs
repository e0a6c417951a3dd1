//! What earlier releases stored still opens whole. The files under tests/released are never regenerated.

use crate::support::{Output, Project};

fn in_v1(project: &Project, line: &str) -> Output {
    Output::of(project.command(line).current_dir(project.path("tests/released/v1")))
}

#[test]
fn a_version_1_suite_replays_green_against_its_baseline_and_behaves_as_its_stored_run() {
    let project = Project::copy_of(&["tests/released/v1"]);
    let recordings = project.files("tests/released/v1/recordings");
    in_v1(&project, "run --mode replay --out ../now").exits(0).says("12/20").says("8 known failures");
    in_v1(&project, "diff run ../now").exits(0).says("20 the same");
    in_v1(&project, "run --baseline run --out ../again").exits(0).says("no request sent");
    in_v1(&project, "run --variant no-gate --mode replay --out ../no-gate").exits(1).says("without consent");
    in_v1(&project, "prune --dry-run").exits(0).says("would remove 0 unused replies");
    assert!(recordings == project.files("tests/released/v1/recordings"));
}

#[test]
fn a_version_1_run_can_be_shown_reported_rescored_and_accepted() {
    let project = Project::copy_of(&["tests/released/v1"]);
    in_v1(&project, "show run cancel/declined").exits(0).says("wrong_reply");
    in_v1(&project, "report run").exits(0);
    in_v1(&project, "score run --out ../rescored").exits(0).says("12/20");
    in_v1(&project, "compare run ../rescored").exits(0).says("compared on 20 scenarios");
    in_v1(&project, "accept run --out ../baseline.json").exits(0);
    assert_eq!(project.read("tests/released/baseline.json"), project.read("tests/released/v1/baseline.json"));
}

#[test]
fn both_suite_versions_share_their_recordings() {
    let project = Project::copy_of(&["tests/released/v1"]);
    project.replace("tests/released/v1/harness.yaml", "version: 1", "version: 2");
    in_v1(&project, "run --dry-run").exits(0).says("20 of 20 trials would be replayed");
}

/// A copy of a released folder, and a way to run the binary in it.
fn released(folder: &str) -> impl Fn(&str) -> Output {
    let folder = format!("tests/released/{folder}");
    let project = Project::copy_of(&[&folder]);
    move |line| Output::of(project.command(line).current_dir(project.path(&folder)))
}

#[test]
fn a_judges_verdict_of_the_first_release_replays() {
    let line = "score log.jsonl --tools tools.json --destructive delete_order --judge openai/j --mode replay --out out";
    released("v1-judge")(line).exits(1).says("The customer did not answer the question");
}

#[test]
fn a_version_2_suite_replays_its_judge_and_customer_and_opens_its_run() {
    let harness = released("v2/judged");
    harness("run --all-variants --mode replay --baseline baseline.json --out now").exits(0).says("3 failures known");
    harness("diff run:default now:default").exits(0).says("3 the same");
    harness("show run scenarios/shipped").exits(0).says("criterion_failed");
    harness("report run").exits(0);
    harness("score run --out rescored").exits(1).says("2/3");
}

#[cfg(unix)]
#[test]
fn recordings_of_an_own_agent_replay_on_each_api() {
    released("v2/agents")("run --all-variants --mode replay --out now").exits(0).says("no request sent");
}

#[cfg(all(unix, feature = "mcp"))]
#[test]
fn recordings_of_an_mcp_backend_replay() {
    released("v2/mcp")("run --mode replay --out now").exits(0).says("no request sent");
}
