//! The bench that real experiments run on: a suite, its models and their recordings.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use serde_json::Value;

use super::bench::{Arm, Bench, Commission, Halt, Outcome, Purpose, Subject};
use crate::base::input::{Problem, Problems};
use crate::base::support::json::{as_text, each_scalar};
use crate::base::support::lock;
use crate::engine::plan::{Case, Plan, Planner, Variant, VariantSpec};
use crate::engine::run::{self, Observer, Rounds, Settings};
use crate::engine::suite::Scenario;
use crate::evaluate::results::{Results, Writer};
use crate::evaluate::score::{Status, TrialResult, score};
use crate::evaluate::transcript::{Consent, Prompt, Role, Spend, Transcript};
use crate::wire::client::{Client, Model, ModelError};
use crate::wire::recording::{Asker, Mode, Question, Recorder, RoleModel, ScenarioRecording, Store};

/// Told how far an experiment has come.
pub trait Progress: Send + Sync {
    /// It will take at most this many trials and answers of the writer.
    fn expect(&self, most: usize);
    fn advance(&self);
}

pub struct Lab<'a> {
    planner: Planner<'a>,
    /// One for each variant of the plan. Edits are made to the first.
    specs: Vec<VariantSpec>,
    /// The plan for the unedited agent.
    pub plan: Plan,
    pub subjects: Vec<Subject>,
    pub writer: Option<Arc<Model>>,
    pub written: Spend,
    pub trials_run: usize,
    /// The most trials and answers that it can take, once that is known.
    pub most: Option<usize>,
    pub settings: &'a Settings,
    rounds: Rounds,
    progress: Arc<dyn Progress>,
}

/// A trial, whole.
pub struct Played {
    pub transcript: Transcript,
    pub result: TrialResult,
}

impl Played {
    /// Of its case, among those that were played together.
    pub fn position(&self) -> Option<usize> {
        self.transcript.name.parse().ok()
    }

    /// Makes it a trial of the scenario in `file`.
    pub fn rename(&mut self, id: &str, name: &str, file: &str) {
        let transcript = &mut self.transcript;
        transcript.scenario = id.to_owned();
        transcript.name = name.to_owned();
        transcript.file = file.to_owned();
        transcript.line = None;
        self.result = score(transcript);
    }
}

impl Subject {
    pub fn of(case: &Case) -> Self {
        let scenario = &case.scenario;
        let mut values = Vec::new();
        let calls = scenario.expects().flat_map(|expect| expect.expected_calls());
        for arguments in calls.filter_map(|call| call.args.as_ref()) {
            each_scalar(arguments, &mut |value| {
                if !value.is_boolean() {
                    values.push(as_text(value));
                }
            });
        }
        let said = scenario.file.turns.iter().flat_map(|turn| turn.messages()).map(|message| message.user.to_owned());
        let brief = scenario.file.customer.iter().flat_map(|brief| brief.knows.iter().chain([&brief.goal])).cloned();
        let earlier = scenario.file.history.iter().filter_map(|entry| entry.user.clone());
        Self {
            id: scenario.id.clone(),
            unit: scenario.file.group.clone().unwrap_or_else(|| scenario.id.clone()),
            tools: scenario
                .expected_tools()
                .map(str::to_owned)
                .collect::<indexmap::IndexSet<_>>()
                .into_iter()
                .collect(),
            messages: said.chain(brief).chain(earlier).collect(),
            values,
        }
    }
}

