//! A `mask` key: regular expressions for text that differs from run to run.

use regex::Regex;

use super::position::At;
use super::problem::Problems;

pub fn compile_pattern(source: &str, at: &At) -> Result<Regex, super::Problem> {
    Regex::new(source).map_err(|error| {
        let cause = error.to_string().lines().last().unwrap_or_default().to_owned();
        at.problem(format!("invalid regular expression: {cause}"), "mend it; lookarounds are not supported here")
    })
}

pub fn compile_masks(written: &[String], at: &At, problems: &mut Problems) -> Vec<Regex> {
    let compile = |(index, source): (usize, &String)| {
        let at = at.item(index);
        let mask = compile_pattern(source, &at)?;
        let swallows = |text: &&str| mask.is_match(text) && mask.replace_all(text, "").len() < 3;
        if ["", "The order is open."].iter().any(swallows) {
            return Err(at.problem("this mask matches any text", "match only what varies, or no edit would be seen"));
        }
        Ok(mask)
    };
    written.iter().enumerate().map(compile).filter_map(|mask| problems.keep(mask)).collect()
}
