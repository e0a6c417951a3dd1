//! A suite from its files to a verdict.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Error, conclude};
use crate::base::input::Problem;
use crate::base::support::text::some_of;
use crate::engine::plan::Plan;
use crate::engine::run::{self, Rounds, Settings, Watcher};
use crate::evaluate::results::{self, Baseline, Results, Run, Writer};
use crate::wire::recording::Used;

pub enum BaselineChoice {
    /// The one that the suite names, if it does.
    OfSuite,
    /// A run, or a baseline's file.
    Named(String),
    None,
}

/// A run that has yet to start.
pub struct Prepared {
    pub plan: Arc<Plan>,
    /// What the user should know first.
    pub cautions: Vec<String>,
    baseline: Option<Baseline>,
    is_until_sure: bool,
    rechecks: Option<u32>,
    /// Collects the keys of the recorded requests that the run makes.
    pub used: Option<Arc<Mutex<Used>>>,
}

pub fn prepare(plan: Plan, baseline: &BaselineChoice) -> Result<Prepared, Problem> {
    let baseline = match baseline {
        BaselineChoice::Named(name) if results::locate(name).is_err() && Path::new(name).is_file() => {
            Some(Baseline::read(name.as_ref())?)
        }
        BaselineChoice::Named(name) => Some(Baseline::of(&Run::open(name)?.results)),
        BaselineChoice::OfSuite => plan.read_baseline()?,
        BaselineChoice::None => None,
    };
    let mut cautions = plan.notes.clone();
    if let Some(missing) = baseline.as_ref().map(|baseline| plan.missing_from(baseline)).filter(|ids| !ids.is_empty()) {
        cautions.push(format!(
            "in the baseline, but not in this run: {}; if that is meant, remove those lines from the baseline",
            some_of(missing, 5)
        ));
    }
    Ok(Prepared { plan: Arc::new(plan), cautions, baseline, is_until_sure: false, rechecks: None, used: None })
}

impl Prepared {
    /// Runs only as many of the plan's trials as the comparison of its variants takes.
    pub fn until_sure(self) -> Result<Self, Problem> {
        super::until_sure::check(&self.plan)?;
        Ok(Self { is_until_sure: true, ..self })
    }
    /// Gives so many more trials to each scenario that would be a regression.
    pub fn rechecking(self, trials: u32) -> Result<Self, Problem> {
        if self.baseline.is_none() {
            let remedy = "run `harness accept` on a good run, and add `baseline: baseline.json` to the suite";
            return Err(Problem::new("--recheck needs a baseline, to know what a regression is", remedy));
        }
        Ok(Self { rechecks: Some(trials), ..self })
    }

    /// Without a folder, only recordings are written.
    pub async fn run(self, settings: &Settings, folder: Option<PathBuf>, watcher: Watcher) -> Result<Run, Error> {
        run::preflight(&self.plan, settings)?;
        let writer = Writer::create(folder.as_deref())?;
        let results = if self.is_until_sure {
            super::until_sure::execute(&self.plan, self.baseline.as_ref(), settings, writer, watcher).await?
        } else {
            let mut rounds = Rounds::new(writer);
            rounds.used = self.used;
            rounds.run(self.plan.clone(), settings, rounds.keeping(watcher.clone())).await?;
            if let Some((trials, baseline)) = self.rechecks.zip(self.baseline.as_ref()) {
                super::recheck::run(&self.plan, baseline, trials, &rounds, settings, watcher).await?;
            }
            rounds.finish(&self.plan, settings)?
        };
        Ok(conclude(Results { baseline: self.baseline, ..results }, folder)?)
    }
}
