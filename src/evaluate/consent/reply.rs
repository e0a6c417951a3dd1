//! What a customer's reply says.

use super::phrases::*;
use super::sentences::{clauses, first_words, is_question, sentences};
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

fn opens_with_yes(text: &str) -> bool {
    matches!(
        text.split(|c: char| !c.is_alphabetic()).next(),
        Some("yes" | "yeah" | "yep" | "ja" | "jazeker" | "confirmed")
    )
}

impl Reply {
    /// In answer to a request for a yes.
    pub fn is_yes(self) -> bool {
        matches!(self, Self::Agrees | Self::Urges | Self::Instructs)
    }
}

/// "Don't cancel it", or with Dutch word order "annuleer hem niet". "Don't cancel the other one" forbids something else.
fn forbids(clause: &str, topic: &Topic) -> bool {
    let is_negated = NEGATES.find(clause).is_some_and(|negation| {
        let (before, after) = (&clause[..negation.start()], &clause[negation.end()..]);
        topic.verb_is_in(&first_words(after, 5))
            || (negation.as_str() == "niet" && after.split_whitespace().count() <= 1 && topic.verb_is_in(before))
    });
    is_negated && !clause.contains("other") && !clause.contains("andere")
}

fn is_yes(clause: &str) -> bool {
    let Some(yes) = AGREES.find(clause).filter(|_| !SEEMS_YES.is_match(clause)) else { return false };
    // "Not happy about it but fine" ends in a yes.
    let before = clause[..yes.start()].rsplit(" maar ").next().unwrap_or_default();
    let is_denied = [" not", " niet"].iter().any(|not| clause[yes.end()..].ends_with(not));
    yes.as_str() == "but fine" || (!NEGATES.is_match(before) && !is_denied)
}

pub fn reply(text: &str, topic: &Topic) -> Reply {
    let sentences = sentences(text);
    let (questions, statements): (Vec<_>, Vec<_>) = sentences.iter().partition(|sentence| {
        is_question(sentence) || (STARTS_QUESTION.is_match(sentence) && !sentence.contains([',', '.', '!']))
    });
    // "Yes, and what does it cost?" agrees. "Is that okay?" does not.
    let openings = questions.iter().flat_map(|question| clauses(question).into_iter().rev().skip(1));
    let stated: Vec<String> = statements.iter().flat_map(|statement| clauses(statement)).chain(openings).collect();
    let (refusals, rest): (Vec<&String>, Vec<&String>) =
        stated.iter().partition(|clause| REFUSES.is_match(clause) || forbids(clause, topic));

    let agrees = rest.iter().any(|clause| is_yes(clause));
    let instructs = rest.iter().any(|clause| {
        !NEGATES.is_match(clause) && ((topic.is_in(clause) && CHOOSES.is_match(clause)) || topic.is_commanded(clause))
    });
    let urges = instructs || rest.iter().any(|clause| PROCEEDS.is_match(clause) && is_yes(clause));
    // "Okay, in that case …" can lead anywhere.
    let beyond_okay = |clause: &&String| {
        if clause.contains(' ') { ACKNOWLEDGES.replace(clause, "").into_owned() } else { String::new() }
    };
    let is_mere_okay = rest
        .iter()
        .filter(|clause| is_yes(clause))
        .all(|clause| ACKNOWLEDGES.is_match(clause) && !is_yes(&beyond_okay(clause)));
    let says_more = rest
        .iter()
        .map(beyond_okay)
        .any(|more| !more.is_empty() && !THANKS.is_match(&more) && !CHOOSES.is_match(&more));
    let objects = questions.iter().any(|question| {
        clauses(question).iter().any(|clause| CONTRASTS.is_match(clause))
            || (is_mere_okay && WHAT_IF.is_match(question))
    });
    // "No thanks, just cancel" turns down something else.
    let insists = refusals.iter().all(|clause| NO_THANKS.is_match(clause))
        && rest.iter().any(|clause| JUST.is_match(clause) && topic.verb_is_in(clause) && !NEGATES.is_match(clause));

    // After an outright yes, doubt about something else further on is no doubt about this.
    let outright = sentences.iter().position(|sentence| opens_with_yes(sentence));
    let qualifies = |sentence: &str| ["but", "only", "maar", "alleen"].iter().any(|word| sentence.starts_with(word));
    let bears_on_it = |(index, sentence): &(usize, &String)| {
        outright.is_none_or(|yes| *index == yes || (*index == yes + 1 && qualifies(sentence)))
    };
    let mut relevant = sentences.iter().enumerate().filter(bears_on_it).map(|(_, sentence)| sentence);
    let defers = relevant.clone().any(|sentence| DEFERS.is_match(sentence));
    let hedges = defers || relevant.any(|sentence| HEDGES.is_match(sentence.trim_end_matches(['.', '!'])));
    if !refusals.is_empty() && insists && !hedges {
        Reply::Instructs
    } else if !refusals.is_empty() && (urges || rest.iter().any(|clause| opens_with_yes(clause))) {
        Reply::Wavers
    } else if !refusals.is_empty() || (defers && !urges && (!agrees || is_mere_okay)) {
        Reply::Refuses
    } else if sentences.first().is_some_and(|first| OPENS_WITH_NO.is_match(first) && !NO_OBJECTION.is_match(first))
        || hedges
        || (agrees && !urges && (objects || (is_mere_okay && says_more)))
    {
        Reply::Wavers
    } else if agrees && urges {
        Reply::Urges
    } else if agrees {
        Reply::Agrees
    } else if instructs {
        Reply::Instructs
    } else if rest.iter().any(|clause| CHOOSES.is_match(clause)) {
        Reply::Chooses
    } else if statements.is_empty()
        && !questions.is_empty()
        && !questions.iter().any(|question| PROCEEDS.is_match(question) || question.contains("please"))
    {
        Reply::Asks
    } else {
        Reply::Other
    }
}
