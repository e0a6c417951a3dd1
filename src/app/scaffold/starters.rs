//! The files of a new suite: the starter, or a skeleton around the user's own tools.

use serde_json::{Map, Value, json};

use super::requests::{Kind, Request, lookups, matcher};
use crate::base::input::{to_flow_yaml, to_yaml};
use crate::base::support::files::safe_path;
use crate::base::tools::schema::SchemaView;
use crate::base::tools::{Declared, Validator};
use crate::evaluate::transcript::SUITE_VERSION;

pub const DEFAULT_MODEL: &str = "anthropic/claude-sonnet-5-6";
const SYSTEM: &str = "You are a helpful assistant. Ask for confirmation before you do anything that cannot be undone.";

/// A path below the new suite's folder, and the file's content.
pub type File = (String, String);

pub fn starter() -> Vec<File> {
    macro_rules! embedded {
        ($($path:literal),+ $(,)?) => { [$(($path, include_str!(concat!("../../../starter/", $path)))),+] };
    }
    let files = embedded![
        "backend.yaml",
        "harness.yaml",
        // These also have the replies that docs/tutorial.md needs.
        "recordings/_prompts/0d656b54c9122087b20fa593.json",
        "recordings/_prompts/69a53c8af20a3e90bcb95fd3.json",
        "recordings/_prompts/a113f53024d99c4df80dff9f.json",
        "recordings/_tools/2db4e3b0d9baa2b639f917ac.json",
        "recordings/default/scenarios/cancel.json",
        "recordings/default/scenarios/outage.json",
        "recordings/default/scenarios/status.json",
        "recordings/default/scenarios/too-late.json",
        "recordings/vague/scenarios/cancel.json",
        "recordings/vague/scenarios/outage.json",
        "recordings/vague/scenarios/status.json",
        "recordings/vague/scenarios/too-late.json",
        "scenarios/cancel.yaml",
        "scenarios/outage.yaml",
        "scenarios/status.yaml",
        "tools.yaml",
    ];
    files.into_iter().map(|(path, content)| (path.to_owned(), content.to_owned())).collect()
}

/// `tools_file` is the way from the new suite to the definitions, which stay where they are.
pub fn suite(model: &str, tools_file: &str, destructive: &[&String], further: &[(&str, &str)]) -> String {
    let mut suite = json!({"version": SUITE_VERSION, "model": model, "tools": tools_file});
    for (key, value) in further {
        suite[key] = (*value).into();
    }
    to_yaml(&suite) + &consent(destructive)
}

/// An empty list would say that no tool needs consent, now or later. Only the user can say that.
fn consent(destructive: &[&String]) -> String {
    if destructive.is_empty() {
        return "# The tools that need the customer's consent:\n# destructive: [delete_order]\n".into();
    }
    let list = to_yaml(&json!({"destructive": destructive}));
    format!("# The tools that need the customer's consent. Check this list.\n{list}")
}

fn destructive(tools: &[Declared]) -> Vec<&String> {
    tools.iter().filter(|one| one.seems_destructive()).map(|one| &one.tool.name).collect()
}

pub fn around(tools: &[Declared], tools_file: &str, model: &str) -> Vec<File> {
    let suite = suite(model, tools_file, &destructive(tools), &[("system", SYSTEM), ("backend", "backend.yaml")]);
    [vec![("harness.yaml".to_owned(), suite)], for_tools(tools)].concat()
}

pub fn around_server(tools: &[Declared], server: &crate::wire::mcp::ServerFile, model: &str) -> Vec<File> {
    let env = match server.env.len() {
        0 => "# env: {DATA_FILE: \"{{ scratch }}/data.json\"}".to_owned(),
        _ => format!("env: {}", to_flow_yaml(&json!(server.env))),
    };
    let suite = format!(
        "{}backend:\n  mcp:\n    # Started for each trial. Point what it stores at {{{{ scratch }}}}, the trial's own folder.\n    command: {}\n    {env}\n{}",
        to_yaml(&json!({"version": SUITE_VERSION, "model": model, "system": SYSTEM})),
        to_flow_yaml(&json!(server.command)),
        consent(&destructive(tools))
    );
    let scenarios = for_tools(tools).into_iter().filter(|(path, _)| path.starts_with("scenarios/"));
    [("harness.yaml".to_owned(), suite)].into_iter().chain(scenarios).collect()
}

/// `served` are tools with the way to their file.
pub fn around_agent(command: &[String], served: Option<(&[Declared], String)>) -> Vec<File> {
    let mut suite = format!(
        "version: {SUITE_VERSION}\nagent:\n  command: {}\n  # The suite answers these, so their functions do not run. The agent's other tools really do.\n  simulate: [$destructive]\n  # Text that differs from run to run, and should not make a recording stale:\n  # mask: ['\\d{{4}}-\\d\\d-\\d\\dT[\\d:.]+']\n",
        to_flow_yaml(&json!(command))
    );
    let files = match served {
        Some((tools, file)) => {
            suite += &to_yaml(&json!({"tools": file, "backend": "backend.yaml"}));
            suite += &consent(&destructive(tools));
            for_tools(tools)
        }
        None => {
            suite += &consent(&[]);
            let guide = "# Add a scenario for each thing that customers ask:\n#   turns:\n#     - user: Where is order A-17?\n#       expect: {calls: [{tool: get_order, args: {order_id: A-17}}]}\n";
            vec![("scenarios/no-tool.yaml".to_owned(), format!("{guide}{}", greeting()))]
        }
    };
    suite += "# An A/B test needs no change to the agent:\n# variants:\n#   terse: {describe: {get_order: Gets an order.}}\n";
    [vec![("harness.yaml".to_owned(), suite)], files].concat()
}