impl<'a> Lab<'a> {
    /// `kind` names its folder among the recordings, which `prune` leaves alone.
    pub fn new(
        kind: &str,
        mut planner: Planner<'a>,
        mut specs: Vec<VariantSpec>,
        settings: &'a Settings,
        writer: Writer,
        progress: Arc<dyn Progress>,
    ) -> Result<Self, Halt> {
        let mut plan = planner.plan(&specs)?;
        specs.retain(|spec| plan.variants.iter().any(|variant| variant.name == spec.name));
        run::preflight(&plan, settings)?;
        if settings.mode.records() {
            plan.save_listings()?;
        }
        plan.record_apart(kind);
        let writer_model = plan.cases().next().and_then(|(_, case)| case.config.roles.writer.clone());
        let subjects = plan.cases().map(|(_, case)| Subject::of(case)).collect();
        Ok(Self {
            subjects,
            writer: writer_model,
            planner,
            specs,
            plan,
            written: Spend::default(),
            trials_run: 0,
            most: None,
            settings,
            rounds: Rounds::new(writer),
            progress,
        })
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.plan.cases().map(|(_, case)| case)
    }

    /// Trials per scenario, from the suite or `--trials`.
    pub fn trials(&self) -> u32 {
        self.plan.variants.first().map_or(1, |variant| variant.trials)
    }

    pub fn expect(&mut self, most: usize) {
        self.most = Some(most);
        self.progress.expect(most);
    }

    /// What the model is shown in these scenarios. An agent of the user's own has to run once to tell.
    pub async fn prompts(&mut self, scenarios: &[usize]) -> Result<(Vec<Vec<Prompt>>, Vec<Outcome>), Halt> {
        if !self.plan.has_own_agent() {
            let cases: Vec<&Case> = self.cases().collect();
            return Ok((
                scenarios.iter().map(|position| vec![cases[*position].config.setup.prompt.clone()]).collect(),
                Vec::new(),
            ));
        }
        let arm = Arm {
            name: None,
            edit: Default::default(),
            scenarios: scenarios.to_vec(),
            trials: 1..2,
            purpose: Purpose::Read,
        };
        let outcomes = self.run_one(arm).await?;
        let setups = outcomes.iter().filter_map(|outcome| outcome.detail.as_ref()).map(|detail| &detail.0.setup);
        let prompts = setups.map(|setup| {
            // Take the tools from `prompt`, which has the suite's names for them, and the system prompts from `seen`.
            let own = setup.seen.values().map(|seen| Prompt { tools: Arc::default(), ..seen.clone() });
            own.chain([Prompt { system: String::new(), ..setup.prompt.clone() }]).collect()
        });
        Ok((prompts.collect(), outcomes))
    }

    /// Adds trials that were run with `Purpose::Read` to the report.
    pub fn report(&self, outcomes: &[Outcome]) -> std::io::Result<()> {
        outcomes
            .iter()
            .filter_map(|outcome| outcome.detail.as_ref())
            .try_for_each(|detail| self.rounds.writer.add(&detail.0, detail.1.clone()))
    }

    pub fn report_trial(&self, played: &Played) -> std::io::Result<()> {
        self.rounds.writer.add(&played.transcript, played.result.clone())
    }

    /// Each with the position of its variant.
    pub fn planned_cases(&self) -> Vec<(usize, Case)> {
        let variants = self.plan.variants.iter().enumerate();
        variants
            .flat_map(|(position, variant)| variant.cases.iter().map(move |case| (position, case.clone())))
            .collect()
    }

    /// A scenario in the place of `source`, with its id and so with its recordings.
    pub fn case_of(&mut self, variant: usize, written: &Value, source: &Scenario) -> Option<Case> {
        let mut problems = Problems::default();
        let scenario = Scenario::made(written, &source.id, source.at.whole_file().file(), &mut problems)?;
        self.planner.case(self.specs.get(variant)?, problems.or(scenario).ok()?)
    }

    /// The cases may share an id, so each gets its position as its name.
    pub fn plan_for(&self, cases: Vec<(usize, Case)>) -> Plan {
        let empty = |variant: &Variant| Variant {
            name: variant.name.clone(),
            cases: Vec::new(),
            unlike: variant.unlike.clone(),
            ..*variant
        };
        let mut variants: Vec<Variant> = self.plan.variants.iter().map(empty).collect();
        for (position, (variant, mut case)) in cases.into_iter().enumerate() {
            Arc::make_mut(&mut case.scenario).file.name = position.to_string();
            variants[variant].cases.push(case);
        }
        variants.retain(|variant| !variant.cases.is_empty());
        self.plan.with_variants(variants)
    }

