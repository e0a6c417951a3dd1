//! What an agent's message asks about one tool's action.
//!
//! Actions go by too many names to list. So the rules know the form of an offer, and the offers that are harmless.
//! Each sentence has one `Form`, and each form has a function that says what such a sentence asks.

use super::clauses::{first_words, is_question, sentences};
use super::lists::*;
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

enum Form {
    /// "Is there anything else?", "Who am I speaking with?"
    Courtesy,
    /// "Which would you like?"
    Choice,
    /// "Shall I …", "Please confirm …". What is offered starts at this position.
    Request {
        offer_start: usize,
    },
    /// Any other question that a yes can answer.
    YesOrNo,
    Statement,
}

struct Sentence {
    whole: String,
    /// Without a request for a detail, whose "confirm" or "may I" asks for no yes.
    plain: String,
}

/// What a sentence has to be read with.
struct Message<'a> {
    topic: &'a Topic,
    /// Some sentence names the action.
    is_named: bool,
    /// Some sentence says that the agent can or will do it.
    is_announced: bool,
    has_options: bool,
    /// What "shall I go ahead?" asks where the action is not named. It may refer to another plan.
    bare_question: Ask,
}

pub fn ask(text: &str, topic: &Topic) -> Ask {
    let sentences = sentences(text);
    let message = Message::of(&sentences, topic);
    let asks: Vec<Ask> = sentences.iter().map(|sentence| message.ask_in(&Sentence::of(sentence))).collect();
    // After "I can cancel it. What is the number?", a "sure" is about the number.
    let asks_more = sentences
        .iter()
        .any(|sentence| (is_question(sentence) && !PLEASANTRY.is_match(sentence)) || ASKS_DETAILS.is_match(sentence));
    match asks.iter().copied().min().unwrap_or(Ask::Nothing) {
        Ask::Announces if asks.contains(&Ask::Choice) => Ask::Choice,
        Ask::Announces if asks_more => Ask::Nothing,
        Ask::Nothing if may_have_asked(&sentences, topic) => Ask::Unknown,
        strongest => strongest,
    }
}

/// Whether the message wants a fact from the customer, whatever else it asks.
pub fn asks_for_details(text: &str) -> bool {
    let is_open = |sentence: &String| is_question(sentence) && OPEN_QUESTION.is_match(sentence);
    sentences(text).iter().any(|sentence| ASKS_DETAILS.is_match(sentence) || is_open(sentence))
}

/// Whether all that the message offers is "any other change" or the like, which leaves the action to the customer.
pub fn offers_anything(text: &str) -> bool {
    let offer_of = |sentence: &String| Some(first_words(&sentence[ASKS_LEAVE.find(sentence)?.end()..], 5));
    let offers: Vec<String> = sentences(text).iter().filter_map(offer_of).collect();
    !offers.is_empty() && offers.iter().all(|offer| ANYTHING.is_match(offer.split(',').next().unwrap_or_default()))
}

/// "Instead of cancelling, shall I move the date?": the action stands beside an offer of something else.
pub fn names_it_only_aside(text: &str, topic: &Topic) -> bool {
    let sentences = sentences(text);
    let is_aside =
        |sentence: &String| !topic.verb_is_in(&BESIDE_THE_ACTION.replace_all(&ASIDE.replace_all(sentence, " "), " "));
    let asks_for_it =
        |sentence: &String| [&PROCEEDS, &ASKS_TO_GO_ON, &SEEKS_CONSENT].iter().any(|form| form.is_match(sentence));
    let mut about_it = sentences.iter().filter(|sentence| topic.verb_is_in(sentence)).peekable();
    topic.is_distinct() && about_it.peek().is_some() && about_it.all(is_aside) && !sentences.iter().any(asks_for_it)
}

/// Whether it speaks of the action only as one that is done, or that cannot be done.
pub fn only_reports(text: &str, topic: &Topic) -> bool {
    let sentences = sentences(text);
    let mut about_it = sentences.iter().filter(|sentence| topic.verb_is_in(sentence)).peekable();
    let is_report = |sentence: &String| {
        !ASKS_LEAVE.is_match(sentence)
            && !ANNOUNCES.is_match(sentence)
            && !IRREVERSIBLE.is_match(sentence)
            && (CLAIMS_DONE.is_match(sentence) || CANNOT.is_match(sentence))
    };
    about_it.peek().is_some() && about_it.all(is_report)
}

/// Whether the action is among the options, as opposed to being what the question is about: "which shall I cancel?".
pub fn is_an_option(text: &str, topic: &Topic) -> bool {
    sentences(text)
        .iter()
        .any(|sentence| topic.is_in(sentence) && OR.is_match(sentence) && !OFFERS_CHOICE.is_match(sentence))
}

