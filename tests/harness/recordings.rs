//! The four modes, misses, sharing between variants, and pruning.

use crate::diligent;
use crate::support::{Chat, Output, Project, Response, Server, model, reply};

#[test]
fn each_mode_asks_and_writes_what_it_should() {
    let project = Project::new("").with_lookups(2);
    let server = model(diligent);
    let asked = |options: &str, code: i32| {
        let before = server.count();
        project.run(&server, options).exits(code);
        (server.count() - before, project.files("recordings").len())
    };
    assert_eq!(asked("--mode replay", 3), (0, 0));
    assert_eq!(asked("--mode live", 0), (4, 0));
    assert_eq!(asked("--filter lookups/00", 0), (2, 3));
    assert_eq!(asked("", 0), (2, 4));
    let recorded = project.files("recordings");
    assert_eq!(asked("--mode replay", 0), (0, 4));
    assert_eq!(asked("--mode record", 0), (4, 4));
    assert!(recorded == project.files("recordings"), "fresh call ids and timings must not show");
    insta::assert_snapshot!(project.read("recordings/default/lookups/00.json"));
    Output::of(project.command(&Project::run_line(&server, "--trials 2")).env("CI", "true"))
        .exits(3)
        .says("the recording has 1 trial");
}

#[test]
fn each_trial_has_its_own_replies() {
    let project = Project::new("trials: 5").with_lookups(1);
    let server = Server::start(|request| reply(request, &format!("Reply {}", request.serial)));
    let words = || {
        project.transcripts().iter().map(|trial| trial["turns"][0]["steps"][0]["text"].to_string()).collect::<Vec<_>>()
    };
    project.run(&server, "").exits(1);
    let live = words();
    project.harness("run --mode replay --out out").exits(1);
    assert_eq!((live.iter().collect::<std::collections::HashSet<_>>().len(), &live), (5, &words()));
}

#[test]
fn a_changed_expectation_needs_no_model() {
    let project = Project::new("").with_lookups(1);
    project.run(&model(diligent), "").exits(0);
    project
        .replace("lookups.yaml", "order_id: A-0", "order_id: A-1")
        .harness("run --mode replay --out out")
        .exits(1)
        .says("wrong_arguments");
}

#[test]
fn a_miss_says_what_changed_and_how_to_mend_it() {
    let edits = [
        (
            "tools.json",
            "Search products.",
            "Search all products.",
            "the description of `search` changed: Search {+all +}products.",
        ),
        (
            "tools.json",
            "\"number\"",
            "\"integer\"",
            "the schema of `search.max_price` (`type`) changed: [-number-]{+integer+}",
        ),
        ("harness.yaml", "Be brief", "Be kind", "the system prompt changed: Be [-brief-]{+kind+}"),
        ("harness.yaml", "openai/m", "{name: openai/m, temperature: 1}", "the model's `temperature` changed"),
        ("lookups.yaml", "Where is", "Find", "the customer's message changed: [-Where is -]{+Find +}order"),
        ("backend.yaml", "id: A-17", "id: A-0", "the result of `get_order` changed"),
    ];
    for (file, old, new, explanation) in edits {
        let project = Project::new("system: Be brief").with_lookups(1);
        project.run(&model(diligent), "").exits(0);
        project
            .replace(file, old, new)
            .harness("run . --mode replay --out out")
            .exits(3)
            .says(explanation)
            .says("harness run . --mode auto");
        project.harness("run --dry-run").exits(0).says("1 would be paid for").says(explanation);
    }
}

#[test]
fn variants_pay_once_for_the_same_request_in_one_run_or_in_two() {
    let settings = "variants: {same: {tolerate: [loop]}, raw: {errors: raw}}";
    let project = Project::new(settings).with_lookups(3);
    let server = model(diligent);
    project.run(&server, "--all-variants --jobs 9").exits(0);
    assert_eq!(server.count(), 3 * (2 + 1));
    let project = Project::new(settings).with_lookups(3);
    let server = model(diligent);
    project.run(&server, "").exits(0);
    project.run(&server, "--variant raw").exits(0);
    project.run(&server, "--variant same --mode replay").exits(0);
    assert_eq!(server.count(), 3 * (2 + 1));
}