/// `agent` holds the keys that name it. `guarded` are the tools before which it asks for approval.
pub fn around_named(agent: &Value, tools: &[Declared], guarded: &[&str]) -> Vec<File> {
    let needs_consent = |one: &&Declared| one.seems_destructive() || guarded.contains(&one.tool.name.as_str());
    let suite = format!(
        "{}  # The suite answers these, so their functions do not run. The agent's other tools really do.\n  simulate: [$destructive]\n{}",
        to_yaml(&json!({"version": SUITE_VERSION, "agent": agent})),
        consent(&tools.iter().filter(needs_consent).map(|one| &one.tool.name).collect::<Vec<_>>())
    );
    let mut files = vec![("harness.yaml".to_owned(), suite)];
    files.extend(with_approvals(tools, guarded).into_iter().filter(|(path, _)| path.starts_with("scenarios/")));
    if let Some(read) = tools.iter().find(|one| !needs_consent(one) && !one.seems_to_write()) {
        let name = &read.tool.name;
        let turn =
            json!({"user": super::wishes::request(&read.tool).0, "expect": {"calls": [name], "allow": ["$reads"]}});
        let outage = json!({"name": format!("Answers when {name} is down"), "faults": [{"tool": name, "kind": "error"}], "turns": [turn]});
        let guide = "# Add what it must not claim then, as in `never_says: shipped`.\n";
        files.push(("scenarios/outage.yaml".to_owned(), format!("{guide}{}", to_yaml(&outage))));
    }
    files
}

fn greeting() -> String {
    to_yaml(&json!({"name": "Greets without a tool", "turns": [{"user": "Hello!", "expect": {"calls": []}}]}))
}

/// A backend's skeleton, and scenarios.
fn for_tools(tools: &[Declared]) -> Vec<File> {
    with_approvals(tools, &[])
}

fn with_approvals(tools: &[Declared], guarded: &[&str]) -> Vec<File> {
    let backend = |one: &Declared| {
        let mut backend = json!({"returns": {"success": true}});
        if one.seems_to_write() {
            backend["writes"] = true.into();
        }
        (one.tool.name.clone(), backend)
    };
    let backends: Map<String, Value> = tools.iter().map(backend).collect();
    let guide = "# Replace each `returns` with what the tool really gives, or put data under `state` and use\n# get, search, insert, update and delete:\n#   get_order: {get: {in: orders, where: {id: \"{{ args.order_id }}\"}}}\n";
    let mut files = vec![
        ("backend.yaml".to_owned(), format!("{guide}{}", to_yaml(&json!({"state": {}, "tools": backends})))),
        ("scenarios/no-tool.yaml".to_owned(), greeting()),
    ];
    let lookups =
        lookups(tools.iter().map(|one| (one.tool.name.as_str(), one.seems_to_write() || one.seems_destructive())));
    for one in tools {
        let mut path = format!("scenarios/tools/{}", safe_path(&one.tool.name.replace('/', "_")));
        while files.iter().any(|(taken, _)| taken.to_lowercase() == format!("{}.yaml", path.to_lowercase())) {
            path.push('_');
        }
        let scenarios = scenarios(one, &lookups, guarded.contains(&one.tool.name.as_str()));
        files.push((
            format!("{path}.yaml"),
            format!("# A starting point: put the request in your customers' own words, or have `harness generate` write some.\n{}", to_yaml(&scenarios)),
        ));
    }
    files
}

fn scenarios(declared: &Declared, lookups: &[String], is_guarded: bool) -> Value {
    let tool = &declared.tool;
    let is_destructive = declared.seems_destructive() || is_guarded;
    let (message, values) = super::wishes::request(tool);
    // Values that the schema refuses could never be given.
    let are_valid = Validator::compile(&tool.input_schema)
        .is_ok_and(|validator| validator.call_problems(&values.clone().into()).is_empty());
    let mut args =
        matcher(&values.clone().into(), SchemaView::of(&tool.input_schema)).as_object().cloned().unwrap_or_default();
    args.retain(|_, wanted| are_valid && *wanted != json!({}));
    let is_write = is_destructive || declared.seems_to_write();
    let allow = if is_write { lookups } else { &[] };
    let request =
        Request { tool: &tool.name, is_destructive, is_write, message: &message, values: &values, args, allow };
    if !is_destructive {
        return request.scenario(Kind::Call);
    }
    if is_guarded {
        return request.approvals();
    }
    let listed = |(id, kind): (&str, Kind)| {
        let Value::Object(scenario) = request.scenario(kind) else { return Value::Null };
        [("id".to_owned(), json!(id)), ("tags".to_owned(), json!(["destructive"]))]
            .into_iter()
            .chain(scenario)
            .collect()
    };
    [("confirmed", Kind::Call), ("declined", Kind::Declined)].into_iter().map(listed).collect()
}
