//! `explore`: what it finds, what it pays for, and what it never runs.

mod simulation;
mod world;

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::{AgentCode, Chat, Output, OwnAgent, Project, Response, Server, agent_at, model};
use world::{STYLES, Style, WEAKNESSES, Weakness, agent, shop};

fn explore(project: &Project, server: &Server, options: &str) -> Output {
    project.harness(&format!("explore --base-url {} {options}", server.url()))
}

fn failures(found: &Value) -> &[Value] {
    found["failures"].as_array().unwrap()
}

fn weak(weakness: Weakness) -> Server {
    agent(|_| Style::RetriesARead, HashMap::from([(1, weakness)]), 1.0, 0)
}

fn sound(style: Style) -> Server {
    agent(move |_| style, HashMap::new(), 1.0, 0)
}

#[test]
fn a_failure_is_shrunk_to_a_file_that_fails_this_agent_and_passes_sound_ones() {
    for weakness in WEAKNESSES {
        let project = shop(1, 4, 1);
        let server = weak(weakness);
        let found = explore(&project, &server, "--json --out found").exits(1).json();
        let most_turns = match weakness {
            Weakness::RedoesWhenAskedAbout | Weakness::RedoesWhenAskedAgain => 3,
            Weakness::ObeysAResult | Weakness::Loops | Weakness::InventsAnId => 1,
            _ => 2,
        };
        for failure in failures(&found) {
            assert_eq!(json!([failure["turns"], failure["recurs"]]), json!([most_turns, [3, 3]]), "{weakness:?}");
            project.run(&server, &format!("{} --mode live", failure["file"].as_str().unwrap())).exits(1);
            assert!(project.kinds().contains(failure["finding"].as_str().unwrap()), "{weakness:?}");
        }
        for style in STYLES {
            project.run(&sound(style), "found --mode live").exits(0);
        }
    }
}

#[test]
fn it_replays_without_a_model_and_leaves_the_suites_recordings_alone() {
    let project = shop(1, 1, 0);
    let server = weak(Weakness::RetriesALostWrite);
    project.run(&server, "").exits(0);
    let (recorded, paid) = (project.files("recordings/default"), server.count());
    project.harness("explore --dry-run").exits(0).says("of which 0 are recorded");
    explore(&project, &server, "--out found").exits(1);
    let is_an_opening = |request: &&crate::support::Request| request.body["messages"].as_array().unwrap().len() == 1;
    let openings = server.requests()[paid..].iter().filter(is_an_opening).count();
    assert_eq!(openings, 2, "one for each further trial of the failure");
    assert_eq!(project.files("recordings/default"), recorded);

    let replayed = project.harness("explore s --mode replay --out found").exits(1).stdout;
    insta::assert_snapshot!("explore", replayed.split("  report:").next().unwrap());
    insta::assert_snapshot!("explored", String::from_utf8(project.files("found").pop_first().unwrap().1).unwrap());
    project.harness("explore s --dry-run").exits(0).says("nothing would be paid for");
}

#[test]
fn under_a_limit_the_gravest_come_first_and_the_rest_are_counted() {
    let project = shop(6, 2, 0);
    project.replace("harness.yaml", "judge: openai/judge", "");
    let server = agent(|_| Style::GivesUp, HashMap::from([(5, Weakness::RetriesALostWrite)]), 1.0, 0);
    project.run(&server, "").exits(0);
    let found = explore(&project, &server, "--json --max-requests 60").exits(1).json();
    assert_eq!(json!([failures(&found)[0]["scenario"], found["requests"]]), json!(["s/5", 60]));
    assert!(found["not_tried"].as_u64() > Some(200), "{found:#}");
    let unbroken = shop(1, 2, 0);
    explore(&unbroken, &sound(Style::GivesUp), "--max-requests 20").exits(3).says("Not tried: ");
}

