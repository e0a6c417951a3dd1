//! A real MCP server as the backend.

use serde_json::json;

use crate::support::{Output, Project, model, scripted};

const SERVER: &str = include_str!("../support/mcp_server.py");

fn project(server: &str, settings: &str, scenario: &str) -> Project {
    let project = Project::empty();
    let backend = format!("backend: {{mcp: {{command: [python3, server.py, '{{{{ scratch }}}}'], {server}}}}}");
    project.write("server.py", SERVER).write("harness.yaml", format!("model: openai/m\n{backend}\n{settings}"));
    project.write("scenarios/a.yaml", scenario);
    project
}

fn results(project: &Project) -> Vec<String> {
    project.calls().iter().map(|call| call["result"].as_str().unwrap().split('|').next().unwrap().to_owned()).collect()
}

#[test]
fn a_replay_notices_a_changed_server_but_not_what_is_masked() {
    let project = project("", "", "turns: [{user: Hi, expect: {calls: [notes]}}]");
    project.run(&scripted(&["notes {}"]), "").exits(0);
    project.harness("run --mode replay --out out").exits(3).says("the server's result of `notes` changed");
    project.replace("harness.yaml", "'], ", r"'], mask: '\d{19}'");
    project.harness("run --mode replay --out out").exits(0);
    project.replace("server.py", "else ''", "else 'Traceback'");
    project.harness("run --mode replay --out out").exits(3).says("Traceback");
    project.write("server.py", "raise SystemExit('gone')").harness("run --mode replay --out out").exits(2).says("gone");
}

