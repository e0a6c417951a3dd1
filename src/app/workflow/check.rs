//! Validates and lints a suite or a file of tools, without a model.

use std::path::{Path, PathBuf};

use serde_json::Value;
use strum::VariantArray;

use crate::base::input::{self, Problem, Problems};
use crate::base::support::text::{count, suggest};
use crate::base::tools;
use crate::base::tools::lint::{self, Lint, Rule};
use crate::engine::plan::{self, Selection};
use crate::engine::suite::{self, Listed};
use crate::evaluate::results::DEFAULT_VARIANT;
use crate::wire::recording::Mode;

pub struct Options {
    pub path: PathBuf,
    /// Those whose tools are linted. All are validated.
    pub variants: Vec<String>,
    pub model: Option<String>,
    pub silence: Vec<String>,
}

#[derive(Default)]
pub struct Checked {
    /// "41 scenarios, 7 tools, 6 variants".
    pub subject: String,
    pub lints: Vec<Lint>,
    pub files: Vec<Listed>,
    pub cautions: Vec<String>,
}

pub fn check(options: &Options, problems: &mut Problems) -> Checked {
    let path = &options.path;
    let checked =
        if holds_tools(path) { check_tools(path, options, problems) } else { check_suite(path, options, problems) };
    let mut checked = checked.unwrap_or_default();
    for entry in &options.silence {
        problems.keep(known_rule(entry));
        checked.lints.retain(|lint| !lint.is_silenced_by(entry));
    }
    checked.lints.sort_by_key(|lint| lint.rule);
    checked
}

fn holds_tools(path: &Path) -> bool {
    let is_suite = path.file_stem().is_some_and(|stem| stem == "harness");
    let is_scenario = |value: &Value| {
        ["turns", "expect", "id"].iter().any(|key| value.get(key).is_some()) && value.get("result").is_none()
    };
    let has_definitions = |value: &Value| {
        ["tools", "result", "functions", "function", "name"].iter().any(|key| value.get(key).is_some())
            && !is_scenario(value)
    };
    path.is_file()
        && !is_suite
        && input::read(path).map_or(suite::find_suite(path).is_err(), |(value, _)| {
            let first = value.get(0).unwrap_or(&value);
            has_definitions(first) || (!is_scenario(first) && suite::find_suite(path).is_err())
        })
}

fn known_rule(entry: &str) -> Result<(), Problem> {
    let name = entry.split(':').next().unwrap_or(entry);
    let rules = Rule::VARIANTS.iter().map(<&str>::from);
    if rules.clone().any(|rule| rule == name) {
        Ok(())
    } else {
        Err(Problem::new(format!("unknown rule `{name}`"), suggest(name, rules)))
    }
}

fn check_tools(path: &Path, options: &Options, problems: &mut Problems) -> Option<Checked> {
    let declared = tools::read_checked(path, problems);
    let subjects: Vec<_> = declared.iter().map(|declared| (&declared.tool, declared)).collect();
    let lints = lint::definitions(&subjects, options.model.as_deref());
    Some(Checked { subject: count(declared.len(), "tool"), lints, ..Checked::default() })
}

fn check_suite(path: &Path, options: &Options, problems: &mut Problems) -> Option<Checked> {
    let selection = Selection {
        paths: vec![path.to_owned()],
        variants: options.variants.clone(),
        all_variants: true,
        model: options.model.clone(),
        ..Selection::default()
    };
    let plan = plan::load(&selection).map_err(|found| problems.absorb(found)).ok()?;

    problems.keep(plan.read_baseline());
    crate::engine::run::inspect_recordings(&plan, Mode::Replay).unwrap_or_else(|found| problems.absorb(found));

    let mut lints = plan::review(&plan, |variant| {
        options.variants.contains(&variant.name) || (options.variants.is_empty() && variant.name == DEFAULT_VARIANT)
    });
    for (entry, at) in &plan.silence {
        problems.keep(known_rule(entry).map_err(|problem| at.blame(problem)));
        lints.retain(|lint| !lint.is_silenced_by(entry));
    }
    let first = plan.variants.first()?;
    let tools: std::collections::HashSet<_> =
        first.cases.iter().flat_map(|case| case.config.setup.prompt.tools.iter()).map(|tool| &tool.name).collect();
    let subject =
        [count(first.cases.len(), "scenario"), count(tools.len(), "tool"), count(plan.variants.len(), "variant")]
            .join(", ");
    let cautions = plan.notes.into_iter().chain(plan::unseen_details(&plan.variants)).collect();
    Some(Checked { subject, lints, files: plan.files, cautions })
}
