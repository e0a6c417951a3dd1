//! No check vanishes, and no destructive call goes unchecked.

use crate::findings::{ANYTHING, DELETE, GET, GET_OTHER, SEARCH, judge, turn};
use crate::support::{Project, scripted};

#[test]
fn allow_alone_forbids_the_rest() {
    judge("", &turn("{allow: [search]}"), &[(&[], ""), (&[SEARCH], ""), (&[GET], "unexpected_call")]);
}

#[test]
fn the_suites_allow_joins_every_block_and_reads_do_not_widen_an_empty_list() {
    let settings = "allow: [$reads]\ndestructive: []";
    judge(settings, &turn("{calls: [get_order]}"), &[(&[SEARCH, GET], ""), (&[GET, DELETE], "unexpected_call")]);
    judge(settings, &turn("{calls: []}"), &[(&[SEARCH], "unexpected_call")]);
    judge("allow: [search]", &turn("{calls: []}"), &[(&[SEARCH], "")]);
    Project::new("").write("s.yaml", turn("{never: [$reads]}")).harness("check").exits(2).says("only under `allow`");
}

#[test]
fn a_destructive_call_that_nothing_names_leaves_the_run_incomplete() {
    for (settings, expect, code) in [
        ("destructive: [search]", ANYTHING, 3),
        ("destructive: [search]", "{max_calls: {delete_order: 1}}", 0),
        ("destructive: [search]\nsilence: ['unlisted-write:delete_order']", ANYTHING, 0),
        ("destructive: []", ANYTHING, 0),
    ] {
        let project = Project::new(settings);
        project.write("s.yaml", turn(expect)).run(&scripted(&[DELETE]), "--mode live").exits(code);
    }
}

#[test]
fn a_bases_prohibitions_hold_for_all_that_extend_it() {
    for (own, code) in [("[get_order]", 1), ("[]", 0)] {
        let project = Project::new("");
        project.write("base.yaml", "expect: {never: [search], says: Done}");
        project.write("s.yaml", format!("extends: base.yaml\nturns: [{{user: Hi}}]\nexpect: {{never: {own}}}"));
        project.run(&scripted(&[SEARCH]), "--mode live").exits(code);
    }
}

#[test]
fn a_column_reaches_its_variable_in_any_case_and_holds_no_check() {
    let project = Project::new("vars: {order: A-17}");
    let expect = "{calls: [{tool: get_order, args: {order_id: '{{ vars.order }}'}}]}";
    project.write("s.yaml", format!("cases: rows.csv\n{}", turn(expect))).write("rows.csv", "id,Order\nb,A-18\n");
    project.run(&scripted(&[GET]), "--mode live").exits(1);
    project.run(&scripted(&[GET_OTHER]), "--mode live").exits(0);
    project.write("rows.csv", "id,ordr\nb,A-18\n").harness("check").exits(2).says("did you mean `order`?");
    project.write("rows.csv", "id,expect\nb,x\n").harness("check").exits(2).says("so it checks nothing");
}

#[test]
fn cells_are_read_as_a_spreadsheet_writes_them_and_a_bad_one_is_named_by_its_row() {
    let tool = "[{name: find, input_schema: {properties: {open: {type: boolean}, price: {type: number}}}}]";
    let project = Project::empty();
    project.write("harness.yaml", format!("model: openai/m\ntools: {tool}"));
    let expect = "{calls: [{tool: find, args: {open: '{{ vars.open }}', price: '{{ vars.price }}'}}]}";
    project
        .write("s.yaml", format!("cases: rows.csv\n{}", turn(expect)))
        .write("rows.csv", "id;open;price\na;TRUE;19,95\n");
    project.run(&scripted(&[r#"find {"open":true,"price":19.95}"#]), "--mode live").exits(0);
    project.run(&scripted(&[r#"find {"open":true,"price":1995}"#]), "--mode live").exits(1);
    project.write("rows.csv", "id;open;price\na;TRUE;1\nb;perhaps;1\n").harness("check").exits(2).says("rows.csv:3");
}