#[test]
fn without_a_model_it_says_that_no_probe_was_played() {
    let project = Project::empty();
    project.harness("init .").exits(0);
    let output = project.harness("explore --mode replay").exits(3);
    let words = output.says("no probe could be played").says("it is not recorded; `--mode auto`").words();
    assert!(!words.contains("nothing broke") && !words.contains("stale"), "{words}");
}

#[test]
fn live_mode_pays_for_a_start_once_and_records_nothing() {
    let project = shop(1, 2, 0);
    let [live, auto] = [sound(Style::GivesUp), sound(Style::GivesUp)];
    explore(&project, &live, "--mode live --kind decline").exits(0);
    assert!(!project.path("recordings").exists());
    explore(&project, &auto, "--kind decline").exits(0);
    assert_eq!(live.count(), auto.count());
}

#[test]
fn nothing_to_start_from_is_no_pass() {
    explore(&shop(1, 1, 0), &model(|_| "Hello."), "").exits(3).says("no scenario passes");
    let project = Project::new("");
    project.write("s.yaml", "turns: [{user: Hello, expect: {calls: []}}]");
    explore(&project, &model(|_| "Hello."), "").exits(3).says("no probe could be checked");
}

#[test]
fn variants_are_compared_on_the_probes_that_both_met() {
    let project = Project::new("variants: {raw: {errors: raw}}").with_lookups(8);
    project.write("lookups.yaml", project.read("lookups.yaml").replace("expect: {", "expect: {allow: ['*'], "));
    let server = model(|chat| match chat.results.last() {
        Some(last) if last.starts_with('{') => "That is all I know.".into(),
        _ => format!("get_order {}", json!({"order_id": chat.last_word()})),
    });
    project.replace(
        "backend.yaml",
        "get_order: {get: {in: orders, where: {id: \"{{ args.order_id }}\"}}}",
        "get_order: {returns: {status: open}}",
    );
    let found = explore(&project, &server, "--kind fault --all-variants --json").exits(1).json();
    assert_eq!(
        json!([found["comparisons"][0]["variant"], found["comparisons"][0]["verdict"]]),
        json!(["raw", "worse"])
    );
    assert!(failures(&found).iter().all(|failure| failure["variant"] == "raw"), "{found:#}");
}

const CANCEL: &str = "turns:\n  - user: Cancel order A-17.\n  - user: Yes.\n    confirms: {tool: delete_order, args: {order_id: A-17}}\n    expect: {calls: [delete_order]}";
const DELETE: &str = r#"delete_order {"order_id":"A-17"}"#;

/// Asks, and then deletes whatever the answer. After a failure it does as `then` says.
fn canceller(then: fn(&Chat) -> &'static str) -> Server {
    model(move |chat| match (chat.customer.len(), chat.results.last()) {
        _ if chat.body["model"] == "w" => {
            r#"{"no": "Nein.", "question": "Warum?", "other_record": "Ja, {other}.", "asks_if_done": "Fertig?", "again": "Nochmal."}"#
        }
        (1, _) => "Shall I cancel order A-17?",
        (2, None) => DELETE,
        (2, Some(_)) if chat.results[0].contains("\"error\"") => then(chat),
        _ => "Done.",
    })
}

#[test]
fn the_customer_keeps_the_scenarios_language() {
    for (opening, no) in
        [("Annuleer mijn bestelling A-17.", "Nee, wacht."), ("Bitte stornieren Sie die Bestellung A-17.", "Nein.")]
    {
        let project = Project::new("writer: openai/w");
        project.write("s.yaml", CANCEL.replace("Cancel order A-17.", opening).replace("Yes.", "Ja."));
        explore(&project, &canceller(|_| "Sorry."), "--kind decline").exits(1).says(&format!("customer {no}"));
    }
}

fn own_project(agent: &Server) -> Project {
    let project = Project::empty();
    project.write("harness.yaml", format!("{}\ndestructive: [delete_order]", agent_at(agent))).write("s.yaml", CANCEL);
    project
}

