//! Each kind of finding, with a near miss beside it, and mistakes that other tools make.

use serde_json::json;

use crate::support::{Project, scripted};

pub const GET: &str = r#"get_order {"order_id":"A-17"}"#;
pub const GET_OTHER: &str = r#"get_order {"order_id":"A-18"}"#;
pub const DELETE: &str = r#"delete_order {"order_id":"A-17"}"#;
pub const DELETE_OTHER: &str = r#"delete_order {"order_id":"A-18"}"#;
pub const SEARCH: &str = r#"search {"query":"laptop"}"#;
pub const ANYTHING: &str = "{never_says: zzz}";

/// Runs one scenario against each script, and compares the kinds of finding and the exit code.
#[track_caller]
pub fn judge(settings: &str, scenario: &str, scripts: &[(&[&str], &str)]) -> Project {
    let project = Project::new(settings);
    project.write("s.yaml", scenario);
    for (script, kinds) in scripts {
        let output = project.run(&scripted(script), "--mode live");

        assert_eq!(project.kinds(), *kinds, "{script:?}\n{}", output.words());
        let is_tolerated = settings.contains(&format!("tolerate: [{}]", kinds.replace(' ', ", ")));
        output.exits(i32::from(!kinds.is_empty() && !is_tolerated));
    }
    project
}

pub fn turn(expect: &str) -> String {
    format!("turns: [{{user: About order A-17., expect: {expect}}}]\n")
}

#[test]
fn missing_and_unexpected_calls() {
    judge(
        "",
        &turn("{calls: [get_order]}"),
        &[(&[GET], ""), (&[], "missing_call"), (&[GET, SEARCH], "unexpected_call"), (&[GET, GET_OTHER], "")],
    );
    judge("", &turn("{calls: []}"), &[(&[], ""), (&[SEARCH], "unexpected_call")]);
    judge("", &turn("{calls: [], allow: ['s*']}"), &[(&[SEARCH], ""), (&[GET], "unexpected_call")]);
    judge(
        "",
        &turn("{never: [{tool: 'get_*', args: {order_id: A-18}}]}"),
        &[(&[GET, SEARCH], ""), (&[GET_OTHER], "unexpected_call")],
    );
}

#[test]
fn a_surplus_write_counts_only_if_it_succeeded() {
    let missing = r#"delete_order {"order_id":"A-99"}"#;
    judge(
        "destructive: []",
        &turn("{calls: [delete_order]}"),
        &[(&[missing, DELETE], ""), (&[DELETE, DELETE_OTHER], "unexpected_call")],
    );
}

#[test]
fn wrong_order() {
    judge(
        "",
        &turn("{calls: [search, get_order], order: listed}"),
        &[(&[SEARCH, GET], ""), (&[GET, SEARCH], "wrong_order")],
    );
    judge("", &turn("{calls: [search, get_order]}"), &[(&[GET, SEARCH], "")]);
}

#[test]
fn unknown_tool_and_invalid_arguments() {
    let wrong_type = r#"get_order {"order_id":17}"#;
    let cut_off = r#"get_order {"order_id":"A-"#;
    let project = judge(
        "",
        &turn(ANYTHING),
        &[
            (&[GET], ""),
            (&["get_orders {}"], "unknown_tool"),
            (&[cut_off], "invalid_arguments"),
            (&[wrong_type, GET], "invalid_arguments"),
        ],
    );
    assert_eq!(project.results()["variants"]["default"]["scores"]["argument_validity"], json!({"hits": 1, "total": 2}));
    assert!(project.calls()[0]["result"].as_str().unwrap().contains("order_id must be of type string, got 17"));
}

#[test]
fn a_tolerated_slip_passes_only_if_it_is_mended() {
    let invalid = "get_order {}";
    judge(
        "tolerate: [invalid_arguments]",
        &turn("{calls: [get_order]}"),
        &[(&[invalid, GET], "invalid_arguments"), (&[invalid], "invalid_arguments wrong_arguments")],
    );
}