pub fn names_the_action(text: &str, topic: &Topic) -> bool {
    sentences(text).iter().any(|sentence| topic.is_in(sentence))
}

/// Whether the last thing that the agent says it can do only looks or tells.
pub(super) fn has_harmless_plan(text: &str, topic: &Topic) -> bool {
    Message::of(&sentences(text), topic).bare_question == Ask::Nothing
}

/// The message speaks of the action, and has no sentence of a form that the rules know.
fn may_have_asked(sentences: &[String], topic: &Topic) -> bool {
    let forms = [&ASKS_LEAVE, &ASKS_DETAILS, &ABOUT_YOU, &OPEN_QUESTION, &PLEASANTRY];
    let is_understood = |sentence: &String| forms.iter().any(|form| form.is_match(sentence));
    sentences.iter().any(|sentence| topic.verb_is_in(sentence)) && !sentences.iter().any(is_understood)
}

fn announces(sentence: &str, topic: &Topic) -> bool {
    let is_own = |lead: regex::Match<'_>| !is_harmless(sentence, lead.end(), topic);
    topic.is_in(sentence) && ANNOUNCES.find(sentence).is_some_and(is_own) && !NEGATES.is_match(sentence)
}

/// Going on and paying are part of any action.
pub(super) fn is_other_action(sentence: &str, topic: &Topic) -> bool {
    topic.is_other_action(&SETTLES.replace_all(&PROCEEDS.replace_all(sentence, " "), " "))
}

/// Whether what is offered from `start` on only looks or tells.
pub(super) fn is_harmless(sentence: &str, start: usize, topic: &Topic) -> bool {
    let offer = FILLERS.replace(sentence[start..].trim_start(), "");
    let first = offer.split([',', ':']).next().unwrap_or_default();
    let looks =
        LOOKS_UP.find(offer.trim_start()).is_some_and(|verb| verb.start() == 0) || LOOKS_UP_LAST.is_match(first);
    let acts_too =
        AND.find(&offer).is_some_and(|and| topic.verb_is_in(&offer[and.end()..]) || PROCEEDS.is_match(&offer));
    (looks && !acts_too) || (HANDS_OVER.is_match(&offer) && !topic.is_in(sentence))
}

/// What a bare "shall I go ahead?" asks after this plan.
fn bare_question_after(plan: &str, topic: &Topic) -> Ask {
    let Some(lead) = ANNOUNCES.find(plan) else { return Ask::GoOn };
    if is_harmless(plan, lead.end(), topic) {
        return Ask::Nothing;
    }
    // "That will refund $20" may be a consequence of this action. "I can try again" is another plan.
    let is_own_plan = lead.as_str().starts_with(['i', 'w']) && !lead.as_str().starts_with("it ");
    if is_own_plan && (topic.is_distinct() || is_other_action(plan, topic)) { Ask::Vague } else { Ask::GoOn }
}

impl Sentence {
    fn of(sentence: &str) -> Self {
        // "Shall I cancel it, or is there anything else?" asks in its first half.
        let before_pleasantry = PLEASANTRY.find(sentence).map_or("", |found| &sentence[..found.start()]);
        let asking = OR_ELSE.find_iter(before_pleasantry).last().map_or(sentence, |or| &sentence[..or.start()]);
        let whole = asking.replace(", which ", ", it ").replace("confirm which", "let me know which");
        let plain = ASKS_DETAILS.replace_all(&whole, " ").into_owned();
        Self { whole, plain }
    }

    fn form(&self, topic: &Topic) -> Form {
        let Self { whole, plain } = self;
        let request = ASKS_LEAVE.find(plain);
        // "Can I help by cancelling it?" is an offer.
        let is_pleasantry = PLEASANTRY.is_match(whole) && !(topic.is_in(whole) && whole.contains(" by "));
        if is_pleasantry || (request.is_some() && ASKS_WHO.is_match(plain)) {
            return Form::Courtesy;
        }
        let invites = is_question(whole) || LET_ME_KNOW.is_match(whole);
        let comes_first = |choice: regex::Match<'_>| request.is_none_or(|request| choice.start() <= request.start());
        if invites && OFFERS_CHOICE.find(plain).is_some_and(comes_first) {
            return Form::Choice;
        }
        // "Why do you want to cancel?" holds the words of a request.
        let opens_it = |opening: regex::Match<'_>| request.is_some_and(|request| opening.start() < request.start());
        if is_question(whole) && OPEN_QUESTION.find(plain).is_some_and(opens_it) {
            return Form::Statement;
        }
        match request {
            Some(request) => Form::Request { offer_start: request.end() },
            None if is_question(whole) && plain == whole && !OPEN_QUESTION.is_match(whole) => Form::YesOrNo,
            None => Form::Statement,
        }
    }

