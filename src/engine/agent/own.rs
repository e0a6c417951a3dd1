//! The user's own agent: it gets the customer's message, and its requests are served until it replies.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::desk::Desk;
use super::file::ReachedBy;
use super::process::Process;
use super::requests::Vet;
use super::said::Said;
use super::service::Visit;
use super::wrappers::Wrappers;
use super::{Agent, AgentSpec, Keys, TurnEnd};
use crate::base::support::environment::Environment;
use crate::base::support::lock;
use crate::engine::session::{AgentError, ToolSession, TrialError};
use crate::evaluate::transcript::Earlier;
use crate::wire::gateway::Gateway;
use crate::wire::proxy::{Proxy, ProxySettings, Upstream};

/// How long an agent that does not end with the conversation gets to make a last call to a served tool.
const LINGER: Duration = Duration::from_millis(250);
const MOST_DIALOGS: usize = 50;

/// What all of a run's own agents share.
pub struct Surroundings {
    pub gateway: Gateway,
    pub keys: Keys,
    pub environment: Environment,
    /// Under `reuse`: the processes that are between two conversations.
    pub idle: Mutex<Vec<Idle>>,
    /// Where the adapters are, if an agent needs them.
    pub doors: Option<tempfile::TempDir>,
}

pub struct Idle {
    /// Stands for its command and folder.
    kind: String,
    /// The path at the gateway that its environment holds.
    token: String,
    process: Process,
}

/// What a scenario tells its agent.
pub struct Briefing<'a> {
    pub scenario: &'a str,
    pub vars: &'a Value,
    pub state: Value,
    pub history: &'a [Earlier],
}

pub struct OwnAgent<'a> {
    link: Link<'a>,
    desk: Desk<'a>,
    surroundings: &'a Surroundings,
    /// What every message holds. Its `conversation` is new in every run, since a service may remember the last one.
    common: Map<String, Value>,
    /// What only the first message holds.
    opening: Map<String, Value>,
    /// Where its process may take another conversation: what kind it is.
    reusable_as: Option<String>,
    has_ended_well: bool,
    _scratch: tempfile::TempDir,
}

enum Link<'a> {
    Process(Process),
    Service(Visit<'a>),
}

impl<'a> OwnAgent<'a> {
    /// `instructions` are those of the MCP server behind the served tools.
    pub fn start(
        (spec, settings): (&'a AgentSpec, &'a ProxySettings),
        upstream: Upstream<'a>,
        surroundings: &'a Surroundings,
        vet: Vet<'a>,
        briefing: Briefing<'_>,
        instructions: &str,
    ) -> Result<Self, AgentError> {
        let Surroundings { gateway, keys, environment, idle, doors } = surroundings;
        let unstartable =
            |cause: std::io::Error| AgentError::Unstartable { command: spec.label(), cause: cause.into() };
        let scratch = tempfile::tempdir().map_err(unstartable)?;
        let folder = scratch.path().canonicalize().map_err(unstartable)?.to_string_lossy().into_owned();
        let conversation = uuid::Uuid::new_v4().to_string();
        let Briefing { scenario, vars, state, history } = briefing;
        let mut common = Map::new();
        for (key, value) in [
            ("conversation", json!(conversation)),
            ("scenario", json!(scenario)),
            ("vars", vars.clone()),
            ("scratch", json!(folder)),
        ] {
            common.insert(key.to_owned(), value);
        }
        let (link, opening, reusable_as) = match &spec.reached_by {
            ReachedBy::Url(service) => (
                Link::Service(Visit::new(service, &upstream.client.connections, environment)),
                gateway.open(instructions, None),
                None,
            ),
            ReachedBy::Command(command) => {
                let words =
                    command.fill_in(&common, &state, doors.as_ref().map_or(scratch.path(), |doors| doors.path()))?;
                let kind = command.is_reused.then(|| format!("{words:?} {:?}", command.folder));
                let waiting = {
                    let mut idle = lock(idle);
                    idle.iter()
                        .position(|idle| Some(&idle.kind) == kind.as_ref())
                        .map(|position| idle.swap_remove(position))
                };
                let opening = gateway.open(instructions, waiting.as_ref().map(|idle| idle.token.clone()));
                let process = match waiting {
                    Some(idle) => idle.process,
                    None => Process::start(&words, &command.folder, &opening.endpoints, keys, environment)
                        .map_err(unstartable)?,
                };
                (Link::Process(process), opening, kind)
            }
        };
        common.insert("endpoints".into(), json!(opening.endpoints));
        let incidental = vec![conversation, opening.endpoints.anthropic.clone(), folder];
        let proxy = Proxy::new(upstream, settings, incidental, &keys.secrets);
        let wrappers = Wrappers::new(&spec.tools);
        let history = (!history.is_empty()).then(|| ("history".to_owned(), json!(history)));
        let desk =
            Desk { opening, proxy, wrappers, vet, timeout: spec.timeout, is_service: matches!(link, Link::Service(_)) };
        Ok(Self {
            link,
            desk,
            surroundings,
            common,
            opening: [("state".to_owned(), state)].into_iter().chain(history).collect(),
            reusable_as,
            has_ended_well: false,
            _scratch: scratch,
        })
    }

