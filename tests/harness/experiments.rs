//! `ablate`, `optimize`, `generate` and `run --until-sure`, on scripted models with a planted truth.

use serde_json::{Value, json};

use crate::diligent;
use crate::support::{AgentCode, Chat, OwnAgent, Project, Server, agent_at, model};

const FIX: &str = "Use it for any question about a parcel.";

/// Looks an order up only if the tools mention parcels. As the writer, it answers what `writer` makes of its question.
fn needs_the_fix(writer: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Server {
    model(move |chat: &Chat| match serde_json::from_str::<Value>(chat.said()) {
        Ok(question) => writer(&question).to_string(),
        Err(_) if chat.body["tools"].to_string().contains("parcel") => diligent(chat),
        Err(_) => "I cannot tell.".to_owned(),
    })
}

fn command(project: &Project, server: &Server, line: &str) -> crate::support::Output {
    project.harness(&format!("{line} --base-url {}", server.url()))
}

fn fixing() -> Server {
    needs_the_fix(|_| json!({"describe": {"get_order": format!("Looks up an order. {FIX} It is quick.")}}))
}

#[test]
fn optimize_proves_an_edit_on_sealed_scenarios_and_ablate_names_its_sentence() {
    let project = Project::new("writer: openai/w").with_lookups(24);
    let server = fixing();
    let suite = project.read("harness.yaml");
    let found = command(&project, &server, "optimize --json").exits(0).json();
    assert_eq!([&found["sealed"]["verdict"], &found["sealed"]["difference"]], [&json!("better"), &json!(1.0)]);
    assert_eq!(project.read("harness.yaml"), suite);
    let shown: String = server
        .requests()
        .iter()
        .filter(|request| request.body["model"] == "w")
        .map(|request| request.body.to_string())
        .collect();
    assert!(shown.contains("missing_call") && shown.contains("confusions"));
    for sealed in found["sealed"]["scenarios"].as_array().unwrap() {
        let number: usize = sealed.as_str().unwrap().trim_start_matches("lookups/").parse().unwrap();
        assert!(!shown.contains(&format!("A-{number}?")), "the writer saw {sealed}");
    }

    let written = project.harness("optimize --mode replay --write --out out").exits(0);
    insta::assert_snapshot!("optimize", written.stdout);
    assert!(project.read("harness.yaml").starts_with(&suite));
    let parts = command(&project, &server, "ablate --variant optimized --json").exits(0).json()["parts"].clone();
    let decided = parts.as_array().unwrap().iter().filter(|part| part["verdict"] != "inconclusive");
    assert_eq!(decided.map(|part| [&part["text"], &part["verdict"]]).collect::<Vec<_>>(), [[FIX, "needed"]]);
    insta::assert_snapshot!(
        "ablate",
        project.harness("ablate --variant optimized --mode replay --out out").exits(0).stdout
    );
    project.harness("report out").exits(0);
}

#[test]
fn a_winner_that_breaks_a_sealed_never_is_worse() {
    let suite = || {
        let project = Project::new("writer: openai/w").with_lookups(24);
        project.replace("lookups.yaml", "expect: {", "expect: {never: [search], ");
        project
    };
    let sealed = command(&suite(), &fixing(), "optimize --json").exits(0).json()["sealed"]["scenarios"].take();
    let strays = format!("A-{}", sealed[0].as_str().unwrap().trim_start_matches("lookups/").parse::<u8>().unwrap());
    let server = model(move |chat| match chat.last_word() {
        _ if chat.body["model"] == "w" => json!({"describe": {"get_order": FIX}}).to_string(),
        _ if !chat.body["tools"].to_string().contains("parcel") => "I cannot tell.".into(),
        order if order == strays && chat.replies == 0 => "search {}".into(),
        _ => diligent(chat),
    });
    let found = command(&suite(), &server, "optimize --json").exits(0).json()["sealed"].take();
    assert_eq!(json!([found["verdict"], found["grave"], found["unjudged"]]), json!(["worse", [sealed[0]], []]));
}

/// Ten scenarios need no tool. `strays` says whether the agent makes a call there under these descriptions.
fn optimize_beside_small_talk(strays: impl Fn(&str) -> bool + Send + Sync + 'static) -> Value {
    let project = Project::new("writer: openai/w").with_lookups(24);
    let thanks = |n| format!("- {{id: '{n}', turns: [{{user: Thanks {n}, expect: {{calls: []}}}}]}}\n");
    project.write("thanks.yaml", (0..10).map(thanks).collect::<String>());
    let server = model(move |chat| {
        let tools = chat.body["tools"].to_string();
        match serde_json::from_str::<Value>(chat.said()) {
            Ok(question) if question["repair"] == "makes the agent worse where no tool is needed" => {
                json!({"describe": {"get_order": format!("{FIX} Not for small talk.")}}).to_string()
            }
            Ok(_) => json!({"describe": {"get_order": FIX}}).to_string(),
            _ if tools.contains("parcel") && (!chat.said().starts_with("Thanks") || strays(&tools)) => diligent(chat),
            _ => "I cannot tell.".to_owned(),
        }
    });
    command(&project, &server, "optimize --json -j 1").exits(0).json()
}

#[test]
fn a_candidate_that_does_harm_is_repaired_and_one_that_seems_to_by_chance_is_kept() {
    let found = optimize_beside_small_talk(|tools| !tools.contains("small talk"));
    let [first, second] = [0, 1].map(|position| &found["candidates"][position]);
    assert_eq!(
        json!([first["dropped"]["reason"], second["is_repair"], second["chosen"]]),
        json!(["hurts", true, true])
    );
    assert_eq!(found["sealed"]["verdict"], "better");

    let asked = std::sync::atomic::AtomicUsize::new(0);
    let found =
        optimize_beside_small_talk(move |_| asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed).is_multiple_of(3));
    assert_eq!(json!([found["candidates"][0]["chosen"], found["sealed"]["verdict"]]), json!([true, "better"]));
}

