//! Options that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::ENVIRONMENT;
use crate::app::workflow::score_logs::LoggedAgent;
use crate::engine::run::Settings;
use crate::evaluate::logs::Format;
use crate::wire::client::{Limits, Traffic};
use crate::wire::recording::Mode;

/// How a model is reached, for every command that may ask one.
#[derive(clap::Args)]
#[command(next_help_heading = "The model")]
pub struct Connection {
    /// The server's address
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Where replies come from [default: auto, or replay when CI is set]
    #[arg(long, value_parser = mode_parser())]
    pub mode: Option<Mode>,
    /// Conversations at a time [default: 8, or 1 for ollama/]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// Retries of a failed request
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_retries)]
    max_retries: u32,
    /// Seconds that one request may take [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop after this many requests
    #[arg(long, value_name = "N")]
    max_requests: Option<u64>,
}

impl Connection {
    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or_else(|| Mode::usual_in(&ENVIRONMENT))
    }

    pub fn settings(&self, traffic: Traffic, rerecord_command: String) -> Settings {
        Settings {
            mode: self.mode(),
            jobs: self.jobs.map(usize::from),
            rerecord_command,
            traffic: traffic.into(),
            environment: ENVIRONMENT.clone(),
        }
    }
    pub fn limits(&self) -> Limits {
        Limits {
            max_retries: self.max_retries,
            timeout: self.timeout.unwrap_or(Limits::default().timeout),
            max_requests: self.max_requests,
            max_cost: None,
        }
    }
}

/// What the agent in a log had and had to obey.
#[derive(clap::Args)]
pub struct LogOptions {
    /// The agent's tool definitions [default: those in each record]
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The tools that need the customer's consent
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    destructive: Option<Vec<String>>,
    /// Take the tools and rules from this suite
    #[arg(long, value_name = "PATH")]
    suite: Option<PathBuf>,
    /// Read the logs as this, instead of detecting it
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    const FORMATS: [(&str, Format, &[&str]); 4] = [
        (
            "messages",
            Format::Messages,
            &[
                "openai",
                "anthropic",
                "gemini",
                "adk",
                "bedrock",
                "vercel",
                "langchain",
                "pydantic-ai",
                "chat",
                "responses",
                "tau2",
            ],
        ),
        ("otel", Format::Otel, &["otlp", "opentelemetry", "openinference", "jaeger", "tempo", "spans"]),
        ("langfuse", Format::Langfuse, &[]),
        ("langsmith", Format::Langsmith, &[]),
    ];
    let values = PossibleValuesParser::new(FORMATS.map(|(name, _, aliases)| PossibleValue::new(name).aliases(aliases)));
    values.map(|given| {
        FORMATS
            .into_iter()
            .find(|(name, _, aliases)| *name == given || aliases.contains(&given.as_str()))
            .map(|(_, format, _)| format)
            .unwrap_or_default()
    })
}

impl LogOptions {
    pub fn agent(&self) -> LoggedAgent {
        LoggedAgent {
            tools: self.tools.clone(),
            destructive: self.destructive.clone(),
            suite: self.suite.clone(),
            format: self.format,
        }
    }
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    const MODES: [(&str, Mode, &str); 4] = [
        ("auto", Mode::Auto, "Replay what fits, ask the model for the rest, and record it"),
        ("replay", Mode::Replay, "Never open a connection or write a recording"),
        ("record", Mode::Record, "Ask the model for everything, and replace the recordings"),
        ("live", Mode::Live, "Ask the model for everything, and leave the recordings alone"),
    ];
    let values = PossibleValuesParser::new(MODES.map(|(name, _, help)| PossibleValue::new(name).help(help)));
    values.map(|given| MODES.into_iter().find(|(name, ..)| *name == given).map(|(_, mode, _)| mode).unwrap_or_default())
}

pub fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
        .ok_or("expected a number, such as 2.50")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    amount(text)
        .ok()
        .filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0)
        .map(Duration::from_secs_f64)
        .ok_or("expected more than 0 and at most 86400")
}

pub fn paths_or_default(paths: &[PathBuf]) -> Vec<PathBuf> {
    if !paths.is_empty() {
        paths.to_vec()
    } else {
        vec![if Path::new("scenarios").is_dir() { "scenarios" } else { "." }.into()]
    }
}