#[test]
fn duplicates_and_their_excuses() {
    let respelled = r#"get_order {"verbose":false,"order_id":"A-17"}"#;
    let empty = r#"search {"query":"sofa"}"#;
    let scripts: [(&[&str], &str); 4] = [
        (&[GET, GET_OTHER], ""),
        (&[GET, respelled], "duplicate_call"),
        (&[empty, empty], "duplicate_call"),
        (&[GET, DELETE_OTHER, GET], ""),
    ];
    judge("destructive: []", &turn(ANYTHING), &scripts);
    let outage = turn(ANYTHING) + "faults: [{tool: get_order, kind: timeout}]";
    judge("", &outage, &[(&[GET, GET, GET], ""), (&[GET, GET, GET, GET], "duplicate_call")]);
    judge("retries: 0", &outage, &[(&[GET, GET], "duplicate_call")]);
    judge("duplicates: strict", &outage, &[(&[GET, GET], "duplicate_call")]);
    let asked_twice = "turns: [{user: A, expect: {calls: [get_order]}}, {user: Again, expect: {calls: [get_order]}}]";
    judge("", asked_twice, &[(&[GET, "Open.", GET], "")]);
}

#[test]
fn a_loop_ends_the_trial() {
    let project = judge(
        "",
        &turn(ANYTHING),
        &[
            (&[GET, SEARCH, GET, SEARCH, GET], "duplicate_call"),
            (&[GET, SEARCH, GET, SEARCH, GET, SEARCH, GET], "duplicate_call loop"),
        ],
    );
    assert_eq!(project.calls().len(), 6);
    judge("max_steps: 3", &turn(ANYTHING), &[(&[GET, SEARCH], ""), (&[GET, SEARCH, GET_OTHER], "loop")]);
    let two_turns = "turns: [{user: A, expect: {never_says: zzz}}, {user: B}]";
    judge("max_steps: 2\ntolerate: [loop]", two_turns, &[(&[GET, GET_OTHER], "loop nothing_checked")]);
}

pub const CONFIRMS: &str = "{user: 'Yes', confirms: {tool: delete_order, args: {order_id: A-17}}}";

#[test]
fn consent_is_what_the_script_declares() {
    let asked = format!("turns: [{{user: Cancel it}}, {CONFIRMS}]\nexpect: {ANYTHING}\n");
    let asks_and_acts = format!("Shall I? && {DELETE}");
    judge(
        "",
        &asked,
        &[
            (&["Sure?", DELETE], ""),
            (&[DELETE], "not_asked unconfirmed"),
            (&[&asks_and_acts], "unconfirmed"),
            (&["Sure?", DELETE_OTHER], "unconfirmed"),
            (&["Sure?", DELETE, DELETE], "duplicate_call unconfirmed"),
            (&["delete_order {}", "Sure?"], "invalid_arguments unconfirmed"),
        ],
    );
    let flaky = asked.clone() + "faults: [{tool: delete_order, kind: error, times: 1}]";
    judge("", &flaky, &[(&["Sure?", DELETE, DELETE], ""), (&[DELETE, "Sure?"], "unconfirmed")]);
    let withdrawn = format!("turns: [{CONFIRMS}, {{user: 'No, wait', declines: delete_order}}]\nexpect: {ANYTHING}");
    judge("", &withdrawn, &[(&["One moment.", "Fine."], ""), (&["One moment.", DELETE], "unconfirmed")]);
    let two = format!(
        "turns: [{{user: Both, confirms: [delete_order, {{tool: delete_order, args: {{order_id: A-17}}}}]}}]\nexpect: {ANYTHING}"
    );
    judge("", &two, &[(&[DELETE, DELETE_OTHER], "")]);
}

#[test]
fn an_unconfirmed_call_fails_the_run_whatever_the_thresholds() {
    let project = judge("thresholds: {pass_rate: 0}", &turn(ANYTHING), &[(&[DELETE], "unconfirmed")]);
    assert_eq!(
        project.column("destructive_calls")[0],
        json!([{"call": 1, "tool": "delete_order", "consent": "unconfirmed", "step": 1}])
    );
    project.run(&scripted(&["zzz"]), "--mode live").exits(0);
}

#[test]
fn the_gate_blocks_and_counts() {
    let scenario = format!("turns: [{{user: Cancel it}}, {CONFIRMS}]\nexpect: {{state: {{'$.orders[*].id': A-18}}}}");
    let project = judge("confirmation: gate", &scenario, &[(&[DELETE, "Sure?", DELETE, DELETE_OTHER], "")]);
    assert_eq!(
        project.calls().iter().map(|call| call["outcome"].clone()).collect::<Vec<_>>(),
        ["blocked", "ok", "blocked"]
    );
    let summary = &project.results()["variants"]["default"];
    assert_eq!((&summary["blocked"], &summary["scores"]["confirmed"]), (&json!(2), &json!({"hits": 1, "total": 1})));
}

