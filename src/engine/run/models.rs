//! Where a run's replies come from.

use crate::base::support::environment::Environment;
use crate::engine::agent::Surroundings;
use crate::wire::client::Client;
use crate::wire::recording::Recorder;

pub struct Models {
    pub client: Client,
    pub recorder: Recorder,
    pub environment: Environment,
    /// Without this, an MCP server's results come from the recordings alone.
    pub runs_real_tools: bool,
    /// Real tools run only if they are known to read.
    pub spares_writes: bool,
    /// If the plan has an agent of the user's own.
    pub surroundings: Option<Surroundings>,
}
