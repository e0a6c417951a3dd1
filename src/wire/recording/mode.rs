//! Whether replies come from recordings or from the model.

use crate::base::support::environment::Environment;

/// Where the model's replies come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Replay what fits, ask the model for the rest, and record it.
    Auto,
    /// Never open a connection or write a recording.
    Replay,
    /// Ask the model for everything, and replace the selected scenarios' recordings.
    Record,
    /// Ask the model for everything, and leave the recordings alone.
    Live,
}

impl Mode {
    pub(crate) fn usual_in(environment: &Environment) -> Self {
        if environment.is_ci() { Self::Replay } else { Self::Auto }
    }

    pub(crate) fn records(self) -> bool {
        matches!(self, Self::Auto | Self::Record)
    }
}

impl Default for Mode {
    /// `Replay` when the environment variable `CI` is set, and otherwise `Auto`.
    fn default() -> Self {
        Self::usual_in(&Environment::read())
    }
}
