//! Each lint rule, from a clean tool with one thing spoiled.

use serde_json::{Value, json};

use crate::support::Project;

fn clean() -> Value {
    json!([
        {"name": "get_order", "description": "Look up an order. Use this when the customer asks where it is. Returns its status.",
         "input_schema": {"type": "object", "properties": {"order_id": {"type": "string", "description": "The order number, e.g. A-17", "pattern": "^A-\\d+$"}}}},
        {"name": "zoek_producten", "description": "Zoek in de catalogus. Gebruik dit als de klant iets wil kopen, niet na get_order. Geeft naam en prijs terug.",
         "input_schema": {"type": "object", "properties": {"soort": {"type": "string", "description": "De afdeling, bijv. boeken"}}}},
    ])
}

fn rules(project: &Project, arguments: &str) -> String {
    let report = project.harness(&format!("check {arguments} --json")).exits(0).json();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_rule_fires_on_its_own_flaw_and_on_no_other() {
    let order_id = "/0/input_schema/properties/order_id";
    let soort = "/1/input_schema/properties/soort/description";
    let cases = [
        ("/0/name", json!("get_order"), ""),
        ("/1/name", json!("zoek.producten"), "bad-name"),
        ("/0/description", json!(""), "no-description"),
        ("/0/description", json!("Look up an order. Returns its status."), "no-when-to-use"),
        ("/1/description", json!("Zoek in de catalogus. Gebruik dit als de klant iets wil kopen."), "no-returns"),
        ("/0/description", json!("Use this after find_customer. Returns the order_status."), "missing-tool"),
        ("/1/description", clean()[0]["description"].clone(), "too-alike"),
        (order_id, json!({"type": "string"}), "no-parameter-description"),
        (order_id, json!({"type": "string", "description": "The order number"}), "no-example"),
        (order_id, json!({"type": "string", "description": "One of: open, shipped or lost"}), "missing-enum"),
        (soort, json!("Kies uit boeken, kleding of speelgoed."), "missing-enum"),
        (soort, json!("Een afdeling, zoals 'boeken' of 'kleding'."), ""),
        (
            order_id,
            json!({"type": "string", "description": "The order number, e.g. 17", "pattern": "^A-"}),
            "bad-example",
        ),
        (
            order_id,
            json!({"type": "integer", "description": "The order number", "minimum": 1, "default": 0}),
            "bad-example",
        ),
        (order_id, json!({"type": "array", "description": "Order numbers"}), "provider-rejects"),
        ("/0/input_schema", json!({"type": "object"}), "accepts-anything"),
    ];
    for (pointer, value, wanted) in cases {
        let mut tools = clean();
        *tools.pointer_mut(pointer).unwrap() = value.clone();
        assert_eq!(rules(Project::empty().write("tools.json", tools.to_string()), "tools.json"), wanted, "{value}");
    }
    let twice = json!([clean()[0], clean()[0]]).to_string();
    Project::empty().write("tools.json", twice).harness("check tools.json").exits(2).says("duplicate-name");
}

#[test]
fn a_providers_limits_apply_to_that_provider() {
    let mut tools = clean();
    tools[0]["input_schema"]["properties"]["order_id"] = json!({"type": "array", "description": "Order numbers"});
    let project = Project::empty();
    project.write("tools.json", tools.to_string());
    assert_eq!(
        [rules(&project, "tools.json --model anthropic/m"), rules(&project, "tools.json --model openai/m")],
        ["", "provider-rejects"]
    );
}

#[test]
fn a_suite_is_checked_for_coverage_and_rules_can_be_silenced() {
    let project = Project::new("destructive: []\nsilence: [no-when-to-use, no-returns, no-parameter-description]")
        .with_lookups(1);
    project
        .replace("backend.yaml", "  search:", "#")
        .write("s.yaml", "turns: [{user: Hi, expect: {says: x, allow: [search]}}]");
    insta::assert_snapshot!(project.harness("check").exits(0).stdout);
    project.harness("check --strict").exits(1);
    assert_eq!(rules(&project, "--silence 'uncovered-tool:s*,no-backend'"), "unlisted-write uncovered-tool");
    project.configure("silence: [no-return]").harness("check").exits(2).says("did you mean `no-returns`?");
    assert_eq!(project.harness("check --json").exits(2).json()["errors"][0]["line"], 5);
}
