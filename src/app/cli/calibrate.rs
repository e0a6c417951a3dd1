//! `harness calibrate`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Exit, Outcome, output};
use crate::app::report::figures::with_interval;
use crate::app::report::terminal::{BOLD, DIM, PLAIN, Page, YELLOW};
use crate::app::workflow::calibrate::{self, Measured};
use crate::base::input::FORMAT_VERSION;
use crate::base::support::files::shown;
use crate::base::support::text::{count, one_line, shell_word};
use crate::evaluate::compare::statistics::share_interval;
use crate::evaluate::results::Run;
use crate::evaluate::score::Tally;

const MOST_MISTAKES: usize = 5;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness calibrate latest --sample 50 --out labels.csv\n  harness calibrate latest --labels labels.csv"
)]
pub struct Arguments {
    /// A run's folder, `latest` or `previous`
    #[arg(default_value = "latest")]
    run: String,
    /// How many verdicts to draw, at random
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..), conflicts_with = "labels")]
    sample: u32,
    /// The CSV file to write, without the judge's verdicts
    #[arg(long, value_name = "FILE", required_unless_present = "labels", conflicts_with = "labels")]
    out: Option<PathBuf>,
    /// That file, with `holds` or `fails` in its column `label`
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Print JSON
    #[arg(long, requires = "labels")]
    json: bool,
}

pub fn calibrate(arguments: &Arguments) -> Outcome {
    let mut run = Run::open(&arguments.run)?;
    let Some(labels) = &arguments.labels else {
        let out = arguments.out.as_deref().unwrap_or(Path::new("labels.csv"));
        let (written, all) = calibrate::sample(&run, arguments.sample as usize, out)?;
        let next =
            format!("harness calibrate {} --labels {}", shell_word(&shown(&run.folder)), shell_word(&shown(out)));
        output::say(&format!(
            "wrote {written} of {} to {}\nWrite holds or fails under `label`, then: {next}",
            count(all, "verdict"),
            shown(out)
        ))?;
        return Ok(Exit::Passed);
    };
    let (judges, unlabelled) = calibrate::measure(&mut run, labels)?;
    crate::app::report::write_all(&run)?;
    if unlabelled > 0 {
        output::note(&format!("left out {} without a label", count(unlabelled, "row")));
    }
    if arguments.json {
        output::print_json(
            &json!({"version": FORMAT_VERSION, "unlabelled": unlabelled, "judges": judges.iter().map(as_json).collect::<Value>()}),
        )?;
    } else {
        output::print(&judges.iter().map(in_words).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Exit::Passed)
}

fn as_json(measured: &Measured) -> Value {
    let figure = |tally: Tally| json!({"count": tally.hits, "total": tally.total, "rate": tally.rate(), "interval": share_interval(tally.hits, tally.total)});
    let found = measured.calibration;
    json!({"judge": measured.judge, "misses": figure(found.misses), "false_alarms": figure(found.false_alarms), "unsure": measured.unsure})
}

fn in_words(measured: &Measured) -> String {
    let mut page = Page::default();
    let found = measured.calibration;
    page.line(
        BOLD,
        format!("{} on {}", measured.judge, count((found.misses.total + found.false_alarms.total) as usize, "label")),
    );
    page.line(PLAIN, format!("  misses        {}", with_interval(found.misses)));
    page.line(PLAIN, format!("  false alarms  {}", with_interval(found.false_alarms)));
    page.line(
        DIM,
        format!(
            "  A miss passes what fails. A false alarm fails what holds, or is unsure of it; it was unsure of {}.",
            measured.unsure
        ),
    );
    for (scenario, judgement) in measured.mistakes.iter().take(MOST_MISTAKES) {
        page.end();
        page.item(PLAIN, "  ", &format!("{scenario}: {}", one_line(&judgement.criterion, 200)));
        page.item(DIM, &format!("    {}: ", judgement.verdict), &one_line(&judgement.reason, 300));
    }
    page.end();
    match &measured.saved {
        Some(path) => page.line(DIM, format!("kept in {}, for the reports of later runs", shown(path))),
        None => page.line(YELLOW, "not kept: it takes labels of both kinds; sample a run that has failures too"),
    }
    page.finish()
}
