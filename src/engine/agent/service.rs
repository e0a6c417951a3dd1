//! An agent that is already running, and gets a POST for each message.

use indexmap::IndexMap;
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, COOKIE, HeaderMap, HeaderName, HeaderValue, SET_COOKIE};
use serde_json::{Map, Value, json};
use serde_json_path::JsonPath;

use super::said::Said;
use super::templates::{self, AT_THE_START};
use super::{AgentFile, MAX_REPLY_BYTES};
use crate::base::input::{At, Problem, Problems};
use crate::base::support::environment::Environment;
use crate::base::support::json::{items, parse_foreign, to_bytes};
use crate::base::support::secrets::Secrets;
use crate::base::support::text::one_line;
use crate::engine::backend::{Template, TemplateError, parse_json_path};
use crate::engine::session::AgentError;
use crate::wire::client::failure::root_cause;
use crate::wire::client::{Connections, parse_address};
use crate::wire::formats::sse;

const VARIABLES: [&str; 7] = ["user", "approve", "history", "ui_messages", "kept", "endpoints", "env"];

pub struct Service {
    url: Url,
    /// Where the address has a variable in it.
    url_template: Option<Template>,
    request: Option<Template>,
    headers: IndexMap<String, Template>,
    reply: Selector,
    approvals: Selector,
    state: Selector,
    keep: IndexMap<String, Selector>,
    /// All that its templates read.
    reads: Vec<String>,
}

struct Selector {
    source: String,
    path: JsonPath,
}

impl Selector {
    fn compile(source: &str, at: &At, problems: &mut Problems) -> Option<Self> {
        let invalid = |cause| at.problem(format!("invalid JSONPath: {cause}"), "write it like $.message.content");
        Some(Self { source: source.to_owned(), path: problems.keep(parse_json_path(source).map_err(invalid))? })
    }

    /// In a stream it selects from each event, or with a filter in front, as in `$[?@.type=='text']`, from their list.
    fn select<'a>(&self, answer: &'a Answer) -> Vec<&'a Value> {
        match answer {
            Answer::Events(events) if !self.source.starts_with("$[?") => {
                items(events).iter().flat_map(|event| self.path.query(event)).collect()
            }
            Answer::Events(body) | Answer::Whole(body) => self.path.query(body).all(),
        }
    }
}

enum Answer {
    Whole(Value),
    /// A list.
    Events(Value),
}

impl Service {
    pub(super) fn compile(url: &str, file: &AgentFile, at: &At, problems: &mut Problems) -> Option<Self> {
        let known = [&VARIABLES[..], &AT_THE_START].concat();
        let mut reads = Vec::new();
        let mut template = |written: &Value, at: At| {
            templates::compile(written, &known, &at, problems)
                .inspect(|template| reads.extend(template.all_variables()))
        };
        let request = file.request.as_ref().and_then(|request| template(request, at.key("request")));
        let url_template = url.contains("{{").then(|| template(&url.into(), at.key("url"))).flatten();
        let header = |(name, value): (&String, &String)| {
            Some((name.clone(), template(&value.as_str().into(), at.key("headers").key(name))?))
        };
        let headers = file.headers.iter().filter_map(header).collect();
        let has_words = |name: &String| ["user", "history", "ui_messages"].iter().any(|root| name.starts_with(root));
        if request.as_ref().is_some_and(|request| !request.all_variables().iter().any(has_words)) {
            problems.push(
                at.key("request")
                    .key_problem("`request` leaves out what the customer says", "put \"{{ user }}\" in it"),
            );
        }
        for name in
            reads.iter().filter_map(|name| name.strip_prefix("kept.")).filter(|name| !file.keep.contains_key(*name))
        {
            problems
                .push(at.key_problem(format!("nothing keeps `{name}`"), format!("add `keep: {{{name}: $.{name}}}`")));
        }
        let mut selector = |key: &str, written: &Option<String>| {
            Selector::compile(written.as_deref().unwrap_or(&format!("$.{key}")), &at.key(key), problems)
        };
        let (reply, approvals, state) =
            (selector("reply", &file.reply), selector("approvals", &file.approvals), selector("state", &file.state));
        let kept = |(name, source): (&String, &String)| {
            Some((name.clone(), Selector::compile(source, &at.key("keep").key(name), problems)?))
        };
        let keep = file.keep.iter().filter_map(kept).collect();
        // No excerpt: the address may hold a key.
        let not_an_address = |_| {
            Problem::new("`url` is not an http or https address", "write it like http://127.0.0.1:8000/chat")
                .in_file(at.file())
                .on_line(at.key("url").line())
        };
        let url = problems.keep(parse_address(url).map_err(not_an_address))?;
        Some(Self {
            url,
            url_template,
            request,
            headers,
            reply: reply?,
            approvals: approvals?,
            state: state?,
            keep,
            reads,
        })
    }

