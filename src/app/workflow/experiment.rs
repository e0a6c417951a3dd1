//! `explore`, `ablate`, `optimize` and `generate`, from their options to what they found.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Error, conclude};
use crate::app::experiment::ablate::{self, Ablation};
use crate::app::experiment::explore::{self, Exploration, Forecast};
use crate::app::experiment::generate::{self, Generation};
use crate::app::experiment::optimize::{self, Optimization};
use crate::app::experiment::{Halt, Lab, Progress};
use crate::app::report::{experiments, exploration};
use crate::base::input::{Problem, to_yaml};
use crate::base::support::files;
use crate::engine::plan::{self, Planner, Selection, VariantSpec};
use crate::engine::run::Settings;
use crate::engine::suite::Suite;
use crate::evaluate::results::{Run, Writer};
use crate::evaluate::transcript::Spend;
use crate::wire::client::Model;

pub enum Task {
    Ablate(ablate::Options),
    Optimize(optimize::Options),
    Generate(generate::Options),
    /// Without `out`, its scenarios go in the report's folder.
    Explore {
        kinds: Vec<explore::Kind>,
        tools: Vec<String>,
        out: Option<PathBuf>,
    },
}

impl Task {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ablate(_) => "ablate",
            Self::Optimize(_) => "optimize",
            Self::Generate(_) => "generate",
            Self::Explore { .. } => "explore",
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Found {
    Ablation(Ablation),
    Optimization(Box<Optimization>),
    Generation(Generation),
    Exploration(Exploration),
    /// Of an exploration.
    Forecast(Forecast),
}

pub struct Context<'a> {
    pub selection: Selection,
    /// In place of the suite's.
    pub writer: Option<String>,
    pub settings: &'a Settings,
    /// Without one, it is a dry run.
    pub folder: Option<PathBuf>,
    /// For a dry run: the real one would replay what it can.
    pub reuses_recordings: bool,
    pub progress: Arc<dyn Progress>,
    /// Told what the user should know before anything is paid.
    pub caution: &'a dyn Fn(&str),
}

/// Why an experiment has no result.
pub struct CutShort {
    pub cause: String,
    /// A reply was missing from the recordings.
    pub is_miss: bool,
}

pub struct Ending {
    pub found: Result<Found, CutShort>,
    pub run: Run,
    pub trials: usize,
    pub written: Spend,
    /// The most trials and answers that it could have taken, if it came far enough to know.
    pub most: Option<usize>,
    pub suite_file: PathBuf,
    /// The variant that has the optimized descriptions.
    pub variant: Option<Value>,
}

pub async fn run(task: &Task, context: Context<'_>) -> Result<Ending, Error> {
    let Context { selection, settings, folder, .. } = &context;
    let mut suite = Suite::read(&selection.paths, false)?;
    let mut specs = plan::variants(&mut suite, selection);
    if specs.is_empty() {
        specs.push(VariantSpec { name: String::new(), file: None, at: suite.at.clone() });
    }
    let spec = specs[0].clone();
    let writer = Writer::create(folder.as_deref())?;
    let mut lab =
        Lab::new(task.name(), Planner::new(&suite, selection), specs, settings, writer, context.progress.clone())
            .map_err(error_of)?;
    lab.plan.notes.iter().for_each(|note| (context.caution)(note));
    lab.writer = match task {
        Task::Ablate(_) => None,
        // It writes only for a customer whose language has no file.
        Task::Explore { .. } if context.writer.is_none() => choose_writer(&lab, &suite, &context, &|_| {}).ok(),
        _ => Some(choose_writer(&lab, &suite, &context, context.caution)?),
    };
    let found = match task {
        Task::Ablate(options) => ablate::ablate(&mut lab, options).await.map(Found::Ablation),
        Task::Optimize(options) => {
            if let Some(caution) = optimize::foresee(&lab.subjects)? {
                (context.caution)(&caution);
            }
            optimize::optimize(&mut lab, options).await.map(Box::new).map(Found::Optimization)
        }
        Task::Generate(options) => {
            generate::generate(&mut lab, &suite, &spec, selection, options).await.map(Found::Generation)
        }
        Task::Explore { kinds, tools, out } => {
            let out = out.clone().unwrap_or_else(|| folder.clone().unwrap_or_default().join("scenarios"));
            let options = explore::Options { kinds: kinds.clone(), tools: tools.clone(), out };
            match folder {
                Some(_) => explore::explore(&mut lab, &options).await.map(Found::Exploration),
                None => explore::forecast(&mut lab, &options, context.reuses_recordings).await.map(Found::Forecast),
            }
        }
    };
    let found = match found {
        Ok(found) => Ok(found),
        Err(Halt::NoReply { cause, is_miss }) => Err(CutShort { cause, is_miss }),
        Err(other) => return Err(error_of(other)),
    };
    let mut results = lab.finish()?;
    let mut variant = None;
    results.experiment = Some(match (&found, task) {
        (Ok(Found::Ablation(ablation)), _) => experiments::ablation(ablation),
        (Ok(Found::Exploration(found)), _) => exploration::exploration(found),
        (Ok(Found::Optimization(optimization)), _) => {
            variant = variant_of(optimization, &suite, &spec.name, lab.described(&suite));
            experiments::optimization(
                optimization,
                variant.as_ref().map(|variant| to_yaml(&json!({"variants": {"optimized": variant}}))),
            )
        }
        (Ok(Found::Generation(generation)), Task::Generate(options)) => {
            if folder.is_some() {
                write_scenarios(generation, &options.out)?;
            }
            experiments::generation(generation, &files::shown(&options.out))
        }
        (found, _) => experiments::cut_short(task.name(), found.as_ref().err().map_or("", |cut| &cut.cause)),
    });
    if let Err(CutShort { cause, .. }) = &found {
        results.stopped.get_or_insert_with(|| cause.clone());
    }
    let run = conclude(results, folder.clone())?;
    Ok(Ending {
        found,
        run,
        trials: lab.trials_run,
        written: lab.written,
        most: lab.most,
        suite_file: suite.at.file().to_owned(),
        variant,
    })
}

