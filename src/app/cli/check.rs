//! `harness check`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Exit, Outcome, output};
use crate::app::report::terminal::{BOLD, DIM, GREEN, PLAIN, Page, YELLOW};
use crate::app::workflow::check::{self, Checked, Options};
use crate::base::input::{FORMAT_VERSION, Problems};
use crate::base::support::files::shown;
use crate::base::support::json::to_value;
use crate::base::support::text::{count, some_of};
use crate::base::tools::lint::{Lint, Rule};
use crate::engine::suite::{Fate, Listed};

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

pub fn check(arguments: &Arguments) -> Outcome {
    let path = super::options::paths_or_default(arguments.path.as_slice()).remove(0);
    let mut problems = Problems::default();
    let options = Options {
        path,
        variants: arguments.variants.clone(),
        model: arguments.model.clone(),
        silence: arguments.silence.clone(),
    };
    let Checked { subject, lints, files, cautions } = check::check(&options, &mut problems);
    output::notes(&cautions);
    if arguments.json {
        let described = |lint: &Lint| {
            let mut entry = to_value(lint);
            let (reason, fix) = lint.rule.advice();
            entry["level"] = level(lint.rule).into();
            entry["reason"] = reason.into();
            entry["fix"] = fix.into();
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

fn level(rule: Rule) -> &'static str {
    if rule.is_hint() { "hint" } else { "warning" }
}

fn listing(subject: &str, lints: &[Lint], all: bool, is_valid: bool) -> String {
    let mut page = Page::default();
    for group in lints.chunk_by(|a, b| a.rule == b.rule) {
        let rule = group[0].rule;
        let (reason, fix) = group[0].rule.advice();
        page.put(if rule.is_hint() { BOLD } else { YELLOW.bold() }, format!("{}[{rule}]", level(rule))).end();
        if rule.is_hint() && group.len() > MOST_HINTS && !all {
            page.item(
                PLAIN,
                "  ",
                &format!(
                    "{}; the same for {}",
                    group[0].message,
                    some_of(group[1..].iter().map(|lint| &lint.subject), 3)
                ),
            );
        } else {
            let shown = if all { group.len() } else { group.len().min(MOST_WARNINGS) };
            for lint in &group[..shown] {
                page.put(DIM, format!("  {}:{}: ", lint.file, lint.line)).line(PLAIN, &lint.message);
            }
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
