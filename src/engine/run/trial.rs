//! One trial: its session, its agent and its customer.

use std::sync::Arc;

use super::conversation::run_conversation;
use super::models::Models;
use super::server::RecordedServer;
use crate::engine::agent::{Agent, Briefing, ModelAgent, OwnAgent, Surroundings};
use crate::engine::customer::{Played, Script};
use crate::engine::plan::{AgentConfig, Case};
use crate::engine::session::{ToolSession, TrialError};
use crate::evaluate::transcript::{Role, Transcript};
use crate::wire::client::{Client, ModelError, RemoteModel};
use crate::wire::proxy::Upstream;
use crate::wire::recording::{Asker, Recorded, ScenarioRecording};

/// A trial that has ended, well or not.
pub struct Finished<'a> {
    pub transcript: Transcript,
    pub case: &'a Case,
    /// The keys of the recorded requests that it made.
    pub requests: Vec<String>,
    pub error: Option<TrialError>,
}

pub async fn run_trial<'a>(
    case: &'a Case,
    recording: &Arc<ScenarioRecording>,
    trial: u32,
    models: &Arc<Models>,
) -> Finished<'a> {
    let server = RecordedServer::of(case, recording, trial, models);
    let session = case
        .session(&recording.variant, trial)
        .masking(models.environment.secrets())
        .sparing_writes(models.spares_writes)
        .with_own(case.config.agent.as_ref().map(|agent| agent.spec.tools.clone()))
        .with_remote(server.map(|server| Box::new(server) as _));
    let asker = || Asker::new(&models.client, &models.recorder, recording, trial);
    let file = &case.scenario.file;
    let roles = &case.config.roles;
    let mut played = file
        .customer
        .as_ref()
        .zip(roles.customer.as_ref())
        .map(|(brief, model)| Box::new(Played::new(brief, &file.turns, model, asker())));
    let customer = played.as_deref_mut();
    let (mut requests, ending) = match case.config.agent.as_ref().zip(models.surroundings.as_ref()) {
        Some((config, surroundings)) => {
            let upstream = Upstream { client: &models.client, recorder: &models.recorder, recording, trial };
            // Boxed, so that a trial of the built-in agent does not carry its size.
            Box::pin(with_own_agent(case, &session, config, upstream, surroundings, customer)).await
        }
        None => {
            let remote =
                RemoteModel { client: &models.client, model: &case.config.model, prompt: case.config.prompt.clone() };
            let mut model = Recorded::new(remote, &models.recorder, recording, trial);
            let ending = converse(case, &session, &mut ModelAgent::new(&mut model), customer, &models.client).await;
            (model.requests, ending)
        }
    };
    requests.extend(session.hang_up_remote().await);
    let mut error = ending.err();
    let mut transcript = session.finish(error.as_ref()).await;
    let mut askers = Vec::from_iter(played.map(|played| (Role::Customer, played.asker)));
    if error.is_none()
        && let Some(judge) = &roles.judge
    {
        let mut asker = asker();
        let reviewing = Box::pin(async { Ok(judge.review_criteria(&mut transcript, &mut asker).await?) });
        error = unless_interrupted(reviewing, &models.client).await.err().inspect(|error| error.end(&mut transcript));
        askers.push((Role::Judge, asker));
    }
    for (role, asker) in askers.into_iter().filter(|(_, asker)| asker.spent.replies > 0) {
        transcript.roles.insert(role, asker.spent);
        requests.extend(asker.requests);
    }
    Finished { transcript, case, requests, error }
}

async fn with_own_agent(
    case: &Case,
    session: &ToolSession,
    config: &AgentConfig,
    upstream: Upstream<'_>,
    surroundings: &Surroundings,
    customer: Option<&mut Played<'_>>,
) -> (Vec<String>, Result<(), TrialError>) {
    let client = upstream.client;
    // A run that has stopped starts no more processes.
    if let Some(halt) = client.traffic.halted() {
        return (Vec::new(), Err(halt.into()));
    }
    let briefing = Briefing {
        scenario: &case.scenario.id,
        vars: &case.vars,
        state: case.backend.state.content(),
        history: &case.scenario.file.history,
    };
    let vet = |setup| case.vet(setup);
    let mut agent = match OwnAgent::start(
        (&config.spec, &config.proxy),
        upstream,
        surroundings,
        &vet,
        briefing,
        &case.config.tools.instructions,
    ) {
        Ok(agent) => agent,
        Err(error) => return (Vec::new(), Err(error.into())),
    };
    let ending = converse(case, session, &mut agent, customer, client).await;
    (agent.stop(session).await, ending)
}

async fn converse(
    case: &Case,
    session: &ToolSession,
    agent: &mut impl Agent,
    played: Option<&mut Played<'_>>,
    client: &Client,
) -> Result<(), TrialError> {
    let scenario = &case.scenario.file;
    match played {
        Some(played) => unless_interrupted(Box::pin(run_conversation(scenario, session, agent, played)), client).await,
        None => {
            unless_interrupted(run_conversation(scenario, session, agent, &mut Script::new(&scenario.turns)), client)
                .await
        }
    }
}

async fn unless_interrupted(
    work: impl Future<Output = Result<(), TrialError>>,
    client: &Client,
) -> Result<(), TrialError> {
    tokio::select! {
        biased;
        () = client.traffic.interrupted() => Err(ModelError::Interrupted.into()),
        ending = work => ending,
    }
}
