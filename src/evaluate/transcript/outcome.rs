//! A result that was only overheard does not say how its call ended, so this goes by what results usually look like.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Outcome;
use crate::base::support::text::{pattern, shorten};

static OPENS_AS_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(\S*(error|exception)|an error occurred|traceback|failed|unable to|could not|fout|mislukt|(request|connection|service) (timed out|failed|refused|unavailable)|time-?out|http 5\d\d|5\d\d (bad|service|internal|gateway))",
    )
});
static IS_PASSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"time-?out|timed out|unavailable|rate.limit|too (many requests|busy)|try (again|once more)|connection|internal server|gateway|temporar|tijdelijk|\b(429|50[0234]) (too|service|server|bad|internal)",
    )
});

/// `flagged` is the log's own mark of an error.
pub fn outcome_of(result: &str, flagged: bool) -> Outcome {
    let data: Value = serde_json::from_str(result).unwrap_or_default();
    let start = shorten(result.trim(), 400).to_lowercase();
    let has_error = !matches!(&data["error"], Value::Null | Value::Bool(false)) && data["error"] != "";
    let says_so = data["success"] == false || data["isError"] == true || data["status"] == "error";
    let is_error = flagged || has_error || says_so || (data.is_null() && OPENS_AS_ERROR.is_match(&start));
    if is_error && IS_PASSING.is_match(&start) {
        Outcome::Failure
    } else if is_error {
        Outcome::Rejected
    } else if [&data, &data["results"]].iter().any(|list| list.as_array().is_some_and(Vec::is_empty)) {
        Outcome::Empty
    } else {
        Outcome::Ok
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_is_told_from_a_refusal_and_from_data() {
        let outages = [
            "Error: 502 Bad Gateway",
            r#"{"error":"503 Service error"}"#,
            "Request timed out",
            "Failed to cancel: try again",
        ];
        assert!(outages.iter().all(|result| outcome_of(result, false) == Outcome::Failure));
        assert_eq!(outcome_of("Error: order 503 not found", false), Outcome::Rejected);
        assert!(
            [r#"{"status":"unavailable","error":null}"#, "500 grams", ""]
                .iter()
                .all(|result| outcome_of(result, false) == Outcome::Ok)
        );
    }
}
