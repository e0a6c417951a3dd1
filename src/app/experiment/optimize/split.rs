//! Scenarios in three parts. The wordings of one request stay together, and each tool is spread over all three.

use indexmap::IndexMap;

use crate::app::experiment::Subject;
use crate::base::input::Problem;
use crate::base::support::json::stable_number;
use crate::base::support::text::count;
use crate::evaluate::compare::statistics::detectable;

/// With fewer, not even a clean sweep has p under 0.05.
const FEWEST_SEALED: usize = 6;

#[derive(Clone, Copy)]
enum Use {
    Learn,
    Choose,
    Seal,
}

/// Half are sealed, since that one test is all that can give a verdict.
const DEAL: [Use; 10] = [
    Use::Learn,
    Use::Seal,
    Use::Choose,
    Use::Seal,
    Use::Learn,
    Use::Seal,
    Use::Choose,
    Use::Seal,
    Use::Learn,
    Use::Seal,
];
const FEWEST_UNITS: usize = 2 * FEWEST_SEALED;

/// Positions among the subjects.
#[derive(Default)]
pub struct Split {
    pub learn: Vec<usize>,
    pub choose: Vec<usize>,
    pub sealed: Vec<usize>,
    sealed_units: usize,
}

impl Split {
    pub fn of(subjects: &[Subject]) -> Result<Self, Problem> {
        let mut units: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (position, subject) in subjects.iter().enumerate() {
            units.entry(&subject.unit).or_default().push(position);
        }
        units.sort_by_cached_key(|unit, members| (subjects[members[0]].tools.first(), stable_number(unit)));
        let mut split = Self::default();
        for (members, part) in units.values().zip(DEAL.iter().cycle()) {
            match part {
                Use::Learn => split.learn.extend(members),
                Use::Choose => split.choose.extend(members),
                Use::Seal => {
                    split.sealed.extend(members);
                    split.sealed_units += 1;
                }
            }
        }
        if split.sealed_units < FEWEST_SEALED {
            let grouped = if units.len() < subjects.len() { ", with each group as one," } else { "" };
            return Err(Problem::new(
                format!(
                    "the suite is too small for a held-out test: {}{grouped} would hold out {}, and a verdict takes {FEWEST_SEALED}",
                    count(units.len(), "scenario"),
                    split.sealed_units
                ),
                format!(
                    "it takes {FEWEST_UNITS} scenarios, and 90 are better; `harness generate --out scenarios/generated` writes more"
                ),
            ));
        }
        for part in [&mut split.learn, &mut split.choose, &mut split.sealed] {
            part.sort_unstable();
        }
        Ok(split)
    }

    pub fn caution(&self) -> Option<String> {
        let reach = detectable(&vec![0.0; self.sealed_units]);
        let gain = if reach > 1.0 {
            "only a gain on nearly all of them".to_owned()
        } else {
            format!("only a gain of about {:.0} points or more", reach * 100.0)
        };
        (reach > 0.3).then(|| {
            format!(
                "{} will be held out, which can show {gain}; `harness generate` writes more",
                count(self.sealed_units, "scenario")
            )
        })
    }
}
