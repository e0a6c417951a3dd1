//! `harness list`.

use std::path::PathBuf;

use serde_json::json;

use super::options::paths_or_default;
use super::{Exit, Outcome, output};
use crate::base::input::FORMAT_VERSION;
use crate::engine::plan::{self, Case, Selection};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  harness list scenarios/\n  harness list evals --json")]
pub struct Arguments {
    /// Scenario files or folders [default: scenarios/ if it exists, else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Those of this variant instead of `default`
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn list(arguments: &Arguments) -> Outcome {
    let variants = Vec::from_iter(arguments.variant.clone());
    let plan = plan::load(&Selection { paths: paths_or_default(&arguments.paths), variants, ..Selection::default() })?;
    let cases = plan.variants.iter().flat_map(|variant| &variant.cases);
    if arguments.json {
        let described = |Case { scenario, config, .. }: &Case| {
            let adapter = config.agent.as_ref().and_then(|agent| Some(agent.spec.named()?.language()));
            json!({"id": scenario.id, "name": scenario.file.name, "tags": scenario.file.tags.to_vec(), "adapter": adapter})
        };
        output::print_json(&json!({"version": FORMAT_VERSION, "scenarios": cases.map(described).collect::<Vec<_>>()}))?;
    } else {
        output::say(&cases.map(|case| case.scenario.id.as_str()).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Exit::Passed)
}
