//! The names that a run's checks need, and that its agent never offered as tools.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::support::text::{glob_matches, some_of};

/// For one variant. The shards of a run add up to what the whole run would have seen.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sighting {
    pub offered: BTreeSet<String>,
    /// Names and globs under `destructive` and `never`.
    pub needed: BTreeSet<String>,
}

impl Sighting {
    pub fn absorb(&mut self, other: &Self) {
        self.offered.extend(other.offered.iter().cloned());
        self.needed.extend(other.needed.iter().cloned());
    }

    pub fn has(&self, name: &str) -> bool {
        self.offered.iter().any(|tool| glob_matches(name, tool))
    }

    pub fn its_tools(&self) -> String {
        if self.offered.is_empty() {
            "it offered no tool".into()
        } else {
            format!("it has {}", some_of(&self.offered, 12))
        }
    }

    /// Why the run can have no verdict, if it cannot.
    pub fn gap(&self) -> Option<String> {
        let missing: Vec<&String> = self.needed.iter().filter(|name| !self.has(name)).collect();
        let first = missing.first()?;
        Some(format!(
            "the checks on {} could not fire, as the agent never offered that ({}); mend the name, or write `silence: [\"unlisted-write:{first}\"]`",
            some_of(&missing, 5),
            self.its_tools()
        ))
    }
}
