//! The adapters for Python and Node, with their real frameworks, against a scripted model.
//!
//! They run only where `HARNESS_FRAMEWORKS` is set, with the examples' packages installed. `.ci/run` does both.

mod node;
mod python;
#[path = "../support/mod.rs"]
mod support;
mod table;

use libtest_mimic::{Arguments, Trial};
use table::{CHECKS, Example};

const fn example(
    name: &'static str,
    file: &'static str,
    breaks_gate: (&'static str, &'static str),
    has_desk: bool,
) -> Example {
    Example { name, file, breaks_gate, has_desk }
}

const EXAMPLES: [Example; 7] = [
    example("langgraph", "agent.py", (r#"HumanInTheLoopMiddleware({"delete_order": True}),"#, ""), false),
    example("openai-agents", "agent.py", ("needs_approval=True", ""), true),
    example("pydantic-ai", "agent.py", ("requires_approval=True", ""), false),
    example("adk", "agent.py", ("require_confirmation=True", "require_confirmation=False"), true),
    example("strands", "agent.py", ("interventions=[gate]", "interventions=[]"), false),
    example("vercel-ai", "agent.mjs", ("needsApproval: true,", ""), false),
    example("openai-agents-js", "agent.mjs", ("needsApproval: true,", ""), true),
];

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    let test = || {
        test();
        Ok(())
    };
    Trial::test(name, test).with_ignored_flag(std::env::var_os("HARNESS_FRAMEWORKS").is_none())
}

fn main() {
    let of_example = |example: Example| {
        let checks = CHECKS.into_iter().filter(move |(name, _)| example.has_desk || *name != "hand_off");
        checks.map(move |(name, check)| trial(format!("{}::{name}", example.name), move || check(example)))
    };
    let others = python::TESTS.iter().chain(node::TESTS).map(|(name, test)| trial((*name).to_owned(), *test));
    libtest_mimic::run(&Arguments::from_args(), EXAMPLES.into_iter().flat_map(of_example).chain(others).collect())
        .exit();
}
