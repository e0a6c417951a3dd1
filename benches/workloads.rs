//! Times the binary on the workloads of docs/measurements.md, against a model on loopback.
//!
//! `cargo bench` runs them all, and `cargo bench -- WORD` those with that word in their name.
//! `cargo bench -- serve` only runs the model, so that other tools can be measured against it.

#[path = "../tests/support/mod.rs"]
mod support;

#[path = "workloads/growth.rs"]
mod growth;

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{AgentCode, Chat, OwnAgent, Project, Response, Server, agent_at, reply};
use wait4::Wait4;

const METER: &str = "--meter";
const LIVE: &str = "--mode live --jobs 64";
const REPLAY: &str = "--mode replay --jobs 64";
const PARSE_IN_PYTHON: &str = "import json, time
start = time.time()
for line in open('log.jsonl'): json.loads(line)
print(time.time() - start)";

/// Looks up the order that is named, cancels it if asked to, and searches otherwise.
fn model(latency: Duration) -> Server {
    let served = AtomicUsize::new(0);
    Server::start(move |request| {
        if request.path == "/count" {
            return Response::json(200, served.load(Ordering::SeqCst));
        }
        if !request.path.ends_with("/chat/completions") {
            return Response::json(404, "{}");
        }
        served.fetch_add(1, Ordering::SeqCst);
        let chat = Chat::of(request);
        let order = json!({"order_id": chat.last_word()});
        let written = match chat.said().split(' ').next() {
            _ if chat.replies_in_turn > 0 => "Here you go.".to_owned(),
            Some("Where") => format!("get_order {order}"),
            Some("Cancel") => format!("delete_order {order}"),
            _ => format!(r#"{} {{"query":"laptop"}}"#, search_tool(&chat.body)),
        };
        let response = reply(request, &written);
        std::thread::sleep(latency.saturating_sub(request.at.elapsed()));
        response
    })
}

/// Other tools' workloads name it differently.
fn search_tool(body: &Value) -> &str {
    let mut names = body["tools"].as_array().unwrap().iter().filter_map(|tool| tool["function"]["name"].as_str());
    names.find(|name| name.starts_with("search")).unwrap()
}

/// A file for each scenario, or for each thousand where there are more.
fn suite(count: usize, turns: impl Fn(usize) -> String) -> Project {
    let project = Project::new("");
    project.write(
        "backend.yaml",
        "tools:\n  get_order: {returns: {status: shipped}}\n  search: {returns: [{name: Laptop, price: 999}]}",
    );
    if count <= 1000 {
        (0..count).for_each(|n| _ = project.write(&format!("scenarios/{n}.yaml"), format!("turns: [{}]", turns(n))));
    } else {
        let file = |first: usize| {
            (first..first + 1000).map(|n| format!("- id: s{n}\n  turns: [{}]\n", turns(n))).collect::<String>()
        };
        (0..count).step_by(1000).for_each(|first| _ = project.write(&format!("scenarios/{first}.yaml"), file(first)));
    }
    project
}

fn lookup(n: usize) -> String {
    format!("{{user: 'Where is order A-{n}?', expect: {{calls: [{{tool: get_order, args: {{order_id: A-{n}}}}}]}}}}")
}

fn conversation(n: usize) -> String {
    format!(
        "{}, {{user: 'Do you sell laptops?', expect: {{calls: [{{tool: search, args: {{query: laptop}}}}]}}}}",
        lookup(n)
    )
}

/// Each trial reads an order, changes it and checks the state.
fn stateful(count: usize, state: &Value) -> Project {
    let ids: Vec<&String> = state["orders"].as_object().unwrap().keys().collect();
    let project = suite(count, |n| {
        let id = ids[n % ids.len()];
        let cancelled = format!("{{calls: [delete_order], state: {{\"$.orders['{id}'].status\": cancelled}}}}");
        format!(
            "{{user: 'Where is order {id}?', expect: {{calls: [get_order]}}}}, {{user: 'Cancel {id}', confirms: delete_order, volunteered: true, expect: {cancelled}}}"
        )
    });
    let which = "in: orders, where: {order_id: '{{ args.order_id }}'}";
    let backend = format!(
        "state: {{file: state.json}}\ntools:\n  get_order: {{get: {{{which}}}}}\n  delete_order: {{update: {{{which}, set: {{status: cancelled}}}}}}"
    );
    project.write("backend.yaml", backend).write("state.json", format!("{state:#}"));
    project
}

/// Runs the binary and prints its exit code, wall time, CPU time and peak memory. This takes a fresh process, since
/// a child's peak memory starts at its parent's.
fn meter(arguments: impl Iterator<Item = String>) {
    let started = Instant::now();
    let mut harness = Command::new(env!("CARGO_BIN_EXE_harness"));
    let usage = harness.args(arguments).stdout(Stdio::null()).spawn().unwrap().wait4().unwrap();
    let wall = started.elapsed();
    let cpu = usage.rusage.utime + usage.rusage.stime;
    let memory = usage.rusage.maxrss as f64 / f64::from(1 << 20);
    println!("{}", json!([usage.status.code(), [wall.as_secs_f64(), cpu.as_secs_f64(), memory]]));
}

struct Bench(Option<String>);

impl Bench {
    fn wants(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|word| name.contains(word))
    }

    /// Prints the median of the runs, each of which must end with `code`.
    fn time(&self, name: &str, runs: usize, code: i32, prepare: impl FnOnce() -> (Project, String)) {
        if !self.wants(name) {
            return;
        }
        let (project, line) = prepare();
        let measure = |_| {
            let mut meter = project.program(std::env::current_exe().unwrap().to_str().unwrap());
            let output = meter.arg(METER).args(shlex::split(&line).unwrap()).output().unwrap();
            let (ended_with, figures) = serde_json::from_slice::<(i32, [f64; 3])>(&output.stdout).unwrap();
            assert_eq!(ended_with, code, "{name}: {}", String::from_utf8_lossy(&output.stderr));
            figures
        };
        let mut samples: Vec<[f64; 3]> = (0..runs).map(measure).collect();
        let [wall, cpu, memory] = [0, 1, 2].map(|figure| {
            samples.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
            samples[runs / 2][figure]
        });
        let written = project.files("out").values().map(Vec::len).sum::<usize>() as f64 / 1e6;
        println!("| {name} | {wall:.3} | {cpu:.3} | {memory:.0} | {written:.2} |");
    }
}

