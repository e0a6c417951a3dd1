//! An agent that is a command: its environment, its log, and its end.

use std::process::Stdio;
use std::time::Duration;

use crate::support::{Output, Project, interrupt, send};

fn running(script: &str, timeout: f64) -> Project {
    let project = Project::new(&format!("agent: {{command: [sh, agent.sh], timeout: {timeout}}}"));
    project.write("agent.sh", script).write("s.yaml", "turns: [{user: Hi}, {user: Bye, expect: {calls: []}}]");
    project
}

fn wait_for<T>(found: impl Fn() -> Option<T>) -> T {
    (0..2000).find_map(|_| found().or_else(|| (None, std::thread::sleep(Duration::from_millis(10))).0)).unwrap()
}

fn line_in(project: &Project, name: &str) -> String {
    wait_for(|| std::fs::read_to_string(project.path(name)).ok()?.strip_suffix('\n').map(str::to_owned))
}

fn wait_until_gone(project: &Project) {
    let id = line_in(project, "pid");
    // A zombie has ended too.
    let state = || Output::of(project.program("ps").args(["-o", "stat=", "-p", &id])).stdout;
    wait_for(|| (state().trim().is_empty() || state().contains('Z')).then_some(()));
}

#[test]
fn it_gets_endpoints_and_stand_in_keys_and_its_other_output_is_its_log() {
    let script = r#"env > env; echo "$HARNESS_TOOLS_URL" > url; sleep 600 & echo $! > pid
while [ ! -e go ]; do sleep 0.01; done
while read -r line; do echo "$line" >> heard; echo starting; echo careful >&2; echo '{"reply": "Hello"}'; done"#;
    let project = running(script, 60.0);
    let keys = [("OPENAI_API_KEY", "sk-real-0042"), ("MY_COPY", "Bearer sk-real-0042"), ("NO_PROXY", "corp")];
    let mut harness = project.command("run --out out").envs(keys).stdout(Stdio::null()).spawn().unwrap();
    assert_eq!(send(&line_in(&project, "url"), &[], "").json()[0]["name"], "get_order");
    project.write("go", "");
    assert!(harness.wait().unwrap().success());
    wait_until_gone(&project);

    let environment = project.read("env");
    let heard = project.read("heard");
    assert!(!environment.contains("sk-real") && environment.contains("NO_PROXY=corp,127.0.0.1"));
    let first: serde_json::Value = serde_json::from_str(heard.lines().next().unwrap()).unwrap();
    for (variable, name) in
        [("OPENAI_BASE_URL", "openai"), ("ANTHROPIC_BASE_URL", "anthropic"), ("HARNESS_MCP_URL", "mcp")]
    {
        assert!(environment.contains(&format!("{variable}={}\n", first["endpoints"][name].as_str().unwrap())));
    }
    project.harness("show out s").says("starting").says("careful");
}

#[test]
fn a_crash_a_hang_or_a_broken_protocol_is_an_error_with_the_end_of_the_log() {
    for (script, timeout, words) in [
        ("seq 100000 >&2; echo 'KeyError: user' >&2; exit 7", 60.0, "100000 KeyError: user"),
        (r#"read a; echo '{"reply": "Hi"}'"#, 60.0, "ended before it replied"),
        (r#"echo '{"answer": "Hi"}'; sleep 600"#, 0.5, "no reply within 0.5 s"),
        (r#"read a; echo '{"reply": null}'; sleep 600"#, 60.0, "reply is not text: null"),
        (r#"while read a; do echo '{"reply": "A"}'; echo '{"reply": "B"}'; done"#, 60.0, "replied twice"),
        ("read a; head -c 17000000 /dev/zero; sleep 600", 60.0, "the limit of 16 MiB"),
        (r#"while read a; do echo '{"reply": "A"}'; done"#, 60.0, "nothing was seen"),
    ] {
        let project = running(&format!("sleep 600 >/dev/null 2>&1 & echo $! > pid\n{script}"), timeout);
        project.harness("run --out out").exits(3).says(words);
        wait_until_gone(&project);
    }
    running("", 1.0)
        .replace("harness.yaml", "[sh,", "[no-such-program,")
        .harness("run")
        .exits(3)
        .says("cannot start the agent");
}

#[test]
fn ctrl_c_leaves_no_child() {
    let project = running("sleep 600 & echo $! > pid; wait", 60.0);
    let harness = project.command("run").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    line_in(&project, "pid");
    interrupt(harness);
    wait_until_gone(&project);
}

#[test]
fn init_writes_a_suite_whose_command_works_from_its_folder() {
    let project = Project::empty();
    project.write("agent.sh", "echo found >&2").write("tools.json", crate::support::TOOLS);
    project.harness("init evals --agent -- sh agent.sh --fast").exits(0);
    insta::assert_snapshot!(project.read("evals/harness.yaml"));
    project.harness("run evals").exits(3).says("found");
    project.harness("init served --agent --tools tools.json -- sh agent.sh").exits(0);
    project.harness("check served").exits(0).says("3 tools");
    project.harness("init --agent").exits(2);
}

#[test]
fn a_hangup_keeps_the_results_and_lets_the_agent_stop_its_own_children() {
    let project = running("trap 'echo told > told; exit' TERM; echo $$ > pid; sleep 600 & wait", 600.0);
    // The tests themselves may run under `nohup`, which the harness would honour.
    let mut harness = project.program("env");
    harness.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_harness"), "run", "--out", "out"]);
    let mut harness = harness.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    line_in(&project, "pid");
    Output::of(project.program("sh").args(["-c", &format!("kill -HUP {}", harness.id())])).exits(0);
    assert_eq!(harness.wait().unwrap().code(), Some(130));
    assert_eq!((line_in(&project, "told"), project.column("status")), ("told".into(), vec!["error".into()]));
}
