//! Where a model's requests go, and with which key. Worked out at the first request, so a replay needs neither.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::ShownPrompt;
use super::error::ModelError;
use super::failure::{Cause, MAX_RESPONSE_BYTES, RequestFailure};
use super::headers::{self, Header};
use super::http::{Connections, is_loopback, parse_address};
use super::providers::{Connection, api};
use super::secrets::Secrets;
use super::settings::Model;
use crate::base::support::environment::Environment;
use crate::base::support::lock;
use crate::base::support::text::inert;

const MOST_OPENINGS: usize = 128;

pub struct Endpoint {
    pub url: Url,
    pub secrets: Secrets,
    headers: HeaderMap,
    client: reqwest::Client,
    key_variable: String,
    /// By prompt: the part of a request's body that never changes.
    openings: Mutex<HashMap<String, Arc<Vec<u8>>>>,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

/// The address without credentials or query, which is all that a message may show.
impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }
}

fn address(model: &Model, environment: &Environment) -> Result<Url, ModelError> {
    let (provider, route) = (model.provider, model.provider.route);
    let from_environment = environment.text(provider.address_variable).map(provider.read_address);
    let base = model.settings.base_url.as_deref().or(from_environment.as_deref()).unwrap_or(provider.usual_address);
    let mut url = parse_address(base).map_err(ModelError::BadAddress)?;
    let path = url.path().trim_end_matches('/');
    let path = path.strip_suffix(route).unwrap_or(path);
    let path = if route.starts_with("/v1") { path.strip_suffix("/v1").unwrap_or(path) } else { path };
    url.set_path(&format!("{path}{route}"));
    Ok(url)
}

/// The client's own message is only "builder error".
fn cannot_set_up(error: &reqwest::Error, environment: &Environment) -> ModelError {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    match ["SSL_CERT_FILE", "SSL_CERT_DIR"]
        .into_iter()
        .find_map(|name| Some(format!("{name} ({})", environment.text(name)?)))
    {
        Some(place) => ModelError::NoCertificates { cause, place },
        None => ModelError::Http(cause),
    }
}

impl Endpoint {
    pub fn of(model: &Model, environment: &Environment, connections: &Connections) -> Result<Self, ModelError> {
        let (url, provider) = (address(model, environment)?, model.provider);
        let usual = provider
            .key_variables
            .iter()
            .find(|name| environment.text(name).is_some())
            .unwrap_or(&provider.key_variables[0]);
        let key_variable = model.settings.api_key_env.as_deref().unwrap_or(usual);
        let key = environment.text(key_variable);
        let custom = headers::of(model, environment)?;
        // A gateway may hold the provider's key itself.
        if key.is_none()
            && provider.needs_key
            && !is_loopback(&url)
            && custom.iter().all(|header| header.secrets.is_empty())
        {
            return Err(ModelError::NoKey { model: model.name.clone(), variable: key_variable.to_owned() });
        }
        let connection = Connection { url: &url, key, key_variable, params: &model.params, environment };
        let own = [("content-type", "application/json".to_owned())].into_iter().chain((provider.headers)(&connection));
        let own = own.map(|(name, value)| Header {
            name: name.to_owned(),
            value,
            source: key_variable.to_owned(),
            secrets: Vec::new(),
        });
        let (mut headers, mut in_headers) = (HeaderMap::new(), Vec::new());
        for Header { name, value, source, secrets } in own.chain(custom) {
            let sendable = HeaderName::try_from(&name).ok().zip(HeaderValue::from_str(&value).ok());
            let (known, mut value) =
                sendable.ok_or_else(|| ModelError::BadHeader { header: name.clone(), variable: source })?;
            value.set_sensitive(name.ends_with("key") || name == "authorization" || !secrets.is_empty());
            headers.insert(known, value);
            in_headers.extend(secrets);
        }
        let in_query = url.query_pairs().filter(|(name, _)| name.contains("key") || name.contains("token"));
        let secrets = key
            .into_iter()
            .chain(url.password())
            .map(str::to_owned)
            .chain(in_headers)
            .chain(in_query.map(|(_, value)| value.into_owned()));
        Ok(Self {
            client: connections.to(&url).map_err(|error| cannot_set_up(&error, environment))?,
            secrets: Secrets::new(secrets),
            url,
            headers,
            openings: Mutex::default(),
            key_variable: key_variable.to_owned(),
        })
    }

    /// Tools and prompt are serialised once, and not for each request. Each scenario may have a prompt of its own, so few are kept.
    pub fn opening(&self, model: &Model, shown: &ShownPrompt) -> Arc<Vec<u8>> {
        let mut openings = lock(&self.openings);
        if openings.len() >= MOST_OPENINGS && !openings.contains_key(&shown.id) {
            openings.clear();
        }
        let build = || Arc::new(api::opening(model.provider.api, &model.request_settings(), &shown.prompt, &self.url));
        openings.entry(shown.id.clone()).or_insert_with(build).clone()
    }

    /// `headers` replace the endpoint's own of their names.
    pub async fn post(&self, body: Vec<u8>, headers: HeaderMap, timeout: Duration) -> Result<Response, Cause> {
        let broken = |error: reqwest::Error| Cause::of_transport(error, timeout);
        tracing::debug!("POST {self} {}", self.for_log(&String::from_utf8_lossy(&body)));
        let request = self
            .client
            .post(self.url.clone())
            .headers(self.headers.clone())
            .headers(headers)
            .timeout(timeout)
            .body(body);
        let mut response = request.send().await.map_err(broken)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if bytes.len() + chunk.len() > MAX_RESPONSE_BYTES {
                return Err(Cause::TooLarge);
            }
            bytes.extend(chunk);
        }
        let (status, text) = (response.status().as_u16(), String::from_utf8_lossy(&bytes).into_owned());
        tracing::debug!("{status} from {self} {}", self.for_log(&text));
        Ok(Response { status, headers: std::mem::take(response.headers_mut()), text })
    }

    /// JSON is parsed first, since its escapes could hide a key.
    fn for_log(&self, text: &str) -> String {
        let mut shown = serde_json::from_str::<serde_json::Value>(text)
            .map_or_else(|_| text.replace('\n', " "), |body| body.to_string());
        self.secrets.mask_message(&mut shown);
        // A CI runner would take `##vso[` for a command.
        inert(&shown).replace("##", "#\\u0023")
    }

    pub fn failure(&self, mut cause: Cause, retries: u32) -> ModelError {
        if let Some(text) = cause.foreign_text() {
            self.secrets.mask_message(text);
        }
        ModelError::Request(Box::new(RequestFailure {
            endpoint: self.to_string(),
            key_variable: self.key_variable.clone(),
            cause,
            retries,
        }))
    }
}
