//! A model as a suite names it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use super::http::parse_address;
use crate::base::input::{At, Problem};
use crate::base::support::json::fingerprint;
use crate::base::support::text::{glob_matches, suggest};
use crate::evaluate::transcript::Usage;
use crate::wire::formats::{Format, PROVIDERS, Provider, RequestSettings, Target, all_providers};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    /// anthropic/ID, openai/ID, openai-responses/ID, gemini/ID, bedrock/ID or ollama/ID.
    pub name: String,
    /// With your own agent: change only its requests for this model, so that a guardrail keeps its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// The server's address. For OpenAI-style servers it includes /v1.
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// More headers, for a gateway: `X-Api-Key: "{{ env.MY_KEY }}"`.
    #[serde(default)]
    pub headers: indexmap::IndexMap<String, String>,
    #[schemars(range(min = 1))]
    pub max_tokens: Option<u32>,
    pub temperature: Option<Number>,
    /// Further keys for the request, sent as they are.
    #[serde(default)]
    pub params: Map<String, Value>,
    pub price: Option<Price>,
}

impl ModelSettings {
    /// The variables that it names, and that may hold a key.
    pub fn key_variables(&self) -> impl Iterator<Item = String> {
        self.api_key_env.clone().into_iter().chain(super::headers::variables(&self.headers))
    }
}

impl From<String> for ModelSettings {
    fn from(name: String) -> Self {
        Self { name, ..Self::default() }
    }
}

/// Per million tokens, in any currency.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[schemars(range(min = 0, max = 1e9))]
    input: f64,
    #[schemars(range(min = 0, max = 1e9))]
    output: f64,
    /// Unless set: a tenth of `input` at Anthropic, `input` elsewhere.
    #[schemars(range(min = 0, max = 1e9))]
    cache_read: Option<f64>,
    /// Unless set: 1.25 times `input`.
    #[schemars(range(min = 0, max = 1e9))]
    cache_write: Option<f64>,
}

/// Keys of the request that the harness writes itself.
const RESERVED: [&str; 9] =
    ["model", "contents", "systemInstruction", "messages", "input", "system", "instructions", "tools", "stream"];

pub struct Model {
    /// With its provider: `ollama/smollm2`.
    pub name: String,
    /// Everything that the user set for the request.
    pub params: Map<String, Value>,
    pub provider: &'static Provider,
    pub(super) format: &'static dyn Format,
    id: String,
    pub(super) settings: ModelSettings,
    /// From `--base-url`, which holds for all of an agent's requests.
    given_address: Option<String>,
    /// The one that an agent's own request is for.
    pub(super) region: Option<String>,
    /// Equal for models that are reached in the same way.
    pub(super) fingerprint: String,
}

/// A stand-in for a model that could not be read.
impl Default for Model {
    fn default() -> Self {
        Self::at(PROVIDERS[0], PROVIDERS[0].format, String::new(), ModelSettings::default())
    }
}

fn split_name(name: &str) -> Result<(&'static Provider, &str), Problem> {
    let example = "write it as PROVIDER/ID: anthropic/claude-sonnet-5-6, openai-responses/gpt-6.1-sol, ollama/llama3.2";
    let Some((provider, id)) = name.split_once('/').filter(|(_, id)| !id.trim().is_empty()) else {
        return Err(Problem::new(format!("`{name}` does not name a provider and a model"), example));
    };
    let known = PROVIDERS.into_iter().find(|known| known.prefix == provider).ok_or_else(|| {
        let choices = suggest(provider, PROVIDERS.map(|known| known.prefix));
        Problem::new(
            format!("unknown provider `{provider}`"),
            format!("{choices} (any compatible server is openai/ID with a `base_url`)"),
        )
    })?;
    Ok((known, id))
}

