//! Finds where a JSON value ends by its brackets alone, so that a flaw inside one value spoils no other.

use std::io::{self, BufRead};

use serde_json::Value;

use super::decode::decode;
use crate::base::support::json::parse_foreign;

const MAX_RECORD_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, thiserror::Error)]
pub enum ScanError {
    #[error("the record is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("the record is cut off")]
    CutOff,
    #[error("the file is cut off")]
    FileCutOff,
    #[error("invalid JSON: {0}")]
    InvalidJson(String),
    #[error("invalid JSON at line {0}: expected a key")]
    KeyExpected(usize),
    #[error("expected a JSON object or list")]
    NotARecord,
}

pub fn parse(bytes: &[u8]) -> Result<Value, ScanError> {
    parse_foreign(&decode(bytes).0).map_err(|error| {
        if error.is_eof() {
            return ScanError::CutOff;
        }
        // The position counts from the record's start, and would mislead.
        let position = format!(" at line {} column {}", error.line(), error.column());
        ScanError::InvalidJson(error.to_string().trim_end_matches(&position).to_owned())
    })
}

pub struct Scanner {
    pub source: Box<dyn BufRead>,
    pub line: usize,
    pub failure: Option<io::Error>,
}

impl Scanner {
    /// Reads until `ends` returns `Some`: 1 to include the current byte, or 0 to leave it unread.
    pub fn read_until(&mut self, mut ends: impl FnMut(u8) -> Option<usize>) -> Result<Vec<u8>, ScanError> {
        let mut bytes = Vec::new();
        let mut too_large = false;
        loop {
            let buffer = self.source.fill_buf().unwrap_or_else(|error| {
                self.failure = Some(error);
                &[]
            });
            let end = buffer.iter().enumerate().find_map(|(index, byte)| Some(index + ends(*byte)?));
            let taken = &buffer[..end.unwrap_or(buffer.len())];
            too_large |= bytes.len() + taken.len() > MAX_RECORD_BYTES;
            bytes.extend(if too_large { &[] } else { taken });
            self.line += taken.iter().filter(|byte| **byte == b'\n').count();
            let length = taken.len();
            let is_done = end.is_some() || buffer.is_empty();
            self.source.consume(length);
            if is_done {
                return if too_large { Err(ScanError::TooLarge) } else { Ok(bytes) };
            }
        }
    }

    /// The next byte that is neither white space nor among `skipped`.
    pub fn peek_past(&mut self, skipped: &[u8]) -> Option<u8> {
        let mut next = None;
        let _ = self.read_until(|byte| {
            next = Some(byte).filter(|byte| !byte.is_ascii_whitespace() && !skipped.contains(byte));
            next.map(|_| 0)
        });
        next
    }

    /// One value, found by its brackets alone, so that a flaw inside it spoils no other. It takes at least a byte.
    pub fn value(&mut self) -> Result<Value, ScanError> {
        let mut depth = 0usize;
        let mut in_string = false;
        let mut escaped = false;
        let mut started = false;
        let bytes = self.read_until(|byte| {
            let is_first = !std::mem::replace(&mut started, true);
            match byte {
                _ if escaped => escaped = false,
                b'\\' if in_string => escaped = true,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b'{' | b'[' => depth += 1,
                b'}' | b']' | b',' | b'\n' if depth == 0 => return Some(usize::from(is_first)),
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            (depth == 0 && !in_string && matches!(byte, b'}' | b']' | b'"')).then_some(1)
        })?;
        parse(&bytes)
    }
}
