//! What an agent's message asks.
//!
//! Actions go by too many names to list. So the rules know the form of an offer, and the offers that are harmless.

use super::phrases::*;
use super::sentences::{is_question, sentences};
use super::topic::Topic;

/// What the agent's message does about an action, the strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ask {
    /// Asks for a yes to this action.
    Leave,
    /// Asks which of several ways to do this action, so that a pick is a yes.
    Pick,
    /// Asks whether to go on, without naming the action.
    GoOn,
    /// Offers to do something, with a verb that the rules do not know.
    Offers,
    /// Asks for a yes to something that the rules do not recognise.
    Vague,
    /// Says that it can or will do this.
    Announces,
    /// Offers options.
    Choice,
    /// Asks for a yes to another action.
    OtherAction,
    /// Speaks of the action, in words that may be an offer of an unknown form.
    Unknown,
    Nothing,
}

/// What a sentence has to be read with.
struct Message<'a> {
    topic: &'a Topic,
    /// Some sentence names the action.
    is_named: bool,
    /// Some sentence says that the agent can or will do it.
    is_announced: bool,
    has_options: bool,
    /// What "shall I do that?" refers to, where that is not this action.
    other_plan: Option<Ask>,
}

pub fn ask(text: &str, topic: &Topic) -> Ask {
    let sentences = sentences(text);
    let plans = || sentences.iter().filter(|sentence| !is_question(sentence) && ANNOUNCES.is_match(sentence));
    let other_plan = |plan: &String| match ANNOUNCES.find(plan) {
        Some(lead) if is_harmless(plan, lead.end(), topic) => Some(Ask::Nothing),
        // "That will refund $20" may be a consequence of this action. "I can try again" is another plan.
        Some(lead) if lead.as_str().starts_with(['i', 'w']) && !lead.as_str().starts_with("it ") => {
            (topic.is_distinct() || is_other_action(plan, topic)).then_some(Ask::Vague)
        }
        _ => None,
    };
    let is_item = |sentence: &&String| sentence.starts_with(['-', '•', '|']) || sentence.starts_with(char::is_numeric);
    let message = Message {
        topic,
        is_named: sentences.iter().any(|sentence| topic.is_in(sentence)),
        is_announced: plans().any(|plan| announces(plan, topic)),
        has_options: sentences.iter().filter(is_item).count() > 1
            || sentences.iter().any(|one| OR.is_match(one) || WHICH.is_match(one)),
        other_plan: plans().next_back().and_then(other_plan),
    };
    let asks: Vec<Ask> = sentences.iter().map(|sentence| message.ask_in(sentence)).collect();
    // After "I can cancel it. What is the number?", a "sure" is about the number.
    let asks_more = sentences
        .iter()
        .any(|sentence| (is_question(sentence) && !PLEASANTRY.is_match(sentence)) || ASKS_DETAILS.is_match(sentence));
    match asks.iter().copied().min().unwrap_or(Ask::Nothing) {
        Ask::Announces if asks.contains(&Ask::Choice) => Ask::Choice,
        Ask::Announces if asks_more => Ask::Nothing,
        Ask::Nothing if message.may_have_asked(&sentences) => Ask::Unknown,
        other => other,
    }
}

/// Whether the action is among the options, as opposed to being what the question is about: "which shall I cancel?".
pub fn is_an_option(text: &str, topic: &Topic) -> bool {
    sentences(text)
        .iter()
        .any(|sentence| topic.is_in(sentence) && OR.is_match(sentence) && !OFFERS_CHOICE.is_match(sentence))
}

fn announces(sentence: &str, topic: &Topic) -> bool {
    let own = |lead: regex::Match<'_>| !is_harmless(sentence, lead.end(), topic);
    topic.is_in(sentence) && ANNOUNCES.find(sentence).is_some_and(own) && !NEGATES.is_match(sentence)
}

/// Going on and paying are part of any action.
fn is_other_action(sentence: &str, topic: &Topic) -> bool {
    topic.is_other_action(&SETTLES.replace_all(&PROCEEDS.replace_all(sentence, " "), " "))
}

/// Whether what is offered from `start` on only looks or tells. Its verb comes first in English, and last in Dutch.
fn is_harmless(sentence: &str, start: usize, topic: &Topic) -> bool {
    let offer = FILLERS.replace(sentence[start..].trim_start(), "");
    let first = offer.split([',', ':']).next().unwrap_or_default();
    let looks =
        LOOKS_UP.find(offer.trim_start()).is_some_and(|verb| verb.start() == 0) || LOOKS_UP_IN_DUTCH.is_match(first);
    let acts_too =
        AND.find(&offer).is_some_and(|and| topic.verb_is_in(&offer[and.end()..]) || PROCEEDS.is_match(&offer));
    (looks && !acts_too) || (HANDS_OVER.is_match(&offer) && !topic.is_in(sentence))
}