    /// Returns the keys of the recorded requests that it made.
    pub async fn stop(self, session: &ToolSession) -> Vec<String> {
        let Self { link, desk, surroundings, reusable_as, has_ended_well, .. } = self;
        let requests = desk.proxy.requests();
        let token = desk.opening.token.clone();
        drop(desk);
        let Link::Process(process) = link else { return requests };
        let mut log = match reusable_as.filter(|_| has_ended_well) {
            Some(kind) => {
                // Its log comes by another pipe than its reply, and may lag behind.
                tokio::time::sleep(Duration::from_millis(10)).await;
                let log = process.take_log();
                lock(&surroundings.idle).push(Idle { kind, token, process });
                log
            }
            None => process.stop().await,
        };
        surroundings.keys.secrets.mask_message(&mut log);
        session.transcript().await.log = log;
        requests
    }

    /// Sends a message with this key beside the usual ones. Nothing if the agent was cut off.
    async fn send(&mut self, key: &str, value: Value, session: &ToolSession) -> Result<Option<Said>, TrialError> {
        let mut message = self.common.clone();
        message.insert(key.to_owned(), value);
        message.append(&mut self.opening);
        let message = Value::Object(message);
        let asking = async {
            match &mut self.link {
                Link::Process(process) => process.ask(&message).await,
                Link::Service(visit) => visit.ask(&message).await,
            }
        };
        let said = self.desk.attend(session, asking).await;
        match (&said, self.desk.proxy.standing_failure()) {
            (Ok(Some(_)) | Err(TrialError::Agent(_)), Some(failure)) => Err(failure.into()),
            _ => said,
        }
    }
}

impl Agent for OwnAgent<'_> {
    async fn answer(&mut self, user: &str, session: &ToolSession) -> Result<TurnEnd, TrialError> {
        let secrets = &self.surroundings.keys.secrets;
        let mut next = ("user", json!(user));
        for _ in 0..MOST_DIALOGS {
            let Some(Said { reply, mut approvals, state }) = self.send(next.0, next.1, session).await? else {
                return Ok(TurnEnd::CutOff);
            };
            let mut words = reply.unwrap_or_default();
            secrets.mask_text(&mut words);
            if let Some(mut state) = state {
                state.values_mut().for_each(|value| secrets.mask_body(value));
                session.see_state(state).await;
            }
            if approvals.is_empty() {
                session.see_answer(words).await;
                return Ok(TurnEnd::Answered);
            }
            approvals.iter_mut().for_each(|asked| secrets.mask_body(&mut asked.arguments));
            let answers = session.approve(&approvals, words).await;
            next = ("approve", approvals.into_iter().map(|asked| asked.id).zip(answers).collect());
        }
        Err(AgentError::EndlessDialogs(MOST_DIALOGS).into())
    }

    /// What it does after its last reply counts too.
    async fn hang_up(&mut self, session: &ToolSession) -> Result<(), TrialError> {
        if !self.desk.is_closed() {
            let may_call = !session.tools().shown.is_empty();
            let ending = async {
                match &mut self.link {
                    Link::Process(process) if self.reusable_as.is_none() => return process.hang_up().await,
                    _ if may_call => tokio::time::sleep(LINGER).await,
                    _ => {}
                }
                if let Link::Process(process) = &mut self.link { process.check_silence() } else { Ok(()) }
            };
            self.has_ended_well = self.desk.attend(session, ending).await?.is_some();
        }
        if session.has_seen_anything().await { Ok(()) } else { Err(AgentError::NothingSeen.into()) }
    }
}
