//! The cases that a run will play, with what the run needs to know beside them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use indexmap::IndexMap;

use super::case::{Case, Variant};
use crate::base::input::{At, Problem};
use crate::engine::suite::Listed;
use crate::evaluate::results::{Baseline, Shard, Thresholds};

#[derive(Clone)]
pub struct Plan {
    pub suite_file: PathBuf,
    /// Matches the absolute path of its folder.
    pub folder_pattern: Option<regex::Regex>,
    pub recordings: PathBuf,
    /// For an experiment, which records apart: the suite's own recordings, which it only reads.
    pub borrows_from: Option<PathBuf>,
    pub(super) baseline: Option<PathBuf>,
    /// Its cases are probes: they share replies with each other, and no real write runs.
    pub is_exploration: bool,
    /// No path, filter, tag or shard narrows it.
    pub is_whole: bool,
    pub shard: Option<Shard>,
    pub listen: Option<u16>,
    pub variants: Vec<Variant>,
    /// Of all the suite's variants, whether they run or not.
    pub variant_names: Vec<String>,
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
    pub(super) unsaved_listings: Vec<(PathBuf, String)>,
}

pub(super) fn folder_pattern(suite_file: &std::path::Path) -> Option<regex::Regex> {
    let folder = crate::base::support::files::folder_of(suite_file).canonicalize().ok()?;
    let path = folder.to_str().filter(|_| folder.parent().is_some())?;
    // `/app` is in neither `/apple` nor `/my/app`.
    regex::Regex::new(&format!(r"(?-u:\B){}(?-u:\b)", regex::escape(path))).ok()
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

    /// From now on it neither reads nor writes the suite's recordings.
    pub fn record_only_in(&mut self, folder: &std::path::Path) {
        self.recordings = folder.to_owned();
        self.borrows_from = None;
        self.unsaved_listings.clear();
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
        if self.is_whole { self.variants.iter().flat_map(missing).collect() } else { BTreeSet::new() }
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
        for (variant, case) in self.cases().filter(|_| !self.is_exploration) {
            shown_by.entry(&case.config.prompt.id).or_default().insert(&variant.name);
        }
        shown_by.into_iter().filter(|(_, variants)| variants.len() == 1).map(|(id, _)| id.clone()).collect()
    }

    pub fn thresholds(&self) -> IndexMap<String, Thresholds> {
        self.variants.iter().map(|variant| (variant.name.clone(), variant.thresholds)).collect()
    }
}
