//! A check that can never fire is an error.

use serde_json::json;

use crate::support::Project;

const BACKEND: &str = r#"
state:
  orders: [{id: A-17, status: open, address: {zip: "1"}}]
  users: {kim: {email: a}}
  outbox: []
tools:
  ship:
    steps:
      - update: {in: orders, where: {id: "{{ args.id }}"}, set: {status: cancelled, refund.total: 5}}
      - insert: {in: outbox, value: "{{ args }}"}
"#;

fn project(expect: &str) -> Project {
    let schema = json!({"type": "object", "properties": {
        "id": {"type": "string"},
        "pattern": {"type": "string"},
        "speed": {"anyOf": [{"enum": ["slow", "fast"]}, {"type": "null"}]},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
        "pay": {"oneOf": [{"type": "object", "properties": {"iban": {"type": "string"}}}, {"type": "object", "properties": {"card": {"type": "integer"}}}]},
    }, "$defs": {"Line": {"type": "object", "properties": {"sku": {"type": "string"}, "kind": {"const": "item"}}}}});
    let project = Project::new("destructive: []");
    project
        .write("tools.json", json!([{"name": "ship", "input_schema": schema}]).to_string())
        .write("backend.yaml", BACKEND);
    project.write("s.yaml", format!("turns:\n  - user: Hi\n    expect: {expect}\n"));
    project
}

#[track_caller]
fn is_dead(dead: &str, remedy: &str, alive: &str) {
    project(dead).harness("run").exits(2).says("s.yaml:3").says(remedy);

    assert_eq!(project(alive).harness("check").exits(0).stderr, "");
}

#[test]
fn arguments_that_the_schema_rules_out() {
    let never = |args: &str| format!("{{never: [{{tool: ship, args: {args}}}]}}");
    for (dead, remedy, alive) in [
        ("{lines: {$contains: {skw: a}}}", "did you mean `sku`", "{lines: {$contains: {sku: a}}}"),
        ("{lines: {$unordered: [{kind: itme}]}}", "did you mean `item`", "{lines: {$unordered: [{kind: item}]}}"),
        ("{speed: fats}", "did you mean `fast`", "{speed: {$one_of: [fast, null]}}"),
        ("{speed: {$contains: fats}}", "its values are", "{speed: {$contains: fas}}"),
        ("{pay: {card: {$min: 9, $max: 5}}}", "swap them", "{pay: {card: {$min: 5, $max: 9}}}"),
        ("{pay: {crad: 1}}", "did you mean `card`", "{pay: {card: 1}}"),
        ("{pay: {card: one}}", "of type integer", "{pay: {iban: one}}"),
        ("{id: A-*}", "'^A-.*$'", "{id: {$exact: A-*}, pattern: '*.txt'}"),
        ("{id: {$regex: /^a/i}}", "(?i)^a", "{id: {$regex: /orders/}}"),
    ] {
        is_dead(&never(dead), remedy, &never(alive));
    }
}

#[test]
fn patterns_that_are_looked_for_letter_by_letter() {
    is_dead("{never_says: {$regex: /cancelled/i}}", "(?i)cancelled", "{never_says: {$regex: '(?i)cancelled'}}");
    is_dead("{never_says: '(?i)cancell?ed'}", "plain text is no regex", "{never_says: 'Why?'}");
    is_dead("{never_says: 'cancelled,deleted'}", "[cancelled, deleted]", "{never_says: 'Yes, done'}");
    is_dead("{never_says: 'order * is gone'}", "no wildcard", "{never_says: '*'}");
}

#[test]
fn paths_that_no_state_has() {
    let absent = |path: &str| format!("{{state: {{\"{path}\": {{$absent: true}}}}}}");
    for (dead, remedy, alive) in [
        ("$.orders[?@.idd=='A-17']", "did you mean `id`", "$.orders[?@.id=='A-17']"),
        ("$.orders[?@.id=='A-71']", "did you mean `A-17`", "$.outbox[?@.id=='A-71']"),
        (
            "$.orders[?@.status=='canceled']",
            "did you mean `cancelled`",
            "$.orders[?@.status=='cancelled' || @.status=='lost']",
        ),
        ("$.orders[0].refund.totl", "did you mean `total`", "$.orders[0].refund.total"),
        ("$.orders[?@.zip=='1']", "no state has `zip`", "$.orders[?@.address.zip=='1']"),
        ("$..statos", "did you mean `status`", "$..status"),
        ("$.users['kimm']", "did you mean `kim`", "$.users.kim.email"),
        ("$.outbox[?@.sped]", "did you mean `speed`", "$.outbox[*].lines[0].anything"),
    ] {
        is_dead(&absent(dead), remedy, &absent(alive));
    }
    is_dead(
        "{state: {'$.orders[0]': {refnd: {$absent: true}}}}",
        "did you mean `refund`",
        "{state: {'$.orders[0]': {refund: {$absent: true}}}}",
    );
}

#[test]
fn a_backend_that_selects_on_a_mistyped_field() {
    let project = project("{calls: []}");
    project
        .replace("backend.yaml", "refund.total", "adress.zip")
        .harness("check")
        .exits(2)
        .says("did you mean `address`");
    project
        .replace("backend.yaml", "where: {id:", "where: {address.zap:")
        .harness("check")
        .exits(2)
        .says("did you mean `zip`");
}
