//! Past each limit comes a clear refusal, here under a memory cap of 1 GiB.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::diligent;
use crate::support::{AgentCode, Output, OwnAgent, Project, Response, Server, agent_at, model, scripted};

fn capped(project: &Project, server: &Server) -> Output {
    project.limited("-v 1048576", &Project::run_line(server, "--mode live"))
}

#[test]
fn files_that_are_too_large_too_deep_or_expand_too_far() {
    let aliases: String = (1..12)
        .map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(",")))
        .collect();
    let cases = [
        ("s.yaml", format!("a0: &a0 [x]\n{aliases}"), "a million nodes"),
        ("s.yaml", "[".repeat(50_000), "64 levels"),
        ("s.json", "[".repeat(50_000), "recursion limit"),
        ("s.yaml", "#".repeat(65 << 20), "64 MiB"),
        (
            "s.yaml",
            format!("turns: [{{user: a, expect: {{state: {{'$.orders{}': 1}}}}}}]", "[?@".repeat(40) + &"]".repeat(40)),
            "nested deeper",
        ),
    ];
    for (name, content, refusal) in cases {
        capped(Project::new("").write(name, content), &model(diligent)).exits(2).says(refusal);
    }
}

#[test]
fn a_small_enough_file_with_too_many_values_is_refused_before_it_is_built() {
    let scenario = format!(r#"{{"turns": [{{"user": "a"}}], "state": {{"orders": [{}[]]}}}}"#, "[],".repeat(3_000_000));
    capped(Project::new("").write("s.json", scenario), &model(diligent)).exits(2).says("3 million values");
}

#[test]
fn schemas_that_lead_in_circles_fan_out_or_point_elsewhere() {
    let elsewhere = model(diligent);
    let fan: serde_json::Map<_, _> = (0..40)
        .map(|n| (format!("d{n}"), json!({"allOf": vec![json!({"$ref": format!("#/$defs/d{}", n + 1)}); 2]})))
        .chain([("d40".into(), json!({}))])
        .collect();
    let cases = [
        (json!({"$ref": "#"}), "leads in a circle"),
        (json!({"$ref": "#/$defs/d0", "$defs": fan}), "past the limit"),
        (json!({"$ref": format!("{}/schema.json", elsewhere.url())}), "nothing is fetched"),
    ];
    for (schema, refusal) in cases {
        let project = Project::new("destructive: []\nbackend: {}").with_lookups(1);
        capped(
            project.write("tools.json", json!([{"name": "get_order", "input_schema": schema}]).to_string()),
            &elsewhere,
        )
        .exits(2)
        .says(refusal);
    }
    assert_eq!(elsewhere.count(), 0);
    let tree = Project::new(
        "destructive: []\nbackend: {}\ntools: [{name: t, input_schema: {type: object, properties: {kids: {type: array, items: {$ref: '#'}}}}}]",
    );
    capped(
        tree.write("s.yaml", "turns: [{user: a, expect: {calls: [t]}}]"),
        &scripted(&[r#"t {"kids":[{"kids":[1]}]}"#]),
    )
    .exits(1)
    .says("kids.0.kids.0 must be of type object");
}

#[test]
fn templates_that_work_or_print_too_much() {
    let cases = [
        ("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "a million template steps"),
        ("{% for a in range(9999) %}{{ 'x' * 9999 }}{% endfor %}", "16 MiB"),
        ("{{ [range(99999)] * 9999 }}", "16 MiB"),
    ];
    for (template, refusal) in cases {
        let project = Project::new("").with_lookups(1);
        capped(
            project.write("backend.yaml", format!("tools: {{get_order: {{returns: \"{template}\"}}}}")),
            &model(diligent),
        )
        .exits(3)
        .says(refusal);
    }
}

#[test]
fn a_regex_that_backtracks_too_much_passes_nothing() {
    for check in ["says", "never_says"] {
        let project = Project::new("");
        project.write("s.yaml", format!(r"turns: [{{user: a, expect: {{{check}: {{$regex: '^(a+)+\1(?=b)'}}}}}}]"));
        capped(&project, &scripted(&[&"a".repeat(60)])).exits(1).says("backtracking limit");
    }
}

#[test]
fn replies_that_are_too_large_or_too_deep() {
    let project = Project::new("").with_lookups(1);
    capped(&project, &Server::start(|_| Response::json(200, " ".repeat(17 << 20)))).exits(3).says("16 MiB");
    capped(&project, &Server::start(|_| Response::json(200, "[".repeat(50_000)))).exits(3).says("nested deeper");
    let deep = format!("search {}1{}", "{\"a\":".repeat(120), "}".repeat(120));
    project.run(&scripted(&[&deep]), "").exits(1).says("invalid_arguments");
    project.harness("run --mode replay --out out").exits(1);
}

#[test]
fn no_id_or_variant_name_writes_outside_its_folder() {
    let project = Project::new("");
    project
        .write("s.yaml", "- {id: ../../x, turns: [{user: a, expect: {calls: []}}]}")
        .harness("run")
        .exits(2)
        .says("cannot be an id");
    project
        .write("s.yaml", "- {id: 'a:b/.c*', turns: [{user: a, expect: {calls: []}}]}")
        .run(&scripted(&[]), "")
        .exits(0);
    assert!(project.files("recordings").contains_key("default/s/a%3Ab/%2Ec%2A.json"));
    project.configure("variants: {../up: {}}").harness("run").exits(2).says("cannot be a variant's name");
}

#[test]
fn a_choice_in_a_recursive_schema_does_not_multiply_without_end() {
    let form = |tag: u8| json!({"type": "object", "properties": {"k": {"$ref": "#/$defs/a"}, "t": {"const": tag}}});
    let schema = json!({"properties": {"k": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"anyOf": [form(0), form(1)]}}});
    let project = Project::new(&format!(
        "tools: {}\nbackend: {{}}\ndestructive: []",
        json!([{"name": "f", "input_schema": schema}])
    ));
    project.write("s.yaml", "turns: [{user: Hi, expect: {calls: [f]}}]");
    let nested = |depth: usize, core: &str| format!("f {}{core}{}", r#"{"k":"#.repeat(depth), "}".repeat(depth));
    capped(&project, &scripted(&[&nested(18, "{}")])).exits(0);
    capped(&project, &scripted(&[&nested(18, "1")])).exits(1).says("do not fit the schema");
    capped(&project, &scripted(&[&nested(50, "1")])).exits(1).says("nested too deeply");
}

#[test]
fn an_endless_expression_is_refused() {
    for (terms, code) in [(2000, 0), (20_000, 2)] {
        let project = Project::new("").with_lookups(1);
        project
            .write("backend.yaml", format!("tools: {{get_order: {{returns: 'x {{{{ {}1 }}}}'}}}}", "1+".repeat(terms)));
        let output = capped(&project, &model(diligent)).exits(code);
        assert_eq!(output.words().contains("4 KiB"), code == 2);
    }
}

#[test]
fn more_variants_than_files_and_connections_may_be_open_at_once() {
    let server = model(diligent);
    let agent = OwnAgent::start(AgentCode::default());
    let variant = |n: usize| (format!("v{n}"), json!({"describe": {"get_order": format!("Wording {n}.")}}));
    let variants = format!("variants: {}", (1..100).map(variant).collect::<serde_json::Value>());
    let built_in = Project::new(&variants);
    let own = Project::empty();
    own.write("harness.yaml", format!("{}\n{variants}", agent_at(&agent.server)));
    for project in [built_in.with_lookups(1), own.with_lookups(1)] {
        project.limited("-n 64", &Project::run_line(&server, "--all-variants --jobs 2")).exits(0);
        assert_eq!(project.column("variant").len(), 100);
        assert!(project.read("out/report.html").contains("Wording 99."));
    }
}
