//! A real MCP server as a backend: how it is written, and how it is reached.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::input::{At, OneOrMany, Problems, compile_masks};
use crate::base::support::json::fingerprint;
use crate::base::support::text::suggest;

const USUAL_TIMEOUT: f64 = 60.0;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerFile {
    /// A program and its arguments, started for each trial in this file's folder. `{{ scratch }}` is the trial's own folder.
    pub command: Vec<String>,
    /// A server on streamable HTTP, which gets a session for each trial.
    pub url: Option<String>,
    /// More variables for `command`. A provider's key reaches it only from here: `KEY: "{{ env.KEY }}"`.
    pub env: IndexMap<String, String>,
    /// The environment variable that holds the bearer token for `url`.
    pub token_env: Option<String>,
    /// More headers for `url`: `X-Api-Key: "{{ env.MY_KEY }}"`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, String>,
    /// A folder whose content each trial finds in its scratch folder.
    pub files: Option<String>,
    /// Seconds to start, and for each call; 60 unless set.
    #[schemars(range(min = 0.001, max = 3600))]
    #[serde(skip_serializing)]
    pub timeout: Option<f64>,
    /// Regular expressions for text in results that differs from run to run, such as the time or a new id.
    #[serde(skip_serializing)]
    pub mask: OneOrMany<String>,
    /// A replay takes the recorded results, and does not start the `command`.
    #[serde(skip_serializing)]
    pub recorded: bool,
}

#[cfg_attr(not(feature = "mcp"), expect(dead_code, reason = "only the MCP client starts a server"))]
pub struct ServerSpec {
    pub written: ServerFile,
    /// Where the command runs.
    pub folder: PathBuf,
    pub files: Option<PathBuf>,
    pub timeout: Duration,
    /// Changes with what is written, and with the files that a trial starts from.
    pub fingerprint: String,
    pub at: At,
    masks: Vec<Regex>,
}

impl ServerSpec {
    pub fn compile(file: &ServerFile, at: &At, problems: &mut Problems) -> Self {
        if file.command.is_empty() == file.url.is_none() {
            problems.push(
                at.key_problem("a server has either a `command` or a `url`", "write `command: [node, server.js]`"),
            );
        }
        let strays = [
            ("env", !file.env.is_empty() && file.url.is_some(), "command"),
            ("files", file.files.is_some() && file.url.is_some(), "command"),
            ("headers", !file.headers.is_empty() && file.url.is_none(), "url"),
            ("token_env", file.token_env.is_some() && file.url.is_none(), "url"),
        ];
        for (key, _, owner) in strays.into_iter().filter(|(_, is_stray, _)| *is_stray) {
            problems.push(at.key(key).key_problem(format!("`{key}` goes with `{owner}`"), "remove it"));
        }
        problems.keep(crate::wire::client::headers::check(&file.headers, &at.key("headers")));
        let words = file.command.iter().enumerate().map(|(index, word)| (word, at.key("command").item(index)));
        for (text, at) in words.chain(file.env.iter().map(|(name, value)| (value, at.key("env").key(name)))) {
            let invalid =
                |error| at.problem(format!("invalid template: {error}"), "write `{{ scratch }}` or `{{ env.NAME }}`");
            let read = problems.keep(variables_in(text).map_err(invalid));
            for name in read.iter().flatten().filter(|name| *name != "scratch" && !name.starts_with("env.")) {
                problems.push(at.problem(format!("unknown variable `{name}`"), suggest(name, ["scratch", "env.NAME"])));
            }
        }
        let files = file.files.as_ref().map(|name| at.resolve(name));
        let content = files.as_deref().and_then(|folder| {
            problems.keep(content_of(folder).map_err(|error| {
                at.key("files")
                    .problem(format!("cannot read the folder: {error}"), "give a folder, relative to this file")
            }))
        });
        Self {
            fingerprint: fingerprint(&(file, content)),
            folder: at.resolve("."),
            timeout: Duration::from_secs_f64(file.timeout.unwrap_or(USUAL_TIMEOUT)),
            written: file.clone(),
            files,
            at: at.clone(),
            masks: compile_masks(&file.mask, &at.key("mask"), problems),
        }
    }

    /// A `command` is code under test, so a replay must notice when it breaks.
    pub fn runs_in_every_mode(&self) -> bool {
        self.written.url.is_none() && !self.written.recorded
    }

    /// A result without its kind of line end, and without what `mask` and `folder` match.
    pub fn masked(&self, result: &str, folder: Option<&Regex>) -> String {
        self.masks.iter().chain(folder).fold(result.replace("\r\n", "\n").replace(r"\r\n", r"\n"), |text, mask| {
            mask.replace_all(&text, "\0").into_owned()
        })
    }

    pub fn masked_values(&self, result: &str) -> impl Iterator<Item = String> {
        self.masks.iter().flat_map(|mask| mask.find_iter(result)).map(|found| found.as_str().to_owned())
    }
}

/// The variables that a word of `command` or a value of `env` reads, such as `env.REGION`.
pub(super) fn variables_in(text: &str) -> Result<BTreeSet<String>, minijinja::Error> {
    Ok(minijinja::Environment::new().template_from_str(text)?.undeclared_variables(true).into_iter().collect())
}

fn content_of(folder: &std::path::Path) -> std::io::Result<Vec<(String, String)>> {
    let mut content = Vec::new();
    std::fs::read_dir(folder)?;
    for path in crate::base::support::files::walk(folder, &|_| true)? {
        let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        let bytes = std::fs::read(&path)?;
        // Git may check a text out with either line end.
        let bytes =
            String::from_utf8(bytes).map_or_else(|other| other.into_bytes(), |text| text.replace("\r\n", "\n").into());
        content.push((name, crate::base::support::json::fingerprint_bytes(&bytes)));
    }
    Ok(content)
}
