//! One reply from a provider, over HTTP, with retries.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::Url;

use super::endpoint::{Endpoint, is_loopback};
use super::failure::{Failure, Next, error_in, unparsed_call_in};
use super::{Message, Model, Reply, Shown, Traffic, wire};
use crate::support::json::{depth, parse_foreign};
use crate::support::text::{count, one_line};

const MAX_RESPONSE_BYTES: usize = 16 << 20;
/// Leaves room for the levels that a recording adds around an echo.
const MAX_RESPONSE_DEPTH: usize = 100;
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// For a server that has not answered once in this run.
const RECONNECTS: u32 = 2;

pub struct Client {
    pub traffic: Arc<Traffic>,
}

/// A client that follows no redirect to another server, since the key would go with it.
pub fn http_client(url: &Url) -> Result<reqwest::Client, String> {
    // Choosing ring spares users a large C library. A host program's own choice stands.
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, which no provider requires")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let same_server = reqwest::redirect::Policy::custom(|attempt| {
        let stays = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
        if stays && attempt.previous().len() < 5 && matches!(attempt.status().as_u16(), 307 | 308) {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("harness/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .retry(reqwest::retry::never())
        .redirect(same_server);
    builder = if is_loopback(url) { builder.no_proxy() } else { builder };
    builder = if url.scheme() == "https" { builder } else { builder.tls_certs_only([]) };
    builder.build().map_err(|error| format!("cannot set up HTTP: {error}"))
}

impl Client {
    pub fn new(traffic: Arc<Traffic>) -> Self {
        Self { traffic }
    }

    /// The reply, and how long its last attempt took.
    pub async fn ask(&self, model: &Model, shown: &Shown, history: &[Message]) -> Result<(Reply, Duration), String> {
        let traffic = &self.traffic;
        let endpoint = model
            .endpoint
            .get_or_init(|| Endpoint::of(model))
            .as_ref()
            .map_err(|reason| traffic.stop(reason.clone()))?;
        let mut retries = 0;
        loop {
            traffic.admit().await?;
            let started = Instant::now();
            let body = wire::request(model, shown, history, endpoint.is_openai_itself());
            let Failure { mut message, next, hint } = match self.attempt(endpoint, model, body).await {
                Ok(reply) => {
                    traffic.succeeded(model.cost(reply.usage));
                    let is_uncounted =
                        reply.usage.input == 0 && reply.usage.output == 0 && reply.unparsed_call.is_none();
                    if traffic.limits.max_cost.is_some() && is_uncounted {
                        traffic.stop(format!(
                            "{endpoint} reports no token counts, so --max-cost cannot be kept; use --max-requests"
                        ));
                    }
                    return Ok((reply, started.elapsed()));
                }
                Err(failure) => failure,
            };
            endpoint.mask(&mut message);
            let allowed = match next {
                Next::GiveUp => return Err(message),
                Next::StopRun => return Err(traffic.stop(message)),
                Next::Reconnect if !traffic.has_succeeded() => traffic.limits.max_retries.min(RECONNECTS),
                _ => traffic.limits.max_retries,
            };
            if retries >= allowed {
                if retries > 0 && next != Next::Reconnect {
                    message += &format!(", after {}", count(retries as usize, "retry"));
                }
                return Err(if next == Next::Reconnect || traffic.is_hopeless() {
                    traffic.stop(message)
                } else {
                    message
                });
            }
            let wait = hint.unwrap_or_else(|| backoff(retries));
            if wait > LONGEST_WAIT {
                return Err(
                    traffic.stop(format!("{message}; it asks for a wait of {} s, so run again later", wait.as_secs()))
                );
            }
            traffic.wait(wait, next == Next::SlowDown, &message).await;
            retries += 1;
        }
    }

    async fn attempt(&self, endpoint: &Endpoint, model: &Model, body: Vec<u8>) -> Result<Reply, Failure> {
        let timeout = self.traffic.limits.timeout;
        let broken = |error: reqwest::Error| Failure::of_transport(error, endpoint, timeout);
        let request =
            endpoint.client.post(endpoint.url.clone()).headers(endpoint.headers.clone()).timeout(timeout).body(body);
        let mut response = request.send().await.map_err(broken)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if bytes.len() + chunk.len() > MAX_RESPONSE_BYTES {
                return Err(Failure::new(Next::GiveUp, format!("{endpoint} sent more than the limit of 16 MiB")));
            }
            bytes.extend(chunk);
        }
        let text = String::from_utf8_lossy(&bytes);
        let parsed = parse_foreign(&text);
        let cut_off = parsed.as_ref().is_err_and(serde_json::Error::is_eof);
        let too_deep = parsed.as_ref().map_or_else(
            |error| error.to_string().contains("recursion limit"),
            |body| depth(body) > MAX_RESPONSE_DEPTH,
        );
        if too_deep {
            return Err(Failure::new(
                Next::GiveUp,
                format!("{endpoint} sent JSON nested deeper than the limit of {MAX_RESPONSE_DEPTH} levels"),
            ));
        }
        let mut body = parsed.unwrap_or_else(|_| text.into());
        endpoint.mask_all(&mut body);
        if !response.status().is_success() || error_in(&body).is_some() {
            // Asking again until the model gets it right would hide that it did not.
            if let Some(unparsed) = unparsed_call_in(&body) {
                return Ok(Reply { unparsed_call: Some(unparsed), ..Reply::default() });
            }
            return Err(Failure::of_response(response.status().as_u16(), response.headers(), &body, endpoint));
        }
        wire::read(model, &body).ok_or_else(|| {
            let start = one_line(&crate::support::json::as_text(&body), 120);
            let is_other_format = body.is_object()
                && ["choices", "content", "output"]
                    .iter()
                    .any(|key| !crate::support::json::items(&body[key]).is_empty());
            match () {
                () if cut_off => Failure::new(Next::Retry, format!("{endpoint} sent a reply that was cut off")),
                () if is_other_format || start.starts_with('<') => Failure::new(
                    Next::GiveUp,
                    format!(
                        "{endpoint} sent no reply that {} reads; check the provider and the base URL: {start}",
                        model.name
                    ),
                ),
                () => Failure::new(Next::Retry, format!("{endpoint} sent no reply: {start}")),
            }
        })
    }
}

/// Doubles from a quarter of a second to eight, a little less at random so that workers spread out.
fn backoff(retries: u32) -> Duration {
    let jitter = 0.75 + (RandomState::new().hash_one(retries) % 256) as f64 / 1024.0;
    Duration::from_secs_f64(0.25 * f64::from(1u32 << retries.min(5)) * jitter)
}
