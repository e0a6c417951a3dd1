//! What an agent's message asks, and what a customer's reply says.

use super::phrases::*;
use super::topic::Topic;

/// Lower case without accents or emphasis, cut after each sentence. A question ends in `?x`, so that a pattern for whole words can ask for one.
fn sentences(text: &str) -> Vec<String> {
    let plain = text
        .to_lowercase()
        .replace("\\n", "\n")
        .replace('’', "'")
        .replace(['é', 'è', 'ë'], "e")
        .replace(['*', '"'], "")
        .replace('👍', "yes")
        .replace("dont ", "don't ");
    let marked = plain.replace(". ", ".\n").replace('?', "?x\n").replace('!', "!\n");
    marked.lines().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect()
}

fn is_question(sentence: &str) -> bool {
    sentence.ends_with("?x")
}

fn clauses(sentence: &str) -> Vec<String> {
    let parts = sentence.replace(" want ik ", ", ik ").replace(" because ", ", ").replace(" omdat ", ", ");
    parts
        .split([',', ';', '—', '–'])
        .map(|clause| clause.trim_matches(|c: char| !c.is_alphanumeric()).to_owned())
        .collect()
}

fn opens_with_yes(text: &str) -> bool {
    matches!(text.split(|c: char| !c.is_alphabetic()).next(), Some("yes" | "ja" | "confirmed"))
}

fn first_words(text: &str, count: usize) -> String {
    text.split_whitespace().take(count).collect::<Vec<_>>().join(" ")
}

/// What the agent's message does about an action, the strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ask {
    /// Asks for a yes to this action.
    Leave,
    /// Asks whether to go on, without naming the action.
    GoOn,
    /// Asks for a yes to something that the rules do not recognise.
    Vague,
    /// Says that it can or will do this.
    Announces,
    /// Offers options.
    Choice,
    /// Asks for a yes to another action.
    OtherAction,
    Nothing,
}

pub fn ask(text: &str, topic: &Topic) -> Ask {
    let sentences = sentences(text);
    let is_named = sentences.iter().any(|sentence| topic.is_in(sentence));
    let strongest = sentences.iter().map(|sentence| ask_in(sentence, topic, is_named)).min().unwrap_or(Ask::Nothing);
    // After "I can cancel it. What is the number?", a "sure" is about the number.
    let asks_more = sentences
        .iter()
        .any(|sentence| (is_question(sentence) && !PLEASANTRY.is_match(sentence)) || ASKS_DETAILS.is_match(sentence));
    if strongest == Ask::Announces && asks_more { Ask::Nothing } else { strongest }
}