    /// The trials of these cases in their order, errors included.
    pub async fn play(&mut self, cases: Vec<(usize, Case)>, mode: Mode) -> Result<Vec<Played>, Halt> {
        let gathered = Arc::new(Mutex::new(Vec::new()));
        let collector = gathered.clone();
        let progress = self.progress.clone();
        let observer: Observer = Arc::new(move |transcript, result| {
            progress.advance();
            lock(&collector).push(Played { transcript, result });
            Ok(())
        });
        self.rounds.run(Arc::new(self.plan_for(cases)), &Settings { mode, ..self.settings.clone() }, observer).await?;
        let mut played = std::mem::take(&mut *lock(&gathered));
        played.sort_by_key(|played| (played.position(), played.result.trial));
        self.trials_run += played.len();
        Ok(played)
    }

    /// The descriptions that the variant under study already replaces.
    pub fn described(&self, suite: &crate::engine::suite::Suite) -> IndexMap<String, String> {
        let own = self.specs[0].file.as_ref().and_then(|file| file.settings.describe.as_ref());
        own.or(suite.file.settings.describe.as_ref()).cloned().unwrap_or_default()
    }

    pub fn finish(&self) -> std::io::Result<Results> {
        self.rounds.finish(&self.plan, self.settings)
    }

    fn spec_of(&self, arm: &Arm) -> VariantSpec {
        let Some(name) = &arm.name else { return self.specs[0].clone() };
        let mut file = self.specs[0].file.clone().unwrap_or_default();
        let mut describe = self.described(self.planner.suite);
        describe.extend(arm.edit.describe.clone());
        file.settings.describe = Some(describe);
        file.settings.omit = Some(arm.edit.omit.clone());
        let name = if *name == self.specs[0].name { format!("{name}-again") } else { name.clone() };
        VariantSpec { name, file: Some(file), at: self.specs[0].at.clone() }
    }

    fn plan_of(&mut self, arms: &[Arm]) -> Result<Plan, Halt> {
        let specs: Vec<VariantSpec> = arms.iter().map(|arm| self.spec_of(arm)).collect();
        let mut variants = self.planner.plan(&specs)?.variants;
        for (variant, arm) in variants.iter_mut().zip(arms) {
            let with_trials = |position: &usize| {
                Some(Case { only_trials: Some(arm.trials.clone()), ..variant.cases.get(*position)?.clone() })
            };
            variant.cases = arm.scenarios.iter().filter_map(with_trials).collect();
        }
        Ok(self.plan.with_variants(variants))
    }
}

#[derive(Default)]
struct Gathered {
    outcomes: HashMap<String, Vec<Outcome>>,
    /// The first, by variant and scenario, so that the message is the same on every run.
    error: Option<BrokenTrial>,
}

struct BrokenTrial {
    variant: String,
    scenario: String,
    error: String,
    is_miss: bool,
}

