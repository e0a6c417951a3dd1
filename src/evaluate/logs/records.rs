//! Splits a JSON or JSON Lines file into records without holding more than one in memory.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde_json::{Map, Value};

use super::error::RecordError;
use super::spans::ENVELOPES;
use crate::base::input::{self, Problem};

const MAX_RECORD_BYTES: usize = 64 << 20;
/// How much is looked at to tell JSON Lines from JSON.
const SNIFFED_BYTES: u64 = 4 << 20;
const MAX_ENVELOPES: usize = 4;
/// Keys under which a file's one object holds its many records.
const COLLECTIONS: [&str; 6] = ["simulations", "conversations", "records", "results", "logs", "data"];

pub struct Record<'a> {
    pub line: usize,
    pub value: Result<Value, RecordError>,
    /// What the file says before its records, if they are in an object.
    pub header: &'a Value,
    /// It is what is left of such an object, after its records.
    pub is_rest: bool,
}

pub fn each<E: From<Problem>>(path: &Path, take: &mut dyn FnMut(Record<'_>) -> Result<(), E>) -> Result<(), E> {
    let mut source = input::open_text(path)?;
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

fn parse(bytes: &[u8]) -> Result<Value, RecordError> {
    crate::base::support::json::parse_foreign(&input::decode(bytes).0).map_err(|error| {
        let cause = error.to_string();
        if error.is_eof() {
            RecordError::CutOff
        } else {
            RecordError::InvalidJson(cause.split(" at line ").next().unwrap_or_default().to_owned())
        }
    })
}

struct Scanner {
    source: Box<dyn BufRead>,
    line: usize,
    failure: Option<io::Error>,
}

impl Scanner {
    /// Feeds bytes to `ends` until it says how many of the current one (0 or 1) belong to the result.
    fn read_until(&mut self, mut ends: impl FnMut(u8) -> Option<usize>) -> Result<Vec<u8>, RecordError> {
        let (mut bytes, mut too_large) = (Vec::new(), false);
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
            let (length, is_done) = (taken.len(), end.is_some() || buffer.is_empty());
            self.source.consume(length);
            if is_done {
                return if too_large { Err(RecordError::TooLarge) } else { Ok(bytes) };
            }
        }
    }

    /// The next byte that is neither white space nor among `skipped`.
    fn peek_past(&mut self, skipped: &[u8]) -> Option<u8> {
        let mut next = None;
        let _ = self.read_until(|byte| {
            next = Some(byte).filter(|byte| !byte.is_ascii_whitespace() && !skipped.contains(byte));
            next.map(|_| 0)
        });
        next
    }

    /// One value, found by its brackets alone, so that a flaw inside it spoils no other. It takes at least a byte.
    fn value(&mut self) -> Result<Value, RecordError> {
        let (mut depth, mut in_string, mut escaped, mut started) = (0usize, false, false, false);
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

    fn document<E>(&mut self, take: &mut dyn FnMut(Record<'_>) -> Result<(), E>) -> Result<(), E> {
        let line = self.line;
        let value = match self.peek_past(b"") {
            Some(b'[') => return self.list(&Value::Null, 0, take),
            Some(b'{') => match self.object(0, take)? {
                Some(whole) => whole,
                None => return Ok(()),
            },
            _ => self.value().and(Err(RecordError::NotARecord)),
        };
        if value.is_err() {
            // Whatever follows a broken top level cannot be placed.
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
                    // An envelope with nothing in it has no list of its own.
                    if !value.as_ref().is_ok_and(|value| {
                        depth > 0 && ["resource", "scope"].iter().any(|key| value.get(key).is_some())
                    }) {
                        take(Record { line, value, header, is_rest: false })?;
                    }
                }
                None if last_was_sound => {
                    return take(Record {
                        line: self.line,
                        value: Err(RecordError::FileCutOff),
                        header,
                        is_rest: false,
                    });
                }
                None => return Ok(()),
            }
        }
    }

    /// The object as one record, unless it held a collection of them, which has then been handed on.
    fn object<E>(
        &mut self,
        depth: usize,
        take: &mut dyn FnMut(Record<'_>) -> Result<(), E>,
    ) -> Result<Option<Result<Value, RecordError>>, E> {
        self.source.consume(1);
        let (mut fields, mut streamed) = (Map::new(), false);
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
                return Ok(Some(Err(RecordError::KeyExpected(self.line))));
            };
            if self.peek_past(b":") == Some(b'[')
                && COLLECTIONS.iter().chain(&ENVELOPES).any(|known| *known == key)
                && !fields.contains_key("messages")
            {
                streamed = true;
                let holds_envelopes = ENVELOPES[..6].contains(&key.as_str());
                self.list(&fields.clone().into(), if holds_envelopes { depth + 1 } else { 0 }, take)?;
            } else {
                match self.value() {
                    Ok(value) => drop(fields.insert(key, value)),
                    flawed => return Ok(Some(flawed)),
                }
            }
        }
        Ok(Some(Err(RecordError::FileCutOff)))
    }
}
