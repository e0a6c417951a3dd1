//! Providers that offer other providers' formats at addresses of their own.

use std::sync::LazyLock;

use regex::Regex;

use super::address::{MODEL, Target, at_path};
use super::format::Format;
use super::provider::{Connection, Provider};
use super::{chat, converse, gemini, messages};
use crate::base::support::text::pattern;

pub const AZURE: Provider = Provider {
    prefix: "azure",
    usual_address: "",
    address_variables: &["AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"],
    key_variables: &["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"],
    takes_agents_token: true,
    account_headers: &[],
    headers_variable: None,
    ..chat::PROVIDER
};

pub const VERTEX: Provider = Provider {
    prefix: "vertex",
    usual_address: "https://{region}-aiplatform.googleapis.com",
    address_variables: &["GOOGLE_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "VERTEXAI_API_BASE"],
    read_address: str::to_owned,
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    takes_agents_token: true,
    credentials: |connection: &Connection<'_>| Vec::from_iter(connection.key_as("x-goog-api-key")),
    ..gemini::PROVIDER
};

const fn imitation(
    prefix: &'static str,
    address: &'static str,
    variables: &'static [[&'static str; 1]; 2],
) -> Provider {
    Provider {
        prefix,
        usual_address: address,
        address_variables: &variables[0],
        key_variables: &variables[1],
        account_headers: &[],
        headers_variable: None,
        ..chat::PROVIDER
    }
}

/// Imitations of OpenAI to which LiteLLM goes by a variable of their own. At the proxy, each is below its prefix.
pub const IMITATIONS: [&Provider; 7] = [
    &imitation("openrouter", "https://openrouter.ai/api/v1", &[["OPENROUTER_API_BASE"], ["OPENROUTER_API_KEY"]]),
    &imitation("groq", "https://api.groq.com/openai/v1", &[["GROQ_API_BASE"], ["GROQ_API_KEY"]]),
    &imitation("mistral", "https://api.mistral.ai/v1", &[["MISTRAL_API_BASE"], ["MISTRAL_API_KEY"]]),
    &imitation("deepseek", "https://api.deepseek.com", &[["DEEPSEEK_API_BASE"], ["DEEPSEEK_API_KEY"]]),
    &imitation("xai", "https://api.x.ai/v1", &[["XAI_API_BASE"], ["XAI_API_KEY"]]),
    &imitation("vllm", "", &[["HOSTED_VLLM_API_BASE"], ["HOSTED_VLLM_API_KEY"]]),
    &imitation("litellm", "", &[["LITELLM_PROXY_API_BASE"], ["LITELLM_PROXY_API_KEY"]]),
];

type Found = Option<(&'static dyn Format, Target)>;

pub fn at_address(path: &str, query: &str) -> Found {
    at_imitation(path).or_else(|| at_vertex(path)).or_else(|| at_azure(path, query)).or_else(|| at_bedrock(path))
}

fn at_imitation(path: &str) -> Found {
    let (first, rest) = path.split_at(path.get(1..)?.find('/')? + 1);
    let cloud = IMITATIONS.into_iter().find(|provider| provider.prefix == &first[1..])?;
    let (format, target) = at_path(rest.trim_start_matches("/v1").trim_start_matches("/openai"))?;
    Some((format, Target { cloud: Some(cloud), ..target }))
}

/// Node's client takes `OPENAI_BASE_URL`, and so says `/v1` where Python's says `/openai`.
fn at_azure(path: &str, query: &str) -> Found {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:/v1)?(/openai(/v1)?)?(?:/deployments/([^/]+))?(/.+)$"));
    let parts = PATH.captures(path)?;
    let deployment = parts.get(3).map(|found| found.as_str());
    if parts.get(1).is_none() && deployment.is_none() && !query.contains("api-version=") {
        return None;
    }
    let (format, target) = at_path(&parts[4])?;
    let version = parts.get(2).map_or("", |found| found.as_str());
    let prefix = deployment.map_or(format!("/openai{version}"), |_| format!("/openai/deployments/{MODEL}"));
    let model = Target::of_model(deployment.unwrap_or_default(), String::new()).model;
    Some((format, Target { cloud: Some(&AZURE), prefix, model, ..target }))
}

fn at_vertex(path: &str) -> Found {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(/v1[a-z0-9]*(?:/projects/[^/]+/locations/([a-z0-9-]+))?/(publishers/[a-z]+|endpoints/openapi))(/.+)$",
        )
    });
    let parts = PATH.captures(path)?;
    let (format, target): (&'static dyn Format, _) = match &parts[3] {
        "publishers/google" => (&gemini::Gemini, gemini::Gemini.target(&format!("/v1{}", &parts[4]))?),
        "endpoints/openapi" => at_path(&parts[4])?,
        "publishers/anthropic" => {
            let (model, action) = parts[4].strip_prefix("/models/")?.rsplit_once(':')?;
            let target = Target::of_model(model, format!("/models/{MODEL}:{action}"));
            let is_known = ["rawPredict", "streamRawPredict"].contains(&action);
            (&messages::Messages, is_known.then_some(Target { is_side_call: model == "count-tokens", ..target })?)
        }
        _ => return None,
    };
    let region = parts.get(2).map_or("global", |found| found.as_str()).to_owned();
    Some((format, Target { cloud: Some(&VERTEX), prefix: parts[1].to_owned(), region: Some(region), ..target }))
}

/// Anthropic's own client posts a Messages body there.
fn at_bedrock(path: &str) -> Found {
    let model = path.strip_prefix("/model/")?.strip_suffix("/invoke").filter(|model| model.contains("claude"))?;
    let target = Target::of_model(model, format!("/model/{MODEL}/invoke"));
    Some((&messages::Messages, Target { cloud: Some(&converse::PROVIDER), ..target }))
}
