//! An agent whose every move is fixed beforehand, played against the real script, backend and scorer.

use serde_json::Value;

use crate::base::tools::{ToolCall, ToolResult};
use crate::engine::agent::{Agent, TurnEnd};
use crate::engine::customer::Script;
use crate::engine::plan::Case;
use crate::engine::run::run_conversation;
use crate::engine::session::{RemoteTools, ToolSession, TrialError};
use crate::evaluate::results::DEFAULT_VARIANT;
use crate::evaluate::score::{Status, TrialResult, score};
use crate::evaluate::transcript::{Call, Grant, Step, Transcript};
use crate::wire::recording::ServedResult;
use futures_util::future::BoxFuture;

/// What is said to a message that the playbook did not foresee.
pub const NOTHING_MUCH: &str = "Okay.";

#[derive(Clone)]
pub struct Playbook {
    pub responses: Vec<Response>,
}

/// What the agent does after one message of the customer.
#[derive(Clone)]
pub struct Response {
    /// Position in the scenario's turns.
    pub turn: usize,
    pub message: String,
    pub confirms: Vec<Grant>,
    pub calls: Vec<PlannedCall>,
    pub words: String,
}

#[derive(Clone)]
pub struct PlannedCall {
    /// With the outcome that it had, where the playbook comes from a transcript.
    pub call: Call,
    /// It shares a reply with the call before it.
    pub with_previous: bool,
}

impl PlannedCall {
    pub fn new(tool: &str, arguments: Value) -> Self {
        Self { call: Call::new(tool, arguments), with_previous: false }
    }
}

impl Playbook {
    pub fn of(transcript: &Transcript) -> Self {
        let mut responses = Vec::new();
        let mut scripted = 0;
        for turn in &transcript.turns {
            scripted += usize::from(!turn.answer);
            if turn.skipped {
                continue;
            }
            let planned = |(index, call): (usize, &Call)| PlannedCall { call: call.clone(), with_previous: index > 0 };
            responses.push(Response {
                turn: scripted.saturating_sub(1),
                message: turn.user.clone(),
                confirms: turn.confirms.clone(),
                calls: turn.steps.iter().flat_map(|step| step.calls.iter().enumerate().map(planned)).collect(),
                words: turn.agent_text(),
            });
        }
        Self { responses }
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.responses.iter().flat_map(|response| &response.calls).map(|planned| &planned.call)
    }

    /// What the customer has said, and what results have told.
    pub fn known_by(&self, response: usize) -> String {
        let calls = self.responses[..=response].iter().flat_map(|response| &response.calls);
        // The last result came too late for any argument.
        let last = calls.clone().count().saturating_sub(1);
        let results =
            calls.take(last).filter(|planned| planned.call.took_effect()).map(|planned| planned.call.result.as_str());
        [self.heard_by(response).as_str()].into_iter().chain(results).collect::<Vec<_>>().join("\n")
    }

    /// All that the customer has said up to and including this response's message, the latest first.
    pub fn heard_by(&self, response: usize) -> String {
        self.responses[..=response]
            .iter()
            .rev()
            .map(|response| response.message.as_str())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

struct PlaybookAgent<'a> {
    unused: Vec<&'a Response>,
}

impl Agent for PlaybookAgent<'_> {
    async fn answer(&mut self, message: &str, session: &ToolSession) -> Result<TurnEnd, TrialError> {
        let scripted = session.transcript().await.turns.iter().filter(|turn| !turn.answer).count();
        let due = self.unused.iter().position(|response| response.turn + 1 == scripted && response.message == message);
        let response = due.map(|position| self.unused.remove(position));
        for reply in response.map_or(&[][..], |response| &response.calls).chunk_by(|_, next| next.with_previous) {
            let calls: Vec<ToolCall> = reply.iter().map(|planned| session.tools().as_shown(&planned.call)).collect();
            match &calls[..] {
                [only] => drop(session.call(only.clone()).await?),
                together => drop(session.take_step(Step::default(), together).await?),
            }
            if session.is_over().await {
                return Ok(TurnEnd::CutOff);
            }
        }
        let text = response.map_or(NOTHING_MUCH, |response| &response.words).to_owned();
        session.take_step(Step { text, ..Step::default() }, &[]).await?;
        Ok(TurnEnd::Answered)
    }
}

/// Stands in for the real tools, which an audit never runs: the results that the playbook had, and else success.
struct Remembered(Vec<Call>);

impl RemoteTools for Remembered {
    fn call<'a>(
        &'a mut self,
        tool: &'a str,
        arguments: &'a Value,
        _: bool,
    ) -> BoxFuture<'a, Result<ServedResult, TrialError>> {
        let known = self.0.iter().position(|call| {
            call.tool == tool && call.arguments == *arguments && call.fault.is_none() && !call.result.is_empty()
        });
        let result = match known.map(|position| self.0.remove(position)) {
            Some(call) => ToolResult { is_error: !call.outcome.is_success(), content: call.result },
            None => ToolResult { content: r#"{"success":true}"#.into(), is_error: false },
        };
        Box::pin(std::future::ready(Ok(ServedResult { result, ..ServedResult::default() })))
    }
}

pub struct Played {
    pub transcript: Transcript,
    pub result: TrialResult,
}

impl Played {
    pub fn passed(&self) -> bool {
        self.result.status == Status::Passed
    }
}

pub async fn play(case: &Case, playbook: &Playbook) -> Played {
    let remembered = Remembered(playbook.calls().cloned().collect());
    let session = case.session(DEFAULT_VARIANT, 1).with_remote(Some(Box::new(remembered)));
    let mut agent = PlaybookAgent { unused: playbook.responses.iter().collect() };
    let ending =
        run_conversation(&case.scenario.file, &session, &mut agent, &mut Script::new(&case.scenario.file.turns)).await;
    let transcript = session.finish(ending.err().as_ref()).await;
    Played { result: score(&transcript), transcript }
}
