//! Where a model's requests go, and with which key. Worked out at the first request, so a replay needs neither.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indexmap::IndexMap;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Url};
use serde_json::value::{RawValue, to_raw_value};

use super::error::ModelError;
use super::failure::{Cause, MAX_RESPONSE_BYTES, RequestFailure, root_cause};
use super::headers::{self, Header};
use super::http::{Connections, is_loopback, parse_address};
use super::model::Model;
use super::response::Response;
use crate::base::support::environment::Environment;
use crate::base::support::json::to_bytes;
use crate::base::support::lock;
use crate::base::support::secrets::{self, Secrets};
use crate::base::support::text::inert;
use crate::wire::formats::{self, Connection, Message, ShownPrompt, Target};

const MOST_OPENINGS: usize = 128;
const USUAL_REGION: &str = "us-east-1";

/// The keys of a request that stay the same throughout a conversation, each serialised once.
type Opening = IndexMap<String, Box<RawValue>>;

pub struct Endpoint {
    model: Arc<Model>,
    /// The provider's address, to which a request's route is added.
    base: Url,
    pub secrets: Secrets,
    key: Option<String>,
    key_variable: String,
    region: String,
    environment: Environment,
    /// The headers beside those that carry the key.
    headers: HeaderMap,
    client: reqwest::Client,
    /// By prompt.
    openings: Mutex<HashMap<String, Arc<Opening>>>,
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.shown(&self.own_target()))
    }
}

/// The user may have given the route too, or left out the API's version.
fn base_address(model: &Model, region: &str, environment: &Environment) -> Result<Url, ModelError> {
    let provider = model.provider;
    let from_environment = provider.address_variables.iter().find_map(|name| environment.text(name));
    let usual = || provider.usual_address.replace("{region}", region).replace("//global-", "//");
    let base = model.settings.base_url.clone().or(from_environment.map(provider.read_address)).unwrap_or_else(usual);
    if base.is_empty() {
        return Err(ModelError::NoAddress { model: model.name.clone(), variable: provider.address_variables[0] });
    }
    let mut url = parse_address(&base).map_err(ModelError::BadAddress)?;
    let path = url.path().trim_end_matches('/');
    let path = path.strip_suffix(model.format.route()).unwrap_or(path);
    // Google's imitation of OpenAI lies below its own API.
    let path = path.strip_suffix("/v1beta/openai").filter(|_| !provider.version_path.is_empty()).unwrap_or(path);
    let has_version = path.ends_with("/v1") || path.ends_with(provider.version_path);
    url.set_path(&format!("{path}{}", if has_version { "" } else { provider.version_path }));
    Ok(url)
}

/// The client's own message is only "builder error".
fn cannot_set_up(error: &reqwest::Error, environment: &Environment) -> ModelError {
    let cause = root_cause(error).to_string();
    match ["SSL_CERT_FILE", "SSL_CERT_DIR"]
        .into_iter()
        .find_map(|name| Some(format!("{name} ({})", environment.text(name)?)))
    {
        Some(place) => ModelError::NoCertificates { cause, place },
        None => ModelError::Http(cause),
    }
}

fn header_map(headers: Vec<Header>) -> Result<HeaderMap, ModelError> {
    let mut map = HeaderMap::new();
    for Header { name, value, source, secrets } in headers {
        let (Ok(known), Ok(mut value)) = (HeaderName::try_from(&name), HeaderValue::from_str(&value)) else {
            return Err(ModelError::BadHeader { header: name, variable: source });
        };
        value.set_sensitive(name.ends_with("key") || name == "authorization" || !secrets.is_empty());
        map.insert(known, value);
    }
    Ok(map)
}

impl Endpoint {
    pub fn of(model: &Arc<Model>, environment: &Environment, connections: &Connections) -> Result<Self, ModelError> {
        let provider = model.provider;
        let from_environment = || provider.region_variables.iter().find_map(|name| environment.text(name));
        let region = model.region.as_deref().or_else(from_environment).unwrap_or(USUAL_REGION);
        let url = base_address(model, region, environment)?;
        let usual = provider
            .key_variables
            .iter()
            .find(|name| environment.text(name).is_some())
            .unwrap_or(&provider.key_variables[0]);
        let key_variable = model.settings.api_key_env.as_deref().unwrap_or(usual);
        let key = environment.text(key_variable);
        let custom = headers::of(provider.headers_variable, &model.settings.headers, environment)?;
        // A gateway may hold the provider's key itself.
        if key.is_none()
            && provider.needs_key
            && !provider.takes_agents_token
            && !is_loopback(&url)
            && custom.iter().all(|header| header.secrets.is_empty())
        {
            return Err(ModelError::NoKey { model: model.name.clone(), variable: key_variable.to_owned() });
        }
        let mut secrets: Vec<String> = key.into_iter().map(str::to_owned).chain(secrets::in_address(&url)).collect();
        secrets.extend(custom.iter().flat_map(|header| header.secrets.clone()));

        let mut headers = vec![Header::plain("content-type", "application/json".into(), "")];
        for (name, variable) in provider.account_headers {
            headers.extend(environment.text(variable).map(|value| Header::plain(name, value.into(), variable)));
        }
        headers.extend(custom);
        let endpoint = Self {
            model: model.clone(),
            client: connections.to(&url).map_err(|error| cannot_set_up(&error, environment))?,
            base: url,
            secrets: environment.secrets().with(secrets),
            key: key.map(str::to_owned),
            key_variable: key_variable.to_owned(),
            region: region.to_owned(),
            environment: environment.clone(),
            headers: header_map(headers)?,
            openings: Mutex::default(),
        };
        // A key that no header can carry should stop the run before its first request.
        endpoint.credentials(&Method::POST, &endpoint.base, &[])?;
        Ok(endpoint)
    }