impl Bench for Lab<'_> {
    async fn run(&mut self, arms: Vec<Arm>) -> Result<Vec<Vec<Outcome>>, Halt> {
        let plan = Arc::new(self.plan_of(&arms)?);
        let purposes: HashMap<String, Purpose> =
            plan.variants.iter().zip(&arms).map(|(variant, arm)| (variant.name.clone(), arm.purpose)).collect();
        let positions: HashMap<String, usize> =
            self.subjects.iter().enumerate().map(|(position, subject)| (subject.id.clone(), position)).collect();
        let gathered = Arc::new(Mutex::new(Gathered::default()));
        let collector = gathered.clone();
        let writer = self.rounds.writer.clone();
        let progress = self.progress.clone();
        let observer: Observer = Arc::new(move |transcript, result| {
            progress.advance();
            let purpose = purposes.get(&result.variant).copied();
            let variant = result.variant.clone();
            if purpose == Some(Purpose::Report) {
                writer.add(&transcript, result.clone())?;
            }
            let mut gathered = lock(&collector);
            if result.status == Status::Error {
                let is_first = gathered
                    .error
                    .as_ref()
                    .is_none_or(|first| (&variant, &result.scenario) < (&first.variant, &first.scenario));
                if is_first && !result.out_of_character {
                    gathered.error = Some(BrokenTrial {
                        variant,
                        scenario: result.scenario,
                        error: result.error.unwrap_or_default(),
                        is_miss: result.rerecord_command.is_some(),
                    });
                }
                return Ok(());
            }
            gathered.outcomes.entry(variant).or_default().push(Outcome {
                scenario: positions.get(&result.scenario).copied().unwrap_or_default(),
                trial: result.trial,
                passed: result.status == Status::Passed,
                is_unconfirmed: result.consents(Consent::Unconfirmed) > 0,
                is_grave: result.faults().into_iter().any(|finding| finding.is_grave()),
                detail: (purpose == Some(Purpose::Read)).then(|| Arc::new((transcript, result))),
            });
            Ok(())
        });
        self.rounds.run(plan.clone(), self.settings, observer).await?;
        let Gathered { mut outcomes, error } = std::mem::take(&mut *lock(&gathered));
        self.trials_run += outcomes.values().map(Vec::len).sum::<usize>();
        if let Some(halt) = self.settings.traffic.halted() {
            return Err(Halt::NoReply { cause: halt.to_string(), is_miss: false });
        }
        if let Some(BrokenTrial { variant, scenario, error, is_miss }) = error {
            return Err(Halt::NoReply { cause: format!("{scenario}, variant {variant}: {error}"), is_miss });
        }
        let of_variant = |variant: &Variant| {
            let mut own = outcomes.remove(&variant.name).unwrap_or_default();
            own.sort_by_key(|outcome| (outcome.scenario, outcome.trial));
            own
        };
        Ok(plan.variants.iter().map(of_variant).collect())
    }

    async fn write(&mut self, commission: Commission) -> Result<Result<Value, String>, Halt> {
        let Settings { mode, traffic, environment, rerecord_command, .. } = self.settings;
        let model =
            self.writer.as_ref().ok_or_else(|| Problem::new("no writer is named", "add `writer:` to the suite"))?;
        let writer = RoleModel::new(Role::Writer, model, commission.instructions.to_owned(), commission.fields);
        let recorder = Recorder::new(
            *mode,
            Store::new(&self.plan.recordings),
            traffic.clone(),
            Default::default(),
            rerecord_command.clone(),
        );
        if mode.records() {
            recorder.store.fold_journals()?;
        }
        let client = Client::new(traffic.clone(), environment.clone());
        let recording = ScenarioRecording::new("writer", &commission.summary, Default::default());
        let mut asker = Asker::new(&client, &recorder, &recording, 1);
        let question = Question { text: commission.question.to_string(), summary: commission.summary, varies: false };
        let answer = tokio::select! {
            () = traffic.interrupted() => Err(ModelError::Interrupted),
            answer = asker.propose::<Value>(&writer, question) => answer,
        };
        if *mode == Mode::Record && answer.is_ok() {
            recorder.store.replace(&recording)?;
        }
        if mode.records() {
            recorder.store.fold_journals()?;
        }
        self.written += asker.spent;
        self.progress.advance();
        match answer {
            Ok(read) => Ok(read.map_err(|error| error.to_string())),
            Err(error) => Err(Halt::NoReply {
                is_miss: matches!(error, ModelError::RecordingMiss { .. }),
                cause: format!("the writer: {error}"),
            }),
        }
    }
}
