//! What a request that gave no reply means: try again, give up on this trial, or stop the run.

use std::error::Error;
use std::fmt;
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::base::support::text::count;
use crate::wire::formats::MAX_DEPTH;
use crate::wire::formats::errors::{Refusal, refusal_in, wait_in};

pub const MAX_RESPONSE_BYTES: usize = 16 << 20;

pub const LONGEST_WAIT: Duration = Duration::from_secs(600);

#[derive(Debug, Clone)]
pub struct RequestFailure {
    /// Without credentials.
    pub endpoint: String,
    pub key_variable: String,
    pub cause: Cause,
    /// How often the request was made again before it was given up.
    pub retries: u32,
}

#[derive(Debug, Clone)]
pub enum Cause {
    Unreachable(String),
    /// The server's certificate was refused.
    Untrusted(String),
    TimedOut(Duration),
    ConnectionBroke(String),
    Refused {
        status: u16,
        refusal: Refusal,
        said: String,
        hints: Hints,
    },
    TooLarge,
    TooDeep,
    CutOff,
    OtherFormat {
        model: String,
        start: String,
    },
    NoReply {
        start: String,
    },
}

/// What the server's headers say about trying again.
#[derive(Debug, Clone, Copy)]
pub struct Hints {
    should_retry: Option<bool>,
    wait: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Next {
    Retry,
    /// Retry, and have all workers wait.
    SlowDown,
    /// Retry, and stop the run if that does not help.
    Reconnect,
    /// Only this request is at fault.
    GiveUp,
    /// No other request would fare better.
    StopRun,
}

impl Cause {
    pub fn of_transport(error: reqwest::Error, timeout: Duration) -> Self {
        let error = error.without_url();
        let cause = root_cause(&error).to_string();
        if matches!(root_cause(&error).downcast_ref(), Some(rustls::Error::InvalidCertificate(_))) {
            Self::Untrusted(cause)
        } else if error.is_connect() {
            Self::Unreachable(cause)
        } else if error.is_timeout() {
            Self::TimedOut(timeout)
        } else {
            Self::ConnectionBroke(cause)
        }
    }

    /// For a body that holds an error, under any status.
    pub fn of_response(status: u16, headers: &HeaderMap, body: &Value) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
        let seconds = |value: &str, scale: f64| Duration::try_from_secs_f64(value.parse::<f64>().ok()? * scale).ok();
        let date = |value: &str| {
            Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        };
        let wait = header("retry-after-ms").and_then(|value| seconds(value, 0.001));
        let wait = wait.or_else(|| header("retry-after").and_then(|value| seconds(value, 1.0).or_else(|| date(value))));
        let wait = wait.or_else(|| seconds(wait_in(body)?, 1.0));
        let (refusal, said) = refusal_in(status, body);
        Self::Refused {
            status,
            refusal,
            said,
            hints: Hints { should_retry: header("x-should-retry").and_then(|value| value.parse().ok()), wait },
        }
    }

    pub fn next(&self) -> Next {
        match self {
            Self::Unreachable(_) => Next::Reconnect,
            Self::Untrusted(_) => Next::StopRun,
            Self::TimedOut(_) | Self::ConnectionBroke(_) | Self::CutOff | Self::NoReply { .. } => Next::Retry,
            Self::TooLarge | Self::TooDeep | Self::OtherFormat { .. } => Next::GiveUp,
            Self::Refused { refusal, hints, .. } => match (refusal, hints.should_retry) {
                (Refusal::Quota | Refusal::Key | Refusal::UnknownModel | Refusal::Redirect, _) => Next::StopRun,
                (_, Some(false)) => Next::GiveUp,
                (Refusal::RateLimit, _) => Next::SlowDown,
                (Refusal::Passing, _) | (_, Some(true)) => Next::Retry,
                (Refusal::NeedsResponsesApi | Refusal::Other, None) => Next::GiveUp,
            },
        }
    }

    /// How long the server asked us to wait.
    pub fn wait(&self) -> Option<Duration> {
        match self {
            Self::Refused { hints, .. } => hints.wait,
            _ => None,
        }
    }

    /// The words in it that came from elsewhere, and so may hold a key.
    pub fn foreign_text(&mut self) -> Option<&mut String> {
        match self {
            Self::Unreachable(text) | Self::Untrusted(text) | Self::ConnectionBroke(text) => Some(text),
            Self::Refused { said: text, .. }
            | Self::OtherFormat { start: text, .. }
            | Self::NoReply { start: text } => Some(text),
            Self::TimedOut(_) | Self::TooLarge | Self::TooDeep | Self::CutOff => None,
        }
    }
}

/// The innermost error, which says what happened. Those around it only say what was being done.
pub fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    // An `io::Error` hides the error that it wraps from `source`.
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
    match wrapped {
        Some(inner) => root_cause(inner),
        None => error.source().map_or(error, root_cause),
    }
}

impl RequestFailure {
    fn advice(&self, refusal: Refusal) -> Option<String> {
        Some(match refusal {
            Refusal::Quota => "the quota is used up; check the account's billing".into(),
            Refusal::Key => format!("check the key in {}", self.key_variable),
            Refusal::UnknownModel => "check the model's name and the base URL".into(),
            Refusal::Redirect => {
                "a redirect to another server is not followed; set --base-url to the final address".into()
            }
            Refusal::RateLimit => "lower --jobs".into(),
            Refusal::NeedsResponsesApi => "use openai-responses/ for this model".into(),
            Refusal::Passing | Refusal::Other => return None,
        })
    }
}

impl fmt::Display for RequestFailure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let endpoint = &self.endpoint;
        match &self.cause {
            Cause::Unreachable(cause) => {
                return write!(
                    out,
                    "cannot connect to {endpoint}: {cause}; start the server, or choose another with --model or --base-url"
                );
            }
            Cause::Untrusted(cause) => write!(
                out,
                "the certificate of {endpoint} is not trusted ({cause}); if your company or proxy signs it, set SSL_CERT_FILE to a PEM file with that CA"
            ),
            Cause::TimedOut(limit) => {
                write!(out, "{endpoint} gave no answer within {} s (--timeout)", limit.as_secs_f64())
            }
            Cause::ConnectionBroke(cause) => write!(out, "the connection to {endpoint} broke: {cause}"),
            Cause::Refused { status, refusal, said, .. } => {
                let what = if *status < 300 { " with an error" } else { "" };
                let advice = self.advice(*refusal).map(|advice| format!(" ({advice})")).unwrap_or_default();
                write!(out, "{endpoint} answered {status}{what}: {said}{advice}")
            }
            Cause::TooLarge => write!(out, "{endpoint} sent more than the limit of 16 MiB"),
            Cause::TooDeep => {
                write!(out, "{endpoint} sent JSON nested deeper than the limit of {MAX_DEPTH} levels")
            }
            Cause::CutOff => write!(out, "{endpoint} sent a reply that was cut off"),
            Cause::OtherFormat { model, start } => {
                write!(out, "{endpoint} sent no reply that {model} reads; check the provider and the base URL: {start}")
            }
            Cause::NoReply { start } => write!(out, "{endpoint} sent no reply: {start}"),
        }?;
        match self.cause.wait() {
            _ if self.retries > 0 => write!(out, ", after {}", count(self.retries as usize, "retry")),
            Some(wait) if wait > LONGEST_WAIT => {
                write!(out, "; it asks for a wait of {} s, so run again later", wait.as_secs())
            }
            _ => Ok(()),
        }
    }
}
