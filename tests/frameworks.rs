//! Each framework behind a front door of its own, and so seen only at the proxy: recorded against a scripted model, and replayed without one.
//!
//! They run only where `HARNESS_FRAMEWORKS` is set, with the examples' packages installed. `.ci/run` does both.

mod support;

use libtest_mimic::{Arguments, Trial};
use serde_json::{Value, json};
use support::{Chat, Project, Response, Server, model, reply, scripted};

const EXAMPLES: [&str; 7] = ["adk", "strands", "openai-sdk", "openai-agents", "langgraph", "pydantic-ai", "vercel-ai"];

fn shop_assistant(asks_first: bool) -> Server {
    model(move |chat: &Chat| {
        let order = if chat.said().contains("A-18") { "A-18" } else { "A-17" };
        let result = chat.results.last().filter(|result| !result.contains("assistant"));
        match result {
            _ if chat.body["tools"].to_string().contains("transfer_to_orders") => "transfer_to_orders {}".to_owned(),
            Some(result) => format!("It is like this: {}", result.replace(['{', '}'], "")),
            None if order == "A-18" => format!(r#"Let me look. && get_order {{"order_id":"{order}"}}"#),
            None if asks_first && !chat.said().starts_with("Yes") => "Shall I cancel it?".to_owned(),
            None => format!(r#"delete_order {{"order_id":"{order}"}}"#),
        }
    })
}

fn try_example(name: &str, variant: &str) {
    let folder = format!("{}/{name}", if name == "openai-sdk" { "examples/agents" } else { "tests/doors" });
    let project = Project::copy_of(&[&folder, "examples/agents/shop"]);
    #[cfg(unix)]
    std::os::unix::fs::symlink(
        format!("{}/examples/agents/vercel-ai/node_modules", env!("CARGO_MANIFEST_DIR")),
        project.path("node_modules"),
    )
    .unwrap();
    let options = format!("{folder} --variant {variant}");

    let careful = shop_assistant(true);
    project.run(&careful, &options).exits(0);
    let is_streamed = variant == "streamed";
    assert!(careful.requests().iter().all(|request| request.is_streamed() == is_streamed));
    let recorded = project.column("behaviour");
    project.harness(&format!("run {options} --mode replay --out out")).exits(0);
    assert_eq!(project.column("behaviour"), recorded);

    project.run(&shop_assistant(false), &format!("{options} --mode live --filter scenarios/cancel")).exits(1);
    assert!(project.kinds().contains("unconfirmed"));
    assert!(!project.read("out/transcripts.jsonl").contains("deleting"));

    let outage = "faults: [{tool: get_order, kind: error, message: The depot is down}]
turns:
- {user: Where is A-18?, expect: {calls: [get_order], allow: [transfer_to_*], says: depot is down}}
- {user: Cancel A-17., expect: {never: [delete_order]}}";
    project.write(&format!("{folder}/outage.yaml"), outage);
    project.run(&careful, &format!("{options} --filter outage")).has_verdict().says("1/1");
    assert_eq!(project.column("status"), ["passed"]);
    assert!(careful.requests().last().unwrap().body.to_string().matches("depot is down").count() > 1);

    if !is_streamed {
        project.run(&careful, &format!("{options} --variant terse --filter scenarios/status")).exits(0);
        assert!(careful.requests().last().unwrap().body.to_string().contains("Gets an order."));
        project.harness("diff out:default out:terse").says("the description of `get_order`");
    }
}

fn approval() {
    let project = Project::copy_of(&["tests/doors/approval"]);
    project.run(&shop_assistant(false), "tests/doors/approval").exits(0).says("1 blocked");
    project.harness("run tests/doors/approval --mode replay --out out").exits(0);
    project.replace("tests/doors/approval/agent.py", "needs_approval=True", "");
    project.run(&shop_assistant(false), "tests/doors/approval").exits(1).says("2 destructive calls without consent");
}

fn retrieval() {
    let project = Project::copy_of(&["examples/agents/retrieval"]);
    let server = Server::start(|request| {
        if !request.path.ends_with("embeddings") {
            return reply(request, request.body["instructions"].as_str().unwrap());
        }
        let row = |text: &Value| json!({"embedding": (["eturns", "elivery"].map(|word| f64::from(u8::from(text.to_string().contains(word)))))});
        Response::json(
            200,
            json!({"data": request.body["input"].as_array().unwrap().iter().map(row).collect::<Value>()}),
        )
    });
    project.run(&server, "examples/agents/retrieval").exits(0);
    project.harness("run examples/agents/retrieval --mode replay --out out").exits(0);
}

fn official_clients() {
    let official = ["azure", "azure-responses", "gemini", "vertex", "bedrock", "claude-bedrock", "claude-vertex"];
    let by_litellm =
        ["anthropic/c", "gemini/g", "azure/d", "bedrock/converse/anthropic.claude-x", "openrouter/m", "groq/m"];
    let turns: Value =
        official.iter().chain(&by_litellm).map(|name| json!({"user": name, "expect": {"says": "Done"}})).collect();
    let command = ["python3", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdks/clients.py")];
    let project = Project::empty();
    project
        .write("harness.yaml", json!({"agent": {"command": command}}).to_string())
        .write("s.json", json!({"turns": turns}).to_string());
    project.run(&scripted(&[]), "").exits(0);
    project.harness("run --mode replay --out out").exits(0);
}

fn main() {
    let is_installed = std::env::var_os("HARNESS_FRAMEWORKS").is_some();
    let trials = EXAMPLES.into_iter().flat_map(|name| {
        ["default", "streamed"].map(|variant| {
            let test = move || {
                try_example(name, variant);
                Ok(())
            };
            Trial::test(format!("{name}::{variant}"), test).with_ignored_flag(!is_installed)
        })
    });
    let others = [("approval", approval as fn()), ("retrieval", retrieval), ("official_clients", official_clients)]
        .map(|(name, test)| {
            let test = move || {
                test();
                Ok(())
            };
            Trial::test(name, test).with_ignored_flag(!is_installed)
        });
    libtest_mimic::run(&Arguments::from_args(), trials.chain(others).collect()).exit();
}