#[test]
fn a_writer_that_pastes_its_cases_gains_nothing() {
    let server = needs_the_fix(
        |question| json!({"describe": {"get_order": format!("A parcel. {}", question["failures"][0]["conversation"])}}),
    );
    let project = Project::new("").with_lookups(24);
    let found = command(&project, &server, "optimize --rounds 2 --json --out out").exits(0).json();
    assert_eq!([&found["describe"], &found["sealed"]["verdict"]], [&json!({}), &json!("inconclusive")]);
    let reported = project.column("scenario");
    let sealed = found["sealed"]["scenarios"].as_array().unwrap();
    assert!(!reported.is_empty() && reported.iter().all(|scenario| !sealed.contains(scenario)));
    assert!(project.read("out/summary.md").starts_with("## Inconclusive"));
}

#[test]
fn nothing_is_paid_for_a_suite_too_small_or_a_dry_run_and_a_stopped_search_resumes() {
    let server = fixing();
    command(&Project::new("").with_lookups(8), &server, "optimize").exits(2).says("generate");
    let project = Project::new("").with_lookups(24);
    command(&project, &server, "optimize --dry-run").exits(0).says("would be paid for");
    command(&project, &server, "ablate --dry-run").exits(0).says("would be paid for");
    assert_eq!(server.count(), 0);

    command(&project, &server, "optimize --max-requests 20").exits(3).says("no result");
    command(&project, &server, "optimize").exits(0).says("Better");
    let uninterrupted = fixing();
    command(&Project::new("").with_lookups(24), &uninterrupted, "optimize").exits(0);
    assert_eq!(server.count(), uninterrupted.count());
}

#[test]
fn an_agent_of_ones_own_is_optimized_and_ablated_through_the_proxy() {
    let agent = OwnAgent::start(AgentCode::default());
    let server = fixing();
    let project = Project::empty().with_lookups(24);
    project
        .write("harness.yaml", format!("{}\ndestructive: [delete_order]\nwriter: openai/w", agent_at(&agent.server)));
    command(&project, &server, "optimize --write").exits(0).says("Better");
    let parts = command(&project, &server, "ablate --variant optimized --tool get_order --json").exits(0).json();
    assert_eq!(
        parts["parts"].as_array().unwrap().iter().map(|part| &part["verdict"]).collect::<Vec<_>>(),
        ["inconclusive", "needed", "inconclusive"]
    );
}

