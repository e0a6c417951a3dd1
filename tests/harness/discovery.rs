//! Nothing vanishes: every file and row is run, reported, or skipped by a stated rule.

use crate::support::{Project, scripted};

const SCENARIO: &str = "turns: [{user: Hi, expect: {calls: []}}]";

#[test]
fn every_file_has_a_fate_that_check_lists() {
    let project = Project::new("");
    project.write("a.yaml", SCENARIO).run(&scripted(&[]), "").exits(0);
    for name in ["own/b.yaml", "out/c.yaml", "recordings/d.yaml", ".drafts/e.yaml", "f.yaml.txt"] {
        project.write(name, SCENARIO);
    }
    project.write("own/_prompts/tone.md", "Be kind.").write("sub/harness.yaml", "");
    project.write("g.xlsx", "PK").harness("run").exits(2).says("g.xlsx was left out");
    project.write("g.csv", "id,user,calls\nh,Hi,none");
    let output = project.harness(
        "check --files --silence no-when-to-use,no-returns,no-example,no-parameter-description,uncovered-tool",
    );
    insta::assert_snapshot!(format!("{}{}", output.stderr, output.stdout));
    project.run(&scripted(&[]), "").exits(0).says("5 scenarios").says("export it after each edit");
}

#[test]
fn a_row_above_the_header_and_an_id_used_again_are_errors() {
    let project = Project::new("");
    let sheet = |text: &str| project.write("s.csv", text).harness("check");
    sheet("a,Hi,none\nid,user,calls\nb,Hi,none").exits(2).says("s.csv:1").says("stands above the header");
    sheet("Owner,Jane,QA team\nExported:,2026-01-01,\nid,user,calls\nb,Hi,none").exits(0);
    sheet("id,user,calls,confirms\na,Yes,,delete_order\nb,Hi,none,\na,Bye,none,").exits(2).says("s.csv:4");
    sheet("id,user,calls\na,Hi,none\nb,Hi,none\na,Bye,none").exits(2).says("was used on line 2");
    sheet("id,user,calls\na,Hi,none\n,,\na,Bye,none\nb,Hi,none").exits(0).says("2 scenarios");
}

#[test]
fn a_confounded_comparison_is_named_before_any_request() {
    let project = Project::new("variants: {big: {model: openai/big}, plain: {system: Be plain.}}");
    let server = scripted(&[]);
    project.write("a.yaml", format!("system: Be Dutch.\n{SCENARIO}"));
    project.run(&server, "--all-variants --model openai/x").exits(2).says("--model would run both on openai/x");
    assert_eq!(server.count(), 0);
    project.run(&server, "--variant big --model openai/x").exits(0);
    project.harness("run --variant default --variant plain --dry-run").exits(0).says("replaces the own `system` of a");
}
