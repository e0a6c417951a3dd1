//! A comparison as tables and sentences.

use super::{BOLD, Cell, DIM, GREEN, PLAIN, Page, RED, YELLOW, row};
use crate::app::report::figures::{comparison_cells, conclusion, label, money, ratio, thousands};
use crate::base::support::text::{count, some_of};
use crate::evaluate::compare::{Comparison, Comparisons, Conclusion, Detail, SideDetail};
use crate::evaluate::results::Metric;

/// `per_tool` adds precision and recall.
pub fn comparison(report: &Comparisons, per_tool: bool) -> String {
    let mut page = Page::default();
    for (detail, entries) in report.pairs.iter().zip(report.by_pair()) {
        page.end();
        page.put(BOLD, format!("{} → {}", detail.a.name, detail.b.name))
            .line(PLAIN, format!(", compared on {}", count(detail.scenarios, "scenario")));
        page.end();
        // Two runs' names are too long for column heads.
        let names = if detail.a.name.len().max(detail.b.name.len()) > 16 {
            ["before", "after"]
        } else {
            [detail.a.name.as_str(), &detail.b.name]
        };
        figures(&mut page, detail, entries, names, report.pairs.len() > 1);
        page.end();
        page.put(PLAIN, "  ").wrapped(2, BOLD, &conclusion(&entries[0]));
        scenarios(&mut page, detail, names);
        if per_tool || report.pairs.len() == 1 {
            mix_ups(&mut page, detail, names);
        }
        if per_tool {
            tools(&mut page, detail, names);
        }
    }
    page.finish()
}

fn figures(page: &mut Page, detail: &Detail, entries: &[Comparison], [a, b]: [&str; 2], adjusted: bool) {
    let mut rows =
        vec![row(DIM, ["", a, b, "change", "95% interval", if adjusted { "p (Holm)" } else { "p" }, "verdict"])];
    for entry in entries {
        let style = match entry.verdict {
            Conclusion::Better => GREEN.bold(),
            Conclusion::Worse => RED.bold(),
            Conclusion::Inconclusive => DIM,
        };
        let name = if entry.metric == Metric::Blocked { "blocked per trial".into() } else { label(entry.metric) };
        let verdict = if entry.scenarios == 0 { "nothing to count".into() } else { entry.verdict.to_string() };
        rows.push(
            row(PLAIN, [name].into_iter().chain(comparison_cells(entry)))
                .into_iter()
                .chain([(style, verdict)])
                .collect(),
        );
    }
    let mut beside = |name: &str, style, cell: &dyn Fn(&SideDetail) -> Option<String>| {
        let cells = [&detail.a, &detail.b].map(cell);
        if cells.iter().any(Option::is_some) {
            rows.push(row(style, [name.to_owned()].into_iter().chain(cells.map(|cell| cell.unwrap_or("–".into())))));
        }
    };
    let any_unconfirmed = detail.a.unconfirmed + detail.b.unconfirmed > 0;
    let k = detail.a.pass_hat_k.len().min(detail.b.pass_hat_k.len());
    if any_unconfirmed {
        beside("unconfirmed calls", RED.bold(), &|side| Some(side.unconfirmed.to_string()));
    }
    if k > 1 {
        beside(&format!("pass^{k}"), PLAIN, &|side| Some(format!("{:.3}", side.pass_hat_k[k - 1])));
    }
    beside("steps per trial", PLAIN, &|side| Some(format!("{:.1}", side.steps_per_trial)));
    beside("tokens per trial", PLAIN, &|side| Some(thousands(side.tokens_per_trial.round() as u64)));
    beside("cost per trial", PLAIN, &|side| side.cost_per_trial.map(money));
    page.table(&rows, "lrrrrrl");
}

fn scenarios(page: &mut Page, detail: &Detail, names: [&str; 2]) {
    let mut list = |style, lead: String, items: &[String], most: usize| {
        if !items.is_empty() {
            page.put(style, format!("  {lead} ({}):", items.len())).end();
            page.item(PLAIN, "    ", &some_of(items, most));
        }
    };
    list(RED, "Passing less often".into(), &detail.worsened, 20);
    list(GREEN, "Passing more often".into(), &detail.improved, 20);
    for (side, name) in [&detail.a, &detail.b].into_iter().zip(names) {
        list(YELLOW, format!("Flaky in {name}"), &side.flaky, 20);
        list(DIM, format!("Left out, only in {name}"), &side.only_here, 6);
        list(RED, format!("Left out, errors in {name}"), &side.errored, 20);
    }
}

fn mix_ups(page: &mut Page, detail: &Detail, names: [&str; 2]) {
    for (side, name) in [&detail.a, &detail.b].into_iter().zip(names) {
        let mistakes =
            side.confusion.cells.iter().filter(|cell| cell.choice.expected != cell.choice.called).map(|cell| {
                let [called, expected] =
                    [&cell.choice.called, &cell.choice.expected].map(|tool| tool.as_deref().unwrap_or("no call"));
                format!("{called} in place of {expected} ({}×)", cell.count)
            });
        let mistakes = some_of(mistakes, 5);
        if !mistakes.is_empty() {
            page.line(DIM, format!("  Mix-ups in {name}:"));
            page.item(PLAIN, "    ", &mistakes);
        }
    }
}

fn tools(page: &mut Page, detail: &Detail, [a, b]: [&str; 2]) {
    let sides = [&detail.a.confusion.tools, &detail.b.confusion.tools];
    let names: std::collections::BTreeSet<&String> = sides.iter().flat_map(|tools| tools.keys()).collect();
    if names.is_empty() {
        return;
    }
    let mut rows: Vec<Vec<Cell>> = vec![row(DIM, ["", "precision", "", "recall", ""]), row(DIM, ["", a, b, a, b])];
    for name in names {
        let [of_a, of_b] =
            sides.map(|tools| tools.get(name).map(|tool| (tool.precision, tool.recall)).unwrap_or_default());
        rows.push(row(PLAIN, [name.clone(), ratio(of_a.0), ratio(of_b.0), ratio(of_a.1), ratio(of_b.1)]));
    }
    page.end();
    page.table(&rows, "lr");
}
