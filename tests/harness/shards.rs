//! `--shard` and `merge`.

use crate::diligent;
use crate::support::{Project, model};

#[test]
fn merged_shards_equal_one_run_byte_for_byte() {
    let project =
        Project::new("trials: 2\nthresholds: {pass_rate: 0.9}\nvariants: {other: {system: Hm}}").with_lookups(12);
    project
        .run(&model(|chat| if chat.last_word() == "A-3" { "No.".into() } else { diligent(chat) }), "--all-variants")
        .exits(0);
    project.harness("run --all-variants --out whole").exits(0);
    // So many that some are empty.
    let shards: Vec<String> = (1..=9).map(|index| format!("s{index}")).collect();
    for index in 1..=9 {
        project.harness(&format!("run --all-variants --shard {index}/9 --out s{index}")).has_verdict();
    }
    project.harness(&format!("merge {} --out merged", shards.join(" "))).exits(0);
    assert!(project.files("whole") == project.files("merged"));
}

#[test]
fn missing_repeated_and_mismatched_shards_are_refused() {
    let project = Project::new("").with_lookups(8);
    let server = model(diligent);
    for options in [
        "--shard 1/2 --out a",
        "--shard 2/2 --out b",
        "--shard 2/3 --out third",
        "--shard 2/2 --trials 2 --out more",
        "--out whole",
    ] {
        project.run(&server, options).exits(0);
    }
    let members = |out: &str| {
        project.json(&format!("{out}/results.json"))["trials"]
            .as_array()
            .unwrap()
            .iter()
            .map(|trial| trial["scenario"].to_string())
            .collect::<Vec<_>>()
    };
    project
        .write("aaa.yaml", "turns: [{user: A-1, expect: {calls: [get_order]}}]")
        .run(&server, "--shard 2/2 --out edited")
        .exits(0);
    assert!(members("b").iter().all(|scenario| members("edited").contains(scenario)), "a new scenario moves no other");
    for (runs, refusal) in [
        ("a", "missing shard: 2/2"),
        ("a b b", "given twice"),
        ("a third", "the other of 2"),
        ("a more", "different"),
        ("a edited", "different"),
        ("a whole", "not a shard"),
    ] {
        project.harness(&format!("merge {runs} --out merged")).exits(2).says(refusal);
    }
    assert!(!project.path("merged").exists());
    project.harness("run --shard 3/2").exits(2);
}

#[test]
fn a_shard_that_was_scored_again_by_other_rules_does_not_merge() {
    let project = Project::new("").with_lookups(6);
    let server = model(diligent);
    for index in 1..=2 {
        project.run(&server, &format!("--shard {index}/2 --out s{index}")).exits(0);
    }
    project.harness("score s1 --duplicates strict --out strict").exits(0);
    project.harness("merge strict s2 --out all").exits(2).says("do not belong together");
}
