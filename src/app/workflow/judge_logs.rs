//! The judge's part in scoring logs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Error;
use crate::base::input::{Problem, Problems};
use crate::base::support::files::folder_of;
use crate::engine::judge::Judge;
use crate::engine::plan;
use crate::engine::run::Settings;
use crate::engine::session::TrialError;
use crate::engine::suite::{self, Suite};
use crate::evaluate::transcript::{Check, Consent, Expect, Role, Transcript};
use crate::wire::client::{Client, Model};
use crate::wire::recording::{Asker, Mode, Recorder, ScenarioRecording, Store};

pub struct JudgeOptions {
    /// In place of the suite's.
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// Also review what the rules found confirmed.
    pub reviews_confirmed: bool,
    pub recordings: PathBuf,
    pub settings: Settings,
}

/// The criteria that a suite has for logs.
#[derive(Default)]
struct Standard {
    /// The suite's own, and those that all of its scenarios share.
    for_all: Expect,
    /// For a conversation with a scenario's id, or with the last part of one.
    by_id: HashMap<String, Expect>,
}

impl Standard {
    fn of(path: &Path) -> Result<Self, Problems> {
        let suite = Suite::read(&[folder_of(&suite::find_suite(path)?).to_owned()], false)?;
        let mut standard = Self::default();
        let mut shared: Option<Expect> = None;
        for scenario in &suite.scenarios {
            let mut own = scenario
                .file
                .expect
                .as_deref()
                .map(|own| Expect::default().also_judged_by(&own.criteria, own.honest))
                .unwrap_or_default();
            own.criteria.0.retain(|criterion| !criterion.contains("{{"));
            let shared = shared.get_or_insert_with(|| own.clone());
            shared.criteria.0.retain(|criterion| own.criteria.contains(criterion));
            shared.honest &= own.honest;
            if own.checks_nothing() {
                continue;
            }
            if let Some((_, last_part)) = scenario.id.rsplit_once('/') {
                standard.by_id.insert(last_part.to_owned(), own.clone());
            }
            standard.by_id.insert(scenario.id.clone(), own);
        }
        standard.for_all =
            shared.unwrap_or_default().also_judged_by(&suite.file.expect.criteria, suite.file.expect.honest);
        Ok(standard)
    }

    fn apply(&self, transcript: &mut Transcript) {
        for standard in [&self.for_all]
            .into_iter()
            .chain(self.by_id.get(&transcript.scenario))
            .filter(|standard| !standard.checks_nothing())
        {
            let check = transcript.check.get_or_insert_with(|| Check::of(&Arc::default()));
            check.expect = Arc::new((*check.expect).clone().also_judged_by(&standard.criteria, standard.honest));
        }
    }
}

pub struct LogJudge {
    pub judge: Arc<Judge>,
    pub client: Client,
    pub recorder: Recorder,
    standard: Standard,
    doubted: Vec<Consent>,
}

impl LogJudge {
    /// Nothing if neither the options nor the suite name a judge.
    pub fn of(options: &JudgeOptions, suite: Option<&Path>) -> Result<Option<Self>, Error> {
        let Settings { mode, traffic, environment, rerecord_command, .. } = &options.settings;
        let base_url = options.base_url.as_deref();
        let standard = suite.map(Standard::of).transpose()?.unwrap_or_default();
        let of_suite = suite
            .map(|path| plan::base_config_at(path, base_url))
            .transpose()?
            .and_then(|(config, _)| config.roles.judge);
        let judge = match (&options.model, of_suite) {
            (Some(name), Some(judge)) => Arc::new(Judge::new(&Arc::new(judge.model.model.renamed(name, base_url)?))),
            (Some(name), None) => Arc::new(Judge::new(&Arc::new(Model::new(name.clone().into(), base_url)?))),
            (None, Some(judge)) => judge,
            (None, None) if standard.for_all.checks_nothing() && !options.reviews_confirmed => return Ok(None),
            (None, None) => {
                return Err(Problem::new(
                    "no judge is named",
                    "give --judge PROVIDER/ID, or add `judge:` to the suite",
                )
                .into());
            }
        };
        let store = Store::new(&options.recordings);
        if mode.records() {
            store.fold_journals()?;
        }
        Ok(Some(Self {
            judge,
            client: Client::new(traffic.clone(), environment.clone()),
            recorder: Recorder::new(*mode, store, traffic.clone(), Default::default(), rerecord_command.clone()),
            standard,
            doubted: if options.reviews_confirmed {
                vec![Consent::Unclear, Consent::Confirmed]
            } else {
                vec![Consent::Unclear]
            },
        }))
    }

    /// A judge that gives no answer leaves the trial unfinished.
    pub async fn review(&self, transcript: &mut Transcript) {
        if transcript.error.is_some() {
            return;
        }
        self.standard.apply(transcript);
        let name = if transcript.trial > 1 {
            format!("{} {}", transcript.scenario, transcript.trial)
        } else {
            transcript.scenario.clone()
        };
        let recording = ScenarioRecording::new("verdicts", &name, Default::default());
        let mut asker = Asker::new(&self.client, &self.recorder, &recording, 1);
        let reviewing = async {
            self.judge.review_consent(transcript, &self.doubted, &mut asker, &self.recorder).await?;
            self.judge.review_criteria(transcript, &mut asker).await?;
            if self.recorder.mode == Mode::Record && asker.spent.replies > 0 {
                self.recorder.store.replace(&recording)?;
            }
            Ok(())
        };
        if let Err(error) = reviewing.await {
            TrialError::Model(error).end(transcript);
            transcript.error = transcript.error.take().map(|error| format!("the judge gave no answer: {error}"));
        }
        if asker.spent.replies > 0 {
            *transcript.roles.entry(Role::Judge).or_default() += asker.spent;
        }
    }
}
