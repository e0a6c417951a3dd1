//! Each workload at one size and at ten times that, and the inputs that could exhaust memory.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{AgentCode, OwnAgent, Project, Server, agent_at, model};
use crate::{Bench, LIVE, REPLAY, lookup, suite};

const WORDS: [&str; 24] = [
    "order", "invoice", "parcel", "refund", "customer", "address", "product", "stock", "coupon", "review", "ticket",
    "account", "branch", "payment", "return", "supplier", "basket", "price", "label", "report", "member", "voucher",
    "delivery", "warranty",
];

fn tools(count: usize) -> Value {
    let tool = |n: usize| {
        let word = |step: usize| WORDS[(n / (step * step) + step) % WORDS.len()];
        let description = format!(
            "Gets the {} of a {} with its {} and {}, kind{n}. Use it when the customer asks about {}. Returns the record.",
            word(1),
            word(2),
            word(3),
            word(5),
            word(7)
        );
        let property = |step: usize| {
            (
                format!("{}_{step}", word(step)),
                json!({"type": "string", "description": format!("The {} to look for, e.g. A-17. {description}", word(step))}),
            )
        };
        json!({"name": format!("get_{}_{n}", word(1)), "description": description, "input_schema": {"type": "object", "properties": (1..6).map(property).collect::<Value>()}})
    };
    (0..count).map(tool).collect()
}

/// One scenario whose every turn has so many lookups, in one reply.
fn long_conversation(turns: usize, calls: usize) -> (Project, String) {
    let project = Project::new("grounded: [order_id]");
    let turn = |turn: usize| {
        let ids: Vec<String> = (0..calls).map(|call| format!("A-{}", turn * calls + call)).collect();
        let expected: Value = ids.iter().map(|id| json!({"tool": "get_order", "args": {"order_id": id}})).collect();
        json!({"user": ids.join(" "), "expect": {"calls": expected}})
    };
    project.write("backend.yaml", "tools: {get_order: {returns: {id: '{{ args.order_id }}', status: shipped}}}");
    project.write("s.json", json!({"turns": (0..turns).map(turn).collect::<Value>()}).to_string());
    let agent = model(|chat| match chat.replies_in_turn {
        0 => chat
            .said()
            .split(' ')
            .map(|id| format!("get_order {}", json!({"order_id": id})))
            .collect::<Vec<_>>()
            .join(" && "),
        _ => "Here you go.".to_owned(),
    });
    project.run(&agent, "--mode auto").exits(0);
    (project, format!("run {REPLAY} --out out"))
}

pub fn with_lines(name: &str, lines: impl Iterator<Item = Value>) -> Project {
    let project = Project::empty();
    let mut file = std::io::BufWriter::new(std::fs::File::create(project.path(name)).unwrap());
    lines.for_each(|line| writeln!(file, "{line}").unwrap());
    project
}

/// One model call in OpenTelemetry's form, of about 10 kB.
fn span(n: usize) -> Value {
    let said = |role: &str, part: Value| json!([{"role": role, "parts": [part]}]).to_string();
    let attribute = |key: &str, value: String| json!({"key": key, "value": {"stringValue": value}});
    let call =
        json!({"type": "tool_call", "id": "c1", "name": "get_order", "arguments": {"order_id": format!("A-{n}")}});
    let attributes = [
        attribute("gen_ai.operation.name", "chat".into()),
        attribute(
            "gen_ai.input.messages",
            said(
                "user",
                json!({"type": "text", "content": format!("Where is A-{n}? {}", "It is urgent. ".repeat(680))}),
            ),
        ),
        attribute("gen_ai.output.messages", said("assistant", call)),
    ];
    let span = json!({"traceId": format!("{n:032x}"), "spanId": format!("{n:016x}"), "name": "chat", "startTimeUnixNano": n.to_string(), "attributes": attributes});
    json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
}

/// A logged conversation with a prompt of its own.
fn greeting(n: usize) -> Value {
    let prompt = format!("Customer {n}. {}", "Be brief. ".repeat(50));
    let said = [("system", prompt.as_str()), ("user", "Hi"), ("assistant", "Hello.")];
    json!({"messages": said.map(|(role, content)| json!({"role": role, "content": content}))})
}

