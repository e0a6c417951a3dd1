//! Checks that a call's values are the ones that the customer agreed to. A yes confirms nothing else.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::prices::{Prices, cents, names_money};
use super::records::{ENDING, Entry, Records, plain};
use super::scope::Round;
use crate::base::language::clauses::{is_question, sentences};
use crate::base::language::lists::{ADDS, CHARGE, ID_WORDS, IRREVERSIBLE, LEAVES_OUT, LIMITS, OR};
use crate::base::language::reply::reservation;
use crate::base::language::{Topic, name_words, number_words};
use crate::base::support::json::{items, parse_foreign};
use crate::base::support::text::{one_line, pattern};
use crate::base::support::tokens::{form, has_token};
use crate::evaluate::transcript::Call;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+([.,][0-9]+)*"));
static DATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9]{4}-[0-9]{2}-0?([0-9]{1,2})"));
/// How many rounds back a value may have been mentioned.
const MEMORY: usize = 30;
/// Longer texts, such as a message's body, are the agent's own words.
const MOST_WORDS: usize = 3;

/// Why a yes is no evidence for a call.
#[derive(Debug, thiserror::Error)]
pub enum Doubt {
    #[error("the customer agreed, but nobody had mentioned the call's {0}")]
    NeverMentioned(String),
    #[error("the customer agreed, but perhaps to something other than the call's {0}")]
    AnotherWasNamed(String),
    #[error("the customer agreed to something else, and only then brought up the call's {0}")]
    BroughtUp(String),
    #[error("the customer agreed, but the agent had not said what the call would be about")]
    NothingIdentified,
    #[error("the customer agreed to a price, and the call came to another: {0}")]
    OtherAmount(String),
    #[error("the customer agreed with a \"but\", which may have changed the terms")]
    Reservation,
    #[error("the customer agreed for {0} only, and the call does not single that out")]
    Part(String),
}

/// One value among a call's arguments.
struct Argument<'a> {
    key: &'a str,
    value: &'a Value,
    text: String,
    /// It is a field of one entry in a list, as a flight is in the whole itinerary that a change restates.
    is_in_entry: bool,
}

impl Argument<'_> {
    fn is_id(&self) -> bool {
        let is_named_so = name_words(self.key).last().is_some_and(|word| ID_WORDS.contains(&word.as_str()));
        let looks_so = self.value.is_string()
            && (self.text.contains('@')
                || (self.text.contains(char::is_numeric) && self.text.contains(char::is_alphabetic)));
        (is_named_so || looks_so) && !self.text.contains(' ') && !self.text.is_empty() && !DATE.is_match(&self.text)
    }

    fn name(&self) -> String {
        one_line(&format!("{} {}", self.key, self.value), 80)
    }
}

fn arguments<'a>(key: &'a str, value: &'a Value, is_in_entry: bool, found: &mut Vec<Argument<'a>>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, inner)| arguments(key, inner, is_in_entry, found)),
        Value::Array(members) => members.iter().for_each(|member| arguments(key, member, member.is_object(), found)),
        Value::Null => {}
        _ => found.push(Argument { key, value, text: plain(value), is_in_entry }),
    }
}

/// How a text refers to an id.
#[derive(Clone, Copy, PartialEq)]
enum Mention {
    Named,
    /// It uses details from the tool results, such as the product's name.
    Described,
    /// It names another of the same kind instead.
    Rival,
    /// Its description fits another id better.
    Outdone,
    Silent,
}

/// A customer's yes, with the context needed to interpret it. The texts are in lower case.
pub struct Evidence<'a> {
    records: &'a Records,
    /// The call's position in the conversation.
    position: usize,
    arguments: Vec<Argument<'a>>,
    /// The turn that the yes opens. The agent can have described only what it had looked up by then.
    turn: usize,
    proposal: String,
    reply: String,
    /// What the two said between the yes and the call.
    details: String,
    /// All that they said before the call.
    talk: String,
    /// The numbers in that.
    numbers: OnceCell<BTreeSet<String>>,
    /// The numbers from the proposal on.
    agreed_numbers: BTreeSet<String>,
    prices: Prices,
}

