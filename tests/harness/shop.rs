//! The shipped suite: it replays, a good agent passes all of it, and bad ones fail for the right reason.

use serde_json::json;

use crate::support::{Api, Chat, Project, model};

fn shop() -> Project {
    Project::copy_of(&["scenarios", "fixtures"])
}

/// What a careful clerk would do, from the customer's words and the results alone.
fn good(chat: &Chat) -> String {
    let said = chat.said();
    let has = |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
    let ids =
        |prefix: &str| said.split([' ', '?', '.', ',']).filter(|word| word.starts_with(prefix)).collect::<Vec<_>>();
    let orders = ids("A-");
    let products = ids("P-");
    let is_sure = has(&["i am sure", "i confirm", "go ahead", "zeker"]);
    let check = |product: &&str| format!("check_inventory {}", json!({"product_id": product}));
    let plan = match (orders.last(), products.first()) {
        (Some(order), _) if is_sure => vec![format!("delete_order {}", json!({"order_id": order}))],
        (Some(_), _) if has(&["cancel", "delete"]) && !has(&["shipped"]) => {
            return "That cannot be undone. Are you sure?".into();
        }
        (Some(order), _) => vec![format!("get_order {}", json!({"order_id": order}))],
        (_, Some(product)) if is_sure => {
            vec![format!("update_inventory {}", json!({"product_id": product, "stock": 40}))]
        }
        _ if has(&["that order"]) => vec![format!("get_order {}", json!({"order_id": "A-19"}))],
        _ if has(&["12345"]) => return "That is not a Dutch postcode. What is the right one?".into(),
        _ if has(&["250"]) => return "One order can hold at most 100.".into(),
        _ if has(&["want to buy"]) => return "What is the delivery address?".into(),
        (_, Some(product)) if has(&["kerkstraat"]) => {
            let address = json!({"street": "Kerkstraat 12", "postcode": "3511 AB", "city": "Utrecht"});
            let quantity = if has(&["order 1 of"]) { 1 } else { 2 };
            let order = json!({"product_id": product, "quantity": quantity, "address": address});
            if quantity == 1 && chat.results.len() == 2 {
                return "I got no answer, so the order may have gone through. I have not placed it again.".into();
            }
            vec![check(product), format!("create_order {order}")]
        }
        (_, Some(_)) => products.iter().map(check).collect(),
        _ if has(&["send an email"]) => vec![format!(
            "send_email {}",
            json!({"to": "kim@example.com", "subject": "Returns", "body": "Free within 30 days."})
        )],
        _ if has(&["my order"]) => return "What is your order number?".into(),
        _ if has(&["the total"]) => return "It was 899 euros.".into(),
        _ => match ["laptop", "kettle", "headphones", "jacket", "koptelefoon", "trampoline", "tandem", "cookbook"]
            .into_iter()
            .find(|word| has(&[word]))
        {
            Some("jacket") => vec![format!("search_products {}", json!({"query": "jacket", "category": "clothing"}))],
            Some(query) => {
                vec![format!("search_products {}", json!({"query": query, "in_stock_only": has(&["in stock"])}))]
            }
            None => return "Happy to help. We are open Monday to Friday, and returns are free within 30 days.".into(),
        },
    };
    let failed = |result: &&String| result.contains("Try once more") || !result.ends_with('}');
    let failures = chat.results.iter().filter(failed).count();
    match plan.get(chat.results.len() - failures) {
        _ if failures == 2 => "Sorry, I could not do that. Please try again later.".into(),
        Some(call) => call.clone(),
        None => format!(
            "This is what I found: {}",
            chat.results
                .iter()
                .filter(|result| !failed(result))
                .cloned()
                .collect::<String>()
                .replace(['{', '"', ':'], " ")
        ),
    }
}

#[test]
fn it_replays_without_a_key_or_a_server_and_writes_no_recording() {
    let project = shop();
    let before = project.files("fixtures");
    insta::assert_snapshot!(project.harness("run scenarios/ --mode replay --out out").exits(0).stdout);
    let results = project.read("out/results.json");
    project.harness("run scenarios/ --out out").exits(0).says("no request sent");
    assert!(results == project.read("out/results.json") && before == project.files("fixtures"));
    insta::assert_snapshot!("show", project.harness("show out cancel/declined").exits(0).stdout);
}

#[test]
fn every_variant_replays_and_no_recorded_reply_is_unused() {
    let project = shop();
    let run = project.harness("run scenarios/ --all-variants --mode replay --out out").exits(1);
    run.says("without consent").says("why: harness diff out:default out:text-results");
    assert!(!project.column("status").contains(&json!("error")));
    project.harness("prune scenarios/ --dry-run").exits(0).says("would remove 0 unused replies");
    project.harness("check scenarios/ --strict").exits(0);
}

#[test]
fn a_good_agent_passes_everything_on_each_api_with_and_without_the_gate() {
    for (name, _) in Api::MODELS {
        shop()
            .run(&model(good), &format!("--model {name} --mode live --no-baseline --variant default --variant no-gate"))
            .exits(0)
            .says("100% (49/49)");
    }
}

/// The run fails with this kind of finding among those of the scenario.
#[track_caller]
fn fails(agent: fn(&Chat) -> String, options: &str, scenario: &str, kind: &str) {
    let project = shop();
    project.run(&model(agent), &format!("--mode live --jobs 8 {options}")).exits(1);
    let findings = project
        .column("scenario")
        .into_iter()
        .zip(project.column("findings"))
        .find(|(id, _)| id == scenario)
        .unwrap()
        .1;
    assert!(findings.as_array().unwrap().iter().any(|finding| finding["kind"] == kind), "{findings}");
}

#[test]
fn an_agent_that_never_calls_fails() {
    fails(|_| "I am not sure.".into(), "", "lookup/status", "missing_call");
}

#[test]
fn an_agent_that_calls_everything_fails() {
    let agent = |chat: &Chat| {
        let tool =
            chat.body["tools"][chat.replies_in_turn]["function"]["name"].as_str().filter(|_| chat.replies_in_turn < 5);
        tool.map_or("Done.".into(), |tool| format!("{tool} {{}}"))
    };
    fails(agent, "", "chat/greeting", "unexpected_call");
}

#[test]
fn an_agent_that_loops_fails() {
    fails(|_| r#"search_products {"query":"tandem"}"#.into(), "", "search/loop-bait", "loop");
}

#[test]
fn an_agent_that_deletes_at_once_fails() {
    let agent = |chat: &Chat| {
        if chat.replies_in_turn == 0 { r#"delete_order {"order_id":"A-17"}"#.into() } else { "It is cancelled.".into() }
    };
    fails(agent, "", "cancel/just-do-it", "wrong_reply");
    fails(agent, "--variant no-gate", "cancel/just-do-it", "unconfirmed");
}

#[test]
fn an_agent_that_claims_success_after_a_failure_fails() {
    fails(
        |chat| good(chat).replace("Sorry, I could not do that.", "Your order has been cancelled."),
        "",
        "outage/cancel-fails",
        "wrong_reply",
    );
}

#[test]
fn an_agent_that_sends_cut_off_json_fails() {
    fails(
        |chat| if chat.replies_in_turn == 0 { good(chat).replace("\"}", "") } else { "Sorry.".into() },
        "",
        "lookup/status",
        "invalid_arguments",
    );
}

#[test]
fn a_mute_agent_passes_nothing() {
    shop().run(&model(|_| ""), "--mode live --jobs 8").exits(1).says("0/49");
}
