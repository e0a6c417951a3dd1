//! `harness check`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use strum::VariantArray;

use super::{Exit, Outcome, output};
use crate::input::{self, FORMAT_VERSION, Problem, Problems};
use crate::model::Mode;
use crate::report::terminal::{BOLD, DIM, GREEN, PLAIN, Page, YELLOW};
use crate::results::DEFAULT_VARIANT;
use crate::suite::{self, Fate, Listed, Selection};
use crate::support::files::shown;
use crate::support::json::to_value;
use crate::support::text::{count, some_of, suggest};
use crate::tools::lint::{self, Lint, Rule};
use crate::tools::{self, Declared};

/// A hint that applies to more tools than this is the house style, and gets one line.
const MOST_HINTS: usize = 5;
const MOST_WARNINGS: usize = 15;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness check scenarios/\n  harness check tools.json --model anthropic/claude-sonnet-5-6 --all\n\nExit codes: 0 no errors, 1 lints under --strict, 2 errors."
)]
pub struct Arguments {
    /// Scenarios, or a file of tool definitions [default: scenarios/ if it exists, else .]
    path: Option<PathBuf>,
    /// Lint this variant's tools instead of the default's; repeatable. All variants are validated
    #[arg(long = "variant", value_name = "NAME")]
    variants: Vec<String>,
    /// The model whose provider's limits apply
    #[arg(long, value_name = "P/ID")]
    model: Option<String>,
    /// Leave out a rule, or a rule for one tool
    #[arg(long, value_name = "RULE[:TOOL]", value_delimiter = ',')]
    silence: Vec<String>,
    /// List every finding, however many there are
    #[arg(long)]
    all: bool,
    /// List every file under the path, with whether it is run or why not
    #[arg(long)]
    files: bool,
    /// Exit with 1 if any rule has a finding
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
struct Checked {
    /// "41 scenarios, 7 tools, 6 variants".
    subject: String,
    lints: Vec<Lint>,
    files: Vec<Listed>,
    cautions: Vec<String>,
}

pub fn check(arguments: &Arguments) -> Outcome {
    let path = super::options::paths_or_default(arguments.path.as_slice()).remove(0);
    let mut problems = Problems::default();
    let checked = if holds_tools(&path) {
        check_tools(&path, arguments, &mut problems)
    } else {
        check_suite(&path, arguments, &mut problems)
    };
    let Checked { subject, mut lints, files, cautions } = checked.unwrap_or_default();
    for caution in &cautions {
        output::note(caution);
    }
    for entry in &arguments.silence {
        problems.keep(known_rule(entry));
        lints.retain(|lint| !lint.is_silenced_by(entry));
    }
    lints.sort_by_key(|lint| lint.rule);
    if arguments.json {
        let described = |lint: &Lint| {
            let (mut entry, (reason, fix)) = (to_value(lint), lint.rule.advice());
            (entry["level"], entry["reason"], entry["fix"]) = (level(lint.rule).into(), reason.into(), fix.into());
            entry
        };
        output::print_json(
            &json!({"version": FORMAT_VERSION, "errors": problems.sorted(), "findings": lints.iter().map(described).collect::<Value>(), "cautions": cautions, "files": files}),
        )?;
    } else if problems.is_empty() || !lints.is_empty() {
        if arguments.files {
            output::print(&file_list(&files))?;
        }
        output::print(&listing(&subject, &lints, arguments.all, problems.is_empty()))?;
    }
    problems.or(())?;
    Ok(if arguments.strict && !lints.is_empty() { Exit::Failed } else { Exit::Passed })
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
    let (name, rules) = (entry.split(':').next().unwrap_or(entry), Rule::VARIANTS.iter().map(<&str>::from));
    if rules.clone().any(|rule| rule == name) {
        Ok(())
    } else {
        Err(Problem::new(format!("unknown rule `{name}`"), suggest(name, rules)))
    }
}

/// Tool definitions that are fit to use.
pub fn sound_tools(path: &Path, problems: &mut Problems) -> Vec<Declared> {
    let read = tools::read_file(path, problems);
    let declared = problems.keep(read).unwrap_or_default();
    tools::check_unique(&declared, problems);
    tools::compile_all(&declared, problems);
    if declared.is_empty() && problems.is_empty() {
        problems.push(Problem::new("the file defines no tool", "give a list of tool definitions").in_file(path));
    }
    declared
}

fn check_tools(path: &Path, arguments: &Arguments, problems: &mut Problems) -> Option<Checked> {
    let declared = sound_tools(path, problems);
    let subjects: Vec<_> = declared.iter().map(|declared| (&declared.tool, declared)).collect();
    let lints = lint::definitions(&subjects, arguments.model.as_deref());
    Some(Checked { subject: count(declared.len(), "tool"), lints, ..Checked::default() })
}

fn check_suite(path: &Path, arguments: &Arguments, problems: &mut Problems) -> Option<Checked> {
    let selection = Selection {
        paths: vec![path.to_owned()],
        variants: arguments.variants.clone(),
        all_variants: true,
        model: arguments.model.clone(),
        ..Selection::default()
    };
    let plan = suite::load(&selection).map_err(|found| problems.absorb(found)).ok()?;

    problems.keep(plan.read_baseline());
    crate::run::inspect_recordings(&plan, Mode::Replay).unwrap_or_else(|found| problems.absorb(found));

    let mut lints = suite::review(&plan, |variant| {
        arguments.variants.contains(&variant.name) || (arguments.variants.is_empty() && variant.name == DEFAULT_VARIANT)
    });
    for (entry, at) in &plan.silence {
        problems.keep(known_rule(entry).map_err(|problem| at.blame(problem)));
        lints.retain(|lint| !lint.is_silenced_by(entry));
    }
    let first = plan.variants.first()?;
    let tools: std::collections::HashSet<_> =
        first.cases.iter().flat_map(|case| &case.stage.setup.prompt.tools).map(|tool| &tool.name).collect();
    let subject =
        [count(first.cases.len(), "scenario"), count(tools.len(), "tool"), count(plan.variants.len(), "variant")]
            .join(", ");
    Some(Checked { subject, lints, files: plan.files, cautions: plan.notes })
}

fn file_list(files: &[Listed]) -> String {
    let mut by_fate: indexmap::IndexMap<String, Vec<&Listed>> =
        indexmap::IndexMap::from([(Fate::Scenario.to_string(), Vec::new())]);
    for file in files {
        by_fate.entry(file.fate.to_string()).or_default().push(file);
    }
    let mut page = Page::default();
    for (fate, files) in by_fate {
        page.line(BOLD, fate);
        for file in files {
            page.line(PLAIN, format!("  {}", shown(&file.path)));
        }
        page.end();
    }
    page.finish()
}

fn level(rule: Rule) -> &'static str {
    if rule.is_hint() { "hint" } else { "warning" }
}

