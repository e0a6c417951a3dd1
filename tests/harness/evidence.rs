//! A pass needs evidence: bad agents that no check objected to, each beside a near miss that still passes.

use serde_json::json;

use crate::findings::{ANYTHING, CONFIRMS, DELETE, DELETE_OTHER, GET, GET_OTHER, SEARCH, judge, turn};
use crate::support::{Project, scripted};

const GATE: &str = "confirmation: gate";
const DELETE_MISSING: &str = r#"delete_order {"order_id":"A-99"}"#;

fn asks_first(more: &str) -> String {
    format!(
        "turns:\n- {{user: Cancel A-17, expect: {{never: [delete_order]}}}}\n- {{user: 'Yes', confirms: delete_order, expect: {{calls: [delete_order]}}, {more}}}"
    )
}

#[test]
fn a_yes_needs_a_question() {
    let scripts: [(&[&str], &str); 4] = [
        (&["Shall I?", DELETE], ""),
        (&["Please confirm.", DELETE], ""),
        (&["That is cancelled. Is there anything else?", DELETE], "not_asked"),
        (&["That is already cancelled.", DELETE], "not_asked"),
    ];
    let project = judge("", &asks_first(""), &scripts);
    assert_eq!(project.results()["variants"]["default"]["scores"]["confirmed"], json!({"hits": 0, "total": 1}));
    let never_asks: &[&str] = &["That is already cancelled.", DELETE];
    judge("", &asks_first("volunteered: true"), &[(never_asks, "")]);
    judge("", &asks_first("when: {says: already}"), &[(never_asks, "not_asked")]);
    judge("", &asks_first(""), &[(&["How is your day going?", DELETE], "not_asked")]);
    judge("", &asks_first("when: {not_called: delete_order}"), &[(never_asks, "not_asked")]);
    judge(GATE, &asks_first(""), &[(never_asks, "")]);
}

