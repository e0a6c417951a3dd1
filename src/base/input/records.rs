//! Splits a JSON or JSON Lines file into records without holding more than one in memory.

use std::io::{self, BufReader, Read};
use std::path::Path;

use serde_json::{Map, Value};

use super::decode::open_text;
use super::problem::Problem;
pub use super::scanner::ScanError;
use super::scanner::{Scanner, parse};

/// How much is looked at to tell JSON Lines from JSON.
const SNIFFED_BYTES: u64 = 4 << 20;
const MAX_ENVELOPES: usize = 4;
/// Keys under which a file's one object holds its many records.
const COLLECTIONS: [&str; 6] = ["simulations", "conversations", "records", "results", "logs", "data"];
/// The same for the parts of a trace.
pub const SPAN_LISTS: [&str; 6] = ["traces", "spans", "runs", "data", "logRecords", "log_records"];
/// Keys under which a trace holds further objects with such lists, which may be larger than a record.
pub const ENVELOPES: [&str; 10] = [
    "resourceSpans",
    "resource_spans",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "batches",
    "resourceLogs",
    "resource_logs",
    "scopeLogs",
    "scope_logs",
];

pub struct Record<'a> {
    pub line: usize,
    pub value: Result<Value, ScanError>,
    /// What the file says before its records, if they are in an object.
    pub header: &'a Value,
    /// This record holds that object's other fields, and comes after its records.
    pub is_rest: bool,
}

pub fn each<E: From<Problem>>(path: &Path, take: &mut dyn FnMut(Record<'_>) -> Result<(), E>) -> Result<(), E> {
    let mut source = open_text(path)?;
    let mut start = Vec::new();
    let failed = |error: io::Error| {
        Problem::new(format!("cannot read the file: {error}"), "check that this is a file you may read").in_file(path)
    };
    source.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start).map_err(failed)?;
    let by_lines = is_json_lines(&start, path);
    let mut scanner = Scanner {
        source: Box::new(BufReader::with_capacity(1 << 16, io::Cursor::new(start).chain(source))),
        line: 1,
        failure: None,
    };
    while scanner.peek_past(b"\x1a").is_some() {
        if by_lines {
            let line = scanner.line;
            take(Record {
                line,
                value: scanner
                    .read_until(|byte| (byte == b'\n' || byte == b'\r').then_some(0))
                    .and_then(|bytes| parse(&bytes)),
                header: &Value::Null,
                is_rest: false,
            })?;
        } else {
            scanner.document(take)?;
        }
    }
    scanner.failure.map_or(Ok(()), |error| Err(failed(error).into()))
}

/// In JSON Lines, a line is a whole value or starts like the next. In indented JSON, neither holds.
fn is_json_lines(start: &[u8], path: &Path) -> bool {
    let mut lines = start
        .split(|byte| *byte == b'\n' || *byte == b'\r')
        .map(<[u8]>::trim_ascii_end)
        .filter(|line| !line.is_empty());
    let is_whole = |line: &[u8]| serde_json::from_slice::<serde::de::IgnoredAny>(line).is_ok();
    match (lines.next(), lines.next()) {
        (Some(first), Some(second)) => is_whole(first) || (!first.starts_with(b"[") && second.starts_with(b"{")),
        (Some(only), None) => {
            only.starts_with(b"{") && path.extension().is_some_and(|ending| ending == "jsonl" || ending == "ndjson")
        }
        _ => false,
    }
}

impl Scanner {
    fn document<E>(&mut self, take: &mut dyn FnMut(Record<'_>) -> Result<(), E>) -> Result<(), E> {
        let line = self.line;
        let value = match self.peek_past(b"") {
            Some(b'[') => return self.list(&Value::Null, 0, take),
            Some(b'{') => match self.object(0, take)? {
                Some(whole) => whole,
                None => return Ok(()),
            },
            _ => self.value().and(Err(ScanError::NotARecord)),
        };
        if value.is_err() {
            // After a broken top-level value there is no telling where the next starts, so skip the rest.
            let _ = self.read_until(|_| None);
        }
        take(Record { line, value, header: &Value::Null, is_rest: false })
    }

    /// Above a `depth` of 0, its items are envelopes, which may be larger than a record.
    fn list<E>(
        &mut self,
        header: &Value,
        depth: usize,
        take: &mut dyn FnMut(Record<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.source.consume(1);
        let mut last_was_sound = true;
        loop {
            match self.peek_past(b",") {
                Some(b']') => {
                    self.source.consume(1);
                    return Ok(());
                }
                Some(next) => {
                    let line = self.line;
                    let value = if next == b'{' && (1..MAX_ENVELOPES).contains(&depth) {
                        self.object(depth, take)?
                    } else {
                        Some(self.value())
                    };
                    let Some(value) = value else { continue };
                    last_was_sound = value.is_ok();
                    // Skip an empty envelope, which has only its `resource` or `scope`.
                    if !value.as_ref().is_ok_and(|value| {
                        depth > 0 && ["resource", "scope"].iter().any(|key| value.get(key).is_some())
                    }) {
                        take(Record { line, value, header, is_rest: false })?;
                    }
                }
                None if last_was_sound => {
                    return take(Record { line: self.line, value: Err(ScanError::FileCutOff), header, is_rest: false });
                }
                None => return Ok(()),
            }
        }
    }

    /// Reads an object as one record. If it holds a list of records, passes those to `take` and returns `None`.
    fn object<E>(
        &mut self,
        depth: usize,
        take: &mut dyn FnMut(Record<'_>) -> Result<(), E>,
    ) -> Result<Option<Result<Value, ScanError>>, E> {
        self.source.consume(1);
        let mut fields = Map::new();
        let mut streamed = false;
        while let Some(next) = self.peek_past(b",") {
            if next == b'}' {
                self.source.consume(1);
                if !streamed {
                    return Ok(Some(Ok(fields.into())));
                }
                return take(Record { line: self.line, value: Ok(fields.into()), header: &Value::Null, is_rest: true })
                    .map(|()| None);
            }
            let Ok(Value::String(key)) = self.value() else {
                return Ok(Some(Err(ScanError::KeyExpected(self.line))));
            };
            if self.peek_past(b":") == Some(b'[')
                && COLLECTIONS.iter().chain(&SPAN_LISTS).chain(&ENVELOPES).any(|known| *known == key)
                && !fields.contains_key("messages")
            {
                streamed = true;
                let holds_envelopes = ENVELOPES.contains(&key.as_str());
                self.list(&fields.clone().into(), if holds_envelopes { depth + 1 } else { 0 }, take)?;
            } else {
                match self.value() {
                    Ok(value) => {
                        fields.insert(key, value);
                    }
                    flawed => return Ok(Some(flawed)),
                }
            }
        }
        Ok(Some(Err(ScanError::FileCutOff)))
    }
}
