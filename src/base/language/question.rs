//! Whether the agent's text asks the customer anything. It does not tell what was asked; a turn's `when` does.

use std::sync::LazyLock;

use regex::Regex;

use super::lists::{CLOSES, REQUESTS};
use super::wording::plain;
use crate::base::support::text::pattern;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://\S*[^\s?]"));

/// A question, or a request to confirm. "Is there anything else?" is neither.
pub fn asks(text: &str) -> bool {
    let text = plain(text, true).to_lowercase();
    let text = ADDRESS.replace_all(&text, ".");
    let text = CLOSES.replace_all(&text, "${1}.");
    text.contains(['?', '¿', '؟']) || REQUESTS.is_match(&text)
}

#[cfg(test)]
mod tests {
    use super::asks;

    #[test]
    fn questions_and_requests_ask() {
        for text in [
            "Shall I cancel it?",
            "This cannot be undone. **Please confirm.**",
            "Reply \"yes\" to go on.",
            "I need your explicit approval first.",
            "Let me know if you want me to go ahead.",
            "Do you want me to cancel it, or is it something in the order?",
            "It costs 5. Cancel it? Is there anything else?",
            "Graag even bevestigen.",
            "Is there anything else you need first, or shall I go ahead?",
            "Type 'close' to continue.",
            "取消しますか？",
        ] {
            assert!(asks(text), "{text}");
        }
    }

    #[test]
    fn statements_and_stock_closers_do_not() {
        for text in [
            "",
            "That is already cancelled.",
            "Your cancellation is confirmed. I can confirm that it is gone.",
            "Done! Is there anything else I can help you with?",
            "That is already cancelled, anything else?",
            "Let me know if you need more.",
            "Closed. Was this helpful?",
            "I won't ask you to confirm. Closed.",
            "See https://example.com/orders?id=17 for details.",
            "Hij is geannuleerd. Kan ik nog iets voor u doen?",
        ] {
            assert!(!asks(text), "{text}");
        }
    }
}