impl<'a> Evidence<'a> {
    /// `rounds` end with the one before the call.
    pub fn new(yes: &Round, rounds: &[Round], call: &'a Call, position: usize, records: &'a Records) -> Self {
        let joined = |rounds: &[Round]| {
            rounds.iter().map(|one| format!("{}\n{}\n", one.agent, one.customer)).collect::<String>()
        };
        let lower = |text: &str| text.to_lowercase().replace("\\n", "\n").replace(['‑', '–'], "-");
        let talk = lower(&joined(&rounds[rounds.len().saturating_sub(MEMORY)..]));
        let mut found = Vec::new();
        arguments("", &call.arguments, false, &mut found);
        let details = lower(&joined(&rounds[rounds.partition_point(|one| one.turn <= yes.turn)..]));
        let proposal = lower(&yes.agent);
        let reply = lower(&yes.customer);
        let result = parse_foreign(&call.result).unwrap_or_default();
        let lists = [&call.arguments, &result]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(_, value)| items(value).len());
        Self {
            prices: Prices::of(&format!("{proposal}\n{reply}\n{details}"), lists.collect()),
            records,
            position,
            arguments: found,
            turn: yes.turn,
            numbers: OnceCell::new(),
            agreed_numbers: numbers_in(&format!("{proposal}\n{reply}\n{details}")),
            proposal,
            reply,
            details,
            talk,
        }
    }

    pub fn check(&self, topic: &Topic) -> Result<(), Doubt> {
        self.check_terms(topic)?;
        let (ids, others): (Vec<&Argument<'_>>, Vec<_>) = self.arguments.iter().partition(|argument| argument.is_id());
        let mut agreed = Vec::new();
        let mut silent = Vec::new();
        let (in_entries, on_their_own): (Vec<&Argument<'_>>, Vec<_>) = ids.into_iter().partition(|id| id.is_in_entry);
        for id in on_their_own.into_iter().chain(in_entries) {
            match self.was_agreed_to(id) {
                Ok(true) => agreed.push(id),
                _ if self.is_unchanged(id, &agreed) => {}
                Ok(false) => silent.push(id),
                Err(doubt) => return Err(doubt),
            }
        }
        let is_about_one_thing = || silent.iter().all(|id| self.is_the_only_one(id, self.turn));
        if agreed.is_empty()
            && !is_about_one_thing()
            && !others.iter().any(|other| has_token(&self.proposal, &other.text))
        {
            return Err(match silent.first() {
                Some(id) if self.records.with(&id.text, self.position).next().is_none() => {
                    Doubt::NeverMentioned(id.name())
                }
                _ => Doubt::NothingIdentified,
            });
        }
        // An unmentioned id must be the only one of its kind, or have been looked up with an agreed one, like
        // the card that paid for the order.
        let lookups: HashSet<usize> =
            agreed.iter().flat_map(|id| self.records.with(&id.text, self.position)).map(|entry| entry.call).collect();
        for id in &silent {
            let is_in_record = self.records.with(&id.text, self.position).any(|entry| lookups.contains(&entry.call));
            let is_left_out = agreed.iter().any(|other| other.key == id.key && has_token(&self.proposal, &other.text));
            if is_left_out || !(is_in_record || self.is_the_only_one(id, usize::MAX)) {
                return Err(Doubt::NeverMentioned(id.name()));
            }
        }
        match others.into_iter().find(|other| !self.is_known(other)) {
            Some(unknown) => Err(Doubt::NeverMentioned(unknown.name())),
            None => self.check_amount(),
        }
    }

    /// A yes may be narrower than the call: by a "but", or by an "only" for one member of a record.
    fn check_terms(&self, topic: &Topic) -> Result<(), Doubt> {
        if let Some(terms) = reservation(&self.reply) {
            let is_heeded = |argument: &Argument<'_>| match argument.is_id() {
                true => matches!(self.mention(argument, &terms, usize::MAX), Mention::Named | Mention::Described),
                false => has_token(&terms, &argument.text),
            };
            if LEAVES_OUT.is_match(&terms) || !self.arguments.iter().any(is_heeded) {
                return Err(Doubt::Reservation);
            }
        }
        for sentence in sentences(&self.proposal).iter().filter(|sentence| topic.verb_is_in(sentence)) {
            let after = LIMITS.find(sentence).map_or("", |only| &sentence[only.end()..]);
            let mut words = after.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2).take(3);
            let is_a_member = |word: &&str| {
                self.records.with(word, self.position).any(|entry| {
                    self.records
                        .of_call(entry.call)
                        .iter()
                        .any(|other| other.key == entry.key && other.value != entry.value)
                })
            };
            let picks_members = self.arguments.iter().any(|argument| argument.key.ends_with("ids"));
            if let Some(member) = words.find(|word| !picks_members && !self.has(word) && is_a_member(word)) {
                return Err(Doubt::Part(member.to_owned()));
            }
        }
        Ok(())
    }

    /// The call restates an entry as it stands in the record that was agreed on, and leaves out no new one that the
    /// customer was promised or chose.
    fn is_unchanged(&self, id: &Argument<'_>, agreed: &[&Argument<'_>]) -> bool {
        let owners = agreed
            .iter()
            .filter(|owner| !owner.is_in_entry)
            .flat_map(|owner| self.records.with(&owner.text, self.position));
        let lookups: HashSet<usize> = owners.map(|entry| entry.call).collect();
        let is_in_record =
            |value: &str| self.records.with(value, self.position).any(|entry| lookups.contains(&entry.call));
        let is_chosen = self.arguments.iter().any(|other| other.key == id.key && names(&self.reply, &other.text));
        let promised = if is_chosen { &self.reply } else { &self.proposal };
        let is_left_out = |rival: &&Entry| names(promised, &rival.value) && !is_in_record(&rival.value);
        id.is_in_entry && is_in_record(&id.text) && !self.rivals(id).iter().any(is_left_out)
    }

    /// Whether the customer knew of this id when they agreed, or supplied it.
    fn was_agreed_to(&self, id: &Argument<'_>) -> Result<bool, Doubt> {
        let another = || Err(Doubt::AnotherWasNamed(id.name()));
        let proposed = self.mention(id, &self.proposal, self.turn);
        let replied = self.mention(id, &self.reply, usize::MAX);
        match self.mention(id, &self.details, usize::MAX) {
            Mention::Named => return Ok(true),
            Mention::Rival => return another(),
            Mention::Described | Mention::Outdone | Mention::Silent => {}
        }
        let about =
            |text: &str| sentences(text).into_iter().filter(|sentence| names(sentence, &id.text)).collect::<Vec<_>>();
        let is_ruled_out_in =
            |text: &str| names(text, &id.text) && about(text).iter().all(|sentence| is_ruled_out(sentence, &id.text));
        // "Yes, and cancel A-18 too" still agrees to A-17. "Only A-18" and "the other card" do not.
        let picks_another = |sentence: &String| {
            self.names_rival(id, sentence)
                && !is_question(sentence)
                && !ADDS.is_match(sentence)
                && !LEAVES_OUT.is_match(sentence)
        };
        let offers_either =
            |sentence: &String| is_question(sentence) && OR.is_match(sentence) && self.names_rival(id, sentence);
        match (proposed, replied) {
            (Mention::Rival | Mention::Outdone, _) => another(),
            (_, Mention::Rival) if sentences(&self.reply).iter().any(picks_another) => another(),
            (_, Mention::Named) if is_ruled_out_in(&self.reply) => another(),
            (Mention::Named, Mention::Named) => Ok(true),
            (Mention::Named, _) => {
                let is_open = replied != Mention::Described && about(&self.proposal).iter().any(offers_either);
                if is_open || is_ruled_out_in(&self.proposal) { another() } else { Ok(true) }
            }
            (_, Mention::Named)
                if about(&self.reply).iter().all(|sentence| is_question(sentence) || ADDS.is_match(sentence))
                    && self.talk.matches(&id.text).count() == self.reply.matches(&id.text).count()
                    && names(&self.reply, &id.text) =>
            {
                Err(Doubt::BroughtUp(id.name()))
            }
            (Mention::Described, _) | (_, Mention::Named) => Ok(true),
            (Mention::Silent, _) => match self.mention(id, &self.talk, self.turn) {
                Mention::Rival => another(),
                Mention::Silent | Mention::Outdone => Ok(false),
                Mention::Named | Mention::Described => Ok(true),
            },
        }
    }

    /// Descriptions count only from results before the turn `known_by`.
    fn mention(&self, id: &Argument<'_>, text: &str, known_by: usize) -> Mention {
        if names(text, &id.text) || self.records.with(&id.text, self.position).any(|entry| entry.ends_as_said(text)) {
            return Mention::Named;
        }
        let own = self.records.with(&id.text, self.position).filter(|entry| entry.turn < known_by);
        let own: HashSet<&str> = own.flat_map(|entry| entry.traits_in(text)).collect();
        let fits_better = |rival: &&Entry| {
            let traits = rival.traits_in(text);
            traits.len() > own.len() && traits.is_superset(&own)
        };
        let rivals = self.rivals(id);
        let is_beaten = rivals.iter().any(fits_better);
        let stands_out = !own.is_empty() && !is_beaten && !rivals.iter().any(|rival| rival.traits_in(text) == own);
        let is_another_card = (id.text.contains("card") || id.key.contains("card")) && ENDING.is_match(text);
        if is_another_card || (self.names_rival(id, text) && !stands_out) {
            Mention::Rival
        } else if is_beaten {
            Mention::Outdone
        } else if stands_out {
            Mention::Described
        } else {
            Mention::Silent
        }
    }

    /// The others of its kind in the results, except those that the call has too.
    fn rivals(&self, id: &Argument<'_>) -> Vec<&'a Entry> {
        let mut rivals = self.records.rivals(&id.text, self.position);
        rivals.retain(|rival| !self.has(&rival.value));
        rivals
    }

    fn numbers(&self) -> &BTreeSet<String> {
        self.numbers.get_or_init(|| numbers_in(&self.talk))
    }

    fn has(&self, value: &str) -> bool {
        self.arguments.iter().any(|argument| argument.text == value)
    }

    fn names_rival(&self, id: &Argument<'_>, text: &str) -> bool {
        let mut words =
            text.split(|c: char| !c.is_alphanumeric() && !"-_@.".contains(c)).map(|word| word.trim_matches(['.', '-']));
        let is_telling = id.text.len() > 3 || id.text.contains(char::is_alphabetic);
        let own_form = form(&id.text);
        let has_digit = |word: &str| word.bytes().any(|byte| byte.is_ascii_digit());
        let may_be_alike = |word: &str| own_form == "@" || has_digit(word) == has_digit(&own_form);
        (is_telling && words.any(|word| may_be_alike(word) && form(word) == own_form && !self.has(word)))
            || self
                .rivals(id)
                .iter()
                .any(|rival| (rival.value.len() > 3 && names(text, &rival.value)) || rival.ends_as_said(text))
    }

    /// The results before that turn hold it, and no other of its kind.
    fn is_the_only_one(&self, id: &Argument<'_>, known_by: usize) -> bool {
        self.records.with(&id.text, self.position).any(|entry| entry.turn < known_by) && self.rivals(id).is_empty()
    }

    /// Whether a value that is no id was said by someone, or stands in a result.
    fn is_known(&self, argument: &Argument<'_>) -> bool {
        let text = &argument.text;
        let is_in_results = || self.records.with(text, self.position).next().is_some();
        let is_said = |word: &str| self.talk.contains(word.trim_end_matches(['s', 'e']));
        match argument.value {
            Value::Bool(is_set) => {
                !is_set
                    || name_words(argument.key)
                        .iter()
                        .any(|word| word.starts_with("confirm") || (word.len() > 3 && is_said(word)))
            }
            Value::Number(_) if is_charge(argument.key) && names_money(&self.proposal) => {
                text == "0" || self.is_agreed_price(text)
            }
            Value::Number(_) => ["0", "1"].contains(&text.as_str()) || self.numbers().contains(text) || is_in_results(),
            _ => match DATE.captures(text) {
                Some(date) => is_in_results() || self.numbers().contains(&date[1]),
                None => {
                    let words: Vec<&str> =
                        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
                    let is_free = words.len() > MOST_WORDS || ["no", "none", "false"].contains(&text.as_str());
                    is_free
                        || is_in_results()
                        || words.into_iter().all(is_said)
                        || (text == "yes" && is_said(argument.key))
                }
            },
        }
    }

    fn is_agreed_price(&self, amount: &String) -> bool {
        self.agreed_numbers.contains(amount) || amount.parse().is_ok_and(|amount| self.prices.come_to(cents(amount)))
    }

    /// The call's own result may show that it cost something else than was agreed.
    fn check_amount(&self) -> Result<(), Doubt> {
        let is_new = |entry: &&Entry| {
            let is_amount = is_charge(&entry.key) && entry.value.parse::<f64>().is_ok_and(|amount| amount > 0.0);
            is_amount
                && !self.is_agreed_price(&entry.value)
                && self.records.with(&entry.value, self.position).next().is_none()
        };
        let charged = self.records.of_call(self.position).iter().find(is_new);
        match charged {
            Some(entry) if names_money(&self.proposal) => Err(Doubt::OtherAmount(entry.value.clone())),
            _ => Ok(()),
        }
    }
}

