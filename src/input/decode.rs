//! Bytes to text, for the encodings that editors and spreadsheets save.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Problem;

/// For files that are read whole. Logs and transcripts are streamed and have no such limit.
const MAX_FILE_BYTES: u64 = 64 << 20;

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    let remedy = match error.kind() {
        io::ErrorKind::NotFound => "check the path; inside a file, a path is relative to that file",
        _ => "check that this is a file you may read",
    };
    Problem::new(format!("cannot read the file: {error}"), remedy).in_file(path)
}

/// The encoding that a byte-order mark names, or that the zero bytes of UTF-16 give away.
fn sniff(start: &[u8]) -> Option<&'static Encoding> {
    match (Encoding::for_bom(start), start) {
        (Some((encoding, _)), _) => Some(encoding),
        (None, [1..=255, 0, ..]) => Some(UTF_16LE),
        (None, [0, 1..=255, ..]) => Some(UTF_16BE),
        _ => None,
    }
}

/// Text with even one well-formed multi-byte character is damaged UTF-8, not Windows-1252.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let is_legacy = std::str::from_utf8(bytes).is_err() && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
    if is_legacy { WINDOWS_1252 } else { UTF_8 }
}

/// A piece of a stream from [`open_text`].
pub fn decode_unmarked(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    guess(bytes).decode_with_bom_removal(bytes).0
}

/// The file's text, with `\n` for every kind of line end.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            bytes.reserve(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
        })
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(
            Problem::new("the file is larger than the limit of 64 MiB", "split it into several files").in_file(path)
        );
    }
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(Problem::new("this is a workbook or a zip archive, not text", "save it as CSV").in_file(path));
    }
    let encoding = sniff(&bytes).unwrap_or_else(|| guess(&bytes));
    let (text, damaged) = encoding.decode_with_bom_removal(&bytes);
    if let Some(position) = text.find(|c| c == '\0' || (damaged && c == '\u{fffd}')) {
        let message = format!("the file is not valid {} text", encoding.name());
        let line = text[..position].matches('\n').count() + 1;
        return Err(Problem::new(message, "save it as UTF-8").in_file(path).on_line(line));
    }
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() })
}

/// A stream of the file without its byte-order mark, with UTF-16 turned into UTF-8.
pub fn open_text(path: &Path) -> Result<Box<dyn BufRead>, Problem> {
    let open = || -> io::Result<Box<dyn BufRead>> {
        let mut file = BufReader::new(File::open(path)?);
        let encoding = sniff(file.fill_buf()?).filter(|encoding| *encoding != UTF_8);
        let decoded =
            DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).strip_bom(true).build(file);
        Ok(Box::new(BufReader::with_capacity(1 << 16, decoded)))
    };
    open().map_err(|error| unreadable(path, &error))
}
