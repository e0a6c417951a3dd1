//! From a suite, a selection and variants to the cases that will run, or to everything that is wrong with them.

mod cautions;
mod config;
mod dead_checks;
mod listing;
mod names;
mod offer;
mod ollama;
mod own_agent;
mod planner;
mod review;
mod roles;
mod select;
mod validate;
mod vars;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub use config::CaseConfig;
use indexmap::IndexMap;
pub use listing::{ToolSource, list_live};
pub use ollama::unseen_details;
pub use own_agent::AgentConfig;
pub use planner::{Planner, base_config, base_config_at};
pub use review::review;
pub use select::{VariantSpec, variants};

use crate::base::input::{At, Problem, Problems};
use crate::base::support::files::shown;
use crate::base::tools::Tool;
use crate::engine::backend::{Backend, Native};
use crate::engine::session::ToolSession;
use crate::engine::suite::{Listed, Scenario, Suite};
use crate::evaluate::results::{Baseline, Shard, Thresholds};
use crate::evaluate::transcript::Transcript;

/// Reads the selection's suite, and plans the variants that it names.
pub fn load(selection: &Selection) -> Result<Plan, Problems> {
    let mut suite = Suite::read(&selection.paths, !selection.native.is_empty())?;
    let variants = select::variants(&mut suite, selection);
    let plan = Planner::new(&suite, selection).plan(&variants)?;
    Ok(Plan { files: suite.files, ..plan })
}

/// Which part of a suite to run, and what the caller overrides.
#[derive(Clone, Default)]
pub struct Selection {
    pub paths: Vec<PathBuf>,
    pub variants: Vec<String>,
    pub all_variants: bool,
    pub filters: Vec<String>,
    pub tags: Vec<String>,
    pub shard: Option<Shard>,
    pub trials: Option<u32>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// The port of fixed endpoints for the suite's agent.
    pub listen: Option<u16>,
    /// Tools that a Rust caller supplies. They replace the suite's tools of the same name.
    pub native: Vec<(Tool, Native)>,
    pub tool_source: ToolSource,
}

#[derive(Clone)]
pub struct Plan {
    pub suite_file: PathBuf,
    pub recordings: PathBuf,
    /// For an experiment, which records apart: the suite's own recordings, which it only reads.
    pub borrows_from: Option<PathBuf>,
    baseline: Option<PathBuf>,
    /// No path, filter, tag or shard narrows it.
    pub is_whole: bool,
    pub shard: Option<Shard>,
    pub listen: Option<u16>,
    pub variants: Vec<Variant>,
    /// Of everything selected, before sharding.
    pub fingerprint: String,
    /// Lint rules to leave out, and where the suite says so.
    pub silence: Vec<(String, At)>,
    /// Things that the user should know and that are not errors.
    pub notes: Vec<String>,
    /// Every file under the paths, and what became of it.
    pub files: Vec<Listed>,
    /// `--model` has replaced the models that the variants were to compare.
    pub same_model: Option<Problem>,
    pub judges: Vec<crate::evaluate::results::JudgeUsed>,
    unsaved_listings: Vec<(PathBuf, String)>,
}

#[derive(Clone)]
pub struct Variant {
    pub name: String,
    pub trials: u32,
    pub thresholds: Thresholds,
    pub cases: Vec<Case>,
    /// The suite's variants whose prompt is not this one's, so that their recordings are of no use to it.
    pub unlike: Arc<HashSet<String>>,
}

/// A scenario under a variant.
#[derive(Clone)]
pub struct Case {
    pub scenario: Arc<Scenario>,
    pub config: Arc<CaseConfig>,
    /// The config's backend with the scenario's own state and tools.
    pub backend: Arc<Backend>,
    /// The numbers of its trials, where a round runs only some of them.
    pub only_trials: Option<Range<u32>>,
}

impl Variant {
    pub fn trials_of(&self, case: &Case) -> Range<u32> {
        case.only_trials.clone().unwrap_or(1..self.trials + 1)
    }
}

impl Case {
    pub fn session(&self, variant: &str, trial: u32) -> ToolSession {
        let Self { scenario, config, backend, .. } = self;
        let transcript = Transcript {
            scenario: scenario.id.clone(),
            variant: variant.to_owned(),
            trial,
            name: scenario.file.name.clone(),
            tags: scenario.file.tags.to_vec(),
            group: scenario.file.group.clone(),
            history: scenario.file.history.clone(),
            file: shown(scenario.at.file()),
            setup_id: config.setup_id.clone(),
            setup: config.setup.clone(),
            ..Transcript::default()
        };
        ToolSession::new(transcript, config.tools.clone(), backend.clone(), &scenario.file.faults)
    }
}

impl Plan {
    /// Keeps what its MCP servers listed beside the recordings.
    pub fn save_listings(&self) -> std::io::Result<()> {
        self.unsaved_listings.iter().try_for_each(|(path, text)| crate::base::support::files::write(path, text))
    }
    /// From now on it records in a folder of its own, and only reads the suite's recordings.
    pub fn record_apart(&mut self, kind: &str) {
        let apart = self.recordings.join(format!("_{kind}"));
        self.borrows_from = Some(std::mem::replace(&mut self.recordings, apart));
    }

    /// One round of it.
    pub fn with_variants(&self, variants: Vec<Variant>) -> Self {
        Self { variants, ..self.clone() }
    }

    /// Nothing while the file does not exist, so that the first run can be made and accepted.
    pub fn read_baseline(&self) -> Result<Option<Baseline>, Problem> {
        self.baseline.as_deref().filter(|path| path.exists()).map(Baseline::read).transpose()
    }

    /// Scenarios that the baseline has and the suite no longer does. Only a run of the whole suite can tell.
    pub fn missing_from<'a>(&self, baseline: &'a Baseline) -> BTreeSet<&'a String> {
        let missing = |variant: &Variant| {
            let ids: HashSet<&String> = variant.cases.iter().map(|case| &case.scenario.id).collect();
            let records = baseline.variants.get(&variant.name).into_iter().flatten();
            records.map(|(id, _)| id).filter(|id| !ids.contains(id)).collect::<Vec<_>>()
        };
        self.variants.iter().filter(|_| self.is_whole).flat_map(missing).collect()
    }

    pub fn has_own_agent(&self) -> bool {
        self.cases().any(|(_, case)| case.config.agent.is_some())
    }

    pub fn trial_count(&self) -> usize {
        self.cases().map(|(variant, case)| variant.trials_of(case).len()).sum()
    }

    pub fn cases(&self) -> impl Iterator<Item = (&Variant, &Case)> {
        self.variants.iter().flat_map(|variant| variant.cases.iter().map(move |case| (variant, case)))
    }

    /// The ids of the prompts that only one variant shows to its model.
    pub fn unshared_prompts(&self) -> HashSet<String> {
        let mut shown_by: HashMap<&String, HashSet<&String>> = HashMap::new();
        for (variant, case) in self.cases() {
            shown_by.entry(&case.config.prompt.id).or_default().insert(&variant.name);
        }
        shown_by.into_iter().filter(|(_, variants)| variants.len() == 1).map(|(id, _)| id.clone()).collect()
    }

    pub fn thresholds(&self) -> IndexMap<String, Thresholds> {
        self.variants.iter().map(|variant| (variant.name.clone(), variant.thresholds)).collect()
    }
}

/// Whether a `--filter` picks this id: as a glob, as the id itself, or as a folder above it.
pub fn filter_picks(filter: &str, id: &str) -> bool {
    crate::base::support::text::glob_matches(filter, id)
        || id.strip_prefix(filter.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'))
}
