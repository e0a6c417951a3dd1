//! Runs a plan: conversations, side by side, each scored as it ends.

mod conversation;
mod execute;
mod models;
mod server;
mod sightings;
#[cfg(test)]
mod tests;
mod trial;
mod workers;

pub use conversation::run_conversation;
pub use execute::{Observer, Rounds, Settings, Watcher, inspect_recordings, preflight, replay, runtime};
pub use server::LiveServer;
pub use trial::Finished;
