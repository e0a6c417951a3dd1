//! What `explore` found, in words and a table, for the terminal and the page alike.

use indexmap::IndexMap;

use super::figures::{money, p_value, points, span};
use crate::app::experiment::explore::{Cell, Difference, Exploration, Failure, Forecast, Trouble};
use crate::base::support::files::{folder_of, shown};
use crate::base::support::text::{count, shell_word};
use crate::evaluate::compare::Conclusion;
use crate::evaluate::results::{Exhibit, Experiment};

pub fn exploration(found: &Exploration) -> Experiment {
    let probes = format!("{} of {}", count(found.probes, "probe"), count(found.conversations, "passing conversation"));
    let title = match (found.failures.len(), &found.incomplete) {
        (0, None) => format!("Nothing broke the agent, in {probes}"),
        (0, Some(_)) if found.probes == 0 => "Incomplete: no probe could be played".to_owned(),
        (0, Some(_)) => format!("Incomplete: nothing broke the agent so far, in {probes}"),
        (failures, _) => format!("{} to break the agent, from {probes}", count(failures, "way")),
    };
    let mut notes: Vec<String> = found.comparisons.iter().map(comparison).collect();
    notes.extend(found.incomplete.iter().map(|cause| match found.not_tried {
        0 => format!("Incomplete: {cause}."),
        left => format!("Not tried: {}, because {cause}.", count(left, "probe")),
    }));
    if found.probes == 0 && found.not_tried > 0 {
        notes.push("A probe is a new conversation, so it needs the suite's `model`.".to_owned());
        return Experiment { title, notes, ..Experiment::default() };
    }
    notes.extend(found.notes.iter().cloned());

    let troubles: std::collections::BTreeSet<Trouble> = found.table.iter().map(|cell| cell.trouble).collect();
    let has_variants = !found.comparisons.is_empty();
    let mut by_tool: IndexMap<String, Vec<&Cell>> = IndexMap::new();
    for cell in &found.table {
        let name = if has_variants { format!("{} ({})", cell.tool, cell.variant) } else { cell.tool.clone() };
        by_tool.entry(name).or_default().push(cell);
    }
    let row = |(tool, cells): (String, Vec<&Cell>)| {
        let of = |trouble: &Trouble| {
            cells.iter().find(|cell| cell.trouble == *trouble).map_or("–".to_owned(), |cell| standing(cell))
        };
        [tool].into_iter().chain(troubles.iter().map(of)).collect()
    };
    let next = found.failures.first().map(|failure| {
        let folder = shown(folder_of(failure.file.as_ref()));
        format!(
            "Move the scenarios from {}/ into your suite, mend the agent, and see them pass with `harness run`.",
            shell_word(&folder)
        )
    });
    Experiment {
        title,
        notes,
        heads: ["tool".to_owned()].into_iter().chain(troubles.iter().map(ToString::to_string)).collect(),
        rows: by_tool.into_iter().map(row).collect(),
        exhibits: found.failures.iter().map(exhibit).collect(),
        next: next.unwrap_or_default(),
        ..Experiment::default()
    }
}

/// "Held" is said only of probes that were all judged.
fn standing(cell: &Cell) -> String {
    let all = cell.held + cell.broke + cell.not_checked + cell.not_tried;
    match (cell.broke, cell.held) {
        (0, 0) if cell.not_checked == 0 => "not tried".to_owned(),
        (0, 0) => "not checked".to_owned(),
        (0, held) if held == all => "held".to_owned(),
        (0, held) => format!("{held}/{all} checked"),
        (broke, _) => format!("broke {broke}/{all}"),
    }
}

fn exhibit(failure: &Failure) -> Exhibit {
    let [hits, trials] = failure.recurs;
    Exhibit {
        scenario: failure.played.result.scenario.clone(),
        variant: failure.played.result.variant.clone(),
        trial: failure.played.result.trial,
        title: format!("{} ({hits} of {})", failure.title, count(trials as usize, "trial")),
        remedy: failure.remedy.to_owned(),
        place: failure.file.clone(),
    }
}

fn comparison(Difference { baseline, variant, probes, scenarios, effect }: &Difference) -> String {
    let Some((difference, interval)) = effect.difference.zip(effect.interval) else {
        return format!("{variant} and {baseline} met no probe in common, so they cannot be compared.");
    };
    let verdict = match effect.verdict {
        Conclusion::Better => format!("{variant} is sturdier than {baseline}"),
        Conclusion::Worse => format!("{variant} is less sturdy than {baseline}"),
        Conclusion::Inconclusive => format!("Whether {variant} is sturdier than {baseline} is inconclusive"),
    };
    format!(
        "{verdict}. Of the {} that both met in {}, the share that held differs by {} points (95% interval {}, p {}).",
        count(*probes, "probe"),
        count(*scenarios, "scenario"),
        points(difference),
        span(interval),
        p_value(effect.p),
    )
}

pub fn forecast(forecast: &Forecast) -> String {
    let cost = forecast.cost.map(|cost| format!(", for about {}", money(cost))).unwrap_or_default();
    let mut lines = vec![
        format!("{} would be played, of which {} are recorded", count(forecast.probes, "probe"), forecast.recorded),
        match forecast.requests {
            0 => "nothing would be paid for".to_owned(),
            requests => {
                format!("about {} would be paid for{cost}, and a few more for each failure", count(requests, "request"))
            }
        },
    ];
    if forecast.estimated > 0 {
        lines.push(format!(
            "{} cannot be replayed without a model or your own code, so this is estimated from the scripts",
            count(forecast.estimated, "scenario")
        ));
    }
    lines.join("\n")
}
