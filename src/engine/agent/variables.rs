//! The environment of an agent's process: the proxy's address wherever an SDK looks for its provider's, and no real key.

use tokio::process::Command;

use super::Keys;
use crate::base::support::environment::Environment;
use crate::wire::formats::IMITATIONS;
use crate::wire::gateway::Endpoints;
use crate::wire::proxy::STAND_IN_KEY;

/// Each with what its SDK expects after the proxy's address.
const ADDRESSES: [(&str, &str); 15] = [
    ("OPENAI_BASE_URL", "/v1"),
    ("OPENAI_API_BASE", "/v1"),
    ("AZURE_OPENAI_ENDPOINT", ""),
    ("AZURE_API_BASE", ""),
    ("ANTHROPIC_BASE_URL", ""),
    ("ANTHROPIC_API_URL", ""),
    ("ANTHROPIC_API_BASE", ""),
    ("ANTHROPIC_BEDROCK_BASE_URL", ""),
    ("ANTHROPIC_VERTEX_BASE_URL", "/v1"),
    ("GOOGLE_GEMINI_BASE_URL", ""),
    ("GOOGLE_VERTEX_BASE_URL", ""),
    ("GEMINI_API_BASE", "/v1beta"),
    // LiteLLM leaves the model out below a path. That is refused by name, where it would go past the proxy.
    ("VERTEXAI_API_BASE", "/"),
    ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", ""),
    ("AWS_BEDROCK_RUNTIME_ENDPOINT", ""),
];

/// Frameworks upload traces and look things up past the proxy, and Python holds back output that goes to a pipe.
const SETTINGS: [(&str, &str); 8] = [
    ("OPENAI_AGENTS_DISABLE_TRACING", "1"),
    ("LANGSMITH_TRACING", "false"),
    ("LANGSMITH_TRACING_V2", "false"),
    ("LANGCHAIN_TRACING", "false"),
    ("LANGCHAIN_TRACING_V2", "false"),
    ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("PYTHONUNBUFFERED", "1"),
];

pub fn set(command: &mut Command, endpoints: &Endpoints, keys: &Keys, environment: &Environment) {
    command.envs(keys.variables.iter().map(|name| (name, STAND_IN_KEY)));
    // With this one set, boto3 refuses an address without TLS.
    command.env_remove("AWS_BEARER_TOKEN_BEDROCK");
    let region = environment.text("AWS_REGION").or(environment.text("AWS_DEFAULT_REGION")).unwrap_or("us-east-1");
    command.envs(["AWS_REGION", "AWS_DEFAULT_REGION"].map(|name| (name, environment.text(name).unwrap_or(region))));

    // `diff --git` sets it for the earlier side.
    command.envs(environment.path("PYTHONPATH").map(|path| ("PYTHONPATH", path)));
    let proxy = &endpoints.anthropic;
    command.envs(ADDRESSES.map(|(name, path)| (name, format!("{proxy}{path}"))));
    command.envs(IMITATIONS.map(|provider| (provider.address_variables[0], format!("{proxy}/{}/v1", provider.prefix))));
    command.envs([("HARNESS_TOOLS_URL", &endpoints.tools), ("HARNESS_MCP_URL", &endpoints.mcp)]);
    command.env("HARNESS_CALLS_URL", &endpoints.calls);

    let bypassed = environment.text("NO_PROXY").or(environment.text("no_proxy"));
    let bypassed = bypassed.into_iter().chain(["127.0.0.1", "localhost"]).collect::<Vec<_>>().join(",");
    command.envs(SETTINGS).envs([("NO_PROXY", &bypassed), ("no_proxy", &bypassed)]);
}
