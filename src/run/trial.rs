//! One trial: its session, its agent and its customer.

use super::conversation::run_conversation;
use crate::agent::{Agent, ModelAgent};
use crate::customer::Script;
use crate::model::recording::{Recorded, Recorder, ScenarioRecording};
use crate::model::{Client, ModelError, RemoteModel};
use crate::plan::Case;
use crate::session::{ToolSession, TrialError};
use crate::transcript::Transcript;

/// Where a run's replies come from.
pub struct Models {
    pub client: Client,
    pub recorder: Recorder,
}

/// A trial that has ended, well or not.
pub struct Finished<'a> {
    pub transcript: Transcript,
    pub case: &'a Case,
    /// The keys of the recorded requests that it made.
    pub requests: Vec<String>,
    pub error: Option<TrialError>,
}

pub async fn run_trial<'a>(case: &'a Case, recording: &ScenarioRecording, trial: u32, models: &Models) -> Finished<'a> {
    let session = case.session(&recording.variant, trial);
    let remote = RemoteModel { client: &models.client, model: &case.config.model, prompt: &case.config.prompt };
    let mut model = Recorded::new(remote, &models.recorder, recording, trial);
    let error = converse(case, &session, &mut ModelAgent::new(&mut model), models).await.err();
    Finished { transcript: session.finish(error.as_ref()).await, case, requests: model.requests, error }
}

async fn converse(
    case: &Case,
    session: &ToolSession,
    agent: &mut impl Agent,
    models: &Models,
) -> Result<(), TrialError> {
    let scenario = &case.scenario.file;
    let mut customer = Script::new(&scenario.turns);
    tokio::select! {
        biased;
        () = models.client.traffic.interrupted() => Err(ModelError::Interrupted.into()),
        ending = run_conversation(scenario, session, agent, &mut customer) => ending,
    }
}