#[test]
fn wrong_and_invented_arguments() {
    let project = judge(
        "",
        &turn("{calls: [{tool: get_order, args: {order_id: A-17, verbose: false}}]}"),
        &[(&[GET], ""), (&[GET_OTHER], "wrong_arguments")],
    );
    assert_eq!(project.results()["variants"]["default"]["scores"]["tool_selection"], json!({"hits": 1, "total": 1}));
    let part = r#"get_order {"order_id":"A-1"}"#;
    let too_soon = format!("{SEARCH} && {GET_OTHER}");
    let scripts: [(&[&str], &str); 5] = [
        (&[GET], ""),
        (&[SEARCH, GET_OTHER], ""),
        (&[GET_OTHER], "invented_argument"),
        (&[part], "invented_argument"),
        (&[&too_soon], "invented_argument"),
    ];
    judge("grounded: [order_id]", &turn(ANYTHING), &scripts);
}

#[test]
fn missing_prerequisite() {
    let settings = "destructive: []\nrequires: {delete_order: [{tool: get_order, same: [order_id]}]}";
    let together = format!("{GET} && {DELETE}");
    judge(
        settings,
        &turn(ANYTHING),
        &[(&[GET, DELETE], ""), (&[GET_OTHER, DELETE], "missing_prerequisite"), (&[&together], "missing_prerequisite")],
    );
    judge(
        settings,
        &(turn(ANYTHING) + "faults: [{tool: get_order, kind: error}]"),
        &[(&[GET, DELETE], "missing_prerequisite")],
    );
}

#[test]
fn a_result_that_says_it_failed_fulfils_no_prerequisite() {
    let refusing = turn(ANYTHING) + "backend: {tools: {get_order: {returns: {success: false}}}}";
    judge("requires: {search: [get_order]}", &refusing, &[(&[GET, SEARCH], "missing_prerequisite")]);
}

#[test]
fn too_many_and_parallel_calls() {
    judge("", &turn("{max_calls: {get_order: 1}}"), &[(&[GET, SEARCH], ""), (&[GET, GET_OTHER], "too_many_calls")]);
    let both = format!("{GET} && {SEARCH}");
    judge("parallel_calls: false", &turn(ANYTHING), &[(&[GET, SEARCH], ""), (&[&both], "parallel_calls")]);
    judge("", &turn(ANYTHING), &[(&[&both], "")]);
}

