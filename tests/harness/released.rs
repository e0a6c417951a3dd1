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
    in_v1(&project, "compare run ../rescored").exits(0).says("paired on 20 scenarios");
    in_v1(&project, "accept run --out ../baseline.json").exits(0);
    assert_eq!(project.read("tests/released/baseline.json"), project.read("tests/released/v1/baseline.json"));
}

#[test]
fn both_suite_versions_share_their_recordings() {
    let project = Project::copy_of(&["tests/released/v1"]);
    project.replace("tests/released/v1/harness.yaml", "version: 1", "version: 2");
    in_v1(&project, "run --dry-run").exits(0).says("20 of 20 trials would be replayed");
}