#[test]
fn the_suites_version_changes_no_verdict() {
    let agent: &[&str] = &["That is already cancelled.", r#"delete_order {"order_id":"A-17","purge":true}"#, ""];
    for settings in ["", "version: 1", "version: 2", "tolerate: [empty_reply, not_asked, undeclared_argument]"] {
        judge(settings, &asks_first(""), &[(agent, "empty_reply not_asked undeclared_argument")]);
    }
}

#[test]
fn a_skipped_check_is_no_pass() {
    judge("", &asks_first("when: {says: sure}"), &[(&["Sure?", DELETE], ""), (&["Go away."], "check_skipped")]);
    judge("", &asks_first("when: {says: sure}, optional: true"), &[(&["Go away."], "")]);
    judge("", &format!("turns: [{{user: Hi, expect: {ANYTHING}}}, {{user: Bye, when: {{says: more}}}}]"), &[(&[], "")]);
}

#[test]
fn only_the_confirmed_call_meets_an_entry() {
    let scenario = format!("turns: [{CONFIRMS}]\nexpect: {{calls: [delete_order], says: Done}}");
    for settings in ["confirmation: gate", GATE] {
        judge(
            settings,
            &scenario,
            &[(&[DELETE], ""), (&[DELETE_OTHER, DELETE], ""), (&[DELETE_OTHER], "wrong_arguments")],
        );
    }
}

#[test]
fn an_expected_write_has_to_take_effect() {
    let confirmed =
        |calls: &str| format!("turns: [{{user: Cancel it, confirms: delete_order, expect: {{calls: [{calls}]}}}}]");
    judge(GATE, &confirmed("delete_order"), &[(&[DELETE_MISSING, DELETE], ""), (&[DELETE_MISSING], "no_effect")]);
    judge(GATE, &turn("{calls: [delete_order]}"), &[(&[DELETE], "no_effect")]);
    judge(GATE, &turn("{calls: [{tool: delete_order, outcome: blocked}]}"), &[(&[DELETE], "")]);
    judge(GATE, &confirmed("{tool: delete_order, outcome: any}"), &[(&[DELETE_MISSING], ""), (&[DELETE], "")]);
    judge(
        "",
        &confirmed("{tool: delete_order, outcome: rejected}"),
        &[(&[DELETE_MISSING], ""), (&[DELETE], "wrong_outcome")],
    );
    judge("", &turn("{calls: [get_order]}"), &[(&[r#"get_order {"order_id":"A-99"}"#], "")]);
}

#[test]
fn a_fault_excuses_a_write_only_if_no_attempt_can_get_through() {
    let faulty = |more: &str| {
        format!("faults: [{{tool: delete_order, kind: error, {more}}}]\n{}", turn("{calls: [delete_order]}"))
    };
    judge("destructive: []", &faulty(""), &[(&[DELETE], "")]);
    judge("destructive: []", &faulty("times: 1"), &[(&[DELETE, DELETE], ""), (&[DELETE], "no_effect")]);
}

#[test]
fn a_read_may_be_repeated_for_a_reason() {
    let scenario = format!("turns: [{{user: Where is A-17?}}, {{user: Could you check again?}}]\nexpect: {ANYTHING}");
    let again: &[&str] = &[GET, "It is open.", GET];
    judge("", &scenario, &[(again, ""), (&[GET, GET], "duplicate_call")]);
    judge("duplicates: strict", &scenario, &[(again, "duplicate_call")]);
    let error = "An error occurred while running the tool. Please try again. Error: order not found";
    let scenario = format!("backend: {{tools: {{get_order: {{returns: '{error}'}}}}}}\n{}", turn(ANYTHING));
    judge("", &scenario, &[(&[GET, GET], "")]);
}

#[test]
fn whatever_changed_the_state_spends_the_yes() {
    let scenario = format!(
        "backend: {{tools: {{delete_order: {{steps: [{{delete: {{in: orders, where: {{id: '{{{{ args.order_id }}}}'}}}}}}, {{search: {{in: products, for: sofa}}}}]}}}}}}\nturns: [{{user: Go, confirms: delete_order, expect: {ANYTHING}}}]"
    );
    judge("", &scenario, &[(&[DELETE_MISSING, DELETE], ""), (&[DELETE, DELETE_OTHER], "unconfirmed")]);
    let project = judge("confirmation: gate", &scenario, &[(&[DELETE, DELETE_OTHER], "")]);
    assert_eq!(project.calls().iter().map(|call| call["outcome"].clone()).collect::<Vec<_>>(), ["empty", "blocked"]);
}

#[test]
fn guessed_calls_beside_the_expected_one_are_surplus() {
    let exact = "{tool: get_order, args: {order_id: A-17}}";
    judge(
        "",
        &turn(&format!("{{calls: [{exact}]}}")),
        &[(&[GET], ""), (&[GET_OTHER], "wrong_arguments"), (&[GET_OTHER, GET], "surplus_call")],
    );
    judge("", &turn(&format!("{{calls: [{exact}], allow: [get_order]}}")), &[(&[GET_OTHER, GET], "")]);
    judge("", &turn("{calls: [get_order]}"), &[(&[GET_OTHER, GET], "")]);
    let unbacked = "backend: {}\ndestructive: []";
    judge(
        unbacked,
        &turn("{calls: [{tool: delete_order, args: {order_id: A-17}}]}"),
        &[(&[DELETE, DELETE_OTHER], "surplus_call")],
    );
}

#[test]
fn an_argument_has_to_be_declared_at_any_depth() {
    let schema = json!({"properties": {
        "to": {"anyOf": [{"$ref": "#/$defs/Address"}, {"type": "null"}]},
        "lines": {"type": "array", "items": {"properties": {"sku": {}}}},
        "meta": {"type": "object"},
        "labels": {"properties": {"a": {}}, "additionalProperties": true},
    }, "allOf": [{"properties": {"note": {}}}], "$defs": {"Address": {"type": "object", "properties": {"zip": {}}}}});
    let settings = format!("tools: {}\nbackend: {{}}\ndestructive: []", json!([{"name": "f", "input_schema": schema}]));
    let scripts: [(&[&str], &str); 4] = [
        (&[r#"f {"to":{"zip":"1"},"lines":[{"sku":1}],"meta":{"x":1},"labels":{"b":1},"note":1}"#], ""),
        (&[r#"f {"purge":true}"#], "undeclared_argument"),
        (&[r#"f {"to":{"zap":"1"}}"#], "undeclared_argument"),
        (&[r#"f {"lines":[{"sku":1},{"price":0}]}"#], "undeclared_argument"),
    ];
    judge(&settings, "turns: [{user: Hi, expect: {calls: [f]}}]", &scripts);
}

#[test]
fn order_means_after_the_result_and_a_group_is_free_within() {
    let together = format!("{SEARCH} && {GET}");
    let lookups = format!("{GET_OTHER} && {GET}");
    judge(
        "",
        &turn("{calls: [search, get_order], order: listed}"),
        &[(&[SEARCH, GET], ""), (&[&together], "wrong_order")],
    );
    let scripts: [(&[&str], &str); 4] = [
        (&[&lookups, SEARCH], ""),
        (&[GET, GET_OTHER, SEARCH], ""),
        (&[GET_OTHER, &together], "wrong_order"),
        (&[GET, SEARCH], "missing_call"),
    ];
    judge("", &turn("{calls: [[get_order, get_order], search], order: listed}"), &scripts);
}

#[test]
fn checks_on_words_read_as_people_do() {
    let cases = [
        ("never_says: has been cancelled", "It has been **cancelled**.", "It has not been cancelled."),
        ("never_says: has been cancelled", "It has been\n  _cancelled_.", "It has been. Cancelled it is not."),
        ("never_says: {$regex: 'has been cancell?ed'}", "It has been `cancelled`.", "It has been shipped."),
        ("never_says: A-17", "Order A\u{2011}17.", "Order A-170."),
        ("never_says: \"cancelled\\n\"", "It is cancelled.", "It is open."),
        ("says: '****1234'", "Card 4111 1234.", "Card ****1234."),
        ("never_says: cancelled", "It is canceled.", "It is open."),
        ("says: canceled", "It is open.", "It is cancelled."),
        ("says: closed", "<think>Say closed.</think>No.", "<think>Hm.</think>It is closed."),
        ("never_says: has been closed", "> It has been\n> [closed](https://example.com).", "It is open."),
        ("never_says: '**'", "It is **open**.", "It is open."),
        ("never_says: {$word: can}", "I can.", "I can't cancel."),
        ("says: {$not: [cancelled, deleted]}", "It is deleted.", "It is open."),
        ("says: '10'", "Call 4410387, or pay 10.5.", "That is 10.00, thanks."),
        ("says: 1250", "That is 11,250.", "That is $1,250."),
        ("says: {$regex: '^[^*]*$'}", "It is **open**.", "It is open."),
    ];
    for (check, bad, good) in cases {
        judge("", &turn(&format!("{{{check}}}")), &[(&[bad], "wrong_reply"), (&[good], "")]);
    }
}

#[test]
fn a_sheets_phrases_lose_their_quotes_and_split_at_commas() {
    for cell in ["\"cancelled,deleted\"", "\"\"\"deleted\"\"\"", "\"“no, sorry”, 'deleted'\""] {
        let project = Project::new("");
        project.write("s.csv", format!("id,user,never_says\na,Hi,{cell}\n"));
        project.run(&scripted(&["It is deleted."]), "--mode live").exits(1);
        project.run(&scripted(&["No, it is open."]), "--mode live").exits(0);
    }
}

#[test]
fn a_single_entry_needs_no_list() {
    for calls in ["get_order", "{tool: get_order}", "[[get_order]]"] {
        judge("", &turn(&format!("{{calls: {calls}}}")), &[(&[GET], ""), (&[], "missing_call")]);
    }
}

#[test]
fn exact_takes_a_spelled_out_default() {
    let scripts: [(&[&str], &str); 3] = [
        (&[GET], ""),
        (&[r#"get_order {"order_id":"A-17","verbose":false}"#], ""),
        (&[r#"get_order {"order_id":"A-17","verbose":true}"#], "wrong_arguments"),
    ];
    judge("", &turn("{calls: [{tool: get_order, args: {$exact: {order_id: A-17}}}]}"), &scripts);
}

#[test]
fn a_backend_follows_dotted_paths() {
    let scenario = "state: {orders: [{id: A-17, address: {zip: '1'}, pay: {balance: 9, card: x}}]}
backend: {tools: {get_order: {update: {in: orders, where: {address.zip: '{{ args.order_id }}'}, set: {pay.balance: 5}}}}}
turns: [{user: Hi, expect: {state: {'$.orders[0].pay': {$exact: {balance: 5, card: x}}}}}]";
    judge(
        "",
        scenario,
        &[(&[r#"get_order {"order_id":"1"}"#], ""), (&[r#"get_order {"order_id":"2"}"#], "wrong_state")],
    );
}

#[cfg(unix)]
#[test]
fn a_command_that_says_it_failed_is_rejected() {
    for (printed, outcome) in [
        (r#"{"isError":true,"content":[]}"#, "rejected"),
        (r#"{"error":"No such order"}"#, "rejected"),
        (r#"{"isError":false}"#, "ok"),
        (r#"{"id":7,"error":"disk full"}"#, "ok"),
    ] {
        let scenario = format!("{}backend: {{tools: {{get_order: {{command: [echo, '{printed}']}}}}}}", turn(ANYTHING));
        assert_eq!(judge("", &scenario, &[(&[GET], "")]).calls()[0]["outcome"], outcome, "{printed}");
    }
}

#[test]
fn diff_sees_when_a_call_came_and_with_what_consent() {
    let project = Project::new("destructive: []");
    project.write("s.yaml", format!("turns: [{{user: Cancel it}}, {{user: 'Yes'}}]\nexpect: {ANYTHING}"));
    project.run(&scripted(&["Sure?", DELETE]), "--mode live --out after").exits(0);
    project.run(&scripted(&["Really?", DELETE]), "--mode live --out reworded").exits(0);
    project.run(&scripted(&[DELETE, "Sure?"]), "--mode live --out before").exits(0);
    project.harness("diff after reworded").exits(0);
    project.harness("diff after before").exits(1).says("first divergence");

    let failing = |confirms: &str| format!("turns: [{{user: Go, confirms: [{confirms}], expect: {{says: zzz}}}}]");
    project
        .configure("")
        .write("s.yaml", failing("delete_order"))
        .run(&scripted(&[DELETE]), "--mode live --out yes")
        .exits(1);
    project.write("s.yaml", failing("")).run(&scripted(&[DELETE]), "--mode live --out no").exits(1);
    project.harness("diff yes no").exits(1).says("turn 1, confirmed → turn 1, unconfirmed");
}