    pub fn address(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }
}

/// One conversation with a service.
pub struct Visit<'a> {
    service: &'a Service,
    connections: &'a Connections,
    environment: &'a Environment,
    /// As chat messages, for a service that keeps none.
    history: Vec<Value>,
    kept: Map<String, Value>,
    cookies: IndexMap<String, String>,
    /// The scenario's, which only the first message holds.
    state: Value,
}

impl<'a> Visit<'a> {
    pub fn new(service: &'a Service, connections: &'a Connections, environment: &'a Environment) -> Self {
        let kept = service.keep.keys().map(|name| (name.clone(), Value::Null)).collect();
        Self {
            service,
            connections,
            environment,
            history: Vec::new(),
            kept,
            cookies: IndexMap::new(),
            state: Value::Null,
        }
    }

    pub async fn ask(&mut self, message: &Value) -> Result<Said, AgentError> {
        let service = self.service;
        self.history.extend(message.get("user").map(|user| json!({"role": "user", "content": user})));
        self.state = message.get("state").cloned().unwrap_or_else(|| self.state.take());
        let answer = self.post(message).await?;
        for (name, selector) in &service.keep {
            self.kept.extend(
                selector
                    .select(&answer)
                    .into_iter()
                    .rfind(|value| !value.is_null())
                    .map(|value| (name.clone(), value.clone())),
            );
        }
        let approvals = service.approvals.select(&answer);
        let approvals: Vec<&Value> = approvals
            .into_iter()
            .flat_map(|found| if found.is_object() { std::slice::from_ref(found) } else { items(found) })
            .collect();
        let texts: Vec<&str> = service.reply.select(&answer).into_iter().filter_map(Value::as_str).collect();
        let (Answer::Whole(body) | Answer::Events(body)) = &answer;
        if texts.is_empty() && approvals.is_empty() {
            return Err(AgentError::NoReply {
                path: service.reply.source.clone(),
                response: one_line(&body.to_string(), 400),
            });
        }
        let reply = (!texts.is_empty()).then(|| texts.join(if matches!(answer, Answer::Whole(_)) { "\n" } else { "" }));
        self.history.extend(reply.iter().map(|reply| json!({"role": "assistant", "content": reply})));
        // Under the usual name a service may well have something else, such as "done".
        let is_data = |state: &&Value| state.is_object() || service.state.source != "$.state";
        Said::new(
            reply,
            approvals.into_iter(),
            service.state.select(&answer).into_iter().rfind(is_data).unwrap_or_default(),
        )
    }

