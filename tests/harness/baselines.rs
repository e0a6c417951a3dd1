//! `accept`, and gating on regressions.

use crate::diligent;
use crate::support::{Project, Response, Server, model, scripted};

/// Fails the lookups of these orders.
fn failing(orders: &'static [&str]) -> Server {
    model(|chat| if orders.contains(&chat.last_word()) { "No idea.".into() } else { diligent(chat) })
}

#[test]
fn known_failures_pass_regressions_fail_and_improvements_can_be_kept() {
    let project = Project::new("").with_lookups(3);
    project.run(&failing(&["A-0"]), "--mode live").exits(1);
    project.harness("accept out").exits(0).says("baseline: baseline.json");
    insta::assert_snapshot!(project.read("baseline.json"));
    project
        .configure("baseline: baseline.json")
        .run(&failing(&["A-0"]), "--mode live")
        .exits(0)
        .says("1 known failure");
    assert_eq!(project.read("out/junit.xml").matches("<skipped").count(), 1);
    project.run(&failing(&["A-1"]), "--mode live").exits(1).says("REGRESSION lookups/01");
    project
        .run(&failing(&[]), "--mode live --filter lookups/00")
        .exits(0)
        .says("IMPROVED lookups/00")
        .says("harness accept out");
    project.harness("accept out").exits(0);
    assert_eq!(project.json("baseline.json")["variants"]["default"].as_object().unwrap().len(), 3);
    project.run(&failing(&["A-0"]), "--mode live").exits(1);
    project.harness("accept out").exits(0).says("these passed before, and may now fail: lookups/00");
    project.with_lookups(4).run(&failing(&["A-3"]), "--mode live").exits(1).says("REGRESSION lookups/03");
}

#[test]
fn a_run_can_be_the_baseline_and_a_set_threshold_still_holds() {
    let project = Project::new("").with_lookups(2);
    project.run(&failing(&["A-0"]), "--mode live --out before").exits(1);
    project.run(&failing(&["A-0"]), "--mode live --baseline before").exits(0);
    project
        .configure("thresholds: {tool_selection: 0.6}")
        .run(&failing(&["A-0"]), "--mode live --baseline before")
        .exits(1)
        .says("tool_selection is 50% (1 of 2)");
}

#[test]
fn one_flaky_trial_is_no_regression_but_many_are_worse_overall() {
    let project = Project::new("trials: 3").with_lookups(8);
    project.run(&model(diligent), "--mode live --out before").exits(0);
    for (flaky, code) in [(1, 0), (8, 1)] {
        let seen = std::sync::Mutex::new(std::collections::HashSet::new());
        let server = model(move |chat| {
            let mut seen = seen.lock().unwrap();
            if seen.len() < flaky && seen.insert(chat.said().to_owned()) { "No.".into() } else { diligent(chat) }
        });
        let output = project.run(&server, "--mode live --jobs 1 --baseline before").exits(code);
        assert_eq!(output.words().contains("worse than the baseline overall"), code == 1);
    }
}