fn error_of(halt: Halt) -> Error {
    match halt {
        Halt::Input(problems) => Error::Input(problems),
        other => Error::Io(std::io::Error::other(other.to_string())),
    }
}

/// The option, the suite's `writer`, or else the agent's own model.
fn choose_writer(
    lab: &Lab<'_>,
    suite: &Suite,
    context: &Context<'_>,
    caution: &dyn Fn(&str),
) -> Result<Arc<Model>, Problem> {
    let agent = lab.cases().next().map(|case| case.config.model.clone()).unwrap_or_default();
    let base_url = context.selection.base_url.as_deref();
    let writer = match (&context.writer, &lab.writer) {
        (Some(name), _) => Arc::new(Model::beside(&agent, &name.clone().into(), &suite.at.whole_file(), base_url)?),
        (None, Some(writer)) => writer.clone(),
        (None, None) if agent.name.is_empty() => {
            return Err(Problem::new("no writer is named", "give --writer PROVIDER/ID, or add `writer:` to the suite"));
        }
        (None, None) => {
            caution(&format!("the suite has no `writer`, so {} writes", agent.name));
            agent
        }
    };
    if context.settings.traffic.limits.max_cost.is_some() && !writer.has_price() {
        return Err(Problem::new(
            format!("--max-cost needs a price for {}", writer.name),
            "add `price: {input: 3, output: 15}` to the `writer`, per million tokens",
        ));
    }
    Ok(writer)
}

/// A variant replaces whole keys, so it has to repeat those of the one that it was made from.
fn variant_of(
    optimization: &Optimization,
    suite: &Suite,
    source: &str,
    mut describe: IndexMap<String, String>,
) -> Option<Value> {
    if optimization.describe.is_empty()
        || optimization.sealed.effect.verdict == crate::evaluate::compare::Conclusion::Worse
    {
        return None;
    }
    describe.extend(optimization.describe.clone());
    let mut variant = suite.written["variants"][source].as_object().cloned().unwrap_or_default();
    variant.insert("describe".into(), json!(describe));
    Some(variant.into())
}

/// Existing files are kept. Names come from the content, so such a file is the same scenario, perhaps edited by hand.
fn write_scenarios(generation: &Generation, out: &Path) -> std::io::Result<()> {
    let mut new = generation.kept.iter().filter(|kept| !out.join(&kept.file).exists());
    new.try_for_each(|kept| files::write(&out.join(&kept.file), to_yaml(&kept.scenario)))
}

/// An audit as a run, whose trials are the spoiled agents that pass.
pub fn keep_audit(audit: &crate::app::audit::Audit, folder: &Path) -> std::io::Result<Run> {
    let writer = Writer::create(Some(folder))?;
    for survivor in audit.scenarios.iter().flat_map(|scenario| &scenario.survivors) {
        let mut transcript = survivor.conversation.clone();
        let mut result = survivor.result.clone();
        transcript.variant = survivor.mutant.to_string();
        result.variant = survivor.mutant.to_string();
        writer.add(&transcript, result)?;
    }
    let mut results = crate::evaluate::results::Results {
        experiment: Some(experiments::audit(audit)),
        unchecked: audit.scenarios.iter().filter_map(|scenario| scenario.not_audited.clone()).collect(),
        ..crate::evaluate::results::Results::with_variants(IndexMap::new())
    };
    writer.finish(&mut results)?;
    conclude(results, Some(folder.to_owned()))
}
