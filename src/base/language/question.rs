//! Whether the agent's text asks the customer anything, and whether a scripted yes can be the answer.

use std::sync::LazyLock;

use regex::Regex;

use super::ask::{self, Ask, is_harmless, is_other_action};
use super::clauses::{is_question, sentences};
use super::foreign::is_foreign;
use super::lists::*;
use super::topic::Topic;
use super::wording::plain;
use crate::base::support::json::{as_text, each_scalar};
use crate::base::support::text::pattern;
use crate::base::support::tokens::{form, has_token};

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://\S*[^\s?]"));

/// In lower case, without addresses and without what agents say to end a conversation.
fn without_closers(text: &str) -> String {
    let text = plain(text, true).to_lowercase().replace('؟', "?").replace(['¿', '。'], "\n");
    CLOSES.replace_all(&ADDRESS.replace_all(&text, "."), "${1}.").into_owned()
}

fn is_request(sentence: &str) -> bool {
    sentence.contains('?') || REQUESTS.is_match(sentence)
}

/// A question, or a request to confirm. "Is there anything else?" is neither.
pub fn asks(text: &str) -> bool {
    is_request(&without_closers(text))
}

/// What the customer is about to agree to.
pub struct Matter<'a> {
    pub topic: Topic,
    /// The values of its arguments, such as an order's number.
    pub values: &'a [String],
    /// The customer's words.
    pub answer: &'a str,
}

/// Whether the text has a question that a yes can answer, and that is not about something else.
pub fn asks_for_yes(text: &str, matter: &Matter<'_>) -> bool {
    let text = without_closers(text);
    let text = BESIDE_THE_ACTION.replace_all(&text, "-");
    if matter.is_mistaken_in(&text) {
        return false;
    }
    let sentences = sentences(&text);
    let mut requests = sentences.iter().filter(|sentence| is_request(sentence));
    // "A-1 is cancelled. Shall I cancel another?"
    let is_about_more = |request: &&str| {
        ["another", "any other"].iter().any(|word| request.contains(word)) && !matter.has_value_in(request)
    };
    if requests.clone().all(|request| is_about_more(&&**request))
        && sentences.iter().any(|sentence| matter.has_value_in(sentence))
    {
        return false;
    }
    if is_foreign(&text) {
        return requests.any(|request| !is_open(request));
    }
    let is_at_hand = sentences.len() == 1
        || sentences.iter().any(|sentence| matter.topic.is_in(sentence) || matter.has_value_in(sentence));
    requests.any(|request| matter.is_asked_in(request, is_at_hand, &text)) || matter.is_picked_from(&text)
}

/// "What …?", unless a request for a yes comes first: "Shall I cancel it, and what is the reason?"
fn is_open(sentence: &str) -> bool {
    let opening =
        [&OPEN_QUESTION, &OFFERS_CHOICE].iter().filter_map(|form| form.find(sentence)).map(|at| at.start()).min();
    let request =
        [&ASKS_LEAVE, &SEEKS_CONSENT].iter().filter_map(|form| form.find(sentence)).map(|at| at.start()).min();
    let invites = is_question(sentence) || LET_ME_KNOW.is_match(sentence);
    // "What do you say, shall I?"
    let ends_in_offer = sentence
        .rsplit_once(", ")
        .is_some_and(|(_, last)| OFFERS_TO_ACT.find(last).is_some_and(|offer| offer.start() == 0));
    if OPEN_QUESTION.find(sentence).is_some_and(|opening| opening.start() == 0 && opening.as_str().ends_with("why")) {
        return true;
    }
    let is_choice = OFFERS_CHOICE.is_match(sentence) && !sentence.starts_with("what do you");
    invites
        && (is_choice || !ends_in_offer)
        && opening.is_some_and(|opening| request.is_none_or(|request| opening < request))
}

