//! Each seam with a second implementation.

use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::base::tools::ToolCall;
use crate::engine::agent::{Agent, ModelAgent, TurnEnd};
use crate::engine::customer::{Customer, Move, Script, Utterance};
use crate::engine::plan::{Case, Planner, Selection, VariantSpec};
use crate::engine::session::{ToolSession, TrialError};
use crate::engine::suite::Suite;
use crate::evaluate::results::Writer;
use crate::evaluate::score::{FindingKind, Status, score};
use crate::evaluate::transcript::{Outcome, Step, Transcript, Usage};
use crate::wire::client::{ChatModel, Completion, Limits, ModelError, Traffic};
use crate::wire::formats::{Message, Reply, ShownPrompt};
use crate::wire::recording::{Mode, Recorded, Recorder, ScenarioRecording, Store};

fn starter() -> Selection {
    Selection { paths: vec![concat!(env!("CARGO_MANIFEST_DIR"), "/starter").into()], ..Selection::default() }
}

fn cancel() -> Case {
    crate::engine::plan::load(&starter()).unwrap().variants[0].cases[0].clone()
}

fn cancel_call() -> ToolCall {
    ToolCall { id: String::new(), name: "cancel_order".into(), arguments: json!({"order_id": "A-17"}) }
}

async fn play(agent: &mut impl Agent, customer: &mut impl Customer) -> Transcript {
    let case = cancel();
    let session = cancel().session("default", 1);
    let error = run_conversation(&case.scenario.file, &session, agent, customer).await.err();
    session.finish(error.as_ref()).await
}

/// Has no model, and makes its call this many times at once.
struct RuleAgent(usize);

impl Agent for RuleAgent {
    async fn answer(&mut self, _: &str, session: &ToolSession) -> Result<TurnEnd, TrialError> {
        futures_util::future::try_join_all((0..self.0).map(|_| session.call(cancel_call()))).await?;
        session.take_step(Step { text: "Done.".into(), ..Step::default() }, &[]).await?;
        Ok(TurnEnd::Answered)
    }
}

#[tokio::test]
async fn an_agent_needs_no_model_and_calls_at_once_cannot_share_a_yes() {
    let case = cancel();
    let once = play(&mut RuleAgent(1), &mut Script::new(&case.scenario.file.turns)).await;
    assert_eq!((score(&once).status, score(&once).calls), (Status::Passed, 1));
    let twice = play(&mut RuleAgent(2), &mut Script::new(&case.scenario.file.turns)).await;
    assert_eq!(twice.calls().map(|call| call.outcome).collect::<Vec<_>>(), [Outcome::Ok, Outcome::Blocked]);
}

/// Grants nothing, and then hangs up or fails.
struct Caller {
    fails: bool,
}

impl Customer for Caller {
    async fn next(&mut self, so_far: &Transcript) -> Result<Move, TrialError> {
        tokio::task::yield_now().await;
        match (so_far.turns.len(), self.fails) {
            (0, _) => Ok(Move::NextTurn(Utterance { words: "About A-17.".into(), ..Utterance::default() })),
            (_, false) => Ok(Move::HangUp),
            (_, true) => Err(ModelError::RequestLimit(1).into()),
        }
    }
}

#[tokio::test]
async fn any_customer_is_held_to_the_scripts_checks_and_its_failure_is_an_error() {
    let result = score(&play(&mut RuleAgent(1), &mut Caller { fails: false }).await);
    assert_eq!(
        result.findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(),
        [FindingKind::NoEffect, FindingKind::WrongState]
    );
    let result = score(&play(&mut RuleAgent(1), &mut Caller { fails: true }).await);
    assert_eq!((result.status, result.calls), (Status::Error, 1));
}

/// Cancels, and then says so; or is down.
struct FakeModel {
    prompt: Arc<ShownPrompt>,
    is_up: bool,
}

impl ChatModel for FakeModel {
    fn prompt(&self) -> &Arc<ShownPrompt> {
        &self.prompt
    }

    fn cost(&self, _: Usage) -> Option<f64> {
        Some(0.5)
    }

    async fn reply(&mut self, history: &[Message]) -> Result<Completion, ModelError> {
        let reply = match history.len() {
            _ if !self.is_up => return Err(ModelError::RequestLimit(0)),
            1 => Reply { calls: vec![cancel_call()], ..Reply::default() },
            _ => Reply { text: "Done.".into(), ..Reply::default() },
        };
        Ok(Completion::fresh(reply, std::time::Instant::now()))
    }
}

fn traffic() -> Arc<Traffic> {
    Arc::new(Traffic::new(Limits::default(), |_| {}))
}

#[tokio::test]
async fn a_recording_wraps_any_chat_model() {
    let folder = tempfile::tempdir().unwrap();
    let case = cancel();
    for (mode, is_up, status) in
        [(Mode::Replay, true, Status::Error), (Mode::Auto, true, Status::Passed), (Mode::Replay, false, Status::Passed)]
    {
        let recorder = Recorder::new(mode, Store::new(folder.path()), traffic(), Default::default(), "again".into());
        let recording = ScenarioRecording::new("default", "cancel", Default::default());
        let mut model =
            Recorded::new(FakeModel { prompt: case.config.prompt.clone(), is_up }, &recorder, &recording, 1);
        let result = score(&play(&mut ModelAgent::new(&mut model), &mut Script::new(&case.scenario.file.turns)).await);
        assert_eq!((result.status, result.cost), (status, (status == Status::Passed).then_some(1.0)));
        recorder.store.fold_journals().unwrap();
    }
}

#[tokio::test]
async fn variants_made_in_memory_run_round_after_round_without_a_folder() {
    let selection = starter();
    let suite = Suite::read(&starter().paths, false).unwrap();
    let mut planner = Planner::new(&suite, &selection);
    let settings = Settings {
        mode: Mode::Replay,
        jobs: None,
        rerecord_command: String::new(),
        traffic: traffic(),
        environment: Default::default(),
    };
    // The first has the prompt of a recorded variant, and the second one that was never recorded.
    for (written, errors) in [(json!({"retries": 1}), 0), (json!({"describe": {"get_order": "New."}}), 3)] {
        let spec = VariantSpec {
            name: "round".into(),
            file: Some(serde_json::from_value(written).unwrap()),
            at: suite.at.clone(),
        };
        let plan = Arc::new(planner.plan(&[spec]).unwrap());
        let rounds = Rounds::new(Writer::create(None).unwrap());
        rounds.run(plan.clone(), &settings, rounds.keeping(Arc::new(|_| {}))).await.unwrap();
        let results = rounds.finish(&plan, &settings).unwrap();
        assert_eq!((results.variants["round"].errors, results.variants["round"].passed), (errors, 3 - errors));
    }
}
