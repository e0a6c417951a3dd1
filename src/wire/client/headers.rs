//! Headers for a gateway: those under `headers`, and those in the variable that the provider's SDK reads.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};
use reqwest::header::HeaderName;

use super::error::ModelError;
use crate::base::input::{At, Problem};
use crate::base::support::environment::Environment;
use crate::base::support::text::pattern;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{\s*env\.([A-Za-z0-9_]+)\s*\}\}"));
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)auth|key|token|secret|cookie|password"));

pub struct Header {
    pub name: String,
    pub value: String,
    /// Where it comes from, for a message.
    pub source: String,
    pub secrets: Vec<String>,
}

impl Header {
    pub fn plain(name: &str, value: String, source: &str) -> Self {
        Self { name: name.to_owned(), value, source: source.to_owned(), secrets: Vec::new() }
    }
}

pub fn variables(written: &IndexMap<String, String>) -> impl Iterator<Item = String> {
    written.values().flat_map(|value| VARIABLE.captures_iter(value)).map(|found| found[1].to_owned())
}

/// No excerpt is shown, since the line may hold a key.
pub fn check(written: &IndexMap<String, String>, at: &At) -> Result<(), Problem> {
    for (name, value) in written {
        let rest = VARIABLE.replace_all(value, "");
        let message = if HeaderName::try_from(name).is_err() {
            format!("`{name}` cannot be a header's name")
        } else if rest.contains("{{") || rest.contains('$') {
            format!("the header `{name}` has a placeholder that nothing fills in")
        } else if CREDENTIAL.is_match(name) && rest == *value {
            format!("the header `{name}` seems to hold a key, which belongs in the environment")
        } else {
            continue;
        };
        return Err(Problem::new(message, "write it like `X-Api-Key: \"{{ env.MY_KEY }}\"`")
            .in_file(at.file())
            .on_line(at.key(name).line()));
    }
    Ok(())
}

/// A later one replaces an earlier one of its name.
pub fn of(
    headers_variable: Option<&str>,
    written: &IndexMap<String, String>,
    environment: &Environment,
) -> Result<Vec<Header>, ModelError> {
    let mut headers = Vec::new();
    // A key may stand alone, or after `Bearer`.
    let secrets_in = |value: &str| value.rsplit(' ').next().map(str::to_owned);
    if let Some(variable) = headers_variable {
        for (name, value) in
            environment.text(variable).unwrap_or_default().lines().filter_map(|line| line.split_once(':'))
        {
            let name = name.trim().to_owned();
            let value = value.trim().to_owned();
            // Masking a team's name would change the model's words.
            let is_secret = CREDENTIAL.is_match(&name) || value.contains(char::is_numeric);
            headers.push(Header {
                secrets: if is_secret { Vec::from_iter(secrets_in(&value)) } else { Vec::new() },
                name,
                value,
                source: variable.to_owned(),
            });
        }
    }
    for (name, written) in written {
        let needed: Vec<String> = VARIABLE.captures_iter(written).map(|found| found[1].to_owned()).collect();
        if let Some(unset) = needed.iter().find(|variable| environment.text(variable).is_none()) {
            return Err(ModelError::NoHeaderValue { header: name.clone(), variable: unset.clone() });
        }
        let value = VARIABLE
            .replace_all(written, |found: &Captures<'_>| environment.text(&found[1]).unwrap_or_default())
            .into_owned();
        let secrets = needed.iter().filter_map(|variable| secrets_in(environment.text(variable)?)).collect();
        headers.push(Header {
            name: name.clone(),
            value,
            source: needed.first().map_or("`headers`".into(), Clone::clone),
            secrets,
        });
    }
    Ok(headers)
}
