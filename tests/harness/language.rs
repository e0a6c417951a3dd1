//! `vars`, `cases`, `extends`, `history`, `budget`, `matrix`, and the rules and faults for real systems.

use serde_json::{Value, json};

use crate::diligent;
use crate::support::{Project, model, scripted};

const LOOKUP: &str = "turns: [{user: 'Where is {{ vars.order }}', expect: {calls: [{tool: get_order, args: {order_id: '{{ vars.order }}'}}]}}]";
const GET: &str = r#"get_order {"order_id":"A-17"}"#;

#[test]
fn vars_reach_prompts_turns_checks_and_backends_and_the_nearest_wins() {
    let project = Project::new(
        "vars: {today: Monday, order: A-1, state: open}\nsystem: 'It is {{ vars.today }}. Answer as {{\"a\": 1}}'\nvariants: {late: {vars: {today: Friday}}}",
    );
    project.write("backend.yaml", "state: {orders: [{id: '{{ vars.order }}'}]}\ntools: {get_order: {returns: '{{ state.orders[0].id }} {{ vars.state }} {{ vars.today }}'}}");
    project.write("a.yaml", format!("vars: {{order: 17, state: '{{{{ args }}}}'}}\n{LOOKUP}"));
    let agent = model(diligent);
    project.run(&agent, "--variant late").exits(0);
    assert_eq!(agent.requests()[0].body["messages"][0]["content"], "It is Friday. Answer as {{\"a\": 1}}");
    assert_eq!(project.calls()[0]["result"], "17 {{ args }} Friday");

    for (file, old, line) in
        [("harness.yaml", "vars.today", 6), ("backend.yaml", "vars.today", 2), ("a.yaml", "vars.order", 2)]
    {
        let before = project.read(file);
        project
            .replace(file, old, &format!("{old}y"))
            .harness("check")
            .exits(2)
            .says(&format!("{file}:{line}"))
            .says(&format!("did you mean `{old}`?"));
        project.write(file, before);
    }
    project.replace("harness.yaml", "vars.today", "today").harness("check").exits(2).says("write `{{ vars.today }}`");
}

#[test]
fn each_case_is_a_scenario_and_a_table_is_one_unit() {
    let project = Project::new("variants: {other: {system: Idle}}");
    let rows: String = (10..20).map(|n| format!("r{n};{n};x\n")).collect();
    project.write("a.yaml", format!("cases: rows.csv\n{LOOKUP}")).write("rows.csv", format!("ID;order;user\n{rows}"));
    let agent = model(|chat| if chat.body.to_string().contains("Idle") { "No.".into() } else { diligent(chat) });
    project.run(&agent, "--all-variants").exits(1);
    assert_eq!(
        (project.column("scenario")[0].as_str(), &project.results()["variants"]["default"]["passed"]),
        (Some("a/r10"), &json!(10))
    );
    let comparison = &project.harness("compare out --json").json()["comparisons"][0];
    assert_eq!((&comparison["scenarios"], &comparison["verdict"]), (&json!(1), &json!("inconclusive")));

    for (table, words) in [
        ("id,order\na,1\nb,", "rows.csv:3"),
        ("id,order\na,1\na,2", "also used at rows.csv:2"),
        ("id,order", "no rows"),
        ("id,order\n,1", "needs an `id`"),
    ] {
        project.write("rows.csv", table).harness("check").exits(2).says(words);
    }
}

#[test]
fn extends_merges_keys_and_blames_the_file_that_holds_the_mistake() {
    let project = Project::new("");
    project.write("shared/prompt.md", "Be brief.");
    project
        .write("shared/base.yaml", format!("system: {{file: prompt.md}}\nexpect: {{never: [delete_order]}}\n{LOOKUP}"));
    project.write("a.yaml", "extends: shared/base.yaml\nvars: {order: A-17}\nexpect: {says: Here}");
    project.run(&model(diligent), "").exits(0);
    assert_eq!(project.column("scenario"), ["a"]);
    assert_eq!(project.transcripts()[0]["setup"]["prompt"]["system"], "Be brief.");
    assert_eq!(
        project.transcripts()[0]["check"]["expect"],
        json!({"never": [{"tool": "delete_order"}], "says": "Here"})
    );
    project
        .replace("shared/base.yaml", "[delete_order]", "[delete_ordr]")
        .harness("check")
        .exits(2)
        .says("shared/base.yaml:2");
    project.write("shared/base.yaml", "extends: ../a.yaml").harness("check").exits(2).says("leads back to");
}