pub fn measure(bench: &Bench, server: &Server) {
    for scale in [1, 10] {
        sharing(bench, server, scale);
        long_work(bench, server, scale);
        bench.time(&format!("growth: check, {} tools", 200 * scale), 5, 0, || {
            let project = Project::empty();
            project.write("tools.json", tools(200 * scale).to_string());
            (project, "check tools.json".into())
        });
        for (with, tool, code) in [("", "get_order", 0), (" with a typo each", "get_ordr", 2)] {
            bench.time(&format!("growth: check, {} scenarios in one file{with}", 5000 * scale), 5, code, || {
                let project = Project::new("");
                let scenario =
                    |n: usize| json!({"id": format!("s{n}"), "turns": [{"user": "Hi", "expect": {"calls": [tool]}}]});
                project.write("s.json", format!("{:#}", (0..5000 * scale).map(scenario).collect::<Value>()));
                (project, "check".into())
            });
        }
        bench.time(&format!("growth: replay, {} turns of three calls", 50 * scale), 5, 0, || {
            long_conversation(50 * scale, 3)
        });
        bench.time(&format!("growth: replay, {} calls in a reply", 100 * scale), 5, 0, || {
            long_conversation(1, 100 * scale)
        });
        bench.time(&format!("growth: recording {} variants of 20 scenarios", 10 * scale), 1, 0, || {
            let project = suite(20, lookup);
            let variant = |n: usize| (format!("v{n}"), json!({"describe": {"get_order": format!("Wording {n}.")}}));
            project.configure(&format!("variants: {}", (1..10 * scale).map(variant).collect::<Value>()));
            (project, Project::run_line(server, "--all-variants --mode auto --jobs 64"))
        });
    }
    for megabytes in [1, 10] {
        bench.time(&format!("growth: score, {megabytes} MB of logs with 35 tools and a prompt each"), 3, 0, || {
            let project = with_lines("log.jsonl", (0..1600 * megabytes).map(greeting));
            project.write("tools.json", tools(35).to_string());
            (project, "score log.jsonl --tools tools.json --out out".into())
        });
    }
    bench.time("memory: run, 5,000 scenarios with 35 tools and a prompt each", 1, 0, || {
        let project = Project::new("");
        let scenario = |n: usize| json!({"id": format!("s{n}"), "system": format!("Customer {n}."), "turns": [{"user": format!("Where is order A-{n}?"), "expect": {"calls": ["get_order"]}}]});
        project.configure("tools: [usual.json, more.json]").write("usual.json", crate::support::TOOLS).write("more.json", tools(32).to_string());
        project.write("s.json", (0..5000).map(scenario).collect::<Value>().to_string());
        (project, Project::run_line(server, LIVE))
    });
    bench.time("memory: score, a 1 GB trace file", 1, 0, || {
        (with_lines("trace.jsonl", (0..100_000).map(span)), "score trace.jsonl --out out".into())
    });
}

/// Scenarios or rows that share one large thing.
fn sharing(bench: &Bench, server: &Server, scale: usize) {
    let size = 30 * scale;
    let orders = || -> Value {
        let order = |n: usize| (format!("A-{n}"), json!({"order_id": format!("A-{n}"), "note": "fragile ".repeat(30)}));
        json!({"orders": (0..10_000).map(order).collect::<Value>()})
    };
    let backend =
        "state: {file: state.json}\ntools: {get_order: {get: {in: orders, where: {order_id: '{{ args.order_id }}'}}}}";
    bench.time(&format!("growth: {size} rows on a 2.8 MB state"), 3, 0, || {
        let project = Project::new("");
        project.write("backend.yaml", backend).write("state.json", orders().to_string());
        project.write("rows.csv", (0..size).fold("id,order\n".to_owned(), |rows, n| format!("{rows}r{n},A-{n}\n")));
        let turn = "{user: 'Where is order {{ vars.order }}', expect: {calls: [get_order]}}";
        project.write("s.yaml", format!("cases: rows.csv\nturns: [{turn}]"));
        (project, Project::run_line(server, LIVE))
    });
    bench.time(&format!("growth: {size} scenarios that extend one file"), 3, 0, || {
        let project = Project::new("");
        let base = json!({"state": orders()});
        project.write("_base.json", base.to_string());
        (0..size).for_each(|n| {
            _ = project.write(&format!("{n}.yaml"), format!("extends: _base.json\nturns: [{}]", lookup(n)))
        });
        (project, Project::run_line(server, LIVE))
    });
}

fn long_work(bench: &Bench, server: &Server, scale: usize) {
    let turns = |count: usize| (0..count).map(lookup).collect::<Vec<_>>().join(", ");
    bench.time(&format!("growth: audit of {} turns", 5 * scale), 5, 0, || {
        (suite(1, |_| turns(5 * scale)), "audit".into())
    });
    bench.time(&format!("growth: a matrix of {} variants", 100 * scale), 3, 0, || {
        let project = suite(1, lookup);
        let wordings = |count: usize, tool: &str| -> Value {
            (0..count).map(|n| (format!("w{n}"), json!({"describe": {tool: format!("Wording {n}.")}}))).collect()
        };
        project.configure(&format!(
            "matrix: {}",
            json!({"a": wordings(10, "search"), "b": wordings(10 * scale, "get_order")})
        ));
        (project, Project::run_line(server, &format!("--all-variants {LIVE}")))
    });
    bench.time(&format!("growth: `each` with `update` of {} records", 1000 * scale), 3, 0, || {
        let project = suite(1, lookup);
        let orders: Value = (0..1000 * scale).map(|n| (format!("A-{n}"), json!({"id": format!("A-{n}")}))).collect();
        let update = json!({"update": {"in": "orders", "where": {"id": "{{ order.id }}"}, "set": {"seen": true}}});
        let steps = json!([{"each": {"order": "state.orders"}, "steps": [update]}, {"returns": "done"}]);
        project.write(
            "backend.yaml",
            json!({"state": {"orders": orders}, "tools": {"get_order": {"steps": steps}}}).to_string(),
        );
        (project, Project::run_line(server, LIVE))
    });
    let agent = OwnAgent::start(AgentCode::default());
    let name = format!("growth: an own agent of {} turns", 20 * scale);
    bench.time(&name, 3, 0, || {
        let project = suite(1, |_| turns(20 * scale));
        project.write("harness.yaml", format!("{}\ndestructive: [delete_order]", agent_at(&agent.server)));
        let sent = model(|chat| {
            if chat.replies_in_turn > 0 {
                "Here.".to_owned()
            } else {
                format!("get_order {}", json!({"order_id": chat.last_word()}))
            }
        });
        project.run(&sent, LIVE).exits(0);
        let bytes: usize = sent.requests().iter().map(|request| request.body.to_string().len()).sum();
        println!("| {name}, which sends {} kB | | | |", bytes / 1000);
        (project, Project::run_line(server, LIVE))
    });
}
