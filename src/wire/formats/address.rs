//! What the address of a request says, and where the request goes from here.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;
use reqwest::header::{AUTHORIZATION, HeaderMap};

use super::format::Format;
use super::provider::Provider;
use super::{FORMATS, clouds, converse};
use crate::base::support::text::pattern;

/// Stands for the model in a path.
pub const MODEL: &str = "{model}";
const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@');

#[derive(Clone, Default)]
pub struct Target {
    /// Some formats name it in the address, and others in the body.
    pub model: String,
    pub is_streamed: bool,
    /// It asks for no reply of a model, but for embeddings, a count of tokens or the like.
    pub is_side_call: bool,
    /// The provider that the address belongs to, where that is not the format's own.
    pub cloud: Option<&'static Provider>,
    /// What stands before the route in place of the usual version, such as a project or a deployment.
    pub prefix: String,
    pub route: String,
    /// Without a key.
    pub query: String,
    pub region: Option<String>,
}

impl Target {
    pub fn at(route: &str) -> Self {
        Self { route: route.to_owned(), ..Self::default() }
    }

    /// `model` is as it stands in a path.
    pub(super) fn of_model(model: &str, route: String) -> Self {
        Self { model: percent_decode_str(model).decode_utf8_lossy().into_owned(), route, ..Self::default() }
    }

    pub fn names_model(&self) -> bool {
        self.prefix.contains(MODEL) || self.route.contains(MODEL)
    }

    /// As a message or a recording names it.
    pub fn label(&self) -> String {
        self.route.replace(MODEL, &self.model)
    }

    /// The whole path, on a server whose base address has the path `base`.
    pub fn path_below(&self, base: &str) -> String {
        static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(/openai)?(/v1(beta1?|alpha)?)?(/openai)?$"));
        let base = base.trim_end_matches('/');
        // A server that imitates OpenAI knows nothing of Azure's deployments.
        let is_imitation = self.prefix.starts_with("/openai") && base.ends_with("/v1") && !base.contains("/openai/");
        let opening = if self.prefix.is_empty() || is_imitation {
            base.to_owned()
        } else {
            format!("{}{}", VERSION.replace(base, ""), self.prefix)
        };
        (opening + &self.route).replace(MODEL, &utf8_percent_encode(&self.model, IN_SEGMENT).to_string())
    }
}

/// The format in which an agent's client sends a request to this address.
pub fn at_address(path: &str, query: &str, headers: &HeaderMap) -> Option<(&'static dyn Format, Target)> {
    let path = path.trim_end_matches('/');
    // The path goes to the provider with the real key, so it must not lead anywhere else.
    if percent_decode_str(path).decode_utf8_lossy().split(['/', '\\']).any(|step| step == "..") {
        return None;
    }
    // Three formats have a `/v1/models`.
    let is_marked = |format: &&dyn Format| format.own_header().is_some_and(|name| headers.contains_key(name));
    let by_header = || FORMATS.into_iter().filter(is_marked).find_map(|format| Some((format, format.target(path)?)));
    let (format, mut target) = clouds::at_address(path, query).or_else(by_header).or_else(|| at_path(path))?;
    target.region = target.region.or_else(|| converse::region_in(headers.get(AUTHORIZATION)?.to_str().ok()?));
    let kept: Vec<&str> = query.split('&').filter(|pair| !pair.is_empty() && !pair.starts_with("key=")).collect();
    Some((format, Target { query: kept.join("&"), ..target }))
}

pub(super) fn at_path(path: &str) -> Option<(&'static dyn Format, Target)> {
    FORMATS.into_iter().find_map(|format| Some((format, format.target(path)?)))
}

/// For a format whose path says nothing about the model. Clients disagree on whether `/v1` belongs to the base URL.
pub(super) fn fixed_target(path: &str, route: &str, side_routes: &[&str]) -> Option<Target> {
    let path = path.trim_start_matches("/v1");
    let is_about_a_model = side_routes.contains(&"/models") && path.starts_with("/models/") && !path.contains(':');
    let is_side_call = side_routes.contains(&path) || is_about_a_model;
    (path == route || is_side_call).then(|| Target { is_side_call, ..Target::at(path) })
}

#[test]
fn a_request_goes_to_the_same_place_at_its_provider() {
    let vertex = "/v1beta1/projects/p/locations/europe-west4/publishers/google/models/g:generateContent";
    let claude = "/v1/projects/p/locations/global/publishers/anthropic/models/c@1:streamRawPredict";
    let arn = "/model/arn%3Aaws%3Abedrock%3Aprofile%2Fa/converse-stream";
    for (asked, query, base, sent) in [
        ("/v1/chat/completions", "", "/api/v1", "/api/v1/chat/completions"),
        ("/messages", "", "/v1", "/v1/messages"),
        ("/v1/models/g:generateContent", "", "/v1beta", "/v1/models/g:generateContent"),
        ("/v1beta/models/g:batchEmbedContents", "", "/x/v1beta/openai", "/x/v1beta/models/g:batchEmbedContents"),
        (vertex, "", "/", vertex),
        (claude, "", "/v1", claude),
        (arn, "", "/", arn),
        ("/openai/deployments/d/embeddings", "api-version=1", "/", "/openai/deployments/d/embeddings"),
        ("/v1/deployments/d/chat/completions", "api-version=1", "/openai", "/openai/deployments/d/chat/completions"),
        ("/v1/responses", "api-version=1", "/", "/openai/responses"),
        ("/openai/v1/responses", "", "/openai/v1", "/openai/v1/responses"),
        ("/openai/deployments/d/chat/completions", "", "/v1", "/v1/chat/completions"),
        ("/groq/openai/v1/chat/completions", "", "/openai/v1", "/openai/v1/chat/completions"),
    ] {
        assert_eq!(at_address(asked, query, &HeaderMap::new()).unwrap().1.path_below(base), sent);
    }
    for refused in
        ["/v1/files", "/v1/models/../files", "/model/%2E%2E/converse", "/model/claude/invoke-with-response-stream"]
    {
        assert!(at_address(refused, "", &HeaderMap::new()).is_none(), "{refused}");
    }
}
