//! Recorded replies: a file for each variant and scenario, and each prompt stored once.

mod asker;
mod entry;
mod file;
mod input;
mod journal;
mod miss;
mod mode;
mod prompts;
mod prune;
mod recorded;
mod recorder;
mod store;

pub use asker::{Asker, Question, RoleModel};
pub use entry::{Entry, ServedResult};
pub use file::{VERSION, listing_path};
pub use input::Input;
pub use mode::Mode;
pub use prune::{Pruned, Used, prune, recorded_trials};
pub use recorded::Recorded;
pub use recorder::{AskError, Lookup, RecordedResult, Recorder};
pub use store::{ScenarioRecording, Store, Unlike};
