//! What a customer's reply says.

use super::clauses::{clauses, first_words, is_question, sentences};
use super::lists::*;
use super::topic::Topic;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply {
    Agrees,
    /// Agrees, and tells the agent to go on.
    Urges,
    /// Tells the agent to do this action.
    Instructs,
    /// Picks an option, or gives another instruction.
    Chooses,
    Refuses,
    /// Both yes and no, or a yes with a condition.
    Wavers,
    /// Only asks something.
    Asks,
    Other,
}

impl Reply {
    /// In answer to a request for a yes.
    pub fn is_yes(self) -> bool {
        matches!(self, Self::Agrees | Self::Urges | Self::Instructs)
    }
}

/// "Don't cancel it", or with the negation after its verb. "Don't cancel the other one" forbids something else.
fn forbids(clause: &str, topic: &Topic) -> bool {
    let is_negated = NEGATES.find(clause).is_some_and(|negation| {
        let before = &clause[..negation.start()];
        let after = &clause[negation.end()..];
        topic.verb_is_in(&first_words(after, 5))
            || (NEGATES_LAST.is_match(negation.as_str())
                && after.split_whitespace().count() <= 1
                && topic.verb_is_in(before))
    });
    is_negated && !ANOTHER.is_match(clause)
}

fn is_yes(clause: &str) -> bool {
    let Some(yes) = AGREES.find(clause) else { return false };
    if SEEMS_YES.is_match(clause) {
        return false;
    }
    let before = FRESH_START.split(&clause[..yes.start()]).last().unwrap_or_default();
    let is_negated = NEGATES.is_match(before) || DENIES_AT_END.is_match(&clause[yes.end()..]);
    !is_negated || RELUCTANT_YES.is_match(yes.as_str())
}

/// What a clause says after its "okay".
fn beyond_okay(clause: &str) -> String {
    if clause.contains(' ') { ACKNOWLEDGES.replace(clause, "").into_owned() } else { String::new() }
}

/// A reply, taken apart.
struct Parts<'a> {
    topic: &'a Topic,
    sentences: Vec<String>,
    questions: Vec<String>,
    /// The clauses that say no.
    refusals: Vec<String>,
    /// All other clauses that state something.
    rest: Vec<String>,
}

pub fn reply(text: &str, topic: &Topic) -> Reply {
    let parts = Parts::of(text, topic);
    if parts.refusals.is_empty() { parts.without_a_no() } else { parts.with_a_no() }
}

/// "Sure, it is A-17": its only yes is one that also fits a request for a detail, and it goes on to say something.
pub fn only_obliges(text: &str, topic: &Topic) -> bool {
    let parts = Parts::of(text, topic);
    let (yeses, others): (Vec<&String>, Vec<&String>) = parts.rest.iter().partition(|clause| is_yes(clause));
    let obliges = |clause: &&String| OBLIGES.find(clause).is_some_and(|found| !is_yes(&clause[found.end()..]));
    !yeses.is_empty() && yeses.iter().all(obliges) && others.iter().any(|clause| !THANKS.is_match(clause))
}

/// "Yes, exchange it", "go ahead and ship it": the customer tells the agent to do something else with it.
pub fn redirects(text: &str, topic: &Topic) -> bool {
    let sentences = sentences(text);
    let commands_another = |clause: &String| {
        let order = GOES_AHEAD_AND.find(clause).map(|lead| clause[lead.end()..].trim());
        let is_other = order.is_some_and(|order| !PROCEEDS.is_match(order) && !SETTLES.is_match(order))
            || (super::verbs::Action::of_verb(&first_words(clause, 1)).is_some()
                && !PROCEEDS.is_match(clause)
                && !SETTLES.is_match(clause));
        is_other && ITSELF.is_match(&first_words(order.unwrap_or(clause), 2))
    };
    let keeps_to_it = sentences.iter().any(|sentence| topic.verb_is_in(sentence) || ADDS.is_match(sentence));
    topic.is_distinct()
        && !keeps_to_it
        && sentences.first().is_some_and(|first| clauses(first).iter().any(commands_another))
}

/// What follows a "but" or an "if" in the sentence of the yes, or a next sentence that qualifies it. An instruction without a yes is taken whole.
pub fn reservation(text: &str) -> Option<String> {
    let sentences = sentences(text);
    let Some(yes) = sentences.iter().position(|sentence| clauses(sentence).iter().any(|clause| is_yes(clause))) else {
        return sentences.into_iter().next().filter(|first| CONTRASTS.is_match(first));
    };
    let own = &sentences[yes][AGREES.find(&sentences[yes]).map_or(0, |yes| yes.end())..];
    let within = CONTRASTS.find(own).map(|but| if but.end() + 2 < own.len() { &own[but.end()..] } else { own });
    let opens_so = |text: &str, list: &regex::Regex| list.find(text).is_some_and(|found| found.start() == 0);
    let is_condition = |clause: &String| {
        opens_so(clause, &CONTRASTS) || (opens_so(clause, &CONDITIONS) && !COURTESIES.is_match(clause))
    };
    let next = sentences.get(yes + 1).filter(|next| opens_so(next, &CONTRASTS) || QUALIFIES.is_match(next));
    within.map(str::to_owned).or_else(|| clauses(own).into_iter().find(is_condition)).or(next.cloned())
}

