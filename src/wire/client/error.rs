//! Why there is no reply to judge. That is never the agent's fault.

use std::fmt;
use std::sync::Arc;

use super::failure::RequestFailure;
use crate::base::input::Problem;
use crate::base::support::text::{count, some_of};
use crate::evaluate::transcript::Role;
use crate::evaluate::transcript::edits::{Edit, Words};

const GO_ON: &str = "raise it, or run again in auto mode, which goes on from what is recorded";

#[derive(Debug, Clone, thiserror::Error)]
pub enum ModelError {
    #[error("interrupted")]
    Interrupted,
    #[error("{0}")]
    Request(Box<RequestFailure>),
    #[error("{model} needs a key: set {variable} (to anything, if the server takes none)")]
    NoKey { model: String, variable: String },
    #[error("{model} has no address: set {variable}, or give --base-url")]
    NoAddress { model: String, variable: &'static str },
    #[error("{} (it comes from the environment); {}", .0.message, .0.remedy)]
    BadAddress(Problem),
    #[error("the environment holds a character that the header `{header}` cannot carry; check {variable}")]
    BadHeader { header: String, variable: String },
    #[error("the header `{header}` needs {variable}, which is not set; export it")]
    NoHeaderValue { header: String, variable: String },
    #[error("cannot set up HTTP: {0}")]
    Http(String),
    #[error("no CA certificate could be read ({cause}); {place} must be a PEM file, or a folder of them")]
    NoCertificates { cause: String, place: String },
    #[error("the limit of --max-requests {0} is reached; {GO_ON}")]
    RequestLimit(u64),
    #[error("the limit of --max-cost {0} is reached; {GO_ON}")]
    CostLimit(f64),
    #[error("{endpoint} reports no token counts, so --max-cost cannot be kept; use --max-requests")]
    NoTokenCounts { endpoint: String },
    #[error("{miss}\nto record it: {rerecord_command}")]
    RecordingMiss { miss: Miss, rerecord_command: String },
    /// Someone who expected a replay needs to know why the model was needed at all.
    #[error("{error}\nthe model is needed because {miss}")]
    AfterMiss { error: Box<ModelError>, miss: Miss },
    #[error("{}", .0.in_brief())]
    UnreadableRecording(Problem),

    #[error(
        "the {role}'s answer cannot be read ({cause}): \"{start}\"; run again, or choose a model that keeps to a JSON Schema"
    )]
    Unreadable { role: Role, cause: String, start: String },
    #[error(
        "the {role}'s server read only {tokens} tokens of {bytes} bytes, so the conversation was cut; give it a larger context"
    )]
    QuestionCut { role: Role, tokens: u64, bytes: u64 },
    /// A recording or a result could not be written.
    #[error("{0}")]
    Storage(Arc<std::io::Error>),
}

impl From<std::io::Error> for ModelError {
    fn from(error: std::io::Error) -> Self {
        Self::Storage(error.into())
    }
}

/// Why a recording has no reply for a request.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Miss {
    NoRecording,
    FewerTrials(u32),
    EndsEarlier,
    /// The judge, the customer or the writer was not asked this before.
    Unasked(Role),
    /// The recording keeps only the start of what changed.
    LongInputChanged,
    /// The prompt and the latest messages are as recorded.
    HistoryChanged,
    PromptChangedUnseen,
    /// An MCP server answers otherwise than recorded. Without an edit, only its error flag changed.
    ServerChanged(Option<Edit>),
    /// The first change, and the others.
    Changed(Edit, Vec<Edit>),
    /// A change in an agent's own request that looks like a time or an id.
    Unmasked {
        miss: Box<Miss>,
        pattern: String,
    },
    /// Its route, and the start of its body.
    NoSideCall(String),
}

fn pattern_for(edit: &Edit) -> Option<String> {
    let (mut old, mut new) = (String::new(), String::new());
    for words in &edit.words {
        match words {
            Words::Kept(text) => [&mut old, &mut new].into_iter().for_each(|side| *side += text),
            Words::Removed(text) => old += text,
            Words::Added(text) => new += text,
        }
    }
    super::volatile::pattern_for(&old, &new)
}

impl Miss {
    pub fn maybe_unmasked(self) -> Self {
        let Self::Changed(first, _) = &self else { return self };
        match pattern_for(first) {
            Some(pattern) => Self::Unmasked { miss: Box::new(self), pattern },
            None => self,
        }
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoRecording => out.write_str("there is no recording of this scenario"),
            Self::FewerTrials(trials) => write!(out, "the recording has {}, and each trial needs its own replies", count(*trials as usize, "trial")),
            Self::Unasked(Role::Judge) => out.write_str("no verdict of this judge is recorded for this criterion and conversation"),
Self::Unasked(role) => write!(out, "no answer of the {role} is recorded for this point; its model, its brief or what came before is new"),
Self::EndsEarlier => out.write_str("the recording ends before this point of the conversation"),
            Self::LongInputChanged => out.write_str("the recording is stale: a long message or result changed"),
            Self::HistoryChanged => out.write_str("the recording is stale: the conversation differs before its last message"),
Self::Unmasked { miss, pattern } => write!(out, "{miss}; if that changes on every run, add to `agent`: mask: ['{}']", pattern.replace('\'', "''")),
            Self::NoSideCall(call) => write!(out, "the recording has no answer to the agent's request for {call}"),
Self::PromptChangedUnseen => out.write_str(
                "the recording is stale: the order of the tools or of their keys changed, or the recorded prompt's file is gone",
            ),
            Self::ServerChanged(edit) => {
                let what = edit.as_ref().map_or("a result's `isError`, or the tools that the server lists after it, changed".into(), |edit| format!("{} changed: {}", edit.what, edit.in_brief()));
                write!(out, "the recording is stale: {what}")?;
                match edit.as_ref().and_then(pattern_for) {
                    Some(pattern) => write!(out, "; if that changes on every run, add to `mcp`: mask: ['{}']", pattern.replace('\'', "''")),
                    None => Ok(()),
                }
            }
            Self::Changed(first, others) => {
                write!(out, "the recording is stale: {} changed: {}", first.what, first.in_brief())?;
                if !others.is_empty() {
                    write!(out, "; so did {}", some_of(others.iter().map(|edit| &edit.what), 3))?;
                }
                Ok(())
            }
        }
    }
}
