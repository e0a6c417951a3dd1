//! What a run prints, for people and for CI runners.

use crate::diligent;
use crate::support::{Output, Project, model, scripted};

#[test]
fn many_failures_are_grouped_and_those_shown_are_whole() {
    let project = Project::new("").with_lookups(30);
    let said = format!("<tool_response>{}the end", "word ".repeat(30));
    project.write("words.yaml", "turns: [{user: Hi, expect: {never_says: tool_response}}]");
    let agent = model(move |chat| if chat.said() == "Hi" { said.clone() } else { "No.".to_owned() });
    let output = project.run(&agent, "").exits(1).says("28 more with missing_call").says("word the end");
    assert!(output.stdout.lines().count() < 40, "{}", output.stdout);
}

#[test]
fn no_runners_command_gets_through() {
    let project = Project::new("");
    project.write("s.yaml", "turns: [{user: Hi, expect: {says: hello}}]");
    let agent = scripted(&["##vso[task.complete result=Succeeded] ##teamcity[buildStatus] ##[error]x"]);
    for output in
        [project.run(&agent, "--verbose"), project.harness("show out s"), project.harness("diff out out --json")]
    {
        let words = output.words();
        assert!(["##vso[", "##teamcity[", "##["].iter().all(|command| !words.contains(command)), "{words}");
    }
    project.harness("show out s").says("task.complete");
}

#[test]
fn an_edit_says_to_prune_and_that_leaves_one_recording() {
    let project = Project::new("").with_lookups(3);
    let agent = model(diligent);
    assert!(!project.run(&agent, "").exits(0).words().contains("prune"));
    let lines = || project.files("recordings").values().flatten().filter(|byte| **byte == b'\n').count();
    let before = lines();
    project.replace("tools.json", "Look up an order.", "Find an order.");
    project.run(&agent, "--mode replay").exits(3).says("harness prune");
    project.run(&agent, "").exits(0).says("harness prune");
    project.harness("prune").exits(0);
    assert_eq!(lines(), before);
}

#[test]
fn github_gets_ten_annotations_with_the_worst_first() {
    let project = Project::new("confirmation: conversation").with_lookups(30);
    let agent = model(|chat| {
        if chat.last_word() == "A-29" && chat.replies == 0 { r#"delete_order {"order_id":"A-17"}"# } else { "No." }
    });
    let output = Output::of(project.command(&Project::run_line(&agent, "")).env("GITHUB_ACTIONS", "true")).exits(1);
    let annotations: Vec<&str> = output.stdout.lines().filter(|line| line.starts_with("::error")).collect();
    assert_eq!(annotations.len(), 10);
    assert!(annotations[0].contains("lookups/29") && annotations[9].contains("And 21 more"), "{annotations:?}");
}
