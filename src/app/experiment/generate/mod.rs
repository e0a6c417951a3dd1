//! More scenarios. The writer supplies only a customer's words and values; the checks around them are built here.

mod drafts;
mod gaps;
mod paraphrase;
mod wording;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::{Halt, Lab};
use crate::app::audit::{self, Worth};
use crate::base::input::{FORMAT_VERSION, Problems};
use crate::base::support::json::fingerprint;
use crate::base::tools::Tool;
use crate::engine::plan::{Planner, Selection, VariantSpec};
use crate::engine::suite::{Scenario, Suite};

pub const TAG: &str = "generated";

pub struct Options {
    /// The output folder, which must exist.
    pub out: PathBuf,
    pub tools: Vec<String>,
    pub count: usize,
    /// Write this many other wordings of each scenario, instead of new scenarios.
    pub paraphrase: Option<usize>,
}

#[derive(Serialize)]
pub struct Generation {
    pub version: u32,
    pub kept: Vec<Kept>,
    /// How many drafts were dropped for each reason.
    pub dropped: BTreeMap<Reason, usize>,
    pub drafts_dropped: Vec<Dropped>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Kept {
    /// Below `--out`.
    pub file: String,
    pub message: String,
    #[serde(skip)]
    pub scenario: Value,
}

#[derive(Serialize)]
pub struct Dropped {
    pub message: String,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    #[strum(to_string = "unreadable")]
    Unreadable,
    #[strum(to_string = "only restates the tool's name")]
    RestatesName,
    #[strum(to_string = "near copy")]
    NearCopy,
    #[strum(to_string = "changes an id, a number or consent")]
    ChangesMeaning,
    #[strum(to_string = "asks for something else")]
    OtherTool,
    #[strum(to_string = "fails `check`")]
    Invalid,
    #[strum(to_string = "impossible")]
    Impossible,
    #[strum(to_string = "vacuous")]
    Vacuous,
}

/// Takes drafts, and keeps those that are worth running.
struct Sieve<'a> {
    suite: &'a Suite,
    spec: &'a VariantSpec,
    selection: Selection,
    out: &'a Path,
    /// The tools that the user's own agent was seen to offer. Empty for the built-in agent.
    observed: Vec<Tool>,
    known: wording::Known,
    generation: Generation,
}

struct Draft {
    /// The start of its file's name.
    stem: String,
    message: String,
    scenario: Value,
    /// Its calls are meant to find what they ask for.
    must_succeed: bool,
}

impl Draft {
    fn file(&self) -> String {
        let stem = crate::base::support::files::safe_path(&self.stem.replace('/', "-"));
        format!("{stem}-{}.yaml", &fingerprint(&self.scenario)[..6])
    }
}

impl Sieve<'_> {
    fn reject(&mut self, message: &str, reason: Reason) {
        *self.generation.dropped.entry(reason).or_default() += 1;
        self.generation.drafts_dropped.push(Dropped { message: message.to_owned(), reason });
    }

    /// Says whether it was kept.
    async fn offer(&mut self, draft: Draft) -> bool {
        if let Some(reason) = self.flaw(&draft).await {
            self.reject(&draft.message, reason);
            return false;
        }
        self.known.add(&draft.message);
        self.generation.kept.push(Kept { file: draft.file(), message: draft.message, scenario: draft.scenario });
        true
    }

    async fn flaw(&self, draft: &Draft) -> Option<Reason> {
        if self.known.has_near(&draft.message) {
            return Some(Reason::NearCopy);
        }
        let mut problems = Problems::default();
        let scenario = match Scenario::made(&draft.scenario, "draft", &self.out.join(draft.file()), &mut problems) {
            Some(scenario) if problems.is_empty() => scenario,
            _ => return Some(Reason::Invalid),
        };
        let suite = self.suite.with_only(scenario);
        let mut spec = self.spec.clone();
        if let Some(file) = &mut spec.file {
            file.scenarios = Default::default();
            file.tags = Default::default();
        }
        let plan = Planner::new(&suite, &self.selection).plan(&[spec]).ok();
        let Some((_, case)) = plan.as_ref().and_then(|plan| plan.cases().next()) else { return Some(Reason::Invalid) };
        match audit::worth(case.also_serving(&self.observed), draft.must_succeed).await {
            Worth::Impossible => Some(Reason::Impossible),
            Worth::Vacuous => Some(Reason::Vacuous),
            Worth::Sound => None,
        }
    }
}

/// Scenarios generated into `--out` earlier are ignored, so that the same command gives the same files.
pub async fn generate(
    lab: &mut Lab<'_>,
    suite: &Suite,
    spec: &VariantSpec,
    selection: &Selection,
    options: &Options,
) -> Result<Generation, Halt> {
    let is_earlier_output = |case: &crate::engine::plan::Case| {
        case.scenario.at.file().starts_with(&options.out) && case.scenario.file.tags.iter().any(|tag| tag == TAG)
    };
    let sources: Vec<usize> =
        lab.cases().enumerate().filter(|(_, case)| !is_earlier_output(case)).map(|(position, _)| position).collect();
    let (prompts, _) = lab.prompts(&if sources.is_empty() { vec![0] } else { sources.clone() }).await?;
    let targets = super::targets::Targets::of(&prompts, &options.tools)?;
    let mut sieve = Sieve {
        suite,
        spec,
        selection: Selection { filters: Vec::new(), tags: Vec::new(), ..selection.clone() },
        out: &options.out,
        observed: if lab.plan.has_own_agent() { targets.tools.values().cloned().collect() } else { Vec::new() },
        known: wording::Known::default(),
        generation: Generation {
            version: FORMAT_VERSION,
            kept: Vec::new(),
            dropped: BTreeMap::new(),
            drafts_dropped: Vec::new(),
            notes: Vec::new(),
        },
    };
    for message in sources.iter().filter_map(|source| lab.subjects[*source].messages.first()) {
        sieve.known.add(message);
    }
    match options.paraphrase {
        Some(wordings) => paraphrase::all(lab, &mut sieve, &sources, wordings).await?,
        None => gaps::fill(lab, &mut sieve, &sources, &targets, options).await?,
    }
    Ok(sieve.generation)
}