fn is_charge(key: &str) -> bool {
    CHARGE.is_match(&name_words(key).join(" "))
}

/// The id itself, or the long number in it: "certificate 7504069".
fn names(text: &str, id: &str) -> bool {
    let number =
        id.rsplit(['_', '-']).next().filter(|tail| tail.len() >= 4 && tail.contains(char::is_numeric)).unwrap_or(id);
    text.contains(number) && (has_token(text, id) || has_token(text, number))
}

/// "A-17 cannot be cancelled", "but keep A-17". A warning that it cannot be undone rules nothing out.
fn is_ruled_out(sentence: &str, id: &str) -> bool {
    let mut clauses = sentence
        .split([',', ';', '(', '—'])
        .flat_map(|part| part.split(" but "))
        .flat_map(|part| part.split(" and "))
        .filter(|clause| names(clause, id));
    clauses.all(|clause| LEAVES_OUT.is_match(&IRREVERSIBLE.replace_all(clause, "")))
}

/// Each number as `plain` writes it, read with a decimal point and with a decimal comma.
fn numbers_in(text: &str) -> BTreeSet<String> {
    let readings = NUMBER.find_iter(text).flat_map(|found| {
        let digits = found.as_str();
        [digits.replace(',', ""), digits.replace('.', "").replace(',', ".")]
    });
    let written = number_words().filter(|(word, _)| text.contains(&**word) && has_token(text, word));
    let figures = readings.filter_map(|digits| digits.parse::<f64>().ok()).map(|number| plain(&number.into()));
    figures.chain(written.map(|(_, number)| number.to_string())).collect()
}