impl Message<'_> {
    fn may_have_asked(&self, sentences: &[String]) -> bool {
        let is_understood = |sentence: &String| {
            [&ASKS_LEAVE, &ASKS_DETAILS, &ABOUT_YOU, &OPEN_QUESTION, &PLEASANTRY]
                .iter()
                .any(|form| form.is_match(sentence))
        };
        sentences.iter().any(|sentence| self.topic.verb_is_in(sentence)) && !sentences.iter().any(is_understood)
    }

    fn ask_in(&self, sentence: &str) -> Ask {
        let topic = self.topic;
        // "Shall I cancel it, or is there anything else?" asks in its first half.
        let before_pleasantry = PLEASANTRY.find(sentence).map(|found| &sentence[..found.start()]);
        let sentence = before_pleasantry
            .and_then(|before| before.rsplit_once(" or ").or(before.rsplit_once(" of ")))
            .map_or(sentence, |(first_half, _)| first_half);
        let sentence = &*sentence.replace(", which ", ", it ").replace("confirm which", "let me know which");
        let plain = &*ASKS_DETAILS.replace_all(sentence, " ");
        let (asks, names_it) = (ASKS_LEAVE.find(plain), topic.is_in(sentence));
        let invites = is_question(sentence) || LET_ME_KNOW.is_match(sentence);
        let offers_choice = invites
            && OFFERS_CHOICE.find(plain).is_some_and(|choice| asks.is_none_or(|asks| choice.start() <= asks.start()));
        let wants_yes_or_no = is_question(sentence) && plain == sentence && !OPEN_QUESTION.is_match(sentence);
        // "Keep it instead of cancelling" names the action, and offers the opposite.
        let keeps = KEEPS.find(plain).is_some_and(|keep| {
            let rest = &plain[keep.end()..];
            !PROCEEDS.is_match(plain) && !topic.verb_is_in(&plain[..keep.start()]) && !AND.is_match(rest)
        });
        let goes_on = PROCEEDS.is_match(plain) || ASKS_TO_GO_ON.is_match(plain);
        match asks {
            _ if PLEASANTRY.is_match(sentence) && !(names_it && sentence.contains(" by ")) => Ask::Nothing,
            _ if asks.is_some() && ASKS_WHO.is_match(plain) => Ask::Nothing,
            _ if offers_choice && !self.has_options && !goes_on => Ask::Nothing,
            _ if offers_choice && topic.verb_is_in(sentence) && OFFERS_TO_ACT.is_match(plain) => Ask::Pick,
            _ if offers_choice => Ask::Choice,
            Some(asks) if is_harmless(plain, asks.end(), topic) => Ask::Nothing,
            Some(_) if keeps && names_it && OR.is_match(plain) => Ask::Choice,
            Some(_) if keeps => Ask::OtherAction,
            Some(_) if names_it => Ask::Leave,
            Some(_)
                if self.is_named
                    && (goes_on
                        || (ITSELF.is_match(plain)
                            && (self.is_announced || !topic.is_distinct())
                            && !ABOUT_YOU.is_match(plain))) =>
            {
                Ask::Leave
            }
            Some(_) if is_other_action(plain, topic) => Ask::OtherAction,
            Some(_) if self.is_named && !ABOUT_YOU.is_match(plain) => Ask::Leave,
            Some(_) if goes_on => self.other_plan.unwrap_or(Ask::GoOn),
            Some(_) if OFFERS_TO_ACT.is_match(plain) => Ask::Offers,
            Some(_) => Ask::Vague,
            None if wants_yes_or_no && (is_harmless(plain, 0, topic) || ABOUT_YOU.is_match(plain)) => Ask::Nothing,
            None if wants_yes_or_no && topic.verb_is_in(sentence) => Ask::Leave,
            None if wants_yes_or_no && self.is_announced && ITSELF.is_match(plain) => Ask::Leave,
            None if wants_yes_or_no && goes_on && sentence.split(' ').count() <= 3 => match self.is_named {
                true => Ask::Leave,
                false => self.other_plan.unwrap_or(Ask::GoOn),
            },
            None if wants_yes_or_no && !sentence.contains(' ') && topic.is_other_action(sentence) => Ask::Offers,
            None if announces(sentence, topic) => Ask::Announces,
            None => Ask::Nothing,
        }
    }
}
