//! `harness prune` and `harness schema`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Exit, Outcome, output};
use crate::backend::BackendFile;
use crate::input::{Problem, schema_of};
use crate::model::recording::{self, Store, Used};
use crate::results::{Baseline, Results};
use crate::run::{self, Finished};
use crate::suite::{self, ScenarioFile, Selection, SuiteFile};
use crate::support::files::{folder_of, shown};
use crate::support::text::count;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  harness prune scenarios/ --dry-run\n\nThe whole suite is replayed, under every variant. Replies that it does not ask for go,\nincluding those of a model that the suite does not name."
)]
pub struct Prune {
    /// Any path in the suite [default: scenarios/ if it exists, else .]
    path: Option<PathBuf>,
    /// Say what would be removed
    #[arg(long)]
    dry_run: bool,
}

pub fn prune(arguments: &Prune) -> Outcome {
    let suite_file = suite::find_suite(&super::options::paths_or_default(arguments.path.as_slice())[0])?;
    let mut plan = suite::load(&Selection {
        paths: vec![folder_of(&suite_file).to_owned()],
        all_variants: true,
        ..Selection::default()
    })?;
    if !arguments.dry_run {
        Store::new(&plan.recordings).settle()?;
    }
    let trials = recording::recorded_trials(&plan.recordings)?;
    plan.variants.iter_mut().for_each(|variant| variant.trials = trials);
    let plan = Arc::new(plan);

    let observe = |Finished { transcript, requests, miss, .. }: Finished<'_>| {
        // Later trials may never have been recorded, but a first one that misses is waiting to be.
        let is_stale = transcript.trial == 1 && miss.is_some();
        let broken = transcript.error.filter(|_| miss.is_none());
        ((transcript.variant, transcript.scenario), requests, is_stale, broken)
    };
    let (mut used, mut stale) = (Used::new(), HashSet::new());
    for ((variant, scenario), requests, is_stale, broken) in
        run::runtime()?.block_on(run::rehearse(plan.clone(), observe))?
    {
        if let Some(error) = broken {
            return Err(Problem::new(
                format!("nothing was removed, because {scenario} cannot be replayed: {error}"),
                "mend that first",
            )
            .into());
        }
        stale.extend(is_stale.then(|| (variant, scenario.clone())));
        used.entry(scenario).or_default().extend(requests);
    }
    let current: HashSet<(&str, &str)> =
        plan.cases().map(|(variant, case)| (variant.name.as_str(), case.scenario.id.as_str())).collect();
    let pruned = recording::prune(
        &plan.recordings,
        &used,
        &stale,
        &|variant, scenario| current.contains(&(variant, scenario)),
        arguments.dry_run,
    )?;
    let (removed, trimmed) = if arguments.dry_run { ("would remove", "would trim") } else { ("removed", "trimmed") };
    for (verb, paths) in [(removed, &pruned.removed_files), (trimmed, &pruned.trimmed_files)] {
        paths.iter().try_for_each(|path| output::say(&format!("{verb} {}", shown(path))))?;
    }
    if pruned.spared > 0 {
        output::note(&format!(
            "left {} whole that the suite cannot replay; record them with `harness run` first, or undo the edit",
            count(pruned.spared, "recording")
        ));
    }
    output::say(&format!("{removed} {} from {}", count(pruned.replies, "unused reply"), shown(&plan.recordings)))?;
    Ok(Exit::Passed)
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  harness schema scenario > .schemas/scenario.json")]
pub struct Schema {
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    Suite,
    Scenario,
    Backend,
    Results,
    Baseline,
}

impl Kind {
    pub fn schema(self) -> Value {
        match self {
            Self::Suite => {
                let mut schema = schema_of::<SuiteFile>();
                schema["required"] = json!(["model", "tools"]);
                schema
            }
            Self::Scenario => {
                // A file holds one scenario or a list of them.
                let mut one = schema_of::<ScenarioFile>();
                one["properties"]["$schema"] = json!({"type": "string"});
                let mut take =
                    |key: &str| one.as_object_mut().and_then(|schema| schema.shift_remove(key)).unwrap_or_default();
                let (draft, mut definitions) = (take("$schema"), take("$defs"));
                definitions["Scenario"] = one;
                let listed = json!({"type": "array", "items": {"$ref": "#/$defs/Scenario", "required": ["id"]}});
                json!({"$schema": draft, "title": "Scenario file", "anyOf": [{"$ref": "#/$defs/Scenario"}, listed], "$defs": definitions})
            }
            Self::Backend => schema_of::<BackendFile>(),
            Self::Results => schemars::schema_for!(Results).to_value(),
            Self::Baseline => schemars::schema_for!(Baseline).to_value(),
        }
    }
}

pub fn schema(arguments: &Schema) -> Outcome {
    output::print_json(&arguments.kind.schema())?;
    Ok(Exit::Passed)
}