/// An own agent with a real server's tools, and real conversations.
fn real_work(bench: &Bench, server: &Server, data: &std::path::Path) {
    let read = |name: &str| -> Value { serde_json::from_slice(&std::fs::read(data.join(name)).unwrap()).unwrap() };
    let listed = read("mcp/github.tools.json");
    let real = listed.as_array().or(listed["tools"].as_array()).unwrap().iter().take(32);
    let mut tools: Vec<Value> = serde_json::from_str(support::TOOLS).unwrap();
    tools.extend(real.map(
        |tool| json!({"name": tool["name"], "description": tool["description"], "input_schema": tool["inputSchema"]}),
    ));
    let agent = OwnAgent::start(AgentCode { tools: Some(Value::from(tools).to_string()), ..AgentCode::default() });
    for (mode, options) in [("live", LIVE), ("replayed", REPLAY)] {
        bench.time(&format!("real: 4,000 requests of an own agent with 35 tools, {mode}"), 3, 0, || {
            let project = suite(1000, conversation);
            project.write("harness.yaml", format!("{}\ndestructive: [delete_order]", agent_at(&agent.server)));
            if options == REPLAY {
                project.run(server, "--mode auto --jobs 64").exits(0);
            }
            (project, Project::run_line(server, options))
        });
    }
    bench.time("real: score, tau-bench's 200 conversations 20 times over", 5, 1, || {
        let log = read("tau-bench/gpt-4o-airline.json");
        let lines = (0..20).flat_map(|_| log.as_array().unwrap()).map(|record| json!({"messages": record["traj"]}));
        let project = growth::with_lines("log.jsonl", lines);
        if let Ok(python) = project.program("python3").args(["-c", PARSE_IN_PYTHON]).output() {
            println!("| real: Python's json on the same file | {:.5} | | | |", String::from_utf8_lossy(&python.stdout));
        }
        let writes = read("tau-bench/airline_write_tools.json");
        let writes: Vec<&str> = writes.as_array().unwrap().iter().filter_map(Value::as_str).collect();
        (project, format!("score log.jsonl --destructive {} --allow-unclear --out out", writes.join(",")))
    });
}

