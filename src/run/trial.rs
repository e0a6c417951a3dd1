//! One trial: its session, its agent and its customer.

use super::conversation::run_conversation;
use crate::agent::{Agent, ModelAgent, OwnAgent, Surroundings};
use crate::customer::Script;
use crate::model::proxy::Upstream;
use crate::model::recording::{Recorded, Recorder, ScenarioRecording};
use crate::model::{Client, ModelError, RemoteModel};
use crate::plan::{AgentConfig, Case};
use crate::session::{ToolSession, TrialError};
use crate::transcript::Transcript;

/// Where a run's replies come from.
pub struct Models {
    pub client: Client,
    pub recorder: Recorder,
    /// If the plan has an agent of the user's own.
    pub surroundings: Option<Surroundings>,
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
    let (requests, ending) = match case.config.agent.as_ref().zip(models.surroundings.as_ref()) {
        Some((config, surroundings)) => {
            let upstream = Upstream { client: &models.client, recorder: &models.recorder, recording, trial };
            // Boxed, so that a trial of the built-in agent does not carry its size.
            Box::pin(with_own_agent(case, &session, config, upstream, surroundings, models)).await
        }
        None => {
            let remote = RemoteModel { client: &models.client, model: &case.config.model, prompt: &case.config.prompt };
            let mut model = Recorded::new(remote, &models.recorder, recording, trial);
            let ending = converse(case, &session, &mut ModelAgent::new(&mut model), models).await;
            (model.requests, ending)
        }
    };
    let error = ending.err();
    Finished { transcript: session.finish(error.as_ref()).await, case, requests, error }
}

async fn with_own_agent(
    case: &Case,
    session: &ToolSession,
    config: &AgentConfig,
    upstream: Upstream<'_>,
    surroundings: &Surroundings,
    models: &Models,
) -> (Vec<String>, Result<(), TrialError>) {
    // A run that has stopped starts no more processes.
    if let Some(halt) = models.client.traffic.halted() {
        return (Vec::new(), Err(halt.into()));
    }
    let vet = |setup| case.vet(setup);
    let mut agent = match OwnAgent::start(&config.spec, &config.proxy, upstream, surroundings, &vet) {
        Ok(agent) => agent,
        Err(error) => return (Vec::new(), Err(error.into())),
    };
    let ending = match converse(case, session, &mut agent, models).await {
        Ok(()) => agent.hang_up(session).await,
        error => error,
    };
    (agent.stop(session).await, ending)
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
