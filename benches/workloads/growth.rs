//! Each workload at one size and at ten times that, and the inputs that could exhaust memory.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Project, Server, model};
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

fn with_lines(name: &str, lines: impl Iterator<Item = Value>) -> Project {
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

pub fn measure(bench: &Bench, server: &Server) {
    for scale in [1, 10] {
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
    bench.time("memory: score, 10 MB of logs with 35 tools and a prompt each", 1, 0, || {
        let log = |n: usize| json!({"messages": [{"role": "system", "content": format!("Customer {n}. {}", "Be brief. ".repeat(50))}, {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]});
        let project = with_lines("log.jsonl", (0..16_000).map(log));
        project.write("tools.json", tools(35).to_string());
        (project, "score log.jsonl --tools tools.json --out out".into())
    });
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