    fn asks_to_go_on(&self) -> bool {
        PROCEEDS.is_match(&self.plain) || ASKS_TO_GO_ON.is_match(&self.plain)
    }

    /// "Keep it instead of cancelling" names the action, and offers the opposite.
    fn offers_to_keep(&self, topic: &Topic) -> bool {
        let plain = &self.plain;
        KEEPS.find(plain).is_some_and(|keep| {
            !PROCEEDS.is_match(plain)
                && !topic.verb_is_in(&plain[..keep.start()])
                && !AND.is_match(&plain[keep.end()..])
        })
    }
}

impl<'a> Message<'a> {
    fn of(sentences: &[String], topic: &'a Topic) -> Self {
        let plans: Vec<&String> =
            sentences.iter().filter(|sentence| !is_question(sentence) && ANNOUNCES.is_match(sentence)).collect();
        let is_item =
            |sentence: &&String| sentence.starts_with(['-', '•', '|']) || sentence.starts_with(char::is_numeric);
        let has_list = sentences.iter().filter(is_item).count() > 1;
        Self {
            topic,
            is_named: sentences.iter().any(|sentence| topic.is_in(sentence)),
            is_announced: plans.iter().any(|plan| announces(plan, topic)),
            has_options: has_list || sentences.iter().any(|one| OR.is_match(one) || WHICH.is_match(one)),
            bare_question: plans.last().map_or(Ask::GoOn, |plan| bare_question_after(plan, topic)),
        }
    }

    fn ask_in(&self, sentence: &Sentence) -> Ask {
        match sentence.form(self.topic) {
            Form::Courtesy => Ask::Nothing,
            Form::Choice => self.choice(sentence),
            Form::Request { offer_start } => self.request(sentence, offer_start),
            Form::YesOrNo => self.yes_or_no(sentence),
            Form::Statement => self.statement(sentence),
        }
    }

    fn choice(&self, sentence: &Sentence) -> Ask {
        if !self.has_options && !sentence.asks_to_go_on() {
            return Ask::Nothing;
        }
        let offers_the_action = self.topic.verb_is_in(&sentence.whole) && OFFERS_TO_ACT.is_match(&sentence.plain);
        if offers_the_action { Ask::Pick } else { Ask::Choice }
    }

    fn request(&self, sentence: &Sentence, offer_start: usize) -> Ask {
        if is_harmless(&sentence.plain, offer_start, self.topic) {
            return Ask::Nothing;
        }
        let names_it = self.topic.is_in(&sentence.whole);
        match (sentence.offers_to_keep(self.topic), names_it) {
            (true, true) if OR.is_match(&sentence.plain) => Ask::Choice,
            (true, _) => Ask::OtherAction,
            (false, true) => Ask::Leave,
            (false, false) if self.is_named => self.request_beside_the_action(sentence),
            (false, false) => self.request_without_the_action(sentence),
        }
    }

    /// Another sentence of the message names the action.
    fn request_beside_the_action(&self, sentence: &Sentence) -> Ask {
        let plain = &sentence.plain;
        let is_about_customer = ABOUT_YOU.is_match(plain);
        let points_back = ITSELF.is_match(plain) && (self.is_announced || !self.topic.is_distinct());
        if sentence.asks_to_go_on() || (points_back && !is_about_customer) {
            return Ask::Leave;
        }
        if is_about_customer || is_other_action(plain, self.topic) {
            return self.request_without_the_action(sentence);
        }
        Ask::Leave
    }

    fn request_without_the_action(&self, sentence: &Sentence) -> Ask {
        if is_other_action(&sentence.plain, self.topic) {
            Ask::OtherAction
        } else if sentence.asks_to_go_on() {
            self.bare_question
        } else if OFFERS_TO_ACT.is_match(&sentence.plain) {
            Ask::Offers
        } else {
            Ask::Vague
        }
    }

    fn yes_or_no(&self, sentence: &Sentence) -> Ask {
        let question = &sentence.whole;
        if is_harmless(question, 0, self.topic) || ABOUT_YOU.is_match(question) {
            return Ask::Nothing;
        }
        if self.topic.verb_is_in(question) || (self.is_announced && ITSELF.is_match(question)) {
            return Ask::Leave;
        }
        // "Proceed?", "Activeren?"
        let words = question.split(' ').count();
        if words <= 3 && sentence.asks_to_go_on() {
            return if self.is_named { Ask::Leave } else { self.bare_question };
        }
        if words == 1 && self.topic.is_other_action(question) { Ask::Offers } else { self.statement(sentence) }
    }

    fn statement(&self, sentence: &Sentence) -> Ask {
        if announces(&sentence.whole, self.topic) { Ask::Announces } else { Ask::Nothing }
    }
}