#[test]
fn a_failed_re_recording_leaves_the_old_recording_whole() {
    let project = Project::new("").with_lookups(1);
    project.run(&model(diligent), "").exits(0);
    let before = project.files("recordings");
    let breaks_halfway = Server::start(|request| {
        if Chat::of(request).replies < 2 {
            reply(request, r#"search {"query":"x"}"#)
        } else {
            Response::json(400, "{}")
        }
    });
    project.run(&breaks_halfway, "--mode record").exits(3);
    assert!(before == project.files("recordings"));
    project.run(&model(|_| "No."), "--mode record").exits(1);
    project.harness("run --mode replay --out out").exits(1).says("missing_call");
}

#[test]
fn budgets_stop_a_run_and_the_next_one_goes_on_from_there() {
    for limit in ["--max-requests 5", "--max-cost 0.25"] {
        let project = Project::new("model: {name: openai/m, price: {input: 1001, output: 0}}").with_lookups(4);
        let server = model(diligent);
        project.run(&server, &format!("{limit} --jobs 1")).exits(3).says(limit);
        assert_eq!(server.count(), 5);
        project.run(&server, "--dry-run").exits(0).says("2 of 4 trials would be replayed, with 5 recorded replies");
        project.run(&server, "").exits(0);
        assert_eq!(server.count(), 8);
    }
    Project::new("").with_lookups(1).harness("run --max-cost 1").exits(2).says("needs a price");
}

#[test]
fn undoing_an_edit_is_free_until_the_recordings_are_pruned() {
    let project = Project::new("system: One").with_lookups(2);
    let server = model(diligent);
    project.run(&server, "--trials 2").exits(0);
    let original = project.files("recordings");
    project.configure("system: Two\nvariants: {gone: {system: Three}}").run(&server, "--all-variants").exits(0);
    project
        .configure("system: One")
        .write("recordings/notes.json", "{}")
        .harness("run --mode replay --out out")
        .exits(0);
    let grown = project.files("recordings");
    project.harness("prune --dry-run").exits(0).says("would remove 8 unused replies");
    assert!(grown == project.files("recordings"));
    project.harness("prune").exits(0);
    std::fs::remove_file(project.path("recordings/notes.json")).unwrap();
    assert!(original == project.files("recordings"));
}

#[test]
fn a_newer_or_damaged_file_is_refused_before_any_request() {
    let project = Project::new("baseline: baseline.json").with_lookups(2);
    let server = model(diligent);
    project.run(&server, "--filter lookups/01").exits(0);
    project.harness("accept out").exits(0);
    for (file, command) in [
        ("recordings/default/lookups/01.json", "run"),
        ("recordings/default/lookups/01.json", "run --mode record"),
        ("baseline.json", "run"),
        ("out/results.json", "report out"),
    ] {
        let command =
            if command.starts_with("run") { format!("{command} --base-url {}", server.url()) } else { command.into() };
        project
            .replace(file, "\"version\": ", "\"version\": 9")
            .harness(&command)
            .exits(2)
            .says("newer than this harness reads");
        project.replace(file, "\"version\": 9", "\"version\": ");
    }
    project.write("recordings/default/lookups/01.json", "{").run(&server, "").exits(2).says("--mode record");
    assert_eq!(server.count(), 2);
    project.run(&server, "--mode record").exits(0);
    project.configure("version: 3\nnew_key: 1").harness("run").exits(2).says("upgrade harness");
}

#[test]
fn an_edit_that_is_not_recorded_yet_costs_no_recording_and_is_named_against_the_nearest_one() {
    let project = Project::new("").with_lookups(2);
    let server = model(diligent);
    project.run(&server, "").exits(0);
    project.replace("tools.json", "Look up an order.", "Order data.").run(&server, "").exits(0);
    project.replace("tools.json", "Order data.", "Look up the order.");
    project.run(&server, "--mode replay").exits(3).says("[-an -]{+the +}");
    let before = project.files("recordings");
    project.harness("prune").exits(0).says("left 2 recordings whole");
    assert_eq!(project.files("recordings"), before);
}

#[test]
fn a_cost_limit_stops_a_run_whose_cost_cannot_be_known() {
    let body =
        r#"{"choices":[{"message":{"role":"assistant","content":"Half an emoji: \ud83d"},"finish_reason":"stop"}]}"#;
    let server = Server::start(move |_| Response::json(200, body));
    let project = Project::new("model: {name: openai/m, price: {input: 1, output: 1}}").with_lookups(5);
    project.run(&server, "--max-cost 5 --jobs 1").exits(3).says("reports no token counts");
    assert_eq!(server.count(), 1);
    assert_eq!(project.transcripts()[0]["turns"][0]["steps"][0]["text"], "Half an emoji: \u{fffd}");
}

#[test]
fn verbose_shows_requests_retries_hits_and_misses_without_the_key() {
    let project = Project::new("").with_lookups(1);
    let server = crate::support::Server::start(|request| match request.serial {
        0 => crate::support::Response::json(500, format!("bad {}", request.header("authorization").unwrap())),
        _ => crate::support::reply(request, &diligent(&crate::support::Chat::of(request))),
    });
    let run = || {
        crate::support::Output::of(
            project.command(&Project::run_line(&server, "--verbose")).env("OPENAI_API_KEY", "sk-live-1234567"),
        )
    };
    let first =
        run().exits(0).says("recording miss").says("Where is order A-0?").says("retry 1 in").says("Bearer [key]");
    assert!(!first.stderr.contains("sk-live") && !first.stdout.contains("POST"));
    assert!(!run().says("recording hit").stderr.contains("POST"));
}

#[test]
fn a_miss_reads_only_the_variants_that_may_have_the_reply() {
    let variants = "variants: {same: {errors: raw}, b: {system: B}, c: {system: C}}";
    let project = Project::new(variants).with_lookups(1);
    let server = model(diligent);
    project.run(&server, "--all-variants").exits(0);
    let searched = |options: &str| {
        let log = project.run(&server, &format!("--verbose {options}")).exits(0).stderr;
        log.lines()
            .filter_map(|line| Some(line.split_once("recording of the variant ")?.1.to_owned()))
            .collect::<Vec<_>>()
    };
    project.replace("lookups.yaml", "Where is", "Find");
    assert_eq!(searched(""), ["`same`"]);
    project.replace("harness.yaml", "system: B", "system: New");
    assert!(searched("--variant b").is_empty());

    // Adopting a variant's prompt costs nothing.
    let paid = server.count();
    project.configure(&format!("system: New\n{variants}")).run(&server, "").exits(0);
    assert_eq!(server.count(), paid);
}
