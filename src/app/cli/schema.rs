//! `harness schema`.

use super::{Exit, Outcome, output};
use crate::app::scaffold::schemas;
use crate::evaluate::results::{Baseline, Results};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  harness schema scenario > .schemas/scenario.json")]
pub struct Arguments {
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Suite,
    Scenario,
    Backend,
    Results,
    Baseline,
}

pub fn schema(arguments: &Arguments) -> Outcome {
    output::print_json(&match arguments.kind {
        Kind::Suite => schemas::suite(),
        Kind::Scenario => schemas::scenario(),
        Kind::Backend => schemas::backend(),
        Kind::Results => schemars::schema_for!(Results).to_value(),
        Kind::Baseline => schemars::schema_for!(Baseline).to_value(),
    })?;
    Ok(Exit::Passed)
}