    async fn post(&mut self, message: &Value) -> Result<Answer, AgentError> {
        let service = self.service;
        let (url, headers, body) = self.fill_in(message)?;
        let secrets = self.secrets(&headers);
        let unreachable = |error: reqwest::Error| {
            let error = error.without_url();
            AgentError::Unreachable { address: service.address(), cause: root_cause(&error).to_string() }
        };
        let client = self.connections.to(&url).map_err(unreachable)?;
        let mut response = client.post(url).headers(headers).body(body).send().await.map_err(unreachable)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(AgentError::TooLarge);
            }
            bytes.extend(chunk);
        }
        let cookies = response.headers().get_all(SET_COOKIE).into_iter();
        let cookies = cookies.filter_map(|cookie| cookie.to_str().ok()?.split(';').next()?.split_once('='));
        self.cookies.extend(cookies.map(|(name, value)| (name.trim().to_owned(), value.to_owned())));

        let is_stream = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(sse::CONTENT_TYPE.as_bytes()));
        let text = String::from_utf8_lossy(&bytes);
        let mut body =
            if is_stream { sse::events(&bytes).into() } else { parse_foreign(&text).unwrap_or_else(|_| text.into()) };
        secrets.mask_body(&mut body);
        let error = items(&body).iter().find(|event| is_stream && event["type"] == "error");
        if let Some(said) = error.or((!response.status().is_success()).then_some(&body)) {
            let said = one_line(&said.to_string(), 400);
            return Err(AgentError::Refused { address: service.address(), status: response.status().as_u16(), said });
        }
        Ok(if is_stream { Answer::Events(body) } else { Answer::Whole(body) })
    }

    fn secrets(&self, headers: &HeaderMap) -> Secrets {
        let in_templates = self.service.headers.values().flat_map(Template::all_variables);
        let given = in_templates.filter_map(|name| Some(self.environment.text(name.strip_prefix("env.")?)?.to_owned()));
        let in_headers =
            headers.iter().filter(|(name, _)| ["auth", "key", "token"].iter().any(|word| name.as_str().contains(word)));
        let in_headers = in_headers.filter_map(|(_, value)| Some(value.to_str().ok()?.rsplit(' ').next()?.to_owned()));
        self.environment.secrets().with(given.chain(in_headers))
    }

    fn variables(&self, message: &Value) -> Map<String, Value> {
        let read = self.service.reads.iter().filter_map(|name| name.strip_prefix("env."));
        let env: Value = read.filter_map(|name| Some((name, self.environment.text(name)?))).collect();
        let for_use_chat = |(index, said): (usize, &Value)| json!({"id": format!("m{index}"), "role": said["role"], "parts": [{"type": "text", "text": said["content"]}]});
        let ui_messages: Value = self.history.iter().enumerate().map(for_use_chat).collect();
        let own = json!({"user": "", "approve": null, "history": self.history, "ui_messages": ui_messages, "kept": self.kept, "env": env});
        [&own, message].into_iter().filter_map(Value::as_object).flat_map(Map::clone).collect()
    }

    fn fill_in(&self, message: &Value) -> Result<(Url, HeaderMap, Vec<u8>), AgentError> {
        let Service { url, url_template, request, headers: templates, reads, .. } = self.service;
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let cookies: Vec<String> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        headers.extend(
            HeaderValue::from_str(&cookies.join("; ")).ok().filter(|_| !cookies.is_empty()).map(|all| (COOKIE, all)),
        );
        if reads.is_empty() && templates.is_empty() {
            return Ok((url.clone(), headers, to_bytes(message)));
        }
        if message.get("approve").is_some()
            && request.is_some()
            && !reads.iter().any(|name| name.starts_with("approve"))
        {
            return Err(AgentError::NoPlaceForApproval);
        }
        let (scope, state) = templates::scope_of(&self.variables(message), &self.state);
        let failed = |key: String| move |cause: TemplateError| AgentError::Template { key, cause };
        for (name, template) in templates {
            let value = template.text(&scope, &state).map_err(failed(format!("headers.{name}")))?;
            let valid = HeaderName::from_bytes(name.as_bytes()).ok().zip(HeaderValue::from_str(&value).ok());
            let (name, value) = valid.ok_or_else(|| AgentError::BadHeader(name.clone()))?;
            headers.insert(name, value);
        }
        let filled =
            url_template.as_ref().map(|url| url.text(&scope, &state)).transpose().map_err(failed("url".into()))?;
        // What a service said cannot lead to another server.
        let filled =
            filled.and_then(|filled| Url::parse(&filled).ok()).filter(|filled| filled.origin() == url.origin());
        let body = request
            .as_ref()
            .map(|request| request.value(&scope, &state))
            .transpose()
            .map_err(failed("request".into()))?;
        Ok((filled.unwrap_or_else(|| url.clone()), headers, to_bytes(body.flatten().as_ref().unwrap_or(message))))
    }
}