    pub(super) fn own_target(&self) -> Target {
        self.model.target()
    }

    fn url(&self, target: &Target) -> Url {
        let mut url = self.base.clone();
        url.set_path(&target.path_below(self.base.path()));
        // What the user's address says outranks what the agent's does.
        let is_set = |pair: &&str| self.base.query_pairs().any(|(name, _)| pair.split('=').next() == Some(&name));
        let added = target.query.split('&').filter(|pair| !pair.is_empty() && !is_set(pair));
        let query = self.base.query().into_iter().chain(added).collect::<Vec<_>>().join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        url
    }

    /// The address without credentials or query, which is all that a message may show.
    fn shown(&self, target: &Target) -> String {
        let url = self.url(target);
        format!("{}{}", url.origin().ascii_serialization(), url.path())
    }

    fn credentials(&self, method: &Method, url: &Url, body: &[u8]) -> Result<HeaderMap, ModelError> {
        let Self { model, key, key_variable, region, environment, .. } = self;
        let connection =
            Connection { method: method.as_str(), url, body, key: key.as_deref(), key_variable, region, environment };
        let of_format =
            model.format.headers(&model.params).into_iter().map(|(name, value)| (name.into(), value.into()));
        let headers = (model.provider.credentials)(&connection).into_iter().chain(of_format);
        header_map(headers.map(|(name, value)| Header::plain(&name, value, key_variable)).collect())
    }

    /// Each scenario may have a prompt of its own, so only a few are kept.
    fn opening(&self, shown: &ShownPrompt) -> Arc<Opening> {
        let mut openings = lock(&self.openings);
        if let Some(opening) = openings.get(&shown.id) {
            return opening.clone();
        }
        if openings.len() >= MOST_OPENINGS {
            openings.clear();
        }
        let body = formats::opening(self.model.format, &self.model.request_settings(), &shown.prompt, &self.base);
        let fields = body.as_object().into_iter().flatten();
        let opening = fields.map(|(key, value)| (key.clone(), to_raw_value(value).unwrap_or_default())).collect();
        openings.entry(shown.id.clone()).or_insert(Arc::new(opening)).clone()
    }

    /// The body of one of the harness's own requests.
    pub fn body(&self, shown: &ShownPrompt, history: &[Message]) -> Vec<u8> {
        let format = self.model.format;
        let opening = self.opening(shown);
        let conversation = to_raw_value(&format.write_conversation(&shown.prompt, history)).unwrap_or_default();
        let mut body: IndexMap<&str, &RawValue> = opening.iter().map(|(key, value)| (key.as_str(), &**value)).collect();
        body.insert(format.conversation_key(), &conversation);
        to_bytes(&body)
    }

    /// A POST, or without a body a GET. `headers` are the agent's own, which yield to those that the user set.
    pub async fn send(
        &self,
        target: &Target,
        body: Vec<u8>,
        headers: HeaderMap,
        timeout: Duration,
    ) -> Result<Response, Cause> {
        let broken = |error: reqwest::Error| Cause::of_transport(error, timeout);
        let method = if body.is_empty() { Method::GET } else { Method::POST };
        tracing::debug!("{method} {} {}", self.shown(target), self.for_log(&body));
        let url = self.url(target);
        let has_token = headers.contains_key(reqwest::header::AUTHORIZATION);
        let mut all_headers =
            if has_token { HeaderMap::new() } else { self.credentials(&method, &url, &body).unwrap_or_default() };
        all_headers.extend(headers);
        all_headers.extend(self.headers.clone());
        let request = self.client.request(method, url).headers(all_headers).timeout(timeout).body(body);
        let mut response = request.send().await.map_err(broken)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if bytes.len() + chunk.len() > MAX_RESPONSE_BYTES {
                return Err(Cause::TooLarge);
            }
            bytes.extend(chunk);
        }
        let status = response.status().as_u16();
        tracing::debug!("{status} from {} {}", self.shown(target), self.for_log(&bytes));
        Ok(Response { status, headers: std::mem::take(response.headers_mut()), bytes })
    }

    /// JSON is parsed first, since its escapes could hide a key.
    fn for_log(&self, bytes: &[u8]) -> String {
        let text = &String::from_utf8_lossy(bytes);
        let mut shown = serde_json::from_str::<serde_json::Value>(text)
            .map_or_else(|_| text.replace('\n', " "), |body| body.to_string());
        self.secrets.mask_message(&mut shown);
        // A CI runner would take `##vso[` for a command.
        inert(&shown).replace("##", "#\\u0023")
    }

    pub fn failure(&self, target: &Target, mut cause: Cause, retries: u32) -> ModelError {
        if let Some(text) = cause.foreign_text() {
            self.secrets.mask_message(text);
        }
        ModelError::Request(Box::new(RequestFailure {
            endpoint: self.shown(target),
            key_variable: self.key_variable.clone(),
            cause,
            retries,
        }))
    }
}
