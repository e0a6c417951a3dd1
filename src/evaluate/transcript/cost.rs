//! Tokens, requests and money.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::support::is_default;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    /// All input tokens, cached ones included.
    pub input: u64,
    pub output: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cache_read: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cache_read = self.cache_read.saturating_add(more.cache_read);
        self.cache_write = self.cache_write.saturating_add(more.cache_write);
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spend {
    pub replies: usize,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<f64>,
}

impl AddAssign for Spend {
    fn add_assign(&mut self, more: Self) {
        self.replies = self.replies.saturating_add(more.replies);
        self.usage += more.usage;
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|sum, cost| sum + cost);
    }
}

/// What the run really sent to a provider, retries included.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Paid {
    pub requests: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<f64>,
}

impl AddAssign for Paid {
    fn add_assign(&mut self, more: Self) {
        self.requests = self.requests.saturating_add(more.requests);
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|sum, cost| sum + cost);
    }
}