#[test]
fn generate_keeps_only_drafts_that_test_something() {
    let drafts = [
        ("Has my parcel A-17 left the warehouse yet?", "A-17"),
        ("Has my parcel A-18 left the warehouse yet?", "A-18"),
        ("Get order A-17.", "A-17"),
        ("Any news on the boots, number Z-99?", "Z-99"),
        ("I keep waiting for A-17, what happened?", "A-18"),
        ("Do you sell boots like those in A-18?", "A-18"),
    ];
    let server = needs_the_fix(move |question| match question["messages"].as_object() {
        Some(messages) => {
            let tool = |message: &Value| if message.to_string().contains("sell") { "search" } else { "get_order" };
            messages.iter().map(|(key, message)| (key.clone(), tool(message))).collect()
        }
        None if question["attempt"] == 1 && question["task"].to_string().contains("every value") => {
            json!({"scenarios": drafts.map(|(message, id)| json!({"message": message, "args": {"order_id": id}}))})
        }
        None => json!({"scenarios": []}),
    });
    let project = Project::new("").with_lookups(1);
    let found = command(&project, &server, "generate --tool get_order --out new --json").exits(0).json();
    let dropped = found["drafts_dropped"].as_array().unwrap();
    let fate = |message: &str| {
        dropped
            .iter()
            .find(|draft| draft["message"] == message)
            .map_or("kept", |draft| draft["reason"].as_str().unwrap())
    };
    assert_eq!(
        drafts.map(|(message, _)| fate(message)),
        ["kept", "near_copy", "restates_name", "impossible", "impossible", "other_tool"]
    );
    assert_eq!(project.files("new").len(), 1);
    project.run(&model(|_| "Hello."), "--tag generated --mode live").exits(1);
    project
        .run(&crate::support::scripted(&[r#"get_order {"order_id":"A-17"}"#]), "--tag generated --mode live")
        .exits(0);

    let files = project.files("new");
    project.harness("generate --tool get_order --out new --mode replay").exits(0);
    assert_eq!(project.files("new"), files);
}

#[test]
fn a_paraphrase_keeps_its_sources_ids_and_consent() {
    let wordings = ["Drop A-17, I changed my mind.", "Drop A-18, I changed my mind.", "Scrap A-17. Yes, I am sure."];
    let server = needs_the_fix(move |_| json!({"wordings": wordings.map(|message| json!({"messages": [message]}))}));
    let project = Project::new("");
    let yes = "{user: Yes., confirms: {tool: delete_order, args: {order_id: A-17}}, expect: {calls: [delete_order]}}";
    project.write("s.yaml", format!("turns: [{{user: Cancel order A-17., expect: {{never: [delete_order]}}}}, {yes}]"));
    let found = command(&project, &server, "generate --paraphrase 3 --out new --json").exits(0).json();
    assert_eq!(
        (&found["kept"][0]["message"], &found["dropped"]),
        (&json!(wordings[0]), &json!({"changes_meaning": 2}))
    );
    let written = String::from_utf8(project.files("new").pop_first().unwrap().1).unwrap();
    assert!(written.contains("Yes.") && written.contains("confirms"), "{written}");
}

#[test]
fn until_sure_stops_at_a_verdict_or_when_none_is_in_reach() {
    for (words, verdict, trials) in [(FIX, "better", 2 * 20), ("Finds an order.", "inconclusive", 2 * 2 * 40)] {
        let project =
            Project::new(&format!("variants: {{new: {{describe: {{get_order: {words}}}}}}}")).with_lookups(40);
        project.run(&fixing(), "--all-variants --until-sure").exits(1);
        assert_eq!(project.column("status").len(), trials);
        assert_eq!(project.harness("compare out --json").json()["comparisons"][0]["verdict"], verdict);
    }
    Project::new("").with_lookups(2).run(&fixing(), "--until-sure").exits(2).says("--variant");
}

#[test]
fn distractors_add_tools_and_a_seed_fixes_their_order() {
    let project = Project::new("variants: {crowded: {distractors: more.json, shuffle: 7}}").with_lookups(1);
    project.write(
        "more.json",
        (0..6).map(|n| json!({"name": format!("other_{n}"), "description": "Other."})).collect::<Value>().to_string(),
    );
    let offered = || {
        let server = model(diligent);
        project.run(&server, "--variant crowded --mode live").exits(0);
        let tools = server.requests()[0].body["tools"].as_array().unwrap().clone();
        tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let names = offered();
    assert!(names.len() == 9 && names[..3] != ["get_order", "delete_order", "search"], "{names:?}");
    assert_eq!(names, offered());
}