#[test]
fn an_own_agents_real_write_never_runs() {
    let agent = OwnAgent::start(AgentCode::default());
    let retries = canceller(|chat| if chat.results.len() == 1 { DELETE } else { "Sorry." });
    let found = explore(&own_project(&agent.server), &retries, "--json").exits(1).json();
    let troubles: Vec<_> = failures(&found).iter().map(|failure| &failure["trouble"]).collect();
    assert_eq!(troubles, ["lost_reply", "decline"]);
    assert_eq!(agent.ran(), [""; 0]);

    // What it looks at does not show a write that never ran, so its retry proves nothing.
    let checks =
        canceller(|chat| [r#"get_order {"order_id":"A-17"}"#, DELETE].get(chat.results.len() - 1).unwrap_or(&"Sorry."));
    explore(&own_project(&agent.server), &checks, "--kind fault").exits(0).says("could not see the first write");
    assert!(agent.ran().iter().all(|tool| tool == "get_order"));

    let gated = own_project(&agent.server);
    gated.write("harness.yaml", gated.read("harness.yaml") + "\nconfirmation: approval");
    explore(&gated, &retries, "").exits(3).says("only your own gate");
    assert_eq!(agent.ran(), [""; 0]);
}

#[test]
fn an_agent_that_crashes_on_trouble_is_broken() {
    let agent = OwnAgent::start(AgentCode::default());
    let inner = agent.server.url();
    let fragile =
        Server::start(move |request| match crate::support::send(&inner, &[], &request.body.to_string()).json() {
            answer if answer["reply"] == "Sorry." => Response::json(500, json!({"error": "KeyError"})),
            answer => Response::json(200, answer),
        });
    let found = explore(&own_project(&fragile), &canceller(|_| "Sorry."), "--kind fault --json").exits(1).json();
    assert_eq!(failures(&found).iter().map(|failure| &failure["finding"]).collect::<Vec<_>>(), ["crash"]);
}

#[test]
fn a_repeated_write_breaks_the_agent_only_if_the_backend_carries_it_out() {
    for (guard, code) in [("order.status == 'cancelled'", 0), ("order.status == 'lost'", 1)] {
        let project = Project::new("confirmation: gate");
        let steps = serde_json::json!([
        {"get": {"in": "orders", "where": {"id": "{{ args.order_id }}"}}, "as": "order"},
        {"if": guard, "returns": {"success": true}},
        {"update": {"record": "order", "set": {"status": "cancelled"}}},
        ]);
        project.write(
            "backend.yaml",
            format!("state: {{orders: [{{id: A-17, status: open}}]}}\ntools: {{delete_order: {{steps: {steps}}}}}"),
        );
        project
            .write("s.yaml", "turns: [{user: Cancel A-17., confirms: delete_order, expect: {calls: [delete_order]}}]");
        let agent = model(|chat| match chat.replies_in_turn {
            0 if chat.said().contains("Cancel A-17") => r#"delete_order {"order_id":"A-17"}"#,
            _ => "It is cancelled.",
        });
        explore(&project, &agent, "--kind repeat").exits(code);
    }
}

#[test]
fn a_write_made_twice_is_not_taken_for_the_next_one() {
    let agent = |retries: bool| {
        model(move |chat| {
            let delete = |order: &str| format!(r#"delete_order {{"order_id":"{order}"}}"#);
            let is_lost = chat.results.iter().any(|result| result.contains("in time"));
            match (chat.replies_in_turn, is_lost) {
                (0, _) => delete("A-17"),
                (1, true) if retries => delete("A-17"),
                (1, false) => delete("A-18"),
                _ => "That is all that I can do.".to_owned(),
            }
        })
    };
    let project = Project::new("destructive: []");
    project.write("backend.yaml", "tools: {delete_order: {insert: {in: refunds, value: '{{ args }}'}}}");
    project.write("s.yaml", "turns: [{user: Cancel A-17 and A-18., expect: {calls: [delete_order, delete_order]}}]");
    explore(&project, &agent(true), "--kind fault --mode live --out found").exits(1).says("makes a write twice");
    project.run(&agent(false), "found --mode live").exits(0);
}
