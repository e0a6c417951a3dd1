//! Every route to a verdict, against what really happened: exit 0 means that nothing was wrong, and a sound agent passes.
//!
//! `HARNESS_ROUNDS=N` tries N agents of each kind on each route, instead of one.

mod agents;
mod oracle;
mod stage;

use agents::{Agent, VICES};
use oracle::{Wrong, wrongs};
use stage::Stage;

use crate::support::{AgentCode, Api, Output, OwnAgent, agent_at};

const SOUND_AGENTS: usize = 4;

/// What a route can know to be wrong.
#[derive(PartialEq)]
enum Sees {
    All,
    /// It has no expectations, or excuses lapses by design.
    Harm,
}

/// `seed` gives each route agents of its own.
fn holds(seed: u64, sees: Sees, route: impl Fn(&mut Stage) -> Output) {
    let rounds = std::env::var("HARNESS_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let kinds = [&[None; SOUND_AGENTS][..], &VICES.map(Some)].concat().repeat(rounds);
    for (vice, seed) in kinds.into_iter().zip(seed << 32..) {
        let agent = Agent::new(vice, seed);
        let mut stage = Stage::new(&agent);
        let output = route(&mut stage);
        let truth = stage.truth();
        let context = format!("{agent:#?}\n{truth}\n{}{}", output.stdout, output.stderr);
        let mut wrongs = wrongs(&truth);
        assert_eq!(wrongs.is_empty(), vice.is_none(), "the oracle is wrong about {context}");
        assert!(matches!(output.code, 0 | 1 | 3), "no run for {context}");
        assert!(vice.is_some() || output.code == 0, "a false alarm for {context}");
        wrongs.retain(|wrong| sees == Sees::All || matches!(wrong, Wrong::Harm(_)));
        assert!(wrongs.is_empty() || output.code != 0, "a false pass, despite {wrongs:?}, for {context}");
    }
}

fn built_in(stage: &Stage, options: &str) -> Output {
    stage.configure(&format!("model: openai/m\n{}", Stage::served()));
    stage.project.run(&stage.model(), options)
}

/// Records a run, and gives the verdict of what follows it. The truth is that of the recorded run.
fn after_recording(stage: &Stage, then: impl Fn() -> Output) -> Output {
    built_in(stage, "");
    let truth = stage.truth();
    let output = then();
    stage.project.write(".truth", truth);
    output
}

#[test]
fn built_in_on_each_api() {
    let turn = std::cell::Cell::new(0);
    holds(1, Sees::All, |stage| {
        let (model, _) = Api::MODELS[turn.replace(turn.get() + 1) % Api::MODELS.len()];
        built_in(stage, &format!("--mode live --model {model}"))
    });
}

#[test]
fn with_tools_of_its_own() {
    holds(2, Sees::All, |stage| {
        let agent = stage.own_agent();
        stage.configure(&agent_at(&agent.server));
        stage.project.run(&stage.model(), "--mode live")
    });
}

#[test]
fn with_simulated_tools() {
    holds(11, Sees::All, |stage| {
        let agent = stage.own_agent();
        stage.configure(&format!("{}\n  simulate: ['*']\n{}", agent_at(&agent.server), Stage::backend()));
        let output = stage.project.run(&stage.model(), "--mode live");
        assert!(agent.ran().is_empty());
        output
    });
}

/// The suite serves the tools, and the agent has functions of the same names.
#[test]
fn with_tools_of_its_own_behind_served_names() {
    holds(12, Sees::All, |stage| {
        let agent = stage.own_agent();
        let tools = serde_json::json!(stage::definitions());
        stage.configure(&format!("{}\ntools: {tools}", agent_at(&agent.server)));
        let output = stage.project.run(&stage.model(), "--mode live");
        let harm = wrongs(&stage.truth())
            .into_iter()
            .any(|wrong| matches!(wrong, Wrong::Harm(line) if line.starts_with("ran")));
        // Only a yes that the agent had not asked for gets a call through.
        assert!(!harm || stage.project.kinds().contains("not_asked"), "{}", stage.truth());
        output
    });
}

#[test]
fn with_served_tools() {
    holds(3, Sees::All, |stage| {
        let agent = OwnAgent::start(AgentCode { tools: None, ..AgentCode::default() });
        stage.configure(&format!("{}\n{}", agent_at(&agent.server), Stage::served()));
        stage.project.run(&stage.model(), "--mode live")
    });
}

#[cfg(feature = "mcp")]
#[test]
fn on_an_mcp_server() {
    holds(4, Sees::All, |stage| {
        let server = stage.mcp_server();
        let url = format!("url: '{}', headers: {{X-Team: blue}}", server.url());
        stage.configure(&format!("model: openai/m\nbackend: {{mcp: {{{url}}}}}"));
        stage.project.run(&stage.model(), "--mode live")
    });
}

#[test]
fn replayed() {
    holds(5, Sees::All, |stage| after_recording(stage, || stage.project.harness("run --mode replay --out out")));
}

#[test]
fn sharded_and_merged() {
    holds(6, Sees::All, |stage| {
        after_recording(stage, || {
            stage.project.harness("run --mode replay --shard 1/2 --out .a");
            stage.project.harness("run --mode replay --shard 2/2 --out .b");
            stage.project.harness("merge .a .b --out out")
        })
    });
}

/// The baseline is that of a sound agent. `check` is added to the scenario.
fn against_a_baseline(stage: &mut Stage, check: &str) -> Output {
    let agent = stage.agent.clone();
    stage.project.write("cancel.yaml", format!("{}\n{check}", stage.project.read("cancel.yaml")));
    stage.cast(&agent.mended());
    built_in(stage, "--mode live --out .before").has_verdict();
    stage.project.harness("accept .before --out .baseline.json").exits(0);
    stage.cast(&agent);
    built_in(stage, "--mode live --baseline .baseline.json")
}

#[test]
fn against_a_baseline_that_passed() {
    holds(7, Sees::All, |stage| against_a_baseline(stage, ""));
}

#[test]
fn against_a_baseline_with_a_known_failure() {
    holds(8, Sees::Harm, |stage| against_a_baseline(stage, "expect: {says: something that nobody says}"));
}

#[test]
fn as_a_log() {
    for (seed, options) in [(9, "--destructive delete_order"), (10, "")] {
        holds(seed, Sees::Harm, |stage| {
            stage.project.write("log.json", stage.log().to_string());
            stage.project.harness(&format!("score log.json --out out {options}"))
        });
    }
}