fn main() {
    if std::env::args().nth(1).as_deref() == Some(METER) {
        return meter(std::env::args().skip(2));
    }
    let bench = Bench(std::env::args().skip(1).find(|argument| !argument.starts_with('-')));
    let fast = model(Duration::ZERO);
    let slow = model(Duration::from_millis(200));
    if bench.0.as_deref() == Some("serve") {
        println!("serving on port {} for an hour", fast.port);
        return std::thread::sleep(Duration::from_secs(3600));
    }
    let live = |project: Project| (project, Project::run_line(&fast, LIVE));
    let replayed = |project: Project| {
        project.run(&fast, "--mode auto --jobs 64").exits(0);
        (project, Project::run_line(&fast, REPLAY))
    };
    println!("| Workload | Wall s | CPU s | Peak MiB | Written MB |\n|---|--:|--:|--:|--:|");
    bench.time("1,000 conversations, live", 5, 0, || live(suite(1000, conversation)));
    bench.time("1,000 conversations, recorded", 5, 0, || {
        (suite(1000, conversation), Project::run_line(&fast, "--mode record --jobs 64"))
    });
    bench.time("1,000 conversations, replayed", 5, 0, || replayed(suite(1000, conversation)));
    bench.time("1,000 conversations, live, 200 ms a call", 3, 0, || {
        (suite(1000, conversation), Project::run_line(&slow, LIVE))
    });
    bench.time("1,000 single calls, live", 5, 0, || live(suite(1000, lookup)));
    bench.time("The shop suite, replayed", 21, 0, || {
        (Project::copy_of(&["scenarios", "fixtures"]), format!("run scenarios {REPLAY} --out out"))
    });
    bench.time("audit of 1,000 conversations", 5, 0, || (suite(1000, conversation), "audit".into()));
    let agent = OwnAgent::start(AgentCode::default());
    let proxied = || {
        let project = suite(1000, conversation);
        project.write("harness.yaml", format!("{}\ndestructive: [delete_order]", agent_at(&agent.server)));
        project
    };
    bench.time("1,000 conversations of an own agent, live", 5, 0, || live(proxied()));
    bench.time("1,000 conversations of an own agent, replayed", 5, 0, || replayed(proxied()));
    bench.time("10,000 trials, live", 3, 0, || live(suite(10_000, conversation)));
    bench.time("100,000 trials, live", 3, 0, || live(suite(100_000, conversation)));
    bench.time("diff of 1,000 conversations that all differ", 5, 1, || {
        let (project, _) = live(suite(1000, conversation));
        project.run(&fast, &format!("{LIVE} --out a")).exits(0);
        project.run(&support::scripted(&["search {}", "No.", "search {}"]), &format!("{LIVE} --out b")).exits(1);
        (project, "diff a b".into())
    });

    growth::measure(&bench, &fast);

    let Some(data) = std::env::var_os("HARNESS_PUBLIC_DATA") else {
        return println!("Set HARNESS_PUBLIC_DATA for the workloads with a large state.");
    };
    real_work(&bench, &fast, data.as_ref());
    bench.time("tau2's 114 retail sequences, replayed", 5, 0, || {
        let (project, agent) =
            support::retail::suite(data.as_ref(), &support::retail::sequences(data.as_ref(), "retail_reference.jsonl"));
        project.run(&agent, "scenarios --mode auto").exits(0);
        (project, format!("run scenarios {REPLAY} --out out"))
    });
    let read = || -> Value {
        serde_json::from_slice(&std::fs::read(std::path::Path::new(&data).join("tau2-bench/retail_db.json")).unwrap())
            .unwrap()
    };
    let tiny =
        || json!({"orders": read()["orders"].as_object().unwrap().clone().into_iter().take(1).collect::<Value>()});
    bench.time("A tiny state, 1,000 trials, replayed", 5, 0, || replayed(stateful(1000, &tiny())));
    bench.time("A 2.8 MB state, 1,000 trials, replayed", 5, 0, || replayed(stateful(1000, &read())));
    bench.time("A 2.8 MB state, 1 trial, replayed", 5, 0, || replayed(stateful(1, &read())));
}
