//! Bytes to text, for the encodings that editors and spreadsheets save.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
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

/// Returns the text, its encoding's name and whether any bytes were invalid. A byte-order mark overrules the detector.
pub fn decode(bytes: &[u8]) -> (std::borrow::Cow<'_, str>, &'static str, bool) {
    // The detector is slow, so skip it for valid UTF-8.
    if let Ok(text) = std::str::from_utf8(bytes) {
        return (text.trim_start_matches('\u{feff}').into(), "UTF-8", false);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // A Western country's domain makes it favour Windows-1252.
    let (text, encoding, damaged) = detector.guess(Some(b"nl"), Utf8Detection::Allow).decode(bytes);
    (text, encoding.name(), damaged)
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
    let (text, encoding, damaged) = decode(&bytes);
    if let Some(position) = text.find(|c| c == '\0' || (damaged && c == '\u{fffd}')) {
        let message = format!("the file is not valid {encoding} text");
        let line = text[..position].matches('\n').count() + 1;
        return Err(Problem::new(message, "save it as UTF-8").in_file(path).on_line(line));
    }
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() })
}

/// A stream of the file without its byte-order mark, with UTF-16 turned into UTF-8.
pub fn open_text(path: &Path) -> Result<Box<dyn BufRead>, Problem> {
    let file = File::open(path).map_err(|error| unreadable(path, &error))?;
    let mut text = BufReader::with_capacity(
        1 << 16,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file),
    );
    // A folder opens, and fails only when it is read.
    text.fill_buf().map_err(|error| unreadable(path, &error))?;
    Ok(Box::new(text))
}