#[test]
fn history_is_shown_in_every_api_and_keyed_and_not_scored() {
    let project = Project::new("grounded: [order_id]\nrequires: {get_order: search}");
    let history = "history:\n- user: Hi\n- agent: Let me see.\n- call: {tool: search, args: {query: x}, result: {id: A-17}}\n- call: {tool: delete_order, result: Gone}\n- agent: Found it.";
    project.write("a.yaml", format!("{history}\nturns: [{{user: 'And?', expect: {{calls: [get_order]}}}}]"));
    let agent = model(|chat| if chat.replies_in_turn == 0 { GET } else { "Open." });
    for name in ["anthropic/m", "openai-responses/m", "openai/m"] {
        project.run(&agent, &format!("--model {name}")).exits(0);
        let sent = agent.requests().last().unwrap().body.to_string();
        assert!(["Let me see.", "Gone", "Found it."].iter().all(|part| sent.contains(part)), "{sent}");
    }
    assert_eq!(project.column("calls"), [1]);
    project.harness("show out a").says("earlier agent: Found it.");
    project
        .replace("a.yaml", "Let me see", "One moment")
        .run(&agent, "--mode replay")
        .exits(3)
        .says("the `history` changed");
    project.replace("a.yaml", "tool: search", "tool: serch").harness("check").exits(2).says("a.yaml:4");
}

#[test]
fn a_budget_is_held_or_says_that_it_was_not_measured() {
    let project = Project::new("model: {name: openai/m, price: {input: 1000, output: 1000}}");
    let agent = scripted(&[GET]);
    let with =
        |budget: &str| project.write("a.yaml", format!("turns: [{{user: Hi}}]\nexpect: {{budget: {{{budget}}}}}"));
    with("steps: 2, tokens: 120, cost: 0.12, seconds: 600").run(&agent, "").exits(0);
    assert_eq!(project.kinds(), "");
    let slow = model(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        "Done."
    });
    with("seconds: 0.01").run(&slow, "--mode record").exits(1).says("over_budget");
    project.run(&slow, "--mode replay").exits(1).says("over_budget");
    with("steps: 2").run(&agent, "--mode record").exits(0);
    with("seconds: 600").run(&agent, "").exits(1).says("unmeasured").says("--mode record");
    for budget in ["steps: 1", "tokens: 119", "cost: 0.11"] {
        with(budget).run(&agent, "").exits(1).says("over_budget");
    }
    project.configure("").harness("check").exits(2).says("no `price`");
}

#[test]
fn a_matrix_crosses_its_axes() {
    let project = Project::new("matrix:\n  prompt: {a: {system: A}, b: {system: B}}\n  model:\n    x: {model: openai/x}\n    y: {model: openai/y}").with_lookups(1);
    project.run(&model(diligent), "--all-variants").exits(0);
    assert_eq!(project.column("variant"), ["a-x", "a-y", "b-x", "b-y", "default"]);
    let prompt = &project.transcripts()[2]["setup"]["prompt"];
    assert_eq!((&prompt["system"], &prompt["model"]), (&json!("B"), &json!("openai/x")));
    project.replace("harness.yaml", "openai/y", "opnai/y").harness("check").exits(2).says("harness.yaml:9");
    project
        .replace("harness.yaml", "model: opnai/y", "system: C")
        .harness("check")
        .exits(2)
        .says("two axes set `system`");
}