/// Whether the customer says no to the action. A bare no does so only if the agent `was_asking` for a yes to it.
pub fn says_no_to(text: &str, topic: &Topic, was_asking: bool) -> bool {
    let parts = Parts::of(text, topic);
    // "Yes, that is my order, but do not cancel it."
    if parts.refusals.iter().any(|clause| forbids(clause, topic) && ITSELF.is_match(clause)) && !parts.urges() {
        return true;
    }
    let is_refusal = !parts.refusals.is_empty() && parts.with_a_no() == Reply::Refuses;
    is_refusal && (was_asking || !parts.refusals.iter().all(|clause| OPENS_WITH_NO.is_match(clause)))
}

impl<'a> Parts<'a> {
    fn of(text: &str, topic: &'a Topic) -> Self {
        let sentences = sentences(text);
        let (questions, statements): (Vec<String>, Vec<String>) = sentences.iter().cloned().partition(|sentence| {
            is_question(sentence) || (STARTS_QUESTION.is_match(sentence) && !sentence.contains([',', '.', '!']))
        });
        // "Yes, and what does it cost?" agrees. "Is that okay?" does not.
        let openings = questions.iter().flat_map(|question| clauses(question).into_iter().rev().skip(1));
        let stated = statements.iter().flat_map(|statement| clauses(statement)).chain(openings);
        let (refusals, rest) = stated.partition(|clause| REFUSES.is_match(clause) || forbids(clause, topic));
        Self { topic, sentences, questions, refusals, rest }
    }

    fn with_a_no(&self) -> Reply {
        // "No thanks, just cancel" turns down something else.
        let insists =
            |clause: &String| JUST.is_match(clause) && self.topic.verb_is_in(clause) && !NEGATES.is_match(clause);
        if self.refusals.iter().all(|clause| NO_THANKS.is_match(clause))
            && self.rest.iter().any(insists)
            && !self.hedges()
        {
            return Reply::Instructs;
        }
        let says_yes_too = self.urges() || self.rest.iter().any(|clause| PLAIN_YES.is_match(clause));
        if says_yes_too { Reply::Wavers } else { Reply::Refuses }
    }

    fn without_a_no(&self) -> Reply {
        if self.defers() && !self.urges() && self.is_mere_okay() {
            return Reply::Refuses;
        }
        let opens_with_no =
            self.sentences.first().is_some_and(|first| OPENS_WITH_NO.is_match(first) && !NO_OBJECTION.is_match(first));
        if opens_with_no || self.hedges() {
            return Reply::Wavers;
        }
        if self.rest.iter().any(|clause| is_yes(clause)) { self.with_a_yes() } else { self.without_yes_or_no() }
    }

    fn with_a_yes(&self) -> Reply {
        if self.urges() {
            return Reply::Urges;
        }
        let objects =
            self.questions.iter().flat_map(|question| clauses(question)).any(|clause| CONTRASTS.is_match(&clause));
        // "Okay, in that case …" can lead anywhere.
        let is_news = |more: String| !more.is_empty() && !THANKS.is_match(&more) && !CHOOSES.is_match(&more);
        let goes_on = self.rest.iter().any(|clause| is_news(beyond_okay(clause)))
            || self.questions.iter().any(|question| WHAT_IF.is_match(question));
        if objects || (self.is_mere_okay() && goes_on) { Reply::Wavers } else { Reply::Agrees }
    }

    fn without_yes_or_no(&self) -> Reply {
        if self.instructs() {
            return Reply::Instructs;
        }
        if self.rest.iter().any(|clause| CHOOSES.is_match(clause)) {
            return Reply::Chooses;
        }
        let is_request = |question: &String| PROCEEDS.is_match(question) || PLEASE.is_match(question);
        let only_asks = !self.questions.is_empty() && self.questions.len() == self.sentences.len();
        if only_asks && !self.questions.iter().any(is_request) { Reply::Asks } else { Reply::Other }
    }

    fn instructs(&self) -> bool {
        let topic = self.topic;
        let commands =
            |clause: &String| (topic.is_in(clause) && CHOOSES.is_match(clause)) || topic.is_commanded(clause);
        self.rest.iter().any(|clause| !NEGATES.is_match(clause) && commands(clause))
    }

    fn urges(&self) -> bool {
        self.instructs() || self.rest.iter().any(|clause| PROCEEDS.is_match(clause) && is_yes(clause))
    }

    /// It has no yes beyond an "okay".
    fn is_mere_okay(&self) -> bool {
        let mut yeses = self.rest.iter().filter(|clause| is_yes(clause));
        yeses.all(|clause| ACKNOWLEDGES.is_match(clause) && !is_yes(&beyond_okay(clause)))
    }

    /// After an outright yes, doubt about something else further on is no doubt about this.
    fn about_the_question(&self) -> &[String] {
        let Some(yes) = self.sentences.iter().position(|sentence| PLAIN_YES.is_match(sentence)) else {
            return &self.sentences;
        };
        let is_qualified = self.sentences.get(yes + 1).is_some_and(|next| QUALIFIES.is_match(next));
        &self.sentences[yes..=yes + usize::from(is_qualified)]
    }

    fn defers(&self) -> bool {
        self.about_the_question().iter().any(|sentence| DEFERS.is_match(sentence))
    }

    fn hedges(&self) -> bool {
        let has_doubt = |sentence: &String| HEDGES.is_match(sentence.trim_end_matches(['.', '!']));
        self.defers() || self.about_the_question().iter().any(has_doubt)
    }
}
