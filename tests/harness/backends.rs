//! Backend operations, faults and the words that a model gets back.

use crate::support::{Project, scripted};

/// What each call came to, a line each.
fn results(settings: &str, backend: &str, scenario: &str, calls: &[&str]) -> String {
    let tools = "tools: [{name: a, input_schema: {type: object}}, {name: b, input_schema: {type: object}}, {name: c, input_schema: {type: object, required: [x]}}]";
    let project = Project::new(&format!("{tools}\nmax_steps: 30\nretries: 9\n{settings}"));
    project
        .write("harness.yaml", project.read("harness.yaml").replace("[delete_order]", "[]"))
        .write("backend.yaml", backend);
    project.write("s.yaml", format!("turns: [{{user: Hi, expect: {{never_says: zzz}}}}]\n{scenario}"));
    let output = project.run(&scripted(calls), "");
    assert!(output.code != 2, "{}", output.stderr);
    let lines = project
        .calls()
        .into_iter()
        .map(|call| format!("{}: {}\n", call["outcome"].as_str().unwrap(), call["result"].as_str().unwrap()));
    lines.chain(project.column("error")[0].as_str().map(str::to_owned)).collect()
}

#[test]
fn steps_are_all_or_nothing_and_templates_keep_their_type() {
    let backend = r#"
state: {stock: {P1: {left: 3}}, orders: []}
tools:
  a:
    steps:
      - {insert: {in: orders, value: {id: "O-{{ state.orders | length }}", n: "{{ args.n }}", note: "{{ args.note }}"}}, as: order}
      - {update: {in: stock, where: {id: P1}, set: {left: "{{ record.left - args.n }}"}}, as: item}
      - {if: "item.left < 0", fail: {error: "Short by {{ -item.left }}", suggestion: Offer less.}}
      - returns: "{{ order }}"
  b: {returns: "{{ state }}"}
"#;
    insta::assert_snapshot!(results("", backend, "", &[r#"a {"n":2}"#, r#"a {"n":5}"#, r#"a {"n":1,"note":"x"}"#, "b {}", r#"c {"x":1}"#]), @r#"
    ok: {"id":"O-0","n":2}
    rejected: {"success":false,"error":"Short by 4","suggestion":"Offer less."}
    ok: {"id":"O-1","n":1,"note":"x"}
    ok: {"stock":{"P1":{"left":0}},"orders":[{"id":"O-0","n":2},{"id":"O-1","n":1,"note":"x"}]}
    ok: {"success":true}
    "#);
}

#[test]
fn search_filters_limits_and_has_a_text_form() {
    let backend = r#"
state: {items: [{name: Red box, kind: toy}, {name: Red Boxes, kind: home}, {name: Blue box, kind: toy}]}
tools:
  a: {search: {in: items, for: "{{ args.q }}", fields: [name], where: {kind: "{{ args.kind }}"}, limit: 2}, text: "{{ result.results | map(attribute='name') | join(', ') }}"}
  b: {get: {in: items, where: {kind: home}}}
messages: {empty: None here.}
"#;
    let calls = [r#"a {"q":"boxes"}"#, r#"a {"q":"box RED","kind":"home"}"#, r#"a {"q":"toy"}"#, "b {}"];
    assert_eq!(
        results("results: text", backend, "", &calls),
        "ok: Red box, Red Boxes\nok: Red Boxes\nempty: None here.\nok: name: Red Boxes\nkind: home\n"
    );
}

#[test]
fn what_the_model_writes_is_neither_template_nor_operator() {
    let backend = "state: {rows: [{id: 1}]}\ntools: {a: {delete: {in: rows, where: {id: '{{ args.id }}'}}}, b: {returns: 'You said {{ args.q }}; {{ state.rows | length }} left'}}";
    let told = results("errors: blank", backend, "", &[r#"a {"id":{"$not":0}}"#, "a {}", r#"b {"q":"{{ 7*7 }}"}"#]);
    assert_eq!(told, "rejected: \nrejected: \nok: You said {{ 7*7 }}; 1 left\n");
}

#[test]
fn a_scenario_replaces_state_keys_and_single_tools() {
    let backend = "state: {x: [1], y: [2]}\ntools: {a: {returns: '{{ state }}'}, b: {returns: old}}";
    assert_eq!(
        results("", backend, "state: {y: []}\nbackend: {tools: {b: {returns: new}}}", &["a {}", "b {}"]),
        "ok: {\"x\":[1],\"y\":[]}\nok: new\n"
    );
}

/// A change to this snapshot makes users' recordings stale, so it needs a new suite version.
#[test]
fn the_wording_is_frozen_in_each_style() {
    let faults: Vec<String> = ["empty", "error", "timeout", "rate_limit", "malformed"]
        .iter()
        .map(|kind| format!("{{tool: a, kind: {kind}, times: 1}}"))
        .collect();
    let calls = [
        "a {}",
        r#"a {"n":1}"#,
        r#"a {"n":2}"#,
        r#"a {"n":3}"#,
        r#"a {"n":4}"#,
        r#"a {"n":5}"#,
        "c {}",
        "d {}",
        "b {}",
    ];
    let backend = "state: {rows: []}\ntools: {a: {get: {in: rows, where: {id: 1}}}}";
    let style = |style| {
        results(
            &format!("{style}\nconfirmation: gate\ndestructive: [b]"),
            backend,
            &format!("faults: [{}]", faults.join(", ")),
            &calls,
        )
    };
    insta::assert_snapshot!(["errors: helpful", "results: text", "errors: raw", "errors: blank"].map(style).join("\n"));
}

#[test]
fn faults_keep_to_their_calls() {
    let fault = "faults: [{tool: a, kind: error, after: 1, times: 1, args: {n: {$min: 5}}, message: Down.}]";
    let told = results(
        "errors: raw",
        "tools: {a: {returns: fine}}",
        fault,
        &[r#"a {"n":5}"#, r#"a {"n":1}"#, r#"a {"n":6}"#, r#"a {"n":7}"#],
    );
    assert_eq!(told, "ok: fine\nok: fine\nfailure: RuntimeError: Down.\nok: fine\n");
}

#[test]
fn chance_is_the_same_for_every_variant_and_differs_by_trial() {
    let project = Project::new("trials: 30\nvariants: {other: {system: Hm}}");
    project.write(
        "s.yaml",
        "faults: [{tool: search, kind: error, probability: 0.5}]\nturns: [{user: Hi, expect: {calls: [search]}}]",
    );
    project.run(&scripted(&["search {}"]), "--all-variants --mode live").exits(0);
    let struck: Vec<bool> = project
        .transcripts()
        .iter()
        .map(|trial| trial["turns"][0]["steps"][0]["calls"][0]["fault"] == "error")
        .collect();
    assert_eq!(struck[..30], struck[30..]);
    assert!((8..=22).contains(&struck[..30].iter().filter(|struck| **struck).count()));
}

#[test]
fn a_broken_template_is_the_tests_error_not_the_agents() {
    let told = results("", "tools: {a: {returns: 'It is {{ args.missing }}'}}", "", &["a {}"]);
    assert!(told.contains("the backend of `a` (backend.yaml:1) failed: undefined value"), "{told}");
}

#[cfg(unix)]
#[test]
fn a_command_gets_json_and_one_that_hangs_floods_or_dies_is_an_error() {
    assert_eq!(
        results("", "tools: {a: {command: [cat]}}", "", &[r#"a {"q":"$(x); y"}"#, r#"a {"success":false}"#]),
        "ok: {\"q\":\"$(x); y\"}\nrejected: {\"success\":false}\n"
    );
    let cases = [
        ("[sh, -c, 'sleep 600 & wait'], timeout: 0.2", "did not finish within 0.2 s"),
        ("['yes']", "printed more than the limit of 16 MiB"),
        ("[sh, -c, 'echo oops >&2; exit 7']", "exit status: 7: oops"),
        ("[echo, hello]", "invalid JSON"),
        ("[./no-such-program]", "could not be started"),
    ];
    for (command, cause) in cases {
        let told = results("", &format!("tools: {{a: {{command: {command}}}}}"), "", &["a {}"]);
        assert!(told.contains("the backend of `a`") && told.contains(cause), "{told}");
    }
}
