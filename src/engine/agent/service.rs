//! An agent that is already running, and gets a POST for each message.

use indexmap::IndexMap;
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use super::{AgentFile, MAX_REPLY_BYTES};
use crate::base::input::{At, Problem, Problems};
use crate::base::support::environment::Environment;
use crate::base::support::json::{parse_foreign, to_bytes};
use crate::base::support::text::{one_line, suggest};
use crate::engine::backend::{Scope, State, Template, TemplateError, parse_json_path};
use crate::engine::session::AgentError;
use crate::wire::client::failure::root_cause;
use crate::wire::client::{Connections, parse_address};

const VARIABLES: [&str; 5] = ["user", "conversation", "history", "endpoints", "env"];

pub struct Service {
    url: Url,
    request: Option<Template>,
    headers: IndexMap<String, Template>,
    reply: (String, JsonPath),
    /// The environment variables that its templates read.
    variables: Vec<String>,
}

impl Service {
    pub(super) fn compile(url: &str, file: &AgentFile, at: &At, problems: &mut Problems) -> Option<Self> {
        let mut variables = Vec::new();
        let mut template = |written: &Value, at: At| {
            let template = Template::of_value(written, &at, problems)?;
            for variable in template.all_variables() {
                let (root, rest) = variable.split_once('.').unwrap_or((&variable, ""));
                match root {
                    "env" => variables.push(rest.to_owned()),
                    _ if VARIABLES.contains(&root) => {}
                    _ => problems.push(at.problem(format!("unknown variable `{root}`"), suggest(root, VARIABLES))),
                }
            }
            Some(template)
        };
        let request = file.request.as_ref().and_then(|request| template(request, at.key("request")));
        let header = |(name, value): (&String, &String)| {
            Some((name.clone(), template(&value.as_str().into(), at.key("headers").key(name))?))
        };
        let headers = file.headers.iter().filter_map(header).collect();
        let says_nothing = |request: &Template| {
            !request.all_variables().iter().any(|name| name == "user" || name.starts_with("history"))
        };
        if request.as_ref().is_some_and(says_nothing) {
            problems.push(
                at.key("request")
                    .key_problem("`request` leaves out what the customer says", "put \"{{ user }}\" in it"),
            );
        }
        let source = file.reply.clone().unwrap_or("$.reply".into());
        let path = parse_json_path(&source).map_err(|cause| {
            at.key("reply").problem(format!("invalid JSONPath: {cause}"), "write it like $.message.content")
        });
        let path = problems.keep(path);
        // No excerpt: the address may hold a key.
        let not_an_address = |_| {
            Problem::new("`url` is not an http or https address", "write it like http://127.0.0.1:8000/chat")
                .in_file(at.file())
                .on_line(at.key("url").line())
        };
        let url = problems.keep(parse_address(url).map_err(not_an_address))?;
        Some(Self { url, request, headers, reply: (source, path?), variables })
    }

    pub fn address(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }

    /// `message` has `conversation`, `user` and `endpoints`.
    pub(super) async fn ask(
        &self,
        message: &Value,
        history: &[Value],
        environment: &Environment,
        connections: &Connections,
    ) -> Result<String, AgentError> {
        let (headers, body) = self.fill_in(message, history, environment)?;
        let in_templates = self.headers.values().flat_map(Template::all_variables);
        let given = in_templates.filter_map(|name| Some(environment.text(name.strip_prefix("env.")?)?.to_owned()));
        let in_headers =
            headers.iter().filter(|(name, _)| ["auth", "key", "token"].iter().any(|word| name.as_str().contains(word)));
        let secrets = environment.secrets().with(
            given.chain(in_headers.filter_map(|(_, value)| Some(value.to_str().ok()?.rsplit(' ').next()?.to_owned()))),
        );

        let unreachable = |error: reqwest::Error| {
            let error = error.without_url();
            AgentError::Unreachable { address: self.address(), cause: root_cause(&error).to_string() }
        };
        let client = connections.to(&self.url).map_err(unreachable)?;
        let mut response =
            client.post(self.url.clone()).headers(headers).body(body).send().await.map_err(unreachable)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(AgentError::TooLarge);
            }
            bytes.extend(chunk);
        }
        let text = String::from_utf8_lossy(&bytes);
        let mut body = parse_foreign(&text).unwrap_or_else(|_| text.into());
        secrets.mask_body(&mut body);
        let start = || one_line(&body.to_string(), 400);
        if !response.status().is_success() {
            return Err(AgentError::Refused {
                address: self.address(),
                status: response.status().as_u16(),
                said: start(),
            });
        }
        let texts: Option<Vec<&str>> = self.reply.1.query(&body).into_iter().map(Value::as_str).collect();
        let texts = texts.filter(|texts| !texts.is_empty());
        texts
            .map(|texts| texts.join("\n"))
            .ok_or_else(|| AgentError::NoReply { path: self.reply.0.clone(), response: start() })
    }

    fn fill_in(
        &self,
        message: &Value,
        history: &[Value],
        environment: &Environment,
    ) -> Result<(HeaderMap, Vec<u8>), AgentError> {
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if self.request.is_none() && self.headers.is_empty() {
            return Ok((headers, to_bytes(message)));
        }
        let mut scope = Scope::default();
        let state = State::default();
        for (name, value) in message.as_object().into_iter().flatten() {
            scope.bind(name, value);
        }
        scope.bind("history", &json!(history));
        scope.bind("env", &self.variables.iter().filter_map(|name| Some((name, environment.text(name)?))).collect());
        let failed = |key: String| move |cause: TemplateError| AgentError::Template { key, cause };
        for (name, template) in &self.headers {
            let value = template.text(&scope, &state).map_err(failed(format!("headers.{name}")))?;
            let valid = HeaderName::from_bytes(name.as_bytes()).ok().zip(HeaderValue::from_str(&value).ok());
            let (name, value) = valid.ok_or_else(|| AgentError::BadHeader(name.clone()))?;
            headers.insert(name, value);
        }
        let body = self
            .request
            .as_ref()
            .map(|request| request.value(&scope, &state))
            .transpose()
            .map_err(failed("request".into()))?;
        Ok((headers, to_bytes(body.flatten().as_ref().unwrap_or(message))))
    }
}
