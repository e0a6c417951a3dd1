//! Plain functions in Node, and vitest.

use crate::python::runner;
use crate::support::{Output, Project, scripted};
use crate::table::assistant;

pub const TESTS: &[(&str, fn())] = &[
    ("node::function", function),
    ("node::unknown", unknown),
    ("node::unhandled_fault", unhandled_fault),
    ("node::reuse", reuse),
    #[cfg(unix)]
    ("node::vitest", vitest),
];

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// It runs whatever code its model writes.
const CODER: &str = "import { execFileSync } from 'node:child_process';
import { tool } from 'tool-harness';
export const calls = [];

function cancel(id) {
  console.log('deleting', id);
  return 'Cancelled.';
}
const now = tool(cancel, { name: 'delete_order', parameters: ['order_id'] });
const later = tool(async function delete_order({ order_id }) { return cancel(order_id); });

export async function agent(message, history) {
  const body = JSON.stringify({ model: 'm', messages: [...history, { role: 'user', content: message }] });
  const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
  const text = (await reply.json()).choices[0].message.content;
  console.log(`process ${process.pid}`);
  return text.includes('(') ? eval(text) : `${text} #${calls.push(text)}`;
}

export function sync(message) {
  execFileSync(process.execPath, ['-e', `import('./agent.mjs').then(({ agent }) => agent('${message}', []))`]);
  return message === 'Yes' ? now('A-17').trim() : 'Shall I cancel A-17?';
}
export const factory = async () => sync;
";
const CANCEL: &str = "turns:
- {user: Cancel A-17}
- {user: 'Yes', confirms: {tool: delete_order, args: {order_id: A-17}}, expect: {calls: [delete_order]}}";

/// A copy, since vitest would take a link for the project's own source.
fn install_package(project: &Project) {
    for folder in ["", "adapters"] {
        for entry in std::fs::read_dir(format!("{ROOT}/node/{folder}")).unwrap().map(Result::unwrap) {
            if let Ok(source) = std::fs::read(entry.path()) {
                project.write(&format!("node_modules/tool-harness/{folder}/{}", entry.file_name().display()), source);
            }
        }
    }
}

fn suite(keys: &str, scenario: &str) -> Project {
    let project = Project::empty();
    install_package(&project);
    project.write("agent.mjs", CODER).write("s.yaml", scenario);
    project.write("harness.yaml", format!("agent: {{node: agent.mjs, {keys}}}\ndestructive: [delete_order]"));
    project
}

fn function() {
    let project = suite("export: agent", CANCEL);
    for (code, exit) in [
        ("now('A-17')", 0),
        ("now('A-' + '18')", 1),
        ("later({order_id: 'A-17'})", 0),
        ("later({order_id: 'A-' + '18'})", 1),
    ] {
        project.run(&scripted(&["Shall I cancel A-17?", code]), "--mode live").exits(exit);
        assert_eq!(project.read("out/transcripts.jsonl").contains("deleting"), exit == 0);
    }
    for keys in ["export: sync", "export: factory"] {
        suite(keys, CANCEL).run(&scripted(&[]), "").exits(0);
    }
}

fn unknown() {
    for (keys, words) in
        [("export: calls", "no adapter knows a value of type Array"), ("export: nothing", "does not export `nothing`")]
    {
        suite(keys, CANCEL).run(&scripted(&[]), "").exits(3).says(words);
    }
}

fn unhandled_fault() {
    let project = suite("export: agent", &format!("faults: [{{tool: delete_order, kind: error}}]\n{CANCEL}"));
    let model = scripted(&["Shall I cancel A-17?", "now('A-17')"]);
    project.run(&model, "").exits(1).says("the agent's code gave up when delete_order failed");
}

/// One process holds every trial, and each has its own module.
fn reuse() {
    let project = suite("export: agent, reuse: true", "turns: [{user: Hi, expect: {says: '#1'}}]");
    project.run(&scripted(&[]), "--trials 4 --jobs 1").exits(0).says("4/4");
    let logs: String = project.transcripts().iter().filter_map(|transcript| transcript["log"].as_str()).collect();
    let processes: Vec<_> = logs.lines().collect();
    assert!(processes.len() > 1 && processes.iter().all(|process| *process == processes[0]), "{logs}");
}

#[cfg(unix)]
fn vitest() {
    let example = format!("{ROOT}/examples/agents/vercel-ai");
    let project = Project::empty();
    install_package(&project);
    for name in ["agent.mjs", "harness.yaml", "scenarios.yaml"] {
        project.write(name, std::fs::read(format!("{example}/{name}")).unwrap());
    }
    for name in ["@ai-sdk", "ai", "vitest", "zod"].map(|name| format!("node_modules/{name}")) {
        std::os::unix::fs::symlink(format!("{example}/{name}"), project.path(&name)).unwrap();
    }
    let tests = "import { scenarios } from 'tool-harness';
import { expect, test, vi } from 'vitest';

test.each(scenarios('.'))('$id', async (scenario) => {
  let shop;
  vi.resetModules();
  await scenario.run(async () => (shop = await import('./agent.mjs')).agent);
  expect(shop.orders.has('A-17')).toBe(!scenario.id.endsWith('granted'));
}, 60_000);

test('its own agent', () => scenarios('.')[0].run(), 60_000);
";
    project.write("agent.test.mjs", tests);
    let model = assistant();
    let vitest = |arguments: &[&str]| {
        let mut command = runner(&project, "node", &model);
        Output::of(command.env("NO_COLOR", "1").args(["node_modules/vitest/vitest.mjs", "run"]).args(arguments))
    };
    vitest(&[]).exits(0).says("4 passed");
    project.harness("run --mode replay --out out").exits(0);
    project.replace("agent.mjs", "needsApproval: true,", "");
    vitest(&["-t", "denied"])
        .exits(1)
        .says("1 failed | 3 skipped")
        .says("customer Cancel order A-17.")
        .says("unconfirmed: expected consent first");
}
