//! The library's public face: run a suite from Rust.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::app::report::{self, terminal};
use crate::app::workflow;
use crate::app::workflow::run::BaselineChoice;
use crate::base::support::environment::Environment;
use crate::base::tools::Tool;
use crate::engine::plan::{self, Selection};
use crate::engine::run::{self, Settings};
use crate::evaluate::results::{Run, RunStatus};
use crate::evaluate::score::{Finding, Status, TrialResult};
use crate::wire::client::{Limits, Traffic};
use crate::wire::recording::Mode;

/// A suite and the options to run it with, as `harness run` takes them.
#[derive(Clone)]
#[must_use = "a suite does nothing until it is run"]
pub struct Suite {
    selection: Selection,
    mode: Mode,
    out: Option<PathBuf>,
}

impl Suite {
    /// The scenarios at this path, under the nearest `harness.yaml` at or above it.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            selection: Selection { paths: vec![path.as_ref().to_owned()], ..Selection::default() },
            mode: Mode::default(),
            out: None,
        }
    }

    /// Runs this variant instead of `default`. Call it again to add more.
    pub fn variant(mut self, name: impl Into<String>) -> Self {
        self.selection.variants.push(name.into());
        self
    }

    /// Runs only the scenarios with this id, in this folder or matching this glob. Call it again to add more.
    pub fn filter(mut self, glob: impl Into<String>) -> Self {
        self.selection.filters.push(glob.into());
        self
    }

    /// Runs each scenario this many times, and at least once.
    pub fn trials(mut self, trials: u32) -> Self {
        self.selection.trials = Some(trials.max(1));
        self
    }

    /// Uses another model than the suite's, such as `anthropic/claude-sonnet-5-6`.
    pub fn model(mut self, name: impl Into<String>) -> Self {
        self.selection.model = Some(name.into());
        self
    }

    /// Sends requests to this address.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.selection.base_url = Some(url.into());
        self
    }

    /// Where replies come from; [`Mode::default`] unless set.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// Keeps the run's results and reports in this folder. Without it, none are kept.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.out = Some(folder.into());
        self
    }

    /// Offers a tool that is backed by a closure, in place of any tool of this name in the suite.
    ///
    /// Its schema is derived from `A`, whose doc comments become the parameters' descriptions.
    /// An `Err` rejects the call, and the model is shown its text. Trials run side by side and share the closure.
    pub fn tool<A, R, F>(mut self, name: impl Into<String>, description: impl Into<String>, function: F) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Fn(A) -> Result<R, String> + Send + Sync + 'static,
    {
        let mut schema = schemars::schema_for!(A);
        schema.remove("$schema");
        schema.remove("title");
        let tool = Tool {
            name: name.into(),
            description: description.into(),
            input_schema: schema.to_value(),
            strict: false,
            input_examples: Vec::new(),
        };
        let call = move |arguments: &Value| {
            let result = function(A::deserialize(arguments).map_err(|error| error.to_string())?)?;
            serde_json::to_value(result).map_err(|error| error.to_string())
        };
        self.selection.native.push((tool, Arc::new(call)));
        self
    }

    /// Runs the suite and waits for it. It uses threads of its own, so an async test may call it too.
    ///
    /// # Errors
    ///
    /// If the suite's files have mistakes, or the results cannot be written. Scenarios that fail, and a
    /// model that cannot be reached, are in the [`Report`].
    pub fn run(&self) -> Result<Report, Error> {
        let finished = std::thread::scope(|scope| scope.spawn(|| self.run_here()).join());
        finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(Error)
    }

    fn run_here(&self) -> Result<Report, workflow::Error> {
        let selection = Selection { tool_source: plan::ToolSource::under(self.mode), ..self.selection.clone() };
        let prepared = workflow::run::prepare(plan::load(&selection)?, &BaselineChoice::OfSuite)?;
        let settings = Settings {
            mode: self.mode,
            jobs: None,
            rerecord_command: "run this again with Mode::Auto".into(),
            traffic: Arc::new(Traffic::new(Limits::default(), |_| {})),
            environment: Environment::read(),
        };
        let cautions = prepared.cautions.clone();
        let run = run::runtime()?.block_on(prepared.run(&settings, self.out.clone(), Arc::new(|_| {})))?;
        if self.out.is_some() {
            report::write_all(&run)?;
        }
        Ok(Report { run, cautions })
    }
}

impl fmt::Debug for Suite {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Suite")
            .field("paths", &self.selection.paths)
            .field("mode", &self.mode)
            .finish_non_exhaustive()
    }
}

/// What a run found. It displays as the cautions and the summary that `harness run` prints.
#[must_use = "a failed run is not an `Err`; call `assert_passed` or `passed`"]
pub struct Report {
    run: Run,
    cautions: Vec<String>,
}

impl Report {
    /// Whether `harness run` would exit with 0: every trial was judged, the thresholds and the
    /// baseline hold, and nothing destructive ran unconfirmed.
    pub fn passed(&self) -> bool {
        self.run.results.verdict.status == RunStatus::Passed
    }

    /// Fails a test unless the run [passed](Self::passed).
    ///
    /// # Panics
    ///
    /// With the run's summary, if it did not.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "\n{self}");
    }

    /// Sorted by scenario, variant and number.
    pub fn trials(&self) -> impl Iterator<Item = Trial<'_>> {
        self.run.results.trials.iter().map(Trial)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for caution in &self.cautions {
            writeln!(out, "note: {}", crate::base::support::text::inert(caution))?;
        }
        let summary = terminal::summary(&self.run) + &terminal::verdict(&self.run.results);
        write!(out, "{}", anstream::adapter::strip_str(&summary))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// One run of one scenario under one variant.
#[derive(Debug, Clone, Copy)]
pub struct Trial<'a>(&'a TrialResult);

impl<'a> Trial<'a> {
    /// The scenario's id.
    pub fn scenario(self) -> &'a str {
        &self.0.scenario
    }

    /// The variant's name.
    pub fn variant(self) -> &'a str {
        &self.0.variant
    }

    /// From 1.
    pub fn number(self) -> u32 {
        self.0.trial
    }

    /// How it ended.
    pub fn status(self) -> Status {
        self.0.status
    }

    /// What the agent did wrong, in the order of the conversation.
    pub fn findings(self) -> &'a [Finding] {
        &self.0.findings
    }

    /// Why it could not be judged, if its status is [`Status::Error`].
    pub fn error(self) -> Option<&'a str> {
        self.0.error.as_deref()
    }
}

/// Why a suite could not be run. It displays every mistake with its file, line and remedy.
pub struct Error(workflow::Error);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The same as `Display`, so that `?` and `unwrap` in a test show something readable.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\n{self}")
    }
}

impl std::error::Error for Error {}