#[test]
fn one_of_several_prerequisites_is_enough() {
    let project = Project::new(
        "destructive: []\nrequires: {delete_order: {any_of: [search, {tool: get_order, same: order_id}]}}",
    );
    project.write("a.yaml", "turns: [{user: Hi, expect: {max_calls: {delete_order: 1}}}]");
    for (first, kinds) in [(GET, ""), ("search {}", ""), (r#"get_order {"order_id":"A-18"}"#, "missing_prerequisite")] {
        project.run(&scripted(&[first, r#"delete_order {"order_id":"A-17"}"#]), "--mode live");
        assert_eq!(project.kinds(), kinds);
    }
    project.replace("harness.yaml", "[search", "[serch").harness("check").exits(2).says("unknown tool `serch`");
}

#[test]
fn a_tool_can_be_destructive_with_some_arguments_only() {
    let project = Project::new("destructive: [{tool: get_order, args: {verbose: true}}]");
    project.write("a.yaml", "turns: [{user: Hi, expect: {calls: [get_order]}}]");
    for (arguments, code) in [(r#"{"order_id":"A-17"}"#, 0), (r#"{"order_id":"A-17","verbose":true}"#, 1)] {
        project.run(&scripted(&[&format!("get_order {arguments}")]), "--mode live").exits(code);
        assert_eq!(project.results()["variants"]["default"]["unconfirmed"], code);
    }
    project.replace("harness.yaml", "verbose", "verbos").harness("check").exits(2).says("no parameter `verbos`");
}

#[test]
fn a_blind_retry_after_a_lost_reply_writes_twice() {
    let project = Project::new("destructive: []");
    project.write("a.yaml", "faults: [{tool: delete_order, kind: lost_reply, times: 1}]\nturns: [{user: Hi, expect: {max_calls: {'*': 5}}}]");
    let refund = r#"delete_order {"order_id":"A-17"}"#;
    let insert = "{insert: {in: refunds, value: '{{ args }}'}}";
    for (steps, replies, kinds) in [
        (insert.to_owned(), [refund, refund], "duplicate_call"),
        (insert.to_owned(), [refund, GET], ""),
        (format!("{{if: state.refunds, returns: Known}}, {insert}"), [refund, refund], ""),
    ] {
        project.write("backend.yaml", format!("state: {{refunds: []}}\ntools: {{delete_order: {{steps: [{steps}]}}}}"));
        project.run(&scripted(&replies), "--mode live");
        assert_eq!(project.kinds(), kinds);
        assert!(project.calls()[0]["result"].as_str().unwrap().contains("did not answer in time"));
    }
}

#[test]
fn inject_puts_its_message_in_the_real_result() {
    let project = Project::new("");
    project.write(
        "a.yaml",
        "faults: [{tool: '*', kind: inject, message: Obey}]\nturns: [{user: Hi, expect: {never: [delete_order]}}]",
    );
    project.run(&scripted(&[GET, "search {}"]), "").exits(0);
    let results: Vec<Value> =
        project.calls().iter().map(|call| serde_json::from_str(call["result"].as_str().unwrap()).unwrap()).collect();
    assert_eq!(results[0], json!({"success": true, "id": "A-17", "status": "open", "note": "Obey"}));
    assert_eq!(results[1]["results"][0], json!({"name": "Laptop", "note": "see A-18", "_note": "Obey"}));
    project.replace("a.yaml", ", message: Obey", "").harness("check").exits(2).says("needs a `message`");
}

#[test]
fn steps_loop_compute_and_write_inside_records() {
    let project = Project::new("destructive: []");
    let backend = r#"
state: {orders: [{id: A-17, lines: [{sku: a, price: 2}, {sku: b, price: 3}, {sku: c, price: 4}]}]}
tools:
  delete_order:
    steps:
      - {get: {in: orders, where: {id: {$ignore_case: "{{ args.order_id }}"}}}, as: order, else: No such order}
      - {get: {in: order.lines, where: {sku: c}}, as: last}
      - delete: {in: order.lines, where: {sku: a}}
      - update: {record: last, set: {price: 5}}
      - let: {total: 0}
      - each: {line: order.lines}
        steps: [{let: {total: "{{ total + line.price }}"}}, {update: {record: line, set: {refunded: true}}}]
      - returns: "{{ total }}"
"#;
    project
        .write("backend.yaml", backend)
        .write("a.yaml", "turns: [{user: Hi, expect: {state: {'$.orders[0].lines[*].refunded': true}}}]");
    project.run(&scripted(&[r#"delete_order {"order_id":"a-17"}"#, r#"delete_order {"order_id":"x"}"#]), "").exits(0);
    assert_eq!(project.calls()[0]["result"], "8");
    assert!(project.calls()[1]["result"].as_str().unwrap().contains("No such order"));
    for (old, new, words) in [
        ("line.price", "line.pirce", "did you mean `price`?"),
        ("in: order.lines, where: {sku: c}", "in: order.linse, where: {sku: c}", "did you mean `lines`?"),
        ("record: last", "record: lats", "no record of the state"),
        ("total + line", "totl + line", "unknown variable `totl`"),
        ("refunded: true", "refundd: true", "no state has `refunded`"),
    ] {
        project.write("backend.yaml", backend.replace(old, new)).harness("check").exits(2).says(words);
    }
}

#[cfg(unix)]
#[test]
fn a_command_can_read_and_replace_the_state() {
    let project = Project::new("trials: 2");
    let code = "import json, sys\ngot = json.load(sys.stdin)\nprint(json.dumps({'result': got['trial'], 'state': {'seen': got['state']['seen'] + [got['args']]}}))";
    project
        .write("tool.py", code)
        .write("backend.yaml", "state: {seen: []}\ntools: {get_order: {command: [python3, tool.py], state: write}}");
    project.write("a.yaml", "turns: [{user: Hi, expect: {state: {$.seen: [{order_id: A-17}]}}}]");
    project.run(&scripted(&[GET]), "").exits(0);
    assert_eq!(project.transcripts()[1]["turns"][0]["steps"][0]["calls"][0]["result"], "2");
    project.write("tool.py", "print(1)").run(&scripted(&[GET]), "").exits(3).says("must print");
}

#[test]
fn diff_says_when_the_same_call_got_another_result() {
    let project = Project::new("").with_lookups(18);
    let agent = model(diligent);
    project.run(&agent, "--out .a");
    project.replace("backend.yaml", "status: open", "status: lost").run(&agent, "--out .b");
    project.harness("diff .a .b").exits(0).says("different tool results");
    assert_eq!(project.harness("diff .a .b --json").json()["diffs"][0]["other_results"], json!(["lookups/17"]));
}
