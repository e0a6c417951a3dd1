//! AWS's Signature Version 4. It covers the host, the path and the body, so each request is signed here.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;

use crate::wire::formats::provider::Connection;

pub const KEY_ID: &str = "AWS_ACCESS_KEY_ID";
pub const SECRET: &str = "AWS_SECRET_ACCESS_KEY";
pub const SESSION: &str = "AWS_SESSION_TOKEN";

pub fn credentials(connection: &Connection<'_>) -> Vec<(String, String)> {
    if connection.key_variable == SECRET {
        signed(connection).unwrap_or_default()
    } else {
        Vec::from_iter(connection.authorization())
    }
}

fn signed(connection: &Connection<'_>) -> Option<Vec<(String, String)>> {
    let Connection { method, url, body, key, region, environment, .. } = *connection;
    let session = environment.text(SESSION).map(str::to_owned);
    let identity = Credentials::new(environment.text(KEY_ID)?, key?, session, None, "environment").into();
    let signer = SigningParams::builder().identity(&identity).region(region).name("bedrock");
    let signer = signer.time(SystemTime::now()).settings(SigningSettings::default()).build().ok()?;
    let request = SignableRequest::new(method, url.as_str(), std::iter::empty(), SignableBody::Bytes(body)).ok()?;
    let (instructions, _) = sign(request, &signer.into()).ok()?.into_parts();
    Some(instructions.headers().map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

/// The region for which an agent's client signed its request: `Credential=KEY/DATE/REGION/bedrock/aws4_request`.
pub fn region_in(authorization: &str) -> Option<String> {
    let region = authorization.split_once("Credential=")?.1.split('/').nth(2)?;
    region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-').then(|| region.to_owned())
}