#[test]
fn each_trial_has_a_fresh_server_and_a_recorded_one_is_not_started() {
    let project = project(
        "files: seed, recorded: true",
        "trials: 3",
        "turns: [{user: Hi, expect: {calls: [note], allow: [notes]}}]",
    );
    project.write("seed/notes.txt", "a");
    let agent = scripted(&["notes {}", r#"note {"text":""}"#, r#"note {"text":"b"}"#, "notes {}"]);
    project.run(&agent, "").exits(0);
    assert_eq!(results(&project), ["a", "A note needs text.", "ab", "ab"]);
    assert_eq!(project.calls()[1]["outcome"], "rejected");
    assert!(project.transcripts().iter().all(|trial| trial.to_string().contains("\"ab|/scratch/notes.txt|")));

    let recorded = project.files("recordings");
    let first = project.calls();
    project.write("server.py", "raise SystemExit('gone')");
    project.run(&agent, "--mode replay").exits(0).says("no request sent");
    assert_eq!(project.calls(), first);
    project.harness("prune").exits(0).says("removed 0");
    project.harness("audit").exits(0).says("1 from a recording");
    assert_eq!(project.files("recordings"), recorded);
    project.run(&agent, "").exits(2).says("its stderr ends: gone").says("--mode replay needs no server");
}

#[test]
fn a_server_catches_up_on_recorded_calls_unless_its_ids_are_gone() {
    let project = project("recorded: true", "destructive: []", "turns: [{user: Hi, expect: {max_calls: {'*': 9}}}]");
    let agent = model(|chat| match (chat.said(), chat.results.last()) {
        ("Hi", None) => r#"note {"text":"a"} && ticket {}"#.to_owned(),
        ("More", None) => "notes {}".to_owned(),
        ("Use it", None) => {
            format!(r#"note {{"text":"{}"}}"#, &chat.body["messages"][3]["content"].as_str().unwrap()[7..])
        }
        _ => "Done.".to_owned(),
    });
    project.run(&agent, "").exits(0);
    project.replace("scenarios/a.yaml", "}}}]", "}}}, {user: More}]").run(&agent, "").exits(0);
    assert_eq!(results(&project)[2], "a");
    project.replace("scenarios/a.yaml", "More", "Use it").run(&agent, "").exits(3).says("--mode record");
    project.run(&agent, "--mode record").exits(0);
}

#[test]
fn instructions_new_tools_links_and_structured_content_reach_the_model() {
    for server in ["mask: '\\d{19}'", "recorded: true"] {
        let scenario = "turns: [{user: Hi, confirms: purge_notes, expect: {calls: [notes, purge_notes, {tool: ticket, outcome: any}]}}]";
        let project = project(server, "destructive: [purge_notes]", scenario);
        project.replace("harness.yaml", "'], ", "', changes], ");
        let agent = scripted(&["notes {}", "purge_notes {}", "ticket {}"]);
        project.run(&agent, "").exits(0);
        let sent: Vec<String> = agent.requests().iter().map(|request| request.body.to_string()).collect();
        assert!(
            sent[0].contains("Read the notes first.")
                && !sent[0].contains("purge_notes")
                && sent[1].contains("purge_notes")
        );
        project.harness("run --mode replay --out out").exits(0);
        assert_eq!(project.calls()[2]["result"], "[resource_link Ticket  file:///t]\n{\"success\":false}");
        project
            .replace("harness.yaml", "[purge_notes]", "[purge_notes, burn]")
            .run(&agent, "")
            .exits(3)
            .says("checks on burn");
    }
}

#[test]
fn faults_and_the_gate_come_before_the_server() {
    let scenario = "faults: [{tool: notes, kind: timeout, times: 1}]\nturns: [{user: Hi, expect: {calls: [notes], allow: [note]}}]";
    let project = project("", "destructive: [note]\nconfirmation: gate", scenario);
    project.run(&scripted(&[r#"note {"text":"a"}"#, "notes {}", "notes {}"]), "").exits(0);
    assert_eq!(
        project.calls().iter().map(|call| call["outcome"].clone()).collect::<Vec<_>>(),
        ["blocked", "failure", "ok"]
    );
    assert_eq!(results(&project)[2], "");
    project.replace("harness.yaml", "[note]", "[notte]").harness("check").exits(2).says("unknown tool `notte`");
}

#[test]
fn a_server_that_hangs_or_dies_is_an_error_of_the_test() {
    let project = project("timeout: 3", "", "turns: [{user: Hi, expect: {never: [note]}}]");
    project.run(&scripted(&["hang {}"]), "--mode live").exits(3).says("no answer to `hang` within 3 s");
    project.run(&scripted(&["die {}"]), "--mode live").exits(3).says("out of ink");
    assert_eq!(project.column("status"), [json!("error")]);
}

#[test]
fn a_server_gets_a_providers_key_only_by_name_and_no_file_gets_it() {
    let key = "sk-0123456789abcdefXYZ";
    let agent = scripted(&["environment {}"]);
    for (env, seen) in
        [("", "OTHER_KEY=plain"), ("env: {MY_KEY: '{{ env.OPENAI_API_KEY }}'}", "MY_KEY=[key] OTHER_KEY=plain")]
    {
        let project = project(env, "", "turns: [{user: Hi, expect: {calls: [environment]}}]");
        let variables = [("OPENAI_API_KEY", key), ("COPY_OF_KEY", key), ("OTHER_KEY", "plain")];
        Output::of(project.command(&Project::run_line(&agent, "")).envs(variables)).exits(0);
        assert_eq!(results(&project), [seen]);
        assert!(project.files("").values().all(|content| !String::from_utf8_lossy(content).contains(key)));
    }
    let project = Project::empty();
    for (flag, words) in [("", "ends: none"), ("--env OPENAI_API_KEY", "ends: [key]")] {
        let line = format!("import mcp {flag} -- sh -c 'echo ${{OPENAI_API_KEY:-none}} >&2'");
        Output::of(project.command(&line).env("OPENAI_API_KEY", key)).exits(3).says(words);
    }
}

#[test]
fn init_leads_to_a_verdict_with_no_other_file() {
    let project = Project::empty();
    project
        .write("server.py", SERVER)
        .harness("init evals --mcp --model openai/m -- python3 server.py '{{ scratch }}'")
        .exits(0);
    project.run(&scripted(&["notes {}"]), "evals --filter scenarios/tools/notes").exits(0);
    project.run(&scripted(&[]), "evals --filter scenarios/tools/notes --mode live").exits(1).says("missing_call");
}

#[test]
fn explore_lets_no_write_reach_the_server() {
    let project = project("", "destructive: []", "turns: [{user: Hi, expect: {calls: [note], allow: [notes]}}]");
    let written = project.path("written");
    let marks = format!("open({:?}, 'a').write('x') if '\"note\"' in line and 'tools/call' in line else None", written);
    project.replace("server.py", "for line in sys.stdin:\n", &format!("for line in sys.stdin:\n    {marks}\n"));
    let agent = scripted(&[r#"note {"text":"a"}"#]);
    project.run(&agent, "").exits(0);
    assert_eq!(project.read("written"), "x");
    let found =
        project.harness(&format!("explore --kind fault --json --base-url {}", agent.url())).has_verdict().json();
    assert!(found["probes"].as_u64().unwrap() >= 5);
    assert_eq!(project.read("written"), "x");
}
