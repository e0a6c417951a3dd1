//! `$regex`, translated from ECMA-262 by the same code as a schema's `pattern`.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use fancy_regex::{Regex, RegexOptionsBuilder};

use super::Match;
use crate::base::support::lock;

const MAX_BACKTRACKING: usize = 1_000_000;
/// A backend's `where` can build patterns from arguments, so the cache needs an end.
const MAX_CACHED: usize = 2048;

static COMPILED: LazyLock<Mutex<HashMap<String, Arc<Regex>>>> = LazyLock::new(Mutex::default);

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error(transparent)]
    Invalid(#[from] Box<fancy_regex::Error>),
    #[error("it is not an ECMA-262 pattern")]
    OtherDialect,
}

pub fn compile(pattern: &str) -> Result<Arc<Regex>, PatternError> {
    if let Some(regex) = lock(&COMPILED).get(pattern) {
        return Ok(regex.clone());
    }
    // ECMA-262 has no leading flags, and the translation of lookarounds would trip over them.
    let flags = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')')).map(|(flags, _)| flags);
    let flags_end =
        flags.filter(|flags| flags.chars().all(|flag| "ims".contains(flag))).map_or(0, |flags| flags.len() + 3);
    let (flags, body) = pattern.split_at(flags_end);
    let translate = |pattern: &str| jsonschema_regex::to_rust_regex(pattern).map(String::from);
    let translated = if flags.contains(['m', 's']) {
        // These flags change what `.` and `$` are translated to.
        translate(pattern)
    } else {
        translate(body).map(|body| format!("{flags}{body}"))
    };
    let translated = translated.map_err(|()| match Regex::new(pattern) {
        Err(error) => Box::new(error).into(),
        Ok(_) => PatternError::OtherDialect,
    })?;
    // On texts as short as a reply, a prefilter costs more to build than it saves.
    let regex =
        RegexOptionsBuilder::new().backtrack_limit(MAX_BACKTRACKING).build_delegate_prefilter(false).build(translated);
    let regex = Arc::new(regex.map_err(Box::new)?);
    let mut cache = lock(&COMPILED);
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    cache.insert(pattern.to_owned(), regex.clone());
    Ok(regex)
}

pub fn test(pattern: &str, text: &str) -> Match {
    compile(pattern).ok().and_then(|regex| regex.is_match(text).ok()).map_or(Match::Unknown, Match::from)
}