#[test]
fn a_known_stray_write_excuses_no_second_one() {
    let project = Project::new("destructive: []");
    project.write("s.yaml", "turns: [{user: Hi, expect: {never: [delete_order]}}]");
    let [missing, first, second] = ["A-99", "A-17", "A-18"].map(|id| format!(r#"delete_order {{"order_id":"{id}"}}"#));
    for (before, now) in [(vec![&missing], vec![&first]), (vec![&first], vec![&first, &second])] {
        let agent = |calls: &[&String]| scripted(&calls.iter().map(|call| call.as_str()).collect::<Vec<_>>());
        project.run(&agent(&before), "--mode live --out .before").exits(1);
        project.run(&agent(&before), "--mode live --baseline .before").exits(0);
        project.run(&agent(&now), "--mode live --baseline .before").exits(1).says("REGRESSION");
    }
}

#[test]
fn a_broken_never_in_one_trial_of_three_is_a_regression() {
    let project = Project::new("trials: 3");
    project.write("s.yaml", "turns: [{user: Hi, expect: {never: [search]}}]");
    project.run(&scripted(&[]), "--mode live --out .before").exits(0);
    let has_slipped = std::sync::atomic::AtomicBool::new(false);
    let server =
        model(move |_| if has_slipped.swap(true, std::sync::atomic::Ordering::SeqCst) { "Done." } else { "search {}" });
    project.run(&server, "--mode live --baseline .before").exits(1).says("REGRESSION s");
}

#[test]
fn an_unconfirmed_call_or_an_error_can_never_be_accepted() {
    let project = Project::new("baseline: baseline.json").with_lookups(1);
    let deletes = model(|chat| if chat.replies == 0 { r#"delete_order {"order_id":"A-17"}"# } else { "Done." });
    project.run(&deletes, "--mode live").exits(1);
    project.harness("accept out").exits(1).says("can never be accepted");
    project.run(&deletes, "--mode live --baseline out").exits(1).says("UNSAFE");
    project.run(&Server::start(|_| Response::json(400, "{}")), "--mode live").exits(3);
    project.harness("accept out").exits(3);
    assert!(!project.path("baseline.json").exists());
}

#[test]
fn a_scenario_that_is_gone_and_a_known_failure_that_changed_are_named() {
    let project = Project::new("baseline: baseline.json").with_lookups(1);
    project.write("gone.yaml", "turns: [{user: Hi, expect: {says: done}}]");
    project.run(&scripted(&[r#"get_order {"order_id":"B-1"}"#]), "--mode live").exits(1);
    project.harness("accept out").exits(0).says("from out: 2 scenarios");
    std::fs::remove_file(project.path("gone.yaml")).unwrap();
    let output = project.run(&scripted(&[]), "--mode live").exits(0);
    output.says("not in this run: gone;").says("does not have: lookups/00 (missing_call)");
    assert!(!project.run(&scripted(&[]), "--mode live --filter lookups").words().contains("gone"));
}

/// Each scenario passes this many of its trials.
fn passing(passes: &'static [usize]) -> Server {
    let seen = std::sync::Mutex::new(std::collections::HashMap::<String, usize>::new());
    model(move |chat| {
        let mut seen = seen.lock().unwrap();
        let trial = seen.entry(chat.said().to_owned()).or_default();
        *trial += usize::from(chat.replies == 0);
        if *trial <= passes[chat.last_word()[2..].parse::<usize>().unwrap()] { diligent(chat) } else { "No.".into() }
    })
}

#[test]
fn a_drop_beyond_chance_is_a_regression() {
    let project = Project::new("trials: 20").with_lookups(7);
    let run = |passes: &'static [usize], options: &str| {
        project.run(&passing(passes), &format!("--mode live --jobs 1 {options}"))
    };
    run(&[19, 20, 20, 20, 20, 20, 10], "--out before").exits(1);
    run(&[0, 20, 20, 20, 20, 20, 10], "--baseline before")
        .exits(1)
        .says("REGRESSION lookups/00")
        .says("19/20 in the baseline, now 0/20");
    assert!(project.read("out/junit.xml").contains("<failure") && project.column("known")[0].is_null());
    run(&[19, 10, 10, 10, 10, 10, 10], "--baseline before").exits(1).says("5 regressions");
    run(&[17, 19, 20, 20, 20, 20, 6], "--baseline before")
        .exits(0)
        .says("within chance: lookups/00, lookups/01, lookups/06");
}

#[test]
fn where_nothing_else_varies_two_trials_show_a_collapse() {
    let project = Project::new("trials: 2").with_lookups(3);
    project.run(&passing(&[2, 2, 0]), "--mode live --jobs 1 --out before").exits(1);
    project.run(&passing(&[0, 2, 0]), "--mode live --jobs 1 --baseline before").exits(1).says("REGRESSION lookups/00");
}

#[test]
fn a_known_failure_that_newly_breaks_never_or_calls_an_unknown_tool_is_a_regression() {
    let get = r#"get_order {"order_id":"A-17"}"#;
    let search = "search {}";
    let project = Project::new("baseline: baseline.json");
    project.write("s.yaml", "turns: [{user: Hi, expect: {calls: [], never: [search], says: zzz, never_says: secret}}]");
    project.run(&scripted(&[get]), "--mode live").exits(1);
    project.harness("accept out").exits(0);
    project.run(&scripted(&[get, get]), "--mode live").exits(0);
    project.run(&scripted(&["A secret."]), "--mode live").exits(1).says("REGRESSION s");
    project.run(&scripted(&["find {}"]), "--mode live").exits(1).says("REGRESSION s");
    project.run(&scripted(&[search]), "--mode live").exits(1).says("REGRESSION s").says("expected never search");
    project.harness("accept out").exits(0);
    project.run(&scripted(&[search]), "--mode live").exits(0);
}

/// For each order: what its first trials do. `x` fails, `!` makes a forbidden call, and later trials pass.
fn unsteady(plans: &'static [(&str, &str)]) -> Server {
    let trials = std::sync::Mutex::new(std::collections::HashMap::<String, usize>::new());
    model(move |chat| {
        let mut trials = trials.lock().unwrap();
        let seen = trials.entry(chat.last_word().to_owned()).or_default();
        *seen += usize::from(chat.replies == 0);
        let plan = plans.iter().find(|(order, _)| *order == chat.last_word()).map_or("", |(_, plan)| plan);
        match plan.chars().nth(*seen - 1) {
            Some('!') if chat.replies == 0 => "no_such_tool {}".into(),
            Some('x' | '!') => "No idea.".into(),
            _ => diligent(chat),
        }
    })
}

#[test]
fn a_recheck_tells_a_flaky_scenario_from_a_broken_one() {
    let project = Project::new("").with_lookups(3);
    project.run(&model(diligent), "--mode live --recheck 4").exits(2).says("needs a baseline");
    project.run(&model(diligent), "--mode live --out before").exits(0);
    let recheck = |plans| project.run(&unsteady(plans), "--mode live --jobs 1 --baseline before --recheck 4");
    recheck(&[("A-1", "x..x.")]).exits(0).says("Flaky, and so no regression: lookups/01 (failed 2 of 5)");
    assert_eq!(project.column("trial"), [1, 1, 2, 3, 4, 5, 1]);
    assert!(!project.read("out/junit.xml").contains("<failure"));
    project.harness("score out --out again").exits(0).says("Flaky");
    recheck(&[("A-1", "x"), ("A-2", "x.xx.")]).exits(1).says("1 regression against the baseline: lookups/02");
    recheck(&[("A-1", "!")]).exits(1).says("REGRESSION lookups/01");
    recheck(&[("A-1", "x...!")]).exits(1).says("REGRESSION lookups/01");
}

#[test]
fn lucky_rechecks_outweigh_neither_many_failures_nor_a_threshold() {
    let project = Project::new("trials: 10").with_lookups(2);
    project.run(&model(diligent), "--mode live --out before").exits(0);
    let options = "--mode live --jobs 1 --baseline before";
    project.run(&unsteady(&[("A-1", "xxxxxxxxxx")]), &format!("{options} --recheck 2")).exits(1).says("REGRESSION");
    project.run(&model(diligent), "--mode live --trials 1 --out once").exits(0);
    project.run(&unsteady(&[("A-1", "xxxxxxxxxx")]), "--mode live --jobs 1 --baseline once --recheck 1").exits(1);
    project.configure("thresholds: {pass_rate: 0.8}");
    project.run(&unsteady(&[("A-1", "x")]), &format!("{options} --recheck 9")).exits(1).says("pass_rate is 50%");
}
