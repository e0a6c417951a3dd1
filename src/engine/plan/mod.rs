//! From a suite, a selection and variants to the cases that will run, or to everything that is wrong with them.

mod case;
mod cautions;
mod config;
mod dead_checks;
mod layers;
mod listing;
mod names;
mod offer;
mod ollama;
mod own_agent;
mod own_tools;
mod planned;
mod planner;
mod review;
mod roles;
mod rules;
mod select;
mod toolbox;
mod validate;
mod vars;

pub use case::{Case, CaseConfig, Variant};
pub use listing::{ToolSource, list_live};
pub use ollama::unseen_details;
pub use own_agent::AgentConfig;
pub use planned::Plan;
pub use planner::{Planner, base_config, base_config_at, load};
pub use review::review;
pub use select::{Selection, VariantSpec, filter_picks, variants};