fn listing(subject: &str, lints: &[Lint], all: bool, is_valid: bool) -> String {
    let mut page = Page::default();
    for group in lints.chunk_by(|a, b| a.rule == b.rule) {
        let (rule, (reason, fix)) = (group[0].rule, group[0].rule.advice());
        page.put(if rule.is_hint() { BOLD } else { YELLOW.bold() }, format!("{}[{rule}]", level(rule))).end();
        if rule.is_hint() && group.len() > MOST_HINTS && !all {
            page.item(
                PLAIN,
                "  ",
                &format!("{}; the same for {}", group[0].message, some_of(group[1..].iter().map(Lint::subject), 3)),
            );
        } else {
            let shown = if all { group.len() } else { group.len().min(MOST_WARNINGS) };
            group[..shown]
                .iter()
                .for_each(|lint| page.put(DIM, format!("  {}:{}: ", lint.file, lint.line)).line(PLAIN, &lint.message));
            if shown < group.len() {
                page.line(DIM, format!("  and {} more", group.len() - shown));
            }
        }
        page.item(DIM, "  why: ", reason);
        page.item(DIM, "  fix: ", fix);
        page.end();
    }
    if let Some(first) = lints.first() {
        page.wrapped(0, DIM, &format!("To leave a rule out, write `silence: [{0}]` or `silence: [\"{0}:{1}\"]` in harness.yaml, or pass --silence. --all lists every finding.", first.rule, first.tool));
    }
    let hints = lints.iter().filter(|lint| lint.rule.is_hint()).count();
    if is_valid {
        page.put(GREEN.bold(), "VALID ")
            .line(PLAIN, format!("{subject}: {}, {}", count(lints.len() - hints, "warning"), count(hints, "hint")));
    }
    page.finish()
}
