//! What a provider's server sent, read as a body and then as a reply.

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::failure::Cause;
use super::model::Model;
use crate::base::support::json::{as_text, depth, parse_foreign};
use crate::base::support::secrets::Secrets;
use crate::base::support::text::one_line;
use crate::wire::formats::errors::{error_in, unparsed_call_in};
use crate::wire::formats::{self, MAX_DEPTH, Reply};

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The body as JSON, or else as a string, with keys taken out.
    pub fn body(&self, secrets: &Secrets) -> Result<Value, Cause> {
        let text = String::from_utf8_lossy(&self.bytes);
        let body = match parse_foreign(&text) {
            Ok(body) => body,
            Err(error) if error.is_eof() && self.is_success() => return Err(Cause::CutOff),
            // serde_json has no kind of error for its own limit.
            Err(error) if error.to_string().contains("recursion limit") => return Err(Cause::TooDeep),
            Err(_) => text.into(),
        };
        checked(body, secrets)
    }

    pub fn reply(&self, body: &Value, model: &Model) -> Result<Reply, Cause> {
        if !self.is_success() || error_in(body).is_some() {
            // A call that the server could not parse is the model's doing. Asking again would hide it.
            let unparsed =
                unparsed_call_in(body).ok_or_else(|| Cause::of_response(self.status, &self.headers, body))?;
            return Ok(Reply { unparsed_call: Some(unparsed), ..Reply::default() });
        }
        model.format.read_reply(body).ok_or_else(|| {
            let start = one_line(&as_text(body), 120);
            if formats::is_reply_of_any(body) || start.starts_with('<') {
                Cause::OtherFormat { model: model.name.clone(), start }
            } else {
                Cause::NoReply { start }
            }
        })
    }
}

/// Within the limit of depth, and with keys taken out.
pub fn checked(mut body: Value, secrets: &Secrets) -> Result<Value, Cause> {
    if depth(&body) > MAX_DEPTH {
        return Err(Cause::TooDeep);
    }
    secrets.mask_body(&mut body);
    Ok(body)
}
