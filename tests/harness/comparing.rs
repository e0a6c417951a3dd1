//! `compare` and `diff`.

use serde_json::{Value, json};

use crate::diligent;
use crate::support::{Chat, Project, Response, Server, model, reply, scripted};

fn number(chat: &Chat) -> usize {
    chat.last_word()[2..].parse().unwrap()
}

/// Searches instead of looking up, in the first eight scenarios, when the description is terse.
fn misled(chat: &Chat) -> String {
    let is_terse = chat.body["tools"][0]["function"]["description"] == "Look.";
    if is_terse && number(chat) < 8 && chat.replies == 0 {
        r#"search {"query":"order"}"#.into()
    } else {
        diligent(chat)
    }
}

const TERSE: &str = "variants:\n  terse: {describe: {get_order: Look.}}";

fn entry<'a>(report: &'a Value, b: &str, metric: &str) -> &'a Value {
    report["comparisons"].as_array().unwrap().iter().find(|entry| entry["b"] == b && entry["metric"] == metric).unwrap()
}

#[test]
fn eight_of_twenty_flipping_is_a_verdict_however_many_trials_repeat_it() {
    for trials in [1, 3] {
        let project = Project::new(&format!("{TERSE}\n  same: {{}}")).with_lookups(20);
        project
            .run(&model(misled), &format!("--all-variants --trials {trials}"))
            .exits(1)
            .says("terse is worse than default");
        let report = project.harness("compare out --json").exits(0).json();
        let terse = entry(&report, "terse", "pass_rate");
        assert_eq!(
            [&terse["difference"], &terse["p"], &terse["p_adjusted"], &terse["verdict"]],
            [&json!(-0.4), &json!(2.0 / 256.0), &json!(4.0 / 256.0), &json!("worse")]
        );
        let same = entry(&report, "same", "pass_rate");
        assert!(
            same["verdict"] == "inconclusive"
                && same["interval"][0].as_f64() < Some(0.0)
                && same["power"]["scenarios_needed"].as_u64() > Some(20)
        );
        assert_eq!(entry(&report, "terse", "confirmed")["difference"], Value::Null);
        assert_eq!(
            entry(&project.harness("compare out:terse out:default --json").json(), "default", "tool_selection")["verdict"],
            "better"
        );
    }
}

#[test]
fn what_people_read_of_a_comparison_and_a_diff() {
    let project = Project::new(TERSE).with_lookups(10);
    project.run(&model(misled), "--all-variants --trials 2").exits(1);
    insta::assert_snapshot!("compare", project.harness("compare out").exits(0).stdout);
    insta::assert_snapshot!(
        "diff",
        project.harness("diff out:default out:terse --filter lookups/07 --filter lookups/08").exits(1).stdout
    );
    assert!(project.harness("diff out --color always").stdout.contains("\x1b[31m"));
    project.harness("diff out --filter lookups/09").exits(0);
    project.harness("diff out --filter nothing").exits(2);
}

#[test]
fn errors_and_missing_scenarios_are_named_and_left_out() {
    let project = Project::new("").with_lookups(4);
    project.run(&model(diligent), "--mode live --out a").exits(0);
    let breaks = Server::start(|request| {
        if number(&Chat::of(request)) == 0 {
            Response::json(400, "{}")
        } else {
            reply(request, &diligent(&Chat::of(request)))
        }
    });
    project.replace("lookups.yaml", "'03'", "new").run(&breaks, "--mode live --out b").exits(3);
    let pair = &project.harness("compare a b --json").json()["pairs"][0];
    assert_eq!(
        [&pair["scenarios"], &pair["a"]["only_here"], &pair["b"]["only_here"], &pair["b"]["errored"]],
        [&json!(2), &json!(["lookups/03"]), &json!(["lookups/new"]), &json!(["lookups/00 #1"])]
    );
    project.harness("compare a b").says("lookups/00 #1").says("lookups/new");
    project.harness("diff a b").exits(1).says("Not compared, errors in b: lookups/00 #1");
}

#[test]
fn ids_key_order_defaults_and_wording_are_no_difference_but_an_argument_is() {
    let project = Project::new("").with_lookups(1);
    let keep = |call: &'static str, words: &'static str| {
        let server = scripted(&[call, words]);
        project.harness(&format!("run --mode live --base-url {}", server.url()))
    };
    keep(r#"get_order {"order_id":"A-0"}"#, "Here it is.").exits(0);
    project.harness("diff").exits(2).says("no previous run");
    keep(r#"get_order {"verbose":false, "order_id":"A-0"}"#, "There you go.").exits(0);
    project.harness("diff").exits(0).says("1 reworded").says("There you go.");
    keep(r#"get_order {"verbose":true, "order_id":"A-0"}"#, "There you go.").exits(0);
    let rows = &project.harness("diff --json").exits(1).json()["diffs"][0]["scenarios"][0]["rows"];
    assert_eq!(
        [&rows[1]["arguments"], &rows[1]["diverges"], &rows[2]["change"]],
        [&json!([{"key": "verbose", "a": false, "b": true}]), &json!(true), &json!("same")]
    );
}

#[test]
fn the_same_behaviours_in_another_order_or_proportion_are_no_change() {
    let project = Project::new("trials: 4").with_lookups(1);
    for (out, pattern) in [("a", [true, false, false, false]), ("b", [false, true, true, false]), ("c", [true; 4])] {
        let trial = std::sync::atomic::AtomicUsize::new(0);
        let server = model(move |chat| {
            if chat.replies == 0 && !pattern[trial.fetch_add(1, std::sync::atomic::Ordering::SeqCst)] {
                "No.".into()
            } else {
                diligent(chat)
            }
        });
        project.run(&server, &format!("--mode live --jobs 1 --out {out}")).exits(i32::from(pattern.contains(&false)));
    }
    assert_eq!(project.json("b/results.json")["variants"]["default"]["pass_hat_k"], json!([0.5, 1.0 / 6.0, 0.0, 0.0]));
    project.harness("diff a b").exits(0);
    project.harness("diff b c").exits(1).says("NEWLY PASSING lookups/00 passes 2/4 → 4/4").says("may be noise");
    project.harness("compare a b").says("Flaky in a (1): lookups/00");
}

#[test]
fn the_replay_that_found_an_edit_unrecorded_does_not_count_as_the_run_before() {
    let project = Project::new("").with_lookups(1);
    let server = model(diligent);
    let run = |mode: &str| project.harness(&format!("run --base-url {} --mode {mode}", server.url()));
    run("auto").exits(0);
    project.replace("tools.json", "Look up an order.", "Look up the order.");
    run("replay").exits(3);
    run("auto").exits(0);
    project.harness("diff").exits(0).says("[-an -]{+the +}").says("stands in for it");
    project.harness("compare").exits(0).says("compared on 1 scenario");
}