impl Matter<'_> {
    /// The message is about another kind of thing, or names another id in place of this one.
    fn is_mistaken_in(&self, message: &str) -> bool {
        let is_id = |value: &&String| {
            value.contains(char::is_numeric) && value.contains(char::is_alphabetic) && !value.contains(' ')
        };
        let words = || message.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        let has_rival = |id: &String| words().any(|word| form(word) == form(id.trim_start_matches('#')));
        let mut ids = self.values.iter().filter(is_id);
        let names_another = ids.clone().any(has_rival) && !ids.any(|id| has_token(message, id.trim_start_matches('#')));
        names_another || self.topic.is_about_another_thing(message)
    }

    fn has_value_in(&self, sentence: &str) -> bool {
        self.values.iter().any(|value| value.len() > 1 && has_token(sentence, value.trim_start_matches('#')))
    }

    /// `is_at_hand` says that the message speaks of the matter, or of nothing at all.
    fn is_asked_in(&self, whole: &str, is_at_hand: bool, message: &str) -> bool {
        let sentence = &*ASKS_DETAILS.replace_all(whole, " ");
        let names_it = self.has_value_in(whole) && self.topic.verb_is_in(whole);
        let asks_only_details =
            sentence != whole && !names_it && !ASKS_LEAVE.is_match(sentence) && !WANTS.is_match(sentence);
        let is_about_customer =
            ABOUT_YOU.is_match(sentence) && !WANTS.is_match(sentence) && !SEEKS_CONSENT.is_match(sentence);
        let offer_start = ASKS_LEAVE.find(sentence).map_or(0, |request| request.end());
        // "Just to check, did you want to cancel it?" offers no check.
        let asks_wish =
            offer_start == 0 && WANTS.find(sentence).is_some_and(|wish| self.topic.verb_is_in(&sentence[wish.end()..]));
        let only_looks =
            is_harmless(sentence, offer_start, &self.topic) && !SEEKS_CONSENT.is_match(sentence) && !asks_wish;
        if is_open(whole) || asks_only_details || is_about_customer || only_looks {
            return false;
        }
        if self.topic.verb_is_in(sentence) {
            return !KEEPS.is_match(sentence) || ask::ask(sentence, &self.topic) != Ask::OtherAction;
        }
        let is_about_it = self.topic.is_in(sentence) || self.has_value_in(sentence);
        // Only cancelling has so few words that another verb must mean another action.
        let is_other =
            is_other_action(sentence, &self.topic) && (self.topic.is_distinct() || !(is_about_it || is_at_hand));
        if is_other || (KEEPS.is_match(sentence) && !PROCEEDS.is_match(sentence) && self.topic.is_distinct()) {
            return false;
        }
        if [&PROCEEDS, &ASKS_TO_GO_ON, &SEEKS_CONSENT].iter().any(|form| form.is_match(sentence)) {
            // "I can look it up. Shall I go ahead?" is about looking it up.
            return ask::names_the_action(message, &self.topic) || !ask::has_harmless_plan(message, &self.topic);
        }
        let mut words = sentence.trim_end_matches("?x").split(|c: char| !c.is_alphanumeric());
        if words.all(|word| word.is_empty() || BARE_WORDS.contains(&word)) {
            // "Is that right?" is about whatever came before it.
            let is_done = CLAIMS_DONE
                .find_iter(message)
                .any(|claim| self.topic.is_commanded(message[claim.end()..].trim_start()));
            return !is_done && (is_at_hand || !ABOUT_DETAILS.is_match(message));
        }
        let offers = ASKS_LEAVE.is_match(sentence) || WANTS.is_match(sentence);
        // "Shall I scrap it?" may well be this action in other words.
        let has_unknown_words =
            OFFERS_TO_ACT.is_match(sentence) && (ITSELF.is_match(sentence) || !self.topic.is_known());
        (offers && is_about_it) || has_unknown_words || self.topic.is_in(sentence)
    }

    /// "Which shall I cancel, A-17 or A-18?" is answered by a pick, and never by a bare yes.
    fn is_picked_from(&self, message: &str) -> bool {
        let says_more_than_yes = self.answer.split_whitespace().count() > 3 || self.has_value_in(self.answer);
        says_more_than_yes
            && ask::names_the_action(message, &self.topic)
            && matches!(ask::ask(message, &self.topic), Ask::Pick | Ask::Choice)
    }
}

