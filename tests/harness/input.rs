//! Mistakes in files, and files as people save them.

use serde_json::json;

use crate::diligent;
use crate::support::{Project, model, scripted};

#[test]
fn every_mistake_is_reported_at_once_before_any_request() {
    let project = Project::new(
        "destructive: [delete_ordr]\nconfirmation: gat\ngrounded: [order]\ntolerate: [unconfirmed]\ntrails: 3\nsystem: {file: none.md}",
    );
    project.replace("backend.yaml", "args.query", "args.qeury").replace(
        "backend.yaml",
        "delete: {in: orders",
        "delete: {in: order",
    );
    project.write("a.yaml", "turns:\n  - user: Hi\n    expect:\n      calls: [{tool: get_order, args: {orderid: A-17}}, serch]\n      says: {$regex: '('}\n    never: [search]\n");
    project.write("b.json", "{\n  \"turns\": [\n    {\"user\": \"Hi\", \"expect\": {\"never\": [{\"tool\": \"get_order\", \"args\": {\"order_id\": 17}}], \"state\": {\"$.order\": 1}}}\n  ]\n}");
    project
        .write("c.yaml", "turns:\n  - user: Hi\n")
        .write("d.yaml", "turns:\n  - user: Note: this\n")
        .write("e.csv", "id,user,calls\nx,Hi,none\ny,Hi, there,none\nz,Hi,get_ordr\n");
    let server = model(diligent);
    let output = project.run(&server, "").exits(2);
    assert_eq!((server.count(), output.stdout.as_str(), project.path("out").exists()), (0, "", false));
    insta::assert_snapshot!(output.stderr);
}

