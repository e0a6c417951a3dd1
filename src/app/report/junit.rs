//! JUnit XML: failures apart from errors, and known failures as skipped.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::base::support::text::{inert, one_line};
use crate::evaluate::results::{Results, RunStatus};
use crate::evaluate::score::{Status, TrialResult};

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new("harness");
    let flaky = results.verdict.proved_flaky();
    for (variant, trials) in results.by_variant() {
        let numbered = trials.iter().any(|trial| trial.trial > 1);
        let mut suite = TestSuite::new(inert(variant).as_ref());
        suite.add_test_cases(
            trials.into_iter().map(|trial| case(trial, numbered, flaky.contains(&(&trial.variant, &trial.scenario)))),
        );
        report.add_test_suite(suite);
    }
    // A run can fail with no trial to blame, and a CI system that reads only this file must still see it.
    let unexplained = match results.verdict.status {
        RunStatus::Failed if report.failures == 0 => Some(NonSuccessKind::Failure),
        RunStatus::Incomplete if report.errors == 0 => Some(NonSuccessKind::Error),
        _ => None,
    };
    if let Some(kind) = unexplained {
        let mut status = TestCaseStatus::non_success(kind);
        status.set_message(one_line(&results.verdict.reasons.join("; "), 1000));
        let mut suite = TestSuite::new("harness");
        suite.add_test_case(TestCase::new("the run's verdict", status));
        report.add_test_suite(suite);
    }
    report.serialize(out).map_err(io::Error::other)
}

fn case(trial: &TrialResult, numbered: bool, is_flaky: bool) -> TestCase {
    let lines = trial.findings.iter().map(|finding| finding.in_full());
    let details = trial.error.iter().chain(&trial.error_log).cloned().chain(lines).collect::<Vec<_>>().join("\n");
    let first = trial.faults().first().copied();
    let (mut status, lead) = match trial.status {
        Status::Passed => (TestCaseStatus::success(), ""),
        Status::Failed if is_flaky => (TestCaseStatus::skipped(), "flaky: "),
        Status::Failed if trial.known => (TestCaseStatus::skipped(), "known failure: "),
        Status::Failed => (TestCaseStatus::non_success(NonSuccessKind::Failure), ""),
        Status::Error => (TestCaseStatus::non_success(NonSuccessKind::Error), ""),
    };
    if trial.status != Status::Passed {
        let message = trial.error.as_ref().or(first.map(|finding| &finding.message)).map_or("", String::as_str);
        let kind = match (&trial.error, first) {
            (None, Some(finding)) => finding.kind.to_string(),
            _ => "error".into(),
        };
        status
            .set_message(one_line(&format!("{lead}{message}"), 400))
            .set_type(kind)
            .set_description(inert(&details).as_ref());
    }
    let name = if numbered { format!("{} #{}", trial.scenario, trial.trial) } else { trial.scenario.clone() };
    let mut case = TestCase::new(inert(&name).as_ref(), status);
    case.set_classname(inert(&trial.variant).as_ref()).set_time(Duration::from_millis(trial.latency_ms.unwrap_or(0)));
    if trial.status != Status::Passed {
        case.extra.insert("file".into(), inert(&trial.file).as_ref().into());
        case.extra.extend(trial.line.map(|line| ("line".into(), line.to_string().into())));
    }
    case
}
