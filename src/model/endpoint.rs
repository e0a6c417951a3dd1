//! Where a model's requests go, and with which key. Worked out at the first request, so a replay needs neither.

use std::fmt;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::settings::{Model, Provider};
use crate::input::Problem;

const SHORTEST_SECRET: usize = 8;

/// A key that a model could write by chance, such as `anything`, `not-needed` or `12345678`. Masking it would change
/// the model's words, and no provider issues one like it.
fn is_placeholder(key: &str) -> bool {
    let is_word = |part: &str| {
        let rest = part.get(1..).unwrap_or_default();
        part.len() <= 15
            && part.chars().all(|c| c.is_ascii_alphabetic())
            && (rest == rest.to_lowercase() || part == part.to_uppercase())
    };
    let parts: Vec<&str> = key.split([' ', '-', '_']).collect();
    let is_phrase = parts.len() <= 3 && parts[0] != "sk" && parts.iter().all(|part| is_word(part));
    let is_counting = "01234567890".contains(key) || key.trim_start_matches('0').is_empty();
    is_counting || (is_phrase && !key.to_lowercase().contains("secret"))
}

pub struct Endpoint {
    pub url: Url,
    pub headers: HeaderMap,
    pub client: reqwest::Client,
    pub key_variable: String,
    secrets: Vec<String>,
    /// Those that are no placeholders.
    real_secrets: Vec<String>,
}

/// The address without credentials or query, which is all that a message may show.
impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn parse_address(address: &str) -> Result<Url, Problem> {
    let usable = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host());
    usable.ok_or_else(|| {
        Problem::new("the base URL is not an http or https address", "write it like http://127.0.0.1:8080/v1")
    })
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// `OLLAMA_HOST` as Ollama's own client reads it: scheme and port are optional.
fn ollama_address(host: String) -> String {
    match (host.contains("://"), host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())) {
        (true, _) => host,
        (false, true) => format!("http://{host}"),
        (false, false) => format!("http://{host}:11434"),
    }
}

fn address(model: &Model) -> Result<Url, String> {
    let (from_environment, usual, route) = match model.provider {
        Provider::Anthropic => (variable("ANTHROPIC_BASE_URL"), "https://api.anthropic.com", "/v1/messages"),
        Provider::OpenAi => (variable("OPENAI_BASE_URL"), "https://api.openai.com/v1", "/chat/completions"),
        Provider::OpenAiResponses => (variable("OPENAI_BASE_URL"), "https://api.openai.com/v1", "/responses"),
        Provider::Ollama => {
            (variable("OLLAMA_HOST").map(ollama_address), "http://127.0.0.1:11434", "/v1/chat/completions")
        }
    };
    let base = model.settings.base_url.as_deref().or(from_environment.as_deref()).unwrap_or(usual);
    let mut url = parse_address(base)
        .map_err(|problem| format!("{} (it comes from the environment); {}", problem.message, problem.remedy))?;
    let path = url.path().trim_end_matches('/');
    let path = path.strip_suffix(route).unwrap_or(path);
    let path = if route.starts_with("/v1") { path.strip_suffix("/v1").unwrap_or(path) } else { path };
    url.set_path(&format!("{path}{route}"));
    Ok(url)
}

impl Endpoint {
    pub fn of(model: &Model) -> Result<Self, String> {
        let url = address(model)?;
        let usual = match model.provider {
            Provider::Anthropic
                if variable("ANTHROPIC_API_KEY").is_none() && variable("ANTHROPIC_AUTH_TOKEN").is_some() =>
            {
                "ANTHROPIC_AUTH_TOKEN"
            }
            Provider::Anthropic => "ANTHROPIC_API_KEY",
            Provider::OpenAi | Provider::OpenAiResponses => "OPENAI_API_KEY",
            Provider::Ollama => "OLLAMA_API_KEY",
        };
        let key_variable = model.settings.api_key_env.clone().unwrap_or_else(|| usual.to_owned());
        let key = variable(&key_variable);
        if key.is_none() && !is_loopback(&url) && model.provider != Provider::Ollama {
            return Err(format!(
                "{} needs a key: set {key_variable} (to anything, if the server takes none)",
                model.name
            ));
        }

        let mut wanted = vec![("content-type", "application/json".to_owned())];
        wanted.extend(key.iter().map(|key| match model.provider {
            Provider::Anthropic if key_variable != "ANTHROPIC_AUTH_TOKEN" => ("x-api-key", key.clone()),
            _ if url.path().contains("/openai/deployments/") => ("api-key", key.clone()),
            _ => ("authorization", format!("Bearer {key}")),
        }));
        match model.provider {
            Provider::Anthropic => {
                // The newer version rejects every sampling parameter; the older leaves that to the model.
                let samples = ["temperature", "top_p", "top_k"].iter().any(|name| model.params.contains_key(*name));
                wanted.push(("anthropic-version", if samples { "2023-06-01" } else { "2026-10-21" }.to_owned()));
            }
            Provider::OpenAi | Provider::OpenAiResponses => {
                wanted.extend(variable("OPENAI_ORG_ID").map(|id| ("openai-organization", id)));
                wanted.extend(variable("OPENAI_PROJECT_ID").map(|id| ("openai-project", id)));
            }
            Provider::Ollama => {}
        }
        let mut headers = HeaderMap::new();
        for (name, value) in wanted {
            let mut value = HeaderValue::from_str(&value).map_err(|_| {
                format!("the environment holds a character that the header `{name}` cannot carry; check {key_variable}")
            })?;
            value.set_sensitive(name.ends_with("key") || name == "authorization");
            headers.insert(HeaderName::from_static(name), value);
        }
        let in_query = url
            .query_pairs()
            .filter(|(name, _)| name.contains("key") || name.contains("token"))
            .map(|(_, value)| value.into_owned());
        let secrets: Vec<String> = key
            .into_iter()
            .chain(url.password().map(str::to_owned))
            .chain(in_query)
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
            .collect();
        let real_secrets = secrets.iter().filter(|secret| !is_placeholder(secret)).cloned().collect();
        Ok(Self { client: super::client::http_client(&url)?, url, headers, key_variable, secrets, real_secrets })
    }

    /// OpenAI's own API and Azure's want `max_completion_tokens`; most other servers know only `max_tokens`.
    pub fn is_openai_itself(&self) -> bool {
        self.url.host_str().is_some_and(|host| host.ends_with(".openai.com") || host.ends_with(".azure.com"))
    }

    /// For a message of our own, where masking a placeholder too does no harm.
    pub fn mask(&self, text: &mut String) {
        mask(text, self.secrets.iter());
    }

    fn mask_in_reply(&self, text: &mut String) {
        mask(text, self.real_secrets.iter());
    }

    /// Takes the key out of everything that a server sent, before anything else sees it.
    pub fn mask_all(&self, value: &mut Value) {
        match value {
            _ if self.real_secrets.is_empty() => {}
            Value::String(text) => self.mask_in_reply(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_all(item)),
            Value::Object(map) => {
                if map.keys().any(|key| self.real_secrets.iter().any(|secret| key.contains(secret))) {
                    let masked = |(mut key, item): (String, Value)| {
                        self.mask_in_reply(&mut key);
                        (key, item)
                    };
                    *map = std::mem::take(map).into_iter().map(masked).collect();
                }
                map.values_mut().for_each(|item| self.mask_all(item));
            }
            _ => {}
        }
    }
}

fn mask<'a>(text: &mut String, secrets: impl Iterator<Item = &'a String>) {
    for secret in secrets {
        if text.contains(secret) {
            *text = text.replace(secret, "[key]");
        }
    }
}
