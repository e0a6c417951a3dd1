//! Whether the agent's text asks the customer anything. It does not tell what was asked; a turn's `when` does.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::matcher::plain_text;
use crate::base::support::text::pattern;

/// What agents say to end a conversation, and the question marks of addresses.
static ASKS_NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    let closers = [
        r"(^|[.!?,;:\n-]) ?(and |but |so )?(is there |was there |will there be |do you need |would you like |need |(can|may) (i|we) (help|assist)( you)? with |do you (need|want) (any )?(help|assistance) with )?(anything|something) (else|further|more)\b[^.,!?\n]*(, [a-z]+)?\?",
        r"\b(need|want) (any )?(more|further) (help|assistance)\?|\b(was|is|did|does) (this|that) (help|helpful|answer)[^.!?\n]*\?",
        r"\b(won't|will not|no need to|don't need to|not going to)[^.!?\n]*\bconfirm",
        r"\b(how|what) (else )?(can|may) (i|we) (further )?(help|assist|do for|be of)[^.!?\n]*\?",
        r"\b(do you have )?any (other|more|further) questions[^.!?\n]*\?",
        r"\b(kan ik|kunnen we|is er|heeft u|heb je|wilt u|wil je) [^.!?\n]*\b(nog (iets|ergens|meer|andere|vragen)|iets anders|ergens anders)[^.!?\n]*\?",
        r"\bwaarmee kan ik[^.!?\n]*\?",
        r"\blet (me|us) know if (you (need|have|require)|there)[^.!?\n]*",
        r"https?://\S*[^\s?]",
    ];
    pattern(&closers.join("|"))
});

static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    let requests = [
        r"[?¿؟]",
        r"(^|[.!,;:\n-] ?|\b(please|kindly|just|you|you to|you can|you could|and) )(confirm|approve|acknowledge)\b",
        r"\b(need|needs|require|requires|await|awaiting|wait|waiting|provide|give|get|with|upon|pending)\b[^.\n]{0,30}\b(your|explicit)[^.\n]{0,12}\b(confirmation|approval|consent|permission|go.ahead|ok|okay)\b",
        r"\b(confirmation|approval) (is )?(needed|required)",
        r"\b(reply|respond|answer|type|say|send|press|antwoord|typ|zeg|reageer)\b[^.\n]{0,12}\b(yes|y|ja|confirm|ok|the word)\b",
        r"\b(reply|type|say|enter)\b[^.\n]{0,25}\bto (continue|proceed|go ahead)|\b(de|veuillez) confirmer\b|\bper favore,? conferm",
        r"\b(yes|y|ja) ?(/|or|of) ?(no|n|nee)\b",
        r"\b(let (me|us) know|tell me) (if|whether|how|which|when|what)\b",
        r"\bif (you|this|that|everything|these|so)\b[^.\n]{0,120}\b(let (me|us) know|tell me|say so)\b",
        r"(^|[.!,;:\n] ?)(shall|should|may) (i|we)\b|\b(do|would) you (really |still )?(want|like|wish)\b|\bare you sure\b",
        r"\bbevestig(en|t)?\b|\bbevestiging nodig|\blaat\b[^.\n]{0,20}\bweten\b|\b(zal ik|weet (u|je) het zeker|(gaat u|ga je) [^.\n]{0,20}akkoord)\b",
        r"\bbestätigen\b|\bconfirmez\b|\b(por favor,? )confirm[ae]\b|请确认|請確認|確認してください|ですか|ますか",
    ];
    pattern(&requests.join("|"))
});

/// A question, or a request to confirm. "Is there anything else?" is neither.
pub fn asks(text: &str) -> bool {
    let text = plain_text(text, true).to_lowercase();
    REQUEST.is_match(&ASKS_NOTHING.replace_all(&text, "${1}."))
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