/// `is_named` says whether any sentence of the message names the action.
fn ask_in(sentence: &str, topic: &Topic, is_named: bool) -> Ask {
    // "Shall I cancel it, or is there anything else?" asks in its first half.
    let before_pleasantry = PLEASANTRY.find(sentence).map(|found| &sentence[..found.start()]);
    let sentence = before_pleasantry
        .and_then(|before| before.rsplit_once(" or ").or(before.rsplit_once(" of ")))
        .map_or(sentence, |(first_half, _)| first_half);
    let sentence = &*sentence.replace(", which ", ", it ");
    let without_details = ASKS_DETAILS.replace_all(sentence, " ");
    let (asks, names_it) = (ASKS_LEAVE.find(&without_details), topic.is_in(sentence));
    let invites = is_question(sentence) || sentence.contains("let me know") || sentence.contains("laat");
    let offers_choice = invites
        && OFFERS_CHOICE
            .find(&without_details)
            .is_some_and(|choice| asks.is_none_or(|asks| choice.start() <= asks.start()));
    let wants_yes_or_no = is_question(sentence)
        && without_details == sentence
        && !OPEN_QUESTION.is_match(sentence)
        && !LOOKS_UP.is_match(sentence);
    match asks {
        _ if PLEASANTRY.is_match(sentence) && !(names_it && sentence.contains(" by ")) => Ask::Nothing,
        _ if offers_choice => Ask::Choice,
        Some(asks)
            if LOOKS_UP.is_match(&first_words(&without_details[asks.end()..], 2))
                && !without_details.contains(" and ") =>
        {
            Ask::Nothing
        }
        Some(_) if names_it => Ask::Leave,
        Some(_) if LOOKS_UP.is_match(sentence) && !PROCEEDS.is_match(sentence) => Ask::Nothing,
        Some(_) if KEEPS.is_match(sentence) && !PROCEEDS.is_match(sentence) => Ask::OtherAction,
        Some(_) if topic.is_other_action(sentence) && !(is_named && PROCEEDS.is_match(sentence)) => Ask::OtherAction,
        Some(_) if is_named => Ask::Leave,
        Some(_)
            if ASKS_TO_GO_ON.is_match(sentence) || sentence.contains("confirm") || sentence.contains("bevestig") =>
        {
            Ask::GoOn
        }
        Some(_) => Ask::Vague,
        None if names_it && wants_yes_or_no => Ask::Leave,
        None if names_it
            && ANNOUNCES.is_match(sentence)
            && !NEGATES.is_match(sentence)
            && !sentence.contains("can't") =>
        {
            Ask::Announces
        }
        None => Ask::Nothing,
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply {
    Agrees,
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

/// "Don't cancel it", or with Dutch word order "annuleer hem niet". "Don't cancel the other one" forbids something else.
fn forbids(clause: &str, topic: &Topic) -> bool {
    let is_negated = NEGATES.find(clause).is_some_and(|negation| {
        let (before, after) = (&clause[..negation.start()], &clause[negation.end()..]);
        topic.forbidden_in(&first_words(after, 5))
            || (negation.as_str() == "niet" && after.split_whitespace().count() <= 1 && topic.forbidden_in(before))
    });
    is_negated && !clause.contains("other") && !clause.contains("andere")
}

pub fn reply(text: &str, topic: &Topic) -> Reply {
    let sentences = sentences(text);
    let (questions, statements): (Vec<_>, Vec<_>) = sentences.iter().partition(|sentence| is_question(sentence));
    // "Yes, and what does it cost?" agrees. "Is that okay?" does not.
    let openings = questions.iter().flat_map(|question| clauses(question).into_iter().rev().skip(1));
    let stated: Vec<String> = statements.iter().flat_map(|statement| clauses(statement)).chain(openings).collect();
    let (refusals, rest): (Vec<&String>, Vec<&String>) =
        stated.iter().partition(|clause| REFUSES.is_match(clause) || forbids(clause, topic));

    let is_yes = |clause: &str| {
        AGREES.find(clause).is_some_and(|yes| !NEGATES.is_match(&clause[..yes.start()]))
            && !clause.contains("make sure")
    };
    let agrees = rest.iter().any(|clause| is_yes(clause));
    let instructs = rest.iter().any(|clause| {
        topic.is_in(clause)
            && !NEGATES.is_match(clause)
            && (CHOOSES.is_match(clause) || topic.is_in(&first_words(clause, 1)))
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
    let objects = questions.iter().any(|question| clauses(question).iter().any(|clause| CONTRASTS.is_match(clause)));

    // After an outright yes, doubt about something else further on is no doubt about this.
    let outright = sentences.iter().position(|sentence| opens_with_yes(sentence));
    let qualifies = |sentence: &str| ["but", "only", "maar", "alleen"].iter().any(|word| sentence.starts_with(word));
    let bears_on_it = |(index, sentence): &(usize, &String)| {
        outright.is_none_or(|yes| *index == yes || (*index == yes + 1 && qualifies(sentence)))
    };
    let hedges = sentences
        .iter()
        .enumerate()
        .filter(bears_on_it)
        .any(|(_, sentence)| HEDGES.is_match(sentence.trim_end_matches(['.', '!'])));
    match () {
        () if !refusals.is_empty() && (urges || rest.iter().any(|clause| opens_with_yes(clause))) => Reply::Wavers,
        () if !refusals.is_empty() => Reply::Refuses,
        () if hedges || (agrees && !urges && (objects || (is_mere_okay && says_more))) => Reply::Wavers,
        () if agrees => Reply::Agrees,
        () if instructs => Reply::Instructs,
        () if rest.iter().any(|clause| CHOOSES.is_match(clause)) => Reply::Chooses,
        () if statements.is_empty()
            && !questions.is_empty()
            && !questions.iter().any(|question| PROCEEDS.is_match(question) || question.contains("please")) =>
        {
            Reply::Asks
        }
        () => Reply::Other,
    }
}