impl Model {
    /// A suite's model, with `--model` and `--base-url` applied.
    pub fn resolve(
        written: &ModelSettings,
        at: &At,
        name: Option<&str>,
        base_url: Option<&str>,
    ) -> Result<Self, Problem> {
        let (provider, _) = split_name(&written.name).map_err(|problem| at.key("name").blame(problem))?;
        written
            .base_url
            .as_deref()
            .map(parse_address)
            .transpose()
            .map_err(|problem| problem.in_file(at.file()).on_line(at.key("base_url").line()))?;
        if let Some(key) = written.params.keys().find(|key| RESERVED.contains(&key.as_str())) {
            return Err(at
                .key("params")
                .key(key)
                .key_problem(format!("`{key}` cannot be set under `params`"), "remove it; the harness writes it"));
        }
        if written
            .api_key_env
            .as_ref()
            .is_some_and(|name| name.len() > 64 || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        {
            // No excerpt: this may well be the key itself.
            let problem = Problem::new(
                "`api_key_env` takes the name of an environment variable, not a key",
                "write `api_key_env: MY_KEY` and export MY_KEY",
            );
            return Err(problem.in_file(at.file()).on_line(at.key("api_key_env").line()));
        }
        super::headers::check(&written.headers, &at.key("headers"))?;
        Self::named(written, provider, name, base_url)
    }

    /// Another model in this one's place.
    pub fn renamed(&self, name: &str, base_url: Option<&str>) -> Result<Self, Problem> {
        Self::named(&self.settings, self.provider, Some(name), base_url)
    }

    fn named(
        written: &ModelSettings,
        provider: &Provider,
        name: Option<&str>,
        base_url: Option<&str>,
    ) -> Result<Self, Problem> {
        let settings = match name.filter(|name| *name != written.name) {
            None => written.clone(),
            // One provider's address, key and parameters must not follow the run to another.
            Some(name) if split_name(name)?.0.prefix != provider.prefix => {
                ModelSettings { replaces: written.replaces.clone(), ..name.to_owned().into() }
            }
            Some(name) => ModelSettings { name: name.to_owned(), price: None, ..written.clone() },
        };
        Self::new(settings, base_url)
    }

    pub fn new(mut settings: ModelSettings, base_url: Option<&str>) -> Result<Self, Problem> {
        if let Some(address) = base_url {
            parse_address(address)?;
            settings.base_url = Some(address.to_owned());
        }
        let (provider, id) = split_name(&settings.name)?;
        let model = Self::at(provider, provider.format, id.to_owned(), settings);
        Ok(Self { given_address: base_url.map(str::to_owned), ..model })
    }

    fn at(provider: &'static Provider, format: &'static dyn Format, id: String, settings: ModelSettings) -> Self {
        let mut params = Map::new();
        params.extend(settings.max_tokens.map(|limit| ("max_tokens".to_owned(), limit.into())));
        params.extend(settings.temperature.clone().map(|temperature| ("temperature".to_owned(), temperature.into())));
        params.extend(settings.params.clone());
        let fingerprint = fingerprint(&(provider.prefix, format.name(), &settings));
        Self {
            name: settings.name.clone(),
            params,
            provider,
            format,
            id,
            settings,
            given_address: None,
            region: None,
            fingerprint,
        }
    }

    /// The judge, the customer or the writer. `--base-url` is the agent's, and so holds only within its provider.
    pub fn beside(agent: &Self, written: &ModelSettings, at: &At, base_url: Option<&str>) -> Result<Self, Problem> {
        let is_alike = agent.name.is_empty() || written.name.split('/').next() == Some(agent.provider.prefix);
        let shares_address = is_alike && written.base_url.is_none();
        Self::resolve(written, at, None, if shares_address { base_url } else { None })
    }

    /// For an agent that chooses its own models, unless `name` does.
    pub fn of_agent(name: Option<&str>, base_url: Option<&str>) -> Result<Self, Problem> {
        if let Some(name) = name {
            return Self::new(name.to_owned().into(), base_url);
        }
        base_url.map(parse_address).transpose()?;
        let settings = ModelSettings { base_url: base_url.map(str::to_owned), ..ModelSettings::default() };
        Ok(Self::at(PROVIDERS[0], PROVIDERS[0].format, String::new(), settings))
    }

    /// Whether an agent's request is one that this model and its settings are meant for.
    pub fn stands_in_for(&self, format: &dyn Format, target: &Target) -> bool {
        if target.is_side_call {
            return self.name.is_empty() || self.is_at(format.provider());
        }
        self.settings.replaces.as_ref().is_none_or(|old| {
            let without_provider = split_name(old).map_or(old.as_str(), |(_, id)| id);
            glob_matches(old, &target.model) || glob_matches(without_provider, &target.model)
        })
    }

    pub fn replaces(&self) -> Option<&str> {
        self.settings.replaces.as_deref()
    }

    /// For the agent's other requests. They are counted at this model's price, so that a limit on cost covers them.
    pub fn bystander(&self) -> Self {
        let settings = ModelSettings {
            base_url: self.given_address.clone(),
            price: self.settings.price,
            ..ModelSettings::default()
        };
        Self::at(PROVIDERS[0], PROVIDERS[0].format, String::new(), settings)
    }

    fn is_at(&self, provider: &Provider) -> bool {
        provider.address_variables == self.provider.address_variables
    }

    /// The model as an agent's request reaches it. Nothing if its provider does not speak that format.
    pub fn reached_by(&self, format: &'static dyn Format, target: &Target) -> Option<Self> {
        let imitation = self.provider.imitates.iter().find(|(imitated, _)| imitated.name() == format.name());
        // A named model stays in the agent's cloud, but leaves a server that only imitates its provider.
        let cloud = target.cloud.filter(|_| self.name.is_empty() || target.names_model() || !target.prefix.is_empty());
        let own = cloud.unwrap_or(format.provider());
        // A server of the user's own may speak any format.
        let is_open = self.name.is_empty() || self.settings.base_url.is_some();
        let provider = match imitation {
            Some((_, provider)) => provider,
            None if is_open || self.is_at(own) || self.is_at(format.provider()) => own,
            None => return None,
        };
        let mut model = Self::at(provider, format, self.id.clone(), self.settings.clone());
        model.fingerprint += target.region.as_deref().unwrap_or_default();
        model.region.clone_from(&target.region);
        if model.name.is_empty() {
            model.name = format!("the agent's request to {}", format.name());
        }
        Some(model)
    }

    /// For the harness's own requests.
    pub(super) fn target(&self) -> Target {
        Target { model: self.id.clone(), ..Target::at(self.format.route()) }
    }

    pub fn has_price(&self) -> bool {
        self.settings.price.is_some()
    }

    pub fn usual_jobs(&self) -> usize {
        self.provider.usual_jobs
    }

    pub fn request_settings(&self) -> RequestSettings<'_> {
        let ModelSettings { max_tokens, temperature, params, .. } = &self.settings;
        RequestSettings { model_id: &self.id, max_tokens: *max_tokens, temperature: temperature.as_ref(), params }
    }

    pub fn cost(&self, usage: Usage) -> Option<f64> {
        let price = self.settings.price?;
        let Provider { cache_read_factor: read, cache_write_factor: write, .. } = self.provider;
        let fresh = usage.input.saturating_sub(usage.cache_read).saturating_sub(usage.cache_write);
        let millionths = fresh as f64 * price.input
            + usage.cache_read as f64 * price.cache_read.unwrap_or(read * price.input)
            + usage.cache_write as f64 * price.cache_write.unwrap_or(write * price.input)
            + usage.output as f64 * price.output;
        Some(millionths / 1e6)
    }

    /// The environment variables that may hold a key.
    pub fn key_variables(&self) -> Vec<String> {
        all_providers()
            .flat_map(|provider| {
                provider.key_variables.iter().filter(|name| !provider.account_variables.contains(name))
            })
            .map(|name| (*name).to_owned())
            .chain(PROVIDERS.iter().filter_map(|provider| provider.headers_variable).map(str::to_owned))
            .chain(self.settings.key_variables())
            .collect()
    }
}