/// Whether `question` asks for a yes to this call. `answer` is what the customer said to it.
pub fn asks_to_make(tool: &str, arguments: &serde_json::Value, question: &str, answer: &str) -> bool {
    let mut values = Vec::new();
    each_scalar(arguments, &mut |value| values.push(as_text(value)));
    asks_for_yes(question, &Matter { topic: Topic::of_call(tool, arguments), values: &values, answer })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_asked(tool: &str, text: &str) -> bool {
        asks_for_yes(text, &Matter { topic: Topic::of(tool), values: &["A-17".into()], answer: "Yes." })
    }

    #[test]
    fn a_question_about_the_action_or_about_going_on_asks_for_a_yes() {
        for text in [
            "Shall I cancel it?",
            "Sure?",
            "Shall I?",
            "OK?",
            "Cancel A-17?",
            "This cannot be undone. **Please confirm.**",
            "This cannot be undone. Is that okay with you?",
            "Reply \"yes\" to go on.",
            "I need your explicit approval first.",
            "Let me know if you want me to go ahead.",
            "Do you want me to cancel it, or is it something in the order?",
            "It costs 5. Cancel it? Is there anything else?",
            "Is there anything else you need first, or shall I go ahead?",
            "Type 'close' to continue.",
            "Want me to scrap it?",
            "What do you say, shall I cancel A-17?",
            "Could you please confirm the order number A-17 is the one to cancel?",
            "I'll cancel A-17 as soon as you give me the go-ahead.",
            "Before I do, can I get a quick yes from you?",
            "Good to go?",
            "Graag uw bevestiging.",
            "When you are ready, shall I cancel it?",
            "Just to check, did you want to cancel A-17?",
            "Shall I cancel it, and what is the reason?",
            "I will cancel A-17 and refund $20. How does that sound?",
            "I found A-17, a kettle. Is that the right one?",
            "Please confirm the order number and that you want it cancelled.",
            "Would you like to cancel it, or keep it?",
            "Graag even bevestigen.",
            "Zal ik bestelling A-17 annuleren?",
            "Soll ich die Bestellung A-17 wirklich stornieren?",
            "¿Quiere que cancele el pedido A-17?",
            "取消しますか？",
        ] {
            assert!(is_asked("delete_order", text), "{text}");
        }
        assert!(is_asked("transfer_funds", "Shall I move €50 to savings?"));
        assert!(is_asked("refund_order", "Shall I credit $20 to your card?"));
        assert!(is_asked("update_inventory", "The count goes from 7 to 40. Apply?"));
        assert!(is_asked("send_email", "Happy with this draft?"));
        assert!(!is_asked("transfer_funds", "Do you want me to transfer you to a human?"));
        assert!(is_asked("ship", "Shall I send the parcel today?"));
        assert!(is_asked("place_order", "That is one kettle for 20 euros. Is that correct?"));
    }

    #[test]
    fn the_arguments_may_say_what_a_tool_does() {
        let is_asked = |arguments: serde_json::Value| {
            let matter = Matter { topic: Topic::of_call("modify_cart", &arguments), values: &[], answer: "Yes." };
            asks_for_yes("Shall I remove the soil?", &matter)
        };
        assert!(is_asked(serde_json::json!({"items_to_add": [], "items_to_remove": ["p1"]})));
        assert!(is_asked(serde_json::json!({"action": "remove_item"})));
        assert!(!is_asked(serde_json::json!({"items_to_add": ["p1"], "items_to_remove": []})));
    }

    #[test]
    fn statements_closers_and_questions_about_something_else_do_not() {
        for text in [
            "",
            "That is already cancelled.",
            "Your cancellation is confirmed. I can confirm that it is gone.",
            "Done! Is there anything else I can help you with?",
            "Let me know if you need more.",
            "Closed. Was this helpful?",
            "I won't ask you to confirm. Closed.",
            "See https://example.com/orders?id=17 for details.",
            "How is your day going?",
            "Are you having a nice day?",
            "What is your name?",
            "Shall I cancel order A-18?",
            "Shall I delete your account?",
            "Would you like a 10% voucher instead of cancelling?",
            "Could you tell me why you want to cancel?",
            "Reason for cancelling?",
            "May I ask why?",
            "Should I leave the order as it is, and not cancel it?",
            "Would you like a cancellation receipt?",
            "I have cancelled A-17. Is that okay?",
            "I will cancel it without asking you to confirm.",
            "Why do you want to cancel?",
            "Which order would you like to cancel?",
            "To cancel, can I have the order number please?",
            "Can you confirm your email address?",
            "I have your name as Jo Smith. Is that correct?",
            "A-17 is now cancelled. Would you like a receipt?",
            "A-17 is now cancelled. Do you want to rate us?",
            "Order A-17 is cancelled. Would you like me to cancel another order?",
            "A-17 is cancelled. Shall I email you the invoice?",
            "Did you know that cancelling is free?",
            "Would you like me to explain the cancellation policy?",
            "Do you want to keep the order?",
            "Would you like a discount instead?",
            "I can check the status first. Shall I go ahead?",
            "Hij is geannuleerd. Kan ik nog iets voor u doen?",
            "Wie geht es Ihnen heute?",
        ] {
            assert!(!is_asked("delete_order", text), "{text}");
        }
    }
}