#[test]
fn a_check_that_would_be_ignored_is_refused() {
    let cases = [
        ("turns:\n  - user: Hi\n    expect:\n    calls: [search]\n", "`calls` belongs under `expect`"),
        ("turns:\n  - user: Hi\n    expect:\n      calls: []\n      never:\n", "`never` is empty"),
        ("turns:\n  - user: Hi\n    expect: {calls: []}\nsays: x\n", "`says` belongs under `expect`"),
        ("turns:\n  - user: Hi\n    expect: {calls: []}\n    expect: {says: x}\n", "only once"),
        ("turns: [{user: Hi, expect: {allow: []}}]", "checks nothing"),
        ("turns: [{user: Hi, expect: {never: ['drop_*']}}]", "matches no tool"),
        ("turns: [{user: Hi, expect: {says: ''}}]", "an empty matcher"),
        ("turns: [{user: Hi, expect: {never_says: {$regexp: x}}}]", "did you mean `$regex`?"),
        ("turns: [{user: Hi, expect: {never_says: {$regex: \"\\bx\"}}}]", "is a backspace"),
        ("turns: [{user: Hi, expect: {calls: []}}]\n---\nturns: []", "one document a file"),
        ("state: {order: []}\nturns: [{user: Hi, expect: {calls: []}}]", "did you mean `orders`?"),
        ("- turns: [{user: Hi, expect: {calls: []}}]", "needs an `id`"),
        ("turns: [{user: Hi, expect: {never: [{tool: '*_order', args: {orderid: A}}]}}]", "did you mean `order_id`?"),
        ("turns: [{user: Hi, expect: {never: [{tool: search, args: {max_price: {$min: '10'}}}]}}]", "never matches"),
        ("turns: [{user: Hi, expect: {says: x, order: listed}}]", "has no `calls`"),
        ("turns: [{user: Hi, expect: {state: {\"$[ 'ordrs' ]\": {$absent: true}}}}]", "did you mean `orders`?"),
        (
            "tools: [{name: t, parameters: {properties: {k: {enum: [books]}}}}]\nturns: [{user: Hi, expect: {never: {tool: t, args: {k: Books}}}}]",
            "did you mean `books`?",
        ),
        ("", "not a scenario"),
    ];
    for (scenario, message) in cases {
        Project::new("").write("s.yaml", scenario).harness("run").exits(2).says(message).says("s.yaml:");
    }
    Project::new("")
        .write("s.json", r#"{"turns": [], "turns": []}"#)
        .harness("run")
        .exits(2)
        .says("duplicate key `turns`");
}

#[test]
fn selecting_nothing_is_an_error() {
    let project = Project::new("variants: {terse: {trials: 2.0}}").with_lookups(1);
    project.harness("run --filter lookup/00").exits(2).says("did you mean `lookups/00`?");
    project.harness("run --tag none").exits(2).says("no scenario has the tag");
    project.harness("run --variant ters").exits(2).says("did you mean `terse`?");
    Project::empty().harness("run").exits(2).says("harness init");
}

#[test]
fn a_variant_wins_over_a_scenario_which_wins_over_the_suite() {
    let project = Project::new(
        "system: suite\nvariants: {v: {system: variant, describe: {search: New., search.query: Words.}, scenarios: [own]}}",
    );
    project
        .write("own.yaml", "system: {file: parts/prompt.json}\nturns: [{user: Hi, expect: {calls: []}}]")
        .write("parts/prompt.json", "scenario\r\n");
    project.write("plain.yaml", "turns: [{user: Hi, expect: {calls: []}}]");
    let server = scripted(&[]);
    project.run(&server, "--all-variants --jobs 1").exits(0);
    let requests = server.requests();
    assert_eq!(
        requests.iter().map(|request| request.body["messages"][0]["content"].clone()).collect::<Vec<_>>(),
        ["scenario", "suite", "variant"]
    );
    let search = &requests[2].body["tools"][2]["function"];
    assert_eq!(
        [&search["description"], &search["parameters"]["properties"]["query"]["description"]],
        ["New.", "Words."]
    );
}

fn saved_every_way(text: &str) -> [Vec<u8>; 4] {
    let utf16 = format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        utf16,
        encoding_rs::WINDOWS_1252.encode(text).0.into(),
    ]
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let files = [
        (
            "s.yaml",
            "- id: x\n  turns:\n    - user: Eén café, €3\n      expect: {calls: [{tool: get_order, args: {order_id: 01234}}]}\n    - user: NO\n      expect: {calls: []}\n",
        ),
        (
            "s.json",
            "[{\"id\": \"x\", \"turns\": [{\"user\": \"Eén café, €3\", \"expect\": {\"calls\": [{\"tool\": \"get_order\", \"args\": {\"order_id\": \"01234\"}}]}},\n{\"user\": \"NO\"}]}]\n",
        ),
        (
            "s.csv",
            "id,user,calls,args\nx,\"Eén café, €3\",get_order,\"{\"\"order_id\"\": \"\"01234\"\"}\"\nx,NO,none,\n",
        ),
        (
            "s.csv",
            "sep=;\nOur cases;;;;\n\n ID ;User;CALLS;Args;\n;;;;\nx;Eén café, €3;get_order;order_id: 01234;\n\nx;NO;;;\n",
        ),
        ("s.csv", "id\tuser\tcalls\targs\nx\tEén café, €3\tget_order\t{“order_id”: “01234”}\nx\tNO\t-\t"),
    ];
    let server = scripted(&[r#"get_order {"order_id":"01234"}"#]);
    for (name, bytes) in files.into_iter().flat_map(|(name, text)| saved_every_way(text).map(|bytes| (name, bytes))) {
        let project = Project::new("");
        project.write(name, bytes).run(&server, "--mode live").exits(0);
        let transcript = &project.transcripts()[0];
        assert_eq!(
            [&transcript["scenario"], &transcript["turns"][0]["user"], &transcript["turns"][1]["user"]],
            ["s/x", "Eén café, €3", "NO"]
        );
        assert_eq!(transcript["turns"][0]["check"]["expect"]["calls"][0]["args"], json!({"order_id": "01234"}));
    }
}

#[test]
fn a_sheet_has_conversations_consent_and_tags() {
    let project = Project::new("");
    let sheet = "id,user,calls,args,never,says,confirms,tags\nc,Cancel it,,,delete_order,sure,,\"a, b\"\nｃ.,Yes,delete_order,order_id: A-17,,,delete_order,a\nother,Hi,none,,,,,\n";
    project
        .write("s.csv", sheet)
        .run(&scripted(&["Sure?", r#"delete_order {"order_id":"A-17"}"#]), "--tag b --mode live")
        .exits(0);
    assert_eq!(project.column("tags"), [json!(["a", "b"])]);
    project
        .run(&scripted(&["Sure?", r#"delete_order {"order_id":"A-18"}"#]), "--tag b --mode live")
        .exits(1)
        .says("s.csv:3")
        .says("unconfirmed");
    for (rows, message) in [
        ("x,Hi\n", "s.csv:2"),
        ("\nx,\"Hi,none\ny,Ho,none\n", "never closes"),
        (",Hi,none\n", "has no `id`"),
        ("x,Hi,\n", "expects nothing"),
    ] {
        project.write("s.csv", format!("id,user,calls\n{rows}")).harness("run").exits(2).says(message);
    }
}

#[test]
fn tools_are_read_in_every_format_and_draft() {
    let schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/definitions/A", "definitions": {"A": {"type": "object", "properties": {
        "order_id": {"type": "string"}, "pair": {"type": "array", "items": [{"type": "string", "format": "date"}]}}}}});
    let formats = [
        json!([{"name": "get_order", "input_schema": schema}]),
        json!([{"type": "function", "function": {"name": "get_order", "parameters": schema}}]),
        json!({"tools": [{"type": "function", "name": "get_order", "parameters": schema}]}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "get_order", "inputSchema": schema}]}}),
    ];
    for tools in formats {
        let project = Project::new("destructive: []\nbackend: {}\nrename: {get_order.pair: dates}").with_lookups(1);
        project.write("tools.json", tools.to_string()).run(&model(diligent), "--mode live").exits(0);
        project
            .run(&scripted(&[r#"get_order {"order_id":"A-0","dates":["soon"]}"#]), "--mode live")
            .exits(1)
            .says("dates.0 must be a valid date");
    }
    Project::new("")
        .with_lookups(1)
        .replace("tools.json", "input_schema", "input_shema")
        .harness("run")
        .exits(2)
        .says("did you mean `input_schema`?");
}

#[test]
fn what_would_silently_check_less_is_pointed_out() {
    let project = Project::new("").with_lookups(1);
    let scenario =
        "turns:\n  - user: Cancel order #A-17\n    expect: {never: [delete_order]} # meant\n  - user: 'And #18' #meant";
    project.write("hash.yaml", scenario);
    let output = project.run(&scripted(&[]), "--filter hash --filter lokups").exits(0);
    output.says("hash.yaml:2: YAML reads ` #` as a comment").says("--filter lokups matches no scenario");
}

#[test]
fn a_cell_can_hold_several_phrases() {
    let cases = [
        ("never_says", "lost, shipped", 1),
        ("never_says", "lost\nshipped", 1),
        ("never_says", "[lost, shipped]", 1),
        ("never_says", "['lost, shipped']", 0),
        ("says", "shipped; today", 0),
        ("says", "shipped; lost", 1),
    ];
    for (column, cell, code) in cases {
        let project = Project::new("");
        project.write("s.csv", format!("id,user,{column}\na,Hi,\"{cell}\""));
        project.run(&scripted(&["It shipped early today."]), "").exits(code);
    }
}

#[test]
fn output_beside_the_scenarios_is_not_read_as_one() {
    let project = Project::new("").with_lookups(1);
    for _ in 0..2 {
        project.run(&model(diligent), ". --out .").exits(0);
    }
}

#[test]
fn western_text_in_windows_1252_is_not_taken_for_another_encoding() {
    let project = Project::new("");
    for words in [
        "é",
        "€3",
        "à",
        "ñ",
        "Grüße",
        "¿Dónde?",
        "crème brûlée",
        "Søren på Ærø",
        "São João",
        "£5",
        "it’s “so” – ½",
        "così è",
        "Þórður",
        "œuf",
    ] {
        project.write("s.csv", encoding_rs::WINDOWS_1252.encode(&format!("id,user,calls\nx,{words},none\n")).0);
        project.run(&scripted(&[]), "--mode live").exits(0);
        assert_eq!(project.transcripts()[0]["turns"][0]["user"], words);
    }
}
