//! Adds a variant to the suite's file, and leaves the rest of it, comments included, as it is.

use std::path::Path;

use serde_json::{Value, json};

use super::Error;
use crate::base::input::{self, Problem, parse_yaml, to_yaml};
use crate::base::support::files;

/// Returns the variant's name: `optimized`, or the first such name that is free.
pub fn write_variant(suite_file: &Path, variant: &Value) -> Result<String, Error> {
    let text = input::read_text(suite_file)?;
    let mut wanted = parse_yaml(&text)?;
    let names = (1..).map(|number| if number == 1 { "optimized".to_owned() } else { format!("optimized-{number}") });
    let mut names = names.filter(|name| wanted["variants"].get(name).is_none_or(|known| known == variant));
    let name = names.next().unwrap_or_default();
    if wanted["variants"].get(&name).is_some() {
        return Ok(name);
    }
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let is_content = |line: &String| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let heading = lines
        .iter()
        .position(|line| line.split('#').next().map(str::trim_end) == Some("variants:"))
        .unwrap_or_else(|| {
            lines.push("variants:".into());
            lines.len() - 1
        });
    let own: Vec<usize> = (heading + 1..lines.len())
        .filter(|line| is_content(&lines[*line]))
        .take_while(|line| lines[*line].starts_with(' '))
        .collect();
    let indent = own.first().map_or(2, |line| lines[*line].len() - lines[*line].trim_start().len());
    let end = own.last().unwrap_or(&heading) + 1;
    lines.splice(
        end..end,
        to_yaml(&json!({&name: variant})).lines().map(|line| format!("{:indent$}{line}", "")).collect::<Vec<_>>(),
    );
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = lines.join(line_end) + line_end;
    if let Some(variants) = wanted
        .as_object_mut()
        .map(|suite| suite.entry("variants").or_insert(Value::Null))
        .filter(|variants| variants.is_null() || variants.is_object())
    {
        variants[&name] = variant.clone();
    }
    if parse_yaml(&edited).ok() != Some(wanted) {
        return Err(Problem::new(
            "the variant cannot be added without rewriting this file",
            "paste it under `variants` yourself",
        )
        .in_file(suite_file)
        .into());
    }
    files::write(suite_file, edited)?;
    Ok(name)
}
