//! Finds suspects cheaply. Each trial lacks two in five sentences, and so tells something about all of them.

use crate::app::experiment::bench::Outcome;
use crate::base::support::json::stable_number;

const MOST_PROMPTS: usize = 64;
/// For a 95% interval.
const Z: f64 = 1.96;

/// The prompts of a screening. `lacks[prompt][sentence]` says whether that prompt leaves the sentence out.
pub struct Design {
    pub lacks: Vec<Vec<bool>>,
    /// How many of the prompts each scenario runs under.
    pub per_scenario: usize,
}

/// What the screening says about one sentence.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hint {
    pub difference: f64,
    pub interval: [f64; 2],
    /// The effect, measured in standard errors.
    pub strength: f64,
    /// It stands out more on the scenarios of its own tool than on all.
    pub is_local: bool,
}

impl Design {
    pub fn new(sentences: usize, trials: u32) -> Self {
        let per_scenario = ((sentences / 5).clamp(3, 24) * trials as usize).min(MOST_PROMPTS);
        let prompts = (sentences + 2).max(per_scenario).min(MOST_PROMPTS);
        let mut lacks = vec![vec![false; sentences]; prompts];
        for sentence in 0..sentences {
            let mut rows: Vec<&mut Vec<bool>> = lacks.iter_mut().collect();
            let mut order: Vec<usize> = (0..prompts).collect();
            order.sort_by_cached_key(|row| stable_number(&(sentence, row)));
            for row in order.into_iter().take((2 * prompts).div_ceil(5)) {
                rows[row][sentence] = true;
            }
        }
        Self { lacks, per_scenario }
    }

    /// The scenarios that run under each prompt. They take the prompts in turn, in an order that changes with each lap.
    pub fn scenarios(&self, count: usize) -> Vec<Vec<usize>> {
        let mut by_prompt = vec![Vec::new(); self.lacks.len()];
        let mut lap = Vec::new();
        for scenario in 0..count {
            for _ in 0..self.per_scenario {
                if lap.iter().all(|row: &usize| by_prompt[*row].last() == Some(&scenario)) {
                    lap = (0..self.lacks.len()).collect();
                    lap.sort_by_cached_key(|row| stable_number(&(scenario, "lap", row)));
                }
                if let Some(free) = lap.iter().position(|row| by_prompt[*row].last() != Some(&scenario)) {
                    by_prompt[lap.remove(free)].push(scenario);
                }
            }
        }
        by_prompt
    }

    /// Forward selection: the strongest sentence is taken out of the outcomes before the next is weighed, so that it casts no
    /// suspicion on those that were often left out with it. `is_own` says whether a scenario expects a sentence's tool.
    pub fn read(&self, outcomes: &[Vec<Outcome>], is_own: impl Fn(usize, usize) -> bool) -> Vec<Hint> {
        let mut trials: Vec<(usize, &Outcome)> =
            outcomes.iter().enumerate().flat_map(|(row, all)| all.iter().map(move |one| (row, one))).collect();
        trials.sort_by_key(|(_, outcome)| outcome.scenario);
        // Each scenario is compared only with itself.
        let centred = |value: &dyn Fn(usize, &Outcome) -> bool| -> Vec<f64> {
            let scenarios = trials.chunk_by(|a, b| a.1.scenario == b.1.scenario);
            let centre = |own: &[(usize, &Outcome)]| {
                let values: Vec<f64> =
                    own.iter().map(|(row, outcome)| f64::from(u8::from(value(*row, outcome)))).collect();
                let mean = values.iter().sum::<f64>() / values.len() as f64;
                values.into_iter().map(move |value| value - mean)
            };
            scenarios.flat_map(centre).collect()
        };
        let mut passes = centred(&|_, outcome| outcome.passed);
        let sentences = self.lacks.first().map_or(0, Vec::len);
        let columns: Vec<[Vec<f64>; 2]> = (0..sentences)
            .map(|sentence| {
                [
                    centred(&|row, _| self.lacks[row][sentence]),
                    centred(&|row, outcome| self.lacks[row][sentence] && is_own(sentence, outcome.scenario)),
                ]
            })
            .collect();
        let freedom = (trials.len() as f64 * (1.0 - 1.0 / self.per_scenario as f64)).max(1.0);
        let mut hints = vec![Hint::default(); sentences];
        let mut open = Vec::from_iter(0..sentences);
        loop {
            // The added 1 keeps the noise above zero: outcomes that have not varied so far still might.
            let noise = ((dot(&passes, &passes) + 1.0) / freedom).sqrt();
            for sentence in &open {
                let [all, own] = columns[*sentence].each_ref().map(|column| fit(column, &passes, noise));
                let is_local = own.0.abs() / own.1 > all.0.abs() / all.1;
                let (slope, error) = if is_local { own } else { all };
                let interval = [(all.0 - Z * all.1).max(-1.0), (all.0 + Z * all.1).min(1.0)];
                hints[*sentence] =
                    Hint { difference: all.0.clamp(-1.0, 1.0), interval, strength: slope / error, is_local };
            }
            let strongest =
                open.iter().copied().max_by(|a, b| hints[*a].strength.abs().total_cmp(&hints[*b].strength.abs()));
            let Some(strongest) = strongest.filter(|sentence| hints[*sentence].strength.abs() > Z) else {
                return hints;
            };
            let column = &columns[strongest][usize::from(hints[strongest].is_local)];
            let (slope, _) = fit(column, &passes, noise);
            passes.iter_mut().zip(column).for_each(|(pass, lack)| *pass -= slope * lack);
            open.retain(|sentence| *sentence != strongest);
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The slope and its standard error.
fn fit(column: &[f64], passes: &[f64], noise: f64) -> (f64, f64) {
    let weight = dot(column, column);
    if weight == 0.0 { (0.0, f64::INFINITY) } else { (dot(column, passes) / weight, noise / weight.sqrt()) }
}