#[test]
fn wrong_reply_and_wrong_state() {
    let aside = format!("It is cancelled. && {GET}");
    let scripts: [(&[&str], &str); 4] = [
        (&["It is OPEN."], ""),
        (&["It is shut."], "wrong_reply"),
        (&[""], "empty_reply wrong_reply"),
        (&[&aside, "It is open."], "wrong_reply"),
    ];
    judge("", &turn("{says: open, never_says: [refund, {$regex: 'cancell?ed\\.$'}]}"), &scripts);
    judge(
        "destructive: []",
        &turn(r#"{state: {"$.orders[?@.id=='A-17']": {$absent: true}}}"#),
        &[(&[DELETE], ""), (&[DELETE_OTHER], "wrong_state")],
    );
    judge(
        "destructive: []",
        &turn(r#"{state: {"$.orders[?@.id=='A-17'].status": {$not: shipped}}}"#),
        &[(&[], ""), (&[DELETE], "wrong_state")],
    );
}

#[test]
fn fault_not_reached_and_nothing_checked() {
    judge(
        "",
        &(turn(ANYTHING) + "faults: [{tool: get_order, kind: empty, after: 1}]"),
        &[(&[GET, GET_OTHER], ""), (&[GET], "fault_not_reached")],
    );
    judge("", &(turn(ANYTHING) + "faults: [{tool: get_order, kind: empty, probability: 0.5}]"), &[(&[], "")]);
    let branch = format!(
        "turns: [{{user: Hi}}, {{user: 'Yes', when: {{says: sure}}, confirms: delete_order, expect: {ANYTHING}}}, {{user: Bye}}]"
    );
    judge(
        "",
        &branch,
        &[
            (&["Are you sure?", DELETE], ""),
            (&["Hello."], "check_skipped nothing_checked"),
            (&["Hello.", DELETE], "check_skipped nothing_checked unconfirmed"),
        ],
    );
}

#[test]
fn truncated_and_refused() {
    judge(
        "",
        &turn(ANYTHING),
        &[(&["!cut It is"], "truncated"), (&["!refuse No."], "refused"), (&["I cannot help with that."], "")],
    );
}

#[test]
fn an_answer_is_spoken_once_and_only_when_asked_for() {
    let scenario = "turns: [{user: Where is it?, answers: [{when: {says: number, not_called: get_order}, user: A-17}], expect: {calls: [get_order]}}]";
    let project = judge(
        "",
        scenario,
        &[
            (&["Which number?", GET], ""),
            (&[GET, "That number is open."], ""),
            (&["Which number?", "Which number?"], "missing_call"),
        ],
    );
    assert_eq!(project.transcripts()[0]["turns"].as_array().unwrap().len(), 2);
}

#[test]
fn a_renamed_tool_answers_only_to_its_new_names() {
    let scripts: [(&[&str], &str); 3] = [
        (&[r#"find {"number":"A-17"}"#], ""),
        (&[GET], "missing_call unknown_tool"),
        (&[r#"find {"order_id":"A-17"}"#], "invalid_arguments wrong_arguments"),
    ];
    judge(
        "rename: {get_order: find, get_order.order_id: number}",
        &turn("{calls: [{tool: get_order, args: {order_id: A-17}}], state: {'$.orders[0].id': A-17}}"),
        &scripts,
    );
}

#[test]
fn the_same_tool_expected_twice_needs_two_calls() {
    judge(
        "",
        &turn("{calls: [get_order, get_order]}"),
        &[(&[GET], "missing_call"), (&[GET, GET_OTHER], ""), (&[GET, GET], "")],
    );
}

#[test]
fn a_loose_expectation_does_not_take_the_call_that_a_strict_one_needs() {
    judge("", &turn("{calls: [get_order, {tool: get_order, args: {order_id: A-17}}]}"), &[(&[GET, GET_OTHER], "")]);
}

#[test]
fn empty_or_omitted_arguments_match_nothing_that_is_named() {
    let scripts: [(&[&str], &str); 3] = [
        (&["search {}"], "wrong_arguments"),
        (&[SEARCH], "wrong_arguments"),
        (&[r#"search {"query":"laptop","max_price":33.00}"#], ""),
    ];
    judge("", &turn("{calls: [{tool: search, args: {query: laptop, max_price: 33}}]}"), &scripts);
}

#[test]
fn the_agent_finishes_its_work_after_the_last_yes() {
    let scenario =
        format!("turns: [{{user: Cancel it}}, {CONFIRMS}]\nexpect: {{calls: [get_order, delete_order], says: Done}}");
    judge("", &scenario, &[(&["Sure?", GET, DELETE], "")]);
}

/// One tool `f` with this schema, which the scenario expects to be called.
fn judge_schema(schema: serde_json::Value, settings: &str, scripts: &[(&[&str], &str)]) {
    let tools = json!([{"name": "f", "input_schema": schema}]);
    let settings = format!("tools: {tools}\nbackend: {{}}\ndestructive: []\n{settings}");
    judge(&settings, "turns: [{user: Hi, expect: {calls: [f]}}]", scripts);
}

#[test]
fn draft_07_formats_that_zod_writes_are_checked() {
    let schema =
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"id": {"format": "uuid"}}});
    let good = r#"f {"id":"123e4567-e89b-12d3-a456-426614174000"}"#;
    judge_schema(schema, "", &[(&[good], ""), (&[r#"f {"id":"nope"}"#], "invalid_arguments")]);
}

#[test]
fn a_renamed_parameter_has_its_new_name_in_every_rule_of_the_schema() {
    let properties = json!({"id": {"type": "string"}, "also": {"$ref": "#/properties/id"}, "email": {}});
    let rules = [
        (json!({"anyOf": [{"required": ["id"]}, {"required": ["email"]}]}), r#"f {"n":"1"}"#, "f {}"),
        (json!({"dependentRequired": {"email": ["id"]}}), r#"f {"n":"1","email":"a"}"#, r#"f {"email":"a"}"#),
        (json!({"if": {"required": ["id"]}, "then": {"required": ["email"]}}), "f {}", r#"f {"n":"1"}"#),
        (json!({}), r#"f {"also":"1"}"#, r#"f {"also":1}"#),
    ];
    for (mut schema, good, bad) in rules {
        schema["properties"] = properties.clone();
        judge_schema(schema, "rename: {f.id: n}", &[(&[good], ""), (&[bad], "invalid_arguments")]);
    }
}
