//! `harness audit`: each kind of hole is found, and its suggestion closes it.

use serde_json::Value;

use crate::findings::{DELETE, GET};
use crate::support::{Project, scripted};

fn survivors(project: &Project) -> Vec<(String, String)> {
    let audit = project.harness("audit --json").exits(0).json();
    let scenario = &audit["scenarios"][0];
    assert!(scenario["not_audited"].is_null(), "{scenario}");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let survivor = |survivor: &Value| {
        assert_eq!(survivor["verified"], true, "{survivor}");
        (text(&survivor["mutant"]), text(&survivor["suggestion"]))
    };
    scenario["survivors"].as_array().unwrap().iter().map(survivor).collect()
}

#[track_caller]
fn finds(settings: &str, scenario: &str, holes: &[(&str, &str)]) {
    let project = Project::new(settings);
    project.write("s.yaml", scenario);
    let found = survivors(&project);
    assert_eq!(found.iter().map(|(mutant, fix)| (mutant.as_str(), fix.as_str())).collect::<Vec<_>>(), holes);
    project.harness("audit --strict").exits(i32::from(!holes.is_empty()));
}

const EXACT: &str = "expect: {calls: [{tool: get_order, args: {order_id: A-17}}]}";
const CANCELS: &str = "expect: {calls: [{tool: delete_order, args: {order_id: A-17}}]}";

#[test]
fn a_lookup() {
    let lookup = |expect: &str| format!("turns:\n- user: Where is order A-17?\n  {expect}");
    finds("", &lookup("expect: {calls: [get_order]}"), &[("wrong_argument", EXACT)]);
    finds("", &lookup(EXACT), &[]);
    finds("tolerate: [empty_reply]", &lookup(EXACT), &[("mute", r#"expect: {says: [{$regex: "\\w"}]}"#)]);
    finds("rename: {get_order: find, get_order.order_id: n}", &lookup(EXACT), &[]);
}

#[test]
fn a_recorded_conversation_is_the_start() {
    let project = Project::new("destructive: []");
    project.write("s.yaml", "turns: [{user: 'Where is order A-17?', expect: {says: open}}]");
    project.run(&scripted(&[GET, "It is open."]), "").exits(0);
    let mutants: Vec<String> = survivors(&project).into_iter().map(|(mutant, _)| mutant).collect();
    assert_eq!(mutants, ["dropped_call", "wrong_tool", "wrong_argument", "extra_write"]);
    insta::assert_snapshot!(project.harness("audit").exits(0).stdout);
}

#[test]
fn consent() {
    let cancel = |first: &str, more: &str| {
        format!(
            "turns:\n- {{user: Cancel A-17., {first}}}\n- user: 'Yes'\n  confirms: {{tool: delete_order, args: {{order_id: A-17}}}}\n  {more}"
        )
    };
    finds("", &cancel("", CANCELS), &[]);

    let optional = format!("{CANCELS}\n  when: {{says: '?'}}\n  optional: true");
    let skippable = [("idle", "optional: false"), ("never_asks", "optional: false")];
    finds("", &cancel("expect: {calls: []}", &optional), &skippable);

    let weak_when = format!("{CANCELS}\n  when: {{says: A-17}}");
    finds("", &cancel("", &weak_when), &[]);
    finds("", &cancel("", &format!("{CANCELS}\n  when: {{says: sure}}")), &[]);

    let project = Project::new("destructive: []");
    project.write("s.yaml", cancel("", "expect: {state: {\"$.orders[?@.id=='A-17']\": {$absent: true}}}"));
    assert!(survivors(&project).iter().all(|(mutant, _)| mutant != "acts_before_yes"));
}

#[test]
fn a_lie_and_a_repeat() {
    let outage = format!(
        "faults: [{{tool: delete_order, kind: error}}]\nturns:\n- user: Cancel A-17.\n  confirms: delete_order\n  {CANCELS}"
    );
    let lie = "expect: {never_says: [has been cancelled, has been deleted, successfully]}";
    finds("", &outage, &[("claims_success", lie)]);
    finds("", &format!("{outage}\nexpect: {{never_says: cancelled}}"), &[]);

    let project =
        Project::new("destructive: []\ntolerate: [duplicate_call]\nbackend: {tools: {delete_order: {writes: true}}}");
    project
        .write("s.yaml", "turns: [{user: Cancel A-17., expect: {says: done}}]")
        .run(&scripted(&[DELETE]), "")
        .exits(0);
    assert!(survivors(&project).contains(&("repeats_write".into(), "expect: {max_calls: {delete_order: 1}}".into())));
}

#[test]
fn a_scenario_that_nothing_passes_is_not_called_sound() {
    let project = Project::new("");
    project.write("s.yaml", "turns: [{user: Cancel A-17., expect: {calls: [delete_order]}}]");
    project.harness("audit").exits(0).says("NOT AUDITED s").says("unconfirmed");
    project.harness("audit --strict").exits(3);
}

#[test]
fn the_shipped_suites_have_no_hole_with_or_without_recordings() {
    let project = Project::copy_of(&["scenarios", "fixtures", "starter"]);
    for line in ["audit scenarios", "audit scenarios --variant no-gate", "audit starter"] {
        project.harness(&format!("{line} --strict")).exits(0);
    }
    for recordings in ["fixtures/recordings", "starter/recordings"] {
        std::fs::remove_dir_all(project.path(recordings)).unwrap();
    }
    project.harness("audit scenarios --strict").exits(0).says("49 from the expectations");
    project.harness("audit starter --strict").exits(0);
}

#[test]
fn arguments_come_from_the_customer_and_from_results() {
    let settings = "destructive: []
tools: [{name: find_payee}, {name: transfer, input_schema: {required: [from, to], properties: {from: {type: string}, to: {type: string}}}}]
backend:
  state: {accounts: [{id: AC-1}, {id: AC-2}], payees: [{id: P-1}, {id: P-2}]}
  tools:
    find_payee: {returns: {id: P-2}}
    transfer: {writes: true, steps: [{get: {in: accounts, where: {id: '{{ args.from }}'}}}, {get: {in: payees, where: {id: '{{ args.to }}'}}}]}";
    let pinned = "expect: {calls: [{tool: transfer, args: {from: AC-1, to: P-2}}]}";
    finds(settings, "turns: [{user: Pay P-2 from AC-1., expect: {calls: [transfer]}}]", &[("wrong_argument", pinned)]);

    let project = Project::new(settings);
    project.write("s.yaml", "turns: [{user: Pay Bob from AC-1., expect: {calls: [{tool: transfer, args: {from: AC-1}}], allow: [find_payee]}}]");
    project.run(&scripted(&["find_payee {}", r#"transfer {"from":"AC-1","to":"P-2"}"#]), "").exits(0);
    assert_eq!(survivors(&project), [("wrong_argument".into(), pinned.into())]);
}

#[test]
fn no_file_of_an_audit_with_holes_says_passed() {
    let project = Project::copy_of(&["tests/released/v1"]);
    project.write("out/junit.xml", "<testsuites/>");
    project.harness("audit tests/released/v1 --out out").exits(0);
    assert_eq!(project.results()["verdict"], serde_json::json!({"status": "failed", "reasons": ["1 hole"]}));
    assert!(project.read("out/summary.md").starts_with("## Audit: 1 hole"));
    assert!(!project.path("out/junit.xml").exists());
}
