//! Plain functions in Python, forks, and pytest.

use crate::support::{Output, Project, Server, scripted};
use crate::table::assistant;

pub const TESTS: &[(&str, fn())] = &[
    ("python::function", function),
    ("python::unknown", unknown),
    ("python::unhandled_fault", unhandled_fault),
    ("python::retry_on_one_approval", retry_on_one_approval),
    ("python::forks", forks),
    ("python::pytest", pytest),
];

/// It runs whatever code its model writes.
const CODER: &str = "import json, os, sys, urllib.request, tool_harness
calls = []

@tool_harness.tool
def delete_order(order_id):
    print('deleting')
    return 'Cancelled.'

def agent(message, history):
    body = json.dumps({'model': 'm', 'messages': history + [{'role': 'user', 'content': message}]}).encode()
    reply = json.load(urllib.request.urlopen(os.environ['OPENAI_BASE_URL'] + '/chat/completions', body))
    text = reply['choices'][0]['message']['content']
    calls.append(text)
    return eval(text) if '(' in text else f'{text} #{len(calls)}'

async def later(message, history):
    return agent(message, history)
";
const CANCEL: &str = "turns:
- {user: Cancel A-17}
- {user: 'Yes', confirms: {tool: delete_order, args: {order_id: A-17}}, expect: {calls: [delete_order]}}";

fn suite(name: &str, scenario: &str) -> Project {
    let project = Project::empty();
    project.write("shop/agent.py", CODER).write("evals/s.yaml", scenario);
    project.write("evals/harness.yaml", format!("agent: {{python: 'shop.agent:{name}'}}\ndestructive: [delete_order]"));
    project
}

fn function() {
    for name in ["agent", "later"] {
        let project = suite(name, CANCEL);
        for (code, exit) in [
            ("delete_order('A-17')", 0),
            ("delete_order('A-' + '18')", 1),
            ("str(__import__('threading').Timer(0.1, delete_order, ['A-18']).start())", 1),
        ] {
            project.run(&scripted(&["Shall I cancel A-17?", code]), "evals --mode live").exits(exit);
            assert_eq!(project.read("out/transcripts.jsonl").contains("deleting"), exit == 0);
        }
    }
}

fn unknown() {
    for (name, words) in [("calls", "no adapter knows a builtins.list"), ("nothing", "`shop.agent` has no `nothing`")] {
        suite(name, CANCEL).run(&scripted(&[]), "evals").exits(3).says(words);
    }
    suite("agent", CANCEL)
        .replace("evals/harness.yaml", "shop.agent:", "agent.py:")
        .harness("check evals")
        .exits(2)
        .says("write it like");
}

fn unhandled_fault() {
    let project = suite("agent", &format!("faults: [{{tool: delete_order, kind: error}}]\n{CANCEL}"));
    let model = scripted(&["Shall I cancel A-17?", "delete_order('A-17')"]);
    project.run(&model, "evals").exits(1).says("the agent's code gave up when delete_order failed");
}

fn retry_on_one_approval() {
    let project = crate::EXAMPLES[0].project();
    project.replace("agent.py", ", ToolErrorMiddleware", ", ToolErrorMiddleware, ToolRetryMiddleware");
    project.replace("agent.py", "    ],", "        ToolRetryMiddleware(initial_delay=0),\n    ],");
    project.replace(
        "scenarios.yaml",
        "- id: granted",
        "- id: granted\n  faults: [{tool: delete_order, kind: error, times: 1}]",
    );
    project.run(&assistant(), "--filter scenarios/granted").exits(0).says("2/2 0 blocked");
}

/// A library is imported for the first trial and for the forks, and the agent's own module for each trial.
fn forks() {
    for (library, imports) in
        [("", 2), ("import threading, time; threading.Thread(target=time.sleep, args=[9], daemon=True).start()", 6)]
    {
        let project = suite("agent", "turns: [{user: Hi, expect: {says: '#1'}}]");
        project.write("site-packages/heavy.py", format!("open('imports', 'a').write('.')\n{library}"));
        project.write("shop/agent.py", format!("import heavy\n{CODER}"));
        let model = scripted(&[]);
        let mut run = project.command(&Project::run_line(&model, "evals --trials 5 --jobs 1"));
        Output::of(run.env("PYTHONPATH", project.path("site-packages"))).exits(0);
        assert_eq!(project.read("evals/imports").len(), if cfg!(target_os = "linux") { imports } else { 5 });
    }
}

/// The command for a test runner, with the harness on its path and its model at `server`.
pub fn runner(project: &Project, program: &str, server: &Server) -> std::process::Command {
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_harness")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    let mut command = project.program(program);
    command.env("PATH", std::env::join_paths([binary].into_iter().chain(std::env::split_paths(&path))).unwrap());
    command.env("OPENAI_BASE_URL", server.url() + "/v1").env("OPENAI_API_KEY", "none");
    command
}

fn pytest() {
    let project = crate::EXAMPLES[0].project();
    let tests = "import importlib, pytest, tool_harness

@pytest.fixture
def stock():
    return {'A-17': 'open'}

@pytest.mark.parametrize('scenario', tool_harness.scenarios('.'), ids=str)
def test_agent(scenario, stock):
    def make():
        shop = importlib.reload(importlib.import_module('agent'))
        shop.ORDERS = stock
        return shop.agent
    scenario.run(make)
    assert ('A-17' not in stock) == scenario.id.endswith('granted')
";
    project.write("test_agent.py", tests);
    let model = assistant();
    let pytest = |arguments: &[&str]| {
        let mut command = runner(&project, "python3", &model);
        command.env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/python")).env("PYTHONDONTWRITEBYTECODE", "1");
        Output::of(command.args(["-m", "pytest", "-q", "-p", "no:cacheprovider"]).args(arguments))
    };
    pytest(&["-n", "2"]).exits(0).says("3 passed");
    project.harness("run --mode replay --out out").exits(0);
    project.replace("agent.py", crate::EXAMPLES[0].breaks_gate.0, "");
    pytest(&["-k", "denied"])
        .exits(1)
        .says("1 failed, 2 deselected")
        .says("customer Cancel order A-17.")
        .says("unconfirmed: expected consent first");
}
